"""Columns of any kind as a few bins, and the two things that are computed from bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import copysign, log, sqrt

import numpy as np
import polars as pl

from orthogon.analysis.mismatch.result import Shift
from orthogon.stats.outcomes import Array
from orthogon.stats.words import number

_MOST_CATEGORIES = 20
_ROWS_A_BIN = 80
_PASSES = 2


@dataclass(frozen=True, eq=False)
class Binned:
    """A column's cells, and the bin that each falls in."""

    cells: pl.Series
    codes: Array
    size: int

    @classmethod
    def of(cls, cells: pl.Series) -> Binned:
        """Quantiles of numbers, or the commonest categories. Missing values have their own bin.

        >>> Binned.of(pl.Series("pet", ["dog", "cat", None, "dog"])).labels()
        ['dog', 'missing', 'cat']
        """
        codes = _quantiles(cells) if cells.dtype.is_numeric() else _categories(cells)
        is_used = np.bincount(codes) > 0
        return cls(cells, (np.cumsum(is_used) - 1)[codes], int(is_used.sum()))

    @property
    def name(self) -> str:
        return self.cells.name

    def sums(self, values: Array) -> Array:
        return np.bincount(self.codes, values, self.size)

    def means(self, values: Array, weights: Array) -> Array:
        return np.asarray(self.sums(values * weights) / np.maximum(self.sums(weights), 1e-300))

    def labels(self) -> list[str]:
        return [_label(self.cells.filter(self.codes == code)) for code in range(self.size)]

    def describe(self, marks: Array) -> list[str]:
        """The marked bins in words, with neighbouring ranges of numbers as one."""
        labels = self.labels()
        runs: list[list[int]] = []
        for code in np.flatnonzero(marks).tolist():
            is_range = self.cells.dtype.is_numeric() and labels[code] != "missing"
            if runs and is_range and runs[-1][-1] == code - 1:
                runs[-1].append(code)
            else:
                runs.append([code])
        return [_label(self.cells.filter(np.isin(self.codes, run))) for run in runs]

    def distance(self, source: Array, target: Array) -> float:
        """Total variation, for weights that add up to 1 on each side."""
        return float(abs(self.sums(target - source)).sum() / 2)

    def shift(self, source: Array, target: Array) -> Shift:
        shares = self.sums(source).tolist(), self.sums(target).tolist()
        return Shift(self.name, self.distance(source, target), self.labels(), *shares)

    def surprise(self, values: Array, weights: Array) -> float:
        """How surely the mean of `values` differs between bins, as a normal deviate."""
        scores = weights * (values - values @ weights / weights.sum())
        # A small bin's own variance may be low by luck, and the common one may not fit it.
        common = self.sums(weights > 0) * (scores @ scores) / np.count_nonzero(weights)
        variances = np.maximum(self.sums(scores**2), common) + 1e-300
        return deviate(float((self.sums(scores) ** 2 / variances).sum()), self.size - 1)


def deviate(chi_square: float, freedom: int) -> float:
    """The normal deviate as rare as this chi-square. A signed root holds far into the tail too.

    >>> round(deviate(27.88, 9), 1)
    3.1
    """
    if freedom < 1 or chi_square <= 0:
        return 0.0
    ratio = chi_square / freedom
    root = copysign(sqrt(freedom * max(ratio - 1 - log(ratio), 0)), ratio - 1)
    return root + sqrt(2 / freedom) / 3


def additive(columns: Sequence[Binned], values: Array, weights: Array, folds: Array) -> Array:
    """A term for each column and row, which with the mean add up to a prediction of `values`.

    Each row is predicted from the other of two folds. A column's term is shrunk to nothing unless
    it is stronger than noise (James and Stein), so unrelated columns cost little.
    """
    terms = np.zeros((len(columns), len(values)))
    for held in (folds, ~folds):
        rows = np.flatnonzero(~held & (weights > 0))
        if len(rows) < 2:
            continue
        own = weights[rows] / weights[rows].mean()
        left = values[rows] - np.average(values[rows], weights=own)
        codes = [column.codes[rows] for column in columns]
        masses = [np.bincount(c, own, one.size) for c, one in zip(codes, columns, strict=True)]
        tables = [np.zeros(column.size) for column in columns]
        for j in list(range(len(columns))) * _PASSES:
            left += tables[j][codes[j]]
            sums = np.bincount(codes[j], own * left, len(masses[j]))
            means = sums / (masses[j] + 2)
            noise = len(sums) * np.mean((own * left) ** 2)
            tables[j] = means * max(0.0, 1 - 1.5 * noise / (means @ sums + 1e-300))
            left -= tables[j][codes[j]]
        for term, column, table in zip(terms, columns, tables, strict=True):
            np.copyto(term, table[column.codes], where=held)
    return terms


def _quantiles(cells: pl.Series) -> Array:
    values = cells.cast(pl.Float64).to_numpy()
    known = np.sort(values[~np.isnan(values)])
    size = int(np.clip(len(known) // _ROWS_A_BIN, 4, 10))
    edges = known[np.arange(size + 1) * (len(known) - 1) // size] if len(known) else known
    # A value that fills a quantile gets a bin to itself.
    tied = np.nextafter(edges[1:][edges[1:] == edges[:-1]], -np.inf)
    return np.searchsorted(np.unique(np.concatenate([edges[1:-1], tied, [np.inf]])), values)


def _categories(cells: pl.Series) -> Array:
    names = cells.cast(pl.String).fill_null("").rename("name")
    counts = names.value_counts().sort(["count", "name"], descending=[True, False])
    common = counts["name"].head(_MOST_CATEGORIES).to_list()
    return names.replace_strict(common, range(len(common)), default=len(common)).to_numpy()


def _label(cells: pl.Series) -> str:
    if not cells.dtype.is_numeric():
        names = cells.cast(pl.String).fill_null("missing").unique()
        return str(names[0]) if len(names) == 1 else "other"
    values = cells.cast(pl.Float64).to_numpy()
    if np.isnan(values[0]):
        return "missing"
    return " to ".join(dict.fromkeys(number(float(end)) for end in (values.min(), values.max())))

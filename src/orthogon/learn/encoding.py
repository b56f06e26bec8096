"""Feature columns of any kind to one matrix of numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.data.roles import Kind
from orthogon.stats.outcomes import Array

_MOST_LEVELS = 250  # Histogram boosting takes at most 255 categories.
_MOST_ONE_HOT = 100
_MOST_TERMS = {True: 500, False: 50_000}  # By whether the matrix must be dense.
_TAIL = 4.0


@dataclass(frozen=True, eq=False)
class Encoding:
    """What was learned about the features from the training rows, as plain values.

    The usual matrix is standardized, with one column for each category and a flag for missing
    values. The `ordinal` one, for boosted trees, keeps NaN and numbers the categories.
    """

    features: Mapping[str, Kind]
    levels: Mapping[str, list[str]]
    terms: Mapping[str, list[str]]
    rarities: Mapping[str, Array]
    ordinal: bool
    dense: bool
    centre: Array
    spread: Array
    gappy: Array

    @classmethod
    def fit(cls, rows: Dataset, *, ordinal: bool = False, dense: bool = False) -> Encoding:
        """Learn the encoding. With text the matrix is sparse, unless `dense` or `ordinal`."""
        features, dense = dict(rows.roles.features), dense or ordinal
        most = _MOST_LEVELS if ordinal else _MOST_ONE_HOT
        levels = {n: _levels(rows.frame[n], most) for n, k in features.items() if k == "category"}
        texts = [n for n, kind in features.items() if kind == "text" and n not in rows.vectors]
        words = {name: _words(rows.frame[name], dense) for name in texts}
        nothing = np.empty(0)
        encoding = cls(
            features,
            levels,
            {name: terms for name, (terms, _) in words.items() if terms},
            {name: rarity for name, (terms, rarity) in words.items() if terms},
            ordinal,
            dense,
            nothing,
            nothing,
            nothing,
        )
        return encoding._measured_on(rows)

    @property
    def categorical(self) -> list[int]:
        """The columns of an ordinal matrix that hold category numbers."""
        return list(range(len(self.levels)))

    def matrix(self, rows: Dataset) -> Any:
        """A float32 array, or a SciPy sparse one for text."""
        numbers = self._numbers(rows)
        codes = [_codes(rows.frame[name], levels) for name, levels in self.levels.items()]
        if self.ordinal:
            blocks = [np.where(code < 0, np.nan, code)[:, None] for code in codes]
            blocks.append(numbers - self.centre)
        else:
            sizes = map(len, self.levels.values())
            blocks = [code[:, None] == np.arange(n) for code, n in zip(codes, sizes, strict=True)]
            blocks += [self._standardized(numbers), np.isnan(numbers[:, self.gappy])]
        texts = [self._tf_idf(rows.frame[name]) for name in self.terms]
        if self.dense or not texts:
            return np.hstack(blocks + [text.toarray() for text in texts], dtype=np.float32)
        from scipy import sparse

        rest = sparse.csr_matrix(np.hstack(blocks, dtype=np.float32))
        return sparse.hstack([rest, *texts], format="csr", dtype=np.float32)

    def _measured_on(self, rows: Dataset) -> Encoding:
        numbers = self._numbers(rows)
        known = ~np.isnan(numbers)
        counts = np.maximum(known.sum(axis=0), 1)
        centre = np.nansum(numbers, axis=0) / counts
        spread = np.sqrt(np.nansum((numbers - centre) ** 2, axis=0) / counts)
        # The numbers of one vector share a unit: scaled apart, a blank margin would shout.
        for block in self.vector_blocks(rows).values():
            spread[block] = np.sqrt(np.mean(spread[block] ** 2))
        spread[spread < 1e-12] = 1.0
        return replace(self, centre=centre, spread=spread, gappy=np.flatnonzero(~known.all(axis=0)))

    def vector_blocks(self, rows: Dataset) -> dict[str, slice]:
        """Where each vector lies among the numbers, which follow the categories in the matrix."""
        names = [name for name in self.features if name in rows.vectors]
        edges = np.cumsum([0, *(rows.vectors[name].shape[1] for name in names)]).tolist()
        return {name: slice(*edges[at : at + 2]) for at, name in enumerate(names)}

    def _numbers(self, rows: Dataset) -> Array:
        blocks = [rows.vectors[name] for name in self.vector_blocks(rows)]
        if names := [name for name, kind in self.features.items() if kind == "number"]:
            blocks.append(rows.frame[names].cast(pl.Float64).to_numpy())
        blocks += [_calendar(rows.frame[n]) for n, kind in self.features.items() if kind == "date"]
        return np.hstack([np.empty((len(rows), 0)), *blocks])

    def _standardized(self, numbers: Array) -> Array:
        scores = np.nan_to_num((numbers - self.centre) / self.spread, copy=False)
        # Far tails grow as a logarithm, so that one wild value cannot steer a linear model.
        far = np.abs(scores) > _TAIL
        scores[far] = np.sign(scores[far]) * (_TAIL + np.log1p(np.abs(scores[far]) - _TAIL))
        standardized: Array = scores
        return standardized

    def _tf_idf(self, column: pl.Series) -> Any:
        vectorizer = _vectorizer(vocabulary=self.terms[column.name])
        vectorizer.idf_ = self.rarities[column.name]
        return vectorizer.transform(column.fill_null("").to_list())


def _names(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).fill_null("").rename("level")


def _levels(column: pl.Series, most: int) -> list[str]:
    counts = _names(column).value_counts().sort(["count", "level"], descending=[True, False])
    return counts["level"].head(most).to_list()


def _codes(column: pl.Series, levels: list[str]) -> Array:
    return _names(column).replace_strict(levels, range(len(levels)), default=-1).to_numpy()


def _calendar(column: pl.Series) -> Array:
    moment = column.cast(pl.Datetime("ms")).dt
    parts = (moment.epoch("s"), moment.month(), moment.weekday(), moment.hour())
    return np.column_stack([part.cast(pl.Float64).to_numpy() for part in parts])


def _vectorizer(**settings: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, dtype=np.float32, **settings)


def _words(column: pl.Series, dense: bool) -> tuple[list[str], Array]:
    if not column.str.contains(r"\w\w").any():
        return [], np.empty(0)
    vectorizer = _vectorizer(max_features=_MOST_TERMS[dense]).fit(column.fill_null("").to_list())
    return vectorizer.get_feature_names_out().tolist(), vectorizer.idf_

"""What every split should hold in equal shares: classes, or quantiles of a number."""

from collections.abc import Sequence

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.stats.outcomes import Array

_MOST_QUANTILES, _ROWS_A_QUANTILE = 10, 10


def strata_of(labels: Sequence[Dataset], rows: Array) -> Array:
    """A stratum for each label (axis 0) and row (axis 1), numbered from the rarest up."""
    codes, taken = [], 0
    for label in labels:
        truth = label.truth[rows]
        code = truth.astype(np.intp, copy=False) if label.classes else _quantiles(truth)
        code += taken + 1
        codes.append(code)
        taken = codes[-1].max(initial=0) + 1
    counts = sum(np.bincount(code, minlength=taken) for code in codes)
    rank = np.argsort(np.argsort(counts, kind="stable")) - np.count_nonzero(np.equal(counts, 0))
    return np.stack([rank.astype(np.int32)[code] for code in codes])


def rarest(strata: Array, units: Array) -> Array:
    """The rarest stratum that each unit carries."""
    kinds = np.full(units.max(initial=-1) + 1, strata.max(initial=0))
    np.minimum.at(kinds, units, strata.min(axis=0))
    return kinds


def class_counts(dataset: Dataset, rows: Array) -> Array:
    """How many of these rows are of each class. Rows without a label are of none."""
    return np.bincount(dataset.truth[rows] + 1, minlength=len(dataset.classes) + 1)[1:]


def _quantiles(values: Array) -> Array:
    """Bins from 0, with -1 for an unknown value."""
    known = np.isfinite(values)
    bins = min(_MOST_QUANTILES, int(known.sum()) // _ROWS_A_QUANTILE)
    edges = np.quantile(values[known], np.arange(1, bins) / bins) if bins > 1 else values[:0]
    return np.where(known, np.searchsorted(edges, values), -1)

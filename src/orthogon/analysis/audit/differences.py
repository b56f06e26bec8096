"""The columns in which two sets of rows are not drawn alike."""

from collections.abc import Iterator

import numpy as np

from orthogon.analysis.audit.sample import as_matrix, sample_size
from orthogon.data.dataset import Dataset
from orthogon.data.splitting.units import units_of
from orthogon.stats.outcomes import Array

_FALSE_ALARMS = 0.01
_LEAST_DISTANCE = 0.08
_QUANTILES, _MOST_CATEGORIES, _FEWEST_IN_A_BIN = 8, 30, 10
_FEWEST_UNITS = 10


def differing_columns(
    dataset: Dataset, one: Array, other: Array, seed: int = 0
) -> dict[str, float] | None:
    """The label and inputs whose difference is both sure and large, the largest first.

    Each comes with the share of rows that would have to change to make the sets alike. Sets drawn
    alike give any column once in a hundred. None means too few rows or groups to tell.

    >>> from orthogon.data.load import load
    >>> table = {"label": [0, 1] * 50, "device": ["web"] * 50 + ["phone"] * 50}
    >>> differing_columns(load(table), np.arange(50), np.arange(50, 100))
    {'device': 1.0}
    """
    one, other = (_independent(dataset, rows, seed) for rows in (one, other))
    if min(len(one), len(other)) < _FEWEST_UNITS:
        return None
    # With more quantiles than the smaller set can fill, all would be thin and pooled into one.
    quantiles = int(np.clip(min(len(one), len(other)) // _QUANTILES, 2, _QUANTILES))
    binned = dict(_binned(dataset, np.concatenate([one, other]), quantiles))
    tests = {name: _compared(bins, len(one)) for name, bins in binned.items()}
    large = {name: test for name, test in tests.items() if test[2] >= _LEAST_DISTANCE}
    if not large:
        return {}
    from scipy.special import chdtrc

    return {
        name: distance
        for name, (statistic, freedom, distance) in sorted(large.items(), key=lambda t: -t[1][2])
        if chdtrc(max(freedom, 1), statistic) < _FALSE_ALARMS / len(tests)
    }


def _independent(dataset: Dataset, rows: Array, seed: int) -> Array:
    """A sample with one row of each group or set of copies: the others are no further evidence."""
    size = sample_size(len(dataset.roles.features)) // 2
    rows = np.random.default_rng(seed).choice(rows, min(size, len(rows)), replace=False)
    return rows[np.unique(units_of(dataset, rows), return_index=True)[1]]


def _binned(dataset: Dataset, rows: Array, quantiles: int) -> Iterator[tuple[str, Array]]:
    """Dates and ids are left out, since they always differ."""
    roles = dataset.roles
    if roles.label:
        yield roles.label, _bins(dataset.truth[rows], not dataset.classes, quantiles)
    if dataset.is_target is not None:
        yield str(roles.target), dataset.is_target[rows].astype(int)
    names = [name for name, kind in roles.features.items() if kind in ("number", "category")]
    frames = [dataset.frame[names]] if names else []
    for frame in frames if dataset.properties is None else [*frames, dataset.properties]:
        for name, values in zip(frame.columns, as_matrix(frame[rows]), strict=True):
            yield name, _bins(values, roles.features.get(name) != "category", quantiles)


def _bins(values: Array, is_number: bool, quantiles: int) -> Array:
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if not is_number or len(counts) <= quantiles:
        return np.argsort(np.argsort(-counts, kind="stable")).clip(max=_MOST_CATEGORIES)[codes]
    middles = (np.cumsum(counts) - counts / 2) * quantiles / len(values)
    return np.where(np.isnan(distinct), quantiles, middles.astype(int))[codes]


def _compared(bins: Array, n_first: int) -> tuple[float, int, float]:
    """Pearson's statistic, its degrees of freedom, and the total variation distance."""
    totals = np.bincount(bins)
    share = n_first / len(bins)
    # Bins too thin for the chi-squared law are pooled, and dropped if even that is too thin.
    is_thin = totals * min(share, 1 - share) < _FEWEST_IN_A_BIN / 2
    first = np.bincount(bins[:n_first], minlength=len(totals))
    first, totals = (np.append(each[~is_thin], each[is_thin].sum()) for each in (first, totals))
    is_used = totals * min(share, 1 - share) >= _FEWEST_IN_A_BIN / 2
    excess = (first - share * totals)[is_used] / (share * (1 - share))
    statistic = float(np.sum(excess**2 / totals[is_used])) * share * (1 - share)
    return statistic, int(is_used.sum()) - 1, float(np.abs(excess).sum()) / len(bins) / 2

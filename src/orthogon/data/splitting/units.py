"""The units that a split moves whole: a group, a row with its copies, or a chain of both."""

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.splitting.copies import find_copies
from orthogon.data.splitting.dealing import FREE
from orthogon.stats.outcomes import Array

_LARGEST_CHAIN = 0.5


def units_of(dataset: Dataset, rows: Array, kept: Array | None = None) -> Array:
    """A unit for each of these rows, numbered from 0 in order of appearance.

    A copy does not chain groups that `kept`, a side for each row, already holds apart.
    """
    first = find_copies(dataset, rows).first
    if dataset.groups is None:
        return numbered(first)
    groups = numbered(dataset.groups[rows])
    across = np.flatnonzero(groups != groups[first])
    if not len(across):
        return groups
    chains = _chains(groups[across], groups[first[across]], groups.max() + 1)[groups]
    if kept is not None:
        is_torn = (kept >= 0) & (kept != last_of_unit(kept, chains))
        chains = np.where(np.isin(chains, chains[is_torn]), groups + len(rows), chains)
    # A stock phrase that every group uses would chain them all, and leave nothing to split.
    return numbered(chains) if np.bincount(chains).max() <= _LARGEST_CHAIN * len(rows) else groups


def numbered(codes: Array) -> Array:
    """Renumber codes from 0 in order of appearance.

    >>> numbered(np.array([7, 2, 7, 5])).tolist()
    [0, 1, 0, 2]
    """
    if len(codes) and codes[-1] == len(codes) - 1 and (codes[1:] > codes[:-1]).all():
        return codes
    places = np.arange(len(codes))
    first = np.full(codes.max(initial=0) + 1, len(codes))
    np.minimum.at(first, codes, places)
    is_first = np.zeros(len(codes) + 1, bool)
    is_first[first] = True
    numbers: Array = (np.cumsum(is_first)[first] - 1)[codes]
    return numbers


def last_of_unit(splits: Array, units: Array) -> Array:
    """For each row, the last split that any row of its unit is in, or `FREE`."""
    homes = np.full(units.max(initial=0) + 1, FREE, splits.dtype)
    placed = np.flatnonzero(splits >= 0)
    np.maximum.at(homes, units[placed], splits[placed])
    return homes[units]


def _chains(one: Array, other: Array, n_groups: int) -> Array:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(one)), (one, other)), shape=(n_groups, n_groups))
    return np.asarray(connected_components(links, directed=False)[1])

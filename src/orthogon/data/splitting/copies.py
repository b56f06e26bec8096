"""Rows that are copies of one another, told apart from rows that merely coincide."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.stats.outcomes import Array

_FIRST_LOOK = 8  # Columns that usually show every row to be different, sparing the others.
_MOST_COLUMNS = 64  # More columns than this cannot make a coincidence much less believable.
_FEW_VALUES, _ROWS_A_VALUE = 100, 4
_LIKELY_TWINS = 0.1
_COMMON_SHARE, _COMMON_ROWS = 0.05, 20


@dataclass(frozen=True, eq=False)
class Copies:
    """For each row: the place of the first row that it copies, or else its own place.

    `chance` is how many twins a row with a copy would be expected to have by coincidence.
    """

    first: Array
    chance: Array


def find_copies(dataset: Dataset, rows: Array) -> Copies:
    """Match rows with equal inputs, and equal times if there is a time column.

    A row that coincidence would repeat, as in a table of a few yes/no columns, is no copy. Nor is
    one that makes up a twentieth of the data: real use will bring it again.
    """
    first, chance = np.arange(len(rows)), np.zeros(len(rows))
    if not dataset.roles.features:
        return Copies(first, chance)
    inputs = _inputs(dataset)
    places = np.flatnonzero(_repeats(_hashed(inputs[:, :_FIRST_LOOK], rows)))
    if not len(places):
        return Copies(first, chance)
    keys = _hashed(inputs, rows[places]).to_numpy()
    _, start, cluster, size = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    if size.max() > 1:
        twins = _twins(dataset, inputs, rows, rows[places[start]], size)
        is_common = size > max(_COMMON_ROWS, _COMMON_SHARE * len(rows))
        copied = ((size > 1) & (twins < _LIKELY_TWINS) & ~is_common)[cluster]
        first[places[copied]] = places[start][cluster[copied]]
        chance[places[copied]] = twins[cluster[copied]]
    return Copies(first, chance)


def _inputs(dataset: Dataset) -> pl.DataFrame:
    """What a model sees of each row. An image or a sound stands as a hash of its measures."""
    roles = dataset.roles
    names = [*roles.features, *([roles.time] if roles.time else [])]
    return dataset.frame[list(dict.fromkeys(names))].with_columns(
        pl.DataFrame(vectors, orient="row").hash_rows().alias(name)
        for name, vectors in dataset.vectors.items()
        if name in roles.features
    )


def _hashed(inputs: pl.DataFrame, rows: Array) -> pl.Series:
    """Hashing every row costs less, in time and memory, than copying most of them first."""
    if 2 * len(rows) > inputs.height:
        return inputs.hash_rows().gather(rows)
    some: pl.DataFrame = inputs[rows]
    return some.hash_rows()


def _repeats(keys: pl.Series) -> Array:
    ordered = np.sort(keys.to_numpy())
    return keys.is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode()).to_numpy()


def _twins(
    dataset: Dataset, inputs: pl.DataFrame, rows: Array, examples: Array, size: Array
) -> Array:
    """How many rows would equal each example if the columns were drawn independently."""
    twins = np.full(len(size), float(len(rows)))
    open_cases = np.flatnonzero(size > 1)
    for name in inputs.columns[:: -(-inputs.width // _MOST_COLUMNS)]:
        values, counts = np.unique(inputs[name][rows].hash().to_numpy(), return_counts=True)
        seen = counts[np.searchsorted(values, inputs[name][examples[open_cases]].hash().to_numpy())]
        kind = dataset.roles.features.get(name)
        is_listed = kind == "category" or (kind == "number" and len(values) <= _FEW_VALUES)
        is_discrete = is_listed and len(values) * _ROWS_A_VALUE <= len(rows)
        # A measurement or a text is not made likely by its own copies.
        twins[open_cases] *= (seen if is_discrete else seen - size[open_cases]) / len(rows)
        open_cases = open_cases[twins[open_cases] > 1e-6]
        if not len(open_cases):
            break
    return twins

"""Carrying the splits and folds of an earlier run over to data that has since changed."""

import numpy as np
import polars as pl

from orthogon.data.columns.cells import numbers, refuse_cells
from orthogon.data.columns.markers import split_codes
from orthogon.data.dataset import Dataset
from orthogon.data.identity import as_text, places
from orthogon.data.names import find_column, match_column
from orthogon.data.roles import Source
from orthogon.data.splitting.dealing import FREE
from orthogon.data.tables import read_table, source_name
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array


def kept_places(dataset: Dataset, earlier: Source, k: int | None) -> tuple[Array, Array | None]:
    """Each row's earlier split, and its earlier fold if `k` folds are wanted; `FREE` if new."""
    if dataset.roles.id is None:
        raise InputError("--keep matches rows by their id. Name the id column with --id.")
    old, where = read_table(earlier), source_name(earlier)
    cells = old[find_column(old, dataset.roles.split or "split", where)]
    splits = _carried(dataset, old, split_codes(cells, where), where)
    if (splits == FREE).all():
        raise InputError(
            f"No {dataset.roles.id!r} of {dataset.name} is in {where}. "
            "Give --keep an earlier split of the same data."
        )
    name = match_column(old.columns, "fold", where)
    if k is None or name is None:
        return splits, None
    folds = np.nan_to_num(numbers(old[name], where), nan=FREE).astype(int)
    refuse_cells(old[name], folds >= k, where, f"Keeping it takes --folds {folds.max() + 1}.")
    return splits, _carried(dataset, old, folds, where)


def _carried(dataset: Dataset, old: pl.DataFrame, sides: Array, where: str) -> Array:
    """By id, and else by group: that still holds when the group's old rows have been deleted."""
    roles = dataset.roles
    ids = old[find_column(old, roles.id, where)]
    fix = "That id is in two splits or folds. Name a column with one value for each row as --id."
    earlier = _looked_up(ids, ids, sides)
    refuse_cells(ids, (earlier != FREE) & (earlier != sides), where, fix)
    kept = _looked_up(dataset.ids, ids, sides)
    group = roles.group and not roles.time and match_column(old.columns, roles.group, where)
    if not group or dataset.is_target is not None:
        return kept
    last_first = np.argsort(-sides, kind="stable")[: np.count_nonzero(sides >= 0)]
    homes = _looked_up(dataset.frame[str(roles.group)], old[group][last_first], sides[last_first])
    return np.where(kept == FREE, homes, kept)


def _looked_up(cells: pl.Series, keys: pl.Series, sides: Array) -> Array:
    """The side of the first key that equals each cell. A blank equals nothing."""
    found = np.where((as_text(cells) == "").to_numpy(), -1, places(cells, keys))
    return np.append(sides, [FREE])[found]

"""Carrying the splits and folds of an earlier run over to data that has since changed."""

import numpy as np
import polars as pl

from orthogon.data.columns.cells import numbers, refuse_cells
from orthogon.data.columns.markers import split_codes
from orthogon.data.dataset import Dataset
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


def _carried(dataset: Dataset, old: pl.DataFrame, places: Array, where: str) -> Array:
    """By id, and else by group: that still holds when the group's old rows have been deleted."""
    roles = dataset.roles
    ids = old[find_column(old, roles.id, where)]
    pairs = pl.DataFrame({"key": _keys(ids), "place": places}).drop_nulls().unique()
    is_torn = _keys(ids).is_in(pairs["key"].filter(pairs["key"].is_duplicated()).implode())
    fix = "That id is in two splits or folds. Name a column with one value for each row as --id."
    refuse_cells(ids, is_torn.fill_null(False).to_numpy(), where, fix)
    kept = _looked_up(dataset.ids, pairs)
    group = roles.group and not roles.time and match_column(old.columns, roles.group, where)
    if not group or dataset.is_target is not None:
        return kept
    homes = pl.DataFrame({"key": _keys(old[group]), "place": places}).filter(places >= 0)
    homes = homes.drop_nulls().group_by("key").max()
    return np.where(kept == FREE, _looked_up(dataset.frame[str(roles.group)], homes), kept)


def _looked_up(cells: pl.Series, pairs: pl.DataFrame) -> Array:
    found = _keys(cells).to_frame("key").join(pairs, "key", "left", maintain_order="left")
    return found["place"].fill_null(FREE).to_numpy().astype(np.intp)


def _keys(cells: pl.Series) -> pl.Series:
    """7, 7.0 and "7" are one id, since the two tables may be of different formats."""
    text = cells.cast(pl.String).str.strip_chars()
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else text

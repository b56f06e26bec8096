"""The user's table as it was given, with each row's split and fold beside it."""

import os
from pathlib import Path

import numpy as np
import polars as pl

from orthogon.data.columns.markers import LEFT_OUT
from orthogon.data.dataset import Dataset
from orthogon.data.names import match_column
from orthogon.data.roles import SPLITS, Source
from orthogon.data.sources import Table
from orthogon.data.splitting.folding import NO_FOLD
from orthogon.data.tables import read_table
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array


def as_given(table: Table, data: Source, out: str | os.PathLike[str] | None) -> pl.DataFrame:
    """The user's columns. From one text file to another, cells keep their very spelling."""
    is_file = isinstance(data, str | os.PathLike) and not Path(data).is_dir()
    is_alone = not table.labels and not table.parts
    if is_file and is_alone and {".csv", ".tsv"} & set(Path(str(out).lower()).suffixes):
        return read_table(data, raw=True)
    return table.frame


def marked(
    table: pl.DataFrame, dataset: Dataset, splits: Array, folds: Array | None
) -> pl.DataFrame:
    """The table with `split`, and `fold` if there are folds. Earlier ones are replaced."""

    def named(name: str, is_ours: bool) -> str:
        taken = match_column(table.columns, name, dataset.name)
        if taken and not is_ours:
            raise InputError(f"{dataset.name} already has a column {taken!r}. Rename it.")
        return taken or name

    is_split = dataset.roles.split is not None
    name = named(dataset.roles.split or "split", is_split)
    new = [pl.Series(name, [*SPLITS, LEFT_OUT]).gather(splits.astype(np.int32))]
    if folds is not None:
        new.append(pl.Series(named("fold", is_split), folds).replace(NO_FOLD, None))
    return table.with_columns(new)

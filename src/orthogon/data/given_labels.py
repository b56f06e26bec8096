"""The `y` beside an `X`, as named columns of labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from orthogon.data.roles import Source
from orthogon.data.sheets import file_and_sheet
from orthogon.data.tables import read_table, source_name
from orthogon.errors import InputError


def labels_of(
    ys: Sequence[Source], sources: Sequence[Source], frames: Sequence[pl.DataFrame]
) -> tuple[list[pl.DataFrame], bool]:
    """The columns of each split's y, and whether they were one-hot and so are now one of classes.

    >>> [labels], _ = labels_of([{"cat": [1], "dog": [0]}], [None], [pl.DataFrame({"x": [3]})])
    >>> labels.item()
    'cat'
    """
    tables = [
        pl.DataFrame() if y is None else _read(y, source, frame.height)
        for y, source, frame in zip(ys, sources, frames, strict=True)
    ]
    # All splits decide together: a few rows of several labels may look one-hot by chance.
    if is_one_hot := {_is_one_hot(table) for table in tables if table.width} == {True}:
        tables = [_classes(table) if table.width else table for table in tables]
    return list(map(_named, tables, frames, strict=True)), is_one_hot


def _read(y: Source, source: Source, rows: int) -> pl.DataFrame:
    if isinstance(y, str) and not Path(file_and_sheet(y)[0]).exists():
        raise InputError(f"y holds the labels themselves. To name a column, give label={y!r}.")
    labels = read_table(_in_order(y, source))
    if labels.height != rows:
        raise InputError(
            f"There are {rows:,} rows in {source_name(source)} and {labels.height:,} "
            "labels in y. Give one label a row."
        )
    return labels


def _in_order(y: Any, data: Any) -> Any:
    """Labels are paired with rows by position, so a pandas index must not say otherwise."""
    if not hasattr(y, "iloc"):
        return y
    differs = hasattr(data, "iloc") and not y.index.equals(data.index)
    if differs and len(y) == len(data) and y.index.isin(data.index).all():
        raise InputError(
            "X and y have the same index in different orders. "
            "Give y.loc[X.index] to pair them by index, or y.to_numpy() to pair them in order."
        )
    return y.reset_index(drop=True)


def _is_one_hot(labels: pl.DataFrame) -> bool:
    if labels.width < 2 or not all(t.is_numeric() or t == pl.Boolean for t in labels.dtypes):
        return False
    cells = labels.cast(pl.Float32).to_numpy()
    return bool(((cells == 0) | (cells == 1)).all() and (cells.sum(axis=1) == 1).all())


def _classes(labels: pl.DataFrame) -> pl.DataFrame:
    """A frame's classes are its columns' names; an array's are their numbers."""
    codes = labels.cast(pl.Float32).to_numpy().argmax(axis=1)
    return pl.DataFrame(
        {"label": codes if labels.columns[0] in ("x0", "0") else pl.Series(labels.columns)[codes]}
    )


def _named(labels: pl.DataFrame, frame: pl.DataFrame) -> pl.DataFrame:
    if labels.columns in (["x0"], ["0"], [""]):
        labels = labels.to_series().to_frame("label")
    elif labels.columns[:1] == ["x0"]:
        labels = labels.rename(lambda name: name.replace("x", "label_"))
    if repeated := sorted(set(labels.columns) & set(frame.columns)):
        raise InputError(
            f"Column {repeated[0]!r} is in both X and y. Drop it from X, or give label= and no y."
        )
    return labels

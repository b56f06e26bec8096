"""One table from what the user gave: a table, X and y, or a table for each split."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from orthogon.data.formats.frames import category_names, index_names, native_stacked
from orthogon.data.media.paths import media_column
from orthogon.data.names import folded, match_column
from orthogon.data.roles import SPLITS, Columns, Kind, Roles, Source
from orthogon.data.tables import is_listing, read_table, read_tables, source_name, stacked
from orthogon.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """The rows given.

    Attributes:
        labels: The columns that came as y.
        index: The columns that came from a pandas index.
        kinds: The kinds that the source itself settles: files, and declared categories.
        split: The column that was made to say which table a row came from.
        parts: The columns of each of those tables.
        is_listing: Whether the label is the name of a file's folder, and so a class.
    """

    name: str
    frame: pl.DataFrame
    native: Any = None
    labels: Sequence[str] = ()
    index: Sequence[str] = ()
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    split: str | None = None
    parts: Mapping[str, list[str]] = field(default_factory=dict)
    is_listing: bool = False

    def check_parts(self, roles: Roles) -> None:
        """Refuse a feature that one split's file lacks: it would look like a shift in the data."""
        for where, names in self.parts.items():
            present = set(map(folded, names))
            for name in roles.features:
                if folded(name) not in present:
                    raise InputError(
                        f"Column {name!r} is not in {where}, though another split has it. "
                        "Add it there, or --ignore it."
                    )


def gather(data: Source, y: Source, columns: Columns) -> Table:
    """Read all that was given into one table."""
    if isinstance(data, Table):  # The sample of a large source.
        return data
    pairs = by_split(data, y, columns)
    sources = [source for source, _ in pairs.values()] or [data]
    frames, native = read_tables(sources), native_stacked(sources)
    if not pairs:
        return replace(_table(data, frames[0], y), native=native)
    tables = {
        split: _table(source, frame, labels)
        for (split, (source, labels)), frame in zip(pairs.items(), frames, strict=True)
    }
    if data is not None and match_column(frames[0].columns, "split", source_name(data)):
        raise InputError(
            f"There is a split column in {source_name(data)}, and other splits were given apart. "
            "Give it alone, or as --train."
        )
    frame = stacked([table.frame for table in tables.values()])
    name = match_column(frame.columns, "split", "the data") or "split"
    splits = [pl.repeat(split, len(table.frame), eager=True) for split, table in tables.items()]
    files = [table.name for table in tables.values() if table.name != "the data"]
    return replace(
        next(iter(tables.values())),
        name=" + ".join(dict.fromkeys(files)) or "the data",
        frame=frame.with_columns(pl.concat(splits).alias(name)),
        native=native,
        split=name,
        parts={f"{table.name} ({split})": table.frame.columns for split, table in tables.items()},
    )


def by_split(data: Source, y: Source, columns: Columns) -> dict[str, tuple[Source, Source]]:
    """X and y for each split that has a table of its own. Beside those, DATA is train."""
    options: Mapping[str, Any] = columns
    given = {split: options.get(split.replace("-", "_")) for split in SPLITS}
    pairs: dict[str, tuple[Source, Source]] = {
        split: source if isinstance(source, tuple) and len(source) == 2 else (source, None)
        for split, source in given.items()
        if source is not None
    }
    if not pairs and data is None:
        raise InputError("No data was given. Name a table, or one for each split: --train, --dev.")
    if pairs and columns.get("split") is not None:
        raise InputError("--split is for one table, but each split has its own. Leave it out.")
    if data is not None and "train" in pairs:
        raise InputError("Both DATA and --train were given. Give the training rows once.")
    return {"train": (data, y), **pairs} if pairs and data is not None else pairs


def _table(source: Source, frame: pl.DataFrame, y: Source) -> Table:
    name = source_name(source)
    kinds: dict[str, Kind] = dict.fromkeys(category_names(source), "category")
    for cells in frame.get_columns():
        if found := media_column(cells, source):
            kinds[cells.name], paths = found
            frame = frame.with_columns(paths)
    labels = pl.DataFrame() if y is None else _labels(y, source, frame)
    table = Table(name, frame.hstack(labels), None, labels.columns, index_names(source), kinds)
    return replace(table, is_listing=y is None and is_listing(source))


def _labels(y: Source, source: Source, frame: pl.DataFrame) -> pl.DataFrame:
    if isinstance(y, str) and not os.path.exists(y):  # noqa: PTH110
        raise InputError(f"y holds the labels themselves. To name a column, give label={y!r}.")
    labels = read_table(_in_order(y, source)).clone()
    if labels.height != frame.height:
        raise InputError(
            f"There are {frame.height:,} rows in {source_name(source)} and {labels.height:,} "
            "labels in y. Give one label a row."
        )
    if labels.columns in (["x0"], ["0"], [""]):
        labels.columns = ["label"]
    elif labels.columns[0] == "x0":
        labels.columns = [f"label_{place}" for place in range(labels.width)]
    if repeated := sorted(set(labels.columns) & set(frame.columns)):
        raise InputError(
            f"Column {repeated[0]!r} is in both X and y. Drop it from X, or give label= and no y."
        )
    return labels


def _in_order(y: Any, data: Any) -> Any:
    """Labels are paired with rows by position, so a pandas index must not say otherwise."""
    if not hasattr(y, "iloc"):
        return y
    if hasattr(data, "iloc") and not y.index.equals(data.index):
        shuffled = len(y) == len(data) and y.index.isin(data.index).all()
        if shuffled:
            raise InputError(
                "X and y have the same index in different orders. "
                "Give y.loc[X.index] to pair them by index, or y.to_numpy() to pair them in order."
            )
    return y.reset_index(drop=True)

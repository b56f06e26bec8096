"""One table from what the user gave: a table, X and y, or a table for each split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from orthogon.data.formats.frames import category_names, index_names, native_stacked
from orthogon.data.given_labels import labels_of
from orthogon.data.media.paths import media_column
from orthogon.data.names import folded, match_column
from orthogon.data.roles import SPLITS, Columns, Kind, Roles, Source
from orthogon.data.tables import is_listing, read_tables, source_name, stacked
from orthogon.errors import InputError

_ONE_HOT = "Each row of y has exactly one 1, so its columns are read as the classes of one label."


@dataclass(frozen=True, eq=False)
class Table:
    """The rows given.

    Attributes:
        labels: The columns that came as y.
        index: The columns that came from a pandas index.
        kinds: The kinds that the source itself settles: files, and declared categories.
        split: The column that was made to say which table a row came from.
        parts: The columns of each of those tables.
        has_classes: Whether the label is a class even if a number: a folder's name, or one-hot.
        notes: What was inferred from the form in which the rows came.
    """

    name: str
    frame: pl.DataFrame
    native: Any = None
    labels: Sequence[str] = ()
    index: Sequence[str] = ()
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    split: str | None = None
    parts: Mapping[str, list[str]] = field(default_factory=dict)
    has_classes: bool = False
    notes: tuple[str, ...] = ()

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
    if isinstance(data, Table):  # Read already, or the sample of a large source.
        return data
    pairs = by_split(data, y, columns)
    sources, ys = zip(*(pairs.values() or [(data, y)]), strict=True)
    frames, native = read_tables(sources), native_stacked(sources)
    labels, is_one_hot = labels_of(ys, sources, frames)
    each = list(map(_table, sources, frames, labels, strict=True))
    if is_one_hot:
        each[0] = replace(each[0], has_classes=True, notes=(_ONE_HOT,))
    if not pairs:
        return replace(each[0], native=native)
    tables = dict(zip(pairs, each, strict=True))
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


def _table(source: Source, frame: pl.DataFrame, labels: pl.DataFrame) -> Table:
    kinds: dict[str, Kind] = dict.fromkeys(category_names(source), "category")
    for cells in frame.get_columns():
        if found := media_column(cells, source):
            kinds[cells.name], paths = found
            frame = frame.with_columns(paths)
    return Table(
        source_name(source),
        frame.hstack(labels),
        labels=labels.columns,
        index=index_names(source),
        kinds=kinds,
        has_classes=not labels.width and is_listing(source),
    )

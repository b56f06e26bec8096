"""The columns and classes that a model was trained on, and new rows read the same way."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from orthogon.data.columns.cells import MISSING, numbers, refuse_cells, single_values, without
from orthogon.data.columns.features import cleaned
from orthogon.data.columns.labels import Classes, class_key, spellings, truth_value
from orthogon.data.dataset import Dataset
from orthogon.data.media import MEDIA, media_columns, with_media
from orthogon.data.names import match_column
from orthogon.data.roles import Columns, Kind, Roles, Source
from orthogon.data.sources import gather
from orthogon.data.tables import read_table
from orthogon.errors import InputError, listing

_MOST_LEVELS = 1000
_MOST_GAP_WORDS = 3


@dataclass(frozen=True)
class Schema:
    """What a model needs to know of its training table, as plain values.

    Attributes:
        classes: The classes as the training data held them; empty for regression.
        levels: The commonest names in each category.
        gappy: The features that had missing values.
        blank: The columns that said nothing, and why. A user's model may still ask for them.
        width: The columns of the array that it was trained on, if it was.
    """

    label: str | None
    classes: list[Any]
    features: dict[str, Kind]
    levels: dict[str, list[str]]
    gappy: list[str]
    blank: dict[str, str]
    width: int | None = None

    @classmethod
    def of(cls, rows: Dataset) -> Schema:
        features, frame = dict(rows.roles.features), rows.frame
        if not features:
            raise InputError(f"{rows.name} has no column to learn from. Add one beside the label.")
        categories = [name for name, kind in features.items() if kind == "category"]
        return cls(
            rows.roles.label,
            [v if isinstance(v, str | int | float) else str(v) for v in rows.class_values],
            features,
            {name: spellings(frame[name])[:_MOST_LEVELS] for name in categories},
            [name for name in features if frame[name].has_nulls()],
            {name: rows.roles.ignored[name] for name in rows.roles.blank},
            rows.native[0].size if isinstance(rows.native, np.ndarray) else None,
        )

    @property
    def class_names(self) -> tuple[str, ...]:
        return Classes(tuple(self.classes)).names

    def dataset(self, frame: pl.DataFrame, name: str) -> Dataset:
        """Unlabelled rows whose columns already have the types of training."""
        return Dataset(
            name=name,
            frame=frame,
            roles=Roles(None, self.features, ignored=self.blank),
            task="classification" if self.classes else "regression",
            classes=self.class_names,
            class_values=tuple(self.classes),
            positive=None,
            truth=np.full(frame.height, -1 if self.classes else np.nan),
            positions=np.arange(frame.height),
        )

    def read(self, source: Source) -> tuple[Dataset, pl.DataFrame]:
        """New rows as the model knows them, less unreadable files, and the table as it stands."""
        table, raw = gather(source, None, Columns()), read_table(source, raw=True)
        where, notes = table.name, []
        if isinstance(source, np.ndarray) and self.width not in (None, raw.width):
            raise InputError(
                f"The model learned from {self.width} columns, and {where} has {raw.width}. "
                "Give the same ones, a row for each example."
            )
        columns = {cells.name: cells for cells in table.frame.get_columns()}
        for name, kind in self.features.items():
            # Names are taken as written: in a short file, 007 or 1,5 may pass for a number.
            frame = raw if kind in ("category", "text") else table.frame
            if (found := match_column(frame.columns, name, where)) is None:
                raise InputError(
                    f"{where} has no column {name!r}, which the model learned from. "
                    f"Its columns are {listing(frame.columns)}."
                )
            if {kind, given := table.kinds.get(found)} == set(MEDIA):
                raise InputError(f"{where} holds {given} files. Give this model {kind} files.")
            cells = frame[found].rename(name)
            columns[name], doubts = self._conformed(cells, kind, where)
            notes += doubts
        rows = replace(self.dataset(pl.DataFrame(columns), where), notes=tuple(notes))
        rows = replace(rows, native=table.native)
        return (with_media(rows) if media_columns(rows) else rows), raw

    def _conformed(self, cells: pl.Series, kind: Kind, where: str) -> tuple[pl.Series, list[str]]:
        notes = []
        if kind == "number":
            cells, words = _numbers(cleaned(cells, where), cells.name in self.gappy, where)
            notes += [f"In {cells.name!r}, read as missing: {listing(words)}."] * bool(words)
        elif kind == "date":
            cells = _dates(cleaned(cells, where), where)
        elif kind == "category":
            levels = self.levels[cells.name]
            cells = _levels(single_values(cells, where), levels)
            new = cells.filter(~cells.is_in(levels)).drop_nulls()
            if len(new) and len(levels) < _MOST_LEVELS:
                notes.append(
                    f"{cells.name!r} has names that training never saw, in {len(new):,} of "
                    f"{len(cells):,} rows: {listing(spellings(new))}."
                )
        else:
            cells = single_values(cells, where).cast(pl.String)
        if cells.has_nulls() and cells.name not in self.gappy:
            notes.append(
                f"{cells.name!r} was never missing in training, and is in "
                f"{cells.null_count():,} of {len(cells):,} rows."
            )
        return cells, notes


def _numbers(cells: pl.Series, had_gaps: bool, where: str) -> tuple[pl.Series, list[str]]:
    """A few words may stand for gaps where training had gaps; any other word is refused."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells, []
    text = single_values(cells, where).cast(pl.String)
    words = [word for word in spellings(without(text, MISSING)) if not any(map(str.isdigit, word))]
    said = {word: truth_value(class_key(word)) for word in words}
    if None not in said.values():
        text, words = text.replace({word: str(int(bool(yes))) for word, yes in said.items()}), []
    elif had_gaps and len(words) <= _MOST_GAP_WORDS:
        text = without(text, tuple(words))
    return pl.Series(cells.name, numbers(text, where), nan_to_null=True), words


def _dates(cells: pl.Series, where: str) -> pl.Series:
    if not cells.dtype.is_temporal():
        wrong = cells.is_not_null().to_numpy()
        refuse_cells(cells, wrong, where, "Write the whole column as dates, such as 2024-01-31.")
        return cells.cast(pl.Datetime("us"))
    return cells


def _levels(cells: pl.Series, levels: list[str]) -> pl.Series:
    """Each cell in the spelling of training: 1.0 for "1", "yes " for "Yes"."""
    exact = set(levels)
    alike = {class_key(level): level for level in reversed(levels)}

    def known(cell: str) -> str | None:
        name = cell if cell in exact else cell.strip()
        if name in exact:
            return name
        return None if name in MISSING else alike.get(class_key(name), name)

    text = cells.cast(pl.String)
    found = text.drop_nulls().unique()
    return text.replace(found, pl.Series([known(cell) for cell in found], dtype=pl.String))

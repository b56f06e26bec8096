"""A review as a sheet, to be worked on in a spreadsheet or handed to a colleague."""

import os
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from orthogon.analysis.tags import Mark
from orthogon.data.columns.cells import refuse_cells
from orthogon.data.columns.labels import class_key, truth_value
from orthogon.data.dataset import Dataset
from orthogon.data.identity import as_text, places
from orthogon.data.names import find_column, match_column
from orthogon.data.roles import SPLITS, Source
from orthogon.data.tables import read_table, source_name
from orthogon.errors import InputError
from orthogon.project.corrections import label_value
from orthogon.project.desk import TAG_SEPARATOR, Desk, checked_mark
from orthogon.project.fingerprints import hashes, input_hashes, label_texts, told_apart
from orthogon.project.marks import Markbook
from orthogon.stats.outcomes import Array

_COLUMNS = ("id", "split", "label", "prediction", "reviewed", "tags", "corrected", "note", "key")
# A formula behind apostrophes. One more is put on by the writer or here, and one is taken off.
_SHIELDED = re.compile(r"'+(\s*[=+\-@]|[\t\r])")


@dataclass(frozen=True)
class Imported:
    """A sheet's marks by dataset row, and how many of its marked rows the dataset no longer has."""

    marks: dict[int, Mark]
    lost: int


def to_sheet(desk: Desk) -> pl.DataFrame:
    """The rows on the desk and every marked row, as text. Write it with `escape=True`."""
    dataset, marks = desk.book.dataset, desk.book.marks()
    rows = np.array(list(dict.fromkeys([*desk.rows, *marks])), int)
    named = (as_text(dataset.ids[rows]), label_texts(dataset, rows), _keys(dataset)[rows])
    records = []
    for row, name, label, key in zip(rows.tolist(), *named, strict=True):
        mark, answer = marks.get(row, Mark()), desk.answer(row)
        code = SPLITS.index("dev") if dataset.splits is None else dataset.splits[row]
        cells = [name, SPLITS[code] if code >= 0 else "", label, answer and answer.text]
        cells += ["yes" * (row in marks), f"{TAG_SEPARATOR} ".join(mark.tags), mark.corrected]
        # The letter keeps a spreadsheet from reading the key as a number.
        cells += [mark.note, f"r{key}"]
        records.append(["'" * bool(_SHIELDED.match(c)) + c if c else None for c in cells])
    return pl.DataFrame(records, dict.fromkeys(_COLUMNS, pl.String), orient="row")


def from_sheet(source: Source, dataset: Dataset) -> Imported:
    """The marks in a sheet. Its rows are found by `key`, or in a hand-made sheet by `id`."""
    table = read_table(source, raw=True)
    where = source_name(source).replace("the data", "the sheet")
    sheet = _columns(table, where)
    rows, is_marked = _rows(sheet, table, dataset, where), _is_marked(sheet)
    marks = {}
    for line in np.flatnonzero(is_marked & (rows >= 0)).tolist():
        row, (tags, note, corrected) = int(rows[line]), sheet["tags", "note", "corrected"].row(line)
        try:
            marks[row] = checked_mark(dataset, row, [tags], note, corrected)
        except InputError as error:
            raise InputError(f"In {where}, row {line + 1:,}: {error}") from error
    return Imported(marks, int(is_marked.sum()) - len(marks))


def holds_other_work(path: str | os.PathLike[str], book: Markbook) -> bool:
    """Whether a file is a sheet with marks that the ledger never had."""
    try:
        sheet = _columns(read_table(path, raw=True), source_name(path))
    except InputError:
        return False
    if not _is_marked(sheet).any():
        return False
    try:
        found = from_sheet(path, book.dataset)
    except InputError:
        return True
    edits = book.edits().values()
    is_known = (any(edit.get(row) == mark for edit in edits) for row, mark in found.marks.items())
    return bool(found.lost) or not all(is_known)


def _columns(table: pl.DataFrame, where: str) -> pl.DataFrame:
    """Every column of a sheet as text. Without `reviewed`, each row counts as reviewed."""
    names = {name: match_column(table.columns, name, where) for name in _COLUMNS}
    if not (names["tags"] or names["corrected"]):
        raise InputError(f"{where} has no column 'tags' or 'corrected'. Start from an --export.")
    sheet = pl.DataFrame({name: _cells(table, found) for name, found in names.items()})
    work = sheet.select("reviewed", "tags", "corrected", "note")
    # R writes NA in every blank cell, or in every cell of a blank column.
    for cells in work.get_columns():
        if not (cells == "").any() and (cells == "NA").sum() > 1:
            sheet = sheet.with_columns(cells.replace("NA", ""))
    return sheet if names["reviewed"] else sheet.with_columns(reviewed=pl.lit("yes"))


def _is_marked(sheet: pl.DataFrame) -> Array:
    is_seen = [
        bool(cell) and truth_value(class_key(cell)) is not False for cell in sheet["reviewed"]
    ]
    is_filled = (sheet["tags"] + sheet["corrected"] + sheet["note"]) != ""
    return np.asarray(is_filled.to_numpy() | is_seen)


def _cells(table: pl.DataFrame, column: str | None) -> pl.Series:
    if column is None:
        return pl.repeat("", table.height, eager=True)
    cells = table[column]
    text = cells.fill_null("").str.strip_chars() if cells.dtype == pl.String else as_text(cells)
    return pl.Series([cell[bool(_SHIELDED.match(cell)) :] for cell in text], dtype=pl.String)


def _rows(sheet: pl.DataFrame, table: pl.DataFrame, dataset: Dataset, where: str) -> Array:
    """The dataset row of each row of the sheet, or -1."""
    has_key = (sheet["key"] != "").to_numpy()
    rows = _by_key(sheet["key"], dataset) if has_key.any() else np.full(len(sheet), -1)
    if not has_key.all():
        find_column(table, "id", where)
        ids = as_text(dataset.ids)
        by_id = places(sheet["id"], ids)
        is_unclear = ~has_key & (by_id >= 0) & ids.is_duplicated().to_numpy()[by_id]
        refuse_cells(
            sheet["id"], is_unclear, where, f"Several rows of {dataset.name} have that id."
        )
        rows = np.where(has_key, rows, by_id)
    if (rows >= 0).mean() < 0.5:
        hint = " If only its columns changed, delete the column 'key' to match by id."
        raise InputError(
            f"Most rows of {where} are not in {dataset.name}. Import it into the table that it "
            f"was made for.{hint * bool(has_key.any() and dataset.roles.id)}"
        )
    is_repeat = (rows >= 0) & ~pl.Series(rows).is_first_distinct().to_numpy()
    refuse_cells(sheet["id"], is_repeat, where, "An earlier row is about the same one. Keep one.")
    differs = [
        bool(row >= 0 and label and not key)
        and dataset.truth[row] not in (label_value(dataset, label), label_value(dataset, corrected))
        for row, (label, corrected, key) in zip(
            rows, sheet.select("label", "corrected", "key").rows(), strict=True
        )
    ]
    fix = f"{dataset.name} has another label for that id: is the sheet for another table?"
    refuse_cells(sheet["label"], np.array(differs), where, fix)
    return rows


def _by_key(written: pl.Series, dataset: Dataset) -> Array:
    keys = pl.Series(_keys(dataset))
    wanted = written.str.strip_chars_start("rR").cast(pl.UInt64, strict=False)
    near = keys.is_in(wanted.implode()).arg_true()
    known = dict(zip(keys[near], near, strict=True))
    return np.array([known.get(key, -1) for key in wanted])


def _keys(dataset: Dataset) -> Array:
    """A number for each row's id, cells and label."""
    labels = label_texts(dataset, np.arange(len(dataset))).to_frame()
    said = dataset.predictions.values if dataset.predictions else dataset.truth
    return told_apart(hashes(labels, input_hashes(dataset)), said)

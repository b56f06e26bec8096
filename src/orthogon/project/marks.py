"""Tags, notes and corrections in the ledger: a log of edits, so that any can be undone."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np

from orthogon.analysis.tags import Mark
from orthogon.data.dataset import Dataset
from orthogon.project.anchors import (
    NOWHERE,
    Anchor,
    Signature,
    anchors_of,
    handles,
    locate,
    recognises,
    signature_of,
)
from orthogon.project.ledger import reading, writing
from orthogon.stats.outcomes import Array


@dataclass(frozen=True, eq=False)
class Markbook:
    """The ledger's marks for one table, by the row numbers of the dataset in hand."""

    root: Path
    number: int
    signature: Signature
    dataset: Dataset
    # A search reads the whole table, so each row is searched for once.
    _rows: dict[str, int] = field(default_factory=dict)
    _anchors: dict[int, str] = field(default_factory=dict)

    def edits(self) -> dict[int, dict[int, Mark]]:
        """The edits that stand, oldest first, each with its marks on rows that are still here."""
        with reading(self.root) as ledger:
            stored = _edits(ledger, self.number)
        new = list({anchor for marks in stored.values() for anchor in marks} - self._rows.keys())
        if new:
            anchors = [Anchor(**json.loads(anchor)) for anchor in new]
            self._rows.update(zip(new, locate(self.signature, self.dataset, anchors), strict=True))
        return {
            number: {self._rows[at]: marks[at] for at in marks if self._rows[at] != NOWHERE}
            for number, marks in stored.items()
        }

    def marks(self) -> dict[int, Mark]:
        return {row: mark for marks in self.edits().values() for row, mark in marks.items()}

    def prepare(self, rows: list[int]) -> None:
        """Anchor these rows in one pass, so that marking them takes no time."""
        if new := [row for row in rows if row not in self._anchors]:
            anchors = anchors_of(self.signature, self.dataset, np.array(new))
            for row, anchor in zip(new, anchors, strict=True):
                self._anchors[row] = json.dumps(asdict(anchor), sort_keys=True)
                self._rows[self._anchors[row]] = row

    def write(self, marks: Mapping[int, Mark]) -> None:
        """Replace the marks of these rows, as one edit."""
        self.prepare(list(marks))
        edit = json.dumps({self._anchors[row]: asdict(mark) for row, mark in marks.items()})
        with writing(self.root) as ledger:
            ledger.execute("INSERT INTO edits (dataset, marks) VALUES (?, ?)", (self.number, edit))

    def undo(self) -> list[int]:
        """Take back the latest edit to any of these rows, and return the rows that it touched."""
        for number, marks in reversed(self.edits().items()):
            if marks:
                with writing(self.root) as ledger:
                    ledger.execute("UPDATE edits SET undone = 1 WHERE number = ?", (number,))
                return list(marks)
        return []

    def keep_easy(self, keys: Array) -> None:
        """Remember which rows most annotators get right, for commands that have no annotations."""
        query = "UPDATE datasets SET easy_keys = ? WHERE number = ?"
        with writing(self.root) as ledger:
            ledger.execute(query, (keys.astype("<u8").tobytes(), self.number))

    def easy_keys(self) -> Array:
        query = "SELECT easy_keys FROM datasets WHERE number = ?"
        with reading(self.root) as ledger:
            return np.frombuffer(ledger.execute(query, (self.number,)).fetchone()[0], "<u8")


def find_markbook(root: Path, dataset: Dataset) -> Markbook | None:
    """The marks of this table, if it has been reviewed."""
    with reading(root) as ledger:
        signatures = list(_signatures(ledger))
    known = (each for each in signatures if recognises(each[1], dataset))
    return next((Markbook(root, *each, dataset) for each in known), None)


def open_markbook(root: Path, dataset: Dataset) -> Markbook:
    """The marks of this table, starting them if it is new."""
    if found := find_markbook(root, dataset):
        return found
    signature = signature_of(dataset)
    written = json.dumps(asdict(signature))
    with writing(root) as ledger:
        # Another process may have just started the same table.
        same = ledger.execute("SELECT number FROM datasets WHERE signature = ?", (written,))
        added = "INSERT INTO datasets (signature) VALUES (?)"
        (number,) = same.fetchone() or (ledger.execute(added, (written,)).lastrowid or 0,)
    return Markbook(root, number, signature, dataset)


def corrections_by_table(root: Path) -> dict[int, tuple[str, int]]:
    """For each table with corrections, by its number: its name, and how many it has."""
    found = {}
    with reading(root) as ledger:
        for number, signature in _signatures(ledger):
            marks = {at: m for edit in _edits(ledger, number).values() for at, m in edit.items()}
            if total := sum(mark.corrected is not None for mark in marks.values()):
                found[number] = signature.name, total
    return found


def corrected_cells(root: Path, dataset: Dataset) -> list[dict[str, set[str]]]:
    """For each corrected table that this may be, the cells by which its anchors are looked up."""
    found = []
    with reading(root) as ledger:
        for number, signature in _signatures(ledger):
            marks = {at: m for edit in _edits(ledger, number).values() for at, m in edit.items()}
            own = [Anchor(**json.loads(at)) for at, mark in marks.items() if mark.corrected]
            if own and (cells := handles(signature, dataset, [*signature.witnesses, *own])):
                found.append(cells)
    return found


def _signatures(ledger: Connection) -> Iterator[tuple[int, Signature]]:
    for number, written in ledger.execute(
        "SELECT number, signature FROM datasets ORDER BY 1"
    ).fetchall():
        stored: dict[str, Any] = json.loads(written)
        witnesses = [Anchor(**each) for each in stored.pop("witnesses")]
        yield number, Signature(**stored, witnesses=witnesses)


def _edits(ledger: Connection, dataset: int) -> dict[int, dict[str, Mark]]:
    query = "SELECT number, marks FROM edits WHERE dataset = ? AND NOT undone ORDER BY number"
    return {
        number: {anchor: Mark(**mark) for anchor, mark in json.loads(marks).items()}
        for number, marks in ledger.execute(query, (dataset,))
    }

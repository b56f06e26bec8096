"""The project's SQLite file: its tables, their version, and one transaction at a time."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from orthogon.errors import InputError

LEDGER = Path(".orthogon", "ledger.sqlite")
VERSION = 1
_SECONDS_TO_WAIT = 120

_TABLES = (
    "CREATE TABLE runs (number INTEGER PRIMARY KEY, run TEXT NOT NULL, result TEXT NOT NULL)",
    "CREATE TABLE predictions (run INTEGER PRIMARY KEY REFERENCES runs, arrays BLOB NOT NULL)",
    """CREATE TABLE datasets (
        number INTEGER PRIMARY KEY,
        signature TEXT NOT NULL,
        easy_keys BLOB NOT NULL DEFAULT x''
    )""",
    """CREATE TABLE edits (
        number INTEGER PRIMARY KEY,
        dataset INTEGER NOT NULL REFERENCES datasets,
        marks TEXT NOT NULL,
        undone INTEGER NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE eyeballs (
        dataset INTEGER NOT NULL REFERENCES datasets,
        seed INTEGER NOT NULL,
        first_share REAL NOT NULL,
        widest_share REAL NOT NULL,
        arrays BLOB NOT NULL,
        PRIMARY KEY (dataset, seed)
    )""",
)


@contextmanager
def writing(root: Path) -> Iterator[sqlite3.Connection]:
    """One transaction, which is on disk whole once the block ends, and otherwise not at all."""
    with _opened(root / LEDGER) as ledger:
        # Taking the write lock first makes writers queue. Upgrading a read would make one fail.
        ledger.execute("BEGIN IMMEDIATE")
        if not _version(ledger, root):
            _create(ledger)
        yield ledger
        ledger.execute("COMMIT")


def check_writable(root: Path) -> None:
    """Refuse a ledger that cannot take a write, by making one that changes nothing."""
    with writing(root) as ledger:
        ledger.execute(f"PRAGMA user_version = {VERSION}")


@contextmanager
def reading(root: Path) -> Iterator[sqlite3.Connection]:
    """The ledger as of one moment. One that was never written reads as empty, and is not made."""
    if (root / LEDGER).exists():
        with _opened(root / LEDGER) as ledger:
            ledger.execute("BEGIN")
            if _version(ledger, root):
                yield ledger
                return
    with closing(sqlite3.connect(":memory:")) as empty:
        _create(empty)
        yield empty


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            # The ledger holds some of the user's rows, so it stays out of version control.
            (path.parent / ".gitignore").write_text("*\n")
        with closing(
            sqlite3.connect(path, timeout=_SECONDS_TO_WAIT, isolation_level=None)
        ) as ledger:
            yield ledger
    except (sqlite3.Error, OSError) as error:
        fix = "Restore it from a backup, or move it aside to start a new one."
        if isinstance(error, OSError | sqlite3.OperationalError):
            fix = "All that it held is kept. Check that it can be written to and has room."
        raise InputError(f"The ledger {path} cannot be used: {error}. {fix}") from error


def _version(ledger: sqlite3.Connection, root: Path) -> int:
    version: int = ledger.execute("PRAGMA user_version").fetchone()[0]
    # SQLite would read the missing end of its last page as zeros.
    if (root / LEDGER).stat().st_size % ledger.execute("PRAGMA page_size").fetchone()[0]:
        raise sqlite3.DatabaseError("it is cut short")
    if version > VERSION:
        raise InputError(
            f"The ledger {root / LEDGER} has version {version}, and this orthogon reads up to "
            f"version {VERSION}. Upgrade orthogon; the ledger was left as it is."
        )
    return version


def _create(ledger: sqlite3.Connection) -> None:
    for table in _TABLES:
        ledger.execute(table)
    ledger.execute(f"PRAGMA user_version = {VERSION}")

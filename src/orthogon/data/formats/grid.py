"""Finding the table in a grid of cells: below the title, above the totals and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import polars as pl

from orthogon.data.names import check_names
from orthogon.errors import InputError

Row: TypeAlias = Sequence[str | None]

HEAD_ROWS = 100
_FOOT_ROWS = 12
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")
_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|average|mean)\s*:?", re.IGNORECASE
)
_NOTE = re.compile(r"#|\*|\(?\d+ (rows?|records?)\b|(sources?|notes?)\s*:", re.IGNORECASE)


def filled(row: Row) -> list[int]:
    """The places in a row that hold something."""
    return [place for place, cell in enumerate(row) if cell and not cell.isspace()]


def header_row(rows: Sequence[Row]) -> int:
    """Which of the first rows names the columns.

    >>> header_row([["Sales", ""], [], ["item", "price"], ["tea", "3"]])
    2
    """
    written = [at for at, row in enumerate(rows) if filled(row)]
    if not written:
        return 0
    counts = Counter(len(filled(rows[at])) for at in written)
    usual = max(counts, key=lambda count: (counts[count] * count, count))
    for at in written[:-1]:
        if not _is_title(rows, at, usual):
            return at
    return written[0]


def _is_title(rows: Sequence[Row], at: int, usual: int) -> bool:
    """A title is narrower than the table, and names follow it rather than data."""
    places = filled(rows[at])
    below = [later for later in range(at + 1, len(rows)) if len(filled(rows[later])) >= usual]
    if not below:
        return False
    wide = rows[below[0]]
    if str(rows[at][places[0]]).startswith("# "):
        return len(places) != len(filled(wide))
    if len(places) >= usual or (len(places) == usual - 1 and places[0] > filled(wide)[0]):
        return False
    if len(places) * 2 <= usual:
        return True
    set_apart = any(not filled(row) for row in rows[at : below[0]])
    return not _has_number(wide) and (set_apart or any(_has_number(rows[i]) for i in below))


def _has_number(row: Row) -> bool:
    return any(cell and _NUMBER.fullmatch(cell) for cell in row)


def table_under(header: Row, body: pl.DataFrame, where: str) -> pl.DataFrame:
    """Name a grid's columns, and leave out the rows and columns that are not data."""
    names = [*(cell or "" for cell in header), *[""] * (body.width - len(header))]
    kept = [
        (name, cells)
        for name, cells in zip(names, body.get_columns(), strict=False)
        if name.strip() or (cells.str.strip_chars() != "").any()
    ]
    if not kept:
        raise InputError(f"{where} is empty. It needs a row of column names, then the data.")
    names = [
        name if name.strip() or at == 0 else f"Unnamed: {at}" for at, (name, _) in enumerate(kept)
    ]
    _refuse_headless(names, where)
    check_names((name.strip() for name in names), where)
    body = pl.DataFrame({name: cells for name, (_, cells) in zip(names, kept, strict=True)})
    return _without_fillers(body.head(_last_row(body) + 1))


def _refuse_headless(names: Sequence[str], where: str) -> None:
    counted = list(names) == [str(number) for number in range(len(names))]
    if not counted and all(_NUMBER.fullmatch(name) for name in names):
        raise InputError(f"{where} starts with a row of numbers. Add a first row of column names.")


def _without_fillers(body: pl.DataFrame) -> pl.DataFrame:
    """Without blank rows, and the header again where files were joined end to end."""
    blank = again = pl.int_range(body.height, eager=True)
    for at, cells in enumerate(body.get_columns()):
        if at and blank.is_empty() and again.is_empty():
            return body
        blank = blank.filter(cells.gather(blank).str.strip_chars().fill_null("") == "")
        again = again.filter(cells.gather(again).fill_null("") == cells.name)
    fillers = blank if body.width == 1 else pl.concat([blank, again])
    return body.filter(~pl.int_range(body.height, eager=True).is_in(fillers.implode()))


def _last_row(body: pl.DataFrame) -> int:
    """The last row of data, above any totals and footnotes."""
    start = max(body.height - _FOOT_ROWS, 0)
    rows = body.slice(start).rows()
    for at in reversed(range(len(rows))):
        places = filled(rows[at])
        if places and not (body.width > 1 and _is_footer(body.head(start + at), rows[at])):
            return start + at
    return start - 1


def _is_footer(above: pl.DataFrame, row: Row) -> bool:
    first, *others = filled(row)
    text = str(row[first]).strip()
    if above.is_empty():
        return False
    if not others and first == 0:
        set_apart = not filled(above.row(-1)) and " " in text
        numbers = _has_number([above.item(0, 0)]) and " " in text
        if set_apart or numbers or _NOTE.match(text):
            return True
    if not _TOTAL.fullmatch(text) or (above.to_series(first) == row[first]).any():
        return False
    if len(others) + 1 < len(filled(above.row(0))) or _has_number([above.item(0, first)]):
        return True
    return any(_adds_up(above.to_series(place), str(row[place])) for place in others)


def _adds_up(cells: pl.Series, total: str) -> bool:
    numbers = pl.concat([cells, pl.Series([total])]).str.strip_chars().str.replace(",", ".")
    values = numbers.cast(pl.Float64, strict=False)
    stated = values[-1]
    return bool(stated) and abs(values[:-1].sum() - stated) <= 1e-3 * abs(stated)

"""The table in a grid of cells, without its blank rows, notes, repeated headers and totals."""

import re
from collections.abc import Callable, Sequence

import polars as pl

from orthogon.data.formats.header import is_figure, refuse_second_header
from orthogon.data.formats.totals import without_totals
from orthogon.data.names import check_names
from orthogon.errors import InputError

_NOTE = re.compile(r"#|\*|\(?\d+ (rows?|records?)\b|(sources?|notes?)\s*:", re.IGNORECASE)
# Files joined end to end keep their byte-order marks.
_PADDING = ' \t\u00a0\ufeff"'
_SAMPLE = 1_000


def empty(where: str) -> InputError:
    return InputError(f"{where} is empty. It needs a row of column names, then the data.")


def table_under(header: Sequence[str], body: pl.DataFrame, where: str) -> pl.DataFrame:
    """Name a grid's columns, and leave out the rows and columns that are not data."""
    kept = [
        (name, cells)
        for name, cells in zip(header, body.get_columns(), strict=True)
        if name.strip() or not _is_blank(cells).all()
    ]
    if not kept:
        raise empty(where)
    names = [
        name if name.strip() or at == 0 else f"Unnamed: {at}" for at, (name, _) in enumerate(kept)
    ]
    is_counted = names == [str(number) for number in range(len(names))]
    if not is_counted and all(map(is_figure, names)):
        raise InputError(f"{where} starts with a row of numbers. Add a first row of column names.")
    body = pl.DataFrame([cells for _, cells in kept])
    body = _without(body, _blanks_and_notes(body))
    if not is_counted:
        body = _without(body, _headers_again(body, names, where))
    refuse_second_header(body, where)
    check_names((name.strip() for name in names), where)
    body.columns = names
    return without_totals(body, where)


def _is_blank(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().fill_null("") == ""


def _without(body: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    if rows.is_empty():
        return body
    return body.filter(pl.repeat(True, body.height, eager=True).scatter(rows, False))


def _rows_where(columns: Sequence[pl.Series], holds: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The rows in which every cell passes. Few are left after one column, so it is quick."""
    rows = holds(columns[0]).arg_true()
    for cells in columns[1:]:
        if rows.is_empty():
            break
        rows = rows.filter(holds(cells.gather(rows)))
    return rows


def _blanks_and_notes(body: pl.DataFrame) -> pl.Series:
    """The rows that hold nothing, or only a first cell that reads as a note."""
    first, *others = body.get_columns()
    if not others:
        # A quoted empty cell is how a row with a missing value is written.
        return (_is_blank(first) & first.ne_missing("")).arg_true()
    lone = _rows_where(others, _is_blank)
    if lone.is_empty():
        return lone
    texts = dict(zip(lone, first.gather(lone).str.strip_chars().fill_null(""), strict=True))
    usual = _without(first.to_frame(), lone).to_series().drop_nulls().head(_SAMPLE)
    is_prose = usual.is_empty() or usual.str.strip_chars().str.contains(" ").any()
    spaces = 1 if all(map(is_figure, usual)) else 2
    foot = body.height
    while foot - 1 in texts:
        foot -= 1
    set_apart = next((at for at in range(foot, body.height) if not texts[at]), body.height)

    def is_note(at: int, text: str) -> bool:
        if not is_prose and text.count(" ") >= spaces:
            return True
        if at >= foot > 0:
            return bool(_NOTE.match(text)) or (at > set_apart and " " in text)
        return bool(_NOTE.match(text)) and not is_prose

    return lone.filter([not text or is_note(at, text) for at, text in texts.items()])


def _headers_again(body: pl.DataFrame, names: Sequence[str], where: str) -> pl.Series:
    """The rows that repeat the names, as where files were joined end to end."""
    bare = [re.sub(r"^Unnamed: \d+$", "", name.strip(_PADDING)) for name in names]
    ways = list({case(name) for name in bare for case in (str, str.lower, str.upper, str.title)})
    rows = _rows_where(
        body.get_columns(), lambda cells: cells.str.strip_chars(_PADDING).fill_null("").is_in(ways)
    )
    if rows.is_empty() or body.width == 1:
        return rows.clear()
    header = [name.lower() for name in bare]
    found = body[rows].select(pl.all().str.strip_chars(_PADDING).str.to_lowercase().fill_null(""))
    said = [list(row) for row in found.iter_rows()]
    for at, row in zip(rows, said, strict=True):
        if row != header and sorted(row) == sorted(header):
            raise InputError(
                f"In {where}, row {at + 1:,} names the columns again in another order. "
                "Keep the parts as separate files, and name them with a glob such as 'part*.csv'."
            )
    return rows.filter([row == header for row in said])

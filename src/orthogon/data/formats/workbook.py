"""The cells of an xlsx workbook, as text."""

import io
import re
import zipfile

import polars as pl

from orthogon.data import limits
from orthogon.data.formats.grid import empty, table_under
from orthogon.data.formats.header import HEAD_ROWS, find_header
from orthogon.data.names import match_column
from orthogon.errors import InputError, listing, suggestion

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d+)"')


def read_workbook(data: bytes, sheet: str | None, where: str) -> pl.DataFrame:
    """The table on the sheet named, or on the only visible sheet that holds one."""
    import fastexcel

    _check_size(data, where)
    try:
        book = fastexcel.read_excel(data)
        names = book.sheet_names if sheet is None else [_named(sheet, book.sheet_names, where)]
        texts = {name: book.load_sheet(name, header_row=None, dtypes="string") for name in names}
        shapes = {
            name: (text.height, text.width)
            for name, text in texts.items()
            if text.height and (sheet or text.visible == "visible")
        }
        name = _only_table(shapes, where)
        exact = book.load_sheet(name, header_row=None, dtypes="float").to_polars()
        grid = pl.DataFrame(list(map(_precise, texts[name].to_polars(), exact, strict=True)))
    except fastexcel.FastExcelError as error:
        raise ValueError("it is not a whole xlsx workbook") from error
    at, header = find_header(grid.head(HEAD_ROWS).rows())
    return table_under(header, grid.slice(at + 1), where)


def _named(sheet: str, names: list[str], where: str) -> str:
    name = match_column(names, sheet, where)
    if name is None:
        raise InputError(f"{where} has no sheet {sheet!r}. {suggestion(sheet, names)}")
    return name


def _only_table(shapes: dict[str, tuple[int, int]], where: str) -> str:
    """A sheet of one row holds a title, and a short one of one column holds notes."""
    longest = max((rows for rows, columns in shapes.values() if columns > 1), default=0)
    tables = [
        name for name, (rows, columns) in shapes.items() if rows > (1 if columns > 1 else longest)
    ] or list(shapes)
    if not tables:
        raise empty(where)
    if len(tables) > 1:
        raise InputError(
            f"{where} has tables on the sheets {listing(tables)}. "
            f"Name one after the file, as in {f'{where}#{tables[0]}'!r}."
        )
    return tables[0]


def _precise(text: pl.Series, exact: pl.Series) -> pl.Series:
    """The reader rounds numbers to nine decimals when it gives them as text."""
    rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
    return exact.cast(pl.String).zip_with(rounded, text)


def _check_size(data: bytes, where: str) -> None:
    """A sheet is held as a full rectangle, so one far stray cell could use up all memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_unpacked(sum(entry.file_size for entry in archive.infolist()), where)
        for name in archive.namelist():
            with archive.open(name) as part:
                extent = _EXTENT.search(part.read(4096))
            if extent:
                letters = enumerate(reversed(extent[1]))
                width = sum((letter - ord("@")) * 26**place for place, letter in letters)
                fix = "Delete stray cells far from the table, or save it as CSV."
                limits.within(width * int(extent[2]), limits.MOST_SHEET_CELLS, "cells", where, fix)

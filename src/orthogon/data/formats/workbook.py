"""The cells of an xlsx workbook, as text."""

import io
import re
import zipfile

import polars as pl

from orthogon.data import limits
from orthogon.data.formats.grid import HEAD_ROWS, header_row, table_under
from orthogon.errors import InputError

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d+)"')


def read_workbook(data: bytes, where: str) -> pl.DataFrame:
    """The one sheet that holds a table; small sheets of notes beside it are passed over."""
    grids = _grids(data, where)
    # Notes are mostly one column wide, so a sheet's first column counts for little.
    sizes = {name: grid.height * (grid.width - 0.9) for name, grid in grids.items() if grid.height}
    if not sizes:
        raise InputError(f"{where} is empty. It needs a row of column names, then the data.")
    first, *others = sorted(sizes, key=sizes.__getitem__, reverse=True)
    if others and sizes[others[0]] * 4 > sizes[first]:
        raise InputError(
            f"{where} has a table on sheet {first!r} and another on {others[0]!r}. "
            "Save the one you mean as a file of its own."
        )
    grid = grids[first]
    at = header_row(grid.head(HEAD_ROWS).rows())
    return table_under(grid.row(at), grid.slice(at + 1), where)


def _grids(data: bytes, where: str) -> dict[str, pl.DataFrame]:
    import fastexcel

    _check_size(data, where)
    grids = {}
    try:
        book = fastexcel.read_excel(data)
        for name in book.sheet_names:
            text = book.load_sheet(name, header_row=None, dtypes="string")
            if text.visible == "visible":
                exact = book.load_sheet(name, header_row=None, dtypes="float")
                grids[name] = pl.DataFrame(list(map(_precise, text.to_polars(), exact.to_polars())))
    except fastexcel.FastExcelError as error:
        raise ValueError("it is not a whole xlsx workbook") from error
    return grids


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

"""The formats in which a table can be written."""

import gzip
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, cast

import polars as pl

from orthogon.data.limits import within
from orthogon.errors import InputError

type Writer = Callable[[pl.DataFrame, IO[bytes]], None]

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^[-+][\d.,]+([eE][-+]?\d+)?$"
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS = 1_048_575, 16_384, 32_767
_EXACT_IN_A_SHEET = 10**15


def writer_for(path: Path, escape: bool) -> Callable[[pl.DataFrame, Path], None]:
    """The function that writes the format named by this path's suffix."""
    name = path.name.lower()
    writers: dict[str, Writer] = {
        ".csv": partial(_delimited, separator=",", escape=escape),
        ".tsv": partial(_delimited, separator="\t", escape=escape),
        ".parquet": pl.DataFrame.write_parquet,
        ".jsonl": pl.DataFrame.write_ndjson,
        ".ndjson": pl.DataFrame.write_ndjson,
        ".xlsx": _sheet,
    }
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in writers:
        raise InputError(f"Cannot tell a format from {path}. End it in {', '.join(writers)}.")

    def write(frame: pl.DataFrame, draft: Path) -> None:
        with gzip.open(draft, "wb") if name.endswith(".gz") else draft.open("wb") as file:
            writers[suffix](frame, cast("IO[bytes]", file))

    return write


def _delimited(frame: pl.DataFrame, file: IO[bytes], separator: str, escape: bool) -> None:
    if escape:
        names = _escaped(pl.Series(frame.columns, dtype=pl.String))
        frame = pl.DataFrame(dict(zip(names, map(_escaped, frame.get_columns()), strict=True)))
    frame.write_csv(file, separator=separator)


def _escaped(cells: pl.Series) -> pl.Series:
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    text = cells.cast(pl.String)
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_NUMBER)
    return ("'" + text).zip_with(runs.fill_null(False), text)


def _sheet(frame: pl.DataFrame, file: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    where, fix = "A table for xlsx", "Write CSV or Parquet."
    within(frame.height, _SHEET_ROWS, "rows", where, fix)
    within(frame.width, _SHEET_COLUMNS, "columns", where, fix)
    options = {
        "in_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    packed = io.BytesIO()
    with Workbook(packed, options) as book:
        sheet = book.add_worksheet()
        # Without this, text such as {=A1} is written as an array formula.
        sheet.add_write_handler(str, type(sheet).write_string)
        for place, cells in enumerate(frame.get_columns()):
            sheet.write_column(0, place, [cells.name, *_for_sheet(cells)])
    file.write(packed.getvalue())


def _for_sheet(cells: pl.Series) -> list[object]:
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        raise InputError(f"Column {cells.name!r} does not fit in the cells of xlsx. Write Parquet.")
    if cells.dtype == pl.String and (cells.str.len_chars() > _SHEET_CHARACTERS).any():
        raise InputError(f"Column {cells.name!r} has text too long for xlsx. Write CSV or Parquet.")
    if cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= _EXACT_IN_A_SHEET).any():
        return cells.cast(pl.String).to_list()
    return cells.to_list()

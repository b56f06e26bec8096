"""Text cells to numbers, truth values and dates, a whole column at a time."""

import re

import numpy as np
import polars as pl

from orthogon.data.columns.dates import as_dates, may_be_date
from orthogon.data.columns.numerals import STYLES, are_lists, looks_numeric, readings_of, settled
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array

# Never a name for anything.
BLANKS = ("", "?", "nan", "NaN", "NAN", "<NA>", "NaT", "#N/A", "\\N", "#DIV/0!", "#VALUE!", "#NUM!")
# Missing among numbers and dates, but perhaps a name among names.
GAPS = ("NA", "N/A", "n/a", "NULL", "null")
DOUBTFUL = (*GAPS, "na", "n.a.", "Null", "None", "none", "-", "--")
MISSING = (*BLANKS, *DOUBTFUL, ".", "\u2013", "\u2014", "#REF!", "missing", "Missing")

_SAMPLE, _NAMES = 50, 2_000
_TRUTHS = ("true", "false")
_EXCEL_TRUTHS = {
    **dict.fromkeys(["WAHR", "VRAI", "VERDADERO", "VERDADEIRO", "VERO", "WAAR"], "true"),
    **dict.fromkeys(["FALSCH", "FAUX", "FALSO", "ONWAAR"], "false"),
}


def typed(frame: pl.DataFrame, where: str, separator: str | None = None) -> pl.DataFrame:
    """Give each column of text the type that all its cells have. Other text is trimmed.

    >>> typed(pl.DataFrame({"id": ["007", "8"], "x": ["1,5", "NA"]}), "a.csv").rows()
    [('007', 1.5), ('8', None)]
    """
    columns: dict[str, pl.Series] = {}
    readings: dict[str, dict[str, pl.Series]] = {}
    for cells in frame.get_columns():
        columns[cells.name], styles = _read(cells) if cells.dtype == pl.String else (cells, {})
        if styles:
            readings[cells.name] = styles
    marks = {mark for styles in readings.values() if len(styles) == 1 for mark in styles}
    for name, styles in readings.items():
        columns[name] = settled(styles, marks, separator, frame[name], where)
    return pl.DataFrame(columns)


def _read(cells: pl.Series) -> tuple[pl.Series, dict[str, pl.Series]]:
    """The column, and what it would be under each decimal mark if that makes a difference."""
    head = [cell for cell in cells.head(_SAMPLE).to_list() if cell]
    has_point = any("." in cell for cell in head)
    if not has_point and (whole := _cast(cells, pl.Int64)) is not None:
        return (cells if _is_code(cells) else whole), {}
    if (plain := _cast(cells, pl.Float64)) is not None:
        if not has_point and _is_code(cells):
            return cells, {}
        if is_finite(plain) and not all(re.match(STYLES[","], cell) for cell in head):
            return plain, {".": plain}
    text = without(cells.str.strip_chars(), ("",))
    first = first_known(text.head(_SAMPLE))
    if first and not (looks_numeric(first) or may_be_date(first) or _is_truth(first)):
        return text, {}
    return _spelled_out(text)


def _spelled_out(text: pl.Series) -> tuple[pl.Series, dict[str, pl.Series]]:
    """As `_read`, for truth values, dates, and numbers with gaps or marks."""
    known = without(text, MISSING)
    sample = known.drop_nulls().head(_SAMPLE)
    if sample.is_empty():
        return without(text, BLANKS), {}
    if _is_truth(sample[0]):
        lower = known.replace(_EXCEL_TRUTHS).str.to_lowercase()
        return (lower == "true" if lower.is_in(_TRUTHS).all() else text), {}
    if all(map(looks_numeric, sample)):
        styles = {} if _is_code(known) or are_lists(known) else readings_of(known)
        if len(styles) == 2 and styles["."].equals(styles[","]):
            return styles["."], {}
        if styles:
            return text, styles
    dates = as_dates(known)
    return (dates[0] if len(dates) == 1 else text), {}


def _is_truth(cell: str) -> bool:
    return cell in _EXCEL_TRUTHS or cell.lower() in _TRUTHS


def first_known(text: pl.Series) -> str:
    """The first cell that is not missing, by which most columns are seen to be plain names."""
    cells = (text[row] for row in range(len(text)))
    return next((cell for cell in cells if cell and cell not in MISSING), "")


def without(text: pl.Series, words: tuple[str, ...]) -> pl.Series:
    """The column with these words made missing."""
    found = text.is_in(words)
    return text.set(found.fill_null(False), None) if found.any() else text


def gap_words(names: pl.Series) -> tuple[str, ...]:
    """What means missing among names. NA is a name beside blanks, or among codes such as EU."""
    is_name = names.has_nulls() or names.head(_NAMES).str.contains("^[A-Z]{2,5}$").all()
    return BLANKS if is_name else BLANKS + GAPS


def is_finite(values: pl.Series) -> bool:
    """Whether no float is NaN or infinite. Polars takes ten times as long on a short column."""
    return bool(np.isfinite(values.to_numpy()).sum() == values.count())


def _cast(cells: pl.Series, dtype: type[pl.DataType]) -> pl.Series | None:
    """The column in this type if every cell fits. The first few are tried first, for speed."""
    for part in (cells.head(_SAMPLE), cells):
        cast = part.cast(dtype, strict=False)
        if cast.null_count() > part.null_count():
            return None
    return cast


def _is_code(cells: pl.Series) -> bool:
    """Digits that a number would not give back: leading zeros, or more than an integer holds."""
    padded = cells.filter(cells.str.starts_with("0") | (cells.str.len_bytes() > 18))
    return padded.str.contains(r"^(0\d+|\d{19,})$").any() and not cells.str.contains("[.,]").any()


def numbers(cells: pl.Series, where: str) -> Array:
    """A column that must hold finite numbers, with NaN where a cell is missing.

    >>> numbers(pl.Series("cost", ["3", "dear"]), "a.csv")
    Traceback (most recent call last):
    orthogon.errors.InputError: In a.csv, row 2 of column 'cost' holds 'dear'. Put a number there.
    """
    read = typed(cells.to_frame(), where).to_series()
    if not (read.dtype.is_numeric() or read.dtype == pl.Boolean):
        read = without(single_values(read, where).cast(pl.String), MISSING)
    values = read.cast(pl.Float64, strict=False)
    wrong = (values.is_null() & read.is_not_null()) | values.is_infinite().fill_null(False)
    refuse_cells(cells, wrong.to_numpy(), where, "Put a number there.")
    return values.to_numpy(writable=True)


def refuse_cells(cells: pl.Series, wrong: Array, where: str, fix: str) -> None:
    """Refuse a column if any cell is marked wrong, naming the first. Rows count from 1."""
    if wrong.any():
        row = int(wrong.argmax())
        held = "nothing" if cells[row] is None else repr(str(cells[row])[:60])
        raise InputError(
            f"In {where}, row {row + 1:,} of column {cells.name!r} holds {held}. {fix}"
        )


def single_values(cells: pl.Series, where: str) -> pl.Series:
    """A column that plays a role, as numbers, truth values or text."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        raise InputError(
            f"Column {cells.name!r} of {where} holds {cells.dtype.base_type()} cells. "
            "Give each row one number or name."
        )
    if cells.dtype.is_float() or cells.dtype.is_decimal():
        return (cells if cells.dtype.is_float() else cells.cast(pl.Float64)).fill_nan(None)
    return cells if cells.dtype.is_integer() or cells.dtype == pl.Boolean else cells.cast(pl.String)

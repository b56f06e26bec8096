"""Dates in the spellings that people and spreadsheets write."""

import re

import polars as pl

from orthogon.errors import InputError

_SAMPLE = 50
_CLOCKS = (
    "",
    " %H:%M:%S%.f",
    " %H:%M",
    " %I:%M:%S %p",
    " %I:%M %p",
    " %H:%M:%S%.f%#z",
    " %H:%M%#z",
)
_SERIAL = r"^\d{5}([.,]\d+)?$"
_NAMED = ("%d %B %Y", "%B %d, %Y", "%B %d %Y", "%d-%B-%Y")
# Each shape has its readings. The formats within one reading may be mixed in a column.
_SHAPES: dict[str, tuple[tuple[str, ...], ...]] = {
    r"\d{4}[-/.]\d\d?[-/.]\d\d?": (("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"),),
    r"\d\d?\.\d\d?\.\d{4}": (("%d.%m.%Y",), ("%m.%d.%Y",)),
    r"\d\d?[-/]\d\d?[-/]\d{4}": (("%d/%m/%Y", "%d-%m-%Y"), ("%m/%d/%Y", "%m-%d-%Y")),
    r"\d\d?/\d\d?/\d\d": (("%d/%m/%y",), ("%m/%d/%y",)),
    r"\d\d\.\d\d\.\d\d": (("%d.%m.%y",),),
    r"\d\d?[- ][A-Za-z]{3,9}[- ]\d{4}|[A-Za-z]{3,9} \d\d?,? \d{4}": (_NAMED,),
    r"\d\d?-[A-Za-z]{3}-\d\d": (("%d-%B-%y",),),
}


def as_dates(text: pl.Series) -> list[pl.Series]:
    """The readings of a column in which every cell is a date: none, one, or two that differ.

    >>> len(as_dates(pl.Series(["01/02/2024"]))), len(as_dates(pl.Series(["13/02/2024"])))
    (2, 1)
    """
    sample = text.drop_nulls().head(_SAMPLE)
    if sample.is_empty():
        return []
    shape = next((shape for shape in _SHAPES if re.match(rf"({shape})($|[T ])", sample[0])), None)
    if shape is None:
        return []
    spaced = text.str.replace(r"(\d)T(\d)", "${1} ${2}").str.replace(r" ?(Z|UTC)$", "+00:00")
    parsed = (_parse(spaced, days) for days in _SHAPES[shape])
    readings = [reading for reading in parsed if reading is not None]
    # No country writes the month first with dots.
    settled = len(readings) == 2 and (r"\." in shape or readings[0].equals(readings[1]))
    return readings[:1] if settled else readings


def may_be_date(cell: str) -> bool:
    return re.match("|".join([_SERIAL, *_SHAPES]), cell) is not None


def refuse_unclear_dates(text: pl.Series, where: str) -> None:
    """Refuse dates that can be read two ways, or of which some are a spreadsheet's day numbers.

    A spreadsheet that converted only some cells has often swapped their day and month.
    """
    is_serial = text.str.contains(_SERIAL)
    readings = as_dates(text.filter(~is_serial))
    fix = "Write them all as 2024-01-31, or --ignore the column."
    if readings and is_serial.any():
        raise InputError(
            f"In {where}, column {text.name!r} mixes dates with a spreadsheet's day numbers, "
            f"such as {text.filter(is_serial)[0]!r}. {fix}"
        )
    if len(readings) > 1:
        raise InputError(
            f"In {where}, dates such as {text.drop_nulls()[0]!r} in column {text.name!r} could "
            f"have the day or the month first. {fix}"
        )


def _parse(text: pl.Series, days: tuple[str, ...]) -> pl.Series | None:
    moments = text.clear(len(text)).cast(pl.Datetime("us"))
    for pattern in (day + clock for clock in _CLOCKS for day in days):
        left = text.filter(moments.is_null()).drop_nulls().head(_SAMPLE)
        if left.is_empty():
            break
        if _moments(left, pattern).null_count() < len(left):
            moments = moments.fill_null(_moments(text, pattern))
    if moments.null_count() > text.null_count():
        return None
    days_only = (moments == moments.dt.truncate("1d")).all()
    return moments.dt.date() if days_only else moments


def _moments(text: pl.Series, pattern: str) -> pl.Series:
    """Times with an offset become UTC, so that they order correctly."""
    return text.str.to_datetime(pattern, time_unit="us", strict=False).dt.replace_time_zone(None)

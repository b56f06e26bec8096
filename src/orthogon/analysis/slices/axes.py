"""The columns that slices are cut from, each as one number a row, and conditions on them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import ceil, floor, inf, isfinite, log10

import numpy as np
import polars as pl

from orthogon.stats.outcomes import Array

_SECONDS_A_DAY = 86_400
_EPOCH = datetime(1970, 1, 1)
_LARGEST = 1e300


@dataclass(frozen=True)
class Cut:
    """A rule without its rows, so that an engine can apply it to others. `level` is a category."""

    subject: str
    above: float
    at_most: float
    is_negated: bool
    is_ordered: bool
    level: str | None


@dataclass(frozen=True)
class Condition:
    """One readable test of a column, such as `20 < age <= 30` or `device is missing`."""

    column: str
    text: str
    cut: Cut = field(repr=False, compare=False, metadata={"json": "omit"})


@dataclass(frozen=True, eq=False)
class Axis:
    """A column, or an aspect of one such as its weekday. Categories are codes; missing is NaN."""

    column: str
    subject: str
    values: Array
    spell: Callable[[float], str]
    is_ordered: bool = True
    levels: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Rule:
    """The rows with `above < value <= at_most`, or all other rows.

    `price` is the logarithm of the number of rules that it was chosen among.
    """

    axis: Axis
    above: float = -inf
    at_most: float = inf
    is_negated: bool = False
    price: float = 0.0

    def holds(self, values: Array) -> Array:
        return np.asarray(((values > self.above) & (values <= self.at_most)) != self.is_negated)

    def condition(self) -> Condition:
        axis = self.axis
        level = axis.levels[int(self.at_most)] if axis.levels and self.at_most < inf else None
        cut = Cut(axis.subject, self.above, self.at_most, self.is_negated, axis.is_ordered, level)
        return Condition(axis.column, self._text(), cut)

    def _text(self) -> str:
        subject, spell = self.axis.subject, self.axis.spell
        if self.above == -inf and self.at_most == inf:
            return f"{subject} is missing" if self.is_negated else f"{subject} is not missing"
        inside = self.axis.values[self.holds(self.axis.values) != self.is_negated]
        if inside.min() == inside.max():
            return f"{subject} {'is not' if self.is_negated else 'is'} {spell(inside[0])}"
        if self.at_most == inf:
            return f"{subject} > {spell(self.above)}"
        start = f"{spell(self.above)} < " if isfinite(self.above) else ""
        return f"{start}{subject} <= {spell(self.at_most)}"


def axes_of(frame: pl.DataFrame) -> Iterator[Axis]:
    """Every way to cut a frame, one at a time, so that a wide one is never copied whole."""
    for series in frame:
        name, kind = series.name, series.dtype
        if kind.is_numeric():
            yield Axis(name, name, _floats(series), _number)
        elif kind in (pl.Date, pl.Datetime):
            yield from _calendar(series)
        elif kind == pl.Duration:
            yield Axis(name, f"{name} in seconds", _floats(series.dt.total_seconds()), _number)
        elif kind == pl.Time:
            yield Axis(name, f"hour of {name}", _floats(series.dt.hour()), _number)
        elif kind in (pl.String, pl.Categorical, pl.Enum, pl.Boolean):
            yield _category(name, series.cast(pl.String), str if kind == pl.Boolean else repr)


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is at least `low` and less than `high`.

    >>> roundest(0.4871, 0.5122), roundest(37, 38), roundest(1203.5, 1391)
    (0.5, 37.0, 1300.0)
    """
    if low <= 0 < high:
        return 0.0
    first = -floor(log10(max(abs(low), abs(high)))) - 1
    for decimals in range(first, min(first + 16, 300)):
        rounded = round(ceil(low * 10.0**decimals - 1e-9) / 10.0**decimals, decimals)
        if low <= rounded < high:
            return rounded
    return float(low)


def moment_of(days: float) -> datetime:
    """A value of a date's axis, to the second."""
    return _EPOCH + timedelta(seconds=round(days * _SECONDS_A_DAY))


def _floats(series: pl.Series) -> Array:
    values = series.cast(pl.Float64).to_numpy()
    return np.clip(values, -_LARGEST, _LARGEST) if np.isinf(values).any() else values


def _number(value: float) -> str:
    return f"{value:z.15g}"


def _category(subject: str, series: pl.Series, quote: Callable[[str], str]) -> Axis:
    levels = series.unique().drop_nulls().sort()
    codes = _floats(series.cast(pl.Enum(levels)).to_physical())
    names = levels.to_list()
    return Axis(series.name, subject, codes, lambda code: quote(names[int(code)]), False, names)


def _calendar(series: pl.Series) -> Iterator[Axis]:
    name, has_clock = series.name, series.dtype == pl.Datetime
    local = series.dt.replace_time_zone(None) if has_clock else series

    def spell(days: float) -> str:
        return str(moment_of(days) if has_clock else moment_of(days).date())

    yield Axis(name, name, _floats(local.dt.epoch("s")) / _SECONDS_A_DAY, spell)
    yield Axis(name, f"month of {name}", _floats(local.dt.month()), _number)
    days = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
    yield Axis(name, f"weekday of {name}", _floats(local.dt.weekday()), lambda d: days[int(d) - 1])
    if has_clock:
        yield Axis(name, f"hour of {name}", _floats(local.dt.hour()), _number)

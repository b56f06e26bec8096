"""Cutting rows by time: equal times stay together, and a gap may part the windows."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from orthogon.data.dataset import NO_SPLIT, Dataset
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array

_MICROSECONDS = {"s": 1e6, "m": 60e6, "h": 3600e6, "d": 86400e6, "w": 7 * 86400e6}
_LENGTH = re.compile(
    r"(\d+\.?\d*)\s*(s|sec|seconds?|m|min|minutes?|h|hours?|d|days?|w|weeks?)?", re.IGNORECASE
)
_EVENINGS = (1.0, 0.75, 0.5)


@dataclass(frozen=True)
class Length:
    """A stretch of time, and the unit (a day, an hour) that its windows are aligned to."""

    size: float = 0.0
    unit: float = 0.0


NO_GAP = Length()


def times_of(dataset: Dataset, rows: Array) -> Array:
    """Times as numbers (microseconds on the local clock, for dates), NaN where unknown."""
    times = dataset.frame[str(dataset.roles.time)][rows]
    if times.dtype in (pl.Date, pl.Datetime):
        offset = times.dt.base_utc_offset().max() if getattr(times.dtype, "time_zone", 0) else None
        times = (times if offset is None else times + offset).dt.epoch("us")
    return times.cast(pl.Float64).to_numpy()


def length_of(dataset: Dataset, given: str | float | None, option: str) -> Length:
    """Read "2d" for a column of dates, or a bare number in the units of a column of numbers."""
    if given is None:
        return Length()
    is_date = dataset.frame[str(dataset.roles.time)].dtype in (pl.Date, pl.Datetime)
    match = _LENGTH.fullmatch(str(given).strip())
    if not match or bool(match[2]) != is_date:
        fix = "a length such as 12h, 2d or 4w" if is_date else "a bare number in its units"
        raise InputError(
            f"--{option} {given} does not fit the time column {dataset.roles.time!r}. Give {fix}."
        )
    unit = _MICROSECONDS[match[2][0].lower()] if is_date else 1.0
    return Length(float(match[1]) * unit, min(unit, _MICROSECONDS["d"]) * is_date)


def cut(times: Array, wants: Array, gap: Length = NO_GAP) -> Array:
    """The first time of each side, taking the latest rows for the last side. Ties stay together.

    >>> cut(np.array([1, 2, 3, 3, 3, 4.0]), np.array([3, 2, 1])).tolist()
    [-inf, 3.0, 4.0]
    """
    moments, counts = np.unique(times, return_counts=True)
    before = np.concatenate([[0], np.cumsum(counts)])
    starts, end = np.full(len(wants), -np.inf), len(moments)
    owed = 0
    for side in range(len(wants) - 1, 0, -1):
        earliest = np.count_nonzero(wants[:side])  # Each earlier side is left one moment.
        if not wants[side] or end <= earliest:
            starts[side] = starts[side + 1] if side + 1 < len(wants) else np.inf
            continue
        excess = before[end] - before[earliest:end] - wants[side] - owed
        nearest = np.abs(excess).argmin()
        owed = np.clip(-excess[nearest], -wants[side - 1] / 2, wants[side - 1] / 2)
        starts[side] = moments[earliest + nearest]
        end = int(np.searchsorted(moments, starts[side] - gap.size))
    return starts


def windows(times: Array, starts: Array, gap: Length = NO_GAP) -> Array:
    """The side whose window holds each time; `NO_SPLIT` in the gap before a window."""
    sides = np.searchsorted(starts, times, side="right") - 1
    is_clear = times < np.append(starts[1:], np.inf)[sides] - gap.size
    return np.where(is_clear, sides, NO_SPLIT)


def spans(times: Array, span: Length, gap: Length) -> Array:
    """The first times of train, dev and test, when dev and test each last one span."""
    last = times.max()
    slack = 1e-9 * span.size  # A number's window includes its end, not its start.
    end = (last // span.unit + 1) * span.unit if span.unit else last + slack
    return np.array([-np.inf, end - 2 * span.size - gap.size, end - span.size])


def by_unit(times: Array, units: Array, wants: Array) -> Array:
    """Sides that take whole units in the order of their mean time. Unknown times come first."""
    known = np.nan_to_num(times, nan=np.nanmin(times, initial=0.0) - 1)
    first = np.full(units.max() + 1, np.inf)
    np.minimum.at(first, units, known)
    middles = (first + np.bincount(units, known - first[units]) / np.bincount(units))[units]
    return windows(middles, cut(middles, wants))


def divided(
    times: Array, units: Array, wants: Array, gap: Length, seed: int, starts: Array | None
) -> tuple[Array, Array]:
    """The first time of each side, unless `starts` gives them, and each row's side.

    A row outside the window of its unit's side is left out. Where units last long that thins the
    small sides most, so evener cuts are tried, and the one that ends nearest the shares is kept.
    """
    if (times == times[np.unique(units, return_index=True)[1]][units]).all():
        starts = cut(times, wants, gap) if starts is None else starts
        return starts, windows(times, starts, gap)
    if starts is not None:
        wants = np.bincount(windows(times, starts), minlength=len(wants))
    ranks = np.unique(times, return_inverse=True)[1]
    # Units that cover the same period are ordered at random.
    order = ranks + np.random.default_rng(seed).random(units.max() + 1)[units] * 1e-3
    tries: list[tuple[float, Array, Array]] = []
    for power in _EVENINGS if starts is None else (1.0,):
        evened = wants**power * len(times) / (wants**power).sum()
        homes = by_unit(order, units, evened)
        begins = _between(times, homes, cut(times, evened, gap)) if starts is None else starts
        sides = np.where(windows(times, begins, gap) == homes, homes, NO_SPLIT)
        got = np.bincount(sides[sides >= 0], minlength=len(wants))
        tries.append((np.min(got[wants > 0] / wants[wants > 0]), begins, sides))
    return max(tries, key=lambda attempt: attempt[0])[1:]


def _between(times: Array, homes: Array, starts: Array) -> Array:
    """Move each cut to where the units on its two sides meet."""
    starts = starts.copy()
    for side in range(1, homes.max() + 1):
        ends = np.nextafter(times[homes < side].max(initial=-np.inf), np.inf)
        begins = times[homes >= side].min()
        starts[side] = np.clip(starts[side], begins, max(begins, ends))
    return np.maximum.accumulate(starts)

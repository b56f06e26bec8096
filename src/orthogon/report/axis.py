"""A chart's axis: a range with round ticks, and where a value falls along it."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, isfinite, log10

from orthogon.report.page import Intervals
from orthogon.stats.words import number

_MOST_STEPS = 5
_LIMIT = 1e300
_SUFFIXES = ((1e15, ""), (1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: tuple[float, ...]
    is_log: bool = False

    @classmethod
    def linear(cls, values: Iterable[float], *, whole: bool = False) -> Axis:
        """The shortest axis from one round tick to another that holds the finite values.

        >>> Axis.linear([-0.8, 17.3]).ticks
        (-5, 0, 5, 10, 15, 20)
        """
        low, high = _span(values)
        if high - low <= 1e-9 * max(abs(low), abs(high)):
            margin = abs(low) / 10
            low, high = (low - margin, high + margin) if margin else (0.0, 1.0)
        power = 10 ** floor(log10(max((high - low) / _MOST_STEPS, 1 if whole else 1 / _LIMIT)))
        for step in (power, 2 * power, 5 * power, 10 * power, 20 * power):
            first, last = floor(low / step + 1e-9), ceil(high / step - 1e-9)
            if last - first <= _MOST_STEPS:
                break
        ticks = tuple(index * step for index in range(first, max(last, first + 1) + 1))
        return cls(ticks[0], ticks[-1], ticks)

    @classmethod
    def log(cls, values: Iterable[float]) -> Axis:
        """A logarithmic axis a little wider than the positive values.

        >>> Axis.log([80, 3200]).ticks
        (100, 200, 500, 1000, 2000)
        """
        low, high = _span(value for value in values if value > 0)
        low, high = (
            (low / 1.1, high * 1.1) if high > 1.5 * low > 0 else (high / 2 or 1, high * 2 or 9)
        )
        powers = range(floor(log10(low)), ceil(log10(high)) + 1)
        for leading in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
            rounds = (digit * 10**power for power in powers for digit in leading)
            ticks = tuple(tick for tick in rounds if low <= tick <= high)
            if len(ticks) <= _MOST_STEPS + 1:
                break
        return cls(low, high, ticks[:: ceil(len(ticks) / (_MOST_STEPS + 1))], is_log=True)

    @classmethod
    def of(cls, chart: Intervals) -> Axis:
        """The axis of an `Intervals` chart. It holds zero wherever a length means something."""
        known = [row.estimate for row in chart.rows if row.estimate]
        ends = [end for estimate in known for end in (estimate.low, estimate.value, estimate.high)]
        from_zero = chart.are_differences or not chart.scale.higher_is_better
        return cls.linear([*ends, 0.0] if from_zero else ends)

    def holds(self, value: float) -> bool:
        return isfinite(value) and (value > 0 or not self.is_log)

    def place(self, value: float) -> float:
        """How far along the axis a value is, from 0 to 1; one beyond an end stops there."""
        inside = min(self.high, max(self.low, value))
        low, at, high = (log10(x) if self.is_log else x for x in (self.low, inside, self.high))
        return (at - low) / (high - low)

    def labels(self, factor: float = 1, unit: str = "") -> list[tuple[float, str]]:
        """Each tick's place and text."""
        return [(self.place(tick), _short(tick * factor) + unit) for tick in self.ticks]


def _span(values: Iterable[float]) -> tuple[float, float]:
    finite = [float(value) for value in values if abs(value) < _LIMIT]
    return min(finite, default=0.0), max(finite, default=0.0)


def _short(tick: float) -> str:
    for size, suffix in _SUFFIXES:
        if abs(tick) >= size:
            return number(tick / size, 6) + suffix if suffix else f"{tick:.3g}"
    return number(tick, 6)

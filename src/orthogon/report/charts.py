"""Chart blocks as places from 0 to 1, which the templates turn into HTML and SVG.

Text is set in HTML beside a drawing that stretches, so that it keeps its size on any screen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, isfinite

from orthogon.report.axis import Axis
from orthogon.report.page import Intervals, Line, Lines, Shares
from orthogon.stats.scale import Scale

type Point = tuple[float, float]

_COLOURS = 6
_MOST_POINTS = 400
_MOST_DOTS = 16


@dataclass(frozen=True)
class Trace:
    """A line as SVG paths in a 1000 by 1000 box."""

    line: Line
    colour: int
    path: str
    dots: str
    band: str


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    traces: list[Trace]


def scale_labels(axis: Axis, scale: Scale, is_difference: bool = False) -> list[tuple[float, str]]:
    """Ticks in the units that `words` gives the values."""
    return axis.labels(100, "" if is_difference else "%") if scale.is_rate else axis.labels()


def interval_caption(chart: Intervals) -> str:
    """What the axis of an `Intervals` chart measures."""
    if chart.are_differences:
        return f"points of {chart.scale.name}" if chart.scale.is_rate else chart.scale.name
    return f"{chart.scale.name}, {'higher' if chart.scale.higher_is_better else 'lower'} is better"


def largest_share(chart: Shares) -> float:
    shares = [share for _, values in chart.series for share in values if isfinite(share)]
    return max(shares, default=0) or 1


def plot(chart: Lines) -> Plot:
    """Fit axes to the lines and trace them. A line that continues another shares its colour."""
    xs = [x for line in chart.lines for x in line.x]
    ys = [y for line in chart.lines for y in (*line.y, *line.low, *line.high)]
    x_axis = Axis.log(xs) if chart.log_x else _tight(xs)
    y_axis = Axis.log(ys) if chart.log_y else Axis.linear(ys)
    traces: list[Trace] = []
    for line in chart.lines:
        continued = [trace.colour for trace in traces if _continues(line, trace.line)]
        colour = continued[0] if continued else len({t.colour for t in traces}) % _COLOURS
        traces.append(_trace(line, colour, x_axis, y_axis))
    return Plot(x_axis, y_axis, traces)


def _tight(xs: Sequence[float]) -> Axis:
    """An axis that ends with the data, since room to the right would suggest more to come."""
    finite = [x for x in xs if isfinite(x)]
    axis = Axis.linear(finite, whole=all(x == int(x) for x in finite))
    ticks = tuple(tick for tick in axis.ticks if finite and min(finite) <= tick <= max(finite))
    return Axis(min(finite), max(finite), ticks) if len(ticks) > 2 else axis


def _continues(line: Line, other: Line) -> bool:
    return (
        line.dashed
        and len(line.x) > 0
        and len(other.x) > 1
        and ((line.x[0], line.y[0]) == (other.x[-1], other.y[-1]))
    )


def _trace(line: Line, colour: int, x_axis: Axis, y_axis: Axis) -> Trace:
    def runs(values: Sequence[float]) -> list[list[str]]:
        """The stretches between values that cannot be drawn, as coordinates."""
        points = _thinned(list(zip(line.x, values, strict=False)))
        stretches = groupby(points, lambda point: x_axis.holds(point[0]) and y_axis.holds(point[1]))
        return [
            [f"{x_axis.place(x) * 1000:.0f} {(1 - y_axis.place(y)) * 1000:.0f}" for x, y in run]
            for is_drawn, run in stretches
            if is_drawn
        ]

    drawn = runs(line.y)
    is_sparse = len(line.x) <= _MOST_DOTS and not line.dashed
    dots = [point for run in drawn if is_sparse or len(run) == 1 for point in run]
    low, high = ([point for run in runs(edge) for point in run] for edge in (line.low, line.high))
    return Trace(
        line,
        colour,
        path="".join("M" + "L".join(run) for run in drawn),
        dots="".join(f"M{point}h.01" for point in dots),
        band="M" + "L".join(low + high[::-1]) + "Z" if low and high else "",
    )


def _thinned(points: list[Point]) -> list[Point]:
    """The ends, and the lowest and highest of each stretch, so that a spike is never lost."""
    if len(points) <= _MOST_POINTS:
        return points
    size = ceil(2 * len(points) / _MOST_POINTS)
    kept = {0, len(points) - 1}
    for start in range(0, len(points), size):
        stretch = range(start, min(start + size, len(points)))
        kept |= {pick(stretch, key=lambda index: points[index][1]) for pick in (min, max)}
    return [points[index] for index in sorted(kept)]

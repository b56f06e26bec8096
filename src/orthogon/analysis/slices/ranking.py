"""Confirmed slices with their figures, less the repeats, ranked by the error they could remove."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

import numpy as np
import polars as pl

from orthogon.analysis.examples import Example
from orthogon.analysis.slices.axes import Condition
from orthogon.analysis.slices.discovery import discover
from orthogon.analysis.slices.repeats import Discovery
from orthogon.analysis.slices.surprise import flattery
from orthogon.stats.effects import spread_of, timed_if_it_matters
from orthogon.stats.estimate import Z95, Estimate
from orthogon.stats.intervals import difference
from orthogon.stats.losses import mean_effects
from orthogon.stats.outcomes import Array, Outcomes, Predictions

Measure = Callable[[Array], Estimate | None]


@dataclass(frozen=True)
class Slice:
    """Rows that meet every condition and are confirmed to be worse than the rest.

    Attributes:
        error: The error inside, less what the search for a bad slice added to it by luck.
        rest: The error of all the other rows.
        ceiling: How far the overall error would fall if the slice did as well as the rest.
        observed: The error inside as counted, luck included.
        share: The slice's part of the total loss, as counted.
        members: Its rows, as indices into the rows that were searched.
        borderline: Whether it only says where the classes meet, or which labels are hard.
    """

    conditions: list[Condition]
    rows: int
    error: Estimate
    rest: Estimate
    ceiling: Estimate
    observed: float
    share: float
    members: Array = field(repr=False, compare=False, metadata={"json": "omit"})
    borderline: bool = False
    examples: list[Example] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " and ".join(condition.text for condition in self.conditions)


def find_slices(
    frame: pl.DataFrame,
    losses: Array,
    *,
    weights: Array | None = None,
    groups: Array | None = None,
    times: Array | None = None,
    seed: int = 0,
    measure: Measure | None = None,
) -> list[Slice]:
    """Where a loss, one number a row and of either sign, is higher than elsewhere.

    `measure` gives the figure to report for some row indices; by default, their mean loss.

    >>> frame = pl.DataFrame({"age": np.arange(200) % 50})
    >>> [found.text for found in find_slices(frame, frame["age"].to_numpy() > 40)]
    ['age > 40']
    """
    if not frame.width:
        return []
    losses = np.asarray(losses, float)
    plain = Outcomes(losses, Predictions(losses), weights=weights, groups=groups, times=times)
    measure = measure or (lambda rows: _mean(plain.take(rows)))
    counts = np.isfinite(losses) if weights is None else np.isfinite(losses) & (weights > 0)
    rows = np.flatnonzero(counts)
    counted = plain.take(rows)
    frame = frame if counts.all() else frame[rows]
    found = discover(frame, counted.truth, counted.groups, seed)
    if found and times is not None and _still_goes_by_time(counted, times[rows], found):
        found = discover(frame, counted.truth, counted.units, seed)
    overall = measure(rows) if found else None
    if overall is None:
        return []
    masses = np.abs(counted.truth) * (1.0 if counted.weights is None else counted.weights)
    described = [
        _described(each, rows, measure, overall.value, float(masses @ each.inside / masses.sum()))
        for each in found
    ]
    return sorted(filter(None, described), key=lambda each: -each.ceiling.value)


def _still_goes_by_time(losses: Outcomes, times: Array, found: list[Discovery]) -> bool:
    """Whether neighbours err together even within the slices and within the rest.

    A period that is simply worse would otherwise count as evidence against itself.
    """
    cells = np.argmax([*(each.inside for each in found), np.ones(len(losses), bool)], axis=0)
    left = losses.truth - np.bincount(cells, losses.truth)[cells] / np.bincount(cells)[cells]
    in_order = left[np.argsort(times, kind="stable")]
    alike = in_order[1:] * in_order[:-1]
    has_runs = bool(alike.sum() > Z95 * np.linalg.norm(alike))
    return has_runs or timed_if_it_matters(mean_effects(left, losses), losses).times is not None


def _mean(outcomes: Outcomes) -> Estimate:
    effects = mean_effects(outcomes.truth, outcomes)
    if spread := spread_of(effects, outcomes):
        return difference(effects.value, spread, 0.0, len(outcomes))
    return Estimate(effects.value, -inf, inf, len(outcomes))


def _described(
    found: Discovery, rows: Array, measure: Measure, overall: float, share: float
) -> Slice | None:
    members = rows[found.inside]
    seen, rest = measure(members), measure(rows[~found.inside])
    if seen is None or rest is None or not seen.value > overall > rest.value:
        return None
    error = _unflattered(seen, rest.value, found.z, min(found.bar, found.z))
    ceiling = error.minus(rest).scaled((overall - rest.value) / (seen.value - rest.value))
    ceiling = Estimate(ceiling.value, max(ceiling.low, 0.0), ceiling.high, len(rows))
    conditions = [rule.condition() for rule in found.rules]
    return Slice(conditions, len(members), error, rest, ceiling, seen.value, share, members)


def _unflattered(seen: Estimate, rest: float, z: float, bar: float) -> Estimate:
    """Take off the winner's curse. It is nil for a slice that passed its bar with room to spare."""
    if z - bar > 4 or z <= 0:
        return seen
    unit = min((seen.value - rest) / z, seen.standard_error)
    value = seen.value - unit * min(flattery(z - flattery(z, bar), bar), z / 2)
    low = seen.low - unit * flattery(z - Z95, bar)
    return Estimate(value, min(max(low, min(rest, seen.low)), value), seen.high, seen.n)

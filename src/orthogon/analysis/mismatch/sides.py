"""A bounded sample of source and target rows, stacked, and the metric under any weighting of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite, sqrt

import numpy as np
import polars as pl

from orthogon.analysis.mismatch.bins import Binned
from orthogon.analysis.slices.columns import readable_columns
from orthogon.data.dataset import Dataset
from orthogon.stats.blocks import MOST_BLOCKS, blocks
from orthogon.stats.effects import Effects, spread_of
from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import SumMetric
from orthogon.stats.outcomes import Array, Outcomes

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 10_000, 1500, 250_000


@dataclass(frozen=True, eq=False)
class Level:
    """A loss, or a difference of losses, with each row's effect on it."""

    value: float
    effects: Array

    def __add__(self, other: Level) -> Level:
        return Level(self.value + other.value, self.effects + other.effects)

    def __sub__(self, other: Level) -> Level:
        return Level(self.value - other.value, self.effects - other.effects)


@dataclass(frozen=True, eq=False)
class Sides:
    """`source` and `target` are weights over all the rows, and each adds up to 1."""

    rows: Dataset
    outcomes: Outcomes
    metric: SumMetric
    source: Array
    target: Array
    is_labelled: bool
    seed: int

    @classmethod
    def drawn(
        cls, dataset: Dataset, source: Array, target: Array, metric: SumMetric, seed: int
    ) -> Sides:
        rng = np.random.default_rng(seed)
        size = np.clip(_MOST_CELLS // (len(dataset.roles.features) + 1), _FEWEST_ROWS, _MOST_ROWS)
        source, target = (rng.choice(s, min(size, len(s)), replace=False) for s in (source, target))
        rows = replace(dataset, native=None).take(np.concatenate([source, target]))
        assert rows.predictions is not None
        everything = np.arange(len(rows))
        is_target = everything >= len(source)
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        shares = shares_of(weights * ~is_target), shares_of(weights * is_target)
        outcomes = _timed_apart(rows.outcomes(everything, rows.predictions), is_target)
        return cls(rows, outcomes, metric, *shares, bool(has_label(rows).all()), seed)

    @cached_property
    def is_target(self) -> Array:
        return np.asarray(self.target > 0)

    @cached_property
    def folds(self) -> Array:
        """Two halves that keep groups whole."""
        units = np.arange(len(self.rows)) if self.rows.groups is None else self.rows.groups
        return np.asarray(
            np.random.default_rng(self.seed).permutation(units.max() + 1)[units] % 2 > 0
        )

    @cached_property
    def columns(self) -> list[Binned]:
        """Inputs and properties. Dates are left out, since they always differ."""
        roles = self.rows.roles
        barred = [name for name in (roles.time, roles.target, *roles.ignored) if name]
        table = readable_columns(self.rows, np.arange(len(self.rows)), barred)
        binned = (Binned.of(cells) for cells in table if not cells.dtype.is_temporal())
        return [column for column in binned if column.size > 1]

    @cached_property
    def answers(self) -> list[Binned]:
        """What the model said and how sure it was: summaries of all the inputs that it reads."""
        said = self.outcomes.predictions
        answer = pl.Series(said.values).cast(pl.String if self.rows.classes else pl.Float64)
        sure = [] if said.probabilities is None else [pl.Series(said.probabilities.max(axis=1))]
        return [Binned.of(cells) for cells in (*sure, answer)]

    @cached_property
    def losses(self) -> Array:
        """For any metric, a number a row whose mean on each side is that side's loss."""
        losses = np.zeros(len(self.rows))
        for weights in (self.source, self.target)[: 1 + self.is_labelled]:
            level, own = self.level(weights), weights > 0
            losses[own] = level.value + level.effects[own] / weights[own]
        return losses

    def level(self, weights: Array) -> Level:
        """The loss if the rows had these weights. NaN where the metric is undefined."""
        rows, scale = np.flatnonzero(weights), self.metric.scale
        found = self.metric.effects(replace(self.outcomes.take(rows), weights=weights[rows]))
        effects = np.zeros(len(weights))
        if isfinite(found.value):
            effects[rows] = scale.sign * found.by_row
        return Level(scale.loss(found.value), effects)

    def estimate(self, level: Level) -> Estimate | None:
        spread = spread_of(Effects(level.value, level.effects), self.outcomes)
        if spread is None or not isfinite(level.value):
            return None
        n = int(min(self.is_target.sum(), (~self.is_target).sum()))
        # A rate that showed no mistakes is still uncertain by about a row.
        reach = spread.quantile * sqrt(spread.variance + self.metric.scale.is_rate / n**2)
        value = float(level.value) + 0.0
        return Estimate(value, value - reach, value + reach, n)

    def contrast(self, values: Array, source: Array) -> float:
        """How many standard errors the target's mean lies above the source's."""
        means = values @ source, values @ self.target
        effects = self.target * (values - means[1]) - source * (values - means[0])
        spread = spread_of(Effects(0.0, effects), self.outcomes)
        return float((means[1] - means[0]) / sqrt(spread.variance + 1e-300)) if spread else 0.0

    def within(self, values: Array) -> Array:
        """Values less the mean of their own side."""
        means = np.where(self.is_target, values @ self.target, values @ self.source)
        return np.asarray(values - means)


def _timed_apart(outcomes: Outcomes, is_target: Array) -> Outcomes:
    """Each side with blocks of time of its own, or a small side could fall into a single one."""
    if outcomes.times is None:
        return outcomes
    groups = np.arange(len(outcomes)) + 2 * MOST_BLOCKS
    for side in (0, 1):
        if (own := blocks(outcomes.times[is_target == side])) is not None:
            groups[is_target == side] = 2 * own + side
    return replace(outcomes, groups=groups, times=None)


def shares_of(weights: Array) -> Array:
    return np.asarray(weights / max(weights.sum(), 1e-300))


def has_label(dataset: Dataset) -> Array:
    return np.asarray(dataset.truth >= 0 if dataset.classes else ~np.isnan(dataset.truth))

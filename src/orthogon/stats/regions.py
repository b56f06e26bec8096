"""The mean or the worst of a metric over regions, as a metric."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import isnan
from statistics import NormalDist
from typing import Literal

import numpy as np

from orthogon.stats.effects import UNDEFINED, Effects
from orthogon.stats.estimate import Z95, Estimate
from orthogon.stats.metric import Metric, SumMetric
from orthogon.stats.outcomes import Array, Outcomes
from orthogon.stats.resampling import Resampled

type Over = Literal["mean", "worst"]


def over_regions(metric: Metric, over: Over, column: str) -> Metric:
    """The metric in each of `Outcomes.regions`, averaged or at its worst.

    Regions count alike whatever their size, and one where the metric is undefined is left out.
    """
    scale = replace(metric.scale, name=f"{over} {metric.scale.name} by {column}")
    if isinstance(metric, SumMetric):
        return (Regional if over == "mean" else _Worst)(scale, metric)
    worst = min if scale.higher_is_better else max
    function = partial(_combined, metric, np.mean if over == "mean" else worst)
    return Resampled(scale, function, metric.needs_probabilities)


def by_positives(metric: SumMetric, column: str) -> Metric:
    """The mean over regions in which each counts by its positive rows."""
    name = f"weighted {metric.scale.name} by {column}"
    return Regional(replace(metric.scale, name=name), metric, counts_positives=True)


def region_rows(outcomes: Outcomes) -> dict[int, Array]:
    """The rows of each region that has any."""
    if outcomes.regions is None:
        return {0: np.arange(len(outcomes))}
    order = np.argsort(outcomes.regions, kind="stable")
    codes, starts = np.unique(outcomes.regions[order], return_index=True)
    return dict(zip(codes.tolist(), np.split(order, starts[1:]), strict=False))


def _combined(metric: Metric, combine: Callable[[list[float]], float], outcomes: Outcomes) -> float:
    values = [metric.value(outcomes.take(rows)) for rows in region_rows(outcomes).values()]
    known = [value for value in values if not isnan(value)]
    return float(combine(known)) if known else np.nan


@dataclass(frozen=True)
class Regional(SumMetric):
    """The mean of a metric over regions."""

    metric: SumMetric
    counts_positives: bool = False

    @property
    def needs_probabilities(self) -> bool:
        return self.metric.needs_probabilities

    @property
    def pooled(self) -> Metric:
        return self.metric

    def row_losses(self, outcomes: Outcomes) -> Array:
        return self.metric.row_losses(outcomes)

    def of_values(self, values: Array) -> Array:
        """Combine many cases at once: regions by cases, with NaN where a value is undefined."""
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0))

    def _counted(self, outcomes: Outcomes) -> list[tuple[Array, Effects]]:
        regions = region_rows(outcomes).values()
        parts = [(rows, self.metric.effects(outcomes.take(rows))) for rows in regions]
        return [(rows, part) for rows, part in parts if not isnan(part.value)]

    def _effects(self, outcomes: Outcomes) -> Effects:
        counted = self._counted(outcomes)
        parts = [part for _, part in counted]
        votes = (outcomes.truth == outcomes.positive) * self.counts_positives
        votes = votes * (1.0 if outcomes.weights is None else outcomes.weights)
        sizes = np.array([votes[rows].sum() if self.counts_positives else 1 for rows, _ in counted])
        if not sizes.any():
            return UNDEFINED
        value = float(np.average([part.value for part in parts], weights=sizes))
        each = np.zeros(len(outcomes))
        for (rows, part), size in zip(counted, sizes, strict=True):
            n = len(rows) if outcomes.counts is None else outcomes.counts[rows].sum()
            own = part.by_row * np.sqrt(n / max(n - 1, 1))
            each[rows] = (size * own + votes[rows] * (part.value - value)) / sizes.sum()
        return Effects(
            value,
            each,
            step=float(max(sizes * [part.step for part in parts]) / sizes.sum()),
            ceiling=max(part.ceiling for part in parts),
            is_discrete=parts[0].is_discrete,
        )


class _Worst(Regional):
    def of_values(self, values: Array) -> Array:
        return np.asarray(self.scale.sign * np.fmax.reduce(self.scale.sign * values, axis=0))

    def _counted(self, outcomes: Outcomes) -> list[tuple[Array, Effects]]:
        return sorted(super()._counted(outcomes), key=lambda p: self.scale.loss(p[1].value))[-1:]

    def estimate(self, outcomes: Outcomes, seed: int = 0) -> Estimate | None:
        """Any region might truly be the worst, and the one that looks it was partly unlucky."""
        sign = self.scale.sign
        regions = region_rows(outcomes).values()
        found = [self.metric.estimate(outcomes.take(rows)) for rows in regions]
        losses = [estimate.scaled(sign) for estimate in found if estimate]
        if not losses:
            return None
        value = max(loss.value for loss in losses)
        rivals = sum(loss.high >= value for loss in losses)
        stretch = NormalDist().inv_cdf(1 - 0.025 / rivals) / Z95
        lows = [loss.value - stretch * (loss.value - loss.low) for loss in losses]
        low, high = max(*lows, sign * self.scale.perfect), max(loss.high for loss in losses)
        return Estimate(value, low, high, outcomes.n).scaled(sign)

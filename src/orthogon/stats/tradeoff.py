"""The luck that a limit lends a metric, where each model's threshold is chosen to meet it.

A model whose precision happens to look high on these rows gets a laxer threshold, and so a higher
recall. A paired test of the recalls alone would take that luck for skill.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite, isnan

import numpy as np

from orthogon.stats.effects import Effects
from orthogon.stats.estimate import Estimate
from orthogon.stats.limits import Limit
from orthogon.stats.metric import Metric, SumMetric
from orthogon.stats.outcomes import Array, Outcomes
from orthogon.stats.threshold import best_threshold, decided


def under_limits(metric: Metric, limits: Sequence[Limit], tuned: Iterable[Outcomes]) -> Metric:
    """The metric, whose intervals and tests allow for that luck in these models' outcomes."""
    if not isinstance(metric, SumMetric):
        return metric
    lent = {outcomes: _lent(metric, limits, outcomes) for outcomes in tuned}
    return _UnderLimits(metric.scale, metric, lent) if lent else metric


@dataclass(frozen=True)
class _UnderLimits(SumMetric):
    metric: SumMetric
    lent: Mapping[Outcomes, Array]

    def row_losses(self, outcomes: Outcomes) -> Array:
        return self.metric.row_losses(outcomes)

    def estimate(self, outcomes: Outcomes, seed: int = 0) -> Estimate | None:
        """A score is that of the threshold chosen, however it came to be chosen."""
        return self.metric.estimate(outcomes, seed)

    def _effects(self, outcomes: Outcomes) -> Effects:
        own, lent = self.metric.effects(outcomes), self.lent.get(outcomes)
        if isnan(own.value) or lent is None or not lent.any():
            return own
        return replace(own, each=own.by_row + lent, cells=None, counts=None, trials=0)


def _lent(metric: SumMetric, limits: Sequence[Limit], outcomes: Outcomes) -> Array:
    """Each row's effect on the metric by way of the threshold. A slack limit adds none."""
    best = decided(outcomes, best_threshold(metric, limits, outcomes))
    by_folds, by_all = metric.effects(outcomes), metric.effects(best)
    if isnan(by_folds.value + by_all.value):
        return np.zeros(len(outcomes))
    # Where the folds' thresholds decide otherwise than the best one, the choice itself is noise.
    lent: Array = by_folds.by_row - by_all.by_row
    for limit in limits:
        if not (isinstance(limit.metric, SumMetric) and limit.moves_with_threshold):
            continue
        found = limit.metric.estimate(outcomes)
        if found is None or not 0 < (width := found.high - found.low) < np.inf:
            continue
        others = [each for each in limits if each is not limit]
        moved = (replace(limit, bound=limit.bound + side * width / 2) for side in (-1, 1))
        cuts = (best_threshold(metric, [*others, each], outcomes) for each in moved)
        below, above = (metric.value(decided(outcomes, cut)) for cut in cuts)
        if isfinite(slope := (above - below) / width):
            lent -= slope * limit.metric.effects(outcomes).by_row
    return lent

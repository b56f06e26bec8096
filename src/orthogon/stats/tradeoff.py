"""The luck that a limit lends a metric, where each model's threshold is chosen to meet it.

A model whose precision happens to look high on these rows gets a laxer threshold, and so a higher
recall. A paired test of the recalls alone would take that luck for skill.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite, isnan

import numpy as np

from orthogon.stats.effects import Effects
from orthogon.stats.estimate import Estimate
from orthogon.stats.limits import Limit
from orthogon.stats.metric import Metric, SumMetric
from orthogon.stats.outcomes import Array, Outcomes
from orthogon.stats.threshold import best_threshold, decided


def for_pairing(
    metric: Metric, models: Iterable[Outcomes], limits: Sequence[Limit], tuned: Collection[Outcomes]
) -> Metric:
    """The metric with each model's effects found once, and that luck added for those `tuned`."""
    if not isinstance(metric, SumMetric):
        return metric
    known = {outcomes: metric.effects(outcomes) for outcomes in models}
    for outcomes in tuned:
        own = known[outcomes]
        if not isnan(own.value) and (lent := _lent(metric, limits, outcomes, own)).any():
            known[outcomes] = replace(
                own, each=own.by_row + lent, cells=None, counts=None, trials=0
            )
    return _Paired(metric.scale, metric, known)


@dataclass(frozen=True)
class _Paired(SumMetric):
    metric: SumMetric
    known: Mapping[Outcomes, Effects]

    def row_losses(self, outcomes: Outcomes) -> Array:
        return self.metric.row_losses(outcomes)

    def estimate(self, outcomes: Outcomes, seed: int = 0) -> Estimate | None:
        """A score is that of the threshold chosen, however it came to be chosen."""
        return self.metric.estimate(outcomes, seed)

    def _effects(self, outcomes: Outcomes) -> Effects:
        return self.known[outcomes]


def _lent(metric: SumMetric, limits: Sequence[Limit], outcomes: Outcomes, own: Effects) -> Array:
    """Each row's effect on the metric by way of the threshold. A slack limit adds none."""
    best = metric.effects(decided(outcomes, best_threshold(metric, limits, outcomes)))
    # Where the folds' thresholds decide otherwise than the best one, the choice itself is noise.
    lent: Array = np.zeros(len(outcomes)) if isnan(best.value) else own.by_row - best.by_row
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

"""The luck that a limit lends a metric, where each model's threshold is chosen to meet it.

A model whose precision happens to look high on these rows gets a laxer threshold, and so a higher
recall. A paired test of the recalls alone would take that luck for skill.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite, isnan

import numpy as np

from orthogon.stats.effects import Effects
from orthogon.stats.estimate import Estimate
from orthogon.stats.limits import Limit
from orthogon.stats.metric import Metric, SumMetric
from orthogon.stats.outcomes import Array, Outcomes
from orthogon.stats.resampling import Resampled
from orthogon.stats.threshold import best_threshold, decided

# A part of the luck: so many times the noise in this metric of these outcomes.
type _Term = tuple[float, Metric, Outcomes]


def for_pairing(
    metric: Metric, models: Iterable[Outcomes], limits: Sequence[Limit], tuned: Collection[Outcomes]
) -> Metric:
    """The metric with each model's effects found once, and that luck added for those `tuned`."""
    luck = {outcomes: list(_lent(metric, limits, outcomes)) for outcomes in tuned}
    used = [metric, *(each for terms in luck.values() for _, each, _ in terms)]
    if not isinstance(metric, SumMetric) or not all(isinstance(m, SumMetric) for m in used):
        reads = metric.needs_probabilities
        return _Redrawn(metric.scale, metric.value, reads, metric=metric, luck=luck)
    known = {outcomes: metric.effects(outcomes) for outcomes in models}
    for outcomes, terms in luck.items():
        parts = [k * m.effects(on).by_row for k, m, on in terms if isinstance(m, SumMetric)]
        if np.any(lent := np.sum(parts, axis=0)):
            own = known[outcomes]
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


@dataclass(frozen=True, kw_only=True)
class _Redrawn(Resampled):
    """The same with a user's function. One seed draws the same rows for every term."""

    metric: Metric
    luck: Mapping[Outcomes, Sequence[_Term]]

    def estimate(self, outcomes: Outcomes, seed: int = 0) -> Estimate | None:
        return self.metric.estimate(outcomes, seed)

    def draws(self, models: Sequence[Outcomes], seed: int = 0) -> Array:
        values = super().draws(models, seed)
        for own, model in zip(values.T, models, strict=True):
            for factor, metric, on in self.luck.get(model, ()):
                drawn = Resampled(metric.scale, metric.value).draws([on], seed)[:, 0]
                own += factor * (drawn - metric.value(on))
        return values


def _lent(metric: Metric, limits: Sequence[Limit], outcomes: Outcomes) -> Iterator[_Term]:
    """What moves the metric by way of the threshold. A slack limit adds nothing."""
    if isnan(metric.value(outcomes)):
        return
    best = decided(outcomes, best_threshold(metric, limits, outcomes))
    # Where the folds' thresholds decide otherwise than the best one, the choice itself is noise.
    if not isnan(metric.value(best)):
        yield from ((1.0, metric, outcomes), (-1.0, metric, best))
    for limit in limits:
        if not (limit.metric and limit.moves_with_threshold):
            continue
        found = limit.metric.estimate(outcomes)
        if found is None or not 0 < (width := found.high - found.low) < np.inf:
            continue
        others = [each for each in limits if each is not limit]
        moved = (replace(limit, bound=limit.bound + side * width / 2) for side in (-1, 1))
        cuts = (best_threshold(metric, [*others, each], outcomes) for each in moved)
        below, above = (metric.value(decided(outcomes, cut)) for cut in cuts)
        if isfinite(slope := (above - below) / width) and slope:
            yield -slope, limit.metric, outcomes

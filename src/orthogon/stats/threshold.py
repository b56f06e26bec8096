"""The decision threshold that serves a goal best, for two classes."""

from collections.abc import Sequence
from dataclasses import replace
from math import floor

import numpy as np

from orthogon.stats.agreement import Agreement
from orthogon.stats.limits import Limit
from orthogon.stats.losses import Cost
from orthogon.stats.metric import Metric, positive_class, probabilities_of
from orthogon.stats.outcomes import Array, Outcomes, Predictions
from orthogon.stats.ranking import Levels
from orthogon.stats.regions import Regional, region_rows
from orthogon.stats.tallies import Count, Ratio

# A metric that is not a function of the four sums alone is tried at this many thresholds.
_TRIED = 200
_SWEPT = (Ratio, Agreement, Count, Cost)


def decided(outcomes: Outcomes, threshold: float | Array) -> Outcomes:
    """The outcomes if every row whose probability reaches the threshold is called positive."""
    chances, positive = probabilities_of(outcomes), positive_class(outcomes) or 0
    said = np.where(chances[:, positive] >= threshold, positive, 1 - positive)
    return replace(outcomes, predictions=Predictions(said, chances))


def best_threshold(metric: Metric, limits: Sequence[Limit], outcomes: Outcomes) -> float:
    """The threshold with the best metric among those that meet the limits, or come nearest.

    Of equals, it is the one that makes the fewest mistakes.
    """
    judged = [(x, x.metric) for x in limits if x.metric and x.moves_with_threshold]
    every, sums = _sweep(outcomes)
    thresholds = every
    if not all(isinstance(m, _SWEPT) for m in [metric, *(m for _, m in judged)]):
        # Half are spread evenly over the rows and half over the positives, which may be rare.
        steps = np.linspace(0, 1, _TRIED // 2)
        spreads = [np.searchsorted(-mass, -steps * mass[0]) for mass in (sums[0], sums[:2].sum(0))]
        tried = np.unique(np.concatenate(spreads))
        thresholds, sums = thresholds[tried], sums[:, tried]
    shortfall = np.zeros(len(thresholds))
    for limit, each in judged:
        values = _values(each, outcomes, thresholds, sums)
        missed_by = np.nan_to_num(limit.shortfall(values), nan=np.inf) + 1e-9
        shortfall += np.where(limit.allows(values), 0, np.minimum(missed_by, 1e9))
    losses = metric.scale.sign * _values(metric, outcomes, thresholds, sums)
    kept = np.arange(len(thresholds))
    for key in (shortfall, np.where(np.isnan(losses), np.inf, losses.round(12)), sums[1] + sums[2]):
        kept = kept[key[kept] == key[kept].min()]
    best = float(thresholds[kept[0]])
    return _shortest(float(every[every < best].max(initial=-1.0)), best)


def cross_fitted(
    metric: Metric, limits: Sequence[Limit], outcomes: Outcomes, folds: Sequence[Array]
) -> Outcomes:
    """The outcomes if each fold is decided by the threshold that is best on the other folds."""
    thresholds = np.full(len(outcomes), 0.5)
    for held in folds:
        others = np.delete(np.arange(len(outcomes)), held)
        if len(others):
            thresholds[held] = best_threshold(metric, limits, outcomes.take(others))
    return decided(outcomes, thresholds)


def _shortest(above: float, at_most: float) -> float:
    """The number of fewest digits in a range, so that it decides alike when copied."""
    cuts = (floor(at_most * 10**digits) / 10**digits for digits in range(1, 16))
    return next((cut for cut in cuts if above < cut <= at_most), at_most)


def _sweep(outcomes: Outcomes) -> tuple[Array, Array]:
    """Every threshold that differs, the last flagging no row, and the four sums at each."""
    levels = Levels.of(outcomes, positive_class(outcomes) or 0)
    misses, passes = (np.append(0, np.cumsum(w)) for w in (levels.positives, levels.negatives))
    sums = np.stack([misses[-1] - misses, passes[-1] - passes, misses, passes])
    return np.append(levels.scores, levels.scores[-1] + 0.1), sums


def _sums_at(outcomes: Outcomes, thresholds: Array) -> Array:
    own, sums = _sweep(outcomes)
    return sums[:, np.searchsorted(own[:-1], thresholds)]


def _values(metric: Metric, outcomes: Outcomes, thresholds: Array, sums: Array) -> Array:
    if isinstance(metric, Ratio | Agreement):
        return metric.of_two_classes(sums)
    if isinstance(metric, Count):
        return np.asarray(np.array(metric.rate.above) @ sums)
    if isinstance(metric, Cost):
        yes = positive_class(outcomes) or 0
        truth, said = np.array([[yes, 1 - yes, yes, 1 - yes], [yes, yes, 1 - yes, 1 - yes]])
        prices = metric.row_losses(Outcomes(truth, Predictions(said), 2))
        return np.asarray(prices @ sums / sums.sum(axis=0))
    if not metric.moves_with_threshold:
        return np.zeros(len(thresholds))
    if isinstance(metric, Regional) and not metric.counts_positives:
        parts = [outcomes.take(rows) for rows in region_rows(outcomes).values()]
        values = [_values(metric.metric, p, thresholds, _sums_at(p, thresholds)) for p in parts]
        return metric.of_values(np.array(values))
    return np.array([metric.value(decided(outcomes, threshold)) for threshold in thresholds])

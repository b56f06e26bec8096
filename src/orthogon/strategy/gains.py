"""Outcomes of options to gains over the baseline, with the luck of choosing taken out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Array, Outcomes
from orthogon.stats.paired import gain
from orthogon.stats.selection import optimism
from orthogon.strategy.actions import ACTIONS
from orthogon.strategy.problem import Option

# A gain varies between training sets of n rows about as it does between dev sets of n / this.
TRAINING_LUCK = 0.5
_SEED_LUCK = 0.3  # Another seed adds about this share to a gain's variance.
_FADING = 0.25  # How fast a runner-up's share of the winner's luck falls as it trails.


@dataclass(frozen=True, eq=False)
class Gain:
    """An option's paired gain, and draws of its noise that are joint with its rivals'."""

    option: Option
    estimate: Estimate
    noise: Array


def paired(
    metric: Metric, baseline: Outcomes, tried: Mapping[Option, Outcomes], seed: int
) -> list[Gain]:
    """The gains of options that were all scored on the baseline's rows."""
    if metric.needs_probabilities:
        tried = {o: said for o, said in tried.items() if said.predictions.probabilities is not None}
    if not tried:
        return []
    replicates = metric.draws([baseline, *tried.values()], seed)
    gains = []
    for column, (option, outcomes) in enumerate(tried.items(), start=1):
        if estimate := gain(metric, baseline, outcomes, seed):
            noise = metric.scale.sign * (replicates[:, 0] - replicates[:, column])
            gains.append(Gain(option, estimate, np.nan_to_num(noise - np.nanmean(noise))))
    return gains


def pooled(first: Gain, others: Sequence[Gain], n_train: int) -> Gain:
    """A gain on dev, sharpened by the same option's gains on other rows drawn alike.

    The others come from other training sets, so they count for less than their rows.
    """
    if not others:
        return first
    rows = sum(other.estimate.n for other in others)
    variance = 1 / rows + TRAINING_LUCK * (1 + 1 / len(others)) / n_train
    own = first.estimate.n / (first.estimate.n + 1 / variance)
    wider = sqrt(variance * rows)
    estimate, noise = first.estimate.scaled(own), first.noise * own
    for other in others:
        weight = (1 - own) * other.estimate.n / rows
        estimate = estimate.minus(_widened(other.estimate, wider).scaled(-weight))
        noise = noise + np.resize(other.noise, len(noise)) * wider * weight
    return Gain(first.option, replace(estimate, n=first.estimate.n + rows), noise)


def carried_out(gain: Gain, n_train: int, is_net: bool) -> Gain:
    """The gain with the further luck of doing it again: another seed, and perhaps other rows."""
    if gain.option.adjust:
        return gain
    # A net's seed matters about as much as its training rows do.
    is_redrawn = is_net or ACTIONS[gain.option.action].aims_at == "data-mismatch"
    rows_luck = min(TRAINING_LUCK * gain.estimate.n / n_train, 1.0) * is_redrawn
    return replace(gain, estimate=_widened(gain.estimate, sqrt(1 + _SEED_LUCK + rows_luck)))


def at_most(gain: Gain, loss: float) -> Gain:
    """Dev's loss is itself an estimate, but a gain is not shown as more than all of it."""
    high = max(min(gain.estimate.high, loss), gain.estimate.value)
    return replace(gain, estimate=replace(gain.estimate, high=high))


def _widened(estimate: Estimate, factor: float) -> Estimate:
    return estimate.shifted(-estimate.value).scaled(factor).shifted(estimate.value)


def _less(gain: Gain, luck: float) -> Gain:
    """The luck is itself a guess, so the interval still reaches as high as was measured."""
    lowered = replace(gain.estimate.shifted(-luck), high=gain.estimate.high)
    return replace(gain, estimate=lowered)


def best_of(gains: Sequence[Gain]) -> Gain:
    """The highest gain, less what it owes to having been chosen on the rows that scored it."""
    best = max(gains, key=lambda rival: rival.estimate.value)
    return _less(best, _luck(gains))


def best_by_action(gains: Sequence[Gain]) -> list[Gain]:
    """Each action's best option, highest first, the first corrected for beating the others."""
    actions = dict.fromkeys(rival.option.action for rival in gains)
    bests = [best_of([g for g in gains if g.option.action == action]) for action in actions]
    bests.sort(key=lambda best: -best.estimate.value)
    luck = _luck(bests) if bests else 0.0

    def corrected(best: Gain) -> Gain:
        """A close runner-up shares in the luck, just so much that the order is kept."""
        behind = bests[0].estimate.value - best.estimate.value
        return _less(best, max(0.0, luck - _FADING * behind))

    return [corrected(best) for best in bests]


def _luck(gains: Sequence[Gain]) -> float:
    length = min(len(rival.noise) for rival in gains)
    noise = np.column_stack([rival.noise[:length] for rival in gains])
    return optimism(np.array([rival.estimate.value for rival in gains]), noise)

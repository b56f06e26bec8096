"""A metric of which only the value is known, so that its rows have to be resampled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite

import numpy as np

from orthogon.stats.effects import Spread, independent
from orthogon.stats.estimate import Z95, Estimate
from orthogon.stats.intervals import difference, reach, reach_with_unseen
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Array, Outcomes, Predictions

_REPLICATES = 400
_PROBED_CLASSES = 5


@dataclass(frozen=True)
class Resampled(Metric):
    """Any function of outcomes. It is bootstrapped, by whole groups or blocks of time."""

    function: Callable[[Outcomes], float]
    reads_probabilities: bool = False

    @property
    def needs_probabilities(self) -> bool:
        return self.reads_probabilities

    def value(self, outcomes: Outcomes) -> float:
        value = self.function(outcomes) if len(outcomes) else np.nan
        return value if isfinite(value) else np.nan

    def estimate(self, outcomes: Outcomes, seed: int = 0) -> Estimate | None:
        value, sign = self.value(outcomes), self.scale.sign
        if not isfinite(value):
            return None
        values = self.draws([outcomes], seed)[:, 0]
        spread = _spread(values, outcomes, self._step(outcomes, value))
        if spread is None:
            return Estimate(value, -inf, inf, len(outcomes))
        better = reach(spread, -sign * spread.slope)
        if not (sign * (values - self.scale.perfect) < 0).any():
            better = min(better, max(self.scale.loss(value), 0.0))
        low, high = sorted((value - sign * better, value + sign * reach_with_unseen(spread, sign)))
        return Estimate(value, low, high, len(outcomes))

    def row_losses(self, outcomes: Outcomes) -> Array:
        """The function says nothing of single rows, so these are the plain mistakes."""
        truth, said = outcomes.truth, outcomes.predictions.values
        return np.asarray(truth != said if outcomes.n_classes else np.abs(truth - said), float)

    def change(self, before: Outcomes, after: Outcomes, seed: int = 0) -> Estimate | None:
        old, new = self.value(before), self.value(after)
        if not isfinite(new - old):
            return None
        step = 0.0 if self.reads_probabilities else self._step(after, new)
        spread = _spread(np.diff(self.draws([before, after], seed))[:, 0], before, step)
        if spread is None:
            return Estimate(new - old, -inf, inf, len(before))
        return difference(new - old, spread, Z95**2 * step, len(before))

    def draws(self, models: Sequence[Outcomes], seed: int = 0) -> Array:
        random, n = np.random.default_rng(seed), len(models[0])
        groups = models[0].units
        units = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
        n_units = units.max() + 1
        values = np.empty((_REPLICATES, len(models)))
        for replicate in values:
            copies = np.bincount(random.integers(n_units, size=n_units), minlength=n_units)
            rows = np.repeat(np.arange(n), copies[units])
            replicate[:] = [self.value(model.take(rows)) for model in models]
        return values

    def _step(self, outcomes: Outcomes, value: float) -> float:
        """How far the value moves when a right row of one of the rarest classes goes wrong."""
        if not outcomes.n_classes:
            return 0.0
        right = np.flatnonzero(outcomes.truth == outcomes.predictions.values)
        _, firsts, counts = np.unique(outcomes.truth[right], return_index=True, return_counts=True)
        rows = right[firsts[np.argsort(counts)[:_PROBED_CLASSES]]]
        moves = [abs(self.value(spoiled(outcomes, row)) - value) for row in rows]
        return max(filter(isfinite, moves), default=0.0)


def spoiled(outcomes: Outcomes, rows: Array) -> Outcomes:
    """The outcomes with the answers to these rows moved on to the next class."""
    said, chances = outcomes.predictions.values.copy(), outcomes.predictions.probabilities
    said[rows] = (said[rows] + 1) % outcomes.n_classes
    if chances is not None:
        chances = chances.copy()
        chances[rows] = np.roll(chances[rows], 1, axis=-1)
    return replace(outcomes, predictions=Predictions(said, chances))


def _spread(values: Array, outcomes: Outcomes, step: float) -> Spread | None:
    units = independent(np.zeros(len(outcomes)), outcomes)[1]
    values = values[np.isfinite(values)]
    if units <= 1 + 1e-9 or len(values) < 2:
        return None
    noise = values - values.mean()
    variance = float(np.mean(noise**2)) * units / (units - 1)
    third = float(np.mean(noise**3))
    # So few replicates show some skew by chance alone, with a variance of 6 over their number.
    third *= third**2 / (third**2 + 12 / len(values) * variance**3) if third else 0.0
    return Spread(variance, third, units - 1, step)

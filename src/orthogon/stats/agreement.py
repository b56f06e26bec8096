"""Agreement with the truth beyond chance, from the margins of the confusion matrix."""

from dataclasses import dataclass

import numpy as np

from orthogon.stats.effects import UNDEFINED, Effects, typical_weight
from orthogon.stats.estimate import Z95
from orthogon.stats.metric import SumMetric
from orthogon.stats.outcomes import Array, Outcomes
from orthogon.stats.tallies import Kinds


@dataclass(frozen=True)
class Agreement(SumMetric):
    """Matthews' correlation or Cohen's kappa: the same excess of hits, out of different totals."""

    is_correlation: bool

    def row_losses(self, outcomes: Outcomes) -> Array:
        return np.asarray(outcomes.truth != outcomes.predictions.values, float)

    def of_two_classes(self, sums: Array) -> Array:
        """The value for many confusion matrices at once, each a column of the positive's sums."""
        hits, alarms, misses, passes = sums
        one, other = (hits + alarms) * (alarms + passes), (hits + misses) * (misses + passes)
        most = np.sqrt(one * other) if self.is_correlation else (one + other) / 2
        with np.errstate(invalid="ignore"):
            return np.asarray((hits * passes - alarms * misses) / most)

    def _effects(self, outcomes: Outcomes) -> Effects:
        kinds = Kinds.of(outcomes)
        hits, alarms, misses, _ = kinds.sums(kinds.weights)
        total = (hits + misses).sum()
        right, true, said = hits.sum() / total, (hits + misses) / total, (hits + alarms) / total
        chance = true @ said
        by_chance = true[kinds.said] + said[kinds.truth] - 2 * chance
        rooms = (1 - true @ true, 1 - said @ said) if self.is_correlation else (1 - chance,) * 2
        if min(rooms) < 1e-14:
            return UNDEFINED
        most = np.sqrt(rooms[0] * rooms[1])
        value = min(float((right - chance) / most), 1.0)
        shrinkage = by_chance / most
        if self.is_correlation:
            shrinkage = (true[kinds.truth] - true @ true) / rooms[0]
            shrinkage += (said[kinds.said] - said @ said) / rooms[1]
        each = ((kinds.truth == kinds.said) - right - by_chance) / most + value * shrinkage
        return Effects(
            value,
            each / total * (1.0 if kinds.weights is None else kinds.weights),
            kinds.cells,
            kinds.counts,
            step=float(1 / (most * total / typical_weight(outcomes) + Z95**2 / 2)),
            ceiling=2.0,
            is_discrete=True,
        )

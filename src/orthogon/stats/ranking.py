"""Metrics of how scores order the rows: one sort, then sums over the distinct scores."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from orthogon.stats.effects import UNDEFINED, Effects, typical_weight
from orthogon.stats.estimate import Z95
from orthogon.stats.metric import SumMetric, positive_class, probabilities_of
from orthogon.stats.outcomes import Array, Outcomes


@dataclass(frozen=True, eq=False)
class Levels:
    """The distinct scores from lowest to highest, and the weight of each class at each.

    A row's cell is twice its level, plus one if it is positive.
    """

    scores: Array
    cells: Array
    negatives: Array
    positives: Array

    @classmethod
    def of(cls, outcomes: Outcomes, positive: int) -> Levels:
        scores, levels = np.unique(probabilities_of(outcomes)[:, positive], return_inverse=True)
        cells = 2 * levels + (outcomes.truth == positive)
        sums = np.bincount(cells, outcomes.weights, 2 * len(scores)).astype(float)
        return cls(scores, cells, sums[0::2], sums[1::2])

    def by_row(self, of_negative: Array, of_positive: Array) -> Array:
        return np.asarray(np.column_stack([of_negative, of_positive]).ravel()[self.cells])

    def misordered(self) -> tuple[Array, Array]:
        """For a negative and a positive at each level, the share of the other class it is
        wrongly ordered with. Ties count half."""
        below = [(np.cumsum(w) - w / 2) / (w.sum() or 1) for w in (self.positives, self.negatives)]
        return below[0], 1 - below[1]


class _Ranking(SumMetric):
    """The positive class against the rest, or the mean of that over the classes present."""

    @property
    def needs_probabilities(self) -> bool:
        return True

    @abstractmethod
    def _one_class(self, levels: Levels) -> tuple[float, Array, float]:
        """The value, each row's effect for a weight of 1, and the weight of the scarce class."""

    def row_losses(self, outcomes: Outcomes) -> Array:
        losses = np.zeros(len(outcomes))
        classes = _classes(outcomes)
        for positive in classes:
            levels = Levels.of(outcomes, positive)
            own = len(classes) == 1 or outcomes.truth == positive
            losses += levels.by_row(*levels.misordered()) * own
        return losses

    def _effects(self, outcomes: Outcomes) -> Effects:
        values, each, scarce = [], np.zeros(len(outcomes)), np.inf
        for positive in _classes(outcomes):
            levels = Levels.of(outcomes, positive)
            if levels.positives.any() and levels.negatives.any():
                value, by_row, weight = self._one_class(levels)
                values.append(value)
                each += by_row
                scarce = min(scarce, weight)
        if not values:
            return UNDEFINED
        each *= (1.0 if outcomes.weights is None else outcomes.weights) / len(values)
        weight = typical_weight(outcomes)
        step = self._mistake * weight / (scarce + Z95**2 * weight) / len(values)
        return Effects(min(float(np.mean(values)), 1.0), each, step=step, ceiling=1.0)

    _mistake = 1.0


class RocAuc(_Ranking):
    """The chance that a positive outscores a negative. Its effects give DeLong's variance."""

    _mistake = 0.6

    def _one_class(self, levels: Levels) -> tuple[float, Array, float]:
        of_negative, of_positive = levels.misordered()
        negatives, positives = levels.negatives.sum(), levels.positives.sum()
        loss = float(of_positive @ levels.positives / positives)
        each = levels.by_row((loss - of_negative) / negatives, (loss - of_positive) / positives)
        return 1 - loss, each, min(negatives, positives)


class AveragePrecision(_Ranking):
    """The mean, over the positives, of the precision among the rows that score as high."""

    def _one_class(self, levels: Levels) -> tuple[float, Array, float]:
        positives = levels.positives.sum()
        flagged = np.cumsum((levels.positives + levels.negatives)[::-1])[::-1]
        flagged[flagged == 0] = np.inf
        precision = np.cumsum(levels.positives[::-1])[::-1] / flagged
        value = float(precision @ levels.positives / positives)
        # A row enters the precision of every positive that scores no higher.
        pull = levels.positives / flagged
        of_negative = -np.cumsum(pull * precision)
        of_positive = precision - value + np.cumsum(pull) + of_negative
        return value, levels.by_row(of_negative, of_positive) / positives, positives


def _classes(outcomes: Outcomes) -> list[int]:
    positive = positive_class(outcomes)
    return np.unique(outcomes.truth).tolist() if positive is None else [positive]

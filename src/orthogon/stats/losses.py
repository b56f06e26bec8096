"""Metrics that are the mean of a loss a row, or a simple function of such means."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from math import inf, nan, sqrt

import numpy as np

from orthogon.stats.effects import UNDEFINED, Effects, typical_weight
from orthogon.stats.estimate import Z95
from orthogon.stats.metric import SumMetric, probabilities_of
from orthogon.stats.outcomes import Array, Outcomes

# An error below this share of the truth is what some hundreds of float operations leave behind.
ROUNDING = 1e-13


def mean_effects(
    values: Array, outcomes: Outcomes, mistake: float = 0.0, ceiling: float = inf
) -> Effects:
    """The weighted mean of one number a row, to which a typical mistake adds `mistake`."""
    weights, weight = outcomes.weights, typical_weight(outcomes)
    total = float(len(values) if weights is None else weights.sum())
    mean = float(values.sum() if weights is None else values @ weights) / total
    each = (values - mean) * ((1.0 if weights is None else weights) / total)
    return Effects(mean, each, step=mistake * weight / (total + Z95**2 * weight), ceiling=ceiling)


def _misses(outcomes: Outcomes) -> Array:
    """The absolute errors. A model that misses by no more than rounding anywhere is exact."""
    errors = np.abs(np.subtract(outcomes.truth, outcomes.predictions.values, dtype=float))
    is_exact = errors.max(initial=0) <= ROUNDING * np.abs(outcomes.truth).max(initial=0)
    return np.zeros_like(errors) if is_exact else np.asarray(errors)


class _OfProbabilities(SumMetric):
    @property
    def needs_probabilities(self) -> bool:
        return True

    @abstractmethod
    def _losses(self, chances: Array, of_truth: Array, outcomes: Outcomes) -> Array: ...

    def row_losses(self, outcomes: Outcomes) -> Array:
        if outcomes.losses is not None:
            return outcomes.losses
        chances = probabilities_of(outcomes)
        of_truth = chances[np.arange(len(outcomes)), outcomes.truth].astype(float)
        return self._losses(chances, of_truth, outcomes)


class LogLoss(_OfProbabilities):
    """The mean negative log of the probability given to the truth."""

    def _losses(self, chances: Array, of_truth: Array, outcomes: Outcomes) -> Array:
        tiny = np.finfo(float).eps
        return np.asarray(-np.log(np.clip(of_truth, tiny, 1 - tiny)))

    def _effects(self, outcomes: Outcomes) -> Effects:
        losses = self.row_losses(outcomes)
        # A mistake costs as much as the model is sure, which the median row shows.
        if outcomes.counts is None:
            median = np.median(losses)
        else:
            median = abs(np.quantile(losses, 0.5, weights=outcomes.counts, method="inverted_cdf"))
        mistake = -np.log(-np.expm1(-median))
        return mean_effects(losses, outcomes, max(float(mistake), 1.0))


class Brier(_OfProbabilities):
    """The squared error of the probabilities, summed over classes and halved if there are two."""

    def _losses(self, chances: Array, of_truth: Array, outcomes: Outcomes) -> Array:
        squares = np.einsum("ij,ij->i", chances, chances, dtype=float) - 2 * of_truth + 1
        return np.asarray(np.maximum(squares, 0) / (2 if outcomes.n_classes == 2 else 1))

    def _effects(self, outcomes: Outcomes) -> Effects:
        worst = 1.0 if outcomes.n_classes == 2 else 2.0
        return mean_effects(self.row_losses(outcomes), outcomes, 0.75 * worst, worst)


@dataclass(frozen=True)
class TopK(_OfProbabilities):
    """Whether the truth is among the `k` most probable classes. Ties go to the later class."""

    k: int

    def _losses(self, chances: Array, of_truth: Array, outcomes: Outcomes) -> Array:
        later = np.arange(chances.shape[1]) > outcomes.truth[:, None]
        ahead = (chances > of_truth[:, None]) | ((chances == of_truth[:, None]) & later)
        return np.asarray(ahead.sum(axis=1) >= self.k, float)

    def _effects(self, outcomes: Outcomes) -> Effects:
        missed = self.row_losses(outcomes)
        found = mean_effects(1 - missed if self.scale.higher_is_better else missed, outcomes, 1, 1)
        return replace(found, trials=outcomes.n, is_discrete=True)


@dataclass(frozen=True)
class Cost(SumMetric):
    """The mean cost a row. `prices` holds (truth, prediction, cost); other mistakes cost 1."""

    prices: tuple[tuple[int, int, float], ...]

    def row_losses(self, outcomes: Outcomes) -> Array:
        costs = np.asarray(outcomes.truth != outcomes.predictions.values, float)
        for truth, said, price in self.prices:
            costs[(outcomes.truth == truth) & (outcomes.predictions.values == said)] = price
        return costs

    def _effects(self, outcomes: Outcomes) -> Effects:
        prices = [price for _, _, price in self.prices]
        has_unpriced = len(prices) < outcomes.n_classes * (outcomes.n_classes - 1)
        dearest = max([*prices, float(has_unpriced)]) or 1.0
        found = mean_effects(self.row_losses(outcomes), outcomes, dearest, dearest)
        return replace(found, is_discrete=True)


@dataclass(frozen=True)
class Distance(SumMetric):
    """The mean of the absolute error to a power, or the square root of that mean."""

    power: int
    is_root: bool = False

    def row_losses(self, outcomes: Outcomes) -> Array:
        if outcomes.losses is not None:
            return outcomes.losses
        return np.asarray(_misses(outcomes) ** self.power)

    def _effects(self, outcomes: Outcomes) -> Effects:
        mean = mean_effects(self.row_losses(outcomes), outcomes)
        if not self.is_root or not mean.value > 0:
            return mean
        return Effects(sqrt(mean.value), mean.each / (2 * sqrt(mean.value)))


class Percentage(SumMetric):
    """The mean of the absolute error as a share of the truth. A truth of 0 leaves it undefined."""

    def row_losses(self, outcomes: Outcomes) -> Array:
        if outcomes.losses is not None:
            return outcomes.losses
        return np.asarray(_misses(outcomes) / np.where(outcomes.truth, np.abs(outcomes.truth), nan))

    def _effects(self, outcomes: Outcomes) -> Effects:
        return mean_effects(self.row_losses(outcomes), outcomes)


class Explained(Distance):
    """R²: one less the mean squared error over the variance of the truth."""

    def _effects(self, outcomes: Outcomes) -> Effects:
        truth = outcomes.truth
        counted = truth if outcomes.weights is None else truth[outcomes.weights > 0]
        if counted.min() == counted.max():
            return UNDEFINED
        error = mean_effects(self.row_losses(outcomes), outcomes)
        total = mean_effects((truth - np.average(truth, weights=outcomes.weights)) ** 2, outcomes)
        share = error.value / total.value
        return Effects(1 - share, (share * total.each - error.each) / total.value, of_error=error)

"""`correct-prior`: rescale the odds to the class shares of the target."""

from dataclasses import dataclass

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.learn.learner import Learner, Predictor
from orthogon.stats.outcomes import Array, Outcomes, Predictions
from orthogon.strategy.problem import Option, Problem

_FOLDS = 10
_LEVEL = 0.01


@dataclass(frozen=True, eq=False)
class PriorCorrected:
    """A learner whose probabilities are multiplied by a factor for each class."""

    inner: Learner
    factors: Array

    @property
    def name(self) -> str:
        return self.inner.name

    def fit(self, rows: Dataset, seed: int) -> Rescaled:
        return Rescaled(self.inner.fit(rows, seed), self.factors)


@dataclass(frozen=True, eq=False)
class Rescaled:
    inner: Predictor
    factors: Array

    def predict(self, rows: Dataset) -> Predictions:
        return rescaled(self.inner.predict(rows), self.factors)


def rescaled(predictions: Predictions, factors: Array) -> Predictions:
    if predictions.probabilities is None:
        return predictions
    odds = predictions.probabilities * factors
    return Predictions.most_probable(odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-300))


def options(problem: Problem) -> list[Option]:
    dataset, design = problem.dataset, problem.design
    if not dataset.classes:
        return []
    n_classes = len(dataset.classes)
    source, target = (
        np.bincount(dataset.truth[rows], minlength=n_classes) for rows in (design.train, design.dev)
    )
    if not _differ(source, target):
        return []

    def adjust(baseline: Outcomes) -> Predictions:
        """Each dev row is corrected by the class shares of the dev rows in the other folds."""
        fold = np.random.default_rng(problem.terms.seed).permutation(len(baseline)) % _FOLDS
        others = [baseline.truth[fold != k] for k in range(_FOLDS)]
        by_fold = [_factors(source, np.bincount(truth, minlength=n_classes)) for truth in others]
        return rescaled(baseline.predictions, np.array(by_fold)[fold])

    factors = _factors(source, target)
    by_class = sorted(zip(dataset.class_values, factors, source, strict=True))
    seen = [(name, float(f"{factor:.3g}")) for name, factor, rows in by_class if rows]
    how = (
        f"(model.predict_proba(X) * {[factor for _, factor in seen]}).argmax(axis=1)"
        f"  # classes {[name for name, _ in seen]}"
    )
    what = "Rescaling the probabilities to the target's class shares"
    return [
        Option("correct-prior", what, how, PriorCorrected(problem.learner, factors), adjust=adjust)
    ]


def _factors(source: Array, target: Array) -> Array:
    factors: Array = ((target + 0.5) / (target + 0.5).sum()) / (
        (source + 0.5) / (source + 0.5).sum()
    )
    return factors


def _differ(source: Array, target: Array) -> bool:
    """Pearson's test of two sets of class counts."""
    from scipy.special import chdtrc

    table = np.array([source, target])[:, source + target > 0]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return bool(chdtrc(table.shape[1] - 1, ((table - expected) ** 2 / expected).sum()) < _LEVEL)

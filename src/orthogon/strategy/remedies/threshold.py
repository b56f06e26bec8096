"""`move-threshold`: where mistakes weigh unequally, decide elsewhere than at a half."""

import numpy as np

from orthogon.data.splitting import folds
from orthogon.stats.threshold import best_threshold, cross_fitted
from orthogon.strategy.problem import Option, Problem

_FOLDS = 5


def options(problem: Problem) -> list[Option]:
    dataset, metric, now, dev = problem.dataset, problem.metric, problem.now, problem.design.dev
    # For plain error, the class shares are the only reason to move it: that is `correct-prior`.
    is_movable = metric.moves_with_threshold and metric.scale.name not in ("error", "accuracy")
    if not is_movable or dataset.positive is None or len(dataset.classes) != 2 or not now:
        return []
    if now.predictions.probabilities is None or np.isnan(now.predictions.probabilities).any():
        return []
    parts = [np.searchsorted(dev, part) for part in folds(dataset, dev, _FOLDS, problem.terms.seed)]
    honest = cross_fitted(metric, [], now, parts).predictions
    cut, name = best_threshold(metric, [], now), dataset.class_values[dataset.positive]
    what = f"Predicting {name!r} from a probability of {cut:g}"
    how = f"model.predict_proba(X)[:, list(model.classes_).index({name!r})] >= {cut:g}"
    return [Option("move-threshold", what, how, problem.learner, adjust=lambda _: honest)]

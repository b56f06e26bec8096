"""How much each source row resembles the target, judged from inputs alone."""

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.learn.encoding import Encoding
from orthogon.stats.outcomes import Array

_MOST_ROWS = 5000
_CLIP = 10.0


def likeness(dataset: Dataset, source: Array, target: Array, seed: int) -> Array:
    """Importance weights with a mean of 1: the odds of being a target row, by a linear model.

    No weight is over ten times the mean, so that a few rows cannot stand for the whole source.
    """
    from sklearn.linear_model import LogisticRegression

    generator = np.random.default_rng(seed)
    sides = [generator.permutation(rows)[:_MOST_ROWS] for rows in (source, target)]
    both = dataset.take(np.concatenate(sides))
    encoding = Encoding.fit(both)
    judge = LogisticRegression(alpha=10.0, class_weight="balanced", max_iter=500, tol=1e-3)
    judge.fit(encoding.matrix(both), np.arange(len(both)) >= len(sides[0]))
    scores = judge.decision_function(encoding.matrix(dataset.take(source))).astype(np.float64)
    weights = np.exp(scores - scores.max())
    for _ in range(20):
        weights = np.minimum(weights / weights.mean(), _CLIP)
    scaled: Array = weights / weights.mean()
    return scaled

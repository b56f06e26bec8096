"""With no human level, the best honest error that any learner reached bounds the floor."""

from collections.abc import Sequence

import numpy as np

from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Outcomes
from orthogon.stats.selection import optimism


def upper_bound(metric: Metric, models: Sequence[Outcomes], seed: int) -> Estimate | None:
    """The best of several models on the same unseen rows, less the luck of being the best."""
    if metric.needs_probabilities:
        models = [model for model in models if model.predictions.probabilities is not None]
    sign = metric.scale.sign
    merits = np.array([-sign * metric.value(model) for model in models])
    if np.isfinite(merits).sum() < 2:
        return None
    best = metric.estimate(models[int(np.nanargmax(merits))], seed)
    return best and best.shifted(sign * optimism(merits, -sign * metric.draws(models, seed)))

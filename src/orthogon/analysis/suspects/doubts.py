"""The chance that each label which the model disputes is wrong, and which of them to flag.

Decoys show what a wrong label looks like to this model: the given labels, changed as the noise
changes them. Where given labels look as bad as decoys, and are as many as the noise would make,
they are wrong. The probabilities therefore need not be calibrated.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from orthogon.analysis.suspects.noise import Noise, label_noise
from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import probabilities_of
from orthogon.stats.outcomes import Array, Outcomes, Predictions

_SAMPLE_CELLS, _FEWEST_SAMPLED, _DECOY_CELLS = 400_000, 10_000, 100_000
# Wrong labels among hard rows leave no floor, so the model's firmest objections are always
# worth a look: up to this share of the rows, with at most this support.
_ALWAYS_SHOWN, _FIRM = 0.005, 0.05
_LEAST_CHANCE = 0.3
_SOFTENING = 0.02
_MOST_BINS = 60


@dataclass(frozen=True, eq=False)
class Doubts:
    """The rows whose label is not the most probable class, most suspect first.

    Attributes:
        support: How far the model bears the label out; see `support_of`.
        chances: That the label is wrong.
        flagged: How many of the first rows are judged wrong.
        noise: The rate of wrong labels that the surest rows show.
        reliability: How often the suggestion is right, where the label is wrong.
    """

    rows: Array
    suggested: Array
    support: Array
    chances: Array
    flagged: int
    noise: Estimate
    reliability: float


def doubts(outcomes: Outcomes, *, is_most_probable: bool = False) -> Doubts | None:
    """Judge labels by out-of-sample probabilities. None if the model is too weak to.

    `is_most_probable` promises that no threshold has moved the predicted classes.
    """
    everyone, truth = probabilities_of(outcomes), outcomes.truth
    said = outcomes.predictions if is_most_probable else Predictions.most_probable(everyone)
    sample = _sample(replace(outcomes, predictions=said, weights=None))
    confidence = _picked(
        probabilities_of(sample), np.arange(len(sample)), sample.predictions.values
    )
    noise = label_noise(sample, confidence) if len(sample) else None
    if noise is None:
        return None
    rows = np.flatnonzero(said.values != truth)
    suggested = said.values[rows]
    support = support_of(_picked(everyone, rows, truth[rows]), _picked(everyone, rows, suggested))
    order = np.argsort(support)[: np.count_nonzero(support < 1)]
    n, rate, support = len(truth), noise.rate, support[order]
    chances, flagged = _judged(support, *_decoys(sample, confidence, noise), n, rate.value)
    firm = min(int(np.count_nonzero(support <= _FIRM)), int(_ALWAYS_SHOWN * n))
    chances[:firm] = np.maximum(chances[:firm], _LEAST_CHANCE)
    accuracy = min((1 - len(rows) / n) / (1 - rate.value), 1.0)
    reliability = accuracy / (1 - (1 - accuracy) / (outcomes.n_classes - 1))
    flagged = max(flagged, firm)
    return Doubts(rows[order], suggested[order], support, chances, flagged, rate, reliability)


def _picked(chances: Array, rows: Array, classes: Array) -> Array:
    """`chances[rows, classes]`, by a flat index, which takes half the time."""
    return np.asarray(chances.take(rows * chances.shape[1] + classes))


def _sample(outcomes: Outcomes) -> Outcomes:
    """Enough rows to measure the noise, in random order."""
    size = min(len(outcomes), max(_SAMPLE_CELLS // outcomes.n_classes, _FEWEST_SAMPLED))
    random = np.random.default_rng(0)
    if size == len(outcomes):
        return outcomes.take(random.choice(size, size, replace=False))
    # One row from each stretch of the table: quicker than drawing from all, and no less even.
    starts = np.arange(size + 1) * len(outcomes) // size
    return outcomes.take(random.permutation(random.integers(starts[:-1], starts[1:])))


def support_of(chance: Any, top: Any) -> Any:
    """1 for the most probable class, near 0 at worst. For arrays, or columns in an engine."""
    return (chance + _SOFTENING) / (top + _SOFTENING)


def _decoys(sample: Outcomes, confidence: Array, noise: Noise) -> tuple[Array, Array]:
    """The support of every wrong label that some rows could be given, and its rate a row."""
    size = max(_DECOY_CELLS // sample.n_classes, 500)
    truth, chances = sample.truth[:size], probabilities_of(sample)[:size]
    rates = noise.by_class / (1 - noise.by_class / (sample.n_classes - 1))
    weights = noise.mistaken_for[truth] * (rates[truth] / len(truth))[:, None]
    return support_of(chances, confidence[:size, None]).ravel(), weights.ravel()


def _judged(support: Array, decoys: Array, rates: Array, n: int, noise: float) -> tuple[Array, int]:
    """The chance at each ascending support, and the number of flags with the best expected F1."""
    if not len(support):
        return support, 0
    bins = min(len(support), _MOST_BINS)
    edges = np.unique(support[np.arange(1, bins + 1) * len(support) // bins - 1])
    stops = support.searchsorted(edges, side="right")
    sizes, edges = np.diff(stops, prepend=0), (edges + np.append(support[stops[:-1]], 1)) / 2
    wrong = n * np.bincount(edges.searchsorted(decoys), rates, len(edges) + 1)[:-1]
    chances = np.minimum(_never_rising(wrong, sizes), 0.99)
    f1 = np.cumsum(chances * sizes) / (np.cumsum(sizes) + noise * n)
    kept = min(int(f1.argmax()) + 1, int(np.count_nonzero(chances >= _LEAST_CHANCE)))
    return np.repeat(chances, sizes), int(sizes[:kept].sum())


def _never_rising(totals: Array, sizes: Array) -> Array:
    """The nearest falling sequence to `totals / sizes`: isotonic regression's min-max formula."""
    total, size = (np.concatenate([[0], np.cumsum(each)]) for each in (totals, sizes))
    spans = size[1:] - size[:-1, None]
    means = (total[1:] - total[:-1, None]) / np.maximum(spans, 1)
    return np.array([means[: bin + 1, bin:].max(axis=1).min() for bin in range(len(sizes))])

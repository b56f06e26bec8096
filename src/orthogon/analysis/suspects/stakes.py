"""What the doubted labels are worth: their part in a model's error, and in a comparison."""

from dataclasses import replace

import numpy as np

from orthogon.analysis.suspects.doubts import Doubts, doubts
from orthogon.stats.estimate import Estimate
from orthogon.stats.metrics import Metric
from orthogon.stats.outcomes import Array, Outcomes

# On clean labels, an ordinary model's surest rows suggest up to about a fifth of its errors.
_CLEAR_SHARE = 0.25


def share_of_error(found: Doubts, places: Array, outcomes: Outcomes) -> Estimate | None:
    """The share of a model's mistakes in which it is right and the label is wrong.

    `places` gives each doubted row's index in `outcomes`, or -1. The interval starts at 0 unless
    the share is more than the model's own uncertainty could pass for.
    """
    said = outcomes.predictions.values
    weights = np.broadcast_to(1.0, len(said)) if outcomes.weights is None else outcomes.weights
    differs = np.flatnonzero(said != outcomes.truth)
    mistakes = float(weights[differs].sum())
    total = len(said) if outcomes.weights is None else float(weights.sum())
    if not mistakes:
        return None
    excused = (places >= 0) & (said[places] == found.suggested)
    share = found.reliability * float(found.chances[excused] @ weights[places[excused]]) / mistakes
    noise = found.noise
    low = share * noise.low / noise.value if noise.value else 0.0
    high = share + (noise.high - noise.value) * total / mistakes
    return Estimate(share, low if low >= _CLEAR_SHARE else 0.0, min(high, 1.0), len(differs))


def could_change_winner(metric: Metric, winner: Outcomes, runner_up: Outcomes) -> bool | None:
    """Whether the runner-up would draw level if the labels that it judges wrong were corrected.

    That is the correction most in its favour. None if it has no probabilities, or is too weak
    to judge labels.
    """
    found = None if runner_up.predictions.probabilities is None else doubts(runner_up)
    if found is None:
        return None
    truth = runner_up.truth.copy()
    truth[found.rows[: found.flagged]] = found.suggested[: found.flagged]
    first, second = (metric.value(replace(each, truth=truth)) for each in (winner, runner_up))
    return bool(found.flagged) and metric.scale.loss(second) <= metric.scale.loss(first)

"""Choosing the decision threshold on dev, and scoring it on rows that did not choose it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from orthogon.analysis.goal.rows import ALL, own_outcomes
from orthogon.data.dataset import Dataset
from orthogon.data.quantities import parse_rate
from orthogon.data.splitting import folds
from orthogon.errors import InputError
from orthogon.stats.estimate import Estimate
from orthogon.stats.limits import Limit
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Outcomes
from orthogon.stats.threshold import best_threshold, cross_fitted, decided

type Asked = float | Literal["best", "given"] | None

_FOLDS = 5


@dataclass(frozen=True)
class Threshold:
    """Rows whose probability of the positive class is at least `value` are called positive.

    Attributes:
        applied: Whether the scores beside it use it. Otherwise it is a suggestion.
        meets_limits: Whether it meets, on dev, every limit that a threshold can move.
            None for a threshold that the user gave.
        on_dev: Each metric on the rows that chose it, and so flattered.
        expected: Each metric with every fold of dev decided by the other folds' threshold.
    """

    value: float
    applied: bool
    meets_limits: bool | None
    on_dev: dict[str, float]
    expected: dict[str, Estimate | None]


def parse_threshold(written: str | float | None, goal: Metric, limits: Sequence[Limit]) -> Asked:
    """What `--threshold` asks for."""
    word = str(written).strip().casefold()
    if written is None or word == "given":
        return None if written is None else "given"
    if word.isalpha() and word != "best":
        raise InputError(f"--threshold is {written!r}. Write best, given, or a probability.")
    if word != "best":
        return parse_rate(written, "--threshold")
    if not (goal.moves_with_threshold or any(limit.moves_with_threshold for limit in limits)):
        raise InputError(f"No threshold changes {goal.scale.name}. Give another --metric first.")
    return "best"


def threshold_for(
    dataset: Dataset,
    asked: Asked,
    split: str,
    metrics: Mapping[str, Metric],
    limits: Sequence[Limit],
    seed: int,
) -> tuple[Threshold | None, Outcomes | None]:
    """The threshold asked for, or one to suggest if it could move a limit.

    For `best`, the outcomes are those of dev freed of the choice. `split` is the one judged.
    """
    if asked == "given" or (asked is None and not any(x.moves_with_threshold for x in limits)):
        return None, None
    if why := obstacle(dataset, ALL if isinstance(asked, float) else split):
        if asked is None:
            return None, None
        raise InputError(f"--threshold {why}. Leave it out.")
    if isinstance(asked, float):
        return Threshold(asked, True, None, {}, {}), None
    value, honest = chosen_on_dev(dataset, next(iter(metrics.values())), limits, seed)
    chosen = decided(honest, value)
    moved = [(x, x.metric) for x in limits if x.metric and x.moves_with_threshold]
    shown = {**metrics, **{limit.name: metric for limit, metric in moved}}
    threshold = Threshold(
        value,
        applied=asked == "best",
        meets_limits=all(limit.allows(metric.value(chosen)) for limit, metric in moved),
        on_dev={name: metric.value(chosen) for name, metric in shown.items()},
        expected={name: metric.estimate(honest, seed) for name, metric in shown.items()},
    )
    return threshold, honest if threshold.applied else None


def obstacle(dataset: Dataset, split: str) -> str | None:
    """Why no threshold can be chosen for the rows of this split, if none can."""
    chances = dataset.predictions.probabilities if dataset.predictions else None
    if len(dataset.classes) != 2:
        return f"is for two classes, and {dataset.name} has {len(dataset.classes)}"
    if chances is None:
        return f"needs probabilities, and {dataset.name} has none"
    if blank := np.count_nonzero(np.isnan(chances[dataset.predicted, 0])):
        return f"needs probabilities, and {blank:,} predictions in {dataset.name} have none"
    if split not in (ALL, "dev"):
        return f"is chosen on dev, and {dataset.name} scores no dev rows"
    return None


def chosen_on_dev(
    dataset: Dataset, goal: Metric, limits: Sequence[Limit], seed: int
) -> tuple[float, Outcomes]:
    """The best threshold, and dev with each fold decided by the best one for the other folds."""
    rows = dataset.rows("dev")
    rows = rows[dataset.predicted[rows]]
    dev = own_outcomes(dataset, rows)
    parts = [np.searchsorted(rows, fold) for fold in folds(dataset, rows, _FOLDS, seed)]
    return best_threshold(goal, limits, dev), cross_fitted(goal, limits, dev, parts)

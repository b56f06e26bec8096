"""Choosing the decision threshold on dev, and scoring it on rows that did not choose it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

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


def threshold_for(
    dataset: Dataset,
    asked: str | float | None,
    split: str,
    metrics: Mapping[str, Metric],
    limits: Sequence[Limit],
    seed: int,
) -> tuple[Threshold | None, Outcomes | None]:
    """The threshold asked for, or one to suggest if it could move a limit.

    For `best`, the outcomes are those of dev freed of the choice. `split` is the one judged.
    """
    is_best = str(asked).strip().casefold() == "best"
    movable = any(_is_movable(limit.metric) for limit in limits)
    obstacle = _obstacle(dataset, split if is_best or asked is None else ALL)
    if asked is None:
        is_offered = movable and not obstacle
        return (_best(dataset, metrics, limits, seed)[0] if is_offered else None), None
    if obstacle:
        raise InputError(f"--threshold {obstacle}. Leave it out.")
    if not is_best:
        return Threshold(parse_rate(asked, "--threshold"), True, None, {}, {}), None
    name, goal = next(iter(metrics.items()))
    if not movable and not _is_movable(goal):
        raise InputError(f"No threshold changes {name}. Give another --metric first.")
    threshold, honest = _best(dataset, metrics, limits, seed)
    return replace(threshold, applied=True), honest


def _obstacle(dataset: Dataset, split: str) -> str | None:
    """Why no threshold can be set, if none can."""
    chances = dataset.predictions.probabilities if dataset.predictions else None
    if len(dataset.classes) != 2:
        return f"is for two classes, and {dataset.name} has {len(dataset.classes)}"
    if chances is None:
        return f"needs probabilities, and {dataset.name} has none"
    if blank := np.count_nonzero(np.isnan(chances[dataset.predicted, 0])):
        return f"needs probabilities, and {blank:,} predictions in {dataset.name} have none"
    return (
        None
        if split in (ALL, "dev")
        else f"is chosen on dev, and {dataset.name} scores no dev rows"
    )


def _best(
    dataset: Dataset, metrics: Mapping[str, Metric], limits: Sequence[Limit], seed: int
) -> tuple[Threshold, Outcomes]:
    rows = dataset.rows("dev")
    rows = rows[dataset.predicted[rows]]
    dev = own_outcomes(dataset, rows)
    parts = [np.searchsorted(rows, fold) for fold in folds(dataset, rows, _FOLDS, seed)]
    goal = next(iter(metrics.values()))
    moved = [
        (limit, limit.metric) for limit in limits if limit.metric and _is_movable(limit.metric)
    ]
    shown = {**metrics, **{limit.name: metric for limit, metric in moved}}
    value = best_threshold(goal, limits, dev)
    chosen = decided(dev, value)
    honest = cross_fitted(goal, limits, dev, parts)
    threshold = Threshold(
        value,
        applied=False,
        meets_limits=all(limit.allows(metric.value(chosen)) for limit, metric in moved),
        on_dev={name: metric.value(chosen) for name, metric in shown.items()},
        expected={name: metric.estimate(honest, seed) for name, metric in shown.items()},
    )
    return threshold, honest


def _is_movable(metric: Metric | None) -> bool:
    """Whether a threshold changes the metric."""
    return metric is not None and not metric.needs_probabilities

"""The rows on which a model's own predictions are judged."""

from collections.abc import Iterable

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.roles import SPLITS
from orthogon.errors import InputError
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Array, Outcomes

ALL = "all"
_UNSEEN_FIRST = (ALL, "dev", "test", "live", "train-dev", "train")


def scored_rows(dataset: Dataset) -> dict[str, Array]:
    """The rows of each split in which any row has a prediction; or all, if there are no splits."""
    if dataset.splits is None:
        return {ALL: np.arange(len(dataset))}
    predicted = dataset.predicted
    found = {str(split): dataset.rows(split) for split in SPLITS}
    found = {split: rows for split, rows in found.items() if predicted[rows].any()}
    if not found:
        raise InputError(
            f"No row of {dataset.name} has a label, a split and a prediction. Add them."
        )
    return found


def deciding_split(splits: Iterable[str]) -> str:
    """Dev, or else the split that is most like it."""
    return min(splits, key=_UNSEEN_FIRST.index)


def cautions(dataset: Dataset, split: str) -> list[str]:
    """Why the rows of this split may mislead about real use."""
    if split == "train":
        return ["Only training rows have predictions, so these scores flatter the model."]
    if split == ALL and dataset.is_target is not None and not dataset.is_target.all():
        return [
            "With no split column, source rows are scored along with the target's. "
            f"To see them apart, give --by {dataset.roles.target}."
        ]
    return []


def own_outcomes(dataset: Dataset, rows: Array, metrics: Iterable[Metric | None] = ()) -> Outcomes:
    """The outcomes of those of these ascending rows that have a prediction."""
    said, predicted = dataset.predictions, dataset.predicted
    if said is None or not predicted.any():
        raise InputError(f"No row of {dataset.name} has both a label and a prediction. Add them.")
    if len(rows) == len(dataset) and predicted.all():  # Copying would cost more than scoring.
        given = dataset.weights, dataset.groups, dataset.regions, dataset.times
        outcomes = Outcomes(dataset.truth, said, len(dataset.classes), dataset.positive, *given)
    else:
        rows = rows[predicted[rows]]
        outcomes = dataset.outcomes(rows, said.take(rows))
    if any(metric and metric.needs_probabilities for metric in metrics):
        _refuse_blank_probabilities(dataset, rows)
    return outcomes


def _refuse_blank_probabilities(dataset: Dataset, rows: Array) -> None:
    if dataset.predictions and dataset.predictions.probabilities is not None:
        blank = rows[np.isnan(dataset.predictions.probabilities[rows, 0])]
        _refuse(dataset, blank, "have a prediction but no probability")


def refuse_blank_predictions(dataset: Dataset, rows: Array) -> None:
    """A model that skips its hard rows must not pass a limit or beat another by that."""
    _refuse(dataset, rows[~dataset.predicted[rows]], "have no prediction")


def _refuse(dataset: Dataset, rows: Array, fault: str) -> None:
    if len(rows):
        raise InputError(
            f"In {dataset.name}, {len(rows):,} of the rows to be judged {fault}, the first "
            f"being row {dataset.positions[rows[0]] + 1:,}. Fill them in, or remove those rows."
        )

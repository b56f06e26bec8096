"""The label audit: which labels are judged wrong, and whether they matter."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from orthogon.analysis.examples import Example, examples
from orthogon.analysis.finding import Skipped
from orthogon.analysis.suspects.doubts import Doubts, doubts
from orthogon.analysis.suspects.queue import Queue
from orthogon.analysis.suspects.stakes import share_of_error
from orthogon.data.dataset import Dataset
from orthogon.stats.estimate import Estimate
from orthogon.stats.outcomes import Array, Outcomes, Predictions
from orthogon.stats.words import count

_EXAMPLES = 12
_LEAST_TO_MATTER = 0.005

# Ascending rows, and out-of-sample predictions for exactly those.
Said = tuple[Array, Predictions]


@dataclass(frozen=True)
class LabelAudit:
    """Suspect labels. They are a queue for people, and change no reported error.

    Attributes:
        judged: How many labels were looked at.
        share_of_error: The share of the model's dev mistakes that are the label's fault.
        error_from_labels: The same in points of dev error.
        matters: Whether that is sure and large enough to advise `fix-labels`.
    """

    suspects: Queue
    judged: int
    share_of_error: Estimate | None
    error_from_labels: Estimate | None
    matters: bool
    skipped: list[Skipped]
    examples: list[Example] = field(metadata={"json": "omit"})


def audit_labels(dataset: Dataset, dev: Said | None, judges: Sequence[Said]) -> LabelAudit:
    """Judge labels by each of `judges`, on rows apart, and their part in the error of `dev`."""
    verdicts = [(rows, _doubts(dataset, rows, said)) for rows, said in judges]
    found = [(rows, each) for rows, each in verdicts if isinstance(each, Doubts)]
    rows, suggested, scores = _flagged(found)
    share, error = _stakes(dataset, dev, found) if dev else (None, None)
    return LabelAudit(
        Queue.of(dataset, dataset.ids.gather(rows), dataset.truth[rows], suggested, scores),
        sum(len(rows) for rows, _ in found),
        share,
        error,
        bool(len(rows) and error and error.low > 0 and error.value >= _LEAST_TO_MATTER),
        [each for _, each in verdicts if isinstance(each, Skipped)],
        examples(dataset, rows[:_EXAMPLES], suggested[:_EXAMPLES]),
    )


def _outcomes(dataset: Dataset, rows: Array, said: Predictions) -> Outcomes:
    if len(rows) < len(dataset):
        return dataset.outcomes(rows, said)
    given = dataset.positive, dataset.weights, dataset.groups
    return Outcomes(dataset.truth, said, len(dataset.classes), *given, times=dataset.times)


def _doubts(dataset: Dataset, rows: Array, said: Predictions) -> Doubts | Skipped:
    if said.probabilities is None or len(dataset.classes) < 2:
        return Skipped("labels", "Judging labels needs two or more classes, and probabilities.")
    weak = (
        f"On {count(len(rows), 'row')}, the model is not sure enough, or the rows too few, "
        "to tell a wrong label from a hard row."
    )
    is_derived = said is dataset.predictions and dataset.roles.prediction is None
    found = doubts(_outcomes(dataset, rows, said), is_most_probable=is_derived)
    return found or Skipped("labels", weak)


def _flagged(found: Sequence[tuple[Array, Doubts]]) -> tuple[Array, Array, Array]:
    nothing = np.zeros(0, int)
    parts = [(nothing, nothing, np.zeros(0))] + [
        (
            rows[each.rows[: each.flagged]],
            each.suggested[: each.flagged],
            each.chances[: each.flagged],
        )
        for rows, each in found
    ]
    rows, suggested, scores = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(-scores, kind="stable")
    return rows[order], suggested[order], scores[order]


def _stakes(
    dataset: Dataset, dev: Said, found: Sequence[tuple[Array, Doubts]]
) -> tuple[Estimate | None, Estimate | None]:
    """The labels' share of dev error and that error, by the first judge that has seen dev."""
    outcomes = _outcomes(dataset, dev[0], Predictions(dev[1].values))
    for rows, each in found:
        places = each.rows
        if rows is not dev[0]:
            in_dev = np.full(len(dataset), -1)
            in_dev[dev[0]] = np.arange(len(dev[0]))
            if (in_dev[rows] < 0).all():
                continue
            places = in_dev[rows[each.rows]]
        share = share_of_error(each, places, outcomes)
        if share is None or outcomes.weights is None:
            return share, share and share.scaled(share.n / len(outcomes))
        differs = outcomes.truth != dev[1].values
        return share, share.scaled(float(np.average(differs, weights=outcomes.weights)))
    return None, None

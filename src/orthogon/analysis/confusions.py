"""The pairs of classes whose confusion costs most."""

from dataclasses import dataclass, replace

import numpy as np

from orthogon.analysis.examples import Example, examples
from orthogon.data.dataset import Dataset
from orthogon.stats.estimate import Estimate
from orthogon.stats.losses import Cost
from orthogon.stats.metrics import Metric, get_metric
from orthogon.stats.outcomes import Array, Outcomes, Predictions

_MOST = 5
_EXAMPLES = 4


@dataclass(frozen=True)
class Confusion:
    """Rows of one class that the model gives to another.

    Attributes:
        rate: Their share of the rows with that label.
        share: Their share of all mistakes, or of all costs.
        ceiling: How far the error, or the cost, would fall without them.
    """

    label: object
    prediction: object
    rows: int
    rate: float
    share: float
    ceiling: Estimate | None
    examples: list[Example]


def confusion_metric(metric: Metric) -> Metric:
    """What confusions are priced in: the user's costs if there are any, else error."""
    return metric if isinstance(metric, Cost) else get_metric("error")


def costly_confusions(
    dataset: Dataset, rows: Array, outcomes: Outcomes, metric: Metric, tally: Outcomes | None = None
) -> list[Confusion]:
    """The dearest confusions among the outcomes of these rows. Regression has none.

    If the rows are a sample, they give the examples, and a `tally` of all rows the figures.
    """
    if not outcomes.n_classes:
        return []
    metric, counted = confusion_metric(metric), tally or outcomes
    truth, said = counted.truth, counted.predictions.values
    sizes = np.ones(len(counted)) if counted.counts is None else counted.counts
    costs = metric.row_losses(counted) * (1.0 if counted.weights is None else counted.weights)
    wrong = np.flatnonzero(truth != said)
    pairs = truth[wrong].astype(np.int64) * outcomes.n_classes + said[wrong]
    cells = np.unique(pairs, return_inverse=True)[1]
    totals = np.bincount(cells, costs[wrong])

    def confusion(cell: int) -> Confusion:
        members = wrong[cells == cell]
        label, answer, alone = truth[members[0]], said[members[0]], truth.copy()
        alone[members] = answer
        shown = rows[(outcomes.truth == label) & (outcomes.predictions.values == answer)][
            :_EXAMPLES
        ]
        return Confusion(
            dataset.class_values[label],
            dataset.class_values[answer],
            round(sizes[members].sum()),
            float(sizes[members].sum() / (sizes @ (truth == label))),
            float(totals[cell] / totals.sum()),
            metric.estimate(replace(counted, predictions=Predictions(alone))),
            examples(dataset, shown, np.full(len(shown), answer)),
        )

    return [confusion(c) for c in np.argsort(-totals, kind="stable")[:_MOST] if totals[c] > 0]

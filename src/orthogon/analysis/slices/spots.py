"""A model's weak spots on some rows: its slices and its confusions, with examples."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from orthogon.analysis.confusions import Confusion, confusion_metric, costly_confusions
from orthogon.analysis.examples import examples
from orthogon.analysis.finding import Skipped
from orthogon.analysis.slices.borderline import are_borderline
from orthogon.analysis.slices.columns import readable_columns
from orthogon.analysis.slices.ranking import Slice, find_slices
from orthogon.data.dataset import Dataset
from orthogon.stats.estimate import Estimate
from orthogon.stats.metrics import Metric, default_metric
from orthogon.stats.outcomes import Array, Predictions
from orthogon.stats.scale import Scale

# The metrics that follow from one loss a row, so that a slice has a part in them.
_BY_ROW = ("error", "cost", "log-loss", "brier", "mae", "mse", "rmse", "mape")
_EXAMPLES = 4


@dataclass(frozen=True)
class WeakSpots:
    """Where the errors gather. `error` is that of all the rows, in the metric named."""

    metric: str
    error: Estimate | None
    slices: list[Slice]
    confusions: list[Confusion]
    skipped: list[Skipped]
    scale: Scale = field(metadata={"json": "omit"})
    confusion_scale: Scale = field(metadata={"json": "omit"})

    @property
    def leads(self) -> list[Slice]:
        """The slices to start from: those that are not borderline."""
        return [each for each in self.slices if not each.borderline]


def weak_spots(
    dataset: Dataset,
    rows: Array,
    predictions: Predictions,
    metric: Metric,
    seed: int = 0,
    exclude: Collection[str] = (),
) -> WeakSpots:
    """Slice the predictions made for exactly these rows.

    A metric that is no mean over rows, such as F1, gives way to error or RMSE.
    """
    if metric.scale.name not in _BY_ROW or dataset.regions is not None:
        metric = default_metric(len(dataset.classes))
    said = predictions if metric.needs_probabilities else Predictions(predictions.values)
    outcomes = dataset.outcomes(rows, said)
    frame, losses = readable_columns(dataset, rows, exclude), metric.row_losses(outcomes)
    found = find_slices(
        frame,
        losses,
        weights=outcomes.weights,
        groups=outcomes.groups,
        times=outcomes.times,
        seed=seed,
        measure=lambda members: metric.estimate(outcomes.take(members)),
    )

    borderline = are_borderline(found, frame, replace(outcomes, predictions=predictions), losses)

    def shown(each: Slice, is_borderline: bool) -> Slice:
        worst = each.members[np.argsort(-losses[each.members], kind="stable")[:_EXAMPLES]]
        columns = [condition.column for condition in each.conditions]
        some = examples(dataset, rows[worst], said.values[worst], columns)
        return replace(each, borderline=is_borderline, examples=some)

    lack = Skipped("slices", f"{dataset.name} has no features or metadata to slice by.")
    return WeakSpots(
        metric.scale.name,
        metric.estimate(outcomes),
        list(map(shown, found, borderline, strict=True)),
        costly_confusions(dataset, rows, outcomes, metric),
        [] if frame.width else [lack],
        metric.scale,
        confusion_metric(metric).scale,
    )

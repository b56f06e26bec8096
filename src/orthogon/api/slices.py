"""The `slices` command."""

from dataclasses import dataclass
from typing import Unpack

from orthogon.analysis.goal import aim
from orthogon.analysis.goal.costs import Costs
from orthogon.analysis.goal.rows import own_outcomes
from orthogon.analysis.slices import WeakSpots, weak_spots
from orthogon.analysis.slices.clusters import with_clusters
from orthogon.api.command import command
from orthogon.api.loading import load_any
from orthogon.api.marks import with_corrections
from orthogon.api.options import Texts
from orthogon.api.result import Result
from orthogon.data.names import find_column
from orthogon.data.roles import Columns, Source, with_metric
from orthogon.errors import InputError
from orthogon.report.page import Page
from orthogon.report.views.slices import slices_page


@dataclass(frozen=True, repr=False)
class SlicesResult(Result, WeakSpots):
    """The slices of dev where a model does worse, and its costliest confusions."""

    notes: list[str]

    def page(self) -> Page:
        return slices_page(self, self.notes)


@command
def slices(
    data: Source = None,
    y: Source = None,
    *,
    metric: str | None = None,
    cost: Costs = None,
    exclude: Texts | None = None,
    encoder: str | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> SlicesResult:
    """Find where a model's errors on dev gather, and what fixing each place is worth.

    Args:
        data: A table of labels and predictions, with features or metadata to slice by.
        metric: error, log-loss, brier, mae, mape, mse or rmse. Others give way to error or rmse.
        exclude: A column not to slice by, such as one computed from the errors. Repeatable.
        encoder: A pretrained model, by Hugging Face name or folder, whose clusters are sliced too.

    >>> device = ["phone", "laptop", "tablet", "laptop"] * 50
    >>> table = {"device": device, "label": [0, 1] * 100, "prediction": [1, 1, 0, 1] * 50}
    >>> worst = slices(table).slices[0]
    >>> worst.text, worst.rows, worst.ceiling.value
    ("device is 'phone'", 50, 0.25)
    """
    given, census = load_any(data, y, with_metric(columns, metric))
    dataset, goal = aim(with_corrections(given), metric, cost=cost)
    if dataset.predictions is None:
        raise InputError(
            f"{dataset.name} has no predictions. Name their column with --prediction or "
            "--probability, or run diagnose to train a model."
        )
    rows = dataset.rows("dev")
    rows = rows[dataset.predicted[rows]]
    if not len(rows):
        raise InputError(
            f"{dataset.name} has no dev rows with a prediction. Slices guide the next change, "
            "so they are taken from dev and never from test. Mark some rows as dev."
        )
    named = [exclude] if isinstance(exclude, str) else exclude or []
    barred = [find_column(dataset.frame, name, dataset.name) for name in named]
    dataset = with_clusters(dataset, rows, encoder, seed)
    said = own_outcomes(dataset, rows, [goal]).predictions
    spots, notes = weak_spots(dataset, rows, said, goal, seed, barred), list(dataset.notes)
    if census:
        from orthogon.analysis.large.slices import confirmed

        spots, more = confirmed(census, dataset, rows, spots, goal)
        notes += more
    if spots.metric != goal.scale.name:
        notes.append(f"Slices show {spots.metric}, as {goal.scale.name} is not a mean over rows.")
    return SlicesResult(**vars(spots), notes=notes)

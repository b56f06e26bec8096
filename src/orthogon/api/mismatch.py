"""`mismatch`: why dev is worse than train-dev."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from orthogon.analysis.goal import MetricChoice, aim
from orthogon.analysis.goal.costs import Costs
from orthogon.analysis.mismatch import FEWEST_ROWS, Mismatch, divisible, explain_mismatch, has_label
from orthogon.api.command import command
from orthogon.api.diagnose import with_model
from orthogon.api.loading import load_any
from orthogon.api.marks import with_corrections
from orthogon.api.options import Amount
from orthogon.api.result import Result
from orthogon.data.dataset import NO_SPLIT, Dataset
from orthogon.data.quantities import parse_duration
from orthogon.data.roles import SPLITS, Columns, Source, with_metric
from orthogon.errors import InputError
from orthogon.learn.builtin import default_learner
from orthogon.learn.encoders.embedding import with_encoder
from orthogon.learn.runner import Runner
from orthogon.report.page import Page
from orthogon.report.views.mismatch import mismatch_page
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Array
from orthogon.strategy.baseline import fit_baseline
from orthogon.strategy.designs import carved, held_out
from orthogon.strategy.examination import with_splits
from orthogon.strategy.lab import Lab
from orthogon.strategy.problem import Design, Fold, Problem, Terms
from orthogon.strategy.request import Request
from orthogon.strategy.subject import predicted_by, without_test


@dataclass(frozen=True, repr=False)
class MismatchResult(Result, Mismatch):
    """The gap from unseen source rows to target rows, its parts, and the columns behind them."""

    notes: list[str]

    def page(self) -> Page:
        return mismatch_page(self, self.notes)


@command
def mismatch(
    data: Source = None,
    y: Source = None,
    *,
    model: object = None,
    metric: MetricChoice | None = None,
    cost: Costs = None,
    encoder: str | None = None,
    budget: Amount = "10s",
    jobs: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> MismatchResult:
    """Say why a model does worse on the target: class shares, inputs, or a changed relation.

    Args:
        data: Source and target rows, told apart by split or --target. Target labels may be blank.
        metric: The metric whose gap is divided. Default: error, or rmse for regression.
        encoder: A pretrained model, by Hugging Face name or folder, that compares the sides.

    >>> night = [0, 0, 0, 1] * 100 + [0, 1, 1, 1] * 100
    >>> rows = {"night": night, "label": [0] * 200 + [1] * 400 + [0] * 200}
    >>> rows["prediction"] = [abs(y - dark) for y, dark in zip(rows["label"], night)]
    >>> found = mismatch(rows | {"split": ["train-dev"] * 400 + ["dev"] * 400})
    >>> round(found.gap.value, 2), found.columns[0].column
    (0.5, 'night')
    """
    given, census = load_any(data, y, with_metric(columns, metric), needs_label=False)
    dataset, goal = aim(given, metric, cost=cost)
    if dataset.roles.label is None or not has_label(dataset).any():
        raise InputError(f"{dataset.name} has no labels. The source needs them: give --label.")
    if dataset.splits is None and dataset.is_target is None:
        raise InputError(
            f"Nothing in {dataset.name} says which rows are like real use. "
            "Give --target COLUMN=VALUE, a split column, or --train FILE --dev FILE."
        )
    request = Request(budget=parse_duration(budget), jobs=jobs, terms=Terms(seed))
    request = with_model(request, model, dataset)
    if dataset.predictions is not None and model is not None:
        raise InputError(f"{dataset.name} holds predictions, so --model would not be used.")
    if request.predictor:
        dataset = predicted_by(request.predictor, dataset, dataset.rows("train-dev", "dev"))
    dataset = with_corrections(dataset) if dataset.predictions else _trained(dataset, goal, request)
    if encoder is not None:
        dataset = with_encoder(dataset.take(dataset.rows("train-dev", "dev")), encoder)
    ends, notes = None, list(dataset.notes)
    if census and given.predictions:
        from orthogon.analysis.large.scores import full_sides

        ends, note = full_sides(census, divisible(goal, dataset))
        notes.append(note)
    found = explain_mismatch(dataset, *_sides(dataset), goal, seed, ends)
    if found is None:
        raise InputError(
            f"{goal.scale.name} cannot be measured on both sides of {dataset.name}. Each needs "
            f"{FEWEST_ROWS} rows with predictions, and every class that the metric is about."
        )
    return MismatchResult(**vars(found), notes=notes)


def _sides(dataset: Dataset) -> tuple[Array, Array]:
    """Train-dev and dev; or, failing train-dev, the source and target rows within dev."""
    source, target = dataset.rows("train-dev"), dataset.rows("dev")
    if dataset.is_target is not None:
        source = np.union1d(source, target[~dataset.is_target[target]])
        source, target = source[~dataset.is_target[source]], target[dataset.is_target[target]]
    if not len(source):
        raise InputError(
            f"{dataset.name} has no train-dev rows. Hold some source rows out of training and "
            "predict them too: on training rows, variance would pass for mismatch."
        )
    return source, target


def _trained(dataset: Dataset, metric: Metric, request: Request) -> Dataset:
    """The rows outside test, with the answers of a model that was trained on the source."""
    seed, known = request.terms.seed, has_label(dataset)
    if dataset.splits is None:
        dataset = with_target_splits(dataset, seed)
    dataset = with_corrections(dataset)
    assert dataset.splits is not None
    is_dev = dataset.splits == SPLITS.index("dev")
    dataset = without_test(
        replace(dataset, splits=np.where(known | is_dev, dataset.splits, NO_SPLIT))
    )
    if not len(dataset.rows("train-dev")):
        dataset = carved(dataset, "train-dev", seed)
    if min(len(dataset.rows("train")), len(dataset.rows("train-dev"))) < 2:
        raise InputError(
            f"{dataset.name} has no predictions, and too few labelled rows to train on."
        )
    # The target may have no labels, so the baseline is judged on train-dev while it grows.
    design = Design((Fold(held_out(dataset, seed).train, dataset.rows("train-dev")),))
    learner = request.learner or default_learner(dataset.take(design.train))
    lab = Lab(Runner(dataset, request.budget, request.jobs), seed, keep=True)
    baseline = (
        fit_baseline(Problem(dataset, metric, learner, design), lab) if request.budget else None
    )
    predictor = baseline and lab.predictor(baseline.option, baseline.problem.design)
    if not baseline or not predictor:
        raise InputError("No model could be trained in time. Raise --budget, or give predictions.")
    note = f"No predictions were given, so a model ({learner.name}) was trained."
    dataset = replace(dataset, notes=(*dataset.notes, note, *baseline.notes))
    return predicted_by(predictor, dataset, dataset.rows("train-dev", "dev"))


def with_target_splits(dataset: Dataset, seed: int) -> Dataset:
    """Labelled rows fall as in `diagnose`, so that its test rows stay unread."""
    assert dataset.is_target is not None
    known = has_label(dataset)
    splits = np.where(dataset.is_target, SPLITS.index("dev"), SPLITS.index("train"))
    if (known & dataset.is_target).sum() >= FEWEST_ROWS:
        splits[known] = with_splits(dataset.take(np.flatnonzero(known)), seed).splits
    return replace(dataset, splits=splits)

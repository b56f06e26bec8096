"""`orthogon train`: one model, with the knobs set as asked."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np

from orthogon.analysis.goal import MetricChoice, aim, meaning
from orthogon.analysis.goal.costs import Costs
from orthogon.api.command import command
from orthogon.api.command_words import goal_words, reading_words
from orthogon.api.marks import with_corrections
from orthogon.api.options import Amount, Levels, Over, Place
from orthogon.api.recording import check_ledger
from orthogon.api.report import Report, report_on
from orthogon.api.several import for_each_label
from orthogon.data.load import load
from orthogon.data.quantities import best_level, parse_duration, parse_gain
from orthogon.data.roles import Columns, Source, with_metric
from orthogon.learn.choice import chosen_learner
from orthogon.learn.encoders.embedding import with_encoder
from orthogon.learn.nets.history import Epoch
from orthogon.learn.nets.learner import FittedNet, Net
from orthogon.learn.saved.folder import claim, files_of, write
from orthogon.learn.saved.model import Model
from orthogon.report.page import Page
from orthogon.report.views.train import train_page
from orthogon.strategy.designs import design_for, held_out
from orthogon.strategy.examination import untrained
from orthogon.strategy.problem import Terms
from orthogon.strategy.request import Request
from orthogon.strategy.training import folded, learned_from, trained

_NO_LIMIT = 1e6


@dataclass(frozen=True, repr=False, kw_only=True)
class TrainResult(Report):
    """The diagnosis of the model, which is `trained`. `history` and `kept_epoch` are a net's."""

    settings: dict[str, Any]
    trained_on: int
    history: list[Epoch]
    kept_epoch: int | None
    out: str | None
    trained: Model = field(metadata={"json": "omit"})

    def page(self) -> Page:
        page = super().page()
        return train_page(page, self.trained_on, self.out, self.history, self.kept_epoch)


@command
@for_each_label
def train(
    data: Source = None,
    y: Source = None,
    *,
    out: Place | None = None,
    set: str | Sequence[str] | Mapping[str, Any] | None = None,
    folds: int | None = None,
    encoder: str | None = None,
    metric: MetricChoice | None = None,
    cost: Costs = None,
    by: str | None = None,
    over: Over | None = None,
    human: Levels | None = None,
    budget: Amount | None = None,
    min_gain: Amount | None = None,
    open_test: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> TrainResult:
    """Train one model, diagnose it, and save it.

    Args:
        data: A table, or a folder of images or audio.
        out: The folder to save the model in.
        set: KNOB=VALUE, repeatable. learner= takes linear, boosting, forest, mlp, net or convnet.
        folds: Score by k-fold cross-validation, and train the saved model on all rows outside test.
        budget: The wall-clock limit for training. A net stops after its last whole epoch.

    >>> table = {"x": [n / 7 for n in range(60)], "label": ["low"] * 30 + ["high"] * 30}
    >>> result = train(table, set=["learner=linear", "alpha=0.01"])
    >>> result.settings, result.trained.predict({"x": [8.0]}).tolist()
    ({'alpha': 0.01}, ['high'])
    """
    check_ledger()
    if out is not None:
        claim(out)
    loaded = with_encoder(load(data, y, **with_metric(columns, metric)), encoder)
    given, goal = aim(loaded, metric, cost=cost, by=by, over=over)
    request = Request(
        floor=best_level(human, goal.scale, "--human"),
        budget=_NO_LIMIT if budget is None else parse_duration(budget),
        # Workers are slow to start, so they are for folds and for trials that may be stopped.
        jobs=jobs or (None if folds or scheduler or budget is not None else 1),
        open_test=open_test,
        keep=True,
        corrected=with_corrections,
        terms=Terms(
            seed,
            reading=reading_words(data, given, columns),
            goal=goal_words(metric, cost, by, over),
            min_gain=parse_gain(min_gain, goal.scale),
        ),
    )
    subject = untrained(given, request)
    rows, learner = subject.dataset, chosen_learner(set, subject.dataset)
    if folds is not None:
        design = folded(subject, folds, seed)
    elif isinstance(learner, Net) and budget is not None and not scheduler:
        # One net may take the whole budget, as it stops by itself when that ends.
        learner = replace(learner, deadline=time.time() + request.budget)
        design, request = held_out(rows, seed), replace(request, jobs=1)
    else:
        design = design_for(rows, given, seed)
    request = replace(request, learner=learner)
    subject = trained(replace(subject, name=learner.name), given, goal, design, request)
    predictor, settings = subject.predictor, dict(learner.settings)
    assert predictor is not None
    rows = rows.take(np.sort(learned_from(design).train))
    model = Model.of(predictor, rows, {"learner": learner.name, "settings": settings, "seed": seed})
    if out is not None:
        write(files_of(model), out)
    net = predictor if isinstance(predictor, FittedNet) else None
    return TrainResult(
        **vars(report_on("train", subject, goal, request, meaning(cost, by, over))),
        settings=settings,
        trained_on=len(rows),
        history=net.history if net else [],
        kept_epoch=net.kept_epoch if net else None,
        out=None if out is None else str(out),
        trained=model,
    )

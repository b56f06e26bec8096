"""`orthogon improve`: carry out the advice, one verified step at a time."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from orthogon.analysis.goal import MetricChoice, Scoring, aim, meaning
from orthogon.analysis.goal.costs import Costs
from orthogon.api.command import command, current_project
from orthogon.api.command_words import goal_words, reading_words
from orthogon.api.diagnose import with_model
from orthogon.api.marks import with_corrections
from orthogon.api.options import Amount, Levels, Over, Place, Texts
from orthogon.api.recording import check_ledger, record_run
from orthogon.api.result import Result
from orthogon.data.load import load
from orthogon.data.quantities import best_level, parse_duration, parse_gain
from orthogon.data.roles import Columns, Source, with_metric
from orthogon.errors import InputError
from orthogon.learn.encoders.embedding import with_encoder
from orthogon.learn.runner import Runner
from orthogon.learn.saved.facts import FACTS
from orthogon.learn.saved.folder import claim
from orthogon.report.page import Page
from orthogon.report.views.improve import improve_page
from orthogon.strategy.designs import is_exchangeable
from orthogon.strategy.improve.account import Account, account_of
from orthogon.strategy.improve.run import Run
from orthogon.strategy.improve.setup import start, subject_for
from orthogon.strategy.problem import Terms
from orthogon.strategy.request import Request


@dataclass(frozen=True, repr=False)
class ImproveResult(Result, Account):
    """What `improve` tried and kept. `trained` is the model."""

    @property
    def failed(self) -> bool:
        return not all(limit.met for limit in self.limits)

    def page(self) -> Page:
        return improve_page(self)


@command
def improve(
    data: Source = None,
    y: Source = None,
    *,
    out: Place | None = None,
    model: object = None,
    encoder: str | None = None,
    metric: MetricChoice | None = None,
    require: Texts | None = None,
    cost: Costs = None,
    by: str | None = None,
    over: Over | None = None,
    human: Levels | None = None,
    budget: Amount = "30s",
    min_gain: Amount | None = None,
    open_test: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> ImproveResult:
    """Try remedies, keep each only on a paired gain, then blend and refit.

    Args:
        data: A table, or a folder of images or audio.
        out: The model's folder. It always holds the best so far, and a rerun resumes from it.
        model: Where to start: FILE.py:NAME of an estimator or a function, or a built-in learner.
        require: A limit such as 'recall>=0.9', 'latency_ms<20' or 'size_mb<5'. Repeatable.
        budget: The wall-clock limit for all of it.
        min_gain: The least gain worth working for. Below it, more data is not advised.

    >>> table = {"x": [n % 2 + n / 999 for n in range(40)], "label": ["even", "odd"] * 20}
    >>> result = improve(table, model="linear", budget="10m", jobs=1)
    >>> result.after.value, result.stopped, result.trained.predict({"x": [1.0]}).tolist()
    (0.0, 'no-gain', ['odd'])
    """
    deadline = time.time() + parse_duration(budget)
    check_ledger()
    if out is not None:
        claim(out)
    loaded = load(data, y, **with_metric(columns, metric))
    given, goal = aim(loaded, metric, cost=cost, by=by, over=over)
    if encoder is not None:
        # Embeddings are made once and cached, so the budget is for what follows.
        given, deadline = with_encoder(given, encoder), time.time() + parse_duration(budget)
    limits = Scoring.of(given, cost, by, over).limits(require, FACTS)
    terms = Terms(
        seed,
        reading=reading_words(data, given, columns),
        goal=goal_words(metric, cost, by, over),
        min_gain=parse_gain(min_gain, goal.scale),
    )
    floor = best_level(human, goal.scale, "--human")
    request = Request(floor=floor, open_test=open_test, terms=terms, corrected=with_corrections)
    request = with_model(request, model, given)
    if request.predictor and not request.learner:
        raise InputError("The model can only predict. Give one that can be trained again.")
    subject = subject_for(given, request, needs_test=open_test or current_project() is not None)
    runner = Runner(subject.dataset, max(deadline - time.time(), 0), jobs)
    folder = None if out is None else Path(out).expanduser()
    run = Run(start(subject, given, goal, request, runner), limits, runner, folder)
    result = ImproveResult(**vars(account_of(run, run.finish(), request)))
    use_folds = is_exchangeable(given)
    record_run(
        "improve",
        subject.whole,
        result,
        goal,
        model=result.settings["learner"],
        dev=result.after,
        test=result.ladder.test,
        predictions=None if use_folds else run.search.best.dev.predictions,
        goal={
            "require": [limit.text for limit in limits],
            "folds": len(run.bench.problem.design.folds) if use_folds else None,
            **meaning(cost, by, over),
        },
        looks=len(run.search.rivals),
    )
    return result

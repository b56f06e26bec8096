"""What a run of `improve` reports."""

from dataclasses import dataclass, field, replace
from typing import Any

from orthogon.analysis.finding import Finding, Skipped
from orthogon.analysis.ladder import Context, Ladder, read
from orthogon.data.dataset import Dataset
from orthogon.learn.handover import UserPredictor
from orthogon.learn.saved.model import Model
from orthogon.stats.estimate import Estimate
from orthogon.stats.limits import Judged
from orthogon.stats.scale import Scale
from orthogon.strategy.advice import Advice, on_measurement
from orthogon.strategy.diagnosis import fix_split
from orthogon.strategy.improve.run import Ending, Run, Stop
from orthogon.strategy.improve.steps import Step, ladder_of
from orthogon.strategy.problem import Problem
from orthogon.strategy.request import Request
from orthogon.strategy.subject import predicted_by, rung

_OUR_RUNGS = ("score-train", "add-train-dev")  # `diagnose` measures these without the user.


@dataclass(frozen=True)
class Account:
    """The steps from one model to a better one.

    Attributes:
        after: The score of the last kept step, less the luck of having chosen it.
        ladder_before: The rungs of the starting model, and `ladder` those of the last.
        refitted: Whether the model handed over learned from every row outside test.
        trained: That model, with `predict` and `predict_proba`.
        estimator: The user's own fitted object, where that alone is the model.
    """

    steps: list[Step]
    before: Estimate | None
    after: Estimate | None
    measured_on: str
    metric: str
    ladder_before: Ladder
    ladder: Ladder
    limits: list[Judged]
    stopped: Stop
    refitted: bool
    settings: dict[str, Any]
    out: str | None
    advice: list[Advice]
    findings: list[Finding]
    skipped: list[Skipped]
    notes: list[str]
    scale: Scale = field(metadata={"json": "omit"})
    trained: Model = field(metadata={"json": "omit"})
    estimator: Any = field(metadata={"json": "omit"})


def account_of(run: Run, ending: Ending, request: Request) -> Account:
    search, problem, model = run.search, run.bench.problem, ending.model
    metric, seed, audit = problem.metric, request.terms.seed, run.start.audit
    began, whole = run.start.subject, run.start.subject.whole
    first = replace(run.before, floor=request.floor, train_dev=began.ladder.train_dev)
    after = search.referee.corrected(search.best, search.rivals)
    ladder = replace(ladder_of(search.best, run.bench), floor=request.floor, dev=after)
    if request.open_test and len(test := whole.rows("test")):
        scored = predicted_by(model.predictor, whole, test)
        ladder = replace(ladder, test=rung(scored, "test", metric, seed))
    context = Context(problem.differ)
    reading = read(ladder, metric.scale, context)
    to_measure = [a for a in on_measurement(ladder, reading, context) if a.action not in _OUR_RUNGS]
    fixes = fix_split(audit, request.terms)
    advice = [*ending.advice, *to_measure]
    return Account(
        steps=search.steps,
        before=first.dev,
        after=after,
        measured_on=_measured_on(problem),
        metric=metric.scale.name,
        ladder_before=first,
        ladder=ladder,
        limits=ending.limits,
        stopped=ending.stopped,
        refitted=ending.is_refitted,
        settings=dict(model.recipe),
        out=str(run.keeper.out) if run.keeper.out and not run.keeper.refusal else None,
        advice=fixes + advice if audit.is_broken else advice + fixes,
        findings=audit.findings,
        skipped=reading.skipped + [Skipped(how, why) for how, why in run.bench.errors.items()],
        notes=[*whole.notes, *began.notes, *_notes(run, ending, whole, request)],
        scale=metric.scale,
        trained=model,
        estimator=model.predictor.model if isinstance(model.predictor, UserPredictor) else None,
    )


def _measured_on(problem: Problem) -> str:
    design = problem.design
    rows = f"{len(design.dev):,} {'out-of-fold' if len(design.folds) > 1 else 'held-out'} rows"
    return f"{rows}, by models trained on {len(design.train):,} other rows"


def _notes(run: Run, ending: Ending, whole: Dataset, request: Request) -> list[str]:
    keeper, rows = run.keeper, len(run.bench.problem.dataset)
    measure = "" if request.open_test else " --open-test measures it."
    notes = {
        f"Resumed: {run.resumed} models of an earlier run were not trained again.": run.resumed,
        f"The model was then refitted on all {rows:,} rows outside test.": ending.is_refitted,
        "That added dev rows, which are like the target, so the model may be better than its "
        f"score on dev.{measure}": ending.is_refitted and run.bench.problem.differ,
        "The model was not refitted on all rows: that would have broken the budget or a limit.": (
            not ending.is_refitted and ending.stopped != "interrupted"
        ),
        f"The best model is your own, and was not written to {keeper.out}, as it cannot be stored "
        f"as plain data. {keeper.refusal} Its settings are given here, and in Python the result "
        "holds it as `.estimator`.": keeper.refusal,
        "There are no test rows to open.": request.open_test and not len(whole.rows("test")),
    }
    return [note for note, holds in notes.items() if holds]

"""Which rows judge the search, and the model that it starts from."""

import math
from dataclasses import dataclass, replace

import numpy as np

from orthogon.analysis.audit import Audit, audit
from orthogon.data.dataset import Dataset
from orthogon.data.roles import SPLITS
from orthogon.errors import InputError
from orthogon.learn.runner import Attempt, Runner
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Predictions
from orthogon.strategy.baseline import fit_baseline
from orthogon.strategy.designs import held_out, is_exchangeable, k_fold
from orthogon.strategy.diagnosis import refit_for
from orthogon.strategy.examination import judged, problem_of, untrained, with_splits
from orthogon.strategy.lab import Lab
from orthogon.strategy.problem import Fold, Problem
from orthogon.strategy.request import Request
from orthogon.strategy.subject import Subject

_FEW_JUDGES, _ENOUGH_JUDGES = 2_500, 10_000
# What a search costs on each fold, in fits of the start. Judges are worth a short one while few.
_SHORT_SEARCH, _LONG_SEARCH = 22, 60
_FEWEST_ROWS = 10


@dataclass(frozen=True)
class Start:
    """The starting model, judged on one fold as `diagnose` would judge it.

    Attributes:
        problem: Its design holds that fold alone.
        first: The trial on it.
        others: The folds that could judge beside it, of which the budget allows `affordable`.
    """

    subject: Subject
    problem: Problem
    first: Attempt
    others: tuple[Fold, ...]
    affordable: int
    is_cut_short: bool
    audit: Audit


def subject_for(given: Dataset, request: Request, *, needs_test: bool) -> Subject:
    """Test rows that nobody gave or asked for would only go to waste, so they join dev."""
    whole = with_splits(given, request.terms.seed)
    if given.splits is None and whole.splits is not None and not needs_test:
        is_test = whole.splits == SPLITS.index("test")
        whole = replace(whole, splits=np.where(is_test, SPLITS.index("dev"), whole.splits))
    subject = untrained(given, request, whole)
    if len(subject.dataset) < _FEWEST_ROWS:
        raise InputError(f"{given.name} has too few rows to judge a gain by. Give {_FEWEST_ROWS}.")
    return subject


def start(
    subject: Subject, given: Dataset, metric: Metric, request: Request, runner: Runner
) -> Start:
    """Train the starting model on one fold, and from its time settle how many folds can judge."""
    rows, seed, use_folds = subject.dataset, request.terms.seed, is_exchangeable(given)
    whole = k_fold(rows, np.arange(len(rows)), seed) if use_folds else held_out(rows, seed)
    problem = problem_of(subject, metric, replace(whole, folds=whole.folds[:1]), request)
    lab = Lab(runner, seed, keep=True)
    baseline = fit_baseline(problem, lab)
    if baseline is None:
        raise InputError(f"{subject.name} was not trained in time. Raise --budget.")
    subject, design = judged(subject, given, baseline, lab), baseline.problem.design
    predictor = lab.predictor(baseline.option, design)
    seconds = next(a.seconds for a in runner.attempts.values() if a.predictor is predictor)
    on_dev = None if use_folds else baseline.scored.dev.predictions
    audited = audit(subject.whole, metric, on_dev, seed, refit_for(subject, metric))
    runner.attempts.clear()
    said = Predictions.joined([rung.predictions for rung in vars(baseline.scored).values()])
    wanted = min(len(whole.folds), math.ceil(_ENOUGH_JUDGES / len(design.dev)))
    fits = runner.left * runner.jobs / seconds
    needed = min(int(fits / _SHORT_SEARCH), math.ceil(_FEW_JUDGES / len(design.dev)))
    is_shrunk = len(design.train) < len(whole.train)
    judges = 1 if is_shrunk else min(wanted, max(needed, int(fits / _LONG_SEARCH), 1))
    return Start(
        subject,
        replace(baseline.problem, differ=subject.differ),
        Attempt(said, seconds, None, predictor),
        whole.folds[1:],
        judges - 1,
        is_shrunk or judges < wanted,
        audited,
    )

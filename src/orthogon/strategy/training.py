"""Train one model as asked, on every row that it may have, and judge it as `diagnose` would."""

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.errors import InputError
from orthogon.learn.runner import Runner
from orthogon.stats.metric import Metric
from orthogon.strategy.baseline import Baseline
from orthogon.strategy.designs import k_fold
from orthogon.strategy.examination import judged, problem_of, with_last_rungs
from orthogon.strategy.lab import Lab, Scored, as_it_is
from orthogon.strategy.problem import Design, Fold, Option
from orthogon.strategy.request import Request
from orthogon.strategy.subject import Subject


def folded(subject: Subject, k: int, seed: int) -> Design:
    """The design that `--folds` asks for."""
    dataset = subject.dataset
    if subject.differ or dataset.roles.time or dataset.is_target is not None:
        raise InputError(
            f"In {dataset.name} dev is drawn differently from train, so only dev is like real use. "
            "Leave out --folds."
        )
    design = k_fold(dataset, np.arange(len(dataset)), seed, k) if 2 <= k <= len(dataset) else None
    if not design or len(design.folds) != k:
        raise InputError(f"--folds is {k}. Give at least 2, and no more than the rows or groups.")
    return design


def learned_from(design: Design) -> Design:
    """The design of the model that is kept: after k-fold, a new one learns from all the rows."""
    return design if len(design.folds) == 1 else Design((Fold(design.dev, design.dev[:1]),))


def trained(
    subject: Subject, given: Dataset, metric: Metric, design: Design, request: Request
) -> Subject:
    """The untrained subject of `given`, trained and judged. Its `predictor` is the one to keep."""
    problem, last = problem_of(subject, metric, design, request), learned_from(design)
    lab = Lab(Runner(subject.dataset, request.budget, request.jobs), request.terms.seed, keep=True)
    option = as_it_is(problem.learner)
    lab.run([(option, last), (option, design)], "Training")
    _finished(lab, option, last)
    baseline = Baseline(problem, option, _finished(lab, option, design), [])
    subject = judged(subject, given, baseline, lab)
    return with_last_rungs(subject, lab.predictor(option, last), metric, request)


def _finished(lab: Lab, option: Option, design: Design) -> Scored:
    name = option.learner.name
    if error := lab.error(option, design):
        raise InputError(f"The {name} learner failed. {error.removeprefix('Diverged: ')}")
    if not (scored := lab.scored(option, design)):
        raise InputError(f"The {name} learner did not finish within the budget. Raise --budget.")
    return scored

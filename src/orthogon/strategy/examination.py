"""From a dataset and a request to the Subject: split, train or stand in, as the case needs."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from orthogon.analysis.audit import with_plain_groups
from orthogon.analysis.ladder import Ladder
from orthogon.data.dataset import Dataset
from orthogon.data.roles import Split
from orthogon.data.splitting import make_splits
from orthogon.data.splitting.plan import Plan
from orthogon.errors import InputError
from orthogon.learn.builtin import Builtin, default_learner
from orthogon.learn.learner import Learner, Predictor
from orthogon.learn.runner import Runner
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Predictions
from orthogon.strategy.baseline import Baseline, fit_baseline
from orthogon.strategy.designs import (
    carved,
    design_for,
    held_out,
    is_exchangeable,
    judged_on_fewer,
    k_fold,
)
from orthogon.strategy.lab import Lab
from orthogon.strategy.problem import Design, Problem
from orthogon.strategy.request import Request
from orthogon.strategy.subject import (
    Subject,
    from_predictions,
    only_predicted_dev,
    predicted_by,
    rung,
    seems_shifted,
    with_predictions,
    without_test,
)
from orthogon.strategy.twins import Twins, differs_from_dev, train_twins

_FEWEST_TO_STAND_IN = 30
_MOST_JUDGING = 50_000  # The ladder is that of the given predictions, on all rows.
_ANSWERS = re.compile(
    r"(?i)(y[ _]?)?(preds?|predicted|predictions?)([ _](label|class|y))?|y[ _]?hat"
)


def examine(dataset: Dataset, metric: Metric, request: Request) -> Subject:
    """Judge the predictions or the trained model that were given; with neither, train one."""
    if dataset.predictions is not None and request.predictor:
        raise InputError(
            f"{dataset.name} holds predictions, and the model is already trained. Give only one."
        )
    if request.predictor:
        rows = dataset.rows("train", "train-dev", "dev", *last_rungs(request))
        dataset = predicted_by(request.predictor, dataset, rows)
    if dataset.predictions is None:
        return _trained(dataset, metric, request)
    name = request.learner.name if request.learner else "your model"
    dataset = only_predicted_dev(dataset)
    subject = from_predictions(request.corrected(dataset), metric, name, request.terms.seed)
    if dataset.splits is None and dataset.is_target is not None:
        note = "With no split column all rows are dev, source rows too."
        subject = replace(subject, notes=(note,))
    if dataset.splits is None and request.predictor:
        note = (
            "With no split column all rows are dev. If the model learned from any of them, these "
            "scores are false: mark those rows as train."
        )
        subject = replace(subject, notes=(note,))
    return _with_trials(replace(subject, uncorrected=dataset), metric, request)


def last_rungs(request: Request) -> tuple[Split, ...]:
    return ("test", "live") if request.open_test else ("live",)


def _with_trials(subject: Subject, metric: Metric, request: Request) -> Subject:
    """Train the user's recipe, or a stand-in for it, so that remedies can be tried."""
    dataset, seed = subject.dataset, request.terms.seed
    has_train = bool(len(dataset.rows("train")))
    enough = len(subject.dev) > 1 and len(dataset) >= _FEWEST_TO_STAND_IN
    if not (request.budget and dataset.roles.features and enough):
        return subject
    # Without the rows that it learned from, a trained model cannot be made again.
    own = request.learner if has_train or not request.predictor else None
    design = held_out(dataset, seed) if has_train else k_fold(dataset, subject.dev, seed)
    if not len(design.train):
        return subject
    # Where the predictions have no probabilities, the baseline's judge every label in dev.
    has_chances = dataset.predictions and dataset.predictions.probabilities is not None
    design = judged_on_fewer(design, _MOST_JUDGING if has_chances else len(design.dev), seed)
    learner = own or _stand_in(subject, metric)
    given = None if own else dataset.predictions
    problem = Problem(dataset, metric, learner, design, subject.differ, request.terms, given)
    lab = Lab(Runner(dataset, request.budget, request.jobs), seed)
    baseline = fit_baseline(problem, lab)
    return replace(
        subject,
        baseline=baseline,
        lab=lab,
        notes=(*subject.notes, *(baseline.notes if baseline else ())),
    )


def _stand_in(subject: Subject, metric: Metric) -> Learner:
    """The built-in learner that overfits about as much as the user's model, to share its curve."""
    train, unseen = subject.ladder.train, subject.ladder.train_dev or subject.ladder.dev
    if train and unseen:
        fitted, missed = metric.scale.loss(train.value), metric.scale.loss(unseen.value)
        if fitted > 0.85 * missed:
            return Builtin("linear")
        if fitted < 0.05 * missed and "text" not in subject.dataset.roles.features.values():
            return Builtin("forest")
    return default_learner(subject.dataset)


def _trained(given: Dataset, metric: Metric, request: Request) -> Subject:
    subject = untrained(given, request)
    if not request.budget:
        return subject
    design = design_for(subject.dataset, given, request.terms.seed)
    has_last_rungs = bool(len(subject.whole.rows(*last_rungs(request))))
    runner = Runner(subject.dataset, request.budget, request.jobs)
    lab = Lab(runner, request.terms.seed, keep=has_last_rungs)
    baseline = fit_baseline(problem_of(subject, metric, design, request), lab)
    if not baseline:
        return replace(subject, lab=lab)
    predictor = lab.predictor(baseline.option, baseline.problem.design)
    return with_last_rungs(judged(subject, given, baseline, lab), predictor, metric, request)


def untrained(given: Dataset, request: Request, split: Dataset | None = None) -> Subject:
    """The rows with corrected labels, for a model that is yet to be trained.

    `split` is `given` with its splits, where those are not the usual ones.
    """
    seed = request.terms.seed
    uncorrected = replace(split or with_splits(given, seed), predictions=None)
    whole = request.corrected(uncorrected)
    dataset = without_test(whole)
    name = (request.learner or default_learner(dataset)).name
    differ = not is_exchangeable(given) and seems_shifted(dataset, seed)
    subject = Subject(name, whole, dataset, dataset.rows("dev"), Ladder(), differ)
    return replace(subject, uncorrected=uncorrected)


def problem_of(subject: Subject, metric: Metric, design: Design, request: Request) -> Problem:
    learner = request.learner or default_learner(subject.dataset)
    return Problem(subject.dataset, metric, learner, design, subject.differ, request.terms)


def with_splits(dataset: Dataset, seed: int, plan: Plan | None = None) -> Dataset:
    if not dataset.roles.features:
        raise InputError(
            f"{dataset.name} has neither predictions to judge nor columns to learn from. "
            "Name the model's answers with --prediction."
        )
    for name in filter(_ANSWERS.fullmatch, dataset.roles.features):
        raise InputError(
            f"Column {name!r} of {dataset.name} looks like a model's answers. Give --prediction "
            f"{name} to judge them, or --ignore {name}; to learn from it, rename it."
        )
    if np.unique(dataset.truth).size < 2:
        raise InputError(
            f"Every label in {dataset.name} is the same, so there is nothing to learn."
        )
    if dataset.splits is None:
        return make_splits(with_plain_groups(dataset, seed), seed, plan)
    if len(dataset.rows("train")) < 2:
        raise InputError(
            f"{dataset.name} has no predictions, and no training rows to fit a model on. "
            "Give --train FILE, or name the model's answers with --prediction."
        )
    if len(dataset.rows("dev")):
        return dataset
    note = "No dev rows were given, so some training rows were held out as dev."
    return replace(carved(dataset, "dev", seed), notes=(*dataset.notes, note))


def judged(subject: Subject, given: Dataset, baseline: Baseline, lab: Lab) -> Subject:
    """The subject once it is trained: its ladder down to dev, with twins where train differs."""
    problem, scored = baseline.problem, baseline.scored
    design, metric = problem.design, problem.metric
    if metric.needs_probabilities and scored.dev.predictions.probabilities is None:
        raise InputError(
            f"{metric.scale.name} needs probabilities, and the model has no predict_proba. "
            "Wrap it in CalibratedClassifierCV, or choose another metric."
        )
    needs_twins = not (is_exchangeable(given) or len(design.train_dev) or len(design.folds) > 1)
    twins = train_twins(baseline, lab) if needs_twins else None
    differ = subject.differ or bool(twins and differs_from_dev(twins, baseline))
    twins = twins if differ else None
    source = twins.outcomes if twins else scored.train_dev
    rows = np.concatenate([design.dev, twins.design.dev if twins else design.train_dev])
    said = Predictions.joined([scored.dev.predictions, source.predictions])
    ladder = Ladder(
        train=metric.estimate(scored.train, lab.seed),
        train_dev=metric.estimate(source, lab.seed) if len(source) else None,
        dev=metric.estimate(scored.dev, lab.seed),
    )
    return replace(
        subject,
        dataset=with_predictions(problem.dataset, rows, said),
        dev=design.dev,
        ladder=ladder,
        differ=differ,
        is_trained_here=True,
        baseline=replace(baseline, problem=replace(problem, differ=differ)),
        lab=lab,
        twins=twins,
        notes=(*baseline.notes, *_notes(design, twins)),
    )


def with_last_rungs(
    subject: Subject, predictor: Predictor | None, metric: Metric, request: Request
) -> Subject:
    """The subject with its trained model, and that model's scores on test and live."""
    ladder, seed = subject.ladder, request.terms.seed
    if predictor and len(rows := subject.whole.rows(*last_rungs(request))):
        last = predicted_by(predictor, subject.whole, rows)
        test, live = rung(last, "test", metric, seed), rung(last, "live", metric, seed)
        ladder = replace(ladder, test=test, live=live)
    return replace(subject, ladder=ladder, predictor=predictor)


def _notes(design: Design, twins: Twins | None) -> Iterator[str]:
    if twins:
        yield (
            f"Train and dev differ, so {len(twins.outcomes):,} training rows served as train-dev, "
            "each scored by a copy of the model that was trained without it."
        )
    if len(design.folds) > 1:
        yield (
            f"Dev is {len(design.folds)}-fold cross-validation over the {len(design.dev):,} rows "
            "outside test."
        )

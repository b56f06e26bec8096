"""What the trials showed, whether they ran here or were exported and run elsewhere."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from orthogon.analysis.finding import Skipped
from orthogon.learn.builtin import LEARNERS
from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import Metric
from orthogon.stats.paired import gain
from orthogon.stats.words import level
from orthogon.strategy.advice import Advice
from orthogon.strategy.counsel import tried_remedies
from orthogon.strategy.experiment import Experiment
from orthogon.strategy.exported import read_trials
from orthogon.strategy.floor import upper_bound
from orthogon.strategy.learning_curve import LearningCurve
from orthogon.strategy.request import Request
from orthogon.strategy.standings import Standings, standings
from orthogon.strategy.subject import Subject


@dataclass(frozen=True)
class Tried:
    """One option, and its gain before any correction for having been chosen."""

    action: str
    what: str
    gain: Estimate


@dataclass(frozen=True)
class Evidence:
    remedies: list[Advice] = field(default_factory=list)
    curve: LearningCurve | None = None
    floor: Estimate | None = None
    trials: list[Tried] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def gather(subject: Subject, metric: Metric, request: Request, min_gain: float) -> Evidence:
    """Run the trials. Those that the user ran on their own model outrank a stand-in's."""
    evidence = _run_here(subject, metric, request, min_gain)
    if not request.trials:
        return evidence
    sitting, missing = read_trials(request.trials, subject)
    theirs = standings(metric, [sitting], [], request.terms)
    remedies = tried_remedies(theirs, metric.scale, None)
    note = f"Trials read from {request.trials}: {len(sitting.tried)}; not yet run: {len(missing)}."
    actions = {advice.action for advice in remedies}
    return replace(
        evidence,
        remedies=remedies
        + [advice for advice in evidence.remedies if advice.action not in actions],
        notes=[note, *evidence.notes],
        curve=theirs.curve or evidence.curve,
        trials=_listed(theirs) + evidence.trials,
        skipped=missing + [skipped for skipped in evidence.skipped if skipped.check != "remedies"],
    )


def _run_here(subject: Subject, metric: Metric, request: Request, min_gain: float) -> Evidence:
    if request.keep or not subject.baseline or not subject.lab or not subject.ladder.dev:
        return Evidence(skipped=[Skipped("remedies", _why_untried(subject, request))])
    experiment = Experiment(subject.baseline, subject.lab, min_gain)
    found = experiment.run(subject.twins.design if subject.twins and not request.floor else None)
    problem = experiment.problem
    stand_in = LEARNERS[problem.learner.name] if problem.given else None
    floor, skipped = _floor(experiment, subject), list(_untried(experiment, found))
    if not (floor or request.floor or subject.lab.runner.left):
        reason = "The budget ended before other learners could bound the floor. Raise --budget."
        skipped.append(Skipped("floor", reason))
    return Evidence(
        tried_remedies(found, metric.scale, stand_in),
        found.curve,
        floor,
        _listed(found),
        skipped,
        list(_caveats(experiment, found, subject)),
    )


def _listed(found: Standings) -> list[Tried]:
    return [Tried(each.option.action, each.option.what, each.estimate) for each in found.gains]


def _floor(experiment: Experiment, subject: Subject) -> Estimate | None:
    """The floor lies under train, so it is sought on unseen rows that are drawn like train."""
    problem, lab = experiment.problem, experiment.lab
    design = subject.twins.design if subject.twins else experiment.design
    on_train_dev = problem.differ and not subject.twins
    rows = design.train_dev if on_train_dev else design.dev
    options = [option for option, on in lab.tried if on is design and not option.share]
    options.sort(key=lambda option: option.how)  # Trials start in an order that the clock decides.
    scored = [each for option in options if (each := lab.scored(option, design))]
    models = [each.train_dev if on_train_dev else each.dev for each in scored]
    own = subject.outcomes(rows)
    if own and len(own) == len(rows) and not subject.twins:
        models.append(own)
    if own and not problem.differ and design is problem.design:
        models += filter(None, (option.adjusted(own) for option in experiment.options))
    bound = upper_bound(problem.metric, models, problem.terms.seed) if len(rows) else None
    # The model itself was not chosen, so its own score is a bound that needs no correction.
    bounds = filter(None, [bound, bound and (subject.ladder.train_dev or subject.ladder.dev)])
    return min(bounds, key=lambda each: problem.metric.scale.loss(each.value), default=None)


def _untried(experiment: Experiment, found: Standings) -> Iterator[Skipped]:
    lab = experiment.lab
    errors = {option: error for option, design in lab.tried if (error := lab.error(option, design))}
    for option in experiment.options:
        if option in errors:
            yield Skipped(option.action, f"{option.what} failed. {errors[option]}")
    accounted = {*found.by_action, *(option.action for option in errors)}
    for action, option in {option.action: option for option in experiment.options}.items():
        if action not in accounted:
            reason = "It needs probabilities." if option.adjust else "The budget ended before it."
            yield Skipped(action, reason)


def _caveats(experiment: Experiment, found: Standings, subject: Subject) -> Iterator[str]:
    problem, rows = experiment.problem, len(experiment.design.train)
    if rows < len(problem.design.train) and found.gains:
        yield (
            f"To fit the budget, remedies were tried on {rows:,} of the "
            f"{len(problem.design.train):,} training rows. Raise --budget to try them in full."
        )
    if not subject.is_trained_here and len(problem.design.folds) > 1:
        yield "No training rows were given, so the trials learned from dev, by cross-validation."
    if problem.given:
        yield "orthogon's own learners stood in for your model."
        yield "Trials on the model itself take its training rows, and --model."
    elif (
        not subject.is_trained_here
        and subject.baseline
        and (given := subject.outcomes(problem.design.dev))
    ):
        refit, scale = subject.baseline.scored.dev, problem.metric.scale
        change = gain(problem.metric, given, refit)
        if change and not change.low <= 0 <= change.high:
            yield (
                f"The ladder is that of your predictions, but the gains are over {subject.name} as "
                f"trained here, which scores {level(problem.metric.value(refit), scale)} on dev: "
                "either they are not the same model, or yours has seen the dev rows."
            )


def _why_untried(subject: Subject, request: Request) -> str:
    if request.keep:
        return "train fits one model. diagnose and improve try the remedies."
    if not request.budget:
        return "--budget 0 trains nothing."
    if not subject.dataset.roles.features:
        return "There are no feature columns to train on."
    if subject.lab and not subject.baseline:
        return "Not even the baseline finished within the budget. Raise it, or --export-trials."
    return "There are too few rows, or no score on dev, to judge remedies by."

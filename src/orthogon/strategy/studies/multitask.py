"""Does sharing help: one net with a head for each task, against one model for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist

import numpy as np

from orthogon.analysis.goal import MetricChoice, aim
from orthogon.analysis.goal.labels import scoring_of
from orthogon.data.dataset import Dataset
from orthogon.data.media import media_columns
from orthogon.errors import InputError
from orthogon.learn.contest import Contest
from orthogon.learn.encoders.embedded import encoder_of
from orthogon.learn.nets.learner import Net
from orthogon.learn.nets.multitask import SeparateNets, SharedNet
from orthogon.learn.tasks import EachAlone, Label, apart, is_known, labelled
from orthogon.stats.estimate import Z95, Estimate
from orthogon.stats.metrics import Metric, default_metric, get_metric
from orthogon.stats.outcomes import Outcomes, Predictions
from orthogon.stats.scale import Scale
from orthogon.strategy.studies.experiment import Experiment
from orthogon.strategy.studies.ruling import Fits, Rule, Ruling, ruling_on, trained_gain
from orthogon.strategy.studies.setting import Setting

ARMS = ("separate", "separate-builtin", "shared")

_FALSE_ALARMS = 0.05
_LITTLE_DATA = 10_000
_RELATIVE = Scale("relative-loss", higher_is_better=False, perfect=0.0, is_rate=True)


@dataclass(frozen=True)
class TaskEffect:
    """One task's score in each arm, and the gain of the shared net over its own net.

    Attributes:
        labels: Its known labels among the training rows.
        sharing: helps, hurts or unclear, allowing for the number of tasks.
    """

    name: str
    metric: str
    labels: int
    scores: dict[str, Estimate | None]
    gain: Estimate | None
    sharing: str
    scale: Scale = field(metadata={"json": "omit"})


def multitask(
    experiment: Experiment, choice: MetricChoice | None
) -> tuple[Ruling, list[TaskEffect]]:
    setting = experiment.setting
    tasks, labels = setting.tasks, [Label.of(task) for task in setting.tasks]
    metrics = [aim(labelled(task), choice)[1] for task in tasks]
    for task in tasks:
        if not is_known(task)[setting.dev].any():
            raise InputError(f"No dev row of {task.name} has a label in {task.roles.label!r}.")
    is_raw = media_columns(setting.dataset) and not encoder_of(setting.dataset)
    net = Net("convnet" if is_raw else "net", {"dropout": 0.3})
    builtin = EachAlone(labels, Contest(), "separate-builtin")
    experiment.run([SeparateNets(labels, net), builtin, SharedNet(labels, net)])
    experiment.reseed(["separate", "shared"])

    def answered(said: Predictions) -> list[Dataset]:
        pairs = zip(tasks, apart(said, labels), strict=True)
        return [labelled(replace(task.take(setting.dev), predictions=own)) for task, own in pairs]

    by_arm = {name: [*map(answered, experiment.at_largest(name))] for name in ARMS}
    by_arm = {name: seeds for name, seeds in by_arm.items() if seeds}
    metric = _overall_metric(next((seeds[0] for seeds in by_arm.values()), []), choice)
    judge = _relative_losses if metric.scale is _RELATIVE else _stacked
    ruling = ruling_on(experiment, ARMS, metric, lambda said: judge(answered(said)), _rule(setting))
    effects = []
    for at, own in enumerate(metrics):
        fits = {name: [_outcomes(each[at]) for each in seeds] for name, seeds in by_arm.items()}
        effects.append(_effect(setting, tasks[at], own, fits))
    return ruling, effects


def overall_scale(tasks: Sequence[Dataset], choice: MetricChoice | None) -> Scale:
    """That of the score over all tasks, known before any is trained."""
    are_classes = all(task.classes for task in tasks)
    return aim(labelled(tasks[0]), choice)[1].scale if are_classes else _RELATIVE


def _outcomes(task: Dataset) -> Outcomes:
    assert task.predictions is not None
    return task.outcomes(np.arange(len(task)), task.predictions)


def _overall_metric(answered: Sequence[Dataset], choice: MetricChoice | None) -> Metric:
    """Classes share one metric. Numbers have units of their own, so their losses are scaled."""
    if answered and all(task.classes for task in answered):
        return scoring_of(answered).metric(choice)
    return replace(get_metric("mae"), scale=_RELATIVE)


def _stacked(answered: Sequence[Dataset]) -> Outcomes:
    return _outcomes(scoring_of(answered).dataset)


def _relative_losses(answered: Sequence[Dataset]) -> Outcomes:
    """Each row's loss over that of the best constant answer, with the tasks counting alike."""
    losses, weights = [], []
    for task in answered:
        metric, outcomes = default_metric(len(task.classes)), _outcomes(task)
        guess = np.bincount(task.truth).argmax() if task.classes else task.truth.mean()
        plain = replace(outcomes, predictions=Predictions(np.full(len(task), guess)))
        own = np.ones(len(task)) if task.weights is None else task.weights
        weights.append(own / own.sum())
        losses.append(metric.row_losses(outcomes) / (metric.row_losses(plain) @ weights[-1] or 1))
    groups = [task.positions if task.groups is None else task.groups for task in answered]
    loss = np.concatenate(losses)
    times = [task.times for task in answered if task.times is not None]
    return Outcomes(
        0 * loss,
        Predictions(loss),
        weights=np.concatenate(weights),
        groups=np.concatenate(groups),
        times=np.concatenate(times) if times else None,
    )


def _effect(
    setting: Setting, task: Dataset, metric: Metric, arms: Mapping[str, Fits]
) -> TaskEffect:
    seed, found, sharing = setting.seed, None, "unclear"
    if "shared" in arms:
        found = trained_gain(metric, arms["separate"], arms["shared"], setting.largest, seed)
    # Each task is one more chance of a false alarm, so each is held to a stricter level.
    stricter = NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / len(setting.tasks)) / Z95
    if found and found.value > stricter * (found.value - found.low):
        sharing = "helps"
    elif found and -found.value > stricter * (found.high - found.value):
        sharing = "hurts"
    scores = {name: metric.estimate(fits[0], seed) for name, fits in arms.items()}
    name, labels = str(task.roles.label), setting.labels_in_train(task)
    return TaskEffect(name, metric.scale.name, labels, scores, found, sharing, metric.scale)


def _rule(setting: Setting) -> Rule:
    counts = [setting.labels_in_train(task) for task in setting.tasks]
    own = int(np.median(counts))
    others = sum(counts) - own
    return Rule(
        "shared" if own < _LITTLE_DATA and others >= 1.5 * own else "separate",
        f"A typical task has {own:,} labels and the others {others:,}. Sharing pays when each has "
        "few, and the others together far more.",
    )

"""End to end or in stages, and which stage is to blame."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from orthogon.analysis.finding import Skipped
from orthogon.learn.stages import Direct, GivenTruth, Staged, has_inputs
from orthogon.learn.tasks import Label, is_known
from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Array, Outcomes, Predictions
from orthogon.stats.paired import gain
from orthogon.strategy.studies.experiment import Experiment
from orthogon.strategy.studies.own_stages import OwnStages
from orthogon.strategy.studies.ruling import Rule, Ruling, ruling_on, trained_gain
from orthogon.strategy.studies.setting import Setting

ARMS = ("end-to-end", "stages")

_TRUTH, _BOTH = "true values", "true values and inputs"
_FEWEST_JUDGED = 20


@dataclass(frozen=True)
class Stage:
    """A stage's part in the error: what the pipeline would gain if it were perfect."""

    name: str
    cost: Estimate | None


@dataclass(frozen=True)
class Blame:
    """The error of the pipeline taken apart, on the dev rows whose every value is known.

    Attributes:
        culprit: The stage whose mending is shown to gain most, if any.
        given_truth: The score of a last stage learned from the true intermediate values.
        information_lost: What that stage gains when it may see the inputs as well.
    """

    culprit: str | None
    stages: list[Stage]
    rows: int
    score: Estimate | None
    given_truth: Estimate | None
    information_lost: Estimate | None
    loses_information: bool


def pipeline(
    experiment: Experiment, metric: Metric, own: OwnStages | None
) -> tuple[Ruling, Blame | None]:
    """The first task is the label, and the others are the intermediate values."""
    setting = experiment.setting
    via, dataset = [Label.of(task) for task in setting.tasks[1:]], setting.dataset
    judged = (is_known(dataset) & has_inputs(dataset))[setting.dev]
    # The user's stages are run first, so that a fault in them is reported at once.
    handed = own.from_each_stage(setting) if own else []
    experiment.run([Direct()] if own else [Direct(), Staged(via)])
    if own:
        experiment.said |= {("stages", design): handed[:1] for design in setting.designs}
    ruling = ruling_on(
        experiment, ARMS, metric, lambda said: _outcomes(setting, judged, said), _rule(setting)
    )
    whole = judged & np.all([is_known(task)[setting.dev] for task in setting.tasks], axis=0)
    if whole.sum() < _FEWEST_JUDGED:
        why = f"Only {whole.sum()} dev rows have the label and every intermediate value."
        experiment.skipped.append(Skipped("blame", why))
        return ruling, None
    experiment.run(
        [GivenTruth(via, False, _TRUTH), GivenTruth(via, True, _BOTH)], [setting.largest]
    )
    return ruling, _blame(experiment, metric, whole, own, handed)


def _outcomes(setting: Setting, chosen: Array, said: Predictions) -> Outcomes:
    return setting.dataset.outcomes(setting.dev[chosen], said.take(np.flatnonzero(chosen)))


def _blame(
    experiment: Experiment,
    metric: Metric,
    whole: Array,
    own: OwnStages | None,
    handed: Sequence[Predictions],
) -> Blame | None:
    setting = experiment.setting
    design, seed = setting.largest, setting.seed
    actual, ideal, informed = (
        [_outcomes(setting, whole, one) for one in experiment.at_largest(name)]
        for name in ("stages", _TRUTH, _BOTH)
    )
    if not (actual and ideal):
        return None
    if own:
        steps = [_outcomes(setting, whole, one) for one in handed]
        costs = [gain(metric, before, after, seed) for before, after in pairwise(steps)]
        costs.append(trained_gain(metric, steps[-1:], ideal, design, seed))
        stages = [Stage(*pair) for pair in zip(own.names, costs, strict=True)]
    else:
        # A last stage that learned from poor outputs ignores good ones, so it is trained anew.
        left = metric.estimate(ideal[0], seed)
        left = left and left.shifted(-metric.scale.perfect).scaled(metric.scale.sign)
        first = trained_gain(metric, actual, ideal, design, seed)
        stages = [Stage("first", first), Stage("last", left)]
    costly = {one.name: one.cost.value for one in stages if one.cost and one.cost.low > 0}
    # What a learned last stage leaves may all be noise, so it is blamed only if the first is not.
    ranked = sorted(costly, key=lambda name: -costly[name]) if own else costly
    lost = trained_gain(metric, ideal, informed, design, seed) if informed else None
    return Blame(
        next(iter(ranked), None),
        stages,
        len(actual[0]),
        metric.estimate(actual[0], seed),
        metric.estimate(ideal[0], seed),
        lost,
        bool(lost and lost.low > 0),
    )


def _rule(setting: Setting) -> Rule:
    dataset, train = setting.dataset, setting.largest.train
    seen = has_inputs(dataset)[train]
    direct, *firsts = (int((is_known(task)[train] & seen).sum()) for task in setting.tasks)
    return Rule(
        "stages" if min(firsts) >= 2 * direct else "end-to-end",
        f"{direct:,} training rows lead from the inputs to the label, and {min(firsts):,} to the "
        "scarcest intermediate value. Stages pay when they have far more data than the whole.",
    )

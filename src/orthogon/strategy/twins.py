"""A train-dev rung for a split that has none: twins of the model, each short of some training rows.

The model itself still learns from every training row, so dev and the gains describe the real one.
"""

from dataclasses import dataclass

import numpy as np

from orthogon.data.splitting import folds
from orthogon.stats.outcomes import Outcomes
from orthogon.strategy.baseline import Baseline
from orthogon.strategy.designs import source_rows
from orthogon.strategy.lab import Lab
from orthogon.strategy.problem import Design, Fold, Option

_FOLDS, _PERIODS = 6, 12
_SHARE_OF_TIME = 0.15
_SURE = 2.6  # Standard errors: one false alarm in a hundred.
_LEAST_EASIER = 0.15  # Twins learn from fewer rows, so dev always looks a little easier.


@dataclass(frozen=True)
class Twins:
    """The design whose dev rows are the train-dev rows, and the outcomes on them."""

    design: Design
    outcomes: Outcomes


def train_twins(baseline: Baseline, lab: Lab) -> Twins | None:
    """As many as give twice dev's rows, if they are cheap; otherwise one."""
    problem = baseline.problem
    dataset, train = problem.dataset, problem.design.train
    source = source_rows(dataset, train)
    if len(source) < 2 * _FOLDS:
        return None
    # Folds in time are periods, and one alone would stand for a season and not for train.
    pieces = folds(
        dataset, np.sort(source), _FOLDS * (_PERIODS if dataset.roles.time else 1), lab.seed
    )
    parts = [np.sort(np.concatenate(pieces[at::_FOLDS])) for at in range(min(_FOLDS, len(pieces)))]
    room = _SHARE_OF_TIME * lab.runner.left * lab.runner.jobs
    affordable = room / lab.whole_seconds(baseline.option, problem.design)
    wanted = np.ceil(2 * len(problem.design.dev) / len(parts[0]))
    parts = parts[: max(1, int(min(wanted, affordable)))]
    design = Design(tuple(Fold(train[~np.isin(train, part)], part) for part in parts))
    twin = Option("train-dev", "Holding out train-dev", "", problem.learner)
    lab.run([(twin, design)], "Holding out a train-dev set")
    scored = lab.scored(twin, design)
    return Twins(design, scored.dev) if scored else None


def differs_from_dev(twins: Twins, baseline: Baseline) -> bool:
    """Whether the model fares differently on dev than on unseen rows like train."""
    metric = baseline.problem.metric
    source, dev = metric.estimate(twins.outcomes), metric.estimate(baseline.scored.dev)
    if not source or not dev:
        return False
    gap = dev.minus(source).scaled(metric.scale.sign)
    easier = max(_SURE * gap.standard_error, _LEAST_EASIER * metric.scale.loss(source.value))
    return gap.value > _SURE * gap.standard_error or -gap.value > easier

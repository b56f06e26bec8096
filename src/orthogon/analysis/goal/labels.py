"""Several labels as one dataset, with a row for each known answer and a region for each label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from orthogon.analysis.goal.costs import Costs
from orthogon.analysis.goal.scoring import Scoring, parse_over
from orthogon.data.columns.labels import Classes, class_key, truth_value
from orthogon.data.dataset import Dataset
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array, Predictions


def scoring_of(
    tasks: Sequence[Dataset], cost: Costs = None, by: str | None = None, over: str | None = None
) -> Scoring:
    """The scoring of one label, or of the mean or worst of several."""
    for task in tasks:
        if task.predictions is None:
            several = f"prediction_{task.roles.label} or prob_{task.roles.label}"
            one = "'prediction' or prob_<class>, or name one with --prediction or --probability"
            raise InputError(
                f"{task.name} has no predictions for {task.roles.label!r}. "
                f"Add a column {one if len(tasks) == 1 else several}."
            )
    if len(tasks) == 1:
        return Scoring.of(tasks[0], cost, by, over)
    if by is not None:
        raise InputError("--by takes one label at a time. Leave it out, or give one --label.")
    names = tuple(str(task.roles.label) for task in tasks)
    scoring = Scoring.of(stacked_labels(tasks), cost)
    return replace(scoring, by="label", over=parse_over(over), regions=names, of_labels=True)


def stacked_labels(tasks: Sequence[Dataset]) -> Dataset:
    """The answers to one row form a group, so that intervals do not count it many times."""
    if len({task.task for task in tasks}) > 1:
        raise InputError("Some labels are classes and some are numbers. Score each kind apart.")
    is_yes_no = all(_yes(task) is not None for task in tasks)
    classes = Classes(()).adding(
        [0, 1] if is_yes_no else [v for t in tasks for v in t.class_values]
    )
    tasks = [
        recoded(task, classes, _yes(task) if is_yes_no else None) if task.classes else task
        for task in tasks
    ]
    positions = np.concatenate([task.positions for task in tasks])
    answers = [task.predictions for task in tasks if task.predictions]
    first, frame = tasks[0], pl.concat([task.frame for task in tasks], how="vertical_relaxed")
    groups = frame[first.roles.group].rank("dense") if first.roles.group else None
    return Dataset(
        name=first.name,
        frame=frame,
        roles=replace(first.roles, label=None, prediction=None, probabilities=(), time=None),
        task=first.task,
        classes=classes.names,
        class_values=classes.values,
        positive=1 if is_yes_no else None,
        truth=np.concatenate([task.truth for task in tasks]),
        positions=positions,
        predictions=Predictions.joined(answers),
        splits=_joined([task.splits for task in tasks]),
        groups=positions if groups is None else groups.fill_null(0).to_numpy().astype(np.intp),
        times=_joined([task.times for task in tasks]),
        weights=_joined([task.weights for task in tasks]),
        regions=np.repeat(np.arange(len(tasks)), [len(task) for task in tasks]),
        notes=tuple(f"{task.roles.label}: {note}" for task in tasks for note in task.notes),
    )


def recoded(dataset: Dataset, classes: Classes, yes: int | None = None) -> Dataset:
    """The dataset in the codes of more classes; or of 0 and 1, with the class `yes` as 1."""
    own = range(len(dataset.classes))
    new = [classes.code(dataset.class_values[c]) if yes is None else int(c == yes) for c in own]
    codes = np.array([*new, -1])  # An unknown stays -1.
    said = dataset.predictions
    if said:
        chances = said.probabilities
        if chances is not None:
            chances = np.zeros((len(dataset), len(classes)))
            chances[:, new] = said.probabilities
        said = Predictions(codes[said.values], chances)
    is_binary = dataset.positive is not None and len(classes) == 2
    return replace(
        dataset,
        classes=classes.names,
        class_values=classes.values,
        positive=int(codes[dataset.positive]) if is_binary else None,
        truth=codes[dataset.truth],
        predictions=said,
    )


def _yes(task: Dataset) -> int | None:
    """The code of the positive class; -1 if it is absent, and None if there is no such thing."""
    if len(task.classes) != 1:
        return task.positive
    says = truth_value(class_key(task.class_values[0]))
    return None if says is None else int(says) - 1


def _joined(parts: Sequence[Array | None]) -> Array | None:
    known = [part for part in parts if part is not None]
    return np.concatenate(known) if known else None

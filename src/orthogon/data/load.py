"""A table and the user's column options to a Dataset."""

from dataclasses import replace
from typing import Unpack

import numpy as np
import polars as pl

from orthogon.data.columns import markers
from orthogon.data.columns.answers import Answers, read_answers
from orthogon.data.columns.cells import DOUBTFUL
from orthogon.data.columns.features import text_properties, with_features
from orthogon.data.columns.labels import is_number
from orthogon.data.columns.options import (
    checked,
    label_columns,
    named_roles,
    target_option,
    task_roles,
)
from orthogon.data.dataset import NO_SPLIT, Dataset
from orthogon.data.media import media_columns, with_media
from orthogon.data.roles import Reading, Roles, Source
from orthogon.data.sources import Table, gather
from orthogon.errors import InputError, listing

_MOST_NOTED = 5


def load(
    data: Source, y: Source = None, *, needs_label: bool = True, **columns: Unpack[Reading]
) -> Dataset:
    """Read a table, X and y, or a table for each split, and infer its roles and its task.

    Rows without a label are left out, unless `needs_label` is false.

    >>> dataset = load({"age": [31, 45, 27], "Churn": ["No", "yes", "no "]}, label="churn")
    >>> dataset.task, dataset.classes, dataset.truth.tolist(), dataset.roles.features
    ('classification', ('No', 'yes'), [0, 1, 0], {'age': 'number'})
    """
    if isinstance(data, Dataset):  # One of several tasks, which `load_tasks` has read.
        return data
    table = gather(data, y, checked(columns))
    labels = label_columns(table, columns, needs_label)
    if len(labels) > 1:
        raise InputError(
            f"This takes one label, but {len(labels)} were given: {listing(labels)}. "
            "Give one at a time, and --ignore the others."
        )
    return _dataset(
        table, named_roles(table, labels[0] if labels else None, columns), columns, needs_label
    )


def load_tasks(
    data: Source, y: Source = None, *, needs_label: bool = True, **columns: Unpack[Reading]
) -> list[Dataset]:
    """A Dataset for each label. No label is a feature of another; `label_*` names several.

    With `needs_label` false all have the same rows, and an unknown label is -1 or NaN.

    >>> table = {"x": [1.5, 2.5, 0.5], "cat": [1, 0, 1], "dog": ["?", 1, 0]}
    >>> [len(task) for task in load_tasks(table, label=["cat", "dog"])]
    [3, 2]
    """
    table = gather(data, y, checked(columns))
    labels = label_columns(table, columns, needs_label=True)
    each = task_roles(table, labels, columns)
    return [_dataset(table, roles, columns, needs_label) for roles in each]


def _dataset(table: Table, roles: Roles, columns: Reading, needs_label: bool) -> Dataset:
    frame, where = table.frame, table.name
    if table.has_classes and roles.label and not columns.get("task"):
        columns = {**columns, "task": "classification"}
    answers = read_answers(frame, roles, columns, where)
    kept = answers.known if needs_label else np.ones(frame.height, dtype=bool)
    if not kept.any():
        raise InputError(f"Column {roles.label!r} of {where} is empty. Check --label.")
    roles = replace(roles, probabilities=answers.probabilities)
    if roles.time:
        frame = frame.with_columns(markers.times(frame[roles.time], where))
    frame, roles, notes = with_features(frame, roles, answers.predictions is not None, where)
    table.check_parts(roles)
    value = target_option(columns)[1]
    is_target = (
        markers.target_rows(table.frame[roles.target], value, where) if roles.target else None
    )
    dataset = Dataset(
        name=where,
        frame=frame,
        roles=roles,
        task=answers.task,
        classes=answers.classes.names,
        class_values=answers.classes.values,
        positive=answers.positive,
        truth=answers.truth,
        positions=np.arange(frame.height),
        predictions=answers.predictions,
        splits=markers.split_codes(frame[roles.split], where) if roles.split else None,
        is_target=is_target,
        weights=markers.row_weights(frame[roles.weight], kept, where) if roles.weight else None,
        properties=text_properties(frame, roles),
        native=table.native,
    )
    dataset = _with_ids_as_groups(dataset)
    if not kept.all():
        dataset = dataset.take(np.flatnonzero(kept))
    notes = [*table.notes, *_notes(dataset, answers), *notes, *dataset.notes]
    dataset = replace(dataset, notes=tuple(notes))
    if media_columns(dataset):
        dataset = with_media(dataset)
    return _with_units(dataset)


def _with_units(dataset: Dataset) -> Dataset:
    """What makes rows depend on one another: their group, or else their time."""
    frame, roles = dataset.frame, dataset.roles
    if roles.group:
        return replace(dataset, groups=markers.group_codes(frame[roles.group], dataset.name))
    if roles.time:
        return replace(dataset, times=frame[roles.time].to_physical().cast(pl.Float64).to_numpy())
    return dataset


def _with_ids_as_groups(dataset: Dataset) -> Dataset:
    """Rows with one id are about one thing, so parting them would leak and narrow intervals."""
    roles = dataset.roles
    if not roles.id or roles.group or not (n := markers.repeated_ids(dataset.ids, dataset.splits)):
        return dataset
    note = (
        f"{n:,} of {len(dataset):,} rows repeat an earlier {roles.id!r}, so rows that share one "
        "are a group. If they are unrelated, name another --id or --ignore the column."
    )
    return replace(dataset, roles=replace(roles, group=roles.id), notes=(note,))


def _notes(dataset: Dataset, answers: Answers) -> list[str]:
    notes = list(answers.notes)
    if dropped := len(answers.truth) - len(dataset):
        notes.append(f"Left out for having no label: {dropped:,} of {len(answers.truth):,} rows.")
    words = [name for name in dataset.classes if not is_number(name)]
    are_strays = 2 * len(words) < len(dataset.classes)
    for name in [word for word in words if are_strays or word in DOUBTFUL][:_MOST_NOTED]:
        notes.append(f"{name!r} is read as a class. If it means unknown, leave those cells blank.")
    if dataset.splits is not None and (unsplit := np.count_nonzero(dataset.splits == NO_SPLIT)):
        notes.append(f"In no split, and so not used: {unsplit:,} of {len(dataset):,} rows.")
    if dataset.predictions is not None and (blank := np.count_nonzero(~dataset.predicted)):
        notes.append(f"Without a prediction: {blank:,} of {len(dataset):,} rows.")
    return notes

"""The rows of a study: which train, at what sizes, and which judge. None is a test row."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.media import media_columns
from orthogon.data.splitting import nested_order
from orthogon.data.splitting.plan import Plan
from orthogon.errors import InputError
from orthogon.learn.encoders.embedding import with_encoder
from orthogon.learn.tasks import Label, is_known
from orthogon.stats.outcomes import Array
from orthogon.strategy.designs import FOLDS, MOST_DEV, SMALLEST_DEV, held_out, k_fold
from orthogon.strategy.examination import with_splits
from orthogon.strategy.problem import Design, Fold

_MOST_SIZES = 4
# Where each row passes through a large model: the most to train on and to judge by, and the folds.
_MOST_TEXTS, _MOST_FILES, _COSTLY_FOLDS = 1000, 500, 4
_FEWEST_ROWS = 20
_FEWEST_LABELS = 10


@dataclass(frozen=True, eq=False)
class Setting:
    """The same rows under each label, and a design for each size, from the smallest up."""

    tasks: list[Dataset]
    designs: list[Design]
    seed: int
    notes: list[str]
    min_gain: float | None = None

    @property
    def dataset(self) -> Dataset:
        return self.tasks[0]

    @property
    def largest(self) -> Design:
        return self.designs[-1]

    @property
    def dev(self) -> Array:
        return self.largest.dev

    def labels_in_train(self, task: Dataset) -> int:
        return int(is_known(task)[self.largest.train].sum())

    def embedded(self, encoder: str | os.PathLike[str] | None, keep: bool) -> Setting:
        """Embed the rows once, here. Unless kept, the embeddings wait on disk for the trials."""
        first = with_encoder(self.dataset, encoder)
        tasks = [Label.of(task).on(first) for task in self.tasks]
        return replace(self, tasks=tasks) if keep else self


def on_one_split(tasks: Sequence[Dataset], seed: int) -> list[Dataset]:
    """The tasks with the same splits: the user's, or else ones that are even in every label."""
    first = with_splits(tasks[0], seed, Plan(labels=tasks[1:]))
    return [first, *(replace(task, splits=first.splits, groups=first.groups) for task in tasks[1:])]


def setting_for(
    tasks: Sequence[Dataset], can_fold: bool, most_train: int | None, is_costly: bool, seed: int
) -> Setting:
    """Choose the rows, from tasks that have their splits. With few, every row judges in turn."""
    first, notes = tasks[0], []
    most_dev, k = MOST_DEV, FOLDS
    if is_costly:
        most_dev, k = _MOST_FILES if media_columns(first) else _MOST_TEXTS, _COSTLY_FOLDS
        most_train = most_train or most_dev
    design = held_out(first, seed)
    if can_fold and is_known(first)[design.dev].sum() < SMALLEST_DEV:
        most = max(most_dev, most_train or len(first))
        rows = nested_order(first, first.rows("train", "dev"), seed)[:most]
        design = k_fold(first, np.sort(rows), seed, k)
    elif len(design.dev) > most_dev:
        notes.append(f"The arms are judged on {most_dev:,} of the {len(design.dev):,} dev rows.")
        design = Design((Fold(design.train, np.sort(nested_order(first, design.dev)[:most_dev])),))
    if most_train is not None and most_train < len(design.train):
        notes.append(f"The arms learn from {most_train:,} of {len(design.train):,} training rows.")
        design = design.shrunk(most_train / len(design.train))
    if len(design.folds) > 1:
        notes.append(
            f"Dev is too small to judge by, so the scores come from {len(design.folds)}-fold "
            f"cross-validation over {len(design.dev):,} rows, none of them in test."
        )
    for task in tasks:
        _check_labelled(task, design)
    used = np.unique(np.concatenate([design.dev, *(fold.train for fold in design.folds)]))
    folds = (Fold(used.searchsorted(f.train), used.searchsorted(f.dev)) for f in design.folds)
    tasks = [replace(task.take(used), predictions=None, native=None) for task in tasks]
    notes += [note for task in tasks for note in task.notes]
    return Setting(tasks, _halvings(Design(tuple(folds)), tasks), seed, notes)


def _halvings(design: Design, tasks: Sequence[Dataset]) -> list[Design]:
    fewest = max(_FEWEST_ROWS, 2 * max(len(task.classes) for task in tasks))
    smaller = [design.shrunk(0.5**steps) for steps in range(_MOST_SIZES - 1, 0, -1)]
    return [*(one for one in smaller if len(one.train) >= fewest), design]


def _check_labelled(task: Dataset, design: Design) -> None:
    learned = task.truth[design.train][is_known(task)[design.train]]
    if len(learned) < _FEWEST_LABELS or len(np.unique(learned)) < 2:
        raise InputError(
            f"{task.roles.label!r} of {task.name} has {len(learned)} labels in train, with "
            f"{len(np.unique(learned))} different values. A study needs at least "
            f"{_FEWEST_LABELS}, not all the same."
        )

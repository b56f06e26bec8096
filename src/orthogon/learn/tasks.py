"""Several labels on the same rows, each of them known for only some."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.learn.learner import Learner, Predictor
from orthogon.stats.outcomes import Array, Predictions


def is_known(rows: Dataset) -> Array:
    """Which rows have a label."""
    return np.asarray(rows.truth >= 0 if rows.classes else ~np.isnan(rows.truth))


def labelled(rows: Dataset) -> Dataset:
    return rows.take(np.flatnonzero(is_known(rows)))


@dataclass(frozen=True, eq=False)
class Label:
    """One label of a table, apart from its inputs, so that a learner can carry it to a worker."""

    name: str
    traits: dict[str, Any]
    positions: Array
    truth: Array

    @classmethod
    def of(cls, task: Dataset) -> Label:
        names = ("task", "classes", "class_values", "positive")
        traits, order = {name: getattr(task, name) for name in names}, task.positions.argsort()
        return cls(str(task.roles.label), traits, task.positions[order], task.truth[order])

    def on(self, rows: Dataset) -> Dataset:
        """These rows of the same table, with this label in the place of their own."""
        truth = self.truth[np.searchsorted(self.positions, rows.positions)]
        return replace(rows, truth=truth, roles=replace(rows.roles, label=self.name), **self.traits)


@dataclass(frozen=True, eq=False)
class Several:
    """A predictor for each task. Their answers stand side by side, and `apart` parts them."""

    members: list[Predictor]

    def predict(self, rows: Dataset) -> Predictions:
        said = [member.predict(rows) for member in self.members]
        return Predictions(
            np.column_stack([one.values for one in said]), np.hstack([*map(as_numbers, said)])
        )


def as_numbers(said: Predictions) -> Array:
    """A column for each class's probability, or one for a number."""
    return said.values[:, None] if said.probabilities is None else said.probabilities


def apart(said: Predictions, labels: Sequence[Label]) -> list[Predictions]:
    """Each task's own predictions, from those of a `Several`."""
    assert said.probabilities is not None
    sizes = [len(label.traits["classes"]) for label in labels]
    blocks = np.split(said.probabilities, np.cumsum(np.maximum(sizes, 1))[:-1], axis=1)
    return [
        Predictions(values.astype(np.intp), block) if size else Predictions(values)
        for values, block, size in zip(said.values.T, blocks, sizes, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class EachAlone:
    """One model for each label, trained on the rows where that label is known."""

    labels: Sequence[Label]
    learner: Learner
    name: str = "separate"

    def fit(self, rows: Dataset, seed: int) -> Several:
        return Several([self.learner.fit(labelled(label.on(rows)), seed) for label in self.labels])

"""A pipeline of two learned stages: from the inputs to intermediate values, then to the label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.data.roles import Kind
from orthogon.data.splitting import folds
from orthogon.learn.contest import Contest
from orthogon.learn.learner import Predictor
from orthogon.learn.tasks import Label, Several, as_numbers, is_known, labelled
from orthogon.stats.outcomes import Array, Predictions

_FOLDS = 3


def has_inputs(rows: Dataset) -> Array:
    """Rows without any input can still teach the last stage, if they have the values between."""
    blank = pl.all_horizontal(pl.col(name).is_null() for name in rows.roles.features)
    return rows.frame.select(~blank).to_series().to_numpy()


def true_values(via: Sequence[Label], rows: Dataset) -> Array:
    """What a perfect first stage would pass on, with NaN where it is unknown."""
    blocks = []
    for task in (label.on(rows) for label in via):
        values = np.eye(len(task.classes))[task.truth] if task.classes else task.truth[:, None]
        blocks.append(np.where(is_known(task)[:, None], values, np.nan))
    return np.hstack(blocks)


def handed(rows: Dataset, values: Array, *, with_inputs: bool = False) -> Dataset:
    """The rows as the last stage sees them."""
    passed = pl.DataFrame(values, [f"passed on {n}" for n in range(values.shape[1])], orient="row")
    kinds: dict[str, Kind] = dict.fromkeys(passed.columns, "number")
    return replace(
        rows,
        frame=rows.frame.with_columns(passed.fill_nan(None)),
        roles=replace(
            rows.roles, features={**rows.roles.features, **kinds} if with_inputs else kinds
        ),
        vectors=rows.vectors if with_inputs else {},
    )


@dataclass(frozen=True)
class Direct:
    """One model from the inputs to the label."""

    name: str = "end-to-end"

    def fit(self, rows: Dataset, seed: int) -> Predictor:
        return Contest().fit(labelled(rows.take(np.flatnonzero(has_inputs(rows)))), seed)


@dataclass(frozen=True, eq=False)
class Staged:
    """Each stage learns from every row that has its labels.

    The last stage learns from out-of-fold outputs, which err as those on new rows will.
    """

    via: Sequence[Label]
    name: str = "stages"

    def fit(self, rows: Dataset, seed: int) -> Stages:
        seen, values = has_inputs(rows), true_values(self.via, rows)
        given = rows.take(np.flatnonzero(seen))
        firsts, outputs = zip(*(_first(label.on(given), seed) for label in self.via), strict=True)
        values[seen] = np.hstack(outputs)
        return Stages(Several(list(firsts)), Contest().fit(labelled(handed(rows, values)), seed))


@dataclass(frozen=True, eq=False)
class Stages:
    """A trained pipeline."""

    first: Several
    last: Predictor

    def predict(self, rows: Dataset) -> Predictions:
        return self.last.predict(handed(rows, as_numbers(self.first.predict(rows))))


@dataclass(frozen=True, eq=False)
class GivenTruth:
    """The last stage alone, on the true intermediate values, and on the inputs too if asked.

    It reads labels of the rows that it predicts, so it is a yardstick and never a model.
    """

    via: Sequence[Label]
    with_inputs: bool = False
    name: str = "given the truth"
    trained: Predictor | None = None

    def fit(self, rows: Dataset, seed: int) -> GivenTruth:
        is_whole = ~np.isnan(true_values(self.via, rows)).any(axis=1)
        is_whole &= has_inputs(rows) | (not self.with_inputs)
        whole = labelled(self._seen(rows).take(np.flatnonzero(is_whole)))
        return replace(self, trained=Contest().fit(whole, seed))

    def predict(self, rows: Dataset) -> Predictions:
        assert self.trained is not None
        return self.trained.predict(self._seen(rows))

    def _seen(self, rows: Dataset) -> Dataset:
        return handed(rows, true_values(self.via, rows), with_inputs=self.with_inputs)


def _first(task: Dataset, seed: int) -> tuple[Predictor, Array]:
    """A first-stage model, and for each row the output of one that did not learn from it."""
    learner, everyone = Contest().winner(labelled(task), seed), np.arange(len(task))
    outputs = np.empty((len(task), max(len(task.classes), 1)))
    for held in folds(task, everyone, _FOLDS, seed):
        model = learner.fit(labelled(task.take(np.setdiff1d(everyone, held))), seed)
        outputs[held] = as_numbers(model.predict(task.take(held)))
    return learner.fit(labelled(task), seed), outputs

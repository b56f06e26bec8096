"""A trained model as its user holds it."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.data.roles import Source
from orthogon.errors import InputError
from orthogon.learn.builtin import Fitted
from orthogon.learn.encoders.learners import self_contained
from orthogon.learn.learner import Predictor
from orthogon.learn.saved.check import made_up
from orthogon.learn.saved.schema import Schema
from orthogon.stats.outcomes import Array, Predictions

_ROWS_AT_ONCE, _MOST_THREADS = 20_000, 8


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts for a path, a frame or an array with the columns that it was trained on.

    Attributes:
        recipe: The learner and its settings.
        check_rows: Made-up rows, on which a saved copy is tested.
    """

    predictor: Predictor
    schema: Schema
    recipe: Mapping[str, Any]
    check_rows: pl.DataFrame

    @classmethod
    def of(cls, predictor: Predictor, rows: Dataset, recipe: Mapping[str, Any]) -> Model:
        """The model for a predictor that was trained on these rows."""
        schema = Schema.of(rows)
        return cls(self_contained(predictor, rows), schema, recipe, made_up(rows, schema))

    @property
    def classes_(self) -> Array:
        """The classes, in the order of the columns of `predict_proba`."""
        return np.array(self.schema.classes)

    def predict(self, data: Source) -> Array:
        """A class, as the training data spelled it, or a number for each row."""
        values = self.answer(self._every_row(data)).values
        return self.classes_[values] if self.schema.classes else values

    def predict_proba(self, data: Source) -> Array:
        """For each row, the probability of each of `classes_`."""
        chances = self.answer(self._every_row(data)).probabilities
        if chances is None:
            raise InputError("This model gives no probabilities. Use predict.")
        return chances

    def answer(self, rows: Dataset) -> Predictions:
        """Predictions for rows that `schema` has read, made in bounded memory."""
        parts = np.array_split(np.arange(len(rows)), 1 + len(rows) // _ROWS_AT_ONCE)

        def answered(part: Array) -> Predictions:
            return self.predictor.predict(rows.take(part))

        # Other predictors may hold a user's code, which need not be safe in threads.
        if len(parts) == 1 or not isinstance(self.predictor, Fitted):
            return Predictions.joined(list(map(answered, parts)))
        with _threads() as threads:
            return Predictions.joined(list(threads.map(answered, parts)))

    def _every_row(self, data: Source) -> Dataset:
        rows, table = self.schema.read(data)
        if len(rows) < table.height:
            raise InputError(f"{rows.notes[-1]} Mend them, or use orthogon.predict to skip them.")
        return rows

    def __repr__(self) -> str:
        return f"Model({self.recipe['learner']}, predicting {self.schema.label!r})"


def _threads() -> ThreadPoolExecutor:
    """A core for each part. OpenMP's threads meet after every tree, which a busy core stalls."""
    from joblib import cpu_count
    from threadpoolctl import threadpool_limits

    workers = min(cpu_count(), _MOST_THREADS)
    return ThreadPoolExecutor(workers, initializer=threadpool_limits, initargs=(1, "openmp"))

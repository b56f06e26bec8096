"""Rows in the form that a user's model expects, and its answers back in ours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.errors import listing
from orthogon.learn.encoding import Encoding
from orthogon.stats.outcomes import Array, Predictions


def features_of(rows: Dataset, encoding: Encoding | None = None, with_label: bool = False) -> Any:
    """The feature columns in the container that the user gave; pandas if they gave a file."""
    if encoding:
        return encoding.matrix(rows)
    if rows.native is not None and not hasattr(rows.native, "columns"):
        return rows.native
    # A column that was dropped for being constant is still one that a pipeline may name.
    wanted = {*rows.roles.features, *rows.roles.blank, *([rows.roles.label] * with_label)}
    if rows.native is None:
        return rows.frame.select(n for n in rows.frame.columns if n in wanted).to_pandas()
    names = [name for name in rows.native.columns if str(name) in wanted]
    table = rows.native[names]
    return table if isinstance(table, pl.DataFrame) else table.reset_index(drop=True)


def for_model(model: Any, features: Any) -> Any:
    """A pipeline that starts with a vectorizer reads strings, and not a table of one column."""
    first = model.steps[0][1] if hasattr(model, "steps") else None
    if not hasattr(first, "build_analyzer") or getattr(features, "shape", ())[1:] != (1,):
        return features
    return [text if isinstance(text, str) else "" for text in np.asarray(features)[:, 0].tolist()]


def with_encoding(rows: Dataset) -> Encoding:
    return Encoding.fit(rows, dense=True)


def labels_of(rows: Dataset, as_codes: bool = False) -> tuple[Array, dict[Any, int]]:
    """The labels to train on, and the class code that each of their values stands for."""
    if not rows.classes:
        return rows.truth, {}
    if as_codes:
        seen, labels = np.unique(rows.truth, return_inverse=True)
        return labels, dict(enumerate(seen.tolist()))
    # True and 1 are the same key, and only the number survives being saved.
    keys = (int(value) if isinstance(value, bool) else value for value in rows.class_values)
    codes = {key: code for code, key in enumerate(keys)}
    return np.array(rows.class_values)[rows.truth], codes


@dataclass(frozen=True, eq=False)
class UserPredictor:
    """A user's trained model: an object with `predict`, or a function of the features."""

    model: Any
    codes: Mapping[Any, int]
    seen: Array
    encoding: Encoding | None = None

    @classmethod
    def as_it_is(cls, model: Any, rows: Dataset) -> UserPredictor:
        return cls(model, labels_of(rows)[1], np.arange(len(rows.classes)))

    def predict(self, rows: Dataset) -> Predictions:
        features = for_model(self.model, features_of(rows, self.encoding))
        # A model that was trained elsewhere may know only some of the table's columns.
        known = list(getattr(self.model, "feature_names_in_", []))
        if known and set(known) <= set(getattr(features, "columns", [])):
            features = features[known]
        answers = _array(getattr(self.model, "predict", self.model)(features), len(rows))
        if not rows.classes:
            numbers = answers.astype(np.float64).reshape(len(rows))
            if not np.isfinite(numbers).all():
                raise ValueError("it predicted NaN or infinity")
            return Predictions(numbers)
        if answers.ndim == 2 or (answers.dtype.kind == "f" and not self._are_classes(answers)):
            return Predictions.most_probable(self._chances(answers, rows))
        if not hasattr(self.model, "predict_proba"):
            return Predictions(self._coded(answers))
        chances = _array(self.model.predict_proba(features), len(rows))
        return Predictions(self._coded(answers), self._chances(chances, rows))

    def _are_classes(self, answers: Array) -> bool:
        return all(answer in self.codes for answer in np.unique(answers).tolist())

    def _coded(self, answers: Array) -> Array:
        distinct, where = np.unique(answers, return_inverse=True)
        if unknown := [answer for answer in distinct.tolist() if answer not in self.codes]:
            raise ValueError(
                f"it predicted {listing(unknown)}; the classes are {listing(self.codes)}"
            )
        return np.array([self.codes[answer] for answer in distinct.tolist()])[where]

    def _chances(self, scores: Array, rows: Dataset) -> Array:
        """Columns follow the model's `classes_`, or else the sorted labels that it was given."""
        if hasattr(self.model, "classes_"):
            order = self._coded(np.asarray(self.model.classes_))
        else:
            order = np.array([self.codes[label] for label in sorted(self.codes)])
            if scores.ndim == 2 and scores.shape[1] != len(order):
                order = order[np.isin(order, self.seen)]
        if scores.ndim == 1 and len(order) == 2 and 0 <= scores.min() <= scores.max() <= 1:
            scores = np.column_stack([1 - scores, scores])
        elif scores.ndim == 1 and len(order) == 2 and not hasattr(self.model, "predict"):
            scores = np.column_stack([np.zeros_like(scores), scores])
        if scores.shape[1:] != order.shape or not np.isfinite(scores).all():
            raise ValueError(
                f"it returned neither labels nor {len(order)} finite probabilities for each row"
            )
        if scores.min() < 0 or not np.allclose(scores.sum(axis=1), 1, atol=1e-3):
            from scipy.special import softmax

            scores = softmax(scores, axis=1)
        chances = np.zeros((len(rows), len(rows.classes)))
        chances[:, order] = scores
        return chances


def _array(answers: Any, n_rows: int) -> Array:
    array = np.asarray(answers.detach().cpu() if hasattr(answers, "detach") else answers)
    if array.shape[:1] != (n_rows,):
        raise ValueError(f"it returned an array of shape {array.shape} for {n_rows} rows")
    return array[:, 0] if array.shape[1:] == (1,) else array

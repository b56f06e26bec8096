"""orthogon's own learners: scikit-learn estimators behind the encoding that suits each."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.errors import InputError, suggestion
from orthogon.learn.encoders.embedded import encoder_of, probe_penalty
from orthogon.learn.encoding import Encoding
from orthogon.stats.outcomes import Array, Predictions

LEARNERS = {
    "linear": "a linear model",
    "boosting": "boosted trees",
    "forest": "extra trees",
    "mlp": "a small neural net",
}
_TREES, _FOREST_BYTES = 100, 1_000_000_000


@dataclass(frozen=True)
class Builtin:
    """One of `LEARNERS`. Its settings are the parameters of the scikit-learn estimator."""

    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)

    def fit(self, rows: Dataset, seed: int) -> Fitted:
        encoding = Encoding.fit(rows, ordinal=self.name == "boosting")
        estimator = self.estimator(rows)
        centre, spread = 0.0, 1.0
        if not rows.classes:
            centre, spread = float(rows.truth.mean()), float(rows.truth.std()) or 1.0
        elif rows.truth.min() == rows.truth.max():
            from sklearn.dummy import DummyClassifier

            estimator = DummyClassifier()
        if encoding.ordinal and "categorical_features" in estimator.get_params():
            estimator.set_params(categorical_features=encoding.categorical or None)
        truth = rows.truth if rows.classes else (rows.truth - centre) / spread
        weights = None if rows.weights is None else rows.weights / rows.weights.mean()
        estimator.set_params(random_state=seed)
        estimator.fit(encoding.matrix(rows), truth, sample_weight=weights)
        return Fitted(encoding, estimator, len(rows.classes), centre, spread)

    def estimator(self, rows: Dataset) -> Any:
        """The unfitted estimator, with defaults that suit these rows."""
        estimator = _ESTIMATORS[self.name](rows)
        known = estimator.get_params()
        for knob in self.settings.keys() - known:
            raise InputError(f"The {self.name} learner has no {knob!r}. {suggestion(knob, known)}")
        if "C" in self.settings:  # scikit-learn takes it only beside its own default alpha.
            estimator.set_params(alpha=1.0)
        return estimator.set_params(**self.settings)

    def knobs(self, rows: Dataset) -> tuple[str, Mapping[str, Any]]:
        return self.name, self.estimator(rows).get_params()

    def turned(self, changes: Mapping[str, Any]) -> Builtin:
        return replace(self, settings={**self.settings, **changes})

    def how(self, changes: Mapping[str, Any]) -> str:
        settings = {"learner": self.name, **self.settings, **changes}
        pairs = (f"{knob}={value}".replace(" ", "") for knob, value in settings.items())
        return " ".join(f"--set {shlex.quote(pair)}" for pair in pairs)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A trained built-in learner. Regression is learned on (truth - centre) / spread."""

    encoding: Encoding
    estimator: Any
    n_classes: int
    centre: float
    spread: float

    def predict(self, rows: Dataset) -> Predictions:
        matrix = self.encoding.matrix(rows)
        if not self.n_classes:
            scores = self.estimator.predict(matrix).astype(np.float64)
            return Predictions(scores * self.spread + self.centre)
        chances: Array = np.zeros((len(rows), self.n_classes))
        chances[:, self.estimator.classes_] = self.estimator.predict_proba(matrix)
        return Predictions.most_probable(chances)


def default_learner(rows: Dataset) -> Builtin:
    """The baseline: boosted trees, except where they are slow and no better."""
    if _has_text(rows) or encoder_of(rows):
        return Builtin("linear")
    width = len(rows.roles.features) + sum(vectors.shape[1] for vectors in rows.vectors.values())
    # Boosting grows a tree for each class in each round, over every column.
    trees = len(rows.classes) if len(rows.classes) > 2 else 1
    if trees < 10 and trees * width <= 600:
        return Builtin("boosting")
    return Builtin("forest" if _most_leaves(rows) >= len(rows) / 4 else "mlp")


def _most_leaves(rows: Dataset) -> int:
    """For each tree of a forest, whose every node holds 64 bytes and a number for each class."""
    return _FOREST_BYTES // (_TREES * 2 * (64 + 8 * len(rows.classes)))


def _has_text(rows: Dataset) -> bool:
    return any(k == "text" and name not in rows.vectors for name, k in rows.roles.features.items())


def _can_hold_out(rows: Dataset) -> bool:
    """Early stopping stratifies its inner split, which a class of one row breaks."""
    return len(rows) >= 50 and not (rows.classes and (np.bincount(rows.truth) == 1).any())


def _linear(rows: Dataset) -> Any:
    from sklearn.linear_model import LogisticRegression, Ridge

    for_classes, for_amounts = (0.1, 1.0) if _has_text(rows) else (2.0, 3.0)
    if encoder_of(rows):
        for_classes = for_amounts = probe_penalty(rows)
    if rows.classes:
        return LogisticRegression(alpha=for_classes, max_iter=200, tol=3e-4)
    return Ridge(alpha=for_amounts)


def _boosting(rows: Dataset) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    kind = HistGradientBoostingClassifier if rows.classes else HistGradientBoostingRegressor
    # Without a penalty, the leaves of a rare class among many take steps that diverge.
    return kind(
        early_stopping=False,
        l2_regularization=1.0,
        min_samples_leaf=int(np.clip(len(rows) // 15, 1, 20)),
    )


def _forest(rows: Dataset) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    leaves = _most_leaves(rows) if _most_leaves(rows) < len(rows) else None
    if rows.classes:
        return ExtraTreesClassifier(_TREES, max_leaf_nodes=leaves)
    is_wide = _has_text(rows) or bool(rows.vectors)
    return ExtraTreesRegressor(60, max_leaf_nodes=leaves, max_features="sqrt" if is_wide else 0.6)


def _mlp(rows: Dataset) -> Any:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    return (MLPClassifier if rows.classes else MLPRegressor)(
        hidden_layer_sizes=(16,) if _has_text(rows) else (128, 64),
        learning_rate_init=0.003,
        batch_size=int(np.clip(len(rows) // 20, 1, 256)),
        max_iter=int(np.clip(400_000 // len(rows), 10, 100)),
        early_stopping=_can_hold_out(rows),
    )


_ESTIMATORS = {"linear": _linear, "boosting": _boosting, "forest": _forest, "mlp": _mlp}

"""The user's own model as a Learner. The object that they gave is never changed."""

import inspect
import random
import runpy
import sys
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.errors import InputError, suggestion
from orthogon.learn.families import core_of, family_of, settings_of
from orthogon.learn.handover import UserPredictor, features_of, for_model, labels_of, with_encoding

_WEIGHT = "sample_weight"


@dataclass(frozen=True, eq=False)
class UserEstimator:
    """A scikit-learn-style estimator or pipeline.

    `adapted` hands it encoded features and class codes, for one that refuses them as they are.
    """

    estimator: Any
    changes: Mapping[str, Any] = field(default_factory=dict)
    adapted: bool = False

    @property
    def name(self) -> str:
        return type(core_of(self.estimator)[1]).__name__

    def fit(self, rows: Dataset, seed: int) -> UserPredictor:
        from sklearn.base import clone

        # A clone forgets a fit, but CatBoost and others cannot always be cloned.
        estimator = clone(self.estimator) if is_fitted(self.estimator) else deepcopy(self.estimator)
        _seed_everything(seed)
        settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
        # Trials run side by side, so each keeps to one core.
        is_sklearn = type(core_of(estimator)[1]).__module__.startswith("sklearn")
        jobs = {name: value for name, value in settings.items() if name.endswith("n_jobs")}
        wanted = {name: 1 for name, value in jobs.items() if value or not is_sklearn}
        wanted |= {n: seed for n, v in settings.items() if n.endswith("random_state") and v is None}
        if wanted := wanted | self._prefixed(self.changes):
            estimator.set_params(**wanted)
        encoding = with_encoding(rows) if self.adapted else None
        labels, codes = labels_of(rows, as_codes=self.adapted)
        features = for_model(estimator, features_of(rows, encoding))
        estimator.fit(features, labels, **_weights(rows, _weight_keyword(estimator)))
        return UserPredictor(estimator, codes, np.unique(rows.truth), encoding)

    def knobs(self, rows: Dataset) -> tuple[str, Mapping[str, Any]]:
        core = core_of(self.estimator)[1]
        return family_of(core), settings_of(core) | dict(self.changes)

    def turned(self, changes: Mapping[str, Any]) -> UserEstimator:
        return replace(self, changes={**self.changes, **changes})

    def how(self, changes: Mapping[str, Any]) -> str:
        return f"model.set_params({_keywords(self._prefixed({**self.changes, **changes}))})"

    def _prefixed(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        prefix = core_of(self.estimator)[0]
        return {prefix + name: value for name, value in changes.items()}


@dataclass(frozen=True, eq=False)
class UserFunction:
    """`train(X, y)` or `train(rows)`, returning a predictor. Its keyword defaults are its knobs."""

    train: Callable[..., Any]
    changes: Mapping[str, Any] = field(default_factory=dict)
    adapted: bool = False

    @property
    def name(self) -> str:
        return str(getattr(self.train, "__name__", "train"))

    def fit(self, rows: Dataset, seed: int) -> UserPredictor:
        _seed_everything(seed)
        keywords = ({"seed": seed} if "seed" in self._defaults() else {}) | dict(self.changes)
        keywords |= _weights(rows, _WEIGHT if _WEIGHT in self._defaults() else None)
        encoding = with_encoding(rows) if self.adapted else None
        labels, codes = labels_of(rows, as_codes=self.adapted)
        if _required(self.train) == 1:
            model = self.train(features_of(rows, with_label=True), **keywords)
        else:
            model = self.train(features_of(rows, encoding), labels, **keywords)
        if not (callable(model) or hasattr(model, "predict")):
            raise TypeError(f"{self.name} returned {type(model).__name__}, not a predictor")
        return UserPredictor(model, codes, np.unique(rows.truth), encoding)

    def knobs(self, rows: Dataset) -> tuple[str, Mapping[str, Any]]:
        return "mlp", self._defaults() | dict(self.changes)

    def turned(self, changes: Mapping[str, Any]) -> UserFunction:
        return replace(self, changes={**self.changes, **changes})

    def how(self, changes: Mapping[str, Any]) -> str:
        rows = "rows" if _required(self.train) == 1 else "X, y"
        return f"{self.name}({rows}, {_keywords({**self.changes, **changes})})"

    def _defaults(self) -> dict[str, Any]:
        parameters = inspect.signature(self.train).parameters.values()
        return {p.name: p.default for p in parameters if p.default is not p.empty}


def resolve(model: object) -> Any:
    """The object that `model=` stands for: itself, what FILE.py:NAME names, or what that builds."""
    if isinstance(model, str | Path):
        model = from_file(str(model))
    is_class = isinstance(model, type)
    if callable(model) and (is_class or not hasattr(model, "fit")) and _required(model) == 0:
        model = model()
    if not (callable(model) or hasattr(model, "predict")):
        raise InputError(
            f"The model is a {type(model).__name__}. Give an estimator with fit and predict, "
            "or a function train(X, y) that returns a predictor."
        )
    return model


def as_learner(model: Any) -> UserEstimator | UserFunction | None:
    """The model's recipe, or None for one that can only predict."""
    if hasattr(model, "fit"):
        return (
            UserEstimator(model) if hasattr(model, "get_params") or not is_fitted(model) else None
        )
    return None if hasattr(model, "predict") else UserFunction(model)


def is_fitted(model: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if not hasattr(model, "fit"):
        return hasattr(model, "predict")
    if hasattr(model, "is_fitted"):
        return bool(model.is_fitted())
    if not hasattr(model, "__sklearn_tags__"):
        return any(name.endswith("_") and not name.startswith("_") for name in vars(model))
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def from_file(written: str, option: str = "--model") -> Any:
    """What FILE.py:NAME names. The file is run."""
    path, colon, name = written.rpartition(":")
    if not colon or not path.endswith(".py"):
        raise InputError(f"{option} is {written!r}. Write FILE.py:NAME, such as mine.py:model.")
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}. Check the path given to {option}.")
    # As when Python runs the file itself, it may import its neighbours.
    sys.path.insert(0, str(Path(path).resolve().parent))
    try:
        names = runpy.run_path(path)
    except Exception as error:
        raise InputError(f"{path} failed as it ran: {type(error).__name__}: {error}") from error
    if name not in names:
        public = [known for known in names if not known.startswith("_")]
        raise InputError(f"{path} defines no {name!r}. {suggestion(name, public)}")
    return names[name]


def _weight_keyword(estimator: Any) -> str | None:
    """The name under which its `fit` takes row weights, if it does."""
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return (inner := _weight_keyword(last)) and f"{name}__{inner}"
    return _WEIGHT if _WEIGHT in inspect.signature(estimator.fit).parameters else None


def _weights(rows: Dataset, keyword: str | None) -> dict[str, Any]:
    """Built-in challengers learn from the weights, so a model without them would lose unfairly."""
    if rows.weights is None or keyword is None:
        return {}
    return {keyword: rows.weights / rows.weights.mean()}


def _required(function: Callable[..., Any]) -> int:
    parameters = inspect.signature(function).parameters.values()
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return sum(p.default is p.empty and p.kind not in variadic for p in parameters)


def _keywords(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in settings.items())


def _seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 - it is the user's code that draws from the global state.
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)

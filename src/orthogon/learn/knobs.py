"""For each model family we know, the settings to try and the action that each one stands for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

type Settings = Mapping[str, Any]
type Turns = Iterator[tuple[str, Settings]]

MORE, LESS, LONGER, OPTIMIZER = "more-capacity", "regularize", "train-longer", "tune-optimizer"


@dataclass(frozen=True)
class Turn:
    """A change of settings, and the action that it stands for."""

    action: str
    changes: Settings


def turns(family: str, settings: Settings) -> list[Turn]:
    """The changes worth trying; for each action, the likeliest to gain comes first.

    >>> [(turn.action, turn.changes) for turn in turns("neighbours", {"n_neighbors": 1})]
    [('regularize', {'n_neighbors': 3}), ('regularize', {'n_neighbors': 9})]
    """
    found: list[Turn] = []
    for action, wanted in FAMILIES.get(family, _nothing)(settings):
        changes = {k: v for k, v in wanted.items() if k in settings and v != settings[k]}
        if changes and Turn(action, changes) not in found:
            found.append(Turn(action, changes))
    return found


def _times(settings: Settings, factor: float, *names: str) -> dict[str, Any]:
    """The named settings that hold numbers, multiplied. Counts stay whole and above zero."""
    changes: dict[str, Any] = {}
    for name in names:
        value = settings.get(name)
        if isinstance(value, tuple | list):
            changes[name] = tuple(max(1, round(size * factor)) for size in value)
        elif isinstance(value, int) and name not in ("C", "alpha"):
            changes[name] = max(1, round(value * factor)) if value > 0 else value
        elif isinstance(value, int | float):
            changes[name] = float(f"{value * factor:.3g}")
    return changes


def _at_least(settings: Settings, least: float, factor: float, *names: str) -> dict[str, Any]:
    """A penalty made stronger, even from zero."""
    return {name: max(least, float(f"{(settings.get(name) or 0) * factor:.3g}")) for name in names}


def _nothing(_: Settings) -> Turns:
    yield from ()


def _linear(now: Settings) -> Turns:
    for factor in (10, 100):
        # A logistic regression has both, and takes only one.
        yield MORE, _times(now, factor, "C") or _times(now, 1 / factor, "alpha")
        yield LESS, _times(now, 1 / factor, "C") or _times(now, factor, "alpha")


def _neighbours(now: Settings) -> Turns:
    for factor in (3, 9):
        yield MORE, _times(now, 1 / factor, "n_neighbors")
        yield LESS, _times(now, factor, "n_neighbors")


_UNLIMITED = {"max_depth": None, "max_leaf_nodes": None, "min_samples_split": 2, "ccp_alpha": 0.0}


def _tree(now: Settings) -> Turns:
    deeper = _times(now, 2, "max_depth") | _times(now, 8, "max_leaf_nodes")
    yield MORE, deeper | _times(now, 1 / 4, "min_samples_leaf", "ccp_alpha")
    yield MORE, _UNLIMITED | {"min_samples_leaf": 1}
    if now.get("max_depth") or now.get("max_leaf_nodes"):
        yield MORE, _UNLIMITED | {"min_samples_leaf": 10}
    for factor in (10, 30, 4):
        yield LESS, _times(now, factor, "min_samples_leaf")
    yield LESS, {"max_depth": max(1, (now.get("max_depth") or 10) // 2)}


def _forest(now: Settings) -> Turns:
    sees_all = now.get("max_features") in (None, 1.0)
    yield MORE, _UNLIMITED | {"min_samples_leaf": 1}
    yield MORE, _times(now, 3, "n_estimators") if now["n_estimators"] < 100 else {}
    yield MORE, {} if sees_all else {"max_features": 0.5 if now["max_features"] == "sqrt" else 1.0}
    yield LESS, _times(now, 4, "min_samples_leaf")
    yield LESS, {"max_features": 0.33} if sees_all else {}
    yield LESS, _times(now, 15, "min_samples_leaf")


_ROUNDS = ("max_iter", "n_estimators", "iterations")
_LEAVES = ("max_leaf_nodes", "num_leaves")
_DEPTHS = ("max_depth", "depth")
_LEAF_ROWS = ("min_samples_leaf", "min_child_samples")
_LEAF_PENALTIES = ("l2_regularization", "reg_lambda", "l2_leaf_reg")


def _boosting(now: Settings) -> Turns:
    bigger = _times(now, 3, *_LEAVES) | _times(now, 1 / 2, *_LEAF_ROWS)
    bigger |= {name: now[name] + 3 for name in _DEPTHS if (now.get(name) or 0) > 0}
    yield MORE, bigger | _times(now, 2, *_ROUNDS)
    yield MORE, _times(now, 3, *_ROUNDS)
    smaller = {name: max(2, size) for name, size in _times(now, 1 / 4, *_LEAVES).items()}
    smaller |= _times(now, 1 / 2, *_DEPTHS)
    penalty = _at_least(now, 10.0, 5, *_LEAF_PENALTIES)
    yield LESS, smaller | penalty
    yield LESS, smaller | _times(now, 1 / 2, "learning_rate") | _times(now, 2, *_LEAF_ROWS)


_WIDTHS = ("hidden_layer_sizes", "width", "hidden", "hidden_size", "hidden_units", "units")
_EPOCHS = ("max_iter", "epochs", "n_epochs", "max_epochs")
_RATES = ("learning_rate_init", "learning_rate", "lr")


def _mlp(now: Settings) -> Turns:
    yield MORE, _times(now, 4, *_WIDTHS)
    penalty = _at_least(now, 1.0, 10, "alpha") | _at_least(now, 0.01, 10, "weight_decay", "l2")
    yield LESS, penalty
    yield LESS, {"dropout": min(0.6, round((now.get("dropout") or 0) + 0.25, 2))}
    yield LESS, _at_least(now, 5.0, 50, "alpha")
    yield LONGER, _times(now, 4, *_EPOCHS)
    yield OPTIMIZER, _times(now, 5, *_RATES)
    yield OPTIMIZER, _times(now, 1 / 5, *_RATES)


FAMILIES: dict[str, Callable[[Settings], Turns]] = {
    "linear": _linear,
    "kernel": _linear,
    "naive-bayes": _linear,
    "neighbours": _neighbours,
    "tree": _tree,
    "forest": _forest,
    "boosting": _boosting,
    "mlp": _mlp,
}

"""The knobs of a net, each with the gap that it aims at."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args, get_type_hints

from orthogon.errors import InputError, suggestion

BIAS, VARIANCE, BOTH = "avoidable bias", "variance", "variance, but raises bias"


def _knob(default: Any, aims_at: str, least: float = 0, below: float = math.inf) -> Any:
    return field(default=default, metadata={"aims_at": aims_at, "range": (least, below)})


@dataclass(frozen=True)
class Recipe:
    """Every knob of a net, with its default. docs/training.md says what each one does."""

    depth: int = _knob(2, BIAS)
    width: int = _knob(128, BIAS, least=1)
    activation: Literal["relu", "gelu", "tanh", "sigmoid"] = _knob("relu", BIAS)
    epochs: int = _knob(40, BIAS, least=1)
    batch_size: int = _knob(128, BIAS, least=1)
    optimizer: Literal["sgd", "momentum", "rmsprop", "adam", "adamw"] = _knob("adam", BIAS)
    learning_rate: float | Literal["auto"] = _knob("auto", BIAS, least=1e-12, below=1e12)
    decay: Literal["none", "linear", "step", "cosine"] = _knob("cosine", BIAS)
    l1: float = _knob(0.0, VARIANCE, below=1e6)
    l2: float = _knob(0.0, VARIANCE, below=1e6)
    weight_decay: float = _knob(0.0, VARIANCE, below=1e6)
    dropout: float = _knob(0.0, VARIANCE, below=1)
    augment: float = _knob(0.0, VARIANCE, below=4)
    patience: int = _knob(10, BOTH)

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Recipe:
        """A recipe from a user's settings, each one checked.

        >>> Recipe.of({"dropout": 1.5})
        Traceback (most recent call last):
        orthogon.errors.InputError: dropout is 1.5, but must be a number from 0 and below 1.
        """
        for name, value in settings.items():
            _check(name, value)
        # Decay that goes around the optimizer is all that sets AdamW apart from Adam.
        implied: dict[str, Any] = {"weight_decay": 0.01 * (settings.get("optimizer") == "adamw")}
        return cls(**implied | dict(settings))

    def rate_factor(self, epoch: int) -> float:
        """The share of the learning rate that is left in an epoch, numbered from 1.

        >>> [Recipe(epochs=4, decay="linear").rate_factor(epoch) for epoch in (1, 2, 3, 4)]
        [1.0, 0.75, 0.5, 0.25]
        """
        done = (epoch - 1) / self.epochs
        return {
            "none": 1.0,
            "linear": 1 - done,
            "step": 0.1 ** ((done >= 0.5) + (done >= 0.75)),
            "cosine": (1 + math.cos(math.pi * done)) / 2,
        }[self.decay]


AIMS: Mapping[str, str] = {knob.name: knob.metadata["aims_at"] for knob in fields(Recipe)}


def _check(name: str, value: Any) -> None:
    if name not in AIMS:
        raise InputError(f"A net has no knob {name!r}. {suggestion(name, AIMS)}")
    kind = get_type_hints(Recipe)[name]
    if value == getattr(Recipe, name) and isinstance(value, str):
        return
    if (words := get_args(kind)) and float not in words:
        if value not in words:
            raise InputError(f"There is no {name} {value!r}. {suggestion(str(value), words)}")
        return
    least, below = Recipe.__dataclass_fields__[name].metadata["range"]
    if type(value) not in ((int,) if kind is int else (int, float)) or not least <= value < below:
        wanted = f"a {'whole ' * (kind is int)}number from {least:g}"
        wanted += f" and below {below:g}" * (below < math.inf) + ", or auto" * bool(words)
        raise InputError(f"{name} is {value!r}, but must be {wanted}.")

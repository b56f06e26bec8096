"""A user's function of the truth and the predictions, as a metric."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from orthogon.errors import InputError
from orthogon.stats.metric import positive_class, probabilities_of
from orthogon.stats.outcomes import Array, Outcomes, Predictions
from orthogon.stats.resampling import Resampled, spoiled
from orthogon.stats.scale import Scale

_TOY = np.array([0, 1, 1, 0, 1, 0])


def from_function(
    function: Callable[..., Any], example: Outcomes | None = None, classes: Sequence[Any] = ()
) -> Resampled:
    """A metric from `function(truth, predictions)`, written as for scikit-learn.

    It gets the labels in `classes`, or probabilities if the name of its second parameter holds
    `prob` or `score`, and row weights as `sample_weight`. Which way it runs is found by showing
    it right and wrong answers for the truth of `example`, unless it has the attribute
    `higher_is_better`.

    >>> from_function(lambda truth, said: np.mean(truth == said)).scale.higher_is_better
    True
    """
    example = example or Outcomes(_TOY, Predictions(_TOY), n_classes=2)
    name = str(getattr(function, "__name__", "custom")).strip("<>")
    parameters = list(inspect.signature(function).parameters)
    wants_chances = any(word in "".join(parameters[1:2]) for word in ("prob", "score"))
    if example.weights is not None and "sample_weight" not in parameters:
        raise InputError(
            f"The metric {name} would ignore the rows' weights. Give it a sample_weight parameter."
        )
    call = _Call(function, name, np.array(classes) if len(classes) else None, wants_chances)
    perfect, poor = map(call, _extremes(example, wants_chances))
    higher = getattr(function, "higher_is_better", None)
    if not np.isfinite(perfect) or (higher is None and not abs(perfect - poor) > 0):
        raise InputError(
            f"The metric {name} gives {perfect:g} for right answers and {poor:g} for wrong ones. "
            "It must return a number that tells them apart."
        )
    perfect = round(perfect, 12)
    is_rate = bool(example.n_classes) and {perfect, round(poor, 12)} == {0, 1}
    scale = Scale(name, perfect > poor if higher is None else bool(higher), perfect, is_rate)
    return Resampled(scale, call, wants_chances)


@dataclass(frozen=True, eq=False)
class _Call:
    function: Callable[..., Any]
    name: str
    labels: Array | None
    wants_chances: bool

    def __call__(self, outcomes: Outcomes) -> float:
        weights = {} if outcomes.weights is None else {"sample_weight": outcomes.weights}
        try:
            # A resample may lack a class, which makes many metrics warn.
            with warnings.catch_warnings(action="ignore"):
                return float(self.function(*self._arguments(outcomes), **weights))
        except ZeroDivisionError:
            return float("nan")
        except Exception as error:
            message = f"The metric {self.name} failed with {type(error).__name__}: {error}"
            hint = "It must take the truth and the predictions, and return one number."
            raise InputError(f"{message.rstrip('.')}. {hint}") from error

    def _arguments(self, outcomes: Outcomes) -> tuple[Array, Array]:
        truth, said = outcomes.truth, outcomes.predictions.values
        if self.labels is not None:
            truth, said = self.labels[truth], self.labels[said]
        if not self.wants_chances:
            return truth.copy(), said.copy()
        chances, positive = probabilities_of(outcomes), positive_class(outcomes)
        if positive is None:
            return truth.copy(), chances.copy()
        return (outcomes.truth == positive).astype(int), chances[:, positive].copy()


def _extremes(example: Outcomes, wants_chances: bool) -> tuple[Outcomes, Outcomes]:
    """The example answered perfectly, and answered badly."""
    truth = example.truth
    if not example.n_classes:
        reverse = np.sort(truth)[::-1][truth.argsort().argsort()]
        right, wrong = (
            replace(example, predictions=Predictions(said)) for said in (truth, reverse)
        )
        return right, wrong
    sure = (truth[:, None] == np.arange(example.n_classes)) * 1.0 if wants_chances else None
    right = replace(example, predictions=Predictions(truth, sure))
    return right, spoiled(right, np.arange(len(truth)))

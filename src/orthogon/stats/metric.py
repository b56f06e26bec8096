"""The interface of a metric, and the one implementation that serves every built-in metric."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from math import isinf, isnan

import numpy as np

from orthogon.errors import InputError
from orthogon.stats.effects import UNDEFINED, Effects, independent, spread_of
from orthogon.stats.estimate import Z95, Estimate
from orthogon.stats.intervals import difference, interval, tail
from orthogon.stats.outcomes import Array, Outcomes
from orthogon.stats.scale import Scale

_DRAWS = 1000


@dataclass(frozen=True)
class Metric(ABC):
    """A way to score outcomes. A `seed` matters only to metrics that resample rows."""

    scale: Scale

    @property
    def needs_probabilities(self) -> bool:
        return False

    @property
    def moves_with_threshold(self) -> bool:
        """Whether it scores the decisions, so that a classifier's threshold changes it."""
        return not self.needs_probabilities

    @property
    def pooled(self) -> Metric:
        """The metric as it is taken within one region."""
        return self

    @abstractmethod
    def value(self, outcomes: Outcomes) -> float:
        """The metric on these rows, or NaN where it is undefined."""

    @abstractmethod
    def estimate(self, outcomes: Outcomes, seed: int = 0) -> Estimate | None:
        """The value with its 95% interval, or None where it is undefined."""

    @abstractmethod
    def row_losses(self, outcomes: Outcomes) -> Array:
        """How badly each row went, from 0 and before weights."""

    @abstractmethod
    def change(self, before: Outcomes, after: Outcomes, seed: int = 0) -> Estimate | None:
        """The value after less the value before, paired on the same rows."""

    @abstractmethod
    def draws(self, models: Sequence[Outcomes], seed: int = 0) -> Array:
        """The models' values on other samples of the same kind: replicates by models.

        The column of a model whose metric is undefined holds NaN.
        """


class SumMetric(Metric):
    """A metric that knows each row's effect, so that nothing has to be resampled."""

    @abstractmethod
    def _effects(self, outcomes: Outcomes) -> Effects: ...

    def effects(self, outcomes: Outcomes) -> Effects:
        is_empty = not len(outcomes) or (
            outcomes.weights is not None and not outcomes.weights.any()
        )
        return UNDEFINED if is_empty else self._effects(outcomes)

    def value(self, outcomes: Outcomes) -> float:
        return self.effects(outcomes).value

    def estimate(self, outcomes: Outcomes, seed: int = 0) -> Estimate | None:
        effects = self.effects(outcomes)
        return None if isnan(effects.value) else interval(effects, outcomes, self.scale)

    def change(self, before: Outcomes, after: Outcomes, seed: int = 0) -> Estimate | None:
        old, new = self.effects(before), self.effects(after)
        value = new.value - old.value
        if isnan(value):
            return None
        rows = old.by_row, new.by_row
        step = max(old.step, new.step)
        if step and not new.is_discrete:
            # A graded loss needs the allowance only while it has shown next to no mistakes.
            step *= (step**2 / (step**2 + sum(float(e @ before.per_row(e)) for e in rows))) ** 4
        spread = spread_of(Effects(value, rows[1] - rows[0], step=step), before)
        if spread is None:
            return Estimate(value, -new.ceiling, new.ceiling, before.n)
        is_open = isinf(new.ceiling) and not step
        heavy = sum(tail(each, before) for each in (old, new)) / 2 if is_open else 0.0
        found = difference(value, spread, Z95**2 * spread.step, before.n, heavy)
        return Estimate(value, max(found.low, -new.ceiling), min(found.high, new.ceiling), found.n)

    def draws(self, models: Sequence[Outcomes], seed: int = 0) -> Array:
        effects = [self.effects(model) for model in models]
        rows = [np.zeros(len(models[0])) if isnan(e.value) else e.by_row for e in effects]
        units = np.stack([independent(by_row, models[0])[0] for by_row in rows])
        # Trials finish in any order, and a model's noise must not depend on its place.
        order = np.argsort(np.einsum("ij,j->i", units, np.arange(units.shape[1])), kind="stable")
        units = units[order]
        strengths, axes = np.linalg.eigh(units @ units.T)
        root = (axes * np.sqrt(np.maximum(strengths, 0))) @ axes.T
        noise = np.random.default_rng(seed).standard_normal((_DRAWS // 2, len(models))) @ root
        noise = noise[:, np.argsort(order)]
        return np.asarray(np.concatenate([noise, -noise]) + [e.value for e in effects])


def positive_class(outcomes: Outcomes) -> int | None:
    """The class that two-class metrics are about; None if there are more."""
    if outcomes.positive is None and outcomes.n_classes == 2:
        return 1
    return outcomes.positive


def probabilities_of(outcomes: Outcomes) -> Array:
    if outcomes.predictions.probabilities is None:
        raise InputError("This metric needs probabilities, and the model gives none.")
    return outcomes.predictions.probabilities

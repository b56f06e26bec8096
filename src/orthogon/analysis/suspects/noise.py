"""How often labels are wrong, read from the rows that the model is surest of.

A model's own mistakes thin out as its confidence rises, and wrong labels do not. So the rate of
disagreement that is left at the top bounds the rate of wrong labels from above.
"""

from dataclasses import dataclass, replace

import numpy as np

from orthogon.stats.estimate import Estimate
from orthogon.stats.intervals import wilson
from orthogon.stats.metrics import get_metric
from orthogon.stats.outcomes import Array, Outcomes, Predictions

_TOP_SHARES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0])
_FEWEST_SURE = 10
_LEVEL = 1.25
# Beyond the first rate, a weak model is likelier than bad labels, unless the floor is most of
# its disagreement. Beyond the second, a share of the error of guessing, it always is.
_PLAUSIBLE, _POSSIBLE, _MOST = 0.2, 0.6, 0.8


@dataclass(frozen=True, eq=False)
class Noise:
    """The estimated rate of wrong labels.

    Attributes:
        by_class: The rate for each true class.
        mistaken_for: For each true class, the share of its wrong labels that name each other one.
    """

    rate: Estimate
    by_class: Array
    mistaken_for: Array


@dataclass(frozen=True, eq=False)
class _Ranked:
    """The confidence of all rows, and of those whose label is disputed, each ascending."""

    everyone: Array
    disputed: Array

    @classmethod
    def of(cls, confidence: Array, differs: Array) -> _Ranked:
        return cls(np.sort(confidence), np.sort(confidence[differs]))

    @property
    def rate(self) -> float:
        return len(self.disputed) / len(self.everyone)

    def band(self, start: float, stop: float) -> Estimate:
        """The rate of disagreement between two shares of the rows, counted from the surest."""
        last = len(self.everyone) - 1
        bottom, top = (self.everyone[round((1 - end) * last)] for end in (stop, start))
        disputed, rows = (
            int(each.searchsorted(top, side="right") - each.searchsorted(bottom))
            for each in (self.disputed, self.everyone)
        )
        return wilson(disputed, rows)

    def floor(self, least: float = 0.0) -> tuple[Estimate, float]:
        """The rate among as many of the surest rows as bound it most tightly, and their bar."""
        places = (1 - _TOP_SHARES[least <= _TOP_SHARES]) * len(self.everyone)
        bars = self.everyone[places.astype(int)]
        above = (len(each) - each.searchsorted(bars) for each in (self.disputed, self.everyone))
        rates = map(wilson, *(each.tolist() for each in above), strict=True)
        return min(zip(rates, bars.tolist(), strict=True), key=lambda pair: pair[0].high)


def label_noise(outcomes: Outcomes, confidence: Array) -> Noise | None:
    """The noise, or None if the model is too weak to tell a wrong label from a hard row."""
    truth, said, n_classes = outcomes.truth, outcomes.predictions.values, outcomes.n_classes
    differs = truth != said
    ranked = _Ranked.of(confidence, differs)
    # Where the rate is level below the top, a dip at the very top is luck.
    is_level = ranked.band(0.35, 0.6).value <= _LEVEL * ranked.band(0.1, 0.35).value
    floor, bar = ranked.floor(0.4 if is_level else 0.0)
    is_sure = confidence >= bar
    stands_out = floor.value >= _MOST * ranked.rate
    possible = _POSSIBLE * (1 - 1 / n_classes)
    own = _by_class(said, confidence, differs)
    # A model that knows one class alone would take every row of the others for a wrong label.
    knows_two = sum(rate.value < 0.5 for rate, _ in own.values()) >= 2
    senses_more = stands_out and ranked.band(0.9, 1).low > _LEVEL * floor.value
    if not (knows_two or senses_more) or floor.value > (possible if stands_out else _PLAUSIBLE):
        return None
    sure = replace(outcomes, predictions=Predictions(said)).take(np.flatnonzero(is_sure))
    pooled = get_metric("error").estimate(sure) or floor
    lowered = _lowered(pooled, ranked, n_classes)
    # On few rows a falling rate often looks level, so the low end never counts on that.
    level = replace(pooled, low=pooled.low - (pooled.low - lowered.low) / (n_classes - 1))
    rates = [level if is_level else lowered] * n_classes
    for code, (rate, overall) in own.items():
        is_flat = rate.low > overall / 2 and rate.value >= _MOST * overall
        if is_flat and floor.high < rate.low and rate.value <= possible:
            rates[code] = rate
    ends = np.maximum([(rate.value, rate.low * knows_two, rate.high) for rate in rates], 0)
    value, low, high = (np.bincount(said, minlength=n_classes) @ ends / len(said)).tolist()
    counts = (1 - np.eye(n_classes)) / (n_classes - 1)
    np.add.at(counts, (said[is_sure & differs], truth[is_sure & differs]), 1)
    shares = counts / counts.sum(axis=1, keepdims=True)
    return Noise(Estimate(value, low, high, floor.n), ends[:, 0], shares)


def _by_class(said: Array, confidence: Array, differs: Array) -> dict[int, tuple[Estimate, float]]:
    """For each class that is predicted often enough, its floor and its overall disagreement."""
    order = np.argsort(said.astype(np.uint16), kind="stable")
    parts = enumerate(np.split(order, np.cumsum(np.bincount(said))[:-1]))
    own = {c: _Ranked.of(confidence[r], differs[r]) for c, r in parts if len(r) >= _FEWEST_SURE}
    return {code: (ranked.floor()[0], ranked.rate) for code, ranked in own.items()}


def _lowered(rate: Estimate, ranked: _Ranked, n_classes: int) -> Estimate:
    """A floor that is still falling at the top lies lower than it shows."""
    fall = ranked.band(0.1, 0.35).minus(ranked.band(0, 0.1))
    sure, likely = (max(end, 0.0) for end in (fall.low, fall.value))
    low = min(rate.low, ranked.band(0, 0.2).low) - likely
    # Among many classes a hard row looks less like a wrong label, so less caution is needed.
    return replace(rate, value=rate.value - sure / (n_classes - 1), low=low)

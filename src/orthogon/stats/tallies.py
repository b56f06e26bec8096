"""Metrics of the confusion matrix, from four sums a class and with no square array."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from orthogon.stats.effects import UNDEFINED, Effects, typical_weight
from orthogon.stats.estimate import Z95
from orthogon.stats.metric import SumMetric, positive_class
from orthogon.stats.outcomes import Array, Outcomes

# What a true positive, a false positive, a false negative and a true negative each count for.
type Terms = tuple[float, float, float, float]
type Average = Literal["macro", "micro", "weighted"]


@dataclass(frozen=True)
class Ratio(SumMetric):
    """A ratio of confusion counts, for the positive class or averaged over classes.

    With no `average` and no positive class it is the macro average.
    """

    above: Terms
    below: Terms
    average: Average | None = None

    def row_losses(self, outcomes: Outcomes) -> Array:
        wrong = outcomes.truth != outcomes.predictions.values
        positive = positive_class(outcomes)
        if self.average is None and positive is not None:
            alarm, miss = outcomes.predictions.values == positive, outcomes.truth == positive
            wrong &= (alarm & bool(self.below[1])) | (miss & bool(self.below[2]))
        return np.asarray(wrong, float)

    def of_two_classes(self, sums: Array) -> Array:
        """The value for many confusion matrices at once, each a column of the positive's sums."""
        sides = {None: [sums], "micro": [sums + sums[::-1]]}.get(self.average, [sums, sums[::-1]])
        above, below = (np.array(terms) @ np.stack(sides) for terms in (self.above, self.below))
        sizes = np.stack([side[0] + side[2] for side in sides]) if self.average == "weighted" else 1
        shares = np.stack([self._counted(side, len(sides) > 1) for side in sides]) * sizes
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(shares * above / below, axis=0) / shares.sum(axis=0))

    def _effects(self, outcomes: Outcomes) -> Effects:
        tally = Kinds.of(outcomes)
        sums = tally.sums(tally.weights)
        if self.average == "micro":
            sums = sums.sum(axis=1, keepdims=True)
        above, below = np.array(self.above), np.array(self.below)
        totals = below @ sums
        sizes = self._shares(sums, outcomes)
        sizes = sizes * self._counted(sums, bool(np.count_nonzero(sizes) > 1))
        if not sizes.any():
            return UNDEFINED
        shares, totals = sizes / sizes.sum(), np.where(totals > 0, totals, np.inf)
        ratios = above @ sums / totals
        value = min(float(sizes @ ratios / sizes.sum()), 1.0)
        slopes = (above[:, None] - below[:, None] * ratios) * shares / totals
        weight, bias = typical_weight(outcomes), 0.0
        if np.count_nonzero(shares) > 1:
            if self.average != "weighted":
                # Each class's ratio is a little biased, which averaging many does not cancel.
                bias = -weight * float((below @ (slopes * sums) / totals).sum())
            # A small class fits its own ratio closely, which hides part of its variance.
            # A class of one row hides all of it, and is taken to vary about the average.
            free = 1 - weight * below.max() / totals
            lone = (above[:, None] - below[:, None] * value) * shares / totals
            slopes = np.where(free > 0, slopes / np.sqrt(np.maximum(free, 0.5)), lone)
        if self.average == "weighted":
            slopes[[0, 2]] += (ratios - value) * (shares > 0) / sizes.sum()
        return Effects(
            value,
            tally.effects(np.broadcast_to(slopes, (4, outcomes.n_classes))),
            tally.cells,
            tally.counts,
            step=self._step(shares, totals / weight),
            ceiling=1.0,
            trials=self._trials(tally, shares, outcomes),
            is_discrete=True,
            bias=bias,
        )

    def _counted(self, sums: Array, is_mean: bool) -> Array:
        """The classes whose ratio is defined; in a mean of precisions, also those that have rows.

        Left out, a class that the model never predicts would raise the mean.
        """
        is_precision = not any(self.below[2:])
        has_rows = sums[0] + sums[2] > 0
        return np.asarray((np.array(self.below) @ sums > 0) | (has_rows & is_precision & is_mean))

    def _step(self, shares: Array, totals: Array) -> float:
        """The most that one mistake moves the value, damped in a small class as Wilson's is."""
        if self.average == "micro":
            return float(1 / (totals[0] / max(self.below) + Z95**2))
        # In a mean over classes, one mistake is a false alarm of one and a miss of another.
        terms = (sum if np.count_nonzero(shares) > 1 else max)(self.below[1:3])
        return float((shares * terms / (totals + Z95**2 * max(self.below))).max())

    def _shares(self, sums: Array, outcomes: Outcomes) -> Array:
        """How much each class counts in the average."""
        positive = positive_class(outcomes)
        if self.average is None and positive is not None:
            return np.asarray(np.arange(outcomes.n_classes) == positive, float)
        if self.average == "weighted":
            return np.asarray(sums[0] + sums[2])
        return np.asarray(sums[:3].any(axis=0), float)

    def _trials(self, tally: Kinds, shares: Array, outcomes: Outcomes) -> int:
        if self.average == "micro":
            return outcomes.n
        if np.count_nonzero(shares) > 1 or not set(self.below) <= {0, 1}:
            return 0
        return round(float(np.array(self.below) @ tally.sums(outcomes.counts) @ shares))


@dataclass(frozen=True)
class Count(SumMetric):
    """The number of false positives or false negatives: a rate times the rows it is out of."""

    rate: Ratio

    def row_losses(self, outcomes: Outcomes) -> Array:
        return self.rate.row_losses(outcomes)

    def _effects(self, outcomes: Outcomes) -> Effects:
        wrong, weights = self.row_losses(outcomes), outcomes.weights
        total = float(len(outcomes) if weights is None else weights.sum())
        count = float(wrong.sum() if weights is None else wrong @ weights)
        each = (wrong - count / total) * (1.0 if weights is None else weights)
        found = Effects(count, each, step=typical_weight(outcomes), ceiling=total)
        return replace(found, trials=outcomes.n, is_discrete=True)


@dataclass(frozen=True, eq=False)
class Kinds:
    """Kinds of row: the cells of the confusion matrix if those are fewer, else the rows."""

    n_classes: int
    truth: Array
    said: Array
    weights: Array | None
    cells: Array | None = None
    counts: Array | None = None

    @classmethod
    def of(cls, outcomes: Outcomes) -> Kinds:
        k, said = outcomes.n_classes, outcomes.predictions.values
        if outcomes.weights is not None or k * k > len(outcomes):
            return cls(k, outcomes.truth, said, outcomes.weights)
        cells = np.multiply(outcomes.truth, k, dtype=np.intp)
        cells += said
        counts = np.bincount(cells, minlength=k * k)
        truth, said = np.divmod(np.arange(k * k), k)
        return cls(k, truth, said, None, cells, counts)

    def sums(self, weights: Array | None) -> Array:
        """True positives, false positives, false negatives and true negatives of each class."""
        weights = self.counts if weights is None else weights
        weights = np.ones(len(self.truth)) if weights is None else weights
        wrong = weights * (self.truth != self.said)
        hits = np.bincount(self.truth, weights - wrong, self.n_classes)
        alarms = np.bincount(self.said, wrong, self.n_classes)
        misses = np.bincount(self.truth, wrong, self.n_classes)
        others = (hits + misses).sum() - (hits + misses)
        return np.stack([hits, alarms, misses, np.maximum(others - alarms, 0)])

    def effects(self, slopes: Array) -> Array:
        """Each kind's effect, given the metric's slope in each of the sums."""
        hit, alarm, miss = slopes[:3] - slopes[3]
        own = np.where(
            self.truth == self.said, hit[self.truth], miss[self.truth] + alarm[self.said]
        )
        return np.asarray((own + slopes[3].sum()) * (1.0 if self.weights is None else self.weights))

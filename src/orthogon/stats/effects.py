"""A metric near the data at hand, as a sum over rows: what intervals and tests are made from.

A row's effect is how far the metric would move if that row counted once more. Effects add up
over a group and subtract between two models, so groups and pairing are written once.
"""

from dataclasses import dataclass, replace
from math import inf, nan, sqrt

import numpy as np

from orthogon.stats.estimate import Z95
from orthogon.stats.outcomes import Array, Outcomes


@dataclass(frozen=True, eq=False)
class Effects:
    """A metric's value and each row's effect on it.

    Attributes:
        each: One effect a row, or one for each cell of a tally if `cells` is given.
        cells: Each row's cell.
        counts: The rows in each cell.
        step: How far one more mistake could move the value. It stands for the mistakes that a
            small sample happened not to show. Regression has none.
        ceiling: The largest loss possible, where there is one.
        trials: The rows in the denominator, if the metric is a plain share of rows.
        is_discrete: Whether a row is simply right or wrong, so that it moves by whole steps.
        bias: How far the value is expected to lie above the truth on a sample this small.
        of_error: For an error taken relative to something else, the effects on the error alone.
    """

    value: float
    each: Array
    cells: Array | None = None
    counts: Array | None = None
    step: float = 0.0
    ceiling: float = inf
    trials: int = 0
    is_discrete: bool = False
    bias: float = 0.0
    of_error: Effects | None = None

    @property
    def by_row(self) -> Array:
        return self.each if self.cells is None else self.each[self.cells]


UNDEFINED = Effects(nan, np.empty(0))


@dataclass(frozen=True)
class Spread:
    """How an estimate varies between samples.

    Attributes:
        variance: The sum of squared effects, over independent rows or groups.
        third: The sum of their cubes.
        freedom: The degrees of freedom of the variance.
        step: `Effects.step`, enlarged as far as mistakes come in groups.
    """

    variance: float
    third: float
    freedom: float
    step: float

    @property
    def quantile(self) -> float:
        """Student's two-sided 95% point."""
        if self.freedom > 30:
            return Z95 + 2.3724 / self.freedom + 2.8227 / self.freedom**2
        from scipy.special import stdtrit

        return float(stdtrit(max(self.freedom, 1.0), 0.975))

    @property
    def slope(self) -> float:
        """How fast the variance grows with the value."""
        return self.third / self.variance if self.variance > 0 else 0.0

    @property
    def skewness(self) -> float:
        return self.slope / sqrt(self.variance) if self.variance > 0 else 0.0


def typical_weight(outcomes: Outcomes) -> float:
    """The weight of the row that a unit of weight falls in, on average."""
    weights = outcomes.weights
    return 1.0 if weights is None else float(weights @ outcomes.per_row(weights) / weights.sum())


def independent(by_row: Array, outcomes: Outcomes) -> tuple[Array, float]:
    """Effects summed over each unit, or as they are, and the effective number of units.

    A large group pulls the estimate toward itself and hides part of its own effect; dividing by
    the root of the share left over restores it (the CR2 correction).
    """
    if outcomes.units is None:
        return by_row if outcomes.counts is None else by_row / np.sqrt(outcomes.counts), outcomes.n
    shares = np.bincount(outcomes.units, outcomes.weights)
    present = shares > 0
    shares = shares[present] / shares.sum()
    sums = np.bincount(outcomes.units, by_row)[present]
    return sums / np.sqrt(np.maximum(1 - shares, 1e-12)), float(1 / (shares @ shares))


def timed_if_it_matters(effects: Effects, outcomes: Outcomes) -> Outcomes:
    """The outcomes, without their times unless blocks of time vary more than their rows explain.

    So few blocks cost width, and show a variance only roughly. The bar is one standard error of it.
    """
    if outcomes.units is outcomes.groups:
        return outcomes
    timeless, by_row = replace(outcomes, times=None), effects.by_row
    (sums, units), (plain, _) = independent(by_row, outcomes), independent(by_row, timeless)
    return outcomes if sums @ sums > (1 + sqrt(2 / units)) * (plain @ plain) else timeless


def spread_of(effects: Effects, outcomes: Outcomes) -> Spread | None:
    """The spread of a metric, or None where one row or one group cannot show any."""
    outcomes = timed_if_it_matters(effects, outcomes)
    each = outcomes.per_row(effects.each)
    squares = effects.each * each
    masses = squares if effects.counts is None else squares * effects.counts
    variance, n = float(masses.sum()), outcomes.n
    if outcomes.units is None:
        third = float(masses @ each)
        return Spread(variance * n / (n - 1), third, n - 1, effects.step) if n > 1 else None
    sums, units = independent(effects.by_row, outcomes)
    if len(sums) < 2:
        return None
    grouped, step = float(sums @ sums), effects.step
    # The design effect. With no mistakes seen, a whole group is taken to fail at once, but not a
    # block of time, which is far longer than a run of mistakes.
    at_once = n / units if outcomes.units is outcomes.groups else 1.0
    clustering = (grouped + at_once * step**2) / (variance + step**2) if step else 1.0
    return Spread(grouped, float(sums**2 @ sums), units - 1, step * max(clustering, 1.0))

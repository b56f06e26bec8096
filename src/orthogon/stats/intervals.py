"""95% intervals: Wilson's for a share of rows, and its extension to any sum of effects."""

from math import exp, isfinite, sqrt

from orthogon.stats.effects import Effects, Spread, spread_of, timed_if_it_matters
from orthogon.stats.estimate import Z95, Estimate
from orthogon.stats.outcomes import Outcomes
from orthogon.stats.scale import Scale


def wilson(k: float, n: int) -> Estimate:
    """The share `k` of `n` with Wilson's score interval.

    >>> rate = wilson(0, 50)
    >>> rate.low, round(rate.high, 3)
    (0.0, 0.071)
    """
    if n <= 0:
        return Estimate(float("nan"), 0.0, 1.0, 0)
    k, n = float(k), int(n)
    centre = (k + Z95**2 / 2) / (n + Z95**2)
    half = Z95 * sqrt(max(k * (n - k), 0) / n + Z95**2 / 4) / (n + Z95**2)
    return Estimate(k / n, centre - half if k > 0 else 0.0, centre + half if k < n else 1.0, n)


def interval(effects: Effects, outcomes: Outcomes, scale: Scale) -> Estimate:
    """A metric's interval. One row or one group leaves it as wide as the metric's range."""
    outcomes = timed_if_it_matters(effects, outcomes)
    value, ceiling, n = effects.value, effects.ceiling, outcomes.n
    share = wilson(value / ceiling * effects.trials, effects.trials).scaled(ceiling)
    if effects.trials and _rows_are_alike(outcomes):
        return Estimate(value, min(share.low, value), max(share.high, value), n)
    spread = spread_of(effects, outcomes)
    least, most = sorted((scale.perfect, scale.perfect + scale.sign * ceiling))
    if spread is None:
        low, high = least, most
    elif isfinite(ceiling):
        ends = _bounded(value - effects.bias - least, spread, ceiling, _rows_are_alike(outcomes))
        low, high = least + ends[0], least + ends[1]
    else:
        low, high = _unbounded(value, spread, scale, tail(effects, outcomes))
    if effects.trials:  # Weights and groups never add information.
        low, high = min(low, share.low), max(high, share.high)
    return Estimate(value, min(low, value), max(high, value), n)


def tail(effects: Effects, outcomes: Outcomes) -> float:
    """How far a loss rests on its few worst rows: the skewness of its estimate, from 0 to 1."""
    spread = spread_of(effects.of_error or effects, outcomes)
    return max(spread.skewness, 0.0) if spread else 0.0


def difference(value: float, spread: Spread, least: float, n: int, tail: float = 0.0) -> Estimate:
    """The interval of a paired difference, reaching at least `least` to each side.

    Skew only ever widens a side, so that excluding zero is never easier than by McNemar's test.
    A heavy `tail` of the losses widens both, as the rows that a sample missed may favour either
    model, and most the side to which the differences share that tail.
    """

    def toward(side: int) -> float:
        shared = min(max(side * spread.skewness, 0.0), tail)
        return reach(spread, max(side * spread.slope, 0.0), max(tail**2, _stretch(shared)))

    down, up = toward(-1), toward(1)
    return Estimate(value, value - max(down, least), value + max(up, least), n)


def _stretch(tail: float) -> float:
    """The standard errors to add for a tail that the sample has missed.

    Samples with some skew have missed most. One that a single row rules has met the tail, and its
    variance is large already.
    """
    return min(50 * tail**3, 2 / tail) if tail else 0.0


def _rows_are_alike(outcomes: Outcomes) -> bool:
    weights = None if outcomes.weights is None else outcomes.per_row(outcomes.weights)
    return outcomes.units is None and (weights is None or weights.min() == weights.max())


def reach(spread: Spread, slope: float, stretch: float = 0.0) -> float:
    """The distance at which a variance growing by `slope` puts the value 95% away."""
    lean = Z95**2 * slope / 2
    return lean + sqrt((spread.quantile + stretch) ** 2 * spread.variance + lean**2)


def reach_with_unseen(spread: Spread, side: int) -> float:
    """The reach when one more mistake, of a kind not yet seen, may lie on that side."""
    mass = spread.variance + spread.step**2
    slope = (side * spread.third + spread.step**3) / mass if mass else 0.0
    return reach(spread, max(slope, side * spread.slope))


def _bounded(value: float, spread: Spread, ceiling: float, is_even: bool) -> tuple[float, float]:
    inward = 1 if value < ceiling / 2 else -1
    # The skew of a few heavy rows or groups is too unsure to shorten the other side by.
    outward_slope = -inward * spread.slope if is_even else max(-inward * spread.slope, 0.0)
    ends = (
        value + inward * reach_with_unseen(spread, inward),
        value - inward * reach(spread, outward_slope),
    )
    return max(min(ends), 0.0), min(max(ends), ceiling)


def _unbounded(value: float, spread: Spread, scale: Scale, tail: float) -> tuple[float, float]:
    """An interval for the logarithm of the loss, stretched toward the tail of its rows."""
    loss, skew = scale.loss(value), scale.sign * spread.skewness
    relative = sqrt(spread.variance) / loss if loss > 0 else 0.0
    best = loss * exp(-relative * (spread.quantile + max(-skew, 0.0)))
    worst = loss * exp(min(relative * (spread.quantile + _stretch(tail)), 50.0))
    worst = max(worst, loss + reach_with_unseen(spread, scale.sign))
    low, high = sorted(scale.perfect + scale.sign * end for end in (best, worst))
    return low, high

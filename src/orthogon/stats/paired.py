"""Models compared on the same rows."""

from math import ceil, erfc, sqrt

import numpy as np

from orthogon.stats.estimate import Z95, Estimate
from orthogon.stats.metric import Metric, SumMetric
from orthogon.stats.outcomes import Outcomes

_Z_POWER = 0.8416212335729143  # A real difference is found four times in five.


def gain(metric: Metric, before: Outcomes, after: Outcomes, seed: int = 0) -> Estimate | None:
    """How much better `after` is than `before` on the same rows, whichever way the metric runs.

    >>> from orthogon.stats.metrics import get_metric
    >>> from orthogon.stats.outcomes import Predictions
    >>> truth = np.arange(100) % 2
    >>> old, new = (Outcomes(truth, Predictions(said), 2) for said in (truth * 0, truth))
    >>> gain(get_metric("error"), old, new).value
    0.5
    """
    change = metric.change(before, after, seed)
    return change and change.scaled(-metric.scale.sign)


def p_value(metric: Metric, first: Outcomes, second: Outcomes, lead: Estimate) -> float:
    """The two-sided chance of so large a `lead` between two equally good models.

    It is McNemar's exact test where each row is right or wrong and counts alike, and otherwise
    read from the lead's paired interval, so that the two agree.
    """
    is_plain = first.units is None and (
        first.weights is None or (first.per_row(first.weights) == 1).all()
    )
    if (
        is_plain
        and isinstance(metric, SumMetric)
        and metric.effects(first).trials == first.n == metric.effects(second).trials
    ):
        moved = metric.row_losses(second) - metric.row_losses(first)
        counts = 1 if first.counts is None else first.counts
        return mcnemar(*(round(np.sum((side * moved > 0) * counts)) for side in (1, -1)))
    if lead.value == 0:
        return 1.0
    reach = lead.value - lead.low if lead.value > 0 else lead.high - lead.value
    return erfc(abs(lead.value) / reach * Z95 / sqrt(2)) if reach else 0.0


def mcnemar(wins: int, losses: int) -> float:
    """McNemar's exact two-sided test on the rows where two models differ.

    >>> round(mcnemar(10, 0), 3), round(mcnemar(55, 45), 2)
    (0.002, 0.37)
    """
    from scipy.special import bdtr

    return (
        1.0 if wins == losses else min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    )


def rows_to_detect(difference: float, disagreement: float = 0.1) -> int:
    """The rows that show a difference in error four times in five, at the 5% level.

    `disagreement` is the share of rows that just one of the two models gets right. For another
    metric it is the mean squared difference of the rows' losses.

    >>> rows_to_detect(0.01, disagreement=0.1)
    7847
    """
    q = max(disagreement, difference**2)
    return ceil((Z95 * sqrt(q) + _Z_POWER * sqrt(q - difference**2)) ** 2 / difference**2)


def rows_to_settle(difference: Estimate) -> int | None:
    """The rows that would show a measured difference, if it is real. None if it is zero."""
    squares = np.square(difference.standard_error) * difference.n + difference.value**2
    if difference.value == 0 or not np.isfinite(squares):
        return None
    return rows_to_detect(difference.value, float(squares))

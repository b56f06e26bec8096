"""Satisficing limits: bounds that a model must meet, and how surely it meets them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Array, Outcomes
from orthogon.stats.scale import Scale

type Status = Literal["met", "met-within-noise", "missed-within-noise", "missed", "unknown"]


@dataclass(frozen=True)
class Limit:
    """A bound on a metric or, without one, on the fact called `name`."""

    text: str
    name: str
    relation: str
    bound: float
    metric: Metric | None = None

    @property
    def moves_with_threshold(self) -> bool:
        return self.metric is not None and self.metric.moves_with_threshold

    def shortfall(self, values: Array | float) -> Array:
        """How far values lie on the wrong side, as a share of the bound; negative if inside."""
        beyond = np.subtract(values, self.bound) / (abs(self.bound) or 1.0)
        # Rounding keeps 3/4 >= 0.75 true however the 3/4 was summed.
        return np.asarray(np.round(beyond if "<" in self.relation else -beyond, 12))

    def allows(self, values: Array | float) -> Array:
        shortfall = self.shortfall(values)
        return np.asarray(shortfall <= 0 if "=" in self.relation else shortfall < 0)


@dataclass(frozen=True)
class Judged:
    """A limit against one model. The value decides `met`, and its interval the rest of `status`."""

    limit: str
    estimate: Estimate | None
    met: bool
    status: Status
    name: str = field(metadata={"json": "omit"})
    shortfall: float = field(metadata={"json": "omit"})
    scale: Scale | None = field(metadata={"json": "omit"})


def judge(
    limits: Sequence[Limit],
    outcomes: Outcomes,
    facts: Mapping[str, float] | None = None,
    seed: int = 0,
) -> list[Judged]:
    """Each limit against a model's outcomes and facts. What cannot be measured is not met."""
    known = {name: Estimate.exact(value) for name, value in (facts or {}).items()}
    return [
        _judged(
            limit, limit.metric.estimate(outcomes, seed) if limit.metric else known.get(limit.name)
        )
        for limit in limits
    ]


def _judged(limit: Limit, estimate: Estimate | None) -> Judged:
    scale = limit.metric.scale if limit.metric else None
    if estimate is None:
        return Judged(limit.text, None, False, "unknown", limit.name, np.inf, scale)
    met = bool(limit.allows(estimate.value))
    is_sure = bool(limit.allows(estimate.low) == limit.allows(estimate.high))
    sure: Status = "met" if met else "missed"
    unsure: Status = "met-within-noise" if met else "missed-within-noise"
    shortfall = max(float(limit.shortfall(estimate.value)), 0.0)
    return Judged(
        limit.text, estimate, met, sure if is_sure else unsure, limit.name, shortfall, scale
    )

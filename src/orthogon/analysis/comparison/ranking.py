"""Models ranked on the same rows: who wins, how surely, and how much of it is luck."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from orthogon.analysis.finding import Finding
from orthogon.analysis.slices import Slice
from orthogon.stats.estimate import Estimate
from orthogon.stats.limits import Judged
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Outcomes
from orthogon.stats.paired import gain, p_value, rows_to_settle
from orthogon.stats.scale import Scale
from orthogon.stats.selection import optimism

Verdict = Literal["clear", "cannot-tell", "nobody-qualifies"]

ALPHA = 0.05


@dataclass(frozen=True)
class Ranked:
    """A model's place. `behind` and `p` are paired against the first in the ranking.

    `threshold` is None where its predictions are taken as given.
    """

    name: str
    score: Estimate | None
    qualifies: bool
    p: float | None
    behind: Estimate | None
    limits: list[Judged]
    threshold: float | None = None


@dataclass(frozen=True, repr=False)
class Comparison:
    """The models that meet every limit come first, best first.

    Attributes:
        winner: The best model that qualifies, even if its lead could be noise.
        tied: The qualifying models that it does not surely beat.
        corrected: The winner's score, less the luck of having been picked from several.
        rows_to_settle: The rows that would tell it from the runner-up, if its lead is real.
        nearest_miss: The model closest to the limits, if none meets them.
        slices: Where the runner-up is confirmed to be better than the winner.
    """

    metric: str
    judged_on: str
    verdict: Verdict
    winner: str | None
    ranking: list[Ranked]
    tied: list[str]
    corrected: Estimate | None
    rows_to_settle: int | None
    nearest_miss: str | None
    scale: Scale = field(metadata={"json": "omit"})
    slices: list[Slice] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def rivals(self) -> list[Ranked]:
        """The other models that qualify, best first."""
        return [model for model in self.ranking[1:] if model.qualifies]


def compare_models(
    metric: Metric,
    models: Mapping[str, Outcomes],
    judged: Mapping[str, list[Judged]],
    thresholds: Mapping[str, float],
    split: str,
    seed: int,
) -> Comparison:
    """Rank models by a metric, among those that were judged to meet the limits.

    A win is clear only if the winner beats every rival. That needs no correction for their
    number: each further rival makes it harder, not easier.
    """
    ranking = _ranked(metric, models, judged, seed)
    ranking = [replace(model, threshold=thresholds.get(model.name)) for model in ranking]
    qualified = [model for model in ranking if model.qualifies]
    tied = [model for model in qualified[1:] if model.p is None or model.p >= ALPHA]
    missed_by = {model.name: sum(limit.shortfall for limit in model.limits) for model in ranking}
    lead = tied[0].behind if tied else None
    return Comparison(
        metric=metric.scale.name,
        judged_on=split,
        verdict="cannot-tell" if tied else "clear" if qualified else "nobody-qualifies",
        winner=qualified[0].name if qualified else None,
        ranking=ranking,
        tied=[model.name for model in tied],
        corrected=_corrected(metric, qualified, models, seed),
        rows_to_settle=rows_to_settle(lead) if lead else None,
        nearest_miss=None if qualified else min(missed_by, key=missed_by.__getitem__),
        scale=metric.scale,
    )


def _ranked(
    metric: Metric,
    models: Mapping[str, Outcomes],
    judged: Mapping[str, list[Judged]],
    seed: int,
) -> list[Ranked]:
    scores = {name: metric.estimate(outcomes, seed) for name, outcomes in models.items()}
    qualifies = {n: bool(scores[n]) and all(limit.met for limit in judged[n]) for n in models}
    losses = {name: metric.scale.loss(s.value) if s else np.inf for name, s in scores.items()}
    first, *others = sorted(models, key=lambda name: (not qualifies[name], losses[name], name))
    behind = {name: gain(metric, models[name], models[first], seed) for name in others}
    p = {n: p_value(metric, models[n], models[first], by) for n, by in behind.items() if by}
    return [
        Ranked(name, scores[name], qualifies[name], p.get(name), behind.get(name), judged[name])
        for name in (first, *others)
    ]


def _corrected(
    metric: Metric, qualified: Sequence[Ranked], models: Mapping[str, Outcomes], seed: int
) -> Estimate | None:
    scores = [model.score for model in qualified if model.score]
    if not scores:
        return None
    upward, best = -metric.scale.sign, scores[0]
    spread = metric.draws([models[model.name] for model in qualified], seed)
    luck = optimism(upward * np.array([score.value for score in scores]), upward * spread)
    found = best.shifted(-upward * luck)
    ends = (found.value, found.low, found.high)
    value, low, high = (
        np.clip(ends, 0, 1).tolist() if metric.scale.is_rate and best.high <= 1 else ends
    )
    return Estimate(value, low, high, best.n)

"""One model against the goal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from orthogon.analysis.finding import Skipped
from orthogon.analysis.goal.rows import (
    cautions,
    deciding_split,
    own_outcomes,
    refuse_blank_predictions,
    scored_rows,
)
from orthogon.analysis.goal.scoring import MetricChoice, Scoring
from orthogon.analysis.goal.threshold import Threshold, parse_threshold, threshold_for
from orthogon.stats.estimate import Estimate
from orthogon.stats.limits import Judged, Limit, judge
from orthogon.stats.losses import Cost
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Outcomes
from orthogon.stats.regions import region_rows
from orthogon.stats.scale import Scale
from orthogon.stats.threshold import decided

if TYPE_CHECKING:
    from orthogon.data.engines.census import Census

Scores = dict[str, Estimate | None]


@dataclass(frozen=True, repr=False)
class Scorecard:
    """Metrics by split, the first being the optimizing one, and the limits on `judged_on`.

    `regions` has that split's metrics in each region, or for each of several labels.
    """

    metrics: dict[str, Scores]
    judged_on: str
    limits: list[Judged]
    threshold: Threshold | None
    positive: str | None
    by: str | None
    over: str | None
    regions: dict[str, Scores]
    skipped: list[Skipped]
    notes: list[str]
    scales: dict[str, Scale] = field(metadata={"json": "omit"})


def scorecard(
    scoring: Scoring,
    choices: Sequence[MetricChoice | None],
    limits: Sequence[Limit],
    facts: Mapping[str, float],
    threshold: str | float | None,
    seed: int,
    census: Census | None = None,
) -> tuple[Scorecard, Metric, Outcomes]:
    """The scorecard, the optimizing metric, and the outcomes on which it was judged."""
    dataset = scoring.dataset
    metrics, local = _named(scoring, choices)
    rows = scored_rows(dataset)
    on = deciding_split(rows)
    if limits:
        refuse_blank_predictions(dataset, rows[on])
    used = [*metrics.values(), *(limit.metric for limit in limits)]
    outcomes = {split: own_outcomes(dataset, some, used) for split, some in rows.items()}
    goal = next(iter(metrics.values()))
    asked = parse_threshold(threshold, goal, limits)
    chosen, honest = threshold_for(dataset, asked, on, metrics, limits, seed)
    cut = chosen.value if chosen and chosen.applied else None
    if cut is not None:
        outcomes = {split: decided(each, cut) for split, each in outcomes.items()}
    judged = outcomes[on]
    outcomes[on] = honest or judged
    scores = {split: _scores(metrics, each, seed) for split, each in outcomes.items()}
    parts = region_rows(judged) if scoring.by else {}
    regions = {
        scoring.regions[k]: _scores(local, outcomes[on].take(r), seed) for k, r in parts.items()
    }
    verdicts, notes = judge(limits, judged, facts, seed), []
    # A threshold chosen on the sample is scored there, by folds that did not choose it.
    if census and not honest:
        from orthogon.analysis.large.scores import Recount, refuse_rows

        if limits:
            refuse_rows(census, "have no prediction", on, unsaid=True)
        full = Recount(census if cut is None else replace(census, threshold=cut), scoring)
        scores, regions = full.scores(metrics, scores), full.regions(local, on, regions)
        verdicts = [judge([x], full.outcomes(x.metric, on, judged), facts, seed)[0] for x in limits]
        notes = full.notes()
    card = Scorecard(
        metrics=scores,
        judged_on=on,
        limits=verdicts,
        threshold=chosen,
        positive=None if dataset.positive is None else dataset.classes[dataset.positive],
        by=scoring.by,
        over=scoring.over if scoring.by else None,
        regions=regions,
        skipped=_undefined(scores, regions, scoring),
        notes=[*dataset.notes, *notes, *cautions(dataset, on)],
        scales={name: metric.scale for name, metric in metrics.items()},
    )
    return card, goal, judged


def _named(
    scoring: Scoring, choices: Sequence[MetricChoice | None]
) -> tuple[dict[str, Metric], dict[str, Metric]]:
    """The metrics under the names that the user wrote: over all regions, and within one."""
    if scoring.prices and not any(isinstance(scoring.in_one_region(c), Cost) for c in choices):
        choices = [*choices, "cost"]
    metrics, local = {}, {}
    for choice in choices:
        plain = scoring.in_one_region(choice)
        name = choice if isinstance(choice, str) and ".py:" not in choice else plain.scale.name
        while name in metrics and not isinstance(choice, str):
            name += "'"
        metrics[name], local[name] = scoring.metric(choice), plain
    return metrics, local


def _scores(metrics: Mapping[str, Metric], outcomes: Outcomes, seed: int) -> Scores:
    return {name: metric.estimate(outcomes, seed) for name, metric in metrics.items()}


def _undefined(
    scores: Mapping[str, Scores], regions: Mapping[str, Scores], scoring: Scoring
) -> list[Skipped]:
    why = "it would divide by zero, as when a class never occurs or is never predicted"
    skipped = [
        Skipped(f"{name} on {split}", f"Undefined, since {why}.")
        for split, found in scores.items()
        for name, estimate in found.items()
        if estimate is None
    ]
    for name in next(iter(regions.values()), {}):
        known = sum(found[name] is not None for found in regions.values())
        if 0 < known < len(regions):
            reason = f"It is taken over {known} of {len(regions)}, and undefined in the rest."
            skipped.append(Skipped(f"{name} in each {scoring.by}", reason))
    return skipped

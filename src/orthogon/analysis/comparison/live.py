"""Whether the dev set that chose a model is like real use."""

from orthogon.analysis.finding import Finding
from orthogon.analysis.goal import MetricChoice, Scoring
from orthogon.analysis.goal.rows import own_outcomes, scored_rows
from orthogon.stats.tallies import Count
from orthogon.stats.words import difference


def live_gap(name: str, scoring: Scoring, choice: MetricChoice | None, seed: int) -> list[Finding]:
    """A finding if the model is surely worse on live rows than on test, or lacking that on dev."""
    dataset = scoring.dataset
    rows = scored_rows(dataset)
    before = "test" if "test" in rows else "dev"
    if not {before, "live"} <= rows.keys():
        return []
    pooled = scoring.in_one_region(choice)
    # Splits differ in size, so a count of mistakes is taken as the matching rate.
    metric = scoring.regional(pooled.rate) if isinstance(pooled, Count) else scoring.metric(choice)
    known, live = (
        metric.estimate(own_outcomes(dataset, rows[split], [metric]), seed)
        for split in (before, "live")
    )
    gap = live.minus(known).scaled(metric.scale.sign) if known and live else None
    if gap is None or gap.low <= 0:
        return []
    message = (
        f"{name} is worse on live rows than on {before}, by {difference(gap, metric.scale)}. "
        "Draw dev and test from real use, and compare again."
    )
    return [Finding("change-dev-set", message, details={"gap": gap})]

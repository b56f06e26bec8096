"""Whether the dev set that chose a model is like real use."""

from orthogon.analysis.comparison.ranking import Ranked
from orthogon.analysis.finding import Finding
from orthogon.analysis.goal import MetricChoice, Scoring
from orthogon.analysis.goal.rows import own_outcomes, scored_rows
from orthogon.analysis.goal.threshold import obstacle
from orthogon.stats.threshold import decided
from orthogon.stats.words import difference


def live_gap(
    model: Ranked, scoring: Scoring, choice: MetricChoice | None, seed: int
) -> list[Finding]:
    """A finding if the model is surely worse on live rows than on test, or lacking that on dev."""
    dataset = scoring.dataset
    rows = scored_rows(dataset)
    before = "test" if "test" in rows else "dev"
    if not {before, "live"} <= rows.keys():
        return []
    metric = scoring.across_splits(choice)
    sides = [own_outcomes(dataset, rows[split], [metric]) for split in (before, "live")]
    if model.threshold is not None and not obstacle(dataset, "dev"):
        sides = [decided(side, model.threshold) for side in sides]
    known, live = (metric.estimate(side, seed) for side in sides)
    gap = live.minus(known).scaled(metric.scale.sign) if known and live else None
    if gap is None or gap.low <= 0:
        return []
    message = (
        f"{model.name} is worse on live rows than on {before}, by {difference(gap, metric.scale)}. "
        "Draw dev and test from real use, and compare again."
    )
    return [Finding("change-dev-set", message, details={"gap": gap})]

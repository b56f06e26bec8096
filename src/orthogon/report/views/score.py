"""A scorecard as a page."""

from collections.abc import Mapping, Sequence

from orthogon.analysis.goal.rows import ALL
from orthogon.analysis.goal.scorecard import Scorecard, Scores
from orthogon.analysis.goal.threshold import Threshold
from orthogon.report.page import Code, Interval, Intervals, Page, Section, Table, Text
from orthogon.stats.limits import Judged
from orthogon.stats.scale import Scale
from orthogon.stats.words import count, level, number, series, title

_MOST_REGIONS = 30


def score_page(card: Scorecard) -> Page:
    name, scale = next(iter(card.scales.items()))
    estimate = card.metrics[card.judged_on][name]
    where = "" if card.judged_on == ALL else f" on {card.judged_on}"
    headline = f"{spoken(scale)}{where} is {level(estimate, scale) if estimate else 'undefined'}."
    failed = [limit.limit for limit in card.limits if not limit.met]
    unsure = [limit.limit for limit in card.limits if limit.status == "met-within-noise"]
    lead = []
    if failed:
        lead.append(Text(f"It fails {series(failed)}.", "bad"))
    if unsure:
        lead.append(Text(f"It meets {series(unsure)} only within noise."))
    if card.limits and not failed and not unsure:
        lead.append(Text("It meets every limit.", "good"))
    positive = [f"The positive class is {card.positive!r}."] if card.positive else []
    notes = [*(f"{s.check}: {s.reason}" for s in card.skipped), *positive, *card.notes]
    sections = [
        Section("Metrics", [_metrics_table(card)]),
        Section(f"Limits{where}", [limits_table(card.limits)] if card.limits else []),
        Section("Threshold", _threshold_blocks(card.threshold, card) if card.threshold else []),
        Section(f"By {card.by}{where}", _region_blocks(card.regions, name, scale)),
        Section("Notes", [Text(note, "muted") for note in notes]),
    ]
    return Page("Score", headline, lead, [section for section in sections if section.blocks])


def limits_table(limits: Sequence[Judged]) -> Table:
    rows = [[each.limit, measured(each), title(each.status).lower()] for each in limits]
    return Table(["Limit", "Measured", "Status"], rows)


def measured(limit: Judged) -> str:
    """The value that a limit was held against."""
    if limit.estimate is None:
        return "undefined"
    return level(limit.estimate, limit.scale) if limit.scale else number(limit.estimate.value, 6)


def spoken(scale: Scale) -> str:
    """A metric's name at the start of a sentence."""
    is_short_form = scale.name in ("mae", "mse", "rmse", "mape", "r2", "mcc", "roc-auc")
    return (
        scale.name.upper().replace("-", " ")
        if is_short_form
        else scale.name[0].upper() + scale.name[1:]
    )


def _metrics_table(card: Scorecard) -> Table:
    """A row for each metric and split, which stays narrow however many of either there are."""
    rows = [
        [
            name,
            split,
            level(found, scale) if found else "undefined",
            f"{found.n:,}" if found else "",
        ]
        for name, scale in card.scales.items()
        for split, found in ((split, scores[name]) for split, scores in card.metrics.items())
    ]
    return Table(["Metric", "Split", "Value (95% interval)", "Rows"], rows)


def _threshold_blocks(threshold: Threshold, card: Scorecard) -> list[Text | Code | Table]:
    rule = f"Rows are called {card.positive!r} from a probability of {threshold.value:.15g}"
    if not threshold.expected:
        return [Text(f"{rule}.")]
    if not threshold.applied and _cannot_gain(threshold, card):
        return [Text("No other threshold is expected to do better on new rows.", "muted")]
    if not threshold.meets_limits:
        opening = f"No threshold meets the limits on dev; {threshold.value:.15g} comes nearest."
    elif threshold.applied:
        opening = f"{rule}, which is best for the goal on dev."
    else:
        opening = f"A threshold of {threshold.value:.15g} is best for the goal on dev. To use it:"
    scales = {each.name: each.scale for each in card.limits if each.scale} | card.scales
    rows = [
        [name, level(threshold.on_dev[name], scales[name]), level(expected, scales[name])]
        for name, expected in threshold.expected.items()
    ]
    is_offered = threshold.meets_limits and not threshold.applied
    return [
        Text(opening),
        *([Code(f"--threshold {threshold.value:.15g}")] if is_offered else []),
        Table(["Metric", "On the rows that chose it", "Expected on new rows"], rows),
    ]


def _cannot_gain(threshold: Threshold, card: Scorecard) -> bool:
    """Whether the predictions meet the limits as they are, and score no worse than it would."""
    name, scale = next(iter(card.scales.items()))
    now, expected = card.metrics[card.judged_on][name], threshold.expected[name]
    is_met = all(limit.met for limit in card.limits)
    return bool(is_met and now and expected and scale.loss(now.value) <= scale.loss(expected.value))


def _region_blocks(
    regions: Mapping[str, Scores], name: str, scale: Scale
) -> list[Intervals | Text]:
    def loss(region: str) -> float:
        estimate = regions[region][name]
        return scale.loss(estimate.value) if estimate else -float("inf")

    rows = [
        Interval(region, found, count(found.n, "row") if found else "undefined")
        for region in sorted(regions, key=loss, reverse=True)
        for found in [regions[region][name]]
    ]
    more = Text(f"The worst {_MOST_REGIONS} of {len(rows):,} are shown.", "muted")
    shown: list[Intervals | Text] = [Intervals(rows[:_MOST_REGIONS], scale)] if rows else []
    return shown + [more] * (len(rows) > _MOST_REGIONS)

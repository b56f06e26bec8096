"""A comparison of models as a page."""

from orthogon.analysis.comparison.ranking import Comparison, Ranked
from orthogon.report.page import Interval, Intervals, Page, Section, Table, Text
from orthogon.report.views.score import measured, spoken
from orthogon.stats.words import count, difference, level, number, series, title

_MOST_NAMED = 3


def compare_page(comparison: Comparison) -> Page:
    first, scale = comparison.ranking[0], comparison.scale
    behind = [
        Interval(model.name, model.behind, tone="plain" if model.qualifies else "muted")
        for model in comparison.ranking[1:]
    ]
    limits = [
        [model.name, limit.limit, measured(limit), title(limit.status).lower()]
        for model in comparison.ranking
        for limit in model.limits
    ]
    slices = [[s.text, f"{s.rows:,}", difference(s.error, scale)] for s in comparison.slices]
    rival = comparison.rivals[0].name if comparison.rivals else ""
    sections = [
        Section("Ranking", [_ranking(comparison)]),
        Section(f"How far behind {first.name}", [Intervals(behind, scale, True)], only="html"),
        Section(
            "Limits", [Table(["Model", "Limit", "Measured", "Status"], limits)] if limits else []
        ),
        Section(
            f"Where {first.name} is worse than {rival}",
            [Table(["Slice", "Rows", "Worse by"], slices)] if slices else [],
        ),
        Section("Notes", [Text(note, "muted") for note in comparison.notes]),
    ]
    lead = [*_lead(comparison), *(Text(found.message, "bad") for found in comparison.findings)]
    return Page("Comparison", _headline(comparison), lead, [s for s in sections if s.blocks])


def _headline(comparison: Comparison) -> str:
    winner, tied = comparison.winner, comparison.tied
    if winner is None:
        return f"No model meets the limits. {comparison.nearest_miss} comes nearest."
    if not comparison.rivals:
        return f"{winner} wins: it is the only model that qualifies."
    if tied:
        others = series(tied, "or") if len(tied) <= _MOST_NAMED else f"{len(tied)} others"
        return f"Cannot tell {winner} from {others}."
    second = comparison.rivals[0]
    return f"{winner} wins, by {difference(second.behind, comparison.scale)} over {second.name}."


def _lead(comparison: Comparison) -> list[Text]:
    first, scale = comparison.ranking[0], comparison.scale
    if comparison.winner is None:
        nearest = next(m for m in comparison.ranking if m.name == comparison.nearest_miss)
        return [
            Text(f"It fails {limit.limit}, at {measured(limit)}.", "bad")
            for limit in nearest.limits
            if not limit.met
        ]
    lines = []
    if first.threshold is not None:
        lines.append(Text(f"{first.name} is taken at a threshold of {first.threshold:.15g}."))
    if comparison.tied:
        rival = next(model for model in comparison.rivals if model.name == comparison.tied[0])
        lines.append(Text(_tie(comparison, rival)))
    if level(comparison.corrected, scale) != level(first.score, scale):
        picked = f"Less the luck of being picked from {len(comparison.rivals) + 1}"
        lines.append(Text(f"{picked}, {first.name} scores {level(comparison.corrected, scale)}."))
    if unsure := [limit.limit for limit in first.limits if limit.status == "met-within-noise"]:
        lines.append(Text(f"{first.name} meets {series(unsure)} only within noise."))
    return lines


def _tie(comparison: Comparison, rival: Ranked) -> str:
    if rival.behind is None or comparison.rows_to_settle is None:
        return f"{comparison.winner} and {rival.name} score the same. Choose on other grounds."
    needed = int(float(f"{comparison.rows_to_settle:.2g}"))
    return (
        f"{comparison.winner} leads {rival.name} by {difference(rival.behind, comparison.scale)}. "
        f"If that lead is real, about {count(needed, 'row')} would show it; "
        f"there are {rival.behind.n:,}."
    )


def _ranking(comparison: Comparison) -> Table:
    scale = comparison.scale
    rows = [
        [
            model.name + ("" if model.qualifies else " (fails)"),
            level(model.score, scale) if model.score else "undefined",
            difference(model.behind, scale) if model.behind else "",
            "" if model.p is None else "< 0.001" if model.p < 0.001 else number(model.p, 2),
        ]
        for model in comparison.ranking
    ]
    header = ["Model", spoken(scale), "Behind by", "p"]
    cuts = [model.threshold for model in comparison.ranking]
    if any(cut is not None for cut in cuts):
        header.append("Threshold")
        for row, cut in zip(rows, cuts, strict=True):
            row.append("as given" if cut is None else f"{cut:.15g}")
    return Table(header, rows)

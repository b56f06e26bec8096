"""The gap between source and target, its parts, and the columns behind them."""

from collections.abc import Sequence
from itertools import pairwise

from orthogon.analysis.mismatch import Cause, Mismatch, Shift
from orthogon.report.page import Block, Interval, Intervals, Page, Section, Shares, Table, Text
from orthogon.stats.words import difference, level, percent, series

_PARTS = {
    "class_prior": (
        "Class shares",
        "Rescale the odds to the target's shares: it needs no training.",
    ),
    "inputs": ("Changed inputs", "Collect or synthesize training rows like the target."),
    "relation": ("Changed relation", "Check how the target is labelled, then train on its rows."),
}
_THROUGH = {
    "inputs": "more common in the target",
    "measurement": "measured differently; more common",
    "relation": "labels differ",
}
_MOST_CHARTS, _MOST_NAMED = 4, 3
_ALIKE = 0.8  # The overlap below which the inputs plainly differ.


def mismatch_page(found: Mismatch, notes: Sequence[str]) -> Page:
    reasons = [*(skipped.reason for skipped in found.skipped), *notes]
    sections = [Section("Parts and causes", _evidence(found)), _charts(found)]
    sections.append(Section("Notes", [Text(reason, "muted") for reason in reasons]))
    shown = [section for section in sections if section.blocks]
    return Page("Data mismatch", _headline(found), _lead(found), shown)


def mismatch_sections(found: Mismatch) -> list[Section]:
    """For the report of a diagnosis: nothing unless the target surely costs something."""
    if not _is_costly(found):
        return []
    blocks = [Text(_headline(found)), *_lead(found), *_evidence(found), *_charts(found).blocks]
    return [Section("Why dev is worse than train-dev", blocks)]


def _is_costly(found: Mismatch) -> bool:
    gap = found.gap or found.expected_gap
    return gap is not None and gap.low > 0


def _headline(found: Mismatch) -> str:
    if found.gap is None and found.expected_gap is None:
        return "The target has no labels and is too unlike the source to forecast its cost."
    if found.gap is None:
        cost = difference(found.expected_gap, found.scale)
        return f"If only its inputs have changed, the unlabelled target costs {cost}."
    gap = difference(found.gap, found.scale)
    if _is_costly(found):
        return f"The target costs {gap}."
    if found.gap.high < 0:
        return f"The target is easier than the source: the gap is {gap}."
    return f"No cost of the target can be shown: the gap is {gap}."


def _lead(found: Mismatch) -> list[Text]:
    levels = f"{found.metric} is {level(found.source, found.scale)} on unseen source rows"
    levels += f" and {level(found.target, found.scale)} on the target." if found.target else "."
    lead = [Text(levels[0].upper() + levels[1:])]
    if not _is_costly(found) or found.gap is None:
        return lead
    sure = {name: part.value for name, part in vars(found.parts).items() if part and part.low > 0}
    largest = max(sure, key=sure.__getitem__, default="")
    if largest and sure[largest] >= found.gap.value / (3 if found.parts.inputs else 2):
        title, remedy = _PARTS[largest]
        advice = Text(f"Largest sure part: {title.lower()}. {remedy}")
        return [*lead, advice, *_doubts(found, largest)]
    if found.parts.inputs:
        return [*lead, Text("There are too few rows to say which part is to blame.")]
    if found.overlap is None:
        return lead
    apart = "The target's inputs are too unlike the source's to divide the gap, so any column "
    apart += "below is only a suspect."
    return [*lead, Text(f"{apart} {_PARTS['inputs'][1]}")]


def _doubts(found: Mismatch, largest: str) -> list[Text]:
    doubts = []
    if any(part and part.high < 0 for part in vars(found.parts).values()):
        doubts.append("The parts offset one another, so mending one may gain far less than it.")
    if largest == "relation" and (found.overlap or 0) < _ALIKE:
        doubts.append(
            "The inputs differ too. What the columns do not record of that also shows as "
            "relation, so the labels may be sound."
        )
    return [Text(doubt) for doubt in doubts]


def _evidence(found: Mismatch) -> list[Block]:
    blocks: list[Block] = []
    if any(vars(found.parts).values()):
        rows = [Interval(_PARTS[name][0], part) for name, part in vars(found.parts).items()]
        blocks.append(Intervals(rows[found.classes is None :], found.scale, are_differences=True))
    if found.columns:
        causes = [[c.column, difference(c.explains, found.scale), _how(c)] for c in found.columns]
        blocks.append(Table(["Column", "Explains alone", "How"], causes))
        if any(a.explains < b.explains for a, b in pairwise(found.columns)):
            blocks.append(Text("Those that go with error inside the target come first.", "muted"))
    if found.drifted:
        names = series([f"{shift.column} ({percent(shift.distance)})" for shift in found.drifted])
        cost = "no cost of their own that shows" if found.gap else "a cost that is unknown"
        blocks.append(Text(f"Differ, at {cost}: {names}.", "muted"))
    if found.nearest:
        ids = ", ".join(map(str, found.nearest))
        blocks.append(Text(f"Source rows most like the target: {ids}.", "muted"))
    return blocks


def _how(cause: Cause) -> str:
    more = len(cause.where) - _MOST_NAMED
    where = ", ".join(cause.where[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
    return f"{_THROUGH[cause.through]}: {where}" if where else _THROUGH[cause.through]


def _charts(found: Mismatch) -> Section:
    shifts: list[Shift] = [*found.columns, *found.drifted][:_MOST_CHARTS]
    prior = found.parts.class_prior
    if found.classes and prior and prior.low > 0:
        shifts.insert(0, found.classes)
    charts = [
        Shares(s.column, s.bins, [("source", s.source), ("target", s.target)]) for s in shifts
    ]
    return Section("Both distributions", charts, only="html")

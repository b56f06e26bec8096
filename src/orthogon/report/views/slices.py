"""Slices and confusions as a page, or as sections of one."""

from collections.abc import Sequence

from orthogon.analysis.slices import Slice, WeakSpots
from orthogon.report.page import Block, Card, Interval, Intervals, Page, Section, Table, Text
from orthogon.report.views.examples import cell, examples_block
from orthogon.report.views.score import spoken
from orthogon.stats.scale import Scale
from orthogon.stats.words import count, difference, level, percent

_MOST_SHOWN = 5
_CEILINGS = (
    "A ceiling is the gain if the slice did as well as the other rows. Slices may overlap, so "
    "ceilings do not add up."
)
_BORDERLINE = (
    "These columns tell of the label, and the model's own answers foretell most of the extra "
    "error. So they show where the task is hard, and say little of what to change."
)


def slices_page(spots: WeakSpots, notes: Sequence[str]) -> Page:
    overall = f"The overall {spots.metric} on dev is {level(spots.error, spots.scale)}."
    if spots.leads:
        headline = f"Errors gather where {spots.leads[0].text}."
        lead = [Text(_summary(spots.leads[0], spots.scale)), Text(overall, "muted")]
    elif spots.slices:
        headline, lead = "Errors gather only where the model expects them.", [Text(overall)]
    else:
        headline = spots.skipped[0].reason if spots.skipped else "No slice stands out from chance."
        lead = [Text(overall)]
    remarks = Section("Notes", [Text(note, "muted") for note in notes])
    sections = [*slices_sections(spots, len(spots.slices)), *confusions_sections(spots), remarks]
    return Page("Slices", headline, lead, [section for section in sections if section.blocks])


def slices_sections(spots: WeakSpots, most: int = _MOST_SHOWN) -> list[Section]:
    """The slices to start from, with example rows in the report; then the borderline ones."""
    sections, scale = [], spots.scale
    if leads := spots.leads[:most]:
        title, note = "Where the errors gather", Text(_CEILINGS, "muted")
        bars = [Interval(each.text, each.error, count(each.rows, "row"), "bad") for each in leads]
        chart = Intervals([*bars, Interval("All rows", spots.error, tone="muted")], scale)
        cards = [
            Card(each.text, (), [Text(_summary(each, scale)), examples_block(each.examples)])
            for each in leads
        ]
        sections.append(Section(title, [_table(leads, scale), note], "text"))
        sections.append(Section(title, [chart, *cards, note], "html"))
    if rest := [each for each in spots.slices if each.borderline][:most]:
        blocks: list[Block] = [_table(rest, scale), Text(_BORDERLINE, "muted")]
        sections.append(Section("Where the model expects its errors", blocks))
    return sections


def _table(slices: Sequence[Slice], scale: Scale) -> Table:
    rows = [
        [each.text, f"{each.rows:,}", level(each.error, scale), difference(each.ceiling, scale)]
        for each in slices
    ]
    return Table(["Slice", "Rows", spoken(scale), "Ceiling"], rows)


def confusions_sections(spots: WeakSpots) -> list[Section]:
    if not spots.confusions:
        return []
    rows = [
        [
            cell(each.label),
            cell(each.prediction),
            f"{each.rows:,}",
            percent(each.rate),
            difference(each.ceiling, spots.confusion_scale),
        ]
        for each in spots.confusions
    ]
    table = Table(["Label", "Predicted", "Rows", "Of the label", "Ceiling"], rows)
    shown = [row for each in spots.confusions[:3] for row in each.examples]
    blocks: list[Block] = [table]
    if shown[0].cells or shown[0].image:
        blocks.append(examples_block(shown))
    title = "The confusions that cost most"
    return [Section(title, [table], "text"), Section(title, blocks, "html")]


def _summary(found: Slice, scale: Scale) -> str:
    return (
        f"Its {count(found.rows, 'row')} have {scale.name} {level(found.error, scale)}, against "
        f"{level(found.rest, scale)} elsewhere. "
        f"Fixing it would gain up to {difference(found.ceiling, scale)}."
    )

"""The diagnoses of several labels as one page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from orthogon.report.page import Page, Section, Table, Text
from orthogon.report.views.verdict import step
from orthogon.stats.words import level, title
from orthogon.strategy.diagnosis import Diagnosis


def several_page(
    diagnoses: Mapping[str, Diagnosis], pages: Sequence[Page], out: str | None
) -> Page:
    """A line for each label's ladder. The HTML report goes on to each diagnosis in full."""
    rungs = [
        rung
        for rung in ("floor", "train", "train_dev", "dev", "test")
        if any(getattr(found.ladder, rung) for found in diagnoses.values())
    ]
    rows = [
        [name, found.scale.name, *(level(getattr(found.ladder, r), found.scale) for r in rungs)]
        for name, found in diagnoses.items()
    ]
    steps = [
        [name, title(found.verdict[0]), step(found.advice[0], found.scale)]
        for name, found in diagnoses.items()
    ]
    sections = [
        Section("Ladders", [Table(["Label", "Metric", *map(title, rungs)], rows)]),
        Section("What to do", [Table(["Label", "Verdict", "Next"], steps)]),
    ]
    for name, page in zip(diagnoses, pages, strict=True):
        sections.append(Section(name, [Text(page.headline), *page.lead], "html"))
        parts = page.sections_for("html")
        sections += [replace(part, title=f"{name}: {part.title}", only="html") for part in parts]
    unscored = (found.explanation for found in diagnoses.values() if not found.ladder.dev)
    lead = [Text(why, "bad") for why in dict.fromkeys(unscored) if why]
    lead += [Text(f"Each model is saved in a folder of its own under {out}.")] if out else []
    lead += [Text("To see whether they should share a net, run orthogon study multitask.", "muted")]
    return Page("Diagnosis", f"{len(rows)} labels, each with a model of its own.", lead, sections)

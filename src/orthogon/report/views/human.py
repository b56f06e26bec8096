"""Human level: the levels side by side, and the floor that they give the ladder."""

from collections.abc import Mapping

from orthogon.analysis.human.floor import HumanFloor
from orthogon.analysis.human.level import HumanLevel
from orthogon.report.page import Block, Code, Interval, Intervals, Page, Section, Table, Text
from orthogon.stats.estimate import Estimate
from orthogon.stats.scale import ERROR
from orthogon.stats.words import count, difference, level

_NAMES = {
    "typical": "one typical annotator",
    "best": "the best annotator",
    "team": "the team's vote",
    "weighted_team": "the team's vote, weighted by skill",
}
_MOST_ANNOTATORS = 8


def human_page(human: HumanLevel) -> Page:
    headline = f"Human level is {level(human.floor, ERROR)} error: {_NAMES[human.floor_level]}."
    use: list[Block] = [
        Text("Give the file to diagnose, which makes this the floor, interval included:"),
        Code("orthogon diagnose DATA --annotations FILE"),
    ]
    sections = [Section("Levels", _levels(human)), _annotators(human), Section("Next", use)]
    return Page("Human level", headline, _basis(human), sections)


def floor_section(floor: HumanFloor, rungs: Mapping[str, Estimate | None] | None = None) -> Section:
    """How the floor was measured. With the ladder's errors, both distributions side by side."""
    blocks: list[Block] = [*_basis(floor.level), *_levels(floor.level)]
    if floor.source and floor.target:
        rungs = rungs or {}
        cells = {
            "People": (floor.source, floor.target),
            "Model, on rows it learned from": (rungs.get("train"), None),
            "Model, on unseen rows": (rungs.get("train_dev"), rungs.get("dev")),
        }
        rows = [
            [who, *(level(error, ERROR) if error else "" for error in errors)]
            for who, errors in cells.items()
            if any(errors)
        ]
        harder = difference(floor.target.minus(floor.source), ERROR)
        blocks += [
            Table(["Error of", "Source", "Target"], rows),
            Text(f"For people, target less source is {harder}. That much is not mismatch."),
        ]
    return Section("Human level", blocks, only="html")


def _basis(human: HumanLevel) -> list[Text]:
    labels = f"From {count(human.labels, 'label')} on {count(human.items, 'item')}"
    if human.against_gold:
        basis = f"{labels}, checked against the true labels. Bayes error on those is no higher."
    else:
        basis = (
            f"{labels}, by their agreement alone. Mistakes that people share cannot be seen "
            "that way, so the real levels may be higher: add true labels with --gold."
        )
    return [Text(basis), *(Text(note, "muted") for note in human.notes)]


def _levels(human: HumanLevel) -> list[Block]:
    reasons = {skipped.check: skipped.reason for skipped in human.skipped}
    rows = [
        Interval(
            name.capitalize(),
            getattr(human, key),
            reasons.get(key) or (key == "best" and human.best_annotator) or "",
            "good" if key == human.floor_level else "plain",
        )
        for key, name in _NAMES.items()
    ]
    blocks: list[Block] = [Intervals(rows, ERROR)]
    if human.disagreement:
        noise = level(human.disagreement, ERROR)
        blocks.append(
            Text(
                "If your dev labels are each one person's answer, their slips count against any "
                f"model, and the least error it can show is about {noise}.",
                "muted",
            )
        )
    return blocks


def _annotators(human: HumanLevel) -> Section:
    everyone, half = human.annotators, _MOST_ANNOTATORS // 2
    ranked = sorted(everyone[half:], key=lambda one: one.error.low)
    shown = sorted([*everyone[:half], *ranked[-half:]], key=lambda one: one.error.value)
    rows = [[one.name, f"{one.error.n:,}", level(one.error, ERROR)] for one in shown]
    blocks: list[Block] = [Table(["Annotator", "Labels", "Error"], rows)] if rows else []
    if len(shown) < len(everyone):
        ends = f"The clearest best and worst of {len(everyone):,}; --json has them all."
        blocks.append(Text(ends, "muted"))
    return Section("Annotators", blocks)

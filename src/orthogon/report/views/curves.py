"""Training runs: the verdict, its evidence, the curves, and the knob to turn."""

import os
from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from pathlib import PurePath

from orthogon.analysis.curves import Run
from orthogon.data.logs import Curve
from orthogon.report.page import Block, Card, Line, Lines, Page, Section, Table, Text
from orthogon.stats.scale import Scale
from orthogon.stats.words import count, number
from orthogon.strategy.actions import ACTIONS
from orthogon.strategy.advice import Advice

_HEADLINES = {
    "overfitting": "Overfitting from {unit} {since}.",
    "underfitting": "Underfitting: the loss levelled off near where it began.",
    "still-improving": "Still improving when the run ended.",
    "rate-too-high": "The learning rate is too high.",
    "rate-too-low": "The learning rate is too low.",
    "diverged": "Training diverged at {unit} {since}.",
    "converged": "Training has converged.",
    "cannot-tell": "Cannot tell from this log.",
}
_LOSS = Scale("loss", higher_is_better=False, perfect=0.0, is_rate=False)
_ACCURACY = Scale("accuracy", higher_is_better=True, perfect=1.0, is_rate=True)
_MOST_OVERLAID = 6
_MOST_DRAWN = 12
_MOST_POINTS = 2000
_NOT_TRAIN_ERROR = Text(
    "Logged training loss is a running mean with dropout on, so it is not train error: "
    "for bias and variance, give diagnose the model's predictions.",
    "muted",
)


def curves_page(best: Run, runs: Sequence[tuple[Run, Sequence[Advice]]]) -> Page:
    place = [run is best for run, _ in runs].index(True)
    folder = _shared_folder([PurePath(run.log) for run, _ in runs])
    runs = [(replace(run, log=run.log.removeprefix(folder)), advice) for run, advice in runs]
    best, advice = runs[place]
    lead = [*_evidence(best), Text(f"Next: {ACTIONS[advice[0].action].title.lower()}.", "good")]
    sections = [
        Section("The curves", [*_charts(best), _NOT_TRAIN_ERROR], "html"),
        Section("What to do", [_card(step) for step in advice]),
        Section("How the log was read", [Text(note, "muted") for note in best.notes]),
    ]
    if len(runs) == 1:
        return Page(f"Training curves of {best.log}", _headline(best), lead, sections)
    which = "has the lowest validation loss" if best.best_loss is not None else "was named first"
    lead.insert(0, Text(f"Of {len(runs)} runs, this is {best.log}, which {which}.", "muted"))
    sections.append(Section("All runs", _comparison([run for run, _ in runs])))
    for run, steps in [pair for pair in runs if pair[0] is not best][:_MOST_DRAWN]:
        notes = [Text(note, "muted") for note in run.notes]
        blocks = [*_evidence(run), *notes, _charts(run)[0], _card(steps[0])]
        sections.append(Section(f"{run.log}: {_headline(run)}", blocks, "html"))
    return Page(f"Training curves of {count(len(runs), 'run')}", _headline(best), lead, sections)


def _shared_folder(logs: Sequence[PurePath]) -> str:
    """The start that all the names share, which tells none of them apart."""
    shared = [path for path in logs[0].parents if all(log.is_relative_to(path) for log in logs)]
    return f"{shared[0] if shared else '.'}{os.sep}"


def _headline(run: Run) -> str:
    first = run.findings[0]
    return _HEADLINES[first.code].format(unit=run.curves.unit, since=first.details.get("since"))


def _evidence(run: Run) -> list[Text]:
    lines = [Text(finding.message) for finding in run.findings]
    if run.best_loss is not None and not run.findings[0].details.get("rose"):
        lines.append(
            Text(f"Its lowest validation loss is {number(run.best_loss)}, at {_best(run)}.")
        )
    return lines


def _best(run: Run) -> str:
    at = run.best_epoch if run.best_step is None else run.best_step
    return "" if at is None else f"{run.curves.unit} {number(at)}"


def _card(advice: Advice) -> Card:
    tags = [advice.evidence, advice.effort.replace("-", " ")]
    return Card(ACTIONS[advice.action].title, tags, [Text(advice.how), Text(advice.why, "muted")])


def _comparison(runs: Sequence[Run]) -> list[Block]:
    rows = [
        [
            run.log,
            ", ".join(run.verdict),
            _best(run),
            "" if run.best_loss is None else number(run.best_loss),
        ]
        for run in runs
    ]
    table = Table(["Log", "Verdict", "Best", "Validation loss"], rows)
    units = {run.curves.unit for run in runs}
    lines = [_line(run.log, run.curves.validation) for run in runs if run.curves.validation]
    if len(units) > 1 or not 1 < len(lines) <= _MOST_OVERLAID:
        return [table]
    scale = Scale("validation loss", False, 0.0, False)
    return [table, Lines(lines, units.pop(), scale, log_y=_is_wide(lines))]


def _charts(run: Run) -> list[Block]:
    log = run.curves
    sides = {"training": log.train, "validation": log.validation}
    losses = [_line(f"{side} ({curve.name})", curve) for side, curve in sides.items() if curve]
    at = run.best_epoch if run.best_step is None else run.best_step
    marks = [] if at is None else [(at, f"best: {_best(run)}")]
    charts: list[Block] = [Lines(losses, log.unit, _LOSS, log_y=_is_wide(losses), marks=marks)]
    if parts := [_line(curve.name, curve) for curve in log.parts[:_MOST_OVERLAID]]:
        charts.append(Lines(parts, log.unit, _LOSS, log_y=_is_wide(parts)))
    if accuracies := [_line(side, curve) for side, curve in log.accuracies.items()]:
        charts.append(Lines(accuracies, log.unit, _ACCURACY))
    return charts


def _line(label: str, curve: Curve) -> Line:
    drawn = curve.binned(_MOST_POINTS)
    return Line(label + ", averaged" * (drawn is not curve), drawn.x.tolist(), drawn.y.tolist())


def _is_wide(lines: Sequence[Line]) -> bool:
    """Whether a few huge values would flatten the rest on a linear axis."""
    values = sorted(y for line in lines for y in line.y if isfinite(y))
    return bool(values) and values[0] > 0 and values[-1] > 10 * values[len(values) // 2]

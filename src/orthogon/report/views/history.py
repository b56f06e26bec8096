"""A project's history: progress within each series, and how worn its dev and test sets are."""

from collections.abc import Iterator, Sequence

from orthogon.project.progress import Looks, Series
from orthogon.project.runs import Run
from orthogon.report.page import Block, Line, Lines, Page, Section, Table, Text
from orthogon.report.views.score import spoken
from orthogon.stats.estimate import Estimate
from orthogon.stats.words import count, difference, level

_LATEST_RUNS, _LATEST_SERIES = 12, 6


def history_page(looks: Looks, series: Sequence[Series], runs: Sequence[Run]) -> Page:
    if not runs:
        hint = Text("Runs of score, compare, diagnose, train and improve are recorded here.")
        return Page("History", "This project has no runs yet.", [hint])
    by_number = {run.number: run for run in runs}
    lead = [Text(f"The project has had {_looks(looks)}.")]
    if len(series) > 1:
        apart = f"These {len(series)} series differ in metric or dev set, so each is ranked alone."
        if len(series) > _LATEST_SERIES:
            apart += f" The latest {_LATEST_SERIES} are shown; --json has them all."
        lead.append(Text(apart, "muted"))
    sections = [
        _section(each, [by_number[number] for number in each.runs])
        for each in series[:_LATEST_SERIES]
    ]
    return Page("History", _headline(series[0], by_number), lead, sections)


def _headline(series: Series, runs: dict[int, Run]) -> str:
    if not series.ranking:
        return f"{count(len(runs), 'run')}; the latest has no dev score."
    best = runs[series.ranking[0]]
    score = level(best.dev, best.scale)
    return f"Best dev {series.metric} so far: {score}, by {best.model} in run {best.number}."


def _looks(looks: Looks) -> str:
    return f"{count(looks.dev, 'look')} at dev and {looks.test:,} at test"


def _section(series: Series, runs: list[Run]) -> Section:
    scale = runs[0].scale
    ranks = {number: rank for rank, number in enumerate(series.ranking, 1)}
    shown = [run for run in runs if run in runs[-_LATEST_RUNS:] or ranks.get(run.number) == 1]
    rows = [
        [
            str(run.number),
            run.time[:10],
            run.model,
            *(level(score, scale) if score else "" for score in (run.dev, run.test)),
            str(ranks.get(run.number, "")),
        ]
        for run in shown
    ]
    blocks: list[Block] = [Table(["Run", "Date", "Model", "Dev", "Test", "Rank"], rows)]
    if len(shown) < len(runs):
        blocks.append(Text(f"{count(len(runs) - len(shown), 'earlier run')}: see --json.", "muted"))
    if len(series.ranking) > 2:
        blocks.append(Lines([_dev_line(runs)], "run", scale))
    # Where each model has a file of its own, no one file names the series.
    data = f"{series.data}, " if len({run.data for run in runs}) == 1 else ""
    title = f"{spoken(scale)} on {data}dev set {series.dev_fingerprint[:6]}"
    return Section(title, [*blocks, *_lessons(series, runs[0])])


def _dev_line(runs: list[Run]) -> Line:
    points = [(run.number, run.dev.value, run.dev.low, run.dev.high) for run in runs if run.dev]
    x, y, low, high = zip(*points, strict=True)
    return Line("dev", x, y, low, high)


def _lessons(series: Series, example: Run) -> Iterator[Text]:
    scale = example.scale
    if series.gain:
        is_clear = series.gain.low > (series.selection_luck or 0)
        gained = f"The best run gains {difference(series.gain, scale)} on the first"
        yield Text(f"{gained}.", "good") if is_clear else Text(f"{gained}, which may be noise.")
    if series.selection_luck and _is_visible(series.selection_luck, example.dev):
        luck = difference(series.selection_luck, scale)
        yield Text(f"Choosing the best of these flatters its dev score by about {luck}.")
    if gap := series.dev_overfit:
        if gap.low > 0:
            worse = f"Dev is overfitted: test is worse by {difference(gap, scale)}."
            yield Text(f"{worse} Get a bigger dev set, drawn like test.", "bad")
        else:
            yield Text(f"No dev overfit shows: the gap to test is {difference(gap, scale)}.")
    if series.looks.test > 1:
        yield Text("Choose on dev only: a test set that guides choices becomes a dev set.", "muted")
    yield Text(f"{_looks(series.looks)}.", "muted")


def _is_visible(luck: float, dev: Estimate | None) -> bool:
    return dev is None or luck > dev.standard_error / 10

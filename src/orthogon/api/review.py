"""`review`: a local page for tagging errors and correcting labels."""

from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from orthogon.api.command import command, current_project
from orthogon.api.options import Amount, Place
from orthogon.api.result import Result
from orthogon.data.atomic import replacing
from orthogon.data.quantities import parse_duration
from orthogon.data.roles import Columns, Source, with_metric
from orthogon.errors import InputError
from orthogon.project.settings import FILE_NAME
from orthogon.project.template import settings_text
from orthogon.report.page import Page
from orthogon.stats.words import count, percent

if TYPE_CHECKING:
    from orthogon.analysis.tags import TagSummary
    from orthogon.data.dataset import Dataset
    from orthogon.project.desk import Desk
    from orthogon.report.review.server import Server


@dataclass(frozen=True, repr=False)
class ReviewResult(Result):
    """The page's address if it is served, and the review as it stood when the command began.

    The page runs until `close()`, the end of a `with` block, or the end of the process.
    """

    url: str | None
    rows: dict[str, int]
    eyeball_share: float
    corrections: int
    summary: TagSummary = field(metadata={"json": "inline"})
    notes: list[str]
    headline: str = field(metadata={"json": "omit"})
    server: Server | None = field(metadata={"json": "omit"})

    def page(self) -> Page:
        from orthogon.report.views.tags import review_page

        return review_page(self.headline, self.url, self.notes, self.summary)

    def wait(self) -> None:
        """Keep serving until interrupted."""
        if self.server:
            self.server.wait()

    def close(self) -> None:
        """Stop serving. Everything done on the page is in the ledger already."""
        if self.server:
            self.server.close()

    def __enter__(self) -> ReviewResult:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@command
def review(
    data: Source = None,
    y: Source = None,
    *,
    errors: int | None = None,
    annotations: Source = None,
    export: Place | None = None,
    import_: Source = None,
    eyeball: int | None = None,
    port: int = 0,
    budget: Amount | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> ReviewResult:
    """Open a local page for tagging a model's errors and correcting labels.

    The work is kept in the project's ledger, never in the data. Outside a project, this starts
    one in the working folder.

    Args:
        data: Rows with predictions. Without them, the last run's are shown, or a new model's.
        errors: How many errors to show. Default: 100.
        annotations: People's labels for these rows, to show the errors that people get right.
        export: Write the review to this sheet, and open no page.
        import_: Take the tags and corrections of this sheet, and open no page.
        eyeball: Which eyeball set to show; a new number draws a fresh one. Default: the latest.
        port: The port on 127.0.0.1; 0 takes any that is free.
        budget: The wall-clock limit for training, where the data has no predictions.

    >>> rows = {"id": [1, 2, 3, 4], "label": list("aabb"), "prediction": list("abbb")}
    >>> import contextlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    ...     result = review(rows, import_={"id": [2], "tags": ["blurry"]})
    >>> [(each.tag, each.ceiling.value) for each in result.summary.ceilings]
    [('blurry', 0.25)]
    """
    from orthogon.data.load import load
    from orthogon.project.sheet import from_sheet

    if errors is not None and errors < 1:
        raise InputError(f"--errors is {errors}. Ask for at least one.")
    if eyeball is not None and not 0 <= eyeball < 10**9:
        raise InputError(f"--eyeball is {eyeball}. Give a small whole number, such as 1.")
    project = current_project()
    dataset = load(data, y, **with_metric(columns, project and project.options.get("metric")))
    imported = None if import_ is None else from_sheet(import_, dataset)
    seconds = inf if budget is None else parse_duration(budget)
    desk, notes = _open(dataset, annotations, errors, eyeball, seconds, seed)
    done, server = [], None
    if imported:
        desk.book.write(imported.marks)
        done.append(f"Imported {count(len(imported.marks), 'reviewed row')}.")
        if imported.lost:
            notes.append(f"Not in {dataset.name}, so skipped: {count(imported.lost, 'row')}.")
    if export is not None:
        done.append(_export(desk, export))
    if not done:
        from orthogon.report.review.server import serve

        desk.book.prepare(desk.rows)
        server = serve(desk, port)
        done.append(_invitation(desk))
        notes.append("Each edit is saved at once. Stop with Ctrl-C, or close() in Python.")
    marks = desk.book.marks()
    return ReviewResult(
        url=server.url if server else None,
        rows={name: len(rows) for name, rows in desk.queues.items()},
        eyeball_share=desk.eyeball_share,
        corrections=sum(mark.corrected is not None for mark in marks.values()),
        summary=desk.summary(marks),
        notes=notes,
        headline=" ".join(done),
        server=server,
    )


def _open(
    dataset: Dataset,
    annotations: Source,
    errors: int | None,
    eyeball: int | None,
    budget: float,
    seed: int,
) -> tuple[Desk, list[str]]:
    from orthogon.analysis.human.floor import people_get_right
    from orthogon.api.human import annotations_for
    from orthogon.project.answers import answers_for
    from orthogon.project.desk import open_desk
    from orthogon.project.fingerprints import describing_columns
    from orthogon.project.marks import open_markbook

    if not (dataset.roles.id or describing_columns(dataset)):
        raise InputError(
            f"{dataset.name} has only labels and predictions, so there is nothing to look at and "
            "no way to know a row again. Add an id column, or the model's inputs."
        )
    people = None
    if annotations is not None:
        people = people_get_right(annotations_for(annotations, dataset), dataset)
    project = current_project()
    root = project.root if project else Path.cwd()
    dev = answers_for(root, dataset, budget, seed)
    notes = [*dev.dataset.notes, *([] if project else [_start_project(root)])]
    return open_desk(open_markbook(root, dev.dataset), dev, people, errors, eyeball), notes


def _start_project(root: Path) -> str:
    with replacing(root / FILE_NAME) as draft:
        draft.write_bytes(settings_text({}).encode())
    return f"Started a project in {root} to keep the review: see {FILE_NAME} and .orthogon/."


def _export(desk: Desk, path: Place) -> str:
    from orthogon.data.tables import write_table
    from orthogon.project.sheet import holds_other_work, to_sheet

    if holds_other_work(path, desk.book):
        raise InputError(
            f"{path} holds marks that this project lacks. --import it, or choose another name."
        )
    sheet = to_sheet(desk)
    write_table(sheet, path, escape=True)
    return f"Wrote {count(sheet.height, 'row')} to {path}."


def _invitation(desk: Desk) -> str:
    errors = sum(answer.is_error for answer in map(desk.answer, desk.queues["dev"]) if answer)
    part = "all of dev" if desk.eyeball_share == 1 else f"{percent(desk.eyeball_share)} of dev"
    return f"{count(errors, 'error')} to review, from an eyeball set that is {part}."

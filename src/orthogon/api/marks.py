"""What reviews left in the ledger, for the commands that come after them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from orthogon.api.command import current_project
from orthogon.stats.words import count, series

if TYPE_CHECKING:
    from orthogon.analysis.tags import TagSummary
    from orthogon.data.dataset import Dataset
    from orthogon.stats.outcomes import Predictions


def with_corrections(dataset: Dataset) -> Dataset:
    """The dataset with the label corrections of the project made, and a note on them.

    Call it after splitting, so that a correction never moves a row to another split.
    """
    project = current_project()
    if project is None or not dataset.roles.label or dataset.is_sample:  # See api/loading.py.
        return dataset
    from orthogon.project.corrections import label_value, relabelled
    from orthogon.project.marks import corrections_by_table, find_markbook

    stored = corrections_by_table(project.root)
    book = find_markbook(project.root, dataset) if stored else None
    if stored and not book:
        names = series(sorted({name for name, _ in stored.values()}))
        note = f"The label corrections made for {names} are not applied: these are other rows."
        return replace(dataset, notes=(*dataset.notes, note))
    if not book or book.number not in stored:
        return dataset
    marks = book.marks().items()
    values = {row: label_value(dataset, mark.corrected) for row, mark in marks if mark.corrected}
    known = {row: value for row, value in values.items() if value is not None}
    note = _applied(dataset, list(known), stored[book.number][1])
    return replace(relabelled(dataset, known), notes=(*dataset.notes, note))


def stored_tags(given: Dataset, predictions: Predictions) -> TagSummary | None:
    """The ceilings of the project's tags, if any of these dev rows were reviewed.

    Args:
        given: The dataset before `with_corrections`, since the reviewed rows stand for the errors
            on the given labels.
        predictions: For `given.rows("dev")`, in that order.
    """
    project = current_project()
    if project is None or given.is_sample:
        return None
    from orthogon.project.answers import Answers
    from orthogon.project.desk import latest_summary
    from orthogon.project.marks import find_markbook

    book, rows = find_markbook(project.root, given), given.rows("dev")
    if book is None or not len(rows):
        return None
    summary = latest_summary(book, Answers(given, rows, predictions))
    return summary if summary.errors_reviewed + summary.others_reviewed else None


def _applied(dataset: Dataset, rows: list[int], stored: int) -> str:
    import numpy as np

    on_dev, on_test = (np.isin(rows, dataset.rows(split)).sum() for split in ("dev", "test"))
    note = f"Applied {count(len(rows), 'label correction')} from review: {on_dev:,} in dev"
    note += f", {on_test:,} in test." if len(dataset.rows("test")) else "."
    if stored > len(rows):
        note += f" {stored - len(rows):,} more match no row: it is gone, or its label has changed."
    if on_dev:
        note += " Review looks mostly at errors, so the corrected dev score leans to the good."
    return note

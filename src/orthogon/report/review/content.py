"""What the review page is sent: the rows on the desk, the marks so far, and pictures or sounds."""

from dataclasses import asdict
from io import BytesIO
from typing import Any

import numpy as np

from orthogon.analysis.tags import Ceiling, TagSummary
from orthogon.data.dataset import Dataset
from orthogon.data.media import Unreadable, media_columns, opened
from orthogon.project.desk import Desk
from orthogon.project.fingerprints import label_texts
from orthogon.report.views.tags import remarks
from orthogon.stats.words import parts, percent

_MOST_COLUMNS = 200
_MOST_CHARACTERS = 20_000
_LARGEST_SIDE = 1200


def rows_on(desk: Desk) -> dict[str, Any]:
    """Everything that stays the same while the page is open."""
    dataset, rows = desk.book.dataset, desk.rows
    labels = zip(rows, label_texts(dataset, np.array(rows, int)), strict=True)
    return {
        "name": dataset.name,
        "classes": dataset.classes,
        "queues": desk.queues,
        "rows": {row: _row(desk, row) | {"label": label} for row, label in labels},
    }


def progress(desk: Desk) -> dict[str, Any]:
    """Everything that an edit changes. Tags go by first use, so that each keeps its key."""
    edits = list(desk.book.edits().values())
    marks = {row: mark for edit in edits for row, mark in edit.items()}
    summary = desk.summary(marks)
    used = (tag for edit in edits for mark in edit.values() for tag in mark.tags)
    return {
        "marks": {row: asdict(marks[row]) for row in desk.rows if row in marks},
        "tags": list(dict.fromkeys(used)),
        "ceilings": [_ceiling(each, summary) for each in summary.ceilings],
        "remarks": [asdict(text) for text in remarks(summary)],
    }


def media(desk: Desk, row: int, column: str) -> tuple[bytes, str] | None:
    """A cell's picture or sound and its type, decoded and written anew so that it is only that."""
    dataset = desk.book.dataset
    kind = media_columns(dataset).get(column)
    if kind is None or row not in desk.rows:
        return None
    item, file = opened(kind, dataset.frame[column][row]), BytesIO()
    if isinstance(item, Unreadable):
        return None
    if kind == "image":
        item.thumbnail((_LARGEST_SIDE, _LARGEST_SIDE))
        item.save(file, "PNG", compress_level=1)
        return file.getvalue(), "image/png"
    import soundfile

    soundfile.write(file, item.samples, item.rate, format="WAV")
    return file.getvalue(), "audio/wav"


def _row(desk: Desk, row: int) -> dict[str, Any]:
    dataset, answer = desk.book.dataset, desk.answer(row)
    record = dataset.frame.row(row, named=True)
    names = _shown_columns(dataset, is_blind=answer is None)
    cells = [
        {"name": name, "kind": dataset.roles.features.get(name), "text": _text(record[name])}
        for name in names[:_MOST_COLUMNS]
    ]
    name = record[dataset.roles.id] if dataset.roles.id else dataset.positions[row]
    shown = {"id": str(name), "cells": cells, "more": len(names) - len(cells)}
    if answer:
        sureness = None if answer.sureness is None else percent(answer.sureness)
        shown |= {"prediction": answer.text, "isError": answer.is_error, "confidence": sureness}
    if desk.people is not None and not np.isnan(desk.people[row]):
        shown["people"] = percent(desk.people[row])
    return shown


def _shown_columns(dataset: Dataset, is_blind: bool) -> list[str]:
    """Columns that were set aside may hold a model's output, so test rows go without them."""
    roles = dataset.roles
    aside = [] if is_blind else list(roles.ignored)
    names = [*roles.features, roles.group, roles.time, roles.target, *aside]
    return [name for name in dict.fromkeys(names) if name and name in dataset.frame]


def _text(value: object) -> str | None:
    if isinstance(value, float):
        return f"{value:.7g}"
    return None if value is None else str(value)[:_MOST_CHARACTERS]


def _ceiling(ceiling: Ceiling, summary: TagSummary) -> dict[str, Any]:
    value, interval = parts(ceiling.ceiling, summary.scale, is_difference=True)
    widest = max(each.ceiling.high for each in summary.ceilings)
    return {
        "tag": ceiling.tag,
        "value": value,
        "interval": interval,
        "support": f"{ceiling.rows:,} of {summary.errors_reviewed:,} errors",
        "bar": asdict(ceiling.ceiling.scaled(1 / widest)),
    }

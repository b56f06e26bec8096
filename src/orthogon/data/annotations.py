"""Annotations in long, wide or vote-count form, read into one shape."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from orthogon.data import limits
from orthogon.data.abstentions import without_abstentions
from orthogon.data.columns.cells import numbers, refuse_cells, single_values
from orthogon.data.columns.labels import Classes
from orthogon.data.identity import as_text, places
from orthogon.data.names import find_column, folded
from orthogon.data.roles import Source
from orthogon.data.tables import read_table, source_name
from orthogon.errors import InputError, listing
from orthogon.stats.annotators.votes import Votes
from orthogon.stats.outcomes import Array

_IDS = ("id", "item", "item_id", "task", "task_id", "image_id", "example_id")
_PEOPLE = ("annotator", "worker", "rater", "labeler", "labeller", "coder", "judge")
_ANNOTATORS = (*_PEOPLE, *(f"{name}_id" for name in _PEOPLE))
_GOLD = ("gold", "gold_label", "truth", "true_label", "ground_truth")
_NOT_A_PERSON = re.compile(
    r"(aggregated?|majority|plurality|consensus|final|worst|prediction|prob|split|fold)(_.*)?"
)
_MOST_CELLS = 50_000_000
_FILL_IN = "Fill it in, or remove the row."


@dataclass(frozen=True, eq=False)
class Annotations:
    """Votes, with the names behind their codes. `labels` is the file's own truth for each item."""

    name: str
    ids: pl.Series
    classes: Classes
    annotators: list[str]
    votes: Votes
    labels: pl.Series | None
    notes: tuple[str, ...] = ()


def read_annotations(
    source: Source,
    id: str | None = None,
    annotator: Sequence[str] = (),
    label: str | None = None,
    other_id: str | None = None,
) -> Annotations:
    """Read `votes_<class>` columns, a row for each label given, or a column for each annotator.

    `other_id` is one more name that the id column may have.

    >>> wide = read_annotations({"ann": ["cat", "dog"], "bo": ["cat", None]})
    >>> wide.annotators, wide.votes.counts.tolist()
    (['ann', 'bo'], [[2, 0], [0, 1]])
    """
    frame, where = read_table(source), source_name(source)
    named = [find_column(frame, name, where) for name in annotator]
    key = _column(frame, id, (folded(other_id or "id"), *_IDS), where)
    truth = _column(frame, label, ("label",), where)
    gold = _column(frame, None, _GOLD, where)
    tallies = [name for name in frame.columns if folded(name).startswith("votes_")]
    who = named[0] if len(named) == 1 else _column(frame, None, _ANNOTATORS, where)
    if len(named) < 2 and not tallies and (who or _ids(frame, key, where).is_duplicated().any()):
        if not key or not truth:
            lacking = "label" if key else "id"
            raise InputError(
                f"{where} has a row for each label given, but no column {lacking!r}. "
                f"Name it with --{lacking}. The columns are {listing(frame.columns)}."
            )
        return _long(frame, key, who, truth, gold, where)
    ids = _ids(frame, key, where)
    refuse_cells(ids, ~ids.is_first_distinct().to_numpy(), where, "Give each item one row.")
    gold = truth if label or not gold else gold
    labels = single_values(frame[gold], where) if gold else None
    if tallies and not named:
        return _tallied(frame.select(tallies), ids, labels, where)
    others = [name for name in frame.columns if name not in (key, truth, gold)]
    people = named or _people(frame.select(others), where)
    unused = [name for name in others if name not in people]
    notes = [f"Not read as annotators: {listing(unused)}."] if unused and not named else []
    return _wide(frame.select(people), ids, labels, where, notes)


def read_gold(
    source: Source, id: str | None = None, label: str | None = None
) -> tuple[pl.Series, pl.Series]:
    """The ids and the true labels in a table, whose columns may be named as given."""
    frame, where = read_table(source), source_name(source)
    key = _column(frame, None, (folded(id or "id"), *_IDS), where) or find_column(
        frame, "id", where
    )
    truth = _column(frame, None, (*_GOLD, folded(label or "label"), "label"), where)
    ids = _ids(frame, key, where)
    labels = single_values(frame[truth or find_column(frame, "label", where)], where)
    _refuse_two_truths(ids, labels, where)
    return ids, labels


def _column(frame: pl.DataFrame, given: str | None, usual: Sequence[str], where: str) -> str | None:
    if given is not None:
        return find_column(frame, given, where)
    present = {folded(name): name for name in frame.columns}
    return next((present[name] for name in usual if name in present), None)


def _ids(frame: pl.DataFrame, column: str | None, where: str) -> pl.Series:
    """The column as text; without one, row numbers with no name."""
    if column is None:
        return as_text(pl.Series("", np.arange(frame.height)))
    ids = as_text(single_values(frame[column], where))
    refuse_cells(frame[column], (ids == "").to_numpy(), where, _FILL_IN)
    return ids


def _repeated_ids(cells: pl.Series, where: str) -> tuple[pl.Series, Array]:
    """The distinct ids as sorted text, and each row's place among them."""
    values = single_values(cells, where)
    distinct = values.unique()
    ids = as_text(distinct).unique().sort()
    codes = values.replace_strict(distinct, places(distinct, ids), return_dtype=pl.Int64).to_numpy()
    refuse_cells(cells, (ids == "").to_numpy()[codes], where, _FILL_IN)
    return ids, codes


def _refuse_two_truths(ids: pl.Series, labels: pl.Series, where: str) -> None:
    codes = Classes.of([labels]).codes(labels)
    differs = codes != codes[places(ids, ids)]
    refuse_cells(labels, differs, where, "An earlier row gives that item another true label.")


def _long(
    frame: pl.DataFrame, key: str, who: str | None, label: str, gold: str | None, where: str
) -> Annotations:
    (items, item), said = _repeated_ids(frame[key], where), single_values(frame[label], where)
    classes, labels, by, names, notes = Classes.of([said]), None, None, [], []
    if gold:
        ids = items.gather(item)
        _refuse_two_truths(ids, single_values(frame[gold], where), where)
        labels = frame[gold].gather(places(items, ids))
    entries = pl.DataFrame({"item": item, "said": classes.codes(said)})
    if who:
        people, person = _repeated_ids(frame[who], where)
        known = Classes(()).adding(people.gather(np.argsort(-np.bincount(person), kind="stable")))
        names = list(known.names)
        entries = entries.with_columns(by=known.codes(people)[person])
        entries = entries.filter(pl.col("said") >= 0)
        once = entries.filter((pl.col("item") * (len(names) + 1) + pl.col("by")).is_last_distinct())
        if repeats := entries.height - once.height:
            notes.append(f"Where someone labelled an item again ({repeats:,}), the last counts.")
        entries, by = once, once["by"].to_numpy()
    votes = _votes(
        entries["item"].to_numpy(), entries["said"].to_numpy(), by, items, classes, where
    )
    classes, votes, gaps = without_abstentions(classes, votes)
    return Annotations(where, items, classes, names, votes, labels, (*notes, *gaps))


def _people(frame: pl.DataFrame, where: str) -> list[str]:
    """The columns that hold labels: most of their cells have a value that another column has."""
    columns = [
        cells
        for cells in frame.get_columns()
        if not _NOT_A_PERSON.fullmatch(folded(cells.name)) and not cells.dtype.is_nested()
    ]
    used = [Classes.of([cells]) for cells in columns]
    known = Classes(()).adding(value for own in used for value in own.values)
    users = Counter(code for own in used for code in {known.code(value) for value in own.values})
    shared = [code for code, n in users.items() if n > 1]
    people = [
        cells.name
        for cells, own in zip(columns, used, strict=True)
        if np.isin(known.codes(cells), shared).sum() >= max((own.codes(cells) >= 0).sum() / 2, 1)
    ]
    if len(people) < 2:
        raise InputError(
            f"{where} holds no annotations. Give columns id, annotator and label; or a column "
            "for each annotator (--annotator names them); or votes_<class> columns of counts."
        )
    return people


def _wide(
    frame: pl.DataFrame, ids: pl.Series, labels: pl.Series | None, where: str, notes: list[str]
) -> Annotations:
    columns = [single_values(cells, where) for cells in frame.get_columns()]
    classes = Classes.of(columns)
    said = np.concatenate([classes.codes(cells) for cells in columns])
    by, items = np.divmod(np.arange(len(said)), len(ids))
    votes = _votes(items, said, by, ids, classes, where)
    classes, votes, gaps = without_abstentions(classes, votes)
    return Annotations(where, ids, classes, frame.columns, votes, labels, (*notes, *gaps))


def _tallied(
    frame: pl.DataFrame, ids: pl.Series, labels: pl.Series | None, where: str
) -> Annotations:
    counts = np.nan_to_num(np.column_stack([numbers(cells, where) for cells in frame]))
    for cells, column in zip(frame, counts.T, strict=True):
        is_wrong = (column < 0) | (column % 1 != 0)
        refuse_cells(cells, is_wrong, where, "Put the number of votes there, not their share.")
    limits.within(int(counts.sum()), _MOST_CELLS, "votes", where, "Give a sample of the items.")
    names = [name.strip()[len("votes_") :] for name in frame.columns]
    classes = Classes(()).adding(names)
    items, column = np.divmod(
        np.repeat(np.arange(counts.size), counts.ravel().astype(int)), len(names)
    )
    votes = _votes(items, classes.codes(pl.Series(names))[column], None, ids, classes, where)
    return Annotations(where, ids, classes, [], votes, labels)


def _votes(
    items: Array, said: Array, by: Array | None, ids: pl.Series, classes: Classes, where: str
) -> Votes:
    given = int((said >= 0).sum())
    if not given:
        raise InputError(f"{where} holds no labels. Check that its columns are filled in.")
    if len(classes) > max(20, given / 3) or len(ids) * len(classes) > _MOST_CELLS:
        raise InputError(
            f"{where} has {len(classes):,} different labels among {given:,}, too many to be "
            "classes. For measurements, give their error with --human."
        )
    return Votes(items, said, by, len(ids), len(classes)).take(said >= 0)

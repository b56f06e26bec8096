"""Several models' tables, put in one order of rows and one coding of classes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from orthogon.analysis.goal.labels import recoded
from orthogon.analysis.goal.rows import ALL, deciding_split, refuse_blank_predictions, scored_rows
from orthogon.data.columns.labels import Classes
from orthogon.data.dataset import Dataset
from orthogon.data.identity import as_text
from orthogon.errors import InputError, listing
from orthogon.stats.outcomes import Array

if TYPE_CHECKING:
    from orthogon.data.engines.census import Census

_EXAMPLES = 3


def joined(
    models: Mapping[str, Dataset], censuses: Mapping[str, Census | None]
) -> tuple[dict[str, Dataset], str]:
    """Each model's deciding rows in the order of the first model's, and the name of that split.

    Tables that differ in their rows, labels or weights are refused: a paired test on the rows
    they happen to share would answer another question.
    """
    rows = {name: scored_rows(dataset) for name, dataset in models.items()}
    split = deciding_split(next(iter(rows.values())))
    cut, sizes = {}, {}
    for name, dataset in models.items():
        own = split if split in rows[name] else deciding_split(rows[name])
        refuse_blank_predictions(dataset, rows[name][own])
        cut[name], census = _taken(dataset, rows[name][own]), censuses[name]
        if census:
            sizes[name] = census.rows(own, unlabelled=False)
    whole = [name for name in models if ALL in rows[name]]
    if whole and len(whole) < len(models) and len(set(map(len, cut.values()))) > 1:
        parted = next(name for name in models if name not in whole)
        raise InputError(
            f"{parted} has a split column, so {len(cut[parted]):,} of its rows are compared. "
            f"{whole[0]} has none, and {len(cut[whole[0]]):,} rows. Give it the same split column."
        )
    if len(set(sizes.values())) > 1:  # Their samples differ even in the rows that they share.
        counts = ", ".join(f"{size:,} in {name}" for name, size in sizes.items())
        raise InputError(f"The rows to compare are {counts}. Score all on the same rows.")
    (first_name, first), *others = _in_one_coding(cut).items()
    aligned = {first_name: first}
    for name, other in others:
        aligned[name] = _taken(other, _order(first, other, (first_name, name)))
        _refuse_other_truth(first, aligned[name], (first_name, name))
    return aligned, split


def _taken(dataset: Dataset, rows: Array) -> Dataset:
    """With a thousand classes, copying the probabilities would cost more than scoring them."""
    return dataset if np.array_equal(rows, np.arange(len(dataset))) else dataset.take(rows)


def _in_one_coding(models: dict[str, Dataset]) -> dict[str, Dataset]:
    tasks = {dataset.task: name for name, dataset in models.items()}
    if len(tasks) > 1:
        raise InputError(
            f"{tasks['regression']} reads as regression and {tasks['classification']} as "
            "classification. Say which with --task."
        )
    if "regression" in tasks:
        return models
    classes = Classes(next(iter(models.values())).class_values)
    for dataset in models.values():
        classes = classes.adding(dataset.class_values)
    models = {
        name: own if own.classes == classes.names else recoded(own, classes)
        for name, own in models.items()
    }
    positive = next(iter(models.values())).positive
    return {name: replace(dataset, positive=positive) for name, dataset in models.items()}


def _order(first: Dataset, other: Dataset, names: tuple[str, str]) -> Array:
    """For each row of the first, the row of the other that is the same."""
    if bool(first.roles.id) != bool(other.roles.id):
        has, lacks = names if first.roles.id else names[::-1]
        raise InputError(f"{has} has an id column and {lacks} has none. Give both one, or neither.")
    if not first.roles.id:
        if len(first) != len(other):
            raise InputError(
                f"{names[0]} has {len(first):,} rows to compare and {names[1]} has "
                f"{len(other):,}. Score both on the same rows, and name their ids with --id."
            )
        return np.arange(len(first))
    keys = _keys(first, names[0]), _keys(other, names[1])
    faults = [
        f"{len(only):,} only in {name}, such as {listing(only['id'].head(_EXAMPLES))}"
        for name, own, rest in zip(names, keys, keys[::-1], strict=True)
        if len(only := own.join(rest, on=own.columns, how="anti", maintain_order="left"))
    ]
    if faults:
        seen = " in the sample" * (first.is_sample or other.is_sample)
        raise InputError(f"The ids differ{seen}: {'; '.join(faults)}. Score both on the same rows.")
    found = keys[0].join(keys[1].with_row_index(), on=keys[0].columns, maintain_order="left")
    return found["index"].to_numpy()


def _keys(dataset: Dataset, name: str) -> pl.DataFrame:
    """What tells rows apart: the id, and the label if several were stacked."""
    is_stacked = dataset.roles.label is None
    ids = as_text(dataset.ids)
    keys = pl.DataFrame({"id": ids, "of": dataset.regions if is_stacked else np.zeros(len(ids))})
    if blank := (ids == "").sum():
        raise InputError(f"In {name}, {blank:,} rows have no id. Fill them in.")
    if len(repeated := ids.filter(keys.is_duplicated()).unique(maintain_order=True)):
        raise InputError(
            f"In {name}, ids such as {listing(repeated.head(_EXAMPLES))} are on several rows, so "
            "the rows cannot be paired. Name a column of distinct ids with --id."
        )
    return keys


def _refuse_other_truth(first: Dataset, other: Dataset, names: tuple[str, str]) -> None:
    hint = "" if first.roles.id else ", or name the ids that pair the rows with --id"
    for what, own, theirs in (
        ("labels", first.truth, other.truth),
        ("weights", first.weights, other.weights),
    ):
        if own is None or theirs is None:
            continue
        # One file may hold in single precision what the other holds in double.
        differ = np.flatnonzero(~np.isclose(own, theirs, rtol=1e-6, atol=0))
        spelt = first.classes.__getitem__ if what == "labels" and first.classes else str
        examples = [
            f"{_row(first, row)} is {spelt(own[row])} against {spelt(theirs[row])}"
            for row in differ[:_EXAMPLES].tolist()
        ]
        if examples:
            raise InputError(
                f"The {what} of {names[0]} and {names[1]} differ on {len(differ):,} rows: "
                f"{'; '.join(examples)}. Give both the same {what}{hint}."
            )


def _row(dataset: Dataset, row: int) -> str:
    return f"id {dataset.ids[row]!r}" if dataset.roles.id else f"row {dataset.positions[row] + 1:,}"

"""Human level on a dataset's own rows: the ladder's floor, and the rows that people get right."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from orthogon.analysis.human.level import HumanLevel, human_level
from orthogon.analysis.human.truth import gold_codes, independent_of
from orthogon.data.annotations import Annotations
from orthogon.data.dataset import Dataset
from orthogon.data.identity import places
from orthogon.errors import InputError
from orthogon.stats.estimate import Estimate
from orthogon.stats.outcomes import Array


@dataclass(frozen=True)
class HumanFloor:
    """The floor as an error rate: over all annotated items, and on each distribution if known."""

    floor: Estimate
    source: Estimate | None
    target: Estimate | None
    level: HumanLevel


def floor_of(
    annotations: Annotations, gold: Array | None, dataset: Dataset | None, seed: int = 0
) -> HumanFloor:
    """The floor. With no other truth it is measured on the dataset's labels, as the model is."""
    rows = _rows_of_items(annotations, dataset)
    if gold is None and dataset and (rows >= 0).any():
        annotations, gold = independent_of(annotations, _labels_of(annotations, dataset))
    level = human_level(annotations, gold, seed)
    if not dataset or dataset.is_target is None:
        return HumanFloor(level.floor, None, None, level)
    source, target = (
        _level_on((rows >= 0) & (dataset.is_target[rows] == side), annotations, gold, level, seed)
        for side in (False, True)
    )
    return HumanFloor(level.floor, source, target, level)


def people_get_right(annotations: Annotations, dataset: Dataset) -> Array:
    """For each row, the share of annotators who gave its label; NaN where there are none."""
    rows = _rows_of_items(annotations, dataset)
    if not (rows >= 0).any():
        raise InputError(
            f"No id of {annotations.name} is in {dataset.name}. Both need an id column, "
            "with the same ids for the same items."
        )
    gold, votes = _labels_of(annotations, dataset), annotations.votes
    agreeing = np.bincount(votes.items, votes.said == gold[votes.items], votes.n_items)
    shares = np.full(len(dataset), np.nan)
    shares[rows[gold >= 0]] = agreeing[gold >= 0] / votes.sizes[gold >= 0]
    return shares


def _labels_of(annotations: Annotations, dataset: Dataset) -> Array:
    labels = pl.Series(dataset.classes).gather(dataset.truth)
    return gold_codes(annotations, dataset.ids, labels, dataset.name)


def _rows_of_items(annotations: Annotations, dataset: Dataset | None) -> Array:
    """Each item's row, or -1. Row numbers are never joined: nothing says that they correspond."""
    if dataset and not dataset.classes:
        raise InputError("Annotations measure error on classes. For numbers, give --human.")
    if not (dataset and dataset.roles.id and annotations.ids.name):
        return np.full(len(annotations.ids), -1)
    return places(annotations.ids, dataset.ids)


def _level_on(
    items: Array, annotations: Annotations, gold: Array | None, whole: HumanLevel, seed: int
) -> Estimate | None:
    """The level that is the floor, measured on some items alone, if they allow it."""
    votes = annotations.votes.take(items[annotations.votes.items])
    usable = votes.sizes > (1 if gold is None else 0)
    if not (usable if gold is None else usable & (gold >= 0)).any():
        return None
    part = human_level(replace(annotations, votes=votes), gold, seed)
    found: Estimate | None = getattr(part, whole.floor_level)
    return found

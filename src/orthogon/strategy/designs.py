"""Which rows train and which judge, for a dataset that has its splits."""

from dataclasses import replace

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.roles import SPLITS, Split
from orthogon.data.splitting import folds, hold_out, nested_order
from orthogon.data.splitting.sizes import usual_rows
from orthogon.stats.outcomes import Array
from orthogon.strategy.problem import Design, Fold

SMALLEST_DEV = 300  # With fewer rows than this, one dev set is too noisy, and folds are used.
FOLDS = 5
_MOST_SECOND_OPINIONS = 4


def held_out(dataset: Dataset, seed: int) -> Design:
    train = nested_order(dataset, dataset.rows("train"), seed)
    return Design((Fold(train, dataset.rows("dev")),), dataset.rows("train-dev"))


def k_fold(dataset: Dataset, rows: Array, seed: int, k: int = FOLDS) -> Design:
    parts = [part for part in folds(dataset, rows, k, seed) if len(part)]
    rest = (nested_order(dataset, np.setdiff1d(rows, part), seed) for part in parts)
    return Design(tuple(Fold(*pair) for pair in zip(rest, parts, strict=True)))


def source_rows(dataset: Dataset, rows: Array) -> Array:
    """Those of the rows that may serve as train-dev."""
    return rows if dataset.is_target is None else rows[~dataset.is_target[rows]]


def carved(dataset: Dataset, split: Split, seed: int) -> Dataset:
    """The dataset with some training rows moved to `split`; for train-dev, source rows only."""
    assert dataset.splits is not None
    train = dataset.rows("train")
    if split == "train-dev":
        train = source_rows(dataset, train)
    splits = dataset.splits.copy()
    if len(train) > 1:
        share = min(usual_rows(len(train)) / len(train), 0.15 if split == "train-dev" else 1.0)
        splits[hold_out(dataset, train, share, seed)[1]] = SPLITS.index(split)
    return replace(dataset, splits=splits)


def second_opinions(dataset: Dataset, design: Design, seed: int) -> list[Design]:
    """Designs in which a part of train changes places with dev, and so judges in its turn.

    They are sound only where train and dev are drawn alike.
    """
    k = round(len(design.train) / len(design.dev))
    if len(design.folds) > 1 or k < 2 or dataset.roles.time:
        return []
    designs = []
    for part in folds(dataset, np.sort(design.train), k, seed + 1)[:_MOST_SECOND_OPINIONS]:
        train = np.union1d(np.setdiff1d(design.train, part), design.dev)
        designs.append(Design((Fold(nested_order(dataset, train, seed), part),)))
    return designs

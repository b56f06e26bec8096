"""Which rows train and which judge, for a dataset that has its splits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.roles import SPLITS, Split
from orthogon.data.splitting import folds, hold_out, nested_order
from orthogon.data.splitting.sizes import usual_rows
from orthogon.stats.outcomes import Array, Predictions
from orthogon.strategy.problem import Design, Fold

SMALLEST_DEV = 300  # With fewer rows than this, one dev set is too noisy, and folds are used.
MOST_DEV = 20_000  # Trials are judged on no more rows than this.
FOLDS = 5
_MOST_SECOND_OPINIONS = 4


def held_out(dataset: Dataset, seed: int) -> Design:
    train = nested_order(dataset, dataset.rows("train"), seed)
    return Design((Fold(train, dataset.rows("dev")),), dataset.rows("train-dev"))


def judged_on_fewer(design: Design, most: int, seed: int) -> Design:
    """A hold-out with no more than this many dev rows, since scoring them takes time too."""
    if len(design.folds) > 1 or (len(design.dev) <= most and len(design.train_dev) <= MOST_DEV):
        return design
    generator = np.random.default_rng(seed)
    dev, train_dev = (
        np.sort(generator.choice(rows, min(len(rows), n), replace=False))
        for rows, n in ((design.dev, most), (design.train_dev, MOST_DEV))
    )
    return Design((Fold(design.train, dev),), train_dev)


def k_fold(dataset: Dataset, rows: Array, seed: int, k: int = FOLDS) -> Design:
    parts = [part for part in folds(dataset, rows, k, seed) if len(part)]
    rest = (nested_order(dataset, np.setdiff1d(rows, part), seed) for part in parts)
    return Design(tuple(Fold(*pair) for pair in zip(rest, parts, strict=True)))


def is_exchangeable(given: Dataset) -> bool:
    """Whether any row may judge, because the user has marked none as more like real use."""
    has_dev = given.splits is not None and len(given.rows("dev", "train-dev"))
    return not (has_dev or given.roles.time or given.is_target is not None)


def design_for(dataset: Dataset, given: Dataset, seed: int) -> Design:
    """A hold-out, or folds where dev is small and the user's own table, `given`, allows them."""
    if is_exchangeable(given) and len(dataset.rows("dev")) < SMALLEST_DEV:
        return k_fold(dataset, np.arange(len(dataset)), seed)
    return held_out(dataset, seed)


def in_dev_order(said: Sequence[Predictions], design: Design) -> Predictions:
    """Each fold's predictions, which start with its dev rows, as those of the design's dev rows."""
    held = [one.take(np.arange(len(f.dev))) for one, f in zip(said, design.folds, strict=True)]
    return Predictions.joined(held).take(np.concatenate([f.dev for f in design.folds]).argsort())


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

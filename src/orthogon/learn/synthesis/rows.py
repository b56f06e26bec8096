"""A change applied to training rows in memory, and the learner that trains on the result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.media import media_columns, medium
from orthogon.learn.learner import Learner, Predictor
from orthogon.learn.synthesis.fitting import images_like, sounds_like
from orthogon.learn.synthesis.noise import Noise
from orthogon.learn.synthesis.pictures import ImageChange
from orthogon.learn.synthesis.sounds import SoundChange
from orthogon.learn.synthesis.tables import TableChange

type MediaChange = ImageChange | SoundChange
type Change = MediaChange | TableChange

_BATCH = 256


def files_like(
    rows: Dataset, target: list[str], seed: int, noise: Noise | None = None
) -> MediaChange:
    """The change that makes the first column of files resemble these files."""
    column, kind = next(iter(media_columns(rows).items()))
    source = rows.frame[column].to_list()
    if kind == "audio":
        return sounds_like(source, target, noise, seed)
    return images_like(source, target, seed)


def changed_item(
    change: MediaChange, item: Any, seed: int, number: int
) -> tuple[Any, dict[str, Any]]:
    """Each row has a stream of its own, so that the result does not depend on the workers."""
    return change.apply(item, np.random.default_rng([seed, number]))


def changed(rows: Dataset, change: Change, seed: int) -> Dataset:
    """The rows with their cells changed, or with the features of their changed files."""
    if isinstance(change, TableChange):
        return change.apply(rows, np.random.default_rng(seed))
    column, kind = next(iter(media_columns(rows).items()))
    codec, paths, blocks = medium(kind), rows.frame[column], []
    for start in range(0, len(rows), _BATCH):
        batch = enumerate(paths[start : start + _BATCH], start)
        items = (changed_item(change, codec.read(path), seed, row)[0] for row, path in batch)
        blocks.append(codec.vectors([codec.sketch(item) for item in items]))
    return replace(rows, vectors={**rows.vectors, column: np.vstack(blocks)})


@dataclass(frozen=True, eq=False)
class Synthesized:
    """A learner that trains on changed rows. The change is made from those rows and a seed."""

    inner: Learner
    change: Callable[[Dataset, int], Change]

    @property
    def name(self) -> str:
        return self.inner.name

    def fit(self, rows: Dataset, seed: int) -> Predictor:
        if rows.splits is None or not media_columns(rows):
            return self.inner.fit(changed(rows, self.change(rows, seed), seed), seed)
        # Files of dev, which a refit learns from, are like the target already.
        own = np.setdiff1d(np.arange(len(rows)), rows.rows("dev"))
        source = rows.take(own)
        vectors = {name: each.copy() for name, each in rows.vectors.items()}
        for name, made in changed(source, self.change(source, seed), seed).vectors.items():
            vectors[name][own] = made
        return self.inner.fit(replace(rows, vectors=vectors), seed)


@dataclass(frozen=True, eq=False)
class Augmented:
    """A learner that trains on its images or sounds, and on a changed copy of each."""

    inner: Learner
    change: MediaChange

    @property
    def name(self) -> str:
        return self.inner.name

    def fit(self, rows: Dataset, seed: int) -> Predictor:
        copies = changed(rows, self.change, seed).vectors
        vectors = {name: np.vstack([own, copies[name]]) for name, own in rows.vectors.items()}
        twice = rows.take(np.tile(np.arange(len(rows)), 2))
        return self.inner.fit(replace(twice, vectors=vectors), seed)

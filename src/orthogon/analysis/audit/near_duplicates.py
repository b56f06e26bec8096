"""`near-duplicates`: held-out images and texts that are altered copies of training rows."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from orthogon.analysis.audit.case import Case
from orthogon.analysis.audit.duplicates import priced_copies
from orthogon.analysis.audit.fix import Fix
from orthogon.analysis.audit.overlap import Overlap
from orthogon.analysis.finding import Finding, Skipped
from orthogon.data.dataset import Dataset
from orthogon.data.media import grid
from orthogon.data.splitting.copies import find_copies
from orthogon.data.words import hashed_words
from orthogon.stats.outcomes import Array

# The most cosine distance, and the most that it may be of the distance to the tenth neighbour:
# handwritten ones and form letters are all alike, and are no copies for that.
_LIMITS = {"image": (0.03, 0.06), "text": (0.2, 0.35)}
_CROWD = 10
_FEWEST_WORDS, _DIMENSIONS = 6, 256
_FEWEST_ROWS, _LEAST_SHARE = 3, 0.005
_BUCKET, _TABLES, _BLOCK = 8000, 3, 512
_MOST_ROWS = 200_000
_FIX = Fix("Remove the near-copies from dev and test, or mark their originals with --group.")


def near_duplicates(case: Case) -> Iterator[Finding | Skipped]:
    dataset, train = case.dataset, case.train
    held = dataset.rows("train-dev", "dev", "test")
    kinds = {name: kind for name, kind in dataset.roles.features.items() if kind in _LIMITS}
    if not kinds or len(train) <= _CROWD or not len(held):
        return
    if len(dataset) > _MOST_ROWS:
        yield Skipped("near-duplicates", f"They are sought in at most {_MOST_ROWS:,} rows.")
        return
    is_exact = Overlap.of(dataset, find_copies(dataset, np.arange(len(dataset))).first).is_leaked
    for name, kind in kinds.items():
        points = _pixels(dataset, name) if kind == "image" else _words(dataset.frame[name])
        points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-3
        twins = _twins(points, train, held[~is_exact[held]], _LIMITS[kind], case.seed)
        copies = np.flatnonzero(twins >= 0)
        if len(copies) < max(_FEWEST_ROWS, _LEAST_SHARE * len(held)):
            continue
        overlap = Overlap.marked(dataset, twins >= 0)
        message = f"{overlap.wording} have nearly the same {kind} as a row in train."
        ids = dataset.ids if kind == "text" or dataset.roles.id else dataset.frame[name]
        pairs = [[ids[int(row)], ids[int(twins[row])]] for row in copies]
        details = {**overlap.details, "pairs": pairs, "fix": _FIX}
        yield from priced_copies(
            case, Finding("near-duplicates", message, [name], details), overlap
        )


def _pixels(dataset: Dataset, name: str) -> Array:
    grey = grid(dataset, name)[:, 0].reshape(len(dataset), -1)
    return np.asarray(grey - grey.mean(axis=1, keepdims=True))


def _words(texts: pl.Series) -> Array:
    """Signed counts of hashed words and pairs. Short texts recur by chance, and are left at 0."""
    row, word = hashed_words(texts)
    follows = row[1:] == row[:-1]
    pairs = pl.Series((word[1:] * 3 + word[:-1])[follows]).hash().to_numpy()
    rows, terms = np.concatenate([row, row[1:][follows]]), np.concatenate([word, pairs])
    points = np.zeros((len(texts), _DIMENSIONS), np.float32)
    np.add.at(points, (rows, terms % _DIMENSIONS), (terms // _DIMENSIONS % 2).astype("f4") * 2 - 1)
    points[np.bincount(row, minlength=len(texts)) < _FEWEST_WORDS] = 0
    return points


def _twins(
    points: Array, train: Array, held: Array, limits: tuple[float, float], seed: int
) -> Array:
    """For each row, the training row that it nearly copies, or -1."""
    twins = np.full(len(points), -1)
    for ours, theirs in _buckets(points, train, held, seed):
        known = points[theirs].T
        for rows in np.array_split(ours, 1 + len(ours) // _BLOCK):
            distances = 1 - points[rows] @ known
            is_close = distances.min(axis=1) < limits[0]
            rows, distances = rows[is_close], distances[is_close]
            crowd = np.partition(distances, _CROWD, axis=1)[:, _CROWD]
            is_apart = distances.min(axis=1) + 1e-3 < limits[1] * crowd
            twins[rows[is_apart]] = theirs[distances[is_apart].argmin(axis=1)]
    return twins


def _buckets(points: Array, train: Array, held: Array, seed: int) -> Iterator[tuple[Array, Array]]:
    """Rows on the same side of some random planes, where there are too many to compare all."""
    bits, rng = (len(train) // _BUCKET).bit_length(), np.random.default_rng(seed)
    for _ in range(_TABLES if bits else 1):
        heights = points @ rng.standard_normal((points.shape[1], bits), np.float32)
        keys = (heights > np.median(heights, axis=0)) @ (1 << np.arange(bits))
        for key in range(1 << bits):
            if len(theirs := train[keys[train] == key]) > _CROWD:
                yield held[keys[held] == key], theirs

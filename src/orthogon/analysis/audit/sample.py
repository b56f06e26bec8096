"""A sample of rows sorted by each column in turn, to see how alike neighbours' labels are.

One statistic serves classes and numbers, and columns of any kind: how far apart the labels of
neighbouring rows are, where 1 is as far as two rows drawn at random.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.data.splitting.copies import find_copies
from orthogon.stats.outcomes import Array

_CELLS, _FEWEST_ROWS, _MOST_ROWS = 1_000_000, 600, 20_000
_BLOCK = 100_000  # Rows drawn at a time, which spares two floats for every row of a long table.


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in random order, without copies. Matrices have a line for each of `names`.

    Attributes:
        values: Numbers as they are, other cells as codes, NaN where missing.
        order: The sample's places, sorted by each column.
        apart: For each pair of neighbours in that order, how far apart their labels are.
        is_tied: Whether the pair holds the same value.
        worth: The evidence in one pair: less than 1 where most rows share a class.
    """

    rows: Array
    names: list[str]
    is_number: Array
    values: Array
    order: Array
    apart: Array
    is_tied: Array
    worth: float


def sample_size(width: int) -> int:
    return int(np.clip(_CELLS // max(width, 1), _FEWEST_ROWS, _MOST_ROWS))


def as_matrix(frame: pl.DataFrame) -> Array:
    """A line of floats for each column: numbers as they are, other cells by their rank."""
    lines = [
        (cells if _is_number(cells.dtype) else cells.cast(pl.String).rank("dense"))
        .cast(pl.Float64)
        .to_numpy()
        for cells in frame.get_columns()
    ]
    return np.array(lines).reshape(frame.width, frame.height)


def ranks(values: Array) -> Array:
    """Ranks with mean 0 and variance 1; equal values share one, and NaN comes last.

    >>> ranks(np.array([7.0, 1.0, 7.0, 1.0])).tolist()
    [1.0, -1.0, 1.0, -1.0]
    """
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles: Array = (np.cumsum(counts) - counts / 2)[place] - len(values) / 2
    return middles / np.sqrt(np.mean(middles**2)) if len(counts) > 1 else middles


def distances(values: Array, is_number: bool, one: Array, other: Array) -> tuple[Array, float]:
    """How far apart pairs of places are against random pairs, and the evidence in a pair."""
    if is_number:
        scores = ranks(values)
        kurtosis = float(np.mean(scores**4))
        return (scores[one] - scores[other]) ** 2 / 2, kurtosis and min(1.8 / kurtosis, 1.0)
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    unlike = 1 - float(counts @ (counts - 1)) / max(len(codes) * (len(codes) - 1), 1)
    return (codes[one] != codes[other]) / (unlike or 1.0), unlike


def draw_sample(dataset: Dataset, rows: Array, seed: int) -> Sample:
    """Sample these rows, with rare classes kept whole. Ignored columns may still name a group."""
    roles, schema = dataset.roles, dataset.frame.schema
    plain = [name for name, kind in roles.features.items() if kind not in ("image", "audio")]
    others = [name for name in (*roles.ignored, roles.id) if name and _can_name(schema[name])]
    names = list(dict.fromkeys([*plain, *others]))
    rows = _drawn(dataset, rows, sample_size(len(names)), np.random.default_rng(seed))
    rows = rows[find_copies(dataset, rows).first == np.arange(len(rows))]
    values = as_matrix(dataset.frame[names][rows]) if names else np.empty((0, len(rows)))
    order = np.argsort(values, axis=1, kind="stable")
    ordered = np.take_along_axis(values, order, axis=1)
    apart, worth = distances(dataset.truth[rows], not dataset.classes, order[:, 1:], order[:, :-1])
    is_number = np.array([_is_number(schema[name]) for name in names], bool)
    is_tied = ordered[:, 1:] == ordered[:, :-1]
    return Sample(rows, names, is_number, values, order, apart, is_tied, worth)


def places_of(sample: Sample, names: Sequence[str]) -> Array:
    """The lines of those columns that the sample holds."""
    wanted = set(names)
    return np.flatnonzero([name in wanted for name in sample.names])


def _drawn(dataset: Dataset, rows: Array, size: int, rng: np.random.Generator) -> Array:
    is_known = dataset.truth >= 0 if dataset.classes else np.isfinite(dataset.truth)
    rows = rows if is_known.all() else rows[is_known[rows]]
    if len(rows) > size and dataset.classes:
        truth = dataset.truth[rows]
        counts = np.bincount(truth)
        odds = size / np.count_nonzero(counts) / counts.clip(1)
        blocks = np.array_split(truth, 1 + len(truth) // _BLOCK)
        rows = rows[np.concatenate([rng.random(len(block)) < odds[block] for block in blocks])]
    return rng.choice(rows, min(size, len(rows)), replace=False)


def _is_number(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype == pl.Boolean


def _can_name(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in (pl.String, pl.Categorical, pl.Enum)

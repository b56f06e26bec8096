"""`Folds`: orthogon's k-fold as a scikit-learn splitter."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import polars as pl
from scipy.sparse import issparse
from sklearn.model_selection import BaseCrossValidator

from orthogon.data.columns import markers
from orthogon.data.dataset import Dataset
from orthogon.data.load import load_tasks
from orthogon.data.names import find_column
from orthogon.data.roles import Kind
from orthogon.data.splitting.folding import exact_folds
from orthogon.data.splitting.plan import Plan
from orthogon.data.splitting.timeline import times_of
from orthogon.data.tables import read_table
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array

_WHERE = "the data"
_FEW_CATEGORIES = 1_000


class Folds(BaseCrossValidator):  # type: ignore[misc]
    """Stratified folds that keep groups and copies whole, for `cv=`.

    Classes, several labels and quantiles of a number are all stratified.

    Args:
        n_splits: How many folds.
        seed: The same seed gives the same folds.
        time: A column of X. Each fold is then a period, trained on the rows before it.

    >>> X, y = np.arange(8.0)[:, None], [0, 1] * 4
    >>> sorted(held.tolist() for _, held in Folds(2).split(X, y, groups=[1] * 4 + [2] * 4))
    [[0, 1, 2, 3], [4, 5, 6, 7]]
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(self, n_splits: int = 5, *, seed: int = 0, time: str | None = None) -> None:
        self.n_splits, self.seed, self.time = n_splits, seed, time

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """The rows to train on and the rows to score, for each fold."""
        dataset, *others = _datasets(X, y, groups, self.time)
        rows, is_timed = np.arange(len(dataset)), self.time is not None
        parts = exact_folds(dataset, rows, self.n_splits + is_timed, self.seed, Plan(labels=others))
        times = times_of(dataset, rows) if is_timed else None
        for held in parts[is_timed:]:
            is_train = (
                np.ones(len(rows), bool)
                if times is None
                else times < np.nanmin(times[held], initial=np.inf)
            )
            is_train[held] = False
            if not is_train.any():
                raise InputError(
                    f"No row comes before a fold, by {self.time!r}: there are too few times, or "
                    "the groups all cover one period. Split by time or by group, not both."
                )
            yield np.flatnonzero(is_train), held


def _datasets(X: Any, y: Any, groups: Any, time: str | None) -> list[Dataset]:
    """X is only compared row with row, so it is neither cleaned nor refused as a table would be."""
    if issparse(X):
        X = X @ np.random.default_rng(0).random(X.shape[1])
    frame = read_table(X)
    labels = read_table(np.zeros(frame.height) if y is None else y)
    given = {"y": labels, "groups": None if groups is None else read_table(groups)}
    for name, table in given.items():
        if table is not None and table.height != frame.height:
            raise InputError(f"X has {frame.height:,} rows and {name} has {table.height:,}.")
    if time is not None:
        time = find_column(frame, time, _WHERE)
        frame = frame.with_columns(markers.times(frame[time], _WHERE))
    labels.columns = [f"label_{place}" for place in range(labels.width)]
    first, *others = load_tasks(labels, label=labels.columns, needs_label=False)
    features = {cells.name: _kind(cells) for cells in frame.get_columns() if cells.name != time}
    named = given["groups"]
    codes = None if named is None else markers.group_codes(named.to_series(), _WHERE)
    roles = replace(first.roles, features=features, time=time)
    return [replace(first, frame=frame, roles=roles, groups=codes), *others]


def _kind(cells: pl.Series) -> Kind:
    if cells.dtype.is_numeric():
        return "number"
    return "category" if cells.n_unique() <= min(_FEW_CATEGORIES, len(cells) / 5) else "text"

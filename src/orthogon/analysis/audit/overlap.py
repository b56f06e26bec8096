"""Which rows of the held-out splits have something in common with train."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.roles import Split
from orthogon.stats.outcomes import Array

_HELD_OUT: tuple[Split, ...] = ("train-dev", "dev", "test")


@dataclass(frozen=True, eq=False)
class Overlap:
    """The rows that a leak reaches, and for each split that has some: those, and all its rows."""

    is_leaked: Array
    splits: Mapping[Split, tuple[int, int]]

    @classmethod
    def of(cls, dataset: Dataset, codes: Array) -> Overlap:
        """The rows whose code, a whole number from 0, is also in train."""
        is_seen = np.zeros(codes.max(initial=0) + 1, bool)
        is_seen[codes[dataset.rows("train")]] = True
        return cls.marked(dataset, is_seen[codes])

    @classmethod
    def marked(
        cls, dataset: Dataset, is_leaked: Array, splits: tuple[Split, ...] = _HELD_OUT
    ) -> Overlap:
        marks = {split: is_leaked[dataset.rows(split)] for split in splits}
        return cls(is_leaked, {s: (int(m.sum()), len(m)) for s, m in marks.items() if m.any()})

    @property
    def wording(self) -> str:
        """Such as "20 of 100 dev rows and 3 of 90 test rows"."""
        return " and ".join(f"{k:,} of {n:,} {split} rows" for split, (k, n) in self.splits.items())

    @property
    def details(self) -> dict[str, object]:
        """`overlap` is the share of dev, and `rows` the count in each split."""
        k, n = self.splits.get("dev", (0, 1))
        return {"overlap": k / n, "rows": {split: k for split, (k, _) in self.splits.items()}}

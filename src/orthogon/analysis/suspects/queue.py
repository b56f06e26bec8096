"""The suspect labels in order, kept as columns: there may be a hundred thousand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.stats.outcomes import Array


@dataclass(frozen=True)
class Suspect:
    """A label judged wrong. `score` is the estimated chance that it is."""

    id: object
    label: object
    suggested: object
    score: float


class Queue(Sequence[Suspect]):
    """A read-only list of suspects, most suspect first."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    @classmethod
    def of(
        cls, dataset: Dataset, ids: pl.Series, truth: Array, suggested: Array, scores: Array
    ) -> Queue:
        """From class codes, which the queue spells as the dataset does."""
        classes = pl.Series(dataset.class_values, strict=False)
        named = {"label": classes.gather(truth), "suggested": classes.gather(suggested)}
        return cls(pl.DataFrame({"id": ids, **named, "score": np.round(scores, 4)}))

    def __len__(self) -> int:
        return self._frame.height

    @overload
    def __getitem__(self, index: int) -> Suspect: ...
    @overload
    def __getitem__(self, index: slice) -> list[Suspect]: ...
    def __getitem__(self, index: int | slice) -> Suspect | list[Suspect]:
        if isinstance(index, slice):
            return [Suspect(*row) for row in self._frame[index].iter_rows()]
        return Suspect(*self._frame.row(range(len(self))[index]))

    def __iter__(self) -> Iterator[Suspect]:
        return (Suspect(*row) for row in self._frame.iter_rows())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(self[:5])[:-1] + (", ...]" if len(self) > 5 else "]")

    def to_frame(self) -> pl.DataFrame:
        """A row for each suspect."""
        return self._frame.clone()

    def tolist(self) -> list[dict[str, Any]]:
        return self._frame.to_dicts()

"""What a model said about some rows, and what was true."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orthogon.stats.blocks import blocks

type Array = NDArray[Any]


def pick(values: Array | None, rows: Array) -> Array | None:
    """Index an array that may be absent."""
    return None if values is None else values[rows]


@dataclass(frozen=True, eq=False)
class Predictions:
    """Class codes or numbers, one a row, and a column of probabilities for each class."""

    values: Array
    probabilities: Array | None = None

    @classmethod
    def most_probable(cls, probabilities: Array) -> Predictions:
        return cls(probabilities.argmax(axis=1), probabilities)

    @classmethod
    def joined(cls, parts: Sequence[Predictions]) -> Predictions:
        """The rows of each part, one part after another."""
        chances = [part.probabilities for part in parts if part.probabilities is not None]
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate(chances) if len(chances) == len(parts) else None,
        )

    def take(self, rows: Array) -> Predictions:
        return Predictions(self.values[rows], pick(self.probabilities, rows))


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Everything that a metric reads. Classes are codes from 0; regression has no classes.

    Attributes:
        times: Numbers that order the rows, if neighbours in time may err together.
        counts: For a tally, the number of like rows that each entry stands for. Its weight is
            then that of all those rows together.
        losses: For a tally, each entry's loss under the metric that it was made for.
    """

    truth: Array
    predictions: Predictions
    n_classes: int = 0
    positive: int | None = None
    weights: Array | None = None
    groups: Array | None = None
    regions: Array | None = None
    times: Array | None = None
    counts: Array | None = None
    losses: Array | None = None

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def n(self) -> int:
        """The rows that the entries stand for."""
        return len(self) if self.counts is None else round(float(self.counts.sum()))

    @cached_property
    def units(self) -> Array | None:
        """The codes of what is independent: blocks of time or groups. None if the rows are."""
        found = None if self.times is None else blocks(self.times, self.counts)
        return self.groups if found is None else found

    def per_row(self, totals: Array) -> Array:
        """One row's part in each entry's total."""
        return totals if self.counts is None else np.asarray(totals / self.counts)

    def take(self, rows: Array) -> Outcomes:
        return replace(
            self,
            truth=self.truth[rows],
            predictions=self.predictions.take(rows),
            weights=pick(self.weights, rows),
            groups=pick(self.groups, rows),
            regions=pick(self.regions, rows),
            times=pick(self.times, rows),
            counts=pick(self.counts, rows),
            losses=pick(self.losses, rows),
        )

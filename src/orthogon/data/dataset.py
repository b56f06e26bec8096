"""A table with its roles resolved: what every analysis and learner works on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from orthogon.data.roles import SPLITS, Roles, Split, Task
from orthogon.stats.outcomes import Array, Outcomes, Predictions, pick

NO_SPLIT = -1


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows that all have a label, unless loaded without that need; arrays have an entry a row.

    Attributes:
        name: What messages call it: the file's name, or "the data".
        frame: The user's columns. A number feature is numeric or boolean, a date is temporal,
            and the other kinds are strings (of paths, for images and audio).
        classes: Class names by code; empty for regression.
        class_values: The same classes as the user's data holds them, such as 0 and 1.
        truth: Class codes (-1 where unknown) or numbers (NaN where unknown).
        positions: Each row's number in the user's table, from 0.
        splits: Indices into `SPLITS`, or `NO_SPLIT` for a row that is left out.
        is_target: Which rows are like real use, if the user said so.
        groups: Group codes from 0.
        vectors: Light features of each image or audio column, a row of numbers for each row.
        properties: Readable measures of text, images and audio, such as length or brightness.
        native: The user's own pandas or Polars frame or array, with the rows of `frame`.
        notes: What was inferred or left out while loading, in sentences.
        regions: Codes from 0 of the regions that the metric is averaged over, if any.
        times: The time column as numbers, for intervals. None if groups are their units.
        is_sample: Whether these are only some rows of a source too large for memory.
    """

    name: str
    frame: pl.DataFrame
    roles: Roles
    task: Task
    classes: tuple[str, ...]
    class_values: tuple[Any, ...]
    positive: int | None
    truth: Array
    positions: Array
    predictions: Predictions | None = None
    splits: Array | None = None
    is_target: Array | None = None
    groups: Array | None = None
    weights: Array | None = None
    vectors: Mapping[str, Array] = field(default_factory=dict)
    properties: pl.DataFrame | None = None
    native: Any = None
    notes: tuple[str, ...] = ()
    regions: Array | None = None
    times: Array | None = None
    is_sample: bool = False

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def ids(self) -> pl.Series:
        """The id column, or else the row numbers."""
        return self.frame[self.roles.id] if self.roles.id else pl.Series("row", self.positions)

    @property
    def predicted(self) -> Array:
        """Which rows have a prediction. The others hold -1 or NaN in `predictions`."""
        if self.predictions is None:
            return np.zeros(len(self), dtype=bool)
        values = self.predictions.values
        known: Array = values >= 0 if self.task == "classification" else ~np.isnan(values)
        return known

    def rows(self, *splits: Split) -> Array:
        """The indices of the rows in any of these splits. With no splits, all rows are dev."""
        if self.splits is None:
            return np.arange(len(self) if "dev" in splits else 0)
        codes = [SPLITS.index(split) for split in splits]
        # For so few values, "sort" compares directly, ten times as fast as the default.
        return np.flatnonzero(np.isin(self.splits, codes, kind="sort"))

    def take(self, rows: Array) -> Dataset:
        """The rows at these indices, which may repeat."""
        return replace(
            self,
            frame=self.frame[rows],
            truth=self.truth[rows],
            positions=self.positions[rows],
            predictions=self.predictions and self.predictions.take(rows),
            splits=pick(self.splits, rows),
            is_target=pick(self.is_target, rows),
            groups=pick(self.groups, rows),
            regions=pick(self.regions, rows),
            times=pick(self.times, rows),
            weights=pick(self.weights, rows),
            vectors={name: vectors[rows] for name, vectors in self.vectors.items()},
            properties=None if self.properties is None else self.properties[rows],
            native=None if self.native is None else getattr(self.native, "iloc", self.native)[rows],
        )

    def outcomes(self, rows: Array, predictions: Predictions) -> Outcomes:
        """Predictions made for exactly these rows, beside their truth."""
        return Outcomes(
            self.truth[rows],
            predictions,
            len(self.classes),
            self.positive,
            pick(self.weights, rows),
            pick(self.groups, rows),
            pick(self.regions, rows),
            pick(self.times, rows),
        )

"""What a training log holds once it is read."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from orthogon.stats.outcomes import Array


@dataclass(frozen=True, eq=False)
class Curve:
    """A value for each epoch or step. A last value of NaN marks where the numbers gave out.

    Attributes:
        is_sampled: Whether values rest on a few batches, and so jump about by chance alone.
    """

    name: str
    x: Array
    y: Array
    is_sampled: bool = False

    def __len__(self) -> int:
        return len(self.y)

    def binned(self, most: int) -> Curve:
        """Means over at most so many equal stretches, each placed at its last step."""
        if len(self) <= most:
            return self
        stretches = np.array_split(np.arange(len(self)), most)
        x = np.array([self.x[rows[-1]] for rows in stretches])
        return replace(self, x=x, y=np.array([self.y[rows].mean() for rows in stretches]))


@dataclass(frozen=True, eq=False)
class Log:
    """One run. Lower is better in `train` and `validation`, of which at least one is there.

    Attributes:
        parts: The validation sets or loss terms that `validation` is the mean of, if several.
        accuracies: Training and validation accuracy as fractions, by side.
        epochs: The epoch of each step, where a log of very few epochs is read by steps.
    """

    name: str
    unit: Literal["epoch", "step"]
    train: Curve | None
    validation: Curve | None
    parts: list[Curve]
    accuracies: dict[str, Curve]
    learning_rate: Curve | None
    epochs: Curve | None
    notes: list[str]

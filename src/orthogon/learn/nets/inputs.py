"""A Dataset's rows as a net takes them."""

from dataclasses import dataclass, replace

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.media import grid, media_columns
from orthogon.errors import InputError
from orthogon.learn.encoders.embedded import encoder_of
from orthogon.learn.encoding import Encoding
from orthogon.stats.outcomes import Array


@dataclass(frozen=True, eq=False)
class Inputs:
    """The scaled grid of one image or audio column, if any, then the other features encoded."""

    encoding: Encoding
    column: str | None = None
    shape: tuple[int, int, int] | None = None
    centre: Array | None = None
    spread: float = 1.0

    @classmethod
    def fit(cls, rows: Dataset, *, with_grid: bool) -> Inputs:
        if not with_grid:
            return cls(Encoding.fit(rows, dense=True))
        if encoder_of(rows):
            raise InputError("A convnet reads pixels or sound, not embeddings. Use learner=net.")
        column = next(iter(media_columns(rows)), None)
        if column is None:
            raise InputError(
                f"A convnet needs images or audio, and {rows.name} has neither. "
                "Use learner=net for tables and text."
            )
        others = {name: kind for name, kind in rows.roles.features.items() if name != column}
        encoding = Encoding.fit(
            replace(rows, roles=replace(rows.roles, features=others)), dense=True
        )
        maps = grid(rows, column)
        centre = maps.mean(axis=(0, 2, 3), keepdims=True)
        return cls(encoding, column, maps.shape[1:], centre, float((maps - centre).std()) or 1.0)

    def matrix(self, rows: Dataset) -> Array:
        rest: Array = self.encoding.matrix(rows)
        if self.column is None:
            return rest
        maps = (grid(rows, self.column) - self.centre) / self.spread
        return np.hstack([maps.reshape(len(rows), -1), rest], dtype=np.float32)

"""Noise and missing values for tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.random import Generator

from orthogon.data.dataset import Dataset
from orthogon.learn.synthesis.span import Span
from orthogon.stats.outcomes import Array

_FEWEST_VALUES = 8  # A number column with fewer is a code, which noise would destroy.
_SURE = 3.5
_LEAST_MISSING, _LEAST_WIDENING = 0.02, 1.15


@dataclass(frozen=True)
class TableChange:
    """By column: noise in standard deviations of that column, and the share of cells to blank."""

    LIMITS: ClassVar[dict[str, tuple[float, float]]] = {"jitter": (0, 100), "missing": (0, 1)}

    jitter: Mapping[str, Span] = field(default_factory=dict)
    missing: Mapping[str, Span] = field(default_factory=dict)

    @classmethod
    def everywhere(
        cls, rows: Dataset, jitter: Span | None = None, missing: Span | None = None
    ) -> TableChange:
        return cls(
            dict.fromkeys(_measurements(rows), jitter) if jitter else {},
            dict.fromkeys(_blankable(rows), missing) if missing else {},
        )

    @classmethod
    def like(cls, rows: Dataset, target: pl.DataFrame) -> TableChange:
        """Enough blanks and noise for the columns that surely have more of them in the target."""
        frame = rows.frame
        numbers = [n for n in _measurements(rows) if n in target and target[n].dtype.is_numeric()]
        jitter = {n: _extra_spread(_floats(frame[n]), _floats(target[n])) for n in numbers}
        missing = {n: _extra_blanks(frame[n], target[n]) for n in _blankable(rows) if n in target}
        return cls(
            *({n: Span.around(v, 0) for n, v in each.items() if v} for each in (jitter, missing))
        )

    @property
    def settings(self) -> dict[str, str]:
        return {
            f"{setting} {name}": str(span)
            for setting, spans in vars(self).items()
            for name, span in spans.items()
        }

    def apply(self, rows: Dataset, rng: Generator) -> Dataset:
        """The same rows with their cells changed, in the user's own container too."""
        columns, n = rows.frame.to_dict(), len(rows)
        for name, span in self.jitter.items():
            cells = columns[name].cast(pl.Float64)
            spread = _floats(cells).std() * rng.uniform(span.low, span.high, n)
            columns[name] = cells + pl.Series(spread * rng.standard_normal(n))
        for name, span in self.missing.items():
            is_blank = pl.Series(rng.random(n) < rng.uniform(span.low, span.high, n))
            columns[name] = columns[name].set(is_blank, None)
        changed = pl.DataFrame({name: columns[name] for name in (*self.jitter, *self.missing)})
        return replace(
            rows, frame=pl.DataFrame(columns), native=_with_columns(rows.native, changed)
        )


def _measurements(rows: Dataset) -> list[str]:
    numbers = [name for name, kind in rows.roles.features.items() if kind == "number"]
    return [name for name in numbers if _is_varied(rows.frame[name])]


def _is_varied(cells: pl.Series) -> bool:
    """The first rows mostly show it, which spares a count of the whole column."""
    return any(part.n_unique() >= _FEWEST_VALUES for part in (cells.head(100), cells))


def _blankable(rows: Dataset) -> list[str]:
    return [name for name, kind in rows.roles.features.items() if kind in ("number", "category")]


def _floats(cells: pl.Series) -> Array:
    values = cells.cast(pl.Float64).to_numpy()
    return np.asarray(values[~np.isnan(values)])


def _extra_blanks(source: pl.Series, target: pl.Series) -> float:
    before, after = (cells.null_count() / len(cells) for cells in (source, target))
    both = (source.null_count() + target.null_count()) / (len(source) + len(target))
    error = np.sqrt(both * (1 - both) * (1 / len(source) + 1 / len(target)))
    return (
        (after - before) / (1 - before)
        if after - before > max(_SURE * error, _LEAST_MISSING)
        else 0
    )


def _extra_spread(source: Array, target: Array) -> float:
    if min(len(source), len(target)) < _FEWEST_VALUES or not source.var():
        return 0.0
    squares = [(values - values.mean()) ** 2 for values in (source, target)]
    extra = target.var() - source.var()
    is_sure = extra > _SURE * np.sqrt(sum(each.var() / len(each) for each in squares))
    is_wider = target.var() > _LEAST_WIDENING * source.var()
    return float(np.sqrt(extra / source.var())) if is_sure and is_wider else 0.0


def _with_columns(native: Any, changed: pl.DataFrame) -> Any:
    if isinstance(native, pl.DataFrame):
        return native.with_columns(changed)
    if isinstance(native, np.ndarray):
        flat = native.reshape(len(native), -1).astype(np.result_type(native, float))
        for cells in changed:
            flat[:, int(cells.name.removeprefix("x"))] = cells.to_numpy()
        return flat.reshape(native.shape)
    if native is None:
        return None
    native = native.copy()
    for name in [name for name in native.columns if str(name) in changed]:
        cells = changed[str(name)]
        is_number = cells.dtype.is_numeric()
        native[name] = (
            cells.to_numpy() if is_number else native[name].mask(cells.is_null().to_numpy())
        )
    return native

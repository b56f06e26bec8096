"""Sources too large for memory: a sample comes here, and the engine that holds them counts."""

import os
from collections.abc import Sequence
from typing import Any

import polars as pl

from orthogon.data.roles import Columns, Source
from orthogon.data.sources import by_split
from orthogon.data.tables import clear_errors, paths_of, source_name
from orthogon.errors import InputError

_CELLS, _MOST_SAMPLED, _FEWEST_SAMPLED = 25_000_000, 200_000, 1_000


def cells_in_memory() -> int:
    """The most cells of Parquet that are read whole."""
    given = os.environ.get("ORTHOGON_CELLS_IN_MEMORY", str(_CELLS))
    if not given.isdecimal():
        raise InputError(f"ORTHOGON_CELLS_IN_MEMORY is {given!r}. Set it to a whole number.")
    return int(given)


def sample_rows(width: int) -> int:
    """About how many rows of each split are brought into memory."""
    return max(min(cells_in_memory() // 5 // width, _MOST_SAMPLED), _FEWEST_SAMPLED)


def engine_of(source: Source) -> str:
    return type(source).__module__.partition(".")[0].lstrip("_")


def lazy_of(source: Source) -> Any:
    """The source as a query that has not run, or None if it cannot be one."""
    if isinstance(source, pl.LazyFrame) or engine_of(source) in ("duckdb", "pyspark"):
        return source
    if not isinstance(source, str | os.PathLike):
        return None
    paths = paths_of(source)
    with clear_errors(source_name(source)):
        for path in paths:
            if not path.is_file():
                return None
            with path.open("rb") as file:
                if file.read(4) != b"PAR1":
                    return None
    return pl.scan_parquet(paths, glob=False, hive_partitioning=False)


def is_large(source: Source) -> bool:
    """Whether a source stays with its engine. DuckDB and Spark always keep theirs.

    >>> is_large(pl.LazyFrame({"label": [0, 1]}))
    False
    """
    lazy = lazy_of(source)
    if not isinstance(lazy, pl.LazyFrame):
        return lazy is not None
    try:
        cells: int = lazy.select(pl.len()).collect().item() * len(lazy.collect_schema())
    except pl.exceptions.PolarsError, pl.exceptions.PanicException:
        return False  # The ordinary reader names the fault, or joins files whose types differ.
    return cells > cells_in_memory()


def any_large(data: Source, y: Source, columns: Columns, beside: Sequence[Source] = ()) -> bool:
    """Whether any split's table is large, or any source that this one is compared `beside`."""
    pairs = list(by_split(data, y, columns).values()) or [(data, y)]
    sources = [*(source for source, _ in pairs), *beside]
    return all(labels is None for _, labels in pairs) and any(map(is_large, sources))

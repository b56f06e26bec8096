"""Frames and arrays that are already in memory, as Polars frames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from orthogon.data import limits
from orthogon.data.names import check_names
from orthogon.errors import InputError


def _library(source: object) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(source).__mro__}


def from_memory(source: Any, where: str) -> pl.DataFrame:
    """A frame, an Arrow table, an array, a dict of columns or a list of rows, in Polars.

    >>> from_memory(np.eye(2), "the data").columns
    ['x0', 'x1']
    """
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if isinstance(source, pl.DataFrame):
        return source
    if isinstance(source, pl.Series):
        return source.rename(source.name or "x0").to_frame()
    if "pandas" in _library(source):
        return _from_pandas(source, where)
    if hasattr(source, "__arrow_c_stream__"):
        return pl.DataFrame(source)
    if "scipy" in _library(source):
        fix = "Reduce the columns of a sparse matrix first, for example with TruncatedSVD."
        limits.within(int(np.prod(source.shape)), limits.MOST_DENSE_CELLS, "cells", where, fix)
        return _from_array(source.toarray(), where)
    if isinstance(source, Mapping) and source and all(map(_is_cell, source.values())):
        source = [source]
    is_list = isinstance(source, Sequence) and not isinstance(source, bytes)
    if isinstance(source, Mapping) or (is_list and source and isinstance(source[0], Mapping)):
        return _from_pandas(source, where)
    if is_list or hasattr(source, "__array__"):
        return _from_array(np.asarray(source, dtype=object if is_list else None), where)
    raise InputError(
        f"A table cannot be read from {type(source).__name__!r}. "
        "Give a path, a pandas or Polars frame, an Arrow table or an array."
    )


def _is_cell(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def _from_array(array: Any, where: str) -> pl.DataFrame:
    if array.dtype.names:
        return _from_pandas(array, where)
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"There are no rows in {where}. Give at least one.")
    matrix = array.reshape(len(array), -1)
    limits.check_width(matrix.shape[1], where)
    names = [f"x{place}" for place in range(matrix.shape[1])]
    if matrix.dtype.kind in "biuf":
        return pl.DataFrame(matrix, schema=names, orient="row")
    return _from_pandas(dict(zip(names, matrix.T, strict=True)), where)


def _from_pandas(source: Any, where: str) -> pl.DataFrame:
    import pandas as pd

    frame = pd.DataFrame(source)
    named = index_names(frame)
    levels = [name for name in frame.index.names if name is not None and str(name) in named]
    frame = frame.reset_index(levels) if levels else frame
    names = [str(name) for name in frame.columns]
    check_names(names, where)
    return pl.DataFrame({name: _column(frame.iloc[:, at]) for at, name in enumerate(names)})


def _column(cells: Any) -> pl.Series:
    import pandas as pd
    import pyarrow as pa

    if isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    elif isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    elif isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    if pd.api.types.infer_dtype(cells) != "interval":
        try:
            return pl.Series(pa.array(cells, from_pandas=True))
        except pa.ArrowException, OverflowError:
            pass  # A column of mixed Python objects is read as text.
    return pl.Series(pa.array(cells.astype("string"), from_pandas=True))


def native_of(source: Any) -> Any:
    """The user's own object, if rows can be taken from it by number."""
    if "scipy" in _library(source):
        return source.tocsr()
    is_own = isinstance(source, pl.DataFrame | np.ndarray) or "pandas" in _library(source)
    return source if is_own else None


def native_stacked(sources: Sequence[Any]) -> Any:
    """The user's objects one under another, if they are all of one kind."""
    natives = [native_of(source) for source in sources]
    first = natives[0]
    if first is None or len({type(native) for native in natives}) > 1:
        return None
    if len(natives) == 1:
        return first
    if isinstance(first, pl.DataFrame):
        return pl.concat(natives, how="diagonal_relaxed")
    if isinstance(first, np.ndarray):
        return np.concatenate(natives)
    if "scipy" in _library(first):
        from scipy.sparse import vstack

        return vstack(natives, format="csr")
    import pandas as pd

    return pd.concat(natives)


def index_names(source: Any) -> list[str]:
    """The levels of a pandas index that are read as columns, so that they can have a role."""
    if "pandas" not in _library(source):
        return []
    columns = getattr(source, "columns", ())
    return [str(name) for name in source.index.names if name is not None and name not in columns]


def category_names(source: Any) -> list[str]:
    """The pandas columns that are declared as categories, though they may hold numbers."""
    if "pandas" not in _library(source) or source.ndim != 2:
        return []
    return [str(name) for name, dtype in source.dtypes.items() if dtype.name == "category"]

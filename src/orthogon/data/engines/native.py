"""The little that Narwhals lacks and each engine spells its own way: row numbers and bytes."""

from collections.abc import Sequence
from itertools import accumulate
from math import inf
from typing import Any

import narwhals as nw
import polars as pl

from orthogon.data.engines import engine_of, lazy_of
from orthogon.data.roles import Source
from orthogon.data.tables import clear_errors, read_table

type Lazy = nw.LazyFrame[Any]

ROW = "orthogon_row"
WORD_DIGITS = 14  # Seven bytes, the most that fit a signed 64-bit integer.
_PARTITION_BITS = 33  # Spark keeps a row's partition above this many bits of its id.


def numbered(source: Source) -> Lazy:
    """Any source as a query, with each row's number from 0."""
    native = lazy_of(source)
    native = read_table(source).lazy() if native is None else native
    if isinstance(native, pl.LazyFrame):
        native = native.with_row_index(ROW).cast({ROW: pl.Int64})
    elif engine_of(native) == "duckdb":
        native = native.project(f"*, row_number() OVER () - 1 AS {ROW}")
    else:
        from pyspark.sql import functions as spark

        part = spark.spark_partition_id()
        sizes = dict(native.groupBy(part).count().collect())
        starts = accumulate((sizes.get(at, 0) for at in range(max(sizes, default=0))), initial=0)
        start = spark.array(*(spark.lit(each).cast("long") for each in starts))[part]
        within = spark.monotonically_increasing_id() % 2**_PARTITION_BITS
        native = native.withColumn(ROW, start + within)
    frame: Lazy = nw.from_native(native)
    return frame


def with_words(frame: Lazy, text: str, names: list[str]) -> Lazy:
    """The UTF-8 bytes of a column, seven at a time, as integers. They are 0 past its end."""
    native = frame.to_native()
    starts = {name: at * WORD_DIGITS for at, name in enumerate(names)}
    if isinstance(native, pl.LazyFrame):
        digits = pl.col(text).str.encode("hex")
        native = native.with_columns(
            ("0" + digits.str.slice(at, WORD_DIGITS)).str.to_integer(base=16).alias(name)
            for name, at in starts.items()
        )
    else:
        is_duck = engine_of(native) == "duckdb"
        form = "CAST('0x0' || {} AS BIGINT)" if is_duck else "CAST(conv('0' || {}, 16, 10) AS LONG)"
        words = [
            form.format(f"substring(hex({text}), {at + 1}, {WORD_DIGITS})") + f" AS {name}"
            for name, at in starts.items()
        ]
        native = (
            native.project(", ".join(["*", *words])) if is_duck else native.selectExpr("*", *words)
        )
    wider: Lazy = nw.from_native(native)
    return wider


def fetched(frame: Lazy) -> pl.DataFrame:
    """Run a query whose answer is small."""
    native = frame.to_native()
    if isinstance(native, pl.LazyFrame):
        with clear_errors("the data"):
            return native.collect(engine="streaming")
    table: pl.DataFrame = frame.collect(backend="polars").to_native()
    return table


def number(name: str) -> nw.Expr:
    """A column in double precision, with null for NaN."""
    values = nw.col(name).cast(nw.Float64)
    # DuckDB answers isnan from a Parquet file's least and greatest values, which leave NaN out.
    return nw.when(values.is_finite() | (values.abs() == inf)).then(values)


def among(name: str, values: pl.Series) -> nw.Expr:
    """Whether a cell is one of these values, of which null may be one."""
    known = values.drop_nulls().unique().to_list()
    found = comparable(name, values).is_in(known).fill_null(False) if known else nw.lit(False)
    return found | nw.col(name).is_null() if values.has_nulls() else found


def comparable(name: str, values: pl.Series) -> nw.Expr:
    """A column in the type that these values from it have in Python."""
    if values.dtype.is_numeric():
        return nw.col(name).cast(nw.Int64 if values.dtype.is_integer() else nw.Float64)
    return nw.col(name) if values.dtype == pl.Boolean else nw.col(name).cast(nw.String)


def added(terms: Sequence[nw.Expr]) -> nw.Expr:
    """A sum as a balanced tree, since engines limit how deep an expression may be."""
    half = len(terms) // 2
    return added(terms[:half]) + added(terms[half:]) if half else terms[0]

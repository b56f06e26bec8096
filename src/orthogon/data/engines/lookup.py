"""Rows of a large source that are known by their cells, brought in beside its sample."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_, or_

import narwhals as nw
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.data.engines import cells_in_memory
from orthogon.data.engines.census import Census, Part, named
from orthogon.data.engines.native import ROW, among, fetched
from orthogon.data.identity import as_text
from orthogon.data.media import media_columns

# For some columns, the texts that a wanted row may hold there.
Wanted = Mapping[str, Collection[str]]


def with_rows_like(census: Census, wanted: Sequence[Wanted]) -> Dataset | None:
    """The sample, and every row that fits one of `wanted`. None if they would not fit in memory."""
    parts = []
    for part in census.parts:
        tests = [_tests(census.dataset, part, each) for each in wanted]
        fits = reduce(
            or_, (reduce(and_, each, nw.col(ROW) >= 0) for each in tests), nw.col(ROW) < 0
        )
        most = max(cells_in_memory() // part.sample.width, part.sample.height)
        found = fetched(part.frame.filter(fits).head(most + 1))
        if found.height > most:
            return None
        both = pl.concat([part.sample, found]).unique(ROW).sort(ROW)
        parts.append(replace(part, sample=both))
    return census.read(parts)


def _tests(sample: Dataset, part: Part, wanted: Wanted) -> list[nw.Expr]:
    """A test for each column that is stored as it is read, unlike numbers kept as text."""
    rows = pl.Series(sample.positions - part.start)
    stored = part.sample.filter(pl.col(ROW).is_in(rows.implode()))
    is_here, tests = rows.is_between(0, part.rows - 1), []
    for column, texts in wanted.items():
        name = named(part, column)
        if name is None or column in media_columns(sample):
            continue
        if not (stored[name].dtype.is_numeric() or stored[name].dtype == pl.String):
            continue
        if not as_text(stored[name]).equals(as_text(sample.frame[column].filter(is_here))):
            continue
        if stored[name].dtype == pl.String:
            tests.append(nw.col(name).str.strip_chars().fill_null("").is_in(list(texts)))
        else:
            tests.append(among(name, pl.Series(list(texts)).cast(stored[name].dtype, strict=False)))
    return tests

"""`orthogon predict`: a saved model's answers, beside the rows that it was asked about."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from orthogon.api.command import standalone
from orthogon.api.result import Result
from orthogon.data.atomic import replacing
from orthogon.data.engines import cells_in_memory, is_large, lazy_of
from orthogon.data.media import MEDIA
from orthogon.data.names import find_column, match_column
from orthogon.data.roles import Source
from orthogon.data.tables import clear_errors, source_name, write_table
from orthogon.errors import InputError
from orthogon.learn.saved.folder import load_model
from orthogon.learn.saved.model import Model
from orthogon.report.page import Page
from orthogon.report.views.train import predict_page
from orthogon.stats.outcomes import Predictions

__all__ = ["PredictResult", "load_model", "predict"]

_PARTS_IN_MEMORY = 5  # A part is copied several times on its way through.


@dataclass(frozen=True, repr=False)
class PredictResult(Result):
    """`columns` are those that were added. `query` gives `table` without loading it."""

    rows: int
    columns: list[str]
    out: str | None
    notes: list[str]
    query: pl.LazyFrame = field(metadata={"json": "omit"})

    @property
    def table(self) -> pl.DataFrame:
        """The user's own columns as they stood, then those that were added."""
        return self.query.collect()

    def page(self) -> Page:
        return predict_page(self.query.select(self.columns), self.out, self.notes)


@standalone
def predict(
    model: str | os.PathLike[str] | Model,
    data: Source,
    *,
    out: str | os.PathLike[str] | None = None,
) -> PredictResult:
    """Add a saved model's predictions and probabilities to a table.

    Args:
        model: The folder that train or improve wrote.
        data: New rows, or a folder of images or audio. No label is needed.
        out: The file to write: the same rows, with prediction and prob_<class> added.

    >>> import orthogon
    >>> table = {"x": [n / 7 for n in range(60)], "label": ["low"] * 30 + ["high"] * 30}
    >>> model = orthogon.train(table, set="learner=linear").trained
    >>> predict(model, {"x": [0.5]}).table.columns
    ['x', 'prediction', 'prob_high', 'prob_low']
    """
    if not isinstance(model, Model):
        model = load_model(model)
    written = None if out is None else str(out)
    if written and written.lower().endswith(".parquet") and is_large(data):
        query, where = lazy_of(data), source_name(data)
        if isinstance(query, pl.LazyFrame) and _is_streamable(model, query, where):
            return _streamed(model, query, where, written)
    table, added, notes = _scored(model, data)
    if out is not None:
        write_table(table, out, [data])
    return PredictResult(table.height, added, written, notes, table.lazy())


def _scored(model: Model, data: Source) -> tuple[pl.DataFrame, list[str], list[str]]:
    """The table with the model's answers, the names of their columns, and notes on the rows."""
    rows, table = model.schema.read(data)
    added = _columns(model, model.answer(rows))
    for name in added.columns:
        if taken := match_column(table.columns, name, rows.name):
            raise InputError(f"{rows.name} already has a column {taken!r}. Rename or remove it.")
    # A row whose file could not be read keeps its place, with blanks.
    places = pl.repeat(None, table.height, dtype=pl.Int64, eager=True)
    table = table.hstack(added[places.scatter(rows.positions, np.arange(len(rows)))])
    return table, added.columns, list(rows.notes)


def _is_streamable(model: Model, query: pl.LazyFrame, where: str) -> bool:
    """Numbers and dates that are held as text can be read soundly only as whole columns."""
    empty, features = query.clear().collect(), model.schema.features
    if set(features.values()) & set(MEDIA):
        return False
    typed = [name for name, kind in features.items() if kind in ("number", "date")]
    return all(empty[find_column(empty, name, where)].dtype != pl.String for name in typed)


def _streamed(model: Model, query: pl.LazyFrame, where: str, out: str) -> PredictResult:
    """One part of the rows is in memory at a time."""
    from pyarrow.parquet import ParquetWriter

    n_rows, notes = query.select(pl.len()).collect().item(), dict[str, str]()
    step = max(cells_in_memory() // _PARTS_IN_MEMORY // len(query.collect_schema()), 1)
    with replacing(out) as draft, ExitStack() as stack:
        for start in range(0, n_rows, step):
            with clear_errors(where):
                part = query.slice(start, step).collect()
            table, added, doubts = _scored(model, part)
            arrow = table.to_arrow()
            if not start:
                # Trying a dictionary on floats takes five times as long as writing them.
                coded = table.select(~pl.selectors.float()).columns
                writer = ParquetWriter(
                    draft, arrow.schema, use_dictionary=coded, compression="zstd"
                )
                stack.enter_context(writer)
            writer.write_table(arrow)
            for doubt in doubts:  # Of those that differ only in their counts, the first is enough.
                first = f"First in the part from row {start + 1:,}: {doubt}"
                notes.setdefault(doubt.rpartition(" in ")[0], first)
    scored = pl.scan_parquet(Path(out).expanduser().absolute(), glob=False)
    return PredictResult(n_rows, added, out, list(notes.values()), scored)


def _columns(model: Model, said: Predictions) -> pl.DataFrame:
    schema = model.schema
    answers = (
        pl.Series(schema.classes, strict=False)[said.values] if schema.classes else said.values
    )
    columns = {"prediction": answers}
    if said.probabilities is not None:
        names = (f"prob_{name}" for name in schema.class_names)
        columns |= dict(zip(names, said.probabilities.T, strict=True))
    return pl.DataFrame(columns)

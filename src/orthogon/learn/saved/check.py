"""Made-up rows with a model's answers to them, which show on loading that it still works."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.learn.learner import Predictor
from orthogon.learn.saved.schema import Schema
from orthogon.stats.outcomes import Array

_ROWS = 16
_SAMPLE = 1000
_ANSWERS = "orthogon answers"


def made_up(rows: Dataset, schema: Schema) -> pl.DataFrame:
    """Rows in the range of the data, each column drawn by itself so that none is anyone's."""
    rng = np.random.default_rng(0)
    rows = rows.take(np.arange(0, len(rows), max(len(rows) // _SAMPLE, 1)))
    columns = {name: rows.frame[name].head(1).new_from_index(0, _ROWS) for name in rows.roles.blank}
    for name, kind in schema.features.items():
        cells = rows.frame[name].drop_nulls()
        if name in rows.vectors:
            columns[name] = pl.Series(_around(rows.vectors[name], rng).astype(np.float32))
        elif kind in ("category", "text"):
            words = Counter(cells if kind == "category" else " ".join(cells).split())
            common = [word for word, _ in words.most_common(30)] or [""]
            picks = rng.choice(common, (_ROWS, 1 if kind == "category" else 8))
            columns[name] = pl.Series([" ".join(pick) for pick in picks])
        else:
            values = _around(cells.to_physical().cast(pl.Float64).to_numpy(), rng)
            drawn = pl.Series(values > 0.5 if cells.dtype == pl.Boolean else values)
            columns[name] = drawn.cast(cells.to_physical().dtype).cast(cells.dtype)
    return pl.DataFrame({name: columns[name] for name in rows.frame.columns if name in columns})


def answered(table: pl.DataFrame, predictor: Predictor, schema: Schema) -> pl.DataFrame:
    """The made-up rows with the model's answers beside them."""
    return table.with_columns(pl.Series(_ANSWERS, _answers(table, predictor, schema)))


def still_agrees(table: pl.DataFrame, predictor: Predictor, schema: Schema) -> bool:
    """Whether the model answers as it did when the table was `answered`."""
    then, now = table[_ANSWERS].to_numpy(), _answers(table.drop(_ANSWERS), predictor, schema)
    return then.shape == now.shape and bool(np.allclose(now, then, 1e-5, 1e-3 * then.std() + 1e-9))


def _answers(table: pl.DataFrame, predictor: Predictor, schema: Schema) -> Array:
    vectors = {cells.name: cells.to_numpy() for cells in table if cells.dtype == pl.Array}
    said = predictor.predict(replace(schema.dataset(table, "the check rows"), vectors=vectors))
    parts = [said.values] if said.probabilities is None else [said.probabilities]
    return np.column_stack(parts).astype(np.float64)


def _around(values: Array, rng: np.random.Generator) -> Array:
    """Even draws from the middle of each column's range."""
    low, high = np.quantile(values, [0.05, 0.95], axis=0) if len(values) else (0.0, 1.0)
    return np.asarray(low + (high - low) * rng.random((_ROWS, *values.shape[1:])))

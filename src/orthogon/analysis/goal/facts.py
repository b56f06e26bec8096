"""Numbers about models that were measured elsewhere, such as latency and size."""

import re
from collections.abc import Mapping, Sequence
from math import isnan
from pathlib import Path

import polars as pl

from orthogon.data.columns.cells import numbers
from orthogon.data.names import find_column
from orthogon.data.roles import Source
from orthogon.data.tables import read_table, source_name
from orthogon.errors import InputError, listing
from orthogon.stats.limits import Limit

# Told from a version such as forest-1.2, which is not the model forest-1.
_FILE = re.compile(r"\.[A-Za-z]\w*$")


def model_name(source: Source) -> str | None:
    """The stem of a file's name; None for data in memory.

    >>> model_name("runs/forest-1.2.csv.gz")
    'forest-1.2'
    """
    if not isinstance(source, str | Path):
        return None
    return Path(str(source).removesuffix(".gz")).stem


def read_facts(source: Source) -> pl.DataFrame:
    """A table with a `model` column, from a table or from {model: {fact: number}}.

    For a single model, {fact: number} will do.
    """
    if source is None:
        return pl.DataFrame()
    if isinstance(source, Mapping) and not any(hasattr(v, "__iter__") for v in source.values()):
        source = {"model": [None], **{name: [value] for name, value in source.items()}}
    elif isinstance(source, Mapping) and all(isinstance(v, Mapping) for v in source.values()):
        source = pl.DataFrame([{"model": model, **facts} for model, facts in source.items()])
    frame = read_table(source)
    return frame.rename({find_column(frame, "model", source_name(source)): "model"})


def facts_of(table: pl.DataFrame, model: str | None, limits: Sequence[Limit]) -> dict[str, float]:
    """The facts that the limits ask of one model. A model with no name takes the only row."""
    wanted = [limit.name for limit in limits if limit.metric is None]
    if not wanted:
        return {}
    names = [None if name is None else str(name).strip() for name in table["model"]]
    rows = [row for row, name in enumerate(names) if name == model] or [
        row
        for row, name in enumerate(names)
        if name and _FILE.search(name) and model_name(name) == model
    ]
    if len(names) == 1 and None in (model, names[0]):
        rows = [0]
    if len(rows) != 1:
        raise InputError(
            f"--facts has {len(rows)} rows for the model {model or 'given'!r}, and needs one. "
            f"Its models are {listing(names)}; a model is named by the stem of its file."
        )
    facts = {name: float(numbers(table[name], "--facts")[rows[0]]) for name in wanted}
    if blank := [name for name, value in facts.items() if isnan(value)]:
        raise InputError(f"--facts has no {listing(blank)} for {model!r}. Fill it in.")
    return facts

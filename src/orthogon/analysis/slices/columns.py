"""Which of a dataset's columns a slice may be described by."""

from collections.abc import Collection
from contextlib import suppress

import polars as pl

from orthogon.data.columns.features import with_features
from orthogon.data.dataset import Dataset
from orthogon.data.roles import Roles
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array

_READABLE = ("number", "category", "date")


def readable_columns(dataset: Dataset, rows: Array, exclude: Collection[str] = ()) -> pl.DataFrame:
    """Features, properties of text and media, and metadata. Never ids, labels or predictions."""
    roles, frame = dataset.roles, dataset.frame
    names = [name for name, kind in roles.features.items() if kind in _READABLE]
    columns = [frame[name] for name in [*names, roles.time, roles.target] if name]
    for name in [name for name, why in roles.ignored.items() if why == "by request"]:
        # A column may have been ignored just because it cannot be read.
        with suppress(InputError):
            read, found, _ = with_features(frame[name].to_frame(), Roles(None, {}), True, "")
            columns += [read[name]] if found.features.get(name) in _READABLE else []
    columns += [] if dataset.properties is None else dataset.properties.get_columns()
    barred = {roles.label, roles.prediction, roles.id, *roles.probabilities, *exclude}
    table = pl.DataFrame({each.name: each for each in columns if each.name not in barred})
    is_whole = len(rows) == len(dataset) and (rows[:-1] < rows[1:]).all()
    return table if is_whole or not table.width else table[rows]

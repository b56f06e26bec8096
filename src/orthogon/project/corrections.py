"""A corrected label, put wherever a dataset holds the label."""

from collections.abc import Mapping
from dataclasses import replace
from math import isfinite
from typing import Any

import polars as pl

from orthogon.data.columns.labels import Classes, class_key, is_number
from orthogon.data.dataset import Dataset


def label_value(dataset: Dataset, written: str) -> float | None:
    """A label as `dataset.truth` would hold it, if it can."""
    if dataset.classes:
        code = Classes(dataset.class_values).code(written)
        return code if code >= 0 else None
    return float(written) if is_number(class_key(written)) and isfinite(float(written)) else None


def relabelled(dataset: Dataset, values: Mapping[int, float]) -> Dataset:
    """The dataset with these rows' labels changed: in `truth`, and in the tables that a user's
    model is handed and that get written out. The user's own frame is left as it was."""
    truth = dataset.truth.copy()
    truth[list(values)] = list(values.values())
    if dataset.classes:
        labels = pl.Series([*dataset.class_values, None], strict=False).gather(truth)
    else:
        labels = pl.Series(truth).fill_nan(None)
    labels = labels.alias(str(dataset.roles.label))
    frame, native = (_with_labels(table, labels) for table in (dataset.frame, dataset.native))
    return replace(dataset, truth=truth, frame=frame, native=native)


def _with_labels(table: Any, labels: pl.Series) -> Any:
    name = next((name for name in getattr(table, "columns", ()) if str(name) == labels.name), None)
    if name is None:
        return table
    if isinstance(table, pl.DataFrame):
        return table.with_columns(labels)
    changed = table.copy()
    changed[name] = labels.to_numpy()
    return changed.astype({name: "category"}) if table[name].dtype == "category" else changed

"""Whether a label holds classes or amounts."""

import numpy as np
import polars as pl

from orthogon.data.columns.cells import numbers, typed
from orthogon.data.columns.labels import are_bits
from orthogon.data.roles import Task
from orthogon.errors import InputError
from orthogon.stats.metrics import REGRESSION
from orthogon.stats.outcomes import Array
from orthogon.stats.scale import find_scale

_FEW = 20
_PLAINLY_MANY = 200


def task_of(metric: object) -> Task | None:
    """The task that a built-in metric is for. Of several metrics, the first counts.

    >>> task_of("MAE"), task_of(["f1", "error"]), task_of(max)
    ('regression', 'classification', None)
    """
    first = metric[0] if isinstance(metric, list | tuple) and metric else metric
    if not isinstance(first, str) or (scale := find_scale(first)) is None:
        return None
    return "regression" if scale.name in REGRESSION else "classification"


def infer_task(
    label: pl.Series, said: pl.Series, where: str, wanted: Task | None = None
) -> tuple[Task, tuple[str, ...]]:
    """The task that a label and its predictions suggest, and a note if it could be the other.

    The task that the metric has `wanted` is taken if the label allows it.

    >>> label = pl.Series("price", [1.5, 7.25, 3.0])
    >>> infer_task(label, label, "the data")
    ('regression', ())
    """
    if are_bits(label):
        return wanted or "classification", ()
    values = if_numbers(label, where)
    if values is None:
        _refuse_unique(label, where)
        return "classification", ()
    if wanted == "regression":
        return wanted, ()
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= 2 and (are_whole(distinct) or len(values) > _FEW):
        return "classification", ()
    if not are_whole(distinct) or (len(distinct) > _PLAINLY_MANY and distinct[0] not in (0, 1)):
        return "regression", ()
    start = f"{label.name!r} holds {len(distinct):,} different whole numbers, so the task is"
    repeats = 2 * len(distinct) <= len(values)
    if (wanted and repeats) or _are_classes(distinct, counts, label, said, where):
        return "classification", (f"{start} classification. For amounts, give --task regression.",)
    return "regression", (f"{start} regression. For classes, give --task classification.",)


def _are_classes(
    distinct: Array, counts: Array, label: pl.Series, said: pl.Series, where: str
) -> bool:
    """Whole numbers are classes if they are few, or are codes from 0 or 1 used like classes."""
    answers = if_numbers(said, where)
    if answers is not None and not are_whole(answers):
        return False
    span = distinct[-1] - distinct[0] + 1
    if len(distinct) <= _FEW and (2 * len(distinct) <= counts.sum() or span <= 10):
        return True
    if distinct[0] not in (0, 1) or span != len(distinct) or counts.min() < 3:
        return False
    return (
        _mostly_exact(label, said) or _no_nearer_than_chance(label, said)
        if answers is not None
        else bool(counts.max() <= 1.5 * counts.min())
    )


def _refuse_unique(label: pl.Series, where: str) -> None:
    known = label.drop_nulls()
    if len(known) > 2 * _FEW and known.n_unique() > 0.95 * len(known):
        raise InputError(
            f"Nearly every row of {where} has a {label.name!r} of its own, such as "
            f"{str(known[0])[:60]!r}. Check --label, or give --task classification."
        )


def _mostly_exact(label: pl.Series, said: pl.Series) -> bool:
    """A wrong class code is anywhere, while a wrong number is near."""
    misses = (label.cast(pl.Float64, strict=False) - said.cast(pl.Float64, strict=False)).abs()
    return bool((misses == 0).sum() > 2 * ((misses > 0) & (misses <= 2)).sum())


def _no_nearer_than_chance(label: pl.Series, said: pl.Series) -> bool:
    """Even a useless regressor stays near the middle; a useless classifier answers anywhere."""
    truth, answers = (cells.cast(pl.Float64, strict=False) for cells in (label, said))
    miss, chance = (
        (truth - other).abs().to_frame().mean().item() or 0
        for other in (answers, truth.shuffle(seed=0))
    )
    return bool(miss > 0.9 * chance and 2 * answers.n_unique() > truth.n_unique())


def if_numbers(cells: pl.Series, where: str) -> Array | None:
    """A column's known values, if it is meant to hold numbers."""
    if cells.dtype == pl.String:
        if cells.str.contains(r"^0\d+$").any():
            return None
        as_numbers = cells.cast(pl.Float64, strict=False)
        mostly = as_numbers.count() >= 0.9 * cells.count() and as_numbers.n_unique() > _FEW
        if not (mostly or typed(cells.to_frame(), where).dtypes[0].is_numeric()):
            return None
    values = numbers(cells, where)
    known: Array = values[~np.isnan(values)]
    return known if len(known) else None


def are_whole(values: Array) -> bool:
    return bool((values == np.floor(values)).all())

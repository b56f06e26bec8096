"""A fold for each row of a table, and the split that goes with the folds."""

from dataclasses import replace

import numpy as np

from orthogon.data.dataset import NO_SPLIT, Dataset
from orthogon.data.splitting import divide
from orthogon.data.splitting.dealing import FREE
from orthogon.data.splitting.layout import Layout, lay_out
from orthogon.data.splitting.plan import Plan
from orthogon.data.splitting.sizes import DEV, TRAIN, apportion
from orthogon.data.splitting.timeline import times_of
from orthogon.data.splitting.units import units_of
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array

NO_FOLD = -1
_NO_TEST = "The last fold stands as dev. To hold a test set apart, give --sizes too."


def exact_folds(
    dataset: Dataset, rows: Array, k: int, seed: int, plan: Plan, kept: Array | None = None
) -> list[Array]:
    """Just `k` folds of these rows, or an error that says what stands in the way."""
    if k < 2:
        raise InputError(f"Cross-validation takes 2 folds or more, not {k}.")
    what, most = "different rows", len(rows)
    if dataset.groups is not None:
        what, most = "separate groups", int(np.count_nonzero(np.bincount(dataset.groups[rows])))
    if dataset.roles.time and (times := len(np.unique(times_of(dataset, rows)))) < min(most, k):
        what, most = "different times", times
    if most >= k:
        parts = divide(dataset, rows, apportion(len(rows), np.ones(k)), seed, plan.labels, kept)
        if (most := sum(len(part) > 0 for part in parts)) == k:
            return parts
    raise InputError(
        f"{k} folds need as many {what}, and {dataset.name} has {most}. Ask for fewer folds."
    )


def lay_out_folds(
    dataset: Dataset, plan: Plan, k: int, seed: int, kept: Array | None
) -> tuple[Layout, Array]:
    """Fold the target rows outside test. Test exists only if the plan sizes or keeps one."""
    if plan.gap is not None:
        raise InputError("--gap cannot part folds. Give either --gap or --folds.")
    old = np.full(len(dataset), FREE) if plan.kept is None else plan.kept
    is_sized = any(given is not None for given in (plan.sizes, plan.needed, plan.span))
    is_sized |= plan.kept is not None and (kept is None or bool((old > DEV).any()))
    whole = Layout(np.full(len(dataset), TRAIN), [_NO_TEST])
    layout = lay_out(dataset, plan, seed) if is_sized else whole
    is_folded = (layout.splits >= TRAIN) & (layout.splits <= DEV)
    if dataset.is_target is not None and not dataset.is_target.all():
        layout, is_folded = _sources_apart(dataset, layout, is_folded, ~dataset.is_target, old)
    folds = np.full(len(dataset), NO_FOLD)
    parts = exact_folds(dataset, np.flatnonzero(is_folded), k, seed, plan, kept)
    for fold, rows in enumerate(parts):
        folds[rows] = fold
    if is_sized:
        return replace(layout, reasons=[*layout.reasons, "Test rows are in no fold."]), folds
    splits = np.where(folds == k - 1, DEV, layout.splits)
    return replace(layout, splits=np.where(old == FREE, splits, old)), folds


def _sources_apart(
    dataset: Dataset, layout: Layout, is_open: Array, is_source: Array, old: Array
) -> tuple[Layout, Array]:
    """Source rows are trained on in every fold, so none may share a unit with a folded row."""
    units = units_of(dataset, np.arange(len(dataset)))
    is_folded = is_open & ~is_source & ~np.isin(units, units[is_source & (old >= TRAIN)])
    is_tied = is_open & is_source & np.isin(units, units[is_folded])
    note = f"{is_tied.sum():,} source rows share a group with a fold, and are left out."
    return replace(
        layout,
        splits=np.where(is_tied, NO_SPLIT, layout.splits),
        reasons=[*layout.reasons, "Source rows are in no fold: train on them in every one."],
        left_out=[*layout.left_out, note] if is_tied.any() else layout.left_out,
    ), is_folded

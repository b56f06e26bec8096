"""Splits, folds and samples that keep groups and copies whole and strata even."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.splitting.dealing import deal, interleaved
from orthogon.data.splitting.layout import in_id_order, lay_out
from orthogon.data.splitting.plan import Plan
from orthogon.data.splitting.sizes import apportion
from orthogon.data.splitting.strata import rarest, strata_of
from orthogon.data.splitting.timeline import by_unit, times_of
from orthogon.data.splitting.units import last_of_unit, numbered, units_of
from orthogon.stats.outcomes import Array, pick


def make_splits(dataset: Dataset, seed: int = 0, plan: Plan | None = None) -> Dataset:
    """The dataset with splits that honour its labels, groups, time and target rows.

    Its notes gain a sentence for any rows left out, and for a split that stayed empty.
    """
    layout = lay_out(dataset, plan or Plan(), seed)
    notes = (*dataset.notes, *layout.unfilled, *layout.left_out)
    return replace(dataset, splits=layout.splits, notes=notes)


def folds(dataset: Dataset, rows: Array, k: int, seed: int = 0) -> list[Array]:
    """These rows in `k` disjoint parts, or fewer if there are fewer groups.

    With a time column the parts are consecutive periods, earliest first.
    """
    parts = divide(dataset, rows, apportion(len(rows), np.ones(k)), seed)
    return [part for part in parts if len(part)]


def hold_out(dataset: Dataset, rows: Array, share: float, seed: int = 0) -> tuple[Array, Array]:
    """These rows as those kept and a share held out: the latest, if there is a time column."""
    shares = np.array([1 - share, share])
    kept, held = divide(dataset, rows, apportion(len(rows), shares, shares > 0), seed)
    return kept, held


def nested_order(dataset: Dataset, rows: Array, seed: int = 0) -> Array:
    """These rows reordered so that every prefix is a stratified sample, a group at a time.

    One of each stratum comes first, so that even a short prefix holds every class.
    """
    rng, rows = np.random.default_rng(seed), in_id_order(dataset, rows)
    units = np.arange(len(rows)) if dataset.groups is None else numbered(dataset.groups[rows])
    kinds = rarest(strata_of([dataset], rows), units)
    counts = np.bincount(kinds)
    turns = np.concatenate([np.flatnonzero(counts), interleaved((counts - 1).clip(0), rng)])
    shuffled = rng.permutation(len(kinds))
    places = np.empty(len(kinds), np.intp)
    places[shuffled[np.argsort(kinds[shuffled], kind="stable")]] = np.argsort(turns, kind="stable")
    return rows[np.argsort(places[units], kind="stable")]


def divide(
    dataset: Dataset,
    rows: Array,
    wants: Array,
    seed: int,
    labels: Sequence[Dataset] = (),
    kept: Array | None = None,
) -> list[Array]:
    """Every one of these rows in one part, the parts near the sizes wanted.

    Rows that are all one group can only be divided row by row. `labels` and `kept` are as in a
    `Plan`, with parts for splits.
    """
    if not len(rows):
        return [rows for _ in wants]
    rows = in_id_order(dataset, rows)
    fixed = pick(kept, rows)
    units = units_of(dataset, rows, fixed)
    units = units if units.any() else np.arange(len(rows))
    sides = by_unit(times_of(dataset, rows), units, wants) if dataset.roles.time else units[:0]
    if np.count_nonzero(np.bincount(sides)) < np.count_nonzero(wants):
        sides = deal(units, strata_of([dataset, *labels], rows), wants, seed, fixed)
    if fixed is not None:
        homes = last_of_unit(fixed, units)
        sides = np.where(fixed >= 0, fixed, np.where(homes >= 0, homes, sides))
    return [np.sort(rows[sides == side]) for side in range(len(wants))]

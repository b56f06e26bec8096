"""Which rows go to train, train-dev, dev and test, and the reasons."""

from dataclasses import dataclass, field

import numpy as np

from orthogon.data.dataset import NO_SPLIT, Dataset
from orthogon.data.splitting import timeline
from orthogon.data.splitting.dealing import FREE, deal
from orthogon.data.splitting.plan import Plan, left_out, reasons, unfilled
from orthogon.data.splitting.sizes import DEV, TEST, TRAIN, TRAIN_DEV, Wants, for_target, wanted
from orthogon.data.splitting.strata import strata_of
from orthogon.data.splitting.units import last_of_unit, numbered, units_of
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array

_SIDES = np.array([TRAIN, DEV, TEST, NO_SPLIT], np.int8)  # So that NO_SPLIT indexes itself.
_MUCH_SHARED = 0.1


@dataclass(frozen=True, eq=False)
class Layout:
    """Each row's split, with sentences on the sizes, the rows left out and the empty splits."""

    splits: Array
    reasons: list[str]
    left_out: list[str] = field(default_factory=list)
    unfilled: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class _Job:
    """One split to make. Each array has an entry for each of `rows`, which are in id order."""

    dataset: Dataset
    plan: Plan
    seed: int
    rows: Array
    units: Array
    kept: Array
    is_target: Array
    times: Array | None

    def dealt(self, pool: Array | slice, wants: Array, fixed: Array | None) -> Array:
        strata = strata_of([self.dataset, *self.plan.labels], self.rows[pool])
        given = None if fixed is None else fixed[pool]
        return deal(numbered(self.units[pool]), strata, wants, self.seed, given)


def in_id_order(dataset: Dataset, rows: Array) -> Array:
    """These rows in an order that does not depend on the table's, if it has ids."""
    return rows[dataset.ids[rows].arg_sort().to_numpy()] if dataset.roles.id else rows


def lay_out(dataset: Dataset, plan: Plan, seed: int) -> Layout:
    """Draw dev and test from the target rows, and train-dev from the source rows that remain."""
    if not dataset.roles.time and (plan.span is not None or plan.gap is not None):
        raise InputError("--span and --gap need a time column. Name one with --time.")
    rows = in_id_order(dataset, np.arange(len(dataset)))
    kept = np.full(len(rows), FREE, np.int8) if plan.kept is None else plan.kept[rows]
    units = units_of(dataset, rows, None if plan.kept is None else kept)
    is_target = np.ones(len(rows), bool) if dataset.is_target is None else dataset.is_target[rows]
    times = timeline.times_of(dataset, rows) if dataset.roles.time else None
    job = _Job(dataset, plan, seed, rows, units, kept, is_target, times)
    wants = _sizes(job)
    splits = np.empty(len(rows), np.int8)
    splits[rows] = np.where(kept == FREE, _splits(job, wants.rows), kept)
    empty = unfilled(dataset, plan, splits, wants.rows)
    return Layout(splits, reasons(dataset, plan, wants), left_out(dataset, plan, splits), empty)


def _sizes(job: _Job) -> Wants:
    plan, is_target = job.plan, job.is_target
    wants = wanted(len(is_target), plan.sizes, plan.needed)
    if is_target.all():
        return wants
    # Source rows are lost if they share a group or a period with dev or test.
    is_lost = np.isin(job.units, job.units[is_target])
    if job.times is not None:
        ordered = np.sort(np.nan_to_num(job.times[is_target], nan=-np.inf))
        is_lost |= job.times >= ordered[-wants.rows[DEV:].sum() :][0]
    n_target = int(is_target.sum())
    if plan.sizes is None and is_lost[~is_target].mean() > _MUCH_SHARED:
        reason = (
            "Source and target share groups or a period, so the target rows alone set the sizes."
        )
        wants = Wants(wanted(n_target, needed=plan.needed).rows, [reason])
    return for_target(wants, n_target, len(is_target) - n_target)


def _splits(job: _Job, wants: Array) -> Array:
    units, is_target = job.units, job.is_target
    fixed = last_of_unit(job.kept, units)
    splits = _at_random(job, wants, fixed) if job.times is None else _by_time(job, wants, job.times)
    if job.plan.kept is not None:
        latest = last_of_unit(np.where(is_target, splits, FREE), units)
        homes = np.where((fixed < 0) & (latest >= DEV), latest, fixed)
        splits = _following(splits, homes, is_target)
    if not is_target.all():
        homes = last_of_unit(np.where(is_target, splits, FREE), units)
        splits[~is_target & (np.maximum(homes, fixed) >= DEV)] = NO_SPLIT
        fixed = np.where(homes == TRAIN, TRAIN, fixed)
    if wants[TRAIN_DEV]:
        rest = np.flatnonzero((splits == TRAIN) | (splits == TRAIN_DEV))
        held = min(wants[TRAIN_DEV], len(rest) // 2)
        given = fixed if (fixed[rest] >= 0).any() else None
        splits[rest] = job.dealt(rest, np.array([len(rest) - held, held]), given)
    return splits


def _following(splits: Array, homes: Array, is_target: Array) -> Array:
    """New rows join their unit's split, or none if their time or distribution forbids it."""
    fits = np.maximum(homes, TRAIN_DEV) == np.maximum(splits, TRAIN_DEV)
    fits &= (splits >= 0) & ((homes != TRAIN_DEV) | ~is_target | is_target.all())
    return np.where(homes < 0, splits, np.where(fits, homes, NO_SPLIT))


def _three(wants: Array, n: int) -> Array:
    """The rows for train, dev and test, out of the `n` that dev and test may draw on."""
    return np.array([max(n - wants[DEV:].sum(), 0), wants[DEV], wants[TEST]])


def _at_random(job: _Job, wants: Array, fixed: Array) -> Array:
    pool = slice(None) if job.is_target.all() else np.flatnonzero(job.is_target)
    sides = None if job.plan.kept is None else np.where(fixed >= 0, (fixed - 1).clip(0, 2), FREE)
    splits = np.full(len(fixed), TRAIN, np.int8)
    splits[pool] = _SIDES[job.dealt(pool, _three(wants, int(job.is_target.sum())), sides)]
    return np.where(job.is_target & (fixed > TEST), fixed, splits)


def _by_time(job: _Job, wants: Array, times: Array) -> Array:
    span = timeline.length_of(job.dataset, job.plan.span, "span")
    if job.plan.span is not None and not span.size:
        raise InputError("--span is 0, so dev and test would be empty. Give a longer one.")
    gap = timeline.length_of(job.dataset, job.plan.gap, "gap")
    pool = np.flatnonzero(job.is_target & np.isfinite(times))
    if not len(pool):
        return np.full(len(times), NO_SPLIT)
    if job.plan.kept is not None:
        firsts = [np.nanmin(times[job.kept >= side], initial=np.inf) for side in (DEV, TEST)]
        starts, sides = np.array([-np.inf, *firsts]), None
    else:
        given = timeline.spans(times[pool], span, gap) if span.size else None
        units, shares = numbered(job.units[pool]), _three(wants, len(pool))
        starts, sides = timeline.divided(times[pool], units, shares, gap, job.seed, given)
    splits = _SIDES[timeline.windows(times, starts, gap)]
    splits[~job.is_target & (splits > TRAIN)] = NO_SPLIT
    if sides is not None:
        splits[pool] = _SIDES[sides]
    return splits

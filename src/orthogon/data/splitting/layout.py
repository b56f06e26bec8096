"""Which rows go to train, train-dev, dev and test, and the reasons."""

from dataclasses import dataclass

import numpy as np

from orthogon.data.dataset import NO_SPLIT, Dataset
from orthogon.data.splitting import timeline
from orthogon.data.splitting.dealing import FREE, deal
from orthogon.data.splitting.plan import Plan, check_filled, left_out, reasons
from orthogon.data.splitting.sizes import DEV, TEST, TRAIN, TRAIN_DEV, Wants, for_target, wanted
from orthogon.data.splitting.strata import strata_of
from orthogon.data.splitting.units import last_of_unit, numbered, units_of
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array, pick

_SIDES = np.array([TRAIN, DEV, TEST, NO_SPLIT])  # So that NO_SPLIT indexes itself.
_MUCH_SHARED = 0.1


@dataclass(frozen=True, eq=False)
class Layout:
    """Each row's split, with sentences on the sizes and on the rows left out."""

    splits: Array
    reasons: list[str]
    left_out: list[str]


def in_id_order(dataset: Dataset, rows: Array) -> Array:
    """These rows in an order that does not depend on the table's, if it has ids."""
    return rows[dataset.ids[rows].arg_sort().to_numpy()] if dataset.roles.id else rows


def lay_out(dataset: Dataset, plan: Plan, seed: int) -> Layout:
    """Draw dev and test from the target rows, and train-dev from the source rows that remain."""
    rows = in_id_order(dataset, np.arange(len(dataset)))
    kept = np.full(len(rows), FREE) if plan.kept is None else plan.kept[rows].astype(np.intp)
    units = units_of(dataset, rows, pick(plan.kept, rows))
    is_target = np.ones(len(rows), bool) if dataset.is_target is None else dataset.is_target[rows]
    times = timeline.times_of(dataset, rows) if dataset.roles.time else None
    sizes = _sizes(plan, is_target, units, times)
    wants = sizes.rows
    fixed = last_of_unit(kept, units)
    if dataset.roles.time:
        splits = _by_time(dataset, plan, rows, units, is_target, wants, seed)
    elif plan.span is not None or plan.gap is not None:
        raise InputError("--span and --gap need a time column. Name one with --time.")
    else:
        splits = np.full(len(rows), TRAIN)
        pool = slice(None) if is_target.all() else np.flatnonzero(is_target)
        splits[pool] = _dealt(dataset, plan, rows[pool], units[pool], fixed[pool], wants, seed)
    if plan.kept is not None:
        latest = last_of_unit(np.where(is_target, splits, FREE), units)
        splits = _following(
            splits, np.where((fixed < 0) & (latest >= DEV), latest, fixed), is_target
        )
    if not is_target.all():
        homes = last_of_unit(np.where(is_target, splits, FREE), units)
        splits[~is_target & (np.maximum(homes, fixed) >= DEV)] = NO_SPLIT
        fixed = np.where(homes == TRAIN, TRAIN, fixed)
    if wants[TRAIN_DEV]:
        rest = np.flatnonzero(np.isin(splits, (TRAIN, TRAIN_DEV)))
        splits[rest] = _train_dev(dataset, plan, rows[rest], units[rest], fixed[rest], wants, seed)
    result = np.empty(len(rows), np.int8)
    result[rows] = np.where(kept == FREE, splits, kept)
    check_filled(dataset, plan, result, DEV if wants[DEV] and plan.kept is None else TRAIN)
    return Layout(result, reasons(dataset, plan, sizes), left_out(dataset, plan, result))


def _sizes(plan: Plan, is_target: Array, units: Array, times: Array | None) -> Wants:
    wants = wanted(len(is_target), plan.sizes, plan.needed)
    if is_target.all():
        return wants
    # Source rows are lost if they share a group or a period with dev or test.
    is_lost = np.isin(units, units[is_target])
    if times is not None:
        latest = np.sort(np.nan_to_num(times[is_target], nan=-np.inf))[-wants.rows[DEV:].sum() :]
        is_lost |= times >= latest[0]
    n_target = int(is_target.sum())
    if plan.sizes is None and is_lost[~is_target].mean() > _MUCH_SHARED:
        reason = (
            "Source and target share groups or a period, so the target rows alone set the sizes."
        )
        wants = Wants(wanted(n_target, needed=plan.needed).rows, [reason])
    return for_target(wants, n_target, len(is_target) - n_target)


def _following(splits: Array, homes: Array, is_target: Array) -> Array:
    """New rows join their unit's split, or none if their time or distribution forbids it."""
    fits = np.maximum(homes, TRAIN_DEV) == np.maximum(splits, TRAIN_DEV)
    fits &= (splits >= 0) & ((homes != TRAIN_DEV) | ~is_target | is_target.all())
    return np.where(homes < 0, splits, np.where(fits, homes, NO_SPLIT))


def _three(wants: Array, n: int) -> Array:
    """The rows for train, dev and test, out of the `n` that dev and test may draw on."""
    return np.array([max(n - wants[DEV:].sum(), 0), wants[DEV], wants[TEST]])


def _dealt(
    dataset: Dataset, plan: Plan, rows: Array, units: Array, fixed: Array, wants: Array, seed: int
) -> Array:
    sides = np.where(fixed >= 0, (fixed - 1).clip(0, 2), FREE) if plan.kept is not None else None
    strata = strata_of([dataset, *plan.labels], rows)
    dealt = _SIDES[deal(numbered(units), strata, _three(wants, len(rows)), seed, sides)]
    return np.where(fixed > TEST, fixed, dealt)


def _train_dev(
    dataset: Dataset, plan: Plan, rows: Array, units: Array, fixed: Array, wants: Array, seed: int
) -> Array:
    held = min(wants[TRAIN_DEV], len(rows) // 2)
    strata = strata_of([dataset, *plan.labels], rows)
    given = fixed if (fixed >= 0).any() else None
    return deal(numbered(units), strata, np.array([len(rows) - held, held]), seed, given)


def _by_time(
    dataset: Dataset,
    plan: Plan,
    rows: Array,
    units: Array,
    is_target: Array,
    wants: Array,
    seed: int,
) -> Array:
    times = timeline.times_of(dataset, rows)
    span, gap = (timeline.length_of(dataset, getattr(plan, name), name) for name in ("span", "gap"))
    pool = np.flatnonzero(is_target & np.isfinite(times))
    if not len(pool):
        return np.full(len(times), NO_SPLIT)
    starts = timeline.spans(times[pool], span, gap) if span.size else None
    shares = _three(wants, len(pool))
    if plan.kept is not None:
        firsts = [np.nanmin(times[plan.kept[rows] >= side], initial=np.inf) for side in (DEV, TEST)]
        starts, sides = np.array([-np.inf, *firsts]), None
    else:
        starts, sides = timeline.divided(
            times[pool], numbered(units[pool]), shares, gap, seed, starts
        )
    splits = _SIDES[timeline.windows(times, starts, gap)]
    splits[~is_target & (splits > TRAIN)] = NO_SPLIT
    if sides is not None:
        splits[pool] = _SIDES[sides]
    return splits

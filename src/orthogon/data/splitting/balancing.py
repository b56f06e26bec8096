"""Evening out a deal of unequal units, by the best move or swap of units at each step."""

import numpy as np

from orthogon.stats.outcomes import Array

_CANDIDATES, _ROUNDS, _STEPS = 192, 4, 64
_SIZE_WEIGHT = 4.0
_FEW_SCARCE = 4


def sides_owed(counts: Array, wants: Array) -> Array:
    """The sides that get one of every stratum, however scarce.

    A small side does not, if there are so many scarce strata that they would crowd it.
    """
    scarce = np.count_nonzero(np.outer(wants, counts[counts > 0]) < wants.sum(), axis=1)
    is_owed: Array = scarce <= np.maximum(_FEW_SCARCE, wants / 4)
    is_owed[0] = True
    return is_owed


def balanced(
    sides: Array,
    movable: Array,
    units: Array,
    strata: Array,
    wants: Array,
    rng: np.random.Generator,
) -> Array:
    """The units' sides after lowering the chi-squared distance from fair sizes and strata."""
    sides, sizes, n_strata = sides.copy(), np.bincount(units), strata.max() + 1
    fair = _fair(units, strata, wants)
    weight = 1 / (fair + 0.5)
    weight[:, -1] *= _SIZE_WEIGHT * len(strata)
    excess = _tally(sides[units], strata, len(wants), n_strata) - fair
    members = np.bincount(sides, minlength=len(wants))
    for _ in range(_ROUNDS):
        if np.abs(excess).max() < 1 or not movable.any():
            break
        chosen = _candidates(np.flatnonzero(movable), sides, sizes, rng)
        place = np.full(len(sides), -1)
        place[chosen] = np.arange(len(chosen))
        rows = np.flatnonzero((place >= 0)[units])
        loads = _tally(place[units[rows]], strata[:, rows], len(chosen), n_strata)
        before = sides[chosen]
        sides[chosen] = _descend(before, loads, excess, weight, members, wants > 0)
        if (sides[chosen] == before).all():
            break
    return sides


def _tally(owners: Array, strata: Array, n_owners: int, n_strata: int) -> Array:
    """Each owner's rows in each stratum, and in all."""
    cells = np.bincount((owners * n_strata + strata).ravel(), minlength=n_owners * n_strata)
    counts = cells.reshape(n_owners, n_strata).astype(float)
    return np.column_stack([counts, counts.sum(axis=1) / len(strata)])


def _fair(units: Array, strata: Array, wants: Array) -> Array:
    """The tally to aim at. A stratum in few units is shared by whole units, first sides first."""
    totals = np.bincount(strata.ravel())
    fair = np.outer(wants / wants.sum(), totals)
    pairs = np.sort((units * len(totals) + strata).ravel())
    carriers = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % len(totals))
    is_owed = sides_owed(carriers, wants * (units.max() + 1) / wants.sum()) & (wants > 0)
    is_served = np.cumsum(is_owed)[:, None] <= carriers
    least = np.outer(is_owed, totals / carriers.clip(1)) * is_served
    spare = (fair * is_served - least).clip(0)
    fair = least + spare * (totals - least.sum(axis=0)) / spare.sum(axis=0).clip(1e-12)
    return np.column_stack([fair, wants * len(units) / wants.sum()])


def _candidates(movable: Array, sides: Array, sizes: Array, rng: np.random.Generator) -> Array:
    """Units to try: some of every side at random, and a range of sizes from the largest down."""
    if len(movable) <= _CANDIDATES:
        return movable
    odds = 1 / np.bincount(sides[movable])[sides[movable]]
    drawn = rng.choice(movable, _CANDIDATES * 3 // 4, p=odds / odds.sum())
    ranks = np.geomspace(1, len(movable), _CANDIDATES // 4).astype(int) - 1
    return np.union1d(drawn, movable[np.argsort(-sizes[movable], kind="stable")[ranks]])


def _descend(
    sides: Array, loads: Array, excess: Array, weight: Array, members: Array, is_open: Array
) -> Array:
    """Take improving steps, keeping `excess` and `members` up to date. No side is emptied."""
    sides, each = sides.copy(), np.arange(len(sides))
    overlap = np.stack([(loads * row) @ loads.T for row in weight])
    bulk = weight @ (loads**2).T
    for _ in range(_STEPS):
        pull = 2 * (weight * excess) @ loads.T
        move = bulk + pull + (bulk - pull)[sides, each]
        move[sides, each] = move[~is_open] = np.inf
        half = move[sides] - 2 * overlap[sides, each]
        swap = half + half.T
        move[:, members[sides] == 1] = np.inf
        if min(move.min(), swap.min()) > -1e-12:
            break
        if move.min() <= swap.min():
            steps = [divmod(move.argmin(), len(sides))]
        else:
            one, other = divmod(swap.argmin(), len(sides))
            steps = [(sides[other], one), (sides[one], other)]
        for side, unit in steps:
            excess[[sides[unit], side]] += [-loads[unit], loads[unit]]
            members[[sides[unit], side]] += [-1, 1]
            sides[unit] = side
    return sides

"""Dealing whole units to sides, so that each side has its size and its share of every stratum."""

import numpy as np

from orthogon.data.splitting.balancing import balanced, sides_owed
from orthogon.data.splitting.sizes import apportion
from orthogon.data.splitting.strata import rarest
from orthogon.stats.outcomes import Array

FREE = -2


def deal(units: Array, strata: Array, wants: Array, seed: int, fixed: Array | None = None) -> Array:
    """A side for each row. `wants` are rows for each side; earlier sides get scarce strata first.

    Units are numbered in order of appearance. Rows with a side in `fixed` take their unit there;
    the other rows hold `FREE`.

    >>> sides = deal(np.arange(6), np.array([[0, 0, 0, 1, 1, 1]]), np.array([4, 2]), seed=0)
    >>> sorted(sides[:3].tolist()), sorted(sides[3:].tolist())
    ([0, 0, 1], [0, 0, 1])
    """
    if not len(units):
        return units
    rng = np.random.default_rng(seed)
    if fixed is None and len(strata) == 1 and units.max() + 1 == len(units):
        sides = np.empty(len(units), np.min_scalar_type(-len(wants)))
        seats = apportion(len(units), wants, wants > 0)
        _deal_in_turn(sides, rng.permutation(len(units)), strata[0], seats, rng)
        return sides
    sizes = np.bincount(units)
    sides = np.full(len(sizes), FREE, np.intp)
    if fixed is not None:
        np.maximum.at(sides, units, fixed.astype(np.intp))
    movable = sides == FREE
    _place_giants(sides, sizes, wants)
    free = rng.permutation(np.flatnonzero(sides == FREE))
    free = free[np.argsort(_mix(units, strata)[free], kind="stable")]
    _deal_in_turn(sides, free, rarest(strata, units), _seats(sides, sizes, wants), rng)
    return balanced(sides, movable, units, strata, wants, rng)[units]


def _deal_in_turn(
    sides: Array, free: Array, kinds: Array, seats: Array, rng: np.random.Generator
) -> None:
    """Fill in the sides of the free units, a kind at a time and in their given order."""
    kinds = kinds.astype(np.min_scalar_type(kinds.max()))[free]
    counts = np.bincount(kinds)
    turns = [interleaved(quota, rng).astype(sides.dtype) for quota in _quotas(counts, seats)]
    dealt = np.empty(len(free), sides.dtype)
    dealt[np.argsort(kinds, kind="stable")] = np.concatenate([dealt[:0], *turns])
    sides[free] = dealt


def interleaved(counts: Array, rng: np.random.Generator) -> Array:
    """Each code as often as its count, in a random order where every stretch has fair shares."""
    codes = np.repeat(np.arange(len(counts), dtype=np.min_scalar_type(len(counts))), counts)
    turns = [(np.arange(count) + rng.random(count)) / count for count in counts]
    return codes[np.argsort(np.concatenate([np.empty(0), *turns]), kind="stable")]


def _room(sides: Array, sizes: Array, wants: Array) -> Array:
    placed = sides >= 0
    room: Array = wants - np.bincount(sides[placed], sizes[placed], minlength=len(wants))
    return room


def _place_giants(sides: Array, sizes: Array, wants: Array) -> None:
    """Units that would overfill a side go where there is most room, leaving one for each side."""
    free = np.flatnonzero(sides == FREE)
    giants = free[sizes[free] > max(wants[wants > 0].min(), 4 * np.median(sizes))]
    room = _room(sides, sizes, wants)
    for unit in giants[np.argsort(-sizes[giants], kind="stable")]:
        sides[unit] = room.argmax()
        room[sides[unit]] -= sizes[unit]


def _seats(sides: Array, sizes: Array, wants: Array) -> Array:
    """How many of the free units each side gets: at least one if it is wanted and still empty."""
    room = _room(sides, sizes, wants)
    shares = room.clip(0) if room.max() > 0 else wants
    return apportion(int((sides == FREE).sum()), shares, (room == wants) & (wants > 0))


def _mix(units: Array, strata: Array) -> Array:
    """A number that sorts units of like make-up together, so that dealing in turn evens them."""
    worth = 16.0 ** -np.linspace(0, min(strata.max(), 10), strata.max() + 1)
    return np.bincount(units, worth[strata].sum(axis=0))


def _quotas(counts: Array, seats: Array) -> list[Array]:
    """Each kind's units for each side. Later kinds make up for the rounding of earlier ones."""
    is_owed = sides_owed(counts, seats)
    quotas = []
    for kind in np.flatnonzero(counts):
        quotas.append(apportion(counts[kind], seats, is_owed & (seats > 0), most=seats))
        seats = seats - quotas[-1]
    return quotas

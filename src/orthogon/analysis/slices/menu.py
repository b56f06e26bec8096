"""Rules as bitsets, laid out so that counting bits gives both a slice's size and its loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import inf, log

import numpy as np

from orthogon.analysis.slices.axes import Axis, Rule
from orthogon.analysis.slices.surprise import Pool, clustering
from orthogon.stats.outcomes import Array

FEWEST_ROWS = 5

_WORD = 64
_LOW = np.array([0.004, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4])
_QUANTILES = np.concatenate([_LOW, [0.5], 1 - _LOW])
_SAMPLE = 10_000
_MOST_CATEGORIES = 32


@dataclass(frozen=True, eq=False)
class Layout:
    """Rows in order of loss, padded so that all the rows of a 64-bit word have the same one.

    Attributes:
        rows: The row in each slot. A padding slot repeats a row and is not `filled`.
        levels: The level of each word.
        losses: The loss of each level.
        groups: The group of each filled slot.
    """

    rows: Array
    filled: Array
    levels: Array
    losses: Array
    groups: Array | None

    @classmethod
    def of(cls, rows: Array, levels: Array, losses: Array, groups: Array | None) -> Layout:
        own = levels[rows]
        counts = np.bincount(own, minlength=len(losses))
        words = -(-counts // _WORD)
        filled = np.concatenate(
            [np.arange(n * _WORD) < count for n, count in zip(words, counts, strict=True)]
        )
        slots = np.full(len(filled), rows[0])
        slots[filled] = rows[np.argsort(own, kind="stable")]
        in_order = None if groups is None else groups[slots[filled]]
        return cls(slots, filled, np.repeat(np.arange(len(losses)), words), losses, in_order)

    @property
    def slot_losses(self) -> Array:
        return np.repeat(self.losses[self.levels], _WORD)

    @cached_property
    def _worth(self) -> Array:
        return np.stack([np.ones(len(self.levels)), self.losses[self.levels]], 1, dtype=np.float32)

    def tallies(self, bitsets: Array) -> Array:
        """The number of rows in each bitset, and their total loss."""
        return np.asarray(np.bitwise_count(bitsets).astype(np.float32) @ self._worth)

    def pool(self, bits: Array) -> Pool:
        counts = np.bincount(self.levels, np.bitwise_count(bits), len(self.losses))
        return Pool.of(self.losses, counts)


@dataclass(frozen=True, eq=False)
class Menu:
    """The rules of one axis. Each is the rows of an `outer` mask less those of an `inner` one.

    So every range and every negation is tallied by a subtraction. The masks are: no row, one for
    each of `cuts`, the rows with a value, and all rows.
    """

    axis: Axis
    cuts: Array
    masks: Array
    inner: Array
    outer: Array
    prices: Array
    damping: float

    @classmethod
    def of(cls, axis: Axis, layout: Layout) -> Menu:
        values = axis.values[layout.rows]
        if axis.is_ordered:
            cuts = _cuts(values[layout.filled])
            among, tests = len(cuts), values <= cuts[:, None]
        else:
            cuts, among = _categories(values, layout)
            tests = values == cuts[:, None]
        present = ~np.isnan(values)
        masks = np.vstack([pack(present) & 0, pack(tests), pack(present), pack(layout.filled)])
        inner, outer, prices = _rules(len(cuts), among, axis.is_ordered, not present.all())
        damping = 1.0
        if layout.groups is not None:
            middle = (tests[len(cuts) // 2] if len(cuts) else present)[layout.filled]
            damping = clustering(layout.slot_losses[layout.filled], middle, layout.groups)
        return cls(axis, cuts, masks, inner, outer, prices, damping)

    def rule(self, index: int, price: float) -> Rule:
        inner, outer = int(self.inner[index]), int(self.outer[index])
        ends, everything = [-inf, *self.cuts.tolist(), inf], len(self.cuts) + 2
        if outer == everything:
            above = -inf if ends[inner] == inf else ends[inner] - 1
            return Rule(self.axis, above, ends[inner], is_negated=True, price=price)
        is_one_code = not self.axis.is_ordered and ends[outer] < inf
        above = ends[outer] - 1 if is_one_code else ends[inner]
        return Rule(self.axis, above, ends[outer], price=price)


def pack(flags: Array) -> Array:
    return np.packbits(flags, axis=-1).view(np.uint64)


def _cuts(values: Array) -> Array:
    """Quantiles, and the value just below each one that many rows share."""
    sample = values[:: -(-len(values) // _SAMPLE)]
    sample = np.sort(sample[~np.isnan(sample)])
    if not len(sample):
        return sample
    cuts = np.unique(sample[(_QUANTILES * len(sample)).astype(int)])
    starts, stops = sample.searchsorted(cuts), sample.searchsorted(cuts, side="right")
    shared = starts[(stops - starts > len(sample) // 50 + 1) & (starts > 0)]
    cuts = np.union1d(cuts, sample[shared - 1])
    return np.asarray(cuts[cuts < sample[-1]])


def _categories(values: Array, layout: Layout) -> tuple[Array, int]:
    """The codes worth a rule, and how many they were chosen among: the commonest and the worst."""
    known = layout.filled & ~np.isnan(values)
    codes = values[known].astype(np.intp)
    sizes = np.bincount(codes)
    usable = np.flatnonzero(sizes >= FEWEST_ROWS)
    if len(usable) <= _MOST_CATEGORIES:
        return usable.astype(float), len(usable)
    totals = np.bincount(codes, layout.slot_losses[known])
    surprise = layout.pool(pack(layout.filled)).surprise(sizes[usable], totals[usable])
    commonest, worst = (
        usable[np.argsort(-by, kind="stable")[: _MOST_CATEGORIES // 2]]
        for by in (sizes[usable], surprise)
    )
    return np.union1d(commonest, worst).astype(float), len(usable)


@cache
def _rules(n: int, among: int, is_ordered: bool, has_gaps: bool) -> tuple[Array, Array, Array]:
    """Each rule's two masks and its price. A kind of rule that has many members costs more."""
    cuts, present, everything = range(1, n + 1), n + 1, n + 2
    kinds: list[Sequence[tuple[int, int]]] = [[(0, present), (present, everything)] * has_gaps]
    if is_ordered:
        kinds.append([pair for cut in cuts for pair in ((0, cut), (cut, present))])
        kinds.append([(low, high) for low in cuts for high in cuts if low < high])
    else:
        kinds.append([(0, cut) for cut in cuts])
        kinds.append([(cut, everything) for cut in cuts] * (n > 2))
    kinds = [kind for kind in kinds if kind]
    unlisted = among / n if n else 1.0
    prices = [log(len(kinds) * len(kind) * unlisted) for kind in kinds for _ in kind]
    inner, outer = np.array([pair for kind in kinds for pair in kind], int).reshape(-1, 2).T
    return inner, outer, np.array(prices)

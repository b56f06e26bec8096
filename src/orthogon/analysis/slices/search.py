"""A beam search for the conjunction of rules whose losses are most surprising for its price."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import chain, count, islice
from math import inf, lgamma, log
from operator import itemgetter

import numpy as np

from orthogon.analysis.slices.axes import Axis, Rule
from orthogon.analysis.slices.menu import FEWEST_ROWS, Layout, Menu, pack
from orthogon.analysis.slices.surprise import Pool
from orthogon.stats.outcomes import Array

DEPTH = 3

_MOST_AXES = 48
# The beam is as wide as this many words of bitsets allow, within these limits.
_WORDS_A_LEVEL, _NARROWEST, _WIDEST = 1_000_000, 5, 24

Path = tuple[int, ...]
Scored = tuple[float, Path]


@dataclass(frozen=True, eq=False)
class Search:
    """The rules of all menus in flat arrays. A path is the sorted indices of a conjunction."""

    layout: Layout
    menus: Sequence[Menu]
    masks: Array
    inner: Array
    outer: Array
    prices: Array
    owners: Array
    starts: Array

    @classmethod
    def over(cls, axes: Iterable[Axis], layout: Layout) -> Search | None:
        """Search these axes, or of very many, those that show the most on their own."""
        rows = pack(layout.filled)
        pool = layout.pool(rows)
        usable = (menu for menu in (Menu.of(axis, layout) for axis in axes) if len(menu.prices))
        menus = list(islice(usable, _MOST_AXES + 1))
        if len(menus) <= _MOST_AXES:
            return cls._of(menus, layout, len(menus)) if menus else None

        def alone(numbered: tuple[Menu, int]) -> float:
            menu = numbered[0]
            tallies = layout.tallies(menu.masks & rows)
            sizes, totals = (tallies[menu.outer] - tallies[menu.inner]).T.astype(float)
            scores = pool.surprise(sizes, totals) / menu.damping - menu.prices
            return float(scores[_may_be_slices(sizes, pool)].max(initial=-inf))

        numbers = count()
        best = nlargest(_MOST_AXES, zip(chain(menus, usable), numbers, strict=False), key=alone)
        return cls._of([menu for menu, _ in sorted(best, key=itemgetter(1))], layout, next(numbers))

    @classmethod
    def _of(cls, menus: Sequence[Menu], layout: Layout, among: int) -> Search:
        lengths = [len(menu.prices) for menu in menus]
        offsets = np.repeat(np.cumsum([0] + [len(menu.masks) for menu in menus[:-1]]), lengths)
        return cls(
            layout,
            menus,
            np.vstack([menu.masks for menu in menus]),
            np.concatenate([menu.inner for menu in menus]) + offsets,
            np.concatenate([menu.outer for menu in menus]) + offsets,
            np.concatenate([menu.prices for menu in menus]) + log(among),
            np.repeat(np.arange(len(menus)), lengths),
            np.cumsum([0, *lengths]),
        )

    def best(self, rows: Array) -> tuple[float, tuple[Rule, ...]]:
        """The best conjunction among the rows of this bitset, and its surprise less its price."""
        pool = self.layout.pool(rows)
        width = int(np.clip(_WORDS_A_LEVEL // self.masks.size, _NARROWEST, _WIDEST))
        beam: list[Path] = [()]
        best: Scored = (-inf, ())
        for _ in range(DEPTH):
            found = {path: score for p in beam for score, path in self._extend(p, rows, pool)}
            ranked = self._varied(nlargest(len(found), ((s, p) for p, s in found.items())))
            beam = [path for _, path in ranked[:width]]
            if ranked:
                best = max(best, self._swapped(ranked[0], rows, pool))
        return best[0], tuple(self._rule(index) for index in best[1])

    def _varied(self, ranked: list[Scored]) -> list[Scored]:
        """The best path for each set of axes, so that the beam does not fill with one idea."""
        first: dict[tuple[int, ...], Scored] = {}
        for score, path in ranked:
            if score > -inf:
                first.setdefault(tuple(self.owners[index] for index in path), (score, path))
        return list(first.values())

    def _swapped(self, best: Scored, rows: Array, pool: Pool) -> Scored:
        """Choose each rule again given the others: the first was chosen with none."""
        for rule in best[1] if len(best[1]) > 1 else ():
            if rule in best[1]:
                others = tuple(index for index in best[1] if index != rule)
                best = max(best, *self._extend(others, rows, pool))
        return best

    def _extend(self, path: Path, rows: Array, pool: Pool) -> list[Scored]:
        """The best further rule on each axis."""
        for index in path:
            rows = rows & self.masks[self.outer[index]] & ~self.masks[self.inner[index]]
        tallies = self.layout.tallies(self.masks & rows)
        sizes, totals = (tallies[self.outer] - tallies[self.inner]).T.astype(float)
        taken = self.owners[list(path)]
        damping = np.array([menu.damping for menu in self.menus])
        scores = pool.surprise(sizes, totals)
        scores /= np.maximum(damping, damping[taken].max(initial=1.0))[self.owners]
        scores -= self.prices + self.prices[list(path)].sum() - lgamma(len(path) + 2)
        scores[~_may_be_slices(sizes, pool)] = -inf
        for owner in taken:
            scores[self.starts[owner] : self.starts[owner + 1]] = -inf
        tops = np.maximum.reduceat(scores, self.starts[:-1])
        winners = np.flatnonzero(scores == tops[self.owners])
        winners = winners[np.searchsorted(winners, self.starts[:-1])]
        return [
            (score, tuple(sorted((*path, index))))
            for score, index in zip(tops.tolist(), winners.tolist(), strict=True)
        ]

    def _rule(self, index: int) -> Rule:
        owner = int(self.owners[index])
        return self.menus[owner].rule(index - self.starts[owner], float(self.prices[index]))


def _may_be_slices(sizes: Array, pool: Pool) -> Array:
    return np.asarray((sizes >= FEWEST_ROWS) & (sizes <= pool.size - FEWEST_ROWS))

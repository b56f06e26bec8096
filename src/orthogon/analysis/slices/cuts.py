"""Moving a rule's ends off the search's coarse grid, to the best round numbers."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite

import numpy as np

from orthogon.analysis.slices.axes import Rule, roundest
from orthogon.analysis.slices.menu import FEWEST_ROWS, Layout, pack
from orthogon.analysis.slices.surprise import Pool
from orthogon.stats.outcomes import Array

# Cuts whose log likelihood is this close to the best one's are as good.
_AS_GOOD = 1.0
_WORTH_AN_END = 5.0


def sharpened(rules: Sequence[Rule], layout: Layout, is_open: Array) -> tuple[Rule, ...]:
    """Each end moved to where the losses of the open slots really change."""
    rules = list(rules)
    pool, losses = layout.pool(pack(is_open)), layout.slot_losses
    columns = [rule.axis.values[layout.rows] for rule in rules]
    ends = [(place, sign) for place in range(len(rules)) for sign in (-1, 1)]
    # Twice, as each end is first placed while those after it are still coarse.
    for place, sign in ends * 2:
        rule = rules[place]
        if rule.axis.is_ordered and isfinite(rule.at_most if sign > 0 else rule.above):
            rules[place] = _moved(rule, sign, sign * np.inf)
            near = is_open & members(rules, columns)
            is_range = isfinite(rule.above) and isfinite(rule.at_most)
            cut = _best_cut(columns[place][near], losses[near], sign, pool, is_range)
            rules[place] = rule if cut is None else _moved(rule, sign, cut)
    return tuple(rules)


def members(rules: Sequence[Rule], columns: Sequence[Array] | None = None) -> Array:
    """Which rows meet all the rules."""
    columns = columns or [rule.axis.values for rule in rules]
    tests = [rule.holds(values) for rule, values in zip(rules, columns, strict=True)]
    return np.asarray(np.logical_and.reduce(tests))


def _moved(rule: Rule, sign: int, cut: float) -> Rule:
    return replace(rule, at_most=cut) if sign > 0 else replace(rule, above=cut)


def _best_cut(values: Array, losses: Array, sign: int, pool: Pool, may_open: bool) -> float | None:
    """The cut below which (or for a negative sign, above which) the losses surprise most."""
    order = np.argsort(values)
    values, totals = values[order], np.cumsum(losses[order])
    steps = np.flatnonzero(values[:-1] < values[1:])
    sizes, sums = steps + 1, totals[steps]
    if sign < 0:
        sizes, sums = len(values) - sizes, losses.sum() - sums
    surprise = pool.surprise(sizes, sums) * (sizes >= FEWEST_ROWS)
    if not surprise.any():
        return None
    uncut = pool.surprise(np.array(len(values)), totals[-1])
    if may_open and uncut >= surprise.max() - _WORTH_AN_END:
        return sign * float("inf")
    good = steps[surprise >= max(surprise.max() - _AS_GOOD, surprise.max() / 2)]
    return roundest(values[good[0]], values[good[-1] + 1])

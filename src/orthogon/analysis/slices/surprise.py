"""How unlikely a slice's losses would be if the columns had nothing to do with them."""

from dataclasses import dataclass
from math import erfc, exp, pi, sqrt

import numpy as np

from orthogon.stats.outcomes import Array

_MOST_LEVELS = 24
_STEPS = np.geomspace(1e-4, 60, 160)
_TILTS = np.concatenate([-_STEPS[::-1], [0.0], _STEPS])


def graded(losses: Array) -> tuple[Array, Array]:
    """Each row's level, and each level's loss: the median of a run of distinct losses.

    A handful of huge losses then counts as no more than the top level.
    """
    distinct = np.unique(losses)
    runs = np.array_split(distinct, min(len(distinct), _MOST_LEVELS))
    levels = np.zeros(len(losses), np.uint8)
    for run in runs[1:]:
        levels += losses >= run[0]
    return levels, np.array([run[len(run) // 2] for run in runs])


@dataclass(frozen=True, eq=False)
class Pool:
    """Rows that a slice is drawn from, and the Cramér rate of each mean that it could have.

    The rate follows the losses' own distribution, so that skew is not mistaken for evidence.
    """

    size: float
    total: float
    means: Array
    rates: Array

    @classmethod
    def of(cls, losses: Array, counts: Array) -> Pool:
        """From the losses that occur, and the number of rows with each."""
        losses, counts = losses[counts > 0], counts[counts > 0]
        size, total = float(counts.sum()), float(counts @ losses)
        centred = losses - total / size
        tilts = _TILTS / (sqrt(counts @ centred**2 / size) or 1.0)
        exponents = tilts[:, None] * centred
        top = exponents.max(axis=1)
        masses = np.exp(exponents - top[:, None]) * (counts / size)
        shifts = masses @ centred / masses.sum(axis=1)
        rates = tilts * shifts - top - np.log(masses.sum(axis=1))
        return cls(size, total, np.maximum.accumulate(shifts) + total / size, np.maximum(rates, 0))

    def surprise(self, sizes: Array, totals: Array) -> Array:
        """The log likelihood ratio of slices against the other rows; 0 unless they are worse."""
        others = self.size - sizes
        inside = totals / np.maximum(sizes, 1)
        outside = (self.total - totals) / np.maximum(others, 1)
        ratio = sizes * np.interp(inside, self.means, self.rates)
        ratio += others * np.interp(outside, self.means, self.rates)
        return np.where(inside > outside, ratio, 0.0)


def z_score(levels: Array, losses: Array, inside: Array, groups: Array | None) -> float:
    """A permutation test that the rows inside are worse than the rest, as a normal deviate."""
    size = int(inside.sum())
    if size in (0, len(inside)):
        return 0.0
    values = losses[levels]
    pool = Pool.of(losses, np.bincount(levels, minlength=len(losses)))
    damping = 1.0
    if groups is not None:
        damping = max(clustering(values, inside, groups), _seen_clustering(values, inside, groups))
    # Half the largest step between totals is the correction for continuity.
    total = float(values @ inside) - damping * float(np.ptp(values)) / 2
    z = sqrt(2 * float(pool.surprise(np.array(size), np.array(total))) / damping)
    if losses[0] >= 0 or not z:
        return z
    # Differences between models can be more spread in a slice without being worse there.
    terms = (values - values.mean()) * (inside - inside.mean())
    return min(z, float(terms.sum()) / sqrt(damping * float(terms @ terms)))


def clustering(values: Array, inside: Array, groups: Array) -> float:
    """The rows that count as one, when both losses and the slice go by group (Moulton's factor)."""
    sizes = np.bincount(groups).astype(float)
    pairs = float(sizes @ (sizes - 1)) / len(values)
    if not pairs:
        return 1.0
    alike = max(_inflation(values - values.mean(), groups) - 1, 0.0) / pairs
    return 1 + min(alike, 1.0) * max(_inflation(inside - inside.mean(), groups) - 1, 0.0)


def tail(z: float) -> float:
    """The chance that a standard normal exceeds `z`."""
    return erfc(z / sqrt(2)) / 2


def flattery(z: float, bar: float) -> float:
    """How far a deviate that is truly `z` is overstated, on average, given that it passed `bar`."""
    return exp(-((bar - z) ** 2) / 2) / sqrt(2 * pi) / tail(bar - z)


def _seen_clustering(values: Array, inside: Array, groups: Array) -> float:
    """The same from the residuals, which also shows a slice that is bad in some groups only."""
    residuals = values - np.where(inside, values[inside].mean(), values[~inside].mean())
    return _inflation(residuals * (inside - inside.mean()), groups)


def _inflation(terms: Array, groups: Array) -> float:
    sums, squares = np.bincount(groups, terms), float(terms @ terms)
    return float(sums @ sums) / squares if squares else 1.0

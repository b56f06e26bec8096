"""The columns behind each part of the gap, and how much of it each explains."""

from collections.abc import Iterator, Mapping

import numpy as np

from orthogon.analysis.mismatch.bins import Binned, deviate
from orthogon.analysis.mismatch.columns import bar
from orthogon.analysis.mismatch.overlap import Overlap
from orthogon.analysis.mismatch.result import Cause, Through
from orthogon.analysis.mismatch.sides import Sides, shares_of
from orthogon.stats.outcomes import Array

_MOST_PLACES, _MOST_RETESTED = 3, 100
_FEWEST_IN_A_BIN = 10
_MORE_COMMON = 1.25


def through_inputs(
    overlap: Overlap, columns: list[Binned], relation: float = 0.0
) -> Iterator[Cause]:
    """What moving each column from its source shares to its target shares costs."""
    sides, prior = overlap.sides, overlap.prior
    losses = sides.losses - relation * sides.is_target
    weights = prior.source + prior.target * sides.is_labelled
    for column in columns:
        means = column.means(losses - losses @ prior.source, weights)
        cost = float(column.sums(prior.target - prior.source) @ means)
        yield _cause(sides, column, cost, "inputs", _more_common(sides, column))


def through_measurement(sides: Sides, shares: Mapping[str, float], cost: float) -> Iterator[Cause]:
    """The columns that changed their meaning, each with its share of the cost."""
    for column in sides.columns:
        if share := shares.get(column.name):
            yield _cause(sides, column, share * cost, "measurement", _more_common(sides, column))


def through_relation(overlap: Overlap) -> Iterator[Cause]:
    """The columns that say where the target does worse than the source on like inputs."""
    sides, (source, target) = overlap.sides, map(shares_of, overlap.weights)
    losses, columns, weights = sides.losses, sides.columns, source + target
    side = sides.is_target.astype(np.intp)
    # A column that has lost its meaning may harm rows at all its values, but in opposite ways.
    slants = [_excess(c, r, weights, side)[0] for r in _residuals(sides) for c in columns]
    for _ in range(min(_MOST_PLACES, len(columns))):
        tests = [_excess(column, losses, weights, side) for column in columns]
        surprises = [surprise for surprise, _ in tests] + slants
        if max(surprises) < bar(sides, 0.03):
            return
        best, slants = int(np.argmax(surprises)) % len(columns), []
        column, excess = columns[best], tests[best][1]
        shares = column.sums(target)
        is_worse = excess > excess @ shares
        elsewhere = max(0.0, excess @ shares_of(shares * ~is_worse))
        yield _cause(sides, column, float(excess @ shares - elsewhere), "relation", is_worse)
        losses = losses - excess[column.codes] * sides.is_target
        clearest = np.argsort([-surprise for surprise, _ in tests])[:_MOST_RETESTED]
        columns = [columns[at] for at in np.sort(clearest)]


def harm_within(sides: Sides, column: Binned) -> float:
    """How surely the target's own rows do worse, the more typical of the target their bin is."""
    before, after = column.sums(sides.source), column.sums(sides.target)
    lean = (after / (before + after))[column.codes]
    if column.cells.dtype.is_numeric():
        lean = column.codes * np.sign(column.codes @ (sides.target - sides.source))
    scores = sides.target * sides.within(lean) * sides.within(sides.losses)
    return float(scores.sum() / np.sqrt(scores @ scores + 1e-30))


def _residuals(sides: Sides) -> list[Array]:
    """The truth less what the answers foretell on each side; none for more than two classes."""
    said, n_classes = sides.outcomes.predictions, len(sides.rows.classes)
    if n_classes > 2:
        return []
    answers = said.values if said.probabilities is None else said.probabilities[:, -1]
    truth, answers = sides.within(sides.rows.truth), sides.within(np.nan_to_num(answers))
    slopes = [
        (w * truth) @ answers / (w @ answers**2 + 1e-300) for w in (sides.source, sides.target)
    ]
    return [truth - np.where(sides.is_target, slopes[1], slopes[0]) * answers]


def _excess(column: Binned, losses: Array, weights: Array, side: Array) -> tuple[float, Array]:
    """The target's extra loss in each bin, and how surely it differs between bins.

    `side` is 0 for the source and 1 for the target, and the `weights` of each add up to 1.
    """
    cells, weighted = column.codes + column.size * side, weights * losses
    rows, masses, squared_masses, totals, squares = (
        np.bincount(cells, each, 2 * column.size).reshape(2, -1)
        for each in (weights > 0, weights, weights * weights, weighted, weighted * losses)
    )
    means = totals / (masses + 1e-300)
    within = np.maximum(squares - means * totals, 0)
    spreads = np.maximum(within / (masses + 1e-300), within.sum(axis=1, keepdims=True))
    variances = (spreads * squared_masses / (masses**2 + 1e-300)).sum(axis=0)
    # In a smaller bin, one wild row would look like a sure change.
    is_shared = rows.min(axis=0) >= _FEWEST_IN_A_BIN
    excess, precisions = (means[1] - means[0]) * is_shared, is_shared / (variances + 1e-30)
    centred = excess - excess @ shares_of(precisions)
    surprise = deviate(float(centred**2 @ precisions), int(is_shared.sum()) - 1)
    if column.cells.dtype.is_numeric():
        surprise = max(surprise, _at_a_threshold(centred[is_shared], precisions[is_shared]))
    return surprise, excess


def _at_a_threshold(centred: Array, precisions: Array) -> float:
    """The deviate of the best single cut, less what trying every cut would give by chance."""
    below = np.cumsum(precisions)[:-1]
    variances = below * (1 - below / precisions.sum()) if len(below) else below
    chi_squares = np.cumsum(centred * precisions)[:-1] ** 2 / np.maximum(variances, 1e-300)
    return deviate(float(chi_squares.max(initial=0) - 2 * np.log(len(below) + 1)), 1)


def _more_common(sides: Sides, column: Binned) -> Array:
    return np.asarray(column.sums(sides.target) > _MORE_COMMON * column.sums(sides.source))


def _cause(sides: Sides, column: Binned, cost: float, through: Through, marks: Array) -> Cause:
    shift = column.shift(sides.source, sides.target)
    return Cause(**vars(shift), explains=cost, through=through, where=column.describe(marks))

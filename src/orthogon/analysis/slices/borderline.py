"""Slices that only say where the classes meet, or which labels are hard.

Month-to-month contracts hold most of a churn model's errors because that is where people churn.
The model knows it, and no work on those rows would bring them to the error of the others. Blurred
pictures also make a model unsure, but blur says nothing of the label. So a slice is borderline if
its columns go with the label, and the model's own answers foretell most of its extra loss.
"""

from math import sqrt

import numpy as np
import polars as pl

from orthogon.analysis.slices.axes import axes_of
from orthogon.analysis.slices.ranking import Slice
from orthogon.stats.outcomes import Array, Outcomes

_BINS, _MOST_CODES = 10, 50
_FORETOLD = 0.5
# The square of the correlation that is called small, and the standard errors that make one sure.
_SMALL, _SURE = 0.01, 4.0


def are_borderline(
    found: list[Slice], frame: pl.DataFrame, outcomes: Outcomes, losses: Array
) -> list[bool]:
    """For each slice of the frame's rows, whether it is borderline."""
    if not found:
        return []
    labels = outcomes.truth if outcomes.n_classes else _deciles(outcomes.truth)
    excess, foretold = (each - each.mean() for each in (losses, _foretold(outcomes, losses)))

    def is_borderline(each: Slice) -> bool:
        if foretold[each.members].sum() < _FORETOLD * excess[each.members].sum():
            return False
        subjects = {condition.cut.subject for condition in each.conditions}
        axes = axes_of(frame.select(dict.fromkeys(c.column for c in each.conditions).keys()))
        return any(_go_together(_deciles(a.values), labels) for a in axes if a.subject in subjects)

    return [is_borderline(each) for each in found]


def _foretold(outcomes: Outcomes, losses: Array) -> Array:
    """Each row's loss, as its probabilities, or else the class or size predicted, foretell it."""
    said = outcomes.predictions
    if said.probabilities is not None:
        doubt = np.nan_to_num(1 - said.probabilities.max(axis=1))
        centred = doubt - doubt.mean()
        # The fitted slope is too flat for an overconfident model, and the ratio for a timid one.
        fitted = centred @ losses / (centred @ centred + 1e-300)
        return np.asarray(doubt * max(fitted, losses.sum() / (doubt.sum() + 1e-300)))
    own = said.values if outcomes.n_classes else _deciles(said.values)
    kinds, size = outcomes.truth if outcomes.n_classes else own, outcomes.n_classes
    means = np.bincount(kinds, losses, size) / np.maximum(np.bincount(kinds, minlength=size), 1)
    return np.asarray(means[own])


def _deciles(values: Array) -> Array:
    """Codes from 0: each value's own if there are few. Missing values have the last."""
    known = np.sort(values[~np.isnan(values)])
    edges = np.unique(known)
    if len(edges) > _MOST_CODES:
        edges = np.unique(known[np.arange(1, _BINS + 1) * (len(known) - 1) // _BINS])
    return np.searchsorted(edges, values)


def _go_together(codes: Array, labels: Array) -> bool:
    """Whether Pearson's chi-square shows a tie between them that is sure, and not tiny."""
    width = labels.max() + 1
    table = np.bincount(codes * width + labels, minlength=(codes.max() + 1) * width)
    table = table.reshape(-1, width)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    due = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(codes)
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    beyond = float(((table - due) ** 2 / due).sum()) - freedom
    return bool(beyond > max(_SMALL * len(codes), _SURE * sqrt(2 * freedom)))

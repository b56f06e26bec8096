"""Single columns that all but settle the label."""

import numpy as np

from orthogon.analysis.audit.case import Case
from orthogon.analysis.audit.sample import ranks
from orthogon.data.splitting.timeline import times_of
from orthogon.stats.outcomes import Array

FEWEST_PAIRS = 20
# The most of the label's variation that a leak leaves over, by the kind of label and column.
_CLASS_LEFT, _NUMBER_LEFT, _LOOKUP_LEFT, _EXACT = 0.1, 0.01, 0.003, 1e-5
_WORTH_A_LOOK = 0.7
_FEW_VALUES = 20
_STANDARD_ERRORS = 4
_BORDER_SHARE, _CLEAR_GAP = 0.02, 0.4


def giveaways(case: Case, lines: Array) -> Array:
    """The columns whose neighbours have the same label, even when they are of different groups."""
    sample, dataset = case.sample, case.dataset
    counts = np.ones_like(sample.is_tied[lines])
    if (groups := case.grouped.groups) is not None:
        counts = np.diff(groups[sample.rows][sample.order[lines]], axis=1) != 0
    pairs = counts.sum(axis=1)
    # Even a perfect column changes class once for each class.
    unavoidable = max(len(np.unique(dataset.truth[sample.rows])) - 1, 0) / sample.worth
    unavoidable *= bool(dataset.classes)
    left = ((sample.apart[lines] * counts).sum(axis=1) - unavoidable) / (pairs - unavoidable).clip(
        1
    )
    looks = (left <= _WORTH_A_LOOK) & ((pairs - unavoidable) * sample.worth >= FEWEST_PAIRS)
    found = [
        line
        for line, rest in zip(lines[looks], left[looks], strict=True)
        if _gives_away(case, line, rest)
    ]
    return np.array(found, int)


def _gives_away(case: Case, line: int, left: float) -> bool:
    sample = case.sample
    is_date = case.dataset.roles.features[sample.names[line]] == "date"
    if is_date and np.isfinite(sample.values[line]).all():
        return False  # Labels that change slowly are a matter for the time check.
    if case.dataset.classes:
        return left <= _CLASS_LEFT
    if not sample.is_number[line]:
        return left <= _LOOKUP_LEFT
    rest = _unexplained(case, line)
    return rest <= _NUMBER_LEFT and rest <= _left_by_the_last_label(case) / 10


def _unexplained(case: Case, line: int) -> float:
    """One less the squared rank correlation with a numeric label, where the column is filled."""
    values, truth = case.sample.values[line], case.dataset.truth[case.sample.rows]
    known = np.isfinite(values)
    if known.sum() < max(len(known) / 3, FEWEST_PAIRS):
        return 1.0
    return 1 - float(np.mean(ranks(values[known]) * ranks(truth[known])) ** 2)


def _left_by_the_last_label(case: Case) -> float:
    """In a slow series, yesterday's value is an honest input that all but gives today's."""
    dataset, rows = case.dataset, case.open_rows
    if not dataset.roles.time:
        return 1.0
    groups = np.zeros(len(rows)) if dataset.groups is None else dataset.groups[rows]
    series = ranks(dataset.truth[rows])[np.lexsort((times_of(dataset, rows), groups))]
    return max(float(np.median(np.diff(series) ** 2)), 10 * _EXACT)


def may_be_the_cause(case: Case, alone: Array, others: Array) -> bool:
    """Whether a measurement, and no other column, bears on the label: then it may well be honest.

    A copy of the label instead shows its few values, a gap between classes, or an exact match.
    """
    sample = case.sample
    luck = _STANDARD_ERRORS / np.sqrt(len(sample.rows) * sample.worth)
    labels = ranks(case.dataset.truth[sample.rows])
    for line in others:
        if (
            sample.apart[line].mean() < 1 - luck
            or np.mean(ranks(sample.values[line]) * labels) ** 2 > luck**2
        ):
            return False
    return all(_is_a_measurement(case, line) for line in alone)


def _is_a_measurement(case: Case, line: int) -> bool:
    sample = case.sample
    ordered = sample.values[line][sample.order[line]]
    if not sample.is_number[line] or np.isnan(ordered).any():
        return False
    if not case.dataset.classes:
        return _unexplained(case, line) > _EXACT
    changes = np.flatnonzero(sample.apart[line])
    reach = max(int(_BORDER_SHARE * len(ordered)), 1)
    around = (
        ordered[(changes + reach).clip(max=len(ordered) - 1)] - ordered[(changes - reach).clip(0)]
    )
    is_gapless = np.median(around) < _CLEAR_GAP * ordered.std()
    return bool(is_gapless and (~sample.is_tied[line]).sum() > _FEW_VALUES)

"""Telling a column that names things, such as patients, from an ordinary category."""

import re
from dataclasses import dataclass

import numpy as np

from orthogon.analysis.audit.sample import Sample, distances, places_of, ranks
from orthogon.data.dataset import Dataset
from orthogon.stats.outcomes import Array

_BEING = re.compile(
    r"(?!.*\b(per|n|num|count|is|has)\b)(.* )?(subject|subj|patient|participant|person|user"
    r"|customer|client|speaker|author|writer|student|player|donor|household|session|account)"
    r"( ?(id|no|nr|nbr|num|number|code|key|name))?"
)
_KEY = re.compile(r"(.* )?(id|uuid|guid|group)")
_FEWEST_BEINGS, _FEWEST_LEVELS, _FEWEST_KEYS = 5, 10, 20
_LARGEST_SHARE, _LARGEST_NAMED_SHARE = 0.25, 0.5
_FEWEST_PAIRS = 15
_SETTLED, _TIED, _MARKED = 0.8, 0.1, 0.3
_SMOOTH = 0.5
_STANDARD_ERRORS = 5
_MOST_TRIED, _MOST_MARKS = 5, 100


@dataclass(frozen=True)
class Lookalike:
    """A column that looks like a group.

    `agreement` is how much of the label's variation is between its values. It `is_certain` if it
    names people, or if it all but settles the label and other columns recognize its values.
    """

    column: str
    agreement: float
    is_certain: bool


def likeliest_group(dataset: Dataset, sample: Sample) -> Lookalike | None:
    """The best candidate. Without a telling name, a column needs far stronger evidence."""
    pairs = sample.is_tied.sum(axis=1)
    levels = np.isfinite(sample.values).sum(axis=1) - pairs
    agreement = 1 - (sample.apart * sample.is_tied).sum(axis=1) / pairs.clip(1)
    words = [_words(name) for name in sample.names]
    is_being = np.array([bool(_BEING.fullmatch(name)) for name in words], bool)
    is_key = np.array([bool(_KEY.fullmatch(name)) for name in words], bool)
    is_named = is_being & (levels >= _FEWEST_BEINGS) | is_key & (levels >= _FEWEST_KEYS)
    is_settled = (agreement >= _SETTLED) & (levels >= _FEWEST_LEVELS)
    lines = np.flatnonzero((is_named | is_settled) & (pairs * sample.worth >= _FEWEST_PAIRS))
    tried = [
        line
        for line in lines[np.lexsort((-agreement[lines], ~is_named[lines]))]
        if _names_things(dataset, sample, line, is_named[line])
    ]
    for line in tried[:_MOST_TRIED]:
        is_marked = _is_marked(dataset, sample, line)
        is_plain = is_marked and bool(is_settled[line])
        is_tied = agreement[line] >= max(_TIED, _luck(pairs[line] * sample.worth))
        if is_plain or (is_named[line] and (is_marked or is_tied)):
            is_certain = is_plain or bool(is_being[line])
            return Lookalike(sample.names[line], max(float(agreement[line]), 0.0), is_certain)
    return None


def _words(name: str) -> str:
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _luck(pairs: float) -> float:
    return float(_STANDARD_ERRORS / np.sqrt(max(pairs, 1e-9)))


def _names_things(dataset: Dataset, sample: Sample, line: int, is_named: bool) -> bool:
    """No value dominates, and near values are not alike, as they would be in a measurement."""
    values = sample.values[line]
    counts = np.unique(values[np.isfinite(values)], return_counts=True)[1]
    if dataset.roles.features.get(sample.names[line]) == "date":
        return False
    if is_named:
        return bool(counts.max() <= _LARGEST_NAMED_SHARE * len(values))
    is_smooth = sample.apart[line][~sample.is_tied[line]].mean() < _SMOOTH
    is_measure = sample.is_number[line] and is_smooth
    return bool(counts.max() <= _LARGEST_SHARE * counts.sum() and not is_measure)


def _is_marked(dataset: Dataset, sample: Sample, line: int) -> bool:
    """Whether another input is alike within each value, beyond what the label explains."""
    order, is_tied = sample.order[line], sample.is_tied[line]
    one, other = order[1:][is_tied], order[:-1][is_tied]
    truth = dataset.truth[sample.rows]
    strata = truth if dataset.classes else np.floor(ranks(truth) * 4)
    # The yardstick is pairs with like labels, so that a feature which tracks the label is no mark.
    alike = np.argsort(strata, kind="stable")
    ones, others = np.concatenate([one, alike[1:]]), np.concatenate([other, alike[:-1]])
    features = places_of(sample, list(dataset.roles.features))
    for mark in features[features != line][:_MOST_MARKS]:
        if _is_same_partition(sample, line, mark):
            continue
        apart, worth = distances(sample.values[mark], sample.is_number[mark], ones, others)
        within, between = apart[: len(one)].mean(), apart[len(one) :].mean()
        if within < between * (1 - max(_MARKED, _luck(len(one) * worth * between))):
            return True
    return False


def _is_same_partition(sample: Sample, line: int, mark: int) -> bool:
    """A code beside its name says nothing more about the category."""
    codes: Array = sample.values[mark][sample.order[line]]
    is_code = np.array_equal(codes[1:] == codes[:-1], sample.is_tied[line])
    is_whole = np.array_equal(codes, np.round(codes))
    return bool(is_code and is_whole and sample.is_tied[mark].sum() == sample.is_tied[line].sum())

"""The error of a typical annotator, of the best, and of their vote, with or without the truth."""

from dataclasses import dataclass, replace

import numpy as np

from orthogon.stats.annotators.votes import Votes, dawid_skene, held_out_misses, minority_shares
from orthogon.stats.estimate import Estimate
from orthogon.stats.intervals import wilson
from orthogon.stats.metrics import get_metric
from orthogon.stats.outcomes import Array, Outcomes, Predictions

_FOLDS = 5
# In choosing the best, everyone starts with this many labels at the typical error.
_PRIOR_LABELS = 20


@dataclass(frozen=True)
class Levels:
    """Error rates of people. `each` is by annotator code, and `chosen` is the best one's code."""

    typical: Estimate
    best: Estimate | None
    team: Estimate | None
    weighted_team: Estimate | None
    each: dict[int, Estimate]
    chosen: int | None


def against_gold(votes: Votes, gold: Array, seed: int = 0) -> Levels:
    """Levels on the items whose class is known; `gold` is -1 for the others.

    >>> votes = Votes(np.array([0, 0, 0, 1, 1, 1]), np.array([0, 0, 1, 1, 1, 1]), None, 2, 2)
    >>> levels = against_gold(votes, np.array([0, 1]))
    >>> round(levels.typical.value, 3), levels.team.value
    (0.167, 0.0)
    """
    known = votes.take(gold[votes.items] >= 0)
    wrong = (known.said != gold[known.items]).astype(float)
    teams = np.flatnonzero((gold >= 0) & (votes.sizes > 1))
    team = weighted = None
    if len(teams):
        team = _share(votes.plurality[teams] != gold[teams])
    if len(teams) and votes.by is not None:
        weighted = _share(dawid_skene(votes).chances[teams].argmax(axis=1) != gold[teams])
    chosen, scored = _best(known, wrong, seed)
    best = _after_choice(wrong[scored]) if len(scored) else None
    each = {code: wilson(*tally) for code, tally in _by_annotator(known, wrong).items()}
    return Levels(_by_item(known, wrong), best, team, weighted, each, chosen)


def by_agreement(votes: Votes, seed: int = 0) -> Levels:
    """Levels read from how people agree, on the items that have two labels or more.

    Each value supposes that people err independently. Its interval reaches up to a figure that
    does not lean on that as far: for a person, how often the others' consensus differs from
    them, and for the best or a team, a typical person's error.
    """
    votes = votes.take(votes.sizes[votes.items] > 1)
    items = np.flatnonzero(votes.sizes)
    if votes.by is None:
        return Levels(disagreement(votes), None, None, None, {}, None)
    consensus = dawid_skene(votes)
    wrong = 1 - consensus.chances[votes.items, votes.said]
    outvoted, n = consensus.of_others != votes.said, len(items)
    typical = _reaching(wilson(wrong.mean() * n, n), wilson(outvoted.mean() * n, n))
    likely, most = _by_annotator(votes, wrong), _by_annotator(votes, outvoted)
    each = {code: _reaching(wilson(*likely[code]), wilson(*most[code])) for code in likely}
    if votes.sizes.max() < 3:
        return Levels(typical, None, None, None, each, None)
    team = _share(1 - consensus.chances[items, votes.plurality[items]])
    chosen, scored = _best(votes, wrong, seed)
    best = None
    if len(scored):
        # An expert looks wrong wherever the consensus is, so the interval reaches down by that.
        best = _reaching(_reaching(_share(wrong[scored]), _share(outvoted[scored])), typical)
        best = replace(best, low=max(best.low - team.value, 0.0))
    # The weighted vote is the consensus itself, which cannot be scored against itself.
    return Levels(typical, best, _reaching(team, typical), None, each, chosen)


def disagreement(votes: Votes) -> Estimate:
    """The Bayes error when an item's label is one person's vote (Ishida et al., 2023).

    With few votes an item that mean is too low and held-out votes are too high, so the interval
    spans both.
    """
    counts = votes.counts[votes.sizes > 1]
    return _reaching(_mean(minority_shares(counts)), _mean(held_out_misses(counts)))


def _best(votes: Votes, wrong: Array, seed: int) -> tuple[int | None, Array]:
    """The best annotator, and the entries of those who were best on the other folds' items."""
    if votes.by is None or votes.by.min() == votes.by.max():
        return None, np.empty(0, int)
    by, prior = votes.by, _PRIOR_LABELS * wrong.mean()

    def choose(counted: Array) -> int:
        labels, misses = np.bincount(by, counted), np.bincount(by, wrong * counted)
        risk = (misses + prior) / (labels + _PRIOR_LABELS)
        return int(np.where(labels, risk, np.inf).argmin())

    fold = (np.random.default_rng(seed).permutation(votes.n_items) % _FOLDS)[votes.items]
    scored = [(fold == held) & (by == choose(fold != held)) for held in range(_FOLDS)]
    return choose(np.ones(len(by))), np.flatnonzero(np.any(scored, axis=0))


def _by_annotator(votes: Votes, wrong: Array) -> dict[int, tuple[float, int]]:
    """Each one's misses and labels."""
    if votes.by is None:
        return {}
    misses, labels = np.bincount(votes.by, wrong).tolist(), np.bincount(votes.by).tolist()
    return {code: (misses[code], n) for code, n in enumerate(labels) if n}


def _after_choice(misses: Array) -> Estimate:
    """Each fold's items help to choose for the others, which can double the variance."""
    half = max(len(misses) // 2, 1)
    return replace(wilson(misses.mean() * half, half), n=len(misses))


def _by_item(votes: Votes, wrong: Array) -> Estimate:
    """A share of labels. Those of one item go wrong together, so the item is the unit."""
    misses = wrong.astype(int)
    items = (np.cumsum(votes.sizes > 0) - 1)[votes.items]
    groups = items if items.max() + 1 < len(items) else None
    outcomes = Outcomes(np.zeros_like(misses), Predictions(misses), 2, groups=groups)
    return get_metric("error").estimate(outcomes) or _share(misses)


def _mean(shares: Array) -> Estimate:
    outcomes = Outcomes(np.zeros(len(shares)), Predictions(shares))
    found = get_metric("mae").estimate(outcomes) if shares.any() else None
    return replace(found, high=min(found.high, 1.0)) if found else _share(shares)


def _share(misses: Array) -> Estimate:
    return wilson(misses.sum(), len(misses))


def _reaching(estimate: Estimate, upper: Estimate) -> Estimate:
    return replace(estimate, high=max(estimate.high, upper.high))

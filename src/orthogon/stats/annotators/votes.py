"""Several people's labels for the same items, and the consensus that they point to."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from orthogon.stats.outcomes import Array, pick

# An annotator is taken to be like the others until this many labels of a class say otherwise.
_PRIOR_LABELS = 3.0
# A class is at most this many times as common among the items as among the labels.
_MOST_OVERLOOKED = 3.0
_MOST_ROUNDS = 100
_SETTLED = 1e-4
_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class Votes:
    """An entry for each label given: to which item, which class, and by whom if that is known.

    Nobody labels an item twice.
    """

    items: Array
    said: Array
    by: Array | None
    n_items: int
    n_classes: int

    def take(self, is_kept: Array) -> Votes:
        if is_kept.all():
            return self
        by = pick(self.by, is_kept)
        return replace(self, items=self.items[is_kept], said=self.said[is_kept], by=by)

    @cached_property
    def sizes(self) -> Array:
        """How many labels each item has."""
        return np.bincount(self.items, minlength=self.n_items)

    @cached_property
    def counts(self) -> Array:
        """Items by classes."""
        cells = self.items * self.n_classes + self.said
        return np.bincount(cells, minlength=self.n_items * self.n_classes).reshape(self.n_items, -1)

    @property
    def plurality(self) -> Array:
        """Each item's most voted class. A tie goes to the first."""
        return np.asarray(self.counts.argmax(axis=1))


@dataclass(frozen=True, eq=False)
class Consensus:
    """The chance of each class for each item, and each entry's consensus without its own vote."""

    chances: Array
    of_others: Array


def dawid_skene(votes: Votes) -> Consensus:
    """Learn who confuses what and what each item is, each from the other (Dawid and Skene, 1979).

    >>> said = np.array([0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1])
    >>> votes = Votes(np.arange(12) // 3, said, np.arange(12) % 3, 4, 2)
    >>> dawid_skene(votes).chances.argmax(axis=1).tolist()
    [0, 1, 0, 1]
    """
    from scipy.sparse import csr_array
    from scipy.special import softmax

    k = votes.n_classes
    by = np.zeros_like(votes.said) if votes.by is None else votes.by
    # Only the pairs of annotator and answer that occur get a row of likelihoods.
    occurs = np.bincount(by * k + votes.said) > 0
    pairs, pair_of = np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[by * k + votes.said]
    given = csr_array((np.ones(len(by)), (votes.items, pair_of)), (votes.n_items, len(pairs)))
    is_voted = votes.sizes > 0
    # Unchecked, a class that hardly anyone names, such as a typo, becomes that of all hard items.
    most = _MOST_OVERLOOKED * (votes.counts.sum(axis=0) + 1e-3) * is_voted.sum() / len(by)
    chances = softmax(np.log(votes.counts + 1e-3), axis=1)
    for _ in range(_MOST_ROUNDS):
        evidence = _log_likelihoods(given.T @ chances, pairs // k, pairs % k)
        odds = given @ evidence + np.log(np.minimum(is_voted @ chances + 1, most))
        odds = np.asfortranarray(odds)  # Sums over a few classes are far quicker by column.
        before, chances = chances, softmax(odds, axis=1)
        if abs(chances - before).mean() * k < _SETTLED:
            break
    parts = [slice(start, start + _AT_ONCE) for start in range(0, len(by), _AT_ONCE)]
    of_others = [(odds[votes.items[at]] - evidence[pair_of[at]]).argmax(axis=1) for at in parts]
    return Consensus(chances, np.concatenate(of_others))


def _log_likelihoods(tally: Array, who: Array, answer: Array) -> Array:
    """For each annotator's answer, its log chance under each true class."""
    k = tally.shape[1]
    pooled, totals = np.eye(k) + 1 / k, np.zeros((who.max() + 1, k))
    np.add.at(pooled, answer, tally)
    np.add.at(totals, who, tally)
    prior = _PRIOR_LABELS * pooled / pooled.sum(axis=0)
    return np.asarray(np.log(tally + prior[answer]) - np.log(totals[who] + _PRIOR_LABELS))


def minority_shares(counts: Array) -> Array:
    """Each item's share of votes outside its top class. Their mean is Ishida's Bayes estimate."""
    return np.asarray(1 - counts.max(axis=1) / counts.sum(axis=1))


def held_out_misses(counts: Array) -> Array:
    """For each item, how often a vote differs from the plurality of the rest, ties drawn by lot.

    >>> held_out_misses(np.array([[3, 0], [2, 1], [1, 1]])).round(2).tolist()
    [0.0, 0.67, 1.0]
    """
    top = counts.max(axis=1)
    is_alone = (counts == top[:, None]).sum(axis=1) == 1
    close_behind = (counts == top[:, None] - 1).sum(axis=1)
    return np.asarray(1 - is_alone * top / (1 + close_behind) / counts.sum(axis=1))

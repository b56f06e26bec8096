"""Which labels can serve as the truth that people are measured against."""

from dataclasses import replace

import numpy as np
import polars as pl

from orthogon.data.annotations import Annotations
from orthogon.data.columns.labels import Classes
from orthogon.data.identity import places
from orthogon.errors import InputError, listing
from orthogon.stats.annotators.votes import dawid_skene
from orthogon.stats.outcomes import Array

# So many close votes, or expected slips, with none that went against the labels is no accident.
_CLOSE_CALLS = 30
_EXPECTED_SLIPS = 10
_ENOUGH_ITEMS = 20
_RENAMED_ITEMS = 3


def gold_codes(annotations: Annotations, ids: pl.Series, labels: pl.Series, where: str) -> Array:
    """Each item's true class, or -1. A class that nobody voted for is one past the last."""
    classes, found = annotations.classes, places(annotations.ids, ids)
    codes = classes.codes(labels)
    is_label = Classes.of([labels]).codes(labels) >= 0
    gold = np.where((found >= 0) & is_label[found], codes[found], -1)
    unvoted = (found >= 0) & is_label[found] & (gold < 0)
    if unvoted.sum() > (gold >= 0).sum():
        raise InputError(
            f"The labels in {where}, such as {labels[int(found[unvoted][0])]!r}, are not those of "
            f"{annotations.name}: {listing(classes.names)}. Name the classes alike."
        )
    # One class under two names: its items are given a class that is never the truth.
    renamed = np.flatnonzero(unvoted & ~np.isin(annotations.votes.plurality, gold))
    if len(renamed) >= max(_RENAMED_ITEMS, unvoted.sum() / 2):
        item = int(renamed[0])
        raise InputError(
            f"{where} calls {labels[int(found[item])]!r} what {annotations.name} calls "
            f"{classes.names[annotations.votes.plurality[item]]!r}, and neither uses the other's "
            "name. Name the classes alike."
        )
    gold[unvoted] = len(classes)
    gold[annotations.votes.sizes == 0] = -1
    _refuse_chance(annotations, gold, where)
    return gold


def independent_of(annotations: Annotations, gold: Array) -> tuple[Annotations, Array | None]:
    """Set aside what labels of unknown origin were made from, as that would score no error.

    If they are the annotators' own vote they are no truth. If they are one annotator's, that
    annotator is left out.
    """
    votes = annotations.votes
    known = votes.take(gold[votes.items] >= 0)
    second, first = np.sort(np.pad(known.counts, ((0, 0), (1, 0))), axis=1)[:, -2:].T
    decided = first > second
    close = decided & (second > 0) & ((first - second) ** 2 <= first + second)
    if close.sum() >= _CLOSE_CALLS and (known.plurality == gold)[decided].all():
        note = "The labels equal these annotators' vote, so they are not taken as the truth."
        return replace(annotations, notes=(*annotations.notes, note)), None
    if known.by is None or votes.by is None:
        return annotations, gold
    slips = np.bincount(known.by, known.said != gold[known.items])
    expected = np.bincount(known.by, 1 - dawid_skene(votes).chances[known.items, known.said])
    authors = np.flatnonzero((slips == 0) & (expected >= _EXPECTED_SLIPS))
    if not len(authors):
        return annotations, gold
    names = listing(annotations.annotators[code] for code in authors)
    notes = (*annotations.notes, f"Left out {names}, whose answers the labels copy.")
    return replace(annotations, votes=votes.take(~np.isin(votes.by, authors)), notes=notes), gold


def _refuse_chance(annotations: Annotations, gold: Array, where: str) -> None:
    """People who agree with each other but not with the truth were labelling other items."""
    votes = annotations.votes.take(gold[annotations.votes.items] >= 0)
    counts = votes.counts[votes.sizes > 1]
    if len(counts) < _ENOUGH_ITEMS:
        return
    shares = votes.counts.sum(axis=0) / len(votes.said)
    sizes = counts.sum(axis=1)
    agree = ((counts * (counts - 1)).sum(axis=1) / (sizes * (sizes - 1))).mean()
    right = (votes.said == gold[votes.items]).mean()
    by_luck, alike_by_luck = np.append(shares, 0)[gold[votes.items]].mean(), shares @ shares
    beyond = agree - alike_by_luck
    if beyond * np.sqrt(len(counts)) > 2 and right - by_luck < beyond / 5:
        raise InputError(
            f"The annotators of {annotations.name} agree with each other, but with {where} hardly "
            "more than chance. Check that its ids name the same items, and its classes alike."
        )

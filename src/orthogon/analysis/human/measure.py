"""Human level from annotations: which truth to measure it against, and which level is the floor."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from orthogon.analysis.finding import Skipped
from orthogon.analysis.human.level import Annotator, HumanLevel
from orthogon.data.annotations import Annotations
from orthogon.data.columns.labels import Classes
from orthogon.data.identity import places
from orthogon.errors import InputError, listing
from orthogon.stats.annotators.levels import Levels, against_gold, by_agreement, disagreement
from orthogon.stats.annotators.votes import Votes, dawid_skene
from orthogon.stats.estimate import Estimate
from orthogon.stats.outcomes import Array

# So many close votes, or expected slips, with none that went against the labels is no accident.
_CLOSE_CALLS = 30
_EXPECTED_SLIPS = 10
_ENOUGH_ITEMS = 20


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
    gold[unvoted] = len(classes)
    gold[~annotations.votes.counts.any(axis=1)] = -1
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


def human_level(annotations: Annotations, gold: Array | None, seed: int = 0) -> HumanLevel:
    """Measure people against `gold` (a class code for each item, or -1), or else each other."""
    votes = annotations.votes
    is_repeated = bool(votes.counts.sum(axis=1).max() > 1)
    if gold is None and not is_repeated:
        raise InputError(
            f"No item of {annotations.name} has two labels, so nothing shows a mistake. "
            "Give the true labels with --gold, or have items labelled more than once."
        )
    levels = by_agreement(votes, seed) if gold is None else against_gold(votes, gold, seed)
    noise = disagreement(votes) if is_repeated else None
    name, floor = _lowest(levels)
    names = annotations.annotators
    each = sorted(levels.each.items(), key=lambda pair: pair[1].high)
    level = HumanLevel(
        typical=levels.typical,
        best=levels.best,
        team=levels.team,
        weighted_team=levels.weighted_team,
        bayes=noise if votes.by is None else floor,
        disagreement=noise,
        floor=floor,
        floor_level=name,
        against_gold=gold is not None,
        best_annotator=None if levels.chosen is None else names[levels.chosen],
        annotators=[Annotator(names[code], error) for code, error in each],
        items=len(np.unique(votes.items)),
        labels=len(votes.items),
        notes=[*annotations.notes, *_strays(annotations, gold)],
        skipped=[],
    )
    return replace(level, skipped=_skipped(level, votes))


def _lowest(levels: Levels) -> tuple[str, Estimate]:
    """The lowest level. One measured on few items must be lowest at its upper end too."""
    names = ("team", "weighted_team", "best", "typical")
    known: dict[str, Estimate] = {n: getattr(levels, n) for n in names if getattr(levels, n)}
    most_items = max(known[name].n for name in known if name != "typical" or len(known) == 1)
    broad = [name for name in known if known[name].n >= most_items / 2]
    least = min(known[name].high for name in broad)
    sound = [name for name in known if name in broad or known[name].high < least]
    name = min(sound, key=lambda name: known[name].value)
    return name, known[name]


def _strays(annotations: Annotations, gold: Array | None) -> Iterator[str]:
    """Labels that may be misspelt, and so count as mistakes that nobody made."""
    given = annotations.votes.counts.sum(axis=0)
    once = [
        name for name, votes in zip(annotations.classes.names, given, strict=True) if votes == 1
    ]
    if once and given.sum() >= _ENOUGH_ITEMS:
        yield f"Given just once, and read as a class of its own: {listing(once)}."
    if gold is not None and (unvoted := int((gold == len(given)).sum())):
        yield f"Items whose true label no annotator ever uses: {unvoted:,}. Check its spelling."


def _skipped(level: HumanLevel, votes: Votes) -> list[Skipped]:
    thin = "needs " + ("two" if level.against_gold else "gold labels, or three") + " labels an item"
    if votes.by is None:
        nameless = "needs to know who gave each label"
        reasons = {"best": nameless, "weighted_team": nameless}
        reasons["team"] = thin if level.against_gold else "needs gold labels"
    else:
        reasons = {"best": "needs more annotators and items", "team": thin}
        reasons["weighted_team"] = thin if level.against_gold else "needs gold labels"
    reasons |= dict.fromkeys(["bayes", "disagreement"], "needs two labels an item")
    return [Skipped(name, why) for name, why in reasons.items() if getattr(level, name) is None]


def _refuse_chance(annotations: Annotations, gold: Array, where: str) -> None:
    """People who agree with each other but not with the truth were labelling other items."""
    votes = annotations.votes.take(gold[annotations.votes.items] >= 0)
    counts = votes.counts[votes.counts.sum(axis=1) > 1]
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

"""Human level from annotations: the levels that they allow, and which is the floor."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from orthogon.analysis.finding import Skipped
from orthogon.data.annotations import Annotations
from orthogon.errors import InputError, listing
from orthogon.stats.annotators.levels import Levels, against_gold, by_agreement, disagreement
from orthogon.stats.annotators.votes import Votes
from orthogon.stats.estimate import Estimate
from orthogon.stats.outcomes import Array

_ENOUGH_LABELS = 20


@dataclass(frozen=True)
class Annotator:
    name: str
    error: Estimate


@dataclass(frozen=True, repr=False)
class HumanLevel:
    """Error rates of people.

    Attributes:
        team: Of the plurality vote; `weighted_team` trusts each annotator as far as they deserve.
        bayes: From vote counts, `disagreement`. From named annotators, `floor`.
        disagreement: The Bayes error of a task whose labels are one person's votes.
        floor: The lowest level, which stands in for Bayes error on the ladder.
        against_gold: Whether true labels were known. If not, shared mistakes go unseen.
    """

    typical: Estimate
    best: Estimate | None
    team: Estimate | None
    weighted_team: Estimate | None
    bayes: Estimate | None
    disagreement: Estimate | None
    floor: Estimate
    floor_level: str
    against_gold: bool
    best_annotator: str | None
    annotators: list[Annotator]
    items: int
    labels: int
    notes: list[str]
    skipped: list[Skipped]


def human_level(annotations: Annotations, gold: Array | None, seed: int = 0) -> HumanLevel:
    """Measure people against `gold` (a class code for each item, or -1), or else each other."""
    votes = annotations.votes
    is_repeated = bool(votes.sizes.max() > 1)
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
        items=int(np.count_nonzero(votes.sizes)),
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
    if once and given.sum() >= _ENOUGH_LABELS:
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

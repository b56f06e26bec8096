"""Whether NA among annotations is a class, or stands where someone gave no label."""

import numpy as np

from orthogon.data.columns.cells import GAPS
from orthogon.data.columns.labels import Classes
from orthogon.stats.annotators.votes import Votes

_LEAST_AGREEMENT = 0.2


def without_abstentions(classes: Classes, votes: Votes) -> tuple[Classes, Votes, list[str]]:
    """The classes and votes that are left, and a note on each word that could be either."""
    is_class, notes = np.ones(len(classes), dtype=bool), []
    for code, name in enumerate(classes.names):
        if name not in (*GAPS, "-") or len(classes) == 1:
            continue
        is_class[code] = _is_agreed_on(votes, code)
        notes.append(
            f"{name!r} is read as a class, since people agree on it. For no label, leave a blank."
            if is_class[code]
            else f"{name!r} is read as no label. If it is a class, give it another name."
        )
    if is_class.all() or not is_class.any():
        return classes, votes, notes
    kept, codes = votes.take(is_class[votes.said]), np.cumsum(is_class) - 1
    classes = Classes(tuple(classes.values[code] for code in np.flatnonzero(is_class)))
    return classes, Votes(kept.items, codes[kept.said], kept.by, kept.n_items, len(classes)), notes


def _is_agreed_on(votes: Votes, code: int) -> bool:
    """People give a class to the same items, at times all of them. Gaps are spread about."""
    given = np.bincount(votes.items[votes.said == code], minlength=votes.n_items)
    sizes = votes.sizes
    if not ((given == sizes) & (sizes > 1)).any():
        return False
    again, by_chance = given @ (given - 1) / (given @ (sizes - 1)), given.sum() / sizes.sum()
    return bool(again - by_chance > _LEAST_AGREEMENT * (1 - by_chance))

"""One sitting of review: the rows on the desk, and what may be written about them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from orthogon.analysis.tags import Mark, TagSummary, tag_summary
from orthogon.data.columns.cells import MISSING
from orthogon.data.columns.labels import class_key
from orthogon.data.dataset import Dataset
from orthogon.errors import InputError, suggestion
from orthogon.project.answers import Answers
from orthogon.project.corrections import label_value
from orthogon.project.eyeball import USUAL_ERRORS, eyeball_lead, find_eyeball, open_eyeball
from orthogon.project.fingerprints import lots, row_keys
from orthogon.project.marks import Markbook
from orthogon.stats.estimate import Estimate
from orthogon.stats.outcomes import Array

TAG_SEPARATOR = ";"
_OTHERS_FOR_EACH_ERROR = 0.25
_FEWEST_OTHERS = 10
_LONGEST_TAG = 80


@dataclass(frozen=True)
class Answer:
    text: str
    is_error: bool
    sureness: float | None


@dataclass(frozen=True, eq=False)
class Desk:
    """Queues of dataset rows to look at, by name, and the model's answers on dev.

    Attributes:
        queues: `dev` always; `people` with annotations; `test` if there is a test set.
        people: For each dataset row, the share of annotators who gave its label.
        eyeball_share: The part of dev that the `dev` queue is drawn from.
    """

    book: Markbook
    dev: Answers
    queues: dict[str, list[int]]
    people: Array | None
    eyeball_share: float
    eyeball_lead: Estimate | None

    @property
    def rows(self) -> list[int]:
        return list(dict.fromkeys(row for queue in self.queues.values() for row in queue))

    def summary(self, marks: dict[int, Mark]) -> TagSummary:
        return _summary(self.book, self.dev, marks, self.eyeball_lead)

    def answer(self, row: int) -> Answer | None:
        """What the model said of a row, if that is in dev."""
        place, said = int(np.searchsorted(self.dev.rows, row)), self.dev.said
        if place == len(self.dev.rows) or self.dev.rows[place] != row:
            return None
        classes, value = self.book.dataset.classes, said.values[place]
        sureness = None if said.probabilities is None else float(said.probabilities[place, value])
        text = classes[value] if classes else f"{value:.6g}"
        return Answer(text, bool(self.dev.is_error[place]), sureness)


def open_desk(
    book: Markbook, dev: Answers, people: Array | None, errors: int | None, draw: int | None
) -> Desk:
    """Lay out errors from the eyeball, some rows that were got right, and a sample of test."""
    eyeball, wanted = open_eyeball(book, dev, errors, draw), errors or USUAL_ERRORS
    seed, marked = eyeball.seed, list(book.marks())
    inside = np.flatnonzero(lots(dev.group_keys, seed) <= eyeball.widest_share)
    inside = _in_lot_order(inside, dev.keys[inside], seed)
    wrong = inside[dev.is_error[inside]][:wanted]
    others = max(int(len(wrong) * _OTHERS_FOR_EACH_ERROR), _FEWEST_OTHERS)
    right = inside[~dev.is_error[inside]][:others]
    shown = np.union1d(np.concatenate([wrong, right]), np.flatnonzero(np.isin(dev.rows, marked)))
    # Lots put the few right rows first, so another draw mixes them in.
    shown = _in_lot_order(shown, dev.keys[shown], -1 - seed)
    queues = {"dev": dev.rows[shown].tolist()}
    if people is not None:
        is_easy = people[dev.rows] > 0.5
        book.keep_easy(dev.keys[is_easy])
        queues["people"] = dev.rows[shown[dev.is_error[shown] & is_easy[shown]]].tolist()
    if len(test := book.dataset.rows("test")):
        # Drawn without a look at the model, so that the sample gives none of its errors away.
        test = _in_lot_order(test, row_keys(book.dataset, test), seed)
        queues["test"] = test[(np.arange(len(test)) < wanted) | np.isin(test, marked)].tolist()
    return Desk(book, dev, queues, people, eyeball.widest_share, eyeball_lead(eyeball, dev))


def latest_summary(book: Markbook, dev: Answers) -> TagSummary:
    """The review so far, read against these answers."""
    eyeball = find_eyeball(book)
    return _summary(book, dev, book.marks(), eyeball_lead(eyeball, dev) if eyeball else None)


def _summary(
    book: Markbook, dev: Answers, marks: dict[int, Mark], lead: Estimate | None
) -> TagSummary:
    # The errors that people get right have a list of their own, so they are reviewed more.
    easy = book.easy_keys()
    strata = np.isin(dev.keys, easy).astype(int) if len(easy) else None
    return replace(tag_summary(dev.dataset, dev.rows, dev.said, marks, strata), eyeball_lead=lead)


def _in_lot_order(rows: Array, keys: Array, seed: int) -> Array:
    return rows[np.argsort(lots(keys, seed))]


def checked_mark(
    dataset: Dataset, row: int, tags: Iterable[str], note: str, corrected: str | None
) -> Mark:
    """A mark with tidy tags, and a correction that is a real label and not the given one."""
    parts = (" ".join(part.split()) for tag in tags for part in tag.split(TAG_SEPARATOR))
    tidy = list(dict.fromkeys(filter(None, parts)))
    if any(len(tag) > _LONGEST_TAG for tag in tidy):
        raise InputError(f"A tag has over {_LONGEST_TAG} characters. Put the detail in the note.")
    if corrected is None or not corrected.strip():
        return Mark(tidy, note.strip())
    value = label_value(dataset, corrected)
    if value is None and corrected.strip() in MISSING:
        return Mark(tidy, note.strip())
    if value is None:
        hint = suggestion(corrected, dataset.classes) if dataset.classes else "Write a number."
        raise InputError(f"{corrected!r} is not a label of {dataset.name}. {hint}")
    name = dataset.classes[int(value)] if dataset.classes else class_key(value)
    return Mark(tidy, note.strip(), None if value == dataset.truth[row] else name)

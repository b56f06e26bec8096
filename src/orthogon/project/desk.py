"""One sitting of review: the rows on the desk, and what may be written about them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import isfinite

import numpy as np

from orthogon.analysis.tags import Mark, TagSummary, misses, tag_summary
from orthogon.data.columns.labels import Classes, class_key, is_number
from orthogon.data.dataset import Dataset
from orthogon.errors import InputError, suggestion
from orthogon.project.eyeball import USUAL_ERRORS, eyeball_lead, lots, open_eyeball
from orthogon.project.marks import Markbook
from orthogon.stats.estimate import Estimate
from orthogon.stats.outcomes import Array, Predictions

TAG_SEPARATOR = ";"
_OTHERS_FOR_EACH_ERROR = 0.25
_FEWEST_OTHERS = 10
_LONGEST_TAG = 80


@dataclass(frozen=True, eq=False)
class Desk:
    """Queues of dataset rows to look at, by name, and the model's answers for the `dev` rows.

    Attributes:
        queues: `dev` always; `people` with annotations; `test` if there is a test set.
        people: For each dataset row, the share of annotators who gave its label.
        eyeball_share: The part of dev that the `dev` queue is drawn from.
    """

    book: Markbook
    dev: Array
    said: Predictions
    is_error: Array
    queues: dict[str, list[int]]
    people: Array | None
    eyeball_share: float
    eyeball_lead: Estimate | None

    @property
    def rows(self) -> list[int]:
        return list(dict.fromkeys(row for queue in self.queues.values() for row in queue))

    def summary(self, marks: dict[int, Mark]) -> TagSummary:
        strata = None if self.people is None else (self.people[self.dev] > 0.5).astype(int)
        found = tag_summary(self.book.dataset, self.dev, self.said, marks, strata)
        return replace(found, eyeball_lead=self.eyeball_lead)

    def answer(self, row: int) -> tuple[str, bool] | None:
        """What the model said of a dev row, and whether that is an error. None for other rows."""
        place = int(np.searchsorted(self.dev, row))
        if place == len(self.dev) or self.dev[place] != row:
            return None
        classes, value = self.book.dataset.classes, self.said.values[place]
        return classes[value] if classes else f"{value:.6g}", bool(self.is_error[place])


def open_desk(
    book: Markbook,
    dev: Array,
    said: Predictions,
    people: Array | None = None,
    errors: int | None = None,
    draw: int | None = None,
) -> Desk:
    """Lay out errors from the eyeball, some rows that were got right, and a sample of test."""
    dataset, wanted = book.dataset, errors or USUAL_ERRORS
    is_error = misses(dataset.outcomes(dev, said)) > 0
    eyeball = open_eyeball(book, dev, said, is_error, errors, draw)
    seed = eyeball.seed
    order = np.argsort(lots(dataset, dev, seed))
    order = order[lots(dataset, dev, seed, by_group=True)[order] <= eyeball.widest_share]
    wrong = order[is_error[order]][:wanted]
    right = order[~is_error[order]][: max(int(len(wrong) * _OTHERS_FOR_EACH_ERROR), _FEWEST_OTHERS)]
    marked = list(book.marks())
    shown = np.union1d(np.concatenate([wrong, right]), np.flatnonzero(np.isin(dev, marked)))
    # Lots put the few right rows first, so another draw mixes them in.
    shown = shown[np.argsort(lots(dataset, dev, -1 - seed)[shown])]
    queues = {"dev": dev[shown].tolist()}
    if people is not None:
        queues["people"] = dev[shown[is_error[shown] & (people[dev[shown]] > 0.5)]].tolist()
    if len(test := dataset.rows("test")):
        # Drawn without a look at the model, so that the sample gives none of its errors away.
        test = test[np.argsort(lots(dataset, test, seed))]
        queues["test"] = test[(np.arange(len(test)) < wanted) | np.isin(test, marked)].tolist()
    lead = eyeball_lead(eyeball, dataset, dev, said)
    return Desk(book, dev, said, is_error, queues, people, eyeball.widest_share, lead)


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
    if value is None:
        hint = suggestion(corrected, dataset.classes) if dataset.classes else "Write a number."
        raise InputError(f"{corrected!r} is not a label of {dataset.name}. {hint}")
    name = dataset.classes[int(value)] if dataset.classes else class_key(value)
    return Mark(tidy, note.strip(), None if value == dataset.truth[row] else name)


def label_value(dataset: Dataset, written: str) -> float | None:
    """A label as `dataset.truth` would hold it, if it can."""
    if dataset.classes:
        code = Classes(dataset.class_values).code(written)
        return code if code >= 0 else None
    return float(written) if is_number(class_key(written)) and isfinite(float(written)) else None

"""The label and the model's answers, from columns to arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from orthogon.data import limits
from orthogon.data.columns.cells import GAPS, numbers, single_values
from orthogon.data.columns.chances import (
    class_columns,
    from_class_columns,
    from_probability,
    most_probable,
)
from orthogon.data.columns.labels import (
    Classes,
    are_bits,
    class_key,
    is_number,
    opposite,
    spellings,
)
from orthogon.data.columns.tasks import are_whole, if_numbers, infer_task, task_of
from orthogon.data.roles import Reading, Roles, Task
from orthogon.errors import InputError, listing, suggestion
from orthogon.stats.outcomes import Array, Predictions

_ENOUGH_ROWS = 20
_TASKS = ("classification", "regression")


@dataclass(frozen=True, eq=False)
class Answers:
    """What was true and what the model said, for every row of a table."""

    task: Task
    truth: Array
    predictions: Predictions | None = None
    classes: Classes = Classes(())  # noqa: RUF009
    positive: int | None = None
    probabilities: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def known(self) -> Array:
        known: Array = self.truth >= 0 if self.task == "classification" else ~np.isnan(self.truth)
        return known


def read_answers(frame: pl.DataFrame, roles: Roles, columns: Reading, where: str) -> Answers:
    """Infer the task, and read the label, prediction and probability columns for it."""
    nothing = pl.Series("label", dtype=pl.String)
    label = single_values(frame[roles.label], where) if roles.label else nothing.clear(frame.height)
    said = single_values(frame[roles.prediction], where) if roles.prediction else nothing
    named = {} if roles.probabilities else class_columns(frame, roles, label, where)
    task = columns.get("task")
    if task is not None and task not in _TASKS:
        raise InputError(f"There is no task {task!r}. {suggestion(str(task), _TASKS)}")
    notes: tuple[str, ...] = ()
    wanted = task_of(columns.get("metric"))
    has_amounts = wanted == "regression" and roles.prediction is not None
    if task is None and (roles.probabilities or (named and not has_amounts)):
        task = "classification"
    if task is None:
        task, notes = infer_task(label if roles.label else said, said, where, wanted)
    if task == "classification":
        return _classified(frame, roles, label, said, named, columns.get("positive"), where, notes)
    if roles.probabilities:
        raise InputError("--probability is for two classes, not for regression. Leave it out.")
    values = numbers(said, where)
    predictions = None if np.isnan(values).all() else Predictions(values)
    return Answers(task, numbers(label, where), predictions, notes=notes)


def _classified(
    frame: pl.DataFrame,
    roles: Roles,
    label: pl.Series,
    said: pl.Series,
    named: Mapping[str, str],
    positive: object,
    where: str,
    notes: tuple[str, ...],
) -> Answers:
    fix = "Check --label, or give --task regression."
    ways = spellings(label)
    limits.within(len(ways), limits.MOST_CLASSES, "classes", where, fix)
    classes = Classes.spelled(ways)
    probability = roles.probabilities[0] if roles.probabilities else None
    if said.count() and _are_scores(said, classes, where):
        probability = _as_probability(said, classes, probability, positive, where)
        notes += (f"{said.name!r} holds fractions, and is read as the positive class's chance.",)
        said = said.clear()
    limits.within(said.n_unique(), limits.MOST_CLASSES, "classes", where, "Check --prediction.")
    classes = _shared_classes(classes, said, named, where)
    truth = classes.codes(label)
    values = classes.codes(said) if said.count() else np.broadcast_to(-1, len(truth))
    code = classes.positive(positive, truth)
    chances = None
    if probability:
        known = positive is not None or classes.says_yes is not None
        chances = from_probability(frame[probability], classes, code, known, (truth, values), where)
    elif named:
        chances = from_class_columns(frame, named, classes, where)
    if chances is not None and np.isnan(chances[0, 0]) and np.isnan(chances[:, 0]).all():
        chances = None
    if chances is not None:
        best = most_probable(chances, code)
        values = np.where(values >= 0, values, best) if said.count() else best
    predictions = Predictions(values, chances) if (values >= 0).any() else None
    notes += _merged(ways, classes)
    used = (probability,) if probability else tuple(named)
    return Answers("classification", truth, predictions, classes, code, used, notes)


def _are_scores(said: pl.Series, classes: Classes, where: str) -> bool:
    values = None if are_bits(said) else if_numbers(said, where)
    if values is None or are_whole(values):
        return False
    return any(
        classes.code(value) < 0 for value in said.drop_nulls().unique().head(len(classes) + 1)
    )


def _as_probability(
    said: pl.Series, classes: Classes, probability: str | None, positive: object, where: str
) -> str:
    start = f"Column {said.name!r} of {where} holds fractions, which are not classes."
    if len(classes) > 2 or probability not in (None, said.name):
        raise InputError(f"{start} Give the predicted class there, or give --task regression.")
    if (
        len(classes)
        and positive is None
        and classes.says_yes is None
        and opposite(next(iter(classes.keys), "")) is None
    ):
        raise InputError(f"{start} If they are the chance of one class, name it with --positive.")
    return said.name


def _shared_classes(
    classes: Classes, said: pl.Series, named: Mapping[str, str], where: str
) -> Classes:
    """The label's classes, those that only the model knows, and yes if all is no."""
    # An NA that no label shares is how R writes a missing prediction.
    answers = [
        value
        for value in Classes.of([said]).values
        if value not in GAPS or classes.code(value) >= 0
    ]
    if _coded_otherwise(classes, answers, said.count()):
        raise InputError(
            f"In {where}, the predictions are {listing(answers)} but the labels are "
            f"{listing(classes.names)}. Name the classes the same way in both."
        )
    classes = classes.adding([*answers, *named.values()])
    if len(classes) == 1:
        other = opposite(class_key(classes.values[0]))
        return classes.adding([other] if other else [])
    return classes


def _coded_otherwise(classes: Classes, answers: Sequence[object], rows: int) -> bool:
    """Whether predictions use other names than the labels: 0 and 1 for 1 and 2, or percentages."""
    new = [value for value in answers if classes.code(value) < 0]
    if len(classes) < 2 or not new:
        return False
    if len(new) == len(answers):
        return len(new) > 1 or rows >= _ENOUGH_ROWS
    if rows < _ENOUGH_ROWS or not all(map(is_number, [*classes.keys, *map(class_key, answers)])):
        return False
    given, said = ([float(class_key(v)) for v in values] for values in (classes.values, answers))
    if len(given) == 2:
        return len(said) == 2 or len(new) > 5
    return any([value + step for value in given] == said for step in (-1, 1))


def _merged(ways: Sequence[object], classes: Classes) -> tuple[str, ...]:
    """A note on each class that is spelled in several ways."""
    by_class: dict[int, list[object]] = {}
    for value in ways:
        by_class.setdefault(classes.code(value), []).append(value)
    several = [same for code, same in by_class.items() if code >= 0 and len(same) > 1]
    return tuple(f"{listing(same)} are read as one class." for same in several[:3])

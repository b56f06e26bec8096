"""What each kind of error costs: a tag's share of the errors reviewed caps what fixing it gains."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from orthogon.analysis.examples import Example, examples
from orthogon.data.columns.labels import class_key
from orthogon.data.dataset import Dataset
from orthogon.stats.estimate import Estimate
from orthogon.stats.intervals import wilson
from orthogon.stats.metrics import Metric, get_metric
from orthogon.stats.outcomes import Array, Outcomes, Predictions, pick
from orthogon.stats.scale import Scale

WRONG_LABEL = "(wrong label)"
# A number is never exactly right, so its errors are the rows with the largest residuals.
_WORST_SHARE = 0.1
_EXAMPLES = 4


@dataclass(frozen=True)
class Mark:
    """What a reviewer made of a row. Even an empty one says that the row was looked at."""

    tags: list[str] = field(default_factory=list)
    note: str = ""
    corrected: str | None = None


@dataclass(frozen=True)
class Ceiling:
    """A tag, its share of the errors, the most that fixing it could gain, and some of its rows."""

    tag: str
    rows: int
    share: Estimate
    ceiling: Estimate
    examples: list[Example]


@dataclass(frozen=True)
class TagSummary:
    """The reviewed rows, read against the labels as they were given.

    Attributes:
        error: The part of dev error that tags divide up.
        on_right_labels: Dev error if all labels were checked as the reviewed ones were.
        eyeball_lead: How much more the eyeball rows gained than the rest, since the first review.
    """

    scale: Scale = field(metadata={"json": "omit"})
    error: Estimate | None
    errors_reviewed: int
    others_reviewed: int
    ceilings: list[Ceiling]
    on_right_labels: Estimate | None
    eyeball_lead: Estimate | None = None


def additive_metric(dataset: Dataset) -> Metric:
    """The metric in which errors add up, so that a share of them is a share of it."""
    return get_metric("error" if dataset.classes else "mae")


def misses(outcomes: Outcomes) -> Array:
    """Each row's loss if it counts as an error, and else 0."""
    if outcomes.n_classes:
        return np.asarray(outcomes.truth != outcomes.predictions.values, float)
    residuals = abs(outcomes.truth - outcomes.predictions.values)
    return np.where(residuals >= np.quantile(residuals, 1 - _WORST_SHARE), residuals, 0.0)


def tag_summary(
    dataset: Dataset,
    rows: Array,
    predictions: Predictions,
    marks: Mapping[int, Mark],
    strata: Array | None = None,
) -> TagSummary:
    """The ceiling of each tag, given predictions for `rows` and marks by dataset row.

    `strata` (a code for each of `rows`) names parts that were reviewed at different rates. Each
    then stands for its own errors alone.
    """
    outcomes, metric = dataset.outcomes(rows, predictions), additive_metric(dataset)
    losses, is_seen = misses(outcomes), np.isin(rows, list(marks))
    mass = losses * (1.0 if outcomes.weights is None else outcomes.weights)
    seen, others = np.flatnonzero(is_seen & (mass > 0)), np.flatnonzero(is_seen & (losses == 0))
    stands_for, covered = _representing(mass, seen, strata)
    lost = Predictions(losses.astype(int) if dataset.classes else losses)
    error = metric.estimate(replace(outcomes, truth=np.zeros_like(lost.values), predictions=lost))
    if error is None or not len(seen):
        return TagSummary(metric.scale, error, 0, len(others), [], None)

    def share(flags: Array) -> Estimate:
        return _share(flags, stands_for, pick(outcomes.units, seen))

    said = predictions.values[seen]
    is_mended = _mended(dataset, said, [marks[row] for row in rows[seen]])
    flags = _flags([marks[row] for row in rows[seen]])
    ceilings = []
    for tag, has in (flags | ({WRONG_LABEL: is_mended} if is_mended.any() else {})).items():
        shown = examples(dataset, rows[seen[has]][:_EXAMPLES], said[has][:_EXAMPLES])
        part = share(has)
        ceilings.append(
            Ceiling(tag, int(has.sum()), part, _times(part, error.scaled(covered)), shown)
        )
    ceilings.sort(key=lambda each: (-each.ceiling.value, each.tag))
    is_broken = np.array([marks[row].corrected is not None for row in rows[others]], bool)
    relabelled = None
    if dataset.classes and (is_mended.any() or is_broken.any()):
        broken = _share(is_broken, pick(outcomes.weights, others), pick(outcomes.units, others))
        relabelled = _on_right_labels(error, share(is_mended), broken)
    return TagSummary(metric.scale, error, len(seen), len(others), ceilings, relabelled)


def _representing(mass: Array, seen: Array, strata: Array | None) -> tuple[Array, float]:
    """The error that each reviewed row stands for, and the share of all error that is covered."""
    if strata is None or not len(seen):
        return mass[seen], 1.0
    whole, reviewed = np.bincount(strata, mass), np.bincount(strata[seen], mass[seen])
    stands_for = mass[seen] * whole[strata[seen]] / reviewed[strata[seen]]
    return stands_for, float(stands_for.sum() / mass.sum())


def _flags(marks: list[Mark]) -> dict[str, Array]:
    """Which marks have each tag. It is spelled as freely as a class, and named as most often."""
    names: dict[str, str] = {}
    for tag, _ in Counter(tag for mark in marks for tag in mark.tags).most_common():
        names.setdefault(class_key(tag), tag)
    tagged = [set(map(class_key, mark.tags)) for mark in marks]
    return {tag: np.array([key in tags for tags in tagged]) for key, tag in names.items()}


def _mended(dataset: Dataset, said: Array, marks: list[Mark]) -> Array:
    """The errors whose label was corrected to what the model said."""
    if not dataset.classes:
        return np.zeros(len(marks), bool)
    return np.array([m.corrected == dataset.classes[c] for m, c in zip(marks, said, strict=True)])


def _share(flags: Array, weights: Array | None, groups: Array | None) -> Estimate:
    outcomes = Outcomes(
        np.zeros(len(flags), int), Predictions(flags.astype(int)), 2, None, weights, groups
    )
    found = get_metric("error").estimate(outcomes)
    return found or replace(wilson(0, 0), value=0.0)


def _times(share: Estimate, error: Estimate) -> Estimate:
    """A product, with the reach of each factor's interval combined on the scale of ratios."""
    value = share.value * error.value
    down = np.hypot(*(np.log(e.value / max(e.low, 1e-12 * e.value)) for e in (share, error)))
    up = np.hypot(*(np.log(e.high / e.value) for e in (share, error)))
    high = min(float(value * np.exp(up)), error.high)
    return Estimate(value, float(value * np.exp(-down)), high, share.n)


def _on_right_labels(error: Estimate, mended: Estimate, broken: Estimate) -> Estimate:
    """Errors that stay errors, plus hits that were only hits on a wrong label."""
    e, f, b = error.value, mended.value, broken.value
    spread = error.scaled(1 - f - b).minus(mended.scaled(e)).minus(broken.scaled(e - 1))
    found = spread.shifted(e * (1 - f) + (1 - e) * b - spread.value)
    return replace(found, low=max(found.low, 0.0), high=min(found.high, 1.0))

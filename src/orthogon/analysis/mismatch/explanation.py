"""The gap between two sets of rows, divided into its parts and traced to columns."""

from dataclasses import replace

import numpy as np
import polars as pl

from orthogon.analysis.finding import Skipped
from orthogon.analysis.mismatch.bins import Binned
from orthogon.analysis.mismatch.blame import (
    harm_within,
    through_inputs,
    through_measurement,
    through_relation,
)
from orthogon.analysis.mismatch.columns import drifted, relevant, remeasured, roots
from orthogon.analysis.mismatch.content import wording
from orthogon.analysis.mismatch.overlap import Overlap
from orthogon.analysis.mismatch.parts import is_all_inputs, matters, parts_of
from orthogon.analysis.mismatch.prior import prior_of
from orthogon.analysis.mismatch.result import Cause, Ends, Mismatch, Parts, Shift
from orthogon.analysis.mismatch.sides import Sides, has_label
from orthogon.data.dataset import Dataset
from orthogon.data.media import media_columns
from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import Metric, SumMetric
from orthogon.stats.metrics import default_metric
from orthogon.stats.outcomes import Array

FEWEST_ROWS = 10

_MOST_LISTED = 10
_LEAST_SHARE, _LEAST_OF_RELATION = 0.03, 0.25
_NO_LABELS = Skipped(
    "gap", "The target has no labels. Label 100 or more of its rows to measure it."
)
_NO_CLASSES = Skipped("class_prior", "A regression has no classes.")
_NO_INPUTS = Skipped("relation", "Telling inputs from relation needs the input columns.")
_NO_OVERLAP = Skipped(
    "relation",
    "Too few source rows resemble the target to tell changed inputs from a changed relation.",
)
_NEW_CONTENT = Skipped(
    "relation",
    "The target's text, images or sound differ from the source's, and the cost of that cannot be "
    "told from a changed relation. Have some target labels checked to rule that out.",
)
_NO_FORECAST = Skipped("expected_gap", "Too few source rows resemble the target to stand for it.")


def divisible(metric: Metric, dataset: Dataset) -> SumMetric:
    """The metric itself, or error or RMSE in place of a user's own."""
    found = metric if isinstance(metric, SumMetric) else default_metric(len(dataset.classes))
    assert isinstance(found, SumMetric)
    return found


def explain_mismatch(
    dataset: Dataset,
    source: Array,
    target: Array,
    metric: Metric,
    seed: int = 0,
    ends: Ends | None = None,
) -> Mismatch | None:
    """Divide the gap between these rows, by the predictions that the dataset holds.

    The model must not have been trained on either. None means that a side has too few
    predictions, or that the metric is undefined on it. `ends` are the `divisible` metric on each
    side, if it is known from more rows than these.

    >>> from orthogon.data.load import load
    >>> labels = ["cat"] * 180 + ["dog"] * 20 + ["cat"] * 100 + ["dog"] * 100
    >>> dataset = load({"label": labels, "prediction": ["cat"] * 400})
    >>> found = explain_mismatch(dataset, np.arange(200), np.arange(200, 400), default_metric(2))
    >>> round(found.gap.value, 3), round(found.parts.class_prior.value, 3)
    (0.4, 0.4)
    """
    metric = divisible(metric, dataset)
    usable = dataset.predicted & (True if dataset.weights is None else dataset.weights > 0)
    known = usable & has_label(dataset)
    is_labelled = known[target].sum() >= FEWEST_ROWS
    source, target = source[known[source]], target[(known if is_labelled else usable)[target]]
    if min(len(source), len(target)) < FEWEST_ROWS:
        return None
    assert dataset.predictions is not None
    said = dataset.predictions

    def measured(rows: Array) -> Estimate | None:
        return metric.estimate(dataset.outcomes(rows, said.take(rows)), seed)

    before = ends[0] if ends else measured(source)
    after = (ends[1] if ends else measured(target)) if is_labelled else None
    sides = Sides.drawn(dataset, source, target, metric, seed)
    if before is None or (is_labelled and after is None) or not np.isfinite(sides.losses).all():
        return None
    return _explained(sides, before, after)


def _explained(sides: Sides, before: Estimate, after: Estimate | None) -> Mismatch:
    scale, prior = sides.metric.scale, prior_of(sides)
    gap = after and after.minus(before).scaled(scale.sign)
    moved, bearing = drifted(sides, prior), relevant(sides, sides.columns)
    overlap = Overlap.of(sides, prior, bearing)
    kinds = sides.rows.roles.features
    texts = [wording(n, each) for n, each in overlap.new_content.items() if kinds[n] == "text"]
    suspects = [*(column for column in moved if column in bearing), *texts]
    if gap:
        parts, causes, skipped = _measured(overlap, gap, suspects)
        expected = None
    else:
        forecast = overlap.forecast()
        parts, expected = Parts(), sides.estimate(forecast) if forecast else None
        causes = list(through_inputs(overlap, roots(sides, prior, suspects)))
        skipped = [_NO_LABELS] if expected else [_NO_LABELS, _NO_FORECAST]
    causes = _ranked(causes, gap or expected)
    if gap and parts.inputs is None:
        # Any column that tells the sides apart seems to explain the gap, so ask for more.
        harms = {column.name: harm_within(sides, column) for column in suspects}
        causes.sort(key=lambda cause: -harms[cause.column] * (harms[cause.column] > 2))
    blamed = {cause.column for cause in causes}
    others = [column for column in moved if column.name not in blamed]
    others.sort(key=lambda column: -column.distance(sides.source, sides.target))
    return Mismatch(
        metric=scale.name,
        scale=scale,
        source=before,
        target=after,
        gap=gap,
        expected_gap=expected,
        parts=parts,
        overlap=overlap.share if sides.rows.roles.features else None,
        columns=causes,
        drifted=[column.shift(sides.source, sides.target) for column in others[:_MOST_LISTED]],
        classes=_class_shares(sides),
        nearest=_nearest(overlap) if suspects or not overlap.is_enough else [],
        skipped=skipped,
    )


def _measured(
    overlap: Overlap, gap: Estimate, suspects: list[Binned]
) -> tuple[Parts, list[Cause], list[Skipped]]:
    sides, prior = overlap.sides, overlap.prior
    has_inputs = bool(sides.rows.roles.features)
    relation = overlap.relation() if has_inputs and overlap.is_enough else None
    changed = remeasured(sides, prior, suspects) if gap.low > 0 else {}
    parts = parts_of(sides, gap, prior, relation, bool(changed))
    skipped = [] if sides.rows.classes else [_NO_CLASSES]
    lack = _NO_OVERLAP if has_inputs else _NO_INPUTS
    if relation and overlap.new_content and not is_all_inputs(parts):
        parts, lack = Parts(parts.class_prior), _NEW_CONTENT
    if parts.inputs is None:
        return parts, list(through_inputs(overlap, suspects)), [*skipped, lack]
    causes = list(through_measurement(sides, changed, parts.inputs.value))
    if matters(parts.inputs, parts):
        others = [column for column in roots(sides, prior, suspects) if column.name not in changed]
        causes += through_inputs(overlap, others, relation.value if relation else 0.0)
    if relation and not changed and matters(parts.relation, parts):
        # Labels that changed everywhere still hurt a little more where the model was right.
        least = _LEAST_OF_RELATION * relation.value
        causes += [cause for cause in through_relation(overlap) if cause.explains >= least]
    return parts, causes, skipped


def _ranked(causes: list[Cause], gap: Estimate | None) -> list[Cause]:
    """One entry a column, most to blame first, and none unless there surely is a loss."""
    if gap is None or gap.low <= 0:
        return []
    merged: dict[str, Cause] = {}
    for cause in sorted(causes, key=lambda cause: -cause.explains):
        first = merged.setdefault(cause.column, cause)
        if first is not cause:
            merged[cause.column] = replace(first, explains=first.explains + cause.explains)
    large = [cause for cause in merged.values() if cause.explains >= _LEAST_SHARE * gap.value]
    return sorted(large, key=lambda cause: -cause.explains)[:_MOST_LISTED]


def _class_shares(sides: Sides) -> Shift | None:
    rows = sides.rows
    if not rows.classes or not sides.is_labelled:
        return None
    names = pl.Series(rows.roles.label or "label", rows.classes).gather(rows.truth)
    return Binned.of(names).shift(sides.source, sides.target)


def _nearest(overlap: Overlap) -> list[object]:
    source = np.flatnonzero(~overlap.sides.is_target)
    order = np.argsort(-overlap.chances[source], kind="stable")
    rows = overlap.sides.rows
    # Nobody can find a file by its place in the listing of a folder.
    files = [] if rows.roles.id else list(media_columns(rows))
    names = rows.frame[files[0]] if files else rows.ids
    return list(names.gather(source[order[:_MOST_LISTED]]))

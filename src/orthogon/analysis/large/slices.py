"""Slices that a sample showed, measured again on all the dev rows."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from math import inf, isfinite
from zoneinfo import ZoneInfo

import narwhals as nw
import numpy as np
import polars as pl

from orthogon.analysis.confusions import confusion_metric, costly_confusions
from orthogon.analysis.slices import Slice, WeakSpots
from orthogon.analysis.slices.axes import Condition, Cut, moment_of
from orthogon.data.columns.features import cleaned
from orthogon.data.dataset import Dataset
from orthogon.data.engines.census import SPLIT, Census, Part, code_of, named
from orthogon.data.engines.native import among, number
from orthogon.data.engines.tally import Tally, tally
from orthogon.stats.estimate import Estimate
from orthogon.stats.metrics import Metric, get_metric
from orthogon.stats.outcomes import Array, Predictions


def confirmed(
    census: Census, sample: Dataset, rows: Array, spots: WeakSpots, metric: Metric
) -> tuple[WeakSpots, list[str]]:
    """What holds on all dev rows of the spots that these rows of the sample showed, and notes."""
    metric = metric if metric.scale == spots.scale else get_metric(spots.metric)
    part = next((each for each in census.parts if each.split in ("", "dev")), None)
    if part is None:
        return spots, []
    tests = {f"in{at}": _test(part, each.conditions) for at, each in enumerate(spots.slices)}
    flags = {name: test for name, test in tests.items() if test is not None}
    dev = census.judged(part).filter(nw.col(SPLIT) == code_of("dev"))
    found = tally([dev], census.dataset, metric, flags)
    if found is None or (overall := metric.estimate(found.models[0])) is None:
        return spots, []
    searched = spots.error.n / overall.n if spots.error else 1.0
    slices, notes = [], ["The slices, the confusions and the overall error cover all dev rows."]
    for name, each in zip(tests, spots.slices, strict=True):
        if name not in flags:
            slices.append(each)
            notes.append(f"The engine cannot test {each.text}, so its figures are the sample's.")
        elif again := _measured(each, found, pl.col(name), metric, overall, searched):
            slices.append(again)
    slices.sort(key=lambda each: -each.ceiling.value)
    confusions = spots.confusions
    if sample.classes and sample.predictions:
        priced = confusion_metric(metric)
        pairs = found if priced.scale == metric.scale else tally([dev], census.dataset, priced)
        seen = sample.outcomes(rows, Predictions(sample.predictions.values[rows]))
        counted = pairs.models[0] if pairs else None
        confusions = costly_confusions(sample, rows, seen, metric, counted)
    return replace(spots, error=overall, slices=slices, confusions=confusions), notes


def _measured(
    old: Slice, found: Tally, inside: pl.Expr, metric: Metric, overall: Estimate, searched: float
) -> Slice | None:
    seen, rest = metric.estimate(found.where(inside)), metric.estimate(found.where(~inside))
    if seen is None or rest is None or seen.minus(rest).low <= 0:
        return None
    # Only the share of the rows that was searched can have flattered the slice.
    error = seen.shifted((old.error.value - old.observed) * searched)
    ceiling = error.minus(rest).scaled((overall.value - rest.value) / (seen.value - rest.value))
    part, whole = (
        float(np.dot(metric.row_losses(each), np.asarray(each.weights)))
        for each in (found.where(inside), found.models[0])
    )
    ceiling = replace(ceiling, low=max(ceiling.low, 0.0), n=overall.n)
    figures = {"error": error, "rest": rest, "ceiling": ceiling}
    return replace(old, rows=seen.n, observed=seen.value, share=part / whole, **figures)  # type: ignore[arg-type]


def _test(part: Part, conditions: Sequence[Condition]) -> nw.Expr | None:
    tests = [test for each in conditions if (test := _holds(part, each)) is not None]
    return nw.all_horizontal(*tests, ignore_nulls=False) if len(tests) == len(conditions) else None


def _holds(part: Part, condition: Condition) -> nw.Expr | None:
    """The condition on the column as it is stored. None if it is on something read from it."""
    if (name := named(part, condition.column)) is None:
        return None
    cells, cut = part.sample[name], condition.cut
    aspect = cut.subject.removesuffix(condition.column).removesuffix(" of ")
    if cut.level is not None or (cells.dtype in (pl.String, pl.Boolean) and not cut.is_ordered):
        holds = _at_level(cells, cut.level, part.name)
    elif cells.dtype.is_numeric() and not aspect:
        holds = _in_range(number(name), cut)
    elif cells.dtype in (pl.Date, pl.Datetime) and not aspect:
        holds = _in_period(cells, cut)
    # Spark hands moments over in UTC, and takes their hours in the zone of its session.
    elif cells.dtype in (pl.Date, pl.Datetime) and _zone(
        part.frame.collect_schema()[name]
    ) == _zone(cells.dtype):
        holds = _in_range(getattr(nw.col(name).dt, aspect)().cast(nw.Float64), cut)
    else:
        return None
    return ~holds if cut.is_negated and holds is not None else holds


def _at_level(cells: pl.Series, level: str | None, where: str) -> nw.Expr | None:
    """The spellings that are read as this level; with none, those that are not missing."""
    read = cleaned(cells, where).cast(pl.String)
    if level is None:
        return ~among(cells.name, cells.filter(read.is_null()).append(cells.clear(1)))
    same = cells.filter(read == level)
    return among(cells.name, same) if len(same) else None


def _in_range(values: nw.Expr, cut: Cut) -> nw.Expr:
    holds = values.abs() < inf
    holds = holds & (values > float(cut.above)) if isfinite(cut.above) else holds
    holds = holds & (values <= float(cut.at_most)) if isfinite(cut.at_most) else holds
    return holds.fill_null(False)


def _zone(kind: object) -> str | None:
    zone: str | None = getattr(kind, "time_zone", None)
    return zone and zone.removeprefix("Etc/")


def _in_period(cells: pl.Series, cut: Cut) -> nw.Expr:
    moments, zone = nw.col(cells.name), getattr(cells.dtype, "time_zone", None)

    def past(days: float) -> nw.Expr:
        last = moment_of(days).replace(tzinfo=ZoneInfo(zone) if zone else None)
        is_day = cells.dtype == pl.Date
        return moments > last.date() if is_day else moments >= last + timedelta(seconds=1)

    holds = ~moments.is_null()
    holds = holds & past(cut.above) if isfinite(cut.above) else holds
    holds = holds & ~past(cut.at_most) if isfinite(cut.at_most) else holds
    return holds.fill_null(False)

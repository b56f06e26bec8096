"""Slices that a sample showed, measured again on all the dev rows."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite

import narwhals as nw
import numpy as np
import polars as pl

from orthogon.analysis.slices import Slice, WeakSpots
from orthogon.analysis.slices.axes import Condition
from orthogon.data.columns.features import cleaned
from orthogon.data.engines.census import SPLIT, Census, Part, code_of, named
from orthogon.data.engines.native import among, number
from orthogon.data.engines.tally import Tally, tally
from orthogon.stats.estimate import Estimate
from orthogon.stats.metrics import Metric, get_metric

_CALENDAR = ("month", "weekday", "hour")


def confirmed(census: Census, spots: WeakSpots, metric: Metric) -> tuple[WeakSpots, list[str]]:
    """The slices that hold on all rows, with those rows' figures, and notes on the rest."""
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
    slices, notes = [], ["The slices and the overall error cover all dev rows."]
    for name, each in zip(tests, spots.slices, strict=True):
        if name not in flags:
            slices.append(each)
            notes.append(f"The engine cannot test {each.text}, so its figures are the sample's.")
        elif again := _measured(each, found, pl.col(name), metric, overall, searched):
            slices.append(again)
    slices.sort(key=lambda each: -each.ceiling.value)
    return replace(spots, error=overall, slices=slices), notes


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
    name, cut = named(part, condition.column), condition.cut
    if name is None or cut is None:
        return None
    cells, aspect = part.sample[name], cut.subject.removesuffix(f" of {condition.column}")
    if cut.level is not None or (cells.dtype in (pl.String, pl.Boolean) and not cut.is_ordered):
        read = cleaned(cells, part.name).cast(pl.String)
        if cut.level is None:
            holds = ~among(name, cells.filter(read.is_null()).append(cells.clear(1)))
        elif len(same := cells.filter(read == cut.level)):
            holds = among(name, same)
        else:
            return None
        return ~holds if cut.is_negated else holds
    if cells.dtype.is_numeric() and cut.subject == condition.column:
        values = number(name)
    elif cells.dtype in (pl.Date, pl.Datetime) and aspect in _CALENDAR and aspect != cut.subject:
        values = getattr(nw.col(name).dt, aspect)().cast(nw.Float64)
    else:
        return None
    holds = values.abs() < np.inf
    holds = holds & (values > float(cut.above)) if isfinite(cut.above) else holds
    holds = holds & (values <= float(cut.at_most)) if isfinite(cut.at_most) else holds
    return ~holds.fill_null(False) if cut.is_negated else holds.fill_null(False)

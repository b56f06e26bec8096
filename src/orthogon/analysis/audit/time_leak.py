"""`time-leak`: the model learned from rows later than those it is scored on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from orthogon.analysis.audit.case import Case
from orthogon.analysis.audit.cost import priced_rows, split_afresh
from orthogon.analysis.audit.fix import by_role
from orthogon.analysis.audit.overlap import Overlap
from orthogon.analysis.audit.sample import places_of
from orthogon.analysis.finding import Finding, Skipped
from orthogon.data.splitting.timeline import times_of

_MOSTLY_MIXED = 0.5
_ALIKE = 0.6
_FEWEST_ROWS = 200


def time_leak(case: Case) -> Iterator[Finding | Skipped]:
    """Check the declared time column. A mere date column is only pointed out."""
    name = case.dataset.roles.time
    if not len(case.train):
        return
    if name is None:
        yield from _undeclared(case)
        return
    overlap = _early(case, name)
    if not overlap.splits:
        return
    message = f"{overlap.wording} are earlier, by {name!r}, than the last row in train."
    details = {**overlap.details, "fix": by_role(case.dataset, "--time", name)}
    finding = Finding("time-leak", f"{message} Split by time.", [name], details)
    by_time = replace(case.dataset, groups=None, roles=replace(case.dataset.roles, group=None))
    yield from priced_rows(case, finding, overlap, lambda: split_afresh(case, by_time))


def _early(case: Case, name: str) -> Overlap:
    dataset = replace(case.dataset, roles=replace(case.dataset.roles, time=name))
    times = times_of(dataset, np.arange(len(dataset)))
    last = np.nanmax(times[case.train], initial=-np.inf)
    return Overlap.marked(dataset, times < last, ("dev", "test"))


def _undeclared(case: Case) -> Iterator[Finding]:
    dates = [name for name, kind in case.dataset.roles.features.items() if kind == "date"]
    if not dates or not len(case.dev) or len(case.sample.rows) * case.sample.worth < _FEWEST_ROWS:
        return
    for line in places_of(case.sample, dates):
        name = case.sample.names[line]
        is_full = np.isfinite(case.sample.values[line]).mean() > 0.99
        is_alike = is_full and case.sample.apart[line].mean() < _ALIKE
        if is_alike and _early(case, name).is_leaked[case.dev].mean() > _MOSTLY_MIXED:
            message = (
                f"Rows close in {name!r} have similar labels, and train and dev cover the same "
                "period. If the model is to predict the future, split by time."
            )
            fix = by_role(case.dataset, "--time", name)
            yield Finding("undeclared-time", message, [name], {"fix": fix})
            return

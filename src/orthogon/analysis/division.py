"""How a new split came out: its sizes, what its dev set can resolve, and its audit."""

from bisect import bisect_left
from dataclasses import dataclass, field, replace

import numpy as np

from orthogon.analysis.audit import CHECKS, audit
from orthogon.analysis.audit.duplicates import duplicate_rows
from orthogon.analysis.audit.missing_class import missing_class
from orthogon.analysis.finding import Finding
from orthogon.data.dataset import NO_SPLIT, Dataset
from orthogon.data.roles import SPLITS, Split
from orthogon.data.splitting.layout import Layout
from orthogon.data.splitting.plan import Plan
from orthogon.data.splitting.strata import class_counts
from orthogon.stats.metrics import default_metric
from orthogon.stats.outcomes import Array
from orthogon.stats.paired import rows_to_detect

_STEPS = 10_000
_MOST_CLASSES = 50
_NEAR_ENOUGH = 0.95  # Whole groups and equal times miss a size by a little.


@dataclass(frozen=True, kw_only=True)
class Division:
    """The sizes of the splits and their reasons. `unmet` says what the data could not give."""

    rows: dict[str, int]
    left_out: int = 0
    groups: dict[str, int] | None = None
    classes: dict[str, dict[str, int]] | None = None
    folds: list[int] | None = None
    resolves: float | None
    disagreement: float
    task: str | None = None
    reasons: list[str]
    unmet: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str]


def division_of(
    dataset: Dataset,
    plan: Plan,
    layout: Layout,
    folds: Array | None,
    disagreement: float,
    seed: int,
) -> Division:
    """Count and audit the splits of a layout."""
    dataset = replace(dataset, splits=layout.splits)
    findings = _findings(dataset, plan, seed)
    members = {name: rows for name in SPLITS if len(rows := dataset.rows(name))}
    n_dev = len(members.get("dev", ()))
    return Division(
        rows={name: len(rows) for name, rows in members.items()},
        left_out=int(np.count_nonzero(layout.splits == NO_SPLIT)),
        groups=_groups(dataset, members),
        classes=None if plan.labels else _classes(dataset, members),
        folds=None if folds is None else np.bincount(folds[folds >= 0]).tolist(),
        resolves=least_difference(n_dev, disagreement),
        disagreement=disagreement,
        task=dataset.task if dataset.roles.label else None,
        reasons=layout.reasons,
        unmet=[*layout.unfilled, *_too_few(n_dev, plan.needed)],
        findings=findings,
        notes=[*layout.left_out, *dataset.notes, *_notes(dataset)],
    )


def least_difference(n: int, disagreement: float) -> float | None:
    """The least difference that `n` rows show. None is larger than the disagreement itself.

    >>> least_difference(7847, 0.1), least_difference(20, 0.1)
    (0.01, None)
    """
    steps = range(1, int(disagreement * _STEPS) + 1)
    at = bisect_left(steps, True, key=lambda step: rows_to_detect(step / _STEPS, disagreement) <= n)
    return steps[at] / _STEPS if at < len(steps) else None


def _too_few(n_dev: int, needed: int | None) -> list[str]:
    if needed is None or n_dev >= _NEAR_ENOUGH * needed:
        return []
    return [f"--detect cannot be met: it takes {needed:,} rows in dev, and as many in test."]


def _notes(dataset: Dataset) -> list[str]:
    name = dataset.roles.split
    return [f"The column {name!r} now holds the new split."] if name else []


def _findings(dataset: Dataset, plan: Plan, seed: int) -> list[Finding]:
    """Copies are parted only to keep groups or an earlier split whole, and take long to find."""
    metric = default_metric(len(dataset.classes))
    may_part = dataset.groups is not None or plan.kept is not None
    checks = [check for check in CHECKS if may_part or check is not duplicate_rows]
    findings = audit(dataset, metric, seed=seed, checks=checks).findings
    for other in plan.labels:
        same = replace(other, splits=dataset.splits)
        findings += audit(same, metric, checks=[missing_class]).findings
    return findings


def _groups(dataset: Dataset, members: dict[Split, Array]) -> dict[str, int] | None:
    if (groups := dataset.groups) is None:
        return None
    return {name: int(np.count_nonzero(np.bincount(groups[at]))) for name, at in members.items()}


def _classes(dataset: Dataset, members: dict[Split, Array]) -> dict[str, dict[str, int]] | None:
    if not 0 < len(dataset.classes) <= _MOST_CLASSES:
        return None
    return {
        name: dict(zip(dataset.classes, class_counts(dataset, rows).tolist(), strict=True))
        for name, rows in members.items()
    }

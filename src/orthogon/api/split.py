"""`split`: train, train-dev, dev and test in one call."""

import os
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Unpack

import numpy as np
import polars as pl

from orthogon.analysis.audit import audit
from orthogon.analysis.audit.missing_class import missing_class
from orthogon.analysis.finding import Finding
from orthogon.api.command import command
from orthogon.api.result import Result
from orthogon.data.columns.markers import split_codes
from orthogon.data.dataset import NO_SPLIT, Dataset
from orthogon.data.load import load, load_tasks
from orthogon.data.quantities import parse_rate
from orthogon.data.roles import SPLITS, Columns, Source, Split
from orthogon.data.splitting.folding import lay_out_folds
from orthogon.data.splitting.keeping import kept_places
from orthogon.data.splitting.layout import lay_out
from orthogon.data.splitting.marking import as_given, marked
from orthogon.data.splitting.plan import Plan
from orthogon.data.splitting.strata import class_counts
from orthogon.data.tables import write_table
from orthogon.errors import InputError
from orthogon.report.page import Page
from orthogon.report.views.split import outputs, resolution, split_page
from orthogon.stats.metrics import default_metric
from orthogon.stats.outcomes import Array
from orthogon.stats.paired import rows_to_detect

_STEPS = 10_000
_MOST_CLASSES = 50


@dataclass(frozen=True, repr=False)
class SplitResult(Result):
    """The sizes of the splits and their reasons. `table` is the data with its new columns."""

    rows: dict[str, int]
    left_out: int
    groups: dict[str, int] | None
    classes: dict[str, dict[str, int]] | None
    folds: list[int] | None
    resolves: float | None
    disagreement: float
    task: str | None
    reasons: list[str]
    findings: list[Finding]
    notes: list[str]
    out: str | None
    table: pl.DataFrame = field(metadata={"json": "omit"}, compare=False)
    codes: Array = field(metadata={"json": "omit"}, compare=False)

    def indices(self, name: Split) -> Array:
        """The row numbers of one split, for `X[...]` or `frame.iloc[...]`."""
        if not len(self.codes):
            raise InputError("These rows are not in memory. Filter `table` by its split column.")
        return np.flatnonzero(self.codes == SPLITS.index(name))

    def page(self) -> Page:
        lead = [
            resolution(self.resolves, self.disagreement, self.task, self.groups is not None),
            *outputs(self.folds, self.out),
        ]
        return split_page(
            self.rows, self.groups, self.classes, lead, self.reasons, self.findings, self.notes
        )


@command
def split(
    data: Source = None,
    y: Source = None,
    *,
    out: str | os.PathLike[str] | None = None,
    sizes: str | Sequence[float] | None = None,
    detect: str | float | None = None,
    disagreement: str | float = "10%",
    span: str | float | None = None,
    gap: str | float | None = None,
    folds: int | None = None,
    keep: Source = None,
    hash: bool = False,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> SplitResult:
    """Split a table so that classes are even, and groups, copies and time do not leak.

    Args:
        data: The table.
        y: The labels, if the table lacks them.
        out: Where to write the table with its `split` column.
        sizes: Shares such as 60/20/20 or 70/30, or rows such as rest/500/500.
        detect: Size dev and test to show this difference between two models, such as 1%.
        disagreement: The share of rows that just one of those two models gets right.
        span: With --time, how long dev and test each last, such as 2d.
        gap: With --time, how long to leave out before dev and before test, such as 1d.
        folds: Add a `fold` column with this many folds.
        keep: An earlier output of this command. Its rows stay where they were.
        hash: Deal rows by a hash of --group or --id: alike on every engine, at any size.
        seed: The same seed gives the same split.

    >>> table = {"x": [n / 7 for n in range(101)], "label": ["cat", "dog"] * 50 + ["cat"]}
    >>> split(table, sizes="70/20/10").rows
    {'train': 71, 'dev': 20, 'test': 10}
    """
    if sum(given is not None for given in (sizes, detect, span)) > 1:
        raise InputError("--sizes, --detect and --span each set the sizes. Give one of them.")
    disagreement = parse_rate(disagreement, "--disagreement")
    if hash:
        unusable = {
            "y": y,
            "detect": detect,
            "span": span,
            "gap": gap,
            "folds": folds,
            "keep": keep,
        }
        return _by_hash(data, out, sizes, disagreement, seed, columns, unusable)
    dataset, *others = _labelled(data, y, columns)
    kept, kept_folds = (None, None) if keep is None else kept_places(dataset, keep, folds)
    plan = Plan(sizes, _needed(detect, disagreement), span, gap, kept, others)
    layout, numbers = (
        (lay_out(dataset, plan, seed), None)
        if folds is None
        else lay_out_folds(dataset, plan, folds, seed, kept_folds)
    )
    table = marked(as_given(data, y, columns, out), dataset, layout.splits, numbers)
    notes = [*layout.left_out, *dataset.notes]
    if dataset.roles.split:
        notes.append(f"The column {dataset.roles.split!r} now holds the new split.")
    dataset = replace(dataset, splits=layout.splits)
    findings = _findings(dataset, others, seed)
    if out is not None:
        write_table(table, out, [data, y, keep, *columns.values()])
    members = {name: rows for name in SPLITS if len(rows := dataset.rows(name))}
    return SplitResult(
        rows={name: len(rows) for name, rows in members.items()},
        left_out=int((layout.splits == NO_SPLIT).sum()),
        groups=_groups(dataset, members),
        classes=None if others else _classes(dataset, members),
        folds=None if numbers is None else np.bincount(numbers[numbers >= 0]).tolist(),
        resolves=_resolves(len(members.get("dev", ())), disagreement),
        disagreement=disagreement,
        task=dataset.task if dataset.roles.label else None,
        reasons=layout.reasons,
        findings=findings,
        notes=notes,
        out=None if out is None else str(out),
        table=table,
        codes=layout.splits,
    )


def _by_hash(
    data: Source,
    out: str | os.PathLike[str] | None,
    sizes: str | Sequence[float] | None,
    disagreement: float,
    seed: int,
    columns: Columns,
    unusable: dict[str, object],
) -> SplitResult:
    from orthogon.api.split_by_hash import split_by_hash

    unusable |= {key: columns.get(key) for key in ("time", "target", "train", "dev", "test")}
    if given := [key for key, value in unusable.items() if value is not None]:
        raise InputError(f"--hash looks at one column alone, so it cannot honour --{given[0]}.")
    table, names, rows, reason = split_by_hash(data, out, sizes, seed, columns)
    return SplitResult(
        rows=rows,
        left_out=0,
        groups=None,
        classes=None,
        folds=None,
        resolves=_resolves(rows.get("dev", 0), disagreement),
        disagreement=disagreement,
        task=None,
        reasons=[reason],
        findings=[],
        notes=["Classes were not balanced and copies not sought. diagnose audits the split."],
        out=None if out is None else str(out),
        table=table,
        codes=np.empty(0) if names is None else split_codes(names, "the data"),
    )


def _labelled(data: Source, y: Source, columns: Columns) -> list[Dataset]:
    """Every row, labelled or not. A label that was named must exist."""
    if y is None and columns.get("label") is None:
        return [load(data, needs_label=False, **columns)]
    return load_tasks(data, y, needs_label=False, **columns)


def _needed(detect: str | float | None, disagreement: float) -> int | None:
    if detect is None:
        return None
    if not (difference := parse_rate(detect, "--detect")):
        raise InputError("--detect is 0, which no number of rows can show. Give one such as 1%.")
    return rows_to_detect(difference, disagreement)


def _resolves(n: int, disagreement: float) -> float | None:
    """The least difference that `n` rows show. None is larger than the disagreement itself."""
    steps = range(1, int(disagreement * _STEPS) + 1)
    at = bisect_left(steps, True, key=lambda step: rows_to_detect(step / _STEPS, disagreement) <= n)
    return steps[at] / _STEPS if at < len(steps) else None


def _findings(dataset: Dataset, others: Sequence[Dataset], seed: int) -> list[Finding]:
    metric = default_metric(len(dataset.classes))
    findings = audit(dataset, metric, seed=seed).findings
    for other in others:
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

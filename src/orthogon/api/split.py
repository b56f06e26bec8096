"""`split`: train, train-dev, dev and test in one call."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Unpack

import numpy as np
import polars as pl

from orthogon.analysis.audit import with_plain_groups
from orthogon.analysis.division import Division, division_of
from orthogon.api.command import command
from orthogon.api.options import Amount, Place
from orthogon.api.result import Result
from orthogon.data.columns.options import checked
from orthogon.data.dataset import Dataset
from orthogon.data.load import load, load_tasks
from orthogon.data.quantities import parse_rate, parse_small_rate
from orthogon.data.roles import SPLITS, Columns, Source, Split
from orthogon.data.sources import Table, gather
from orthogon.data.splitting.folding import lay_out_folds
from orthogon.data.splitting.keeping import kept_places
from orthogon.data.splitting.layout import lay_out
from orthogon.data.splitting.marking import as_given, marked
from orthogon.data.splitting.plan import Plan
from orthogon.data.tables import write_table
from orthogon.errors import InputError, listing
from orthogon.report.page import Page
from orthogon.report.views.split import split_page
from orthogon.stats.outcomes import Array
from orthogon.stats.paired import rows_to_detect


@dataclass(frozen=True, repr=False)
class SplitResult(Result, Division):
    """The sizes of the splits and their reasons. `table` is the data with its new columns."""

    out: str | None
    table: pl.DataFrame = field(metadata={"json": "omit"}, compare=False)
    codes: Array = field(metadata={"json": "omit"}, compare=False)

    def indices(self, name: Split) -> Array:
        """The row numbers of one split, for `X[...]` or `frame.iloc[...]`."""
        if name not in SPLITS:
            raise InputError(f"There is no split {name!r}. Give one of {listing(SPLITS)}.")
        if not len(self.codes):
            raise InputError("These rows are not in memory. Filter `table` by its split column.")
        return np.flatnonzero(self.codes == SPLITS.index(name))

    def page(self) -> Page:
        return split_page(self, self.out)


@command
def split(
    data: Source = None,
    y: Source = None,
    *,
    out: Place | None = None,
    sizes: str | Sequence[float] | None = None,
    detect: Amount | None = None,
    disagreement: Amount = "10%",
    span: Amount | None = None,
    gap: Amount | None = None,
    folds: int | None = None,
    keep: Source = None,
    by_row: bool = False,
    hash: bool = False,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> SplitResult:
    """Split a table so that classes are even, and groups, copies and time do not leak.

    Args:
        data: The table.
        out: Where to write the table with its `split` column.
        sizes: Shares such as 60/20/20 or 70/30, or rows such as rest/500/500.
        detect: Size dev and test to show this difference between two models, such as 1%.
        disagreement: The share of rows that just one of those two models gets right.
        span: With --time, how long dev and test each last, such as 2d.
        gap: With --time, how long to leave out before dev and before test, such as 1d.
        folds: Add a `fold` column with this many folds.
        keep: An earlier output of this command. Its rows stay where they were.
        by_row: Without --group, part the rows of a column that is plainly a group.
        hash: Deal rows by a hash of --group or --id: alike on every engine, at any size.

    >>> table = {"x": [n / 7 for n in range(101)], "label": ["cat", "dog"] * 50 + ["cat"]}
    >>> split(table, sizes="70/20/10").rows
    {'train': 71, 'dev': 20, 'test': 10}
    """
    if sum(given is not None for given in (sizes, detect, span)) > 1:
        raise InputError("--sizes, --detect and --span each set the sizes. Give one of them.")
    disagreement = parse_rate(disagreement, "--disagreement")
    written = None if out is None else str(out)
    if hash:
        from orthogon.api.split_by_hash import split_by_hash

        others = {"y": y, "detect": detect, "span": span, "gap": gap, "folds": folds, "keep": keep}
        division, table, codes = split_by_hash(
            data, out, sizes, disagreement, seed, columns, others
        )
        return SplitResult(written, table, codes, **vars(division))
    given = gather(data, y, checked(columns))
    dataset, *labels = _labelled(given, columns)
    dataset = dataset if by_row else with_plain_groups(dataset, seed)
    kept, kept_folds = (None, None) if keep is None else kept_places(dataset, keep, folds)
    plan = Plan(sizes, _needed(detect, disagreement), span, gap, kept, labels)
    layout, numbers = (
        (lay_out(dataset, plan, seed), None)
        if folds is None
        else lay_out_folds(dataset, plan, folds, seed, kept_folds)
    )
    division = division_of(dataset, plan, layout, numbers, disagreement, seed)
    table = marked(as_given(given, data, out), dataset, layout.splits, numbers)
    if out is not None:
        write_table(table, out)
    return SplitResult(written, table, layout.splits, **vars(division))


def _labelled(table: Table, columns: Columns) -> list[Dataset]:
    """Every row, labelled or not. A label that was named must exist."""
    if not table.labels and columns.get("label") is None:
        return [load(table, needs_label=False, **columns)]
    return load_tasks(table, needs_label=False, **columns)


def _needed(detect: str | float | None, disagreement: float) -> int | None:
    if detect is None:
        return None
    if not (difference := parse_small_rate(detect, "--detect")):
        raise InputError("--detect is 0, which no number of rows can show. Give one such as 1%.")
    return rows_to_detect(difference, disagreement)

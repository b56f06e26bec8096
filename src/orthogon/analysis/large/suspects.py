"""The sample shows how little support marks a wrong label; the engine finds every such row."""

from collections.abc import Sequence
from dataclasses import replace

import narwhals as nw
import numpy as np
import polars as pl

from orthogon.analysis.suspects import LabelAudit, Queue, Said, audit_labels
from orthogon.analysis.suspects.doubts import doubts, support_of
from orthogon.data.dataset import Dataset
from orthogon.data.engines.census import (
    BEST,
    SPLIT,
    TOP,
    TRUTH,
    Census,
    Part,
    code_of,
    named,
    own_chance,
)
from orthogon.data.engines.native import ROW, fetched

_MOST_LISTED, _MOST_TO_FILTER = 500_000, 30


def on_all_rows(
    census: Census,
    dataset: Dataset,
    audit: LabelAudit,
    judges: Sequence[Said],
    is_dev_only: bool = False,
) -> tuple[LabelAudit, list[str]]:
    """The audit with the suspects among all the rows outside train that have probabilities.

    The first of the `judges` holds those probabilities. The others speak for the sample alone.
    """
    given = judges[0]
    found = doubts(dataset.outcomes(*given))
    if found is None or not found.flagged:
        return audit, []
    support, chances = found.support[: found.flagged], found.chances[: found.flagged]
    within = nw.col(SPLIT) == code_of("dev") if is_dev_only else nw.col(SPLIT) != code_of("train")
    parts = [_flagged(census, part, within, float(support[-1])) for part in census.parts]
    flags = pl.concat(parts, how="vertical_relaxed").sort("support", ROW).head(_MOST_LISTED)
    scores = np.asarray(np.interp(flags["support"], support, chances))
    engines = Queue.of(
        dataset, flags["id"], flags[TRUTH].to_numpy(), flags[BEST].to_numpy(), scores
    )
    others = audit_labels(dataset, None, judges[1:]).suspects.to_frame()
    both = pl.concat([engines.to_frame(), others], how="vertical_relaxed")
    queue = Queue(both.sort("score", descending=True, maintain_order=True))
    known = census.sizes.filter(~pl.col("unlabelled"), ~pl.col("unsure"))
    covered = int(nw.from_native(known).filter(within)["rows"].sum())
    rows = "dev rows" if is_dev_only else "rows outside train"
    notes = [f"The suspects cover all {covered:,} {rows} that have probabilities."]
    if flags.height == _MOST_LISTED:
        notes.append(f"Only the {_MOST_LISTED:,} most suspect are listed.")
    return replace(audit, suspects=queue, judged=audit.judged - len(given[0]) + covered), notes


def _flagged(census: Census, part: Part, within: nw.Expr, bar: float) -> pl.DataFrame:
    row, name = nw.col(ROW) + part.start, named(part, census.dataset.roles.id)
    support = support_of(own_chance(len(census.dataset.classes)), nw.col(TOP))
    frame = census.coded(part).filter(within)
    frame = frame.select(row, TRUTH, BEST, support=support, id=nw.col(name) if name else row)
    # An engine writes a filter out in the stored columns: the square of the classes in length.
    if len(census.dataset.classes) <= _MOST_TO_FILTER:
        frame = frame.filter(nw.col("support") <= bar)
    lowest = fetched(frame.top_k(_MOST_LISTED, by=["support", ROW], reverse=True))
    return lowest.filter(pl.col("support") <= bar)

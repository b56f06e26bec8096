"""`duplicate-rows`: held-out rows that copy rows of train, and test rows that copy dev."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from orthogon.analysis.audit.case import Case
from orthogon.analysis.audit.cost import priced_rows
from orthogon.analysis.audit.fix import by_new_split
from orthogon.analysis.audit.overlap import Overlap
from orthogon.analysis.finding import Finding, Skipped
from orthogon.data.dataset import NO_SPLIT, Dataset
from orthogon.data.splitting.copies import find_copies
from orthogon.stats.outcomes import Array

_BEYOND_CHANCE = 3


def duplicate_rows(case: Case) -> Iterator[Finding | Skipped]:
    """Report copies across splits where there are clearly more than coincidence would give."""
    dataset = case.dataset
    if dataset.splits is None:
        return
    copies = find_copies(dataset, np.arange(len(dataset)))
    overlap = Overlap.of(dataset, copies.first)
    if _is_real(overlap, copies.chance):
        message = f"{overlap.wording} have the same inputs as a row in train."
        yield from priced_copies(case, _finding(message, overlap), overlap)
    is_in_dev = np.isin(copies.first, copies.first[case.dev]) & ~overlap.is_leaked
    overlap = Overlap.marked(dataset, is_in_dev, ("test",))
    if _is_real(overlap, copies.chance):
        message = f"{overlap.wording} have the same inputs as a row in dev, so test is no check."
        yield _finding(message, overlap)


def priced_copies(case: Case, finding: Finding, overlap: Overlap) -> Iterator[Finding | Skipped]:
    """A finding of copies, with the dev score once they are left out."""

    def mended() -> Dataset:
        splits = np.array(case.dataset.splits)
        splits[case.dev[overlap.is_leaked[case.dev]]] = NO_SPLIT
        return replace(case.dataset, splits=splits)

    return priced_rows(case, finding, overlap, mended)


def _finding(message: str, overlap: Overlap) -> Finding:
    return Finding("duplicate-rows", message, [], {**overlap.details, "fix": by_new_split()})


def _is_real(overlap: Overlap, chance: Array) -> bool:
    if not overlap.splits:
        return False
    typical = np.median(chance[overlap.is_leaked & (chance > 0)]) if chance.any() else 0.0
    return any(k > _BEYOND_CHANCE * typical * n for k, n in overlap.splits.values())

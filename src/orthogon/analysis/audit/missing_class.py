"""`missing-class`: a class that cannot be learned, or cannot be measured."""

from collections.abc import Iterator

import numpy as np

from orthogon.analysis.audit.case import Case
from orthogon.analysis.audit.cost import cost_on_clean_rows, split_fix
from orthogon.analysis.finding import Finding
from orthogon.data.splitting.strata import class_counts
from orthogon.errors import listing
from orthogon.stats.outcomes import Array

_MOST_UNLEARNABLE = 0.05


def missing_class(case: Case) -> Iterator[Finding]:
    """The split is broken if classes missing from train are over 5% of dev."""
    dataset = case.dataset
    if not dataset.classes or dataset.splits is None:
        return
    splits = {"train": case.train, "dev": case.dev, "test": case.test}
    held = {split: class_counts(dataset, rows) > 0 for split, rows in splits.items() if len(rows)}
    if "train" in held and len(codes := np.flatnonzero(_any(held) & ~held["train"])):
        yield _unlearnable(case, codes)
    lacks = {s: held.get("train", _any(held)) & ~has for s, has in held.items() if s != "train"}
    if lacking := [split for split, is_lacked in lacks.items() if is_lacked.any()]:
        names = {s: [dataset.classes[code] for code in np.flatnonzero(lacks[s])] for s in lacking}
        facts = "; ".join(f"{split} has no rows of {listing(names[split])}" for split in lacking)
        every = [dataset.classes[code] for code in np.flatnonzero(_any(lacks))]
        details = {"classes": every, "missing_from": lacking, "breaks_split": False}
        yield Finding("missing-class", f"Not measurable: {facts}.", _label(case), details)


def _unlearnable(case: Case, codes: Array) -> Finding:
    names = [case.dataset.classes[code] for code in codes]
    is_unseen = np.isin(case.dataset.truth[case.dev], codes)
    share = float(is_unseen.mean()) if len(is_unseen) else 0.0
    cost = cost_on_clean_rows(case, is_unseen)
    return Finding(
        "missing-class",
        f"Train has no rows of {listing(names)}, so no model can get them right: they are "
        f"{share:.1%} of dev. A table sorted by class and cut in pieces gives this.",
        _label(case),
        {
            "classes": names,
            "missing_from": ["train"],
            "share": share,
            **vars(cost),
            "breaks_split": share > _MOST_UNLEARNABLE,
            **split_fix(case),
        },
    )


def _any(marks: dict[str, Array]) -> Array:
    return np.asarray(np.any(list(marks.values()), axis=0))


def _label(case: Case) -> list[str]:
    return [str(case.dataset.roles.label)]

"""`missing-class`: a class that cannot be learned, or cannot be measured."""

from collections.abc import Iterator

import numpy as np

from orthogon.analysis.audit.case import Case
from orthogon.analysis.audit.cost import cost_on_clean_rows
from orthogon.analysis.audit.fix import Fix, by_new_split
from orthogon.analysis.finding import Finding
from orthogon.data.splitting.strata import class_counts
from orthogon.errors import listing
from orthogon.stats.outcomes import Array

_MOST_MISSING = 0.05
_LUCK = 0.001


def missing_class(case: Case) -> Iterator[Finding]:
    """The split is broken if classes missing from train are over 5% of dev, or dev has just one."""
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
        message = f"Not measurable: {facts}."
        details: dict[str, object] = {
            "classes": every,
            "missing_from": lacking,
            "breaks_split": False,
        }
        if _has_one_class_in_dev(case):
            message += (
                " With one class in dev, always giving that answer would score best. A table "
                "sorted by class and cut in pieces gives this."
            )
            details |= {"breaks_split": True, "fix": _fix(case)}
        yield Finding("missing-class", message, _label(case), details)


def _has_one_class_in_dev(case: Case) -> bool:
    """Whether dev holds just one of train's classes, and neither luck nor --target explains it.

    Shares that are merely shifted, however far, leave dev two classes to tell apart.
    """
    dataset = case.dataset
    train, dev = class_counts(dataset, case.train), class_counts(dataset, case.dev)
    in_both = train[(train > 0) & (dev > 0)]
    if dataset.is_target is not None or len(in_both) != 1:
        return False
    share = in_both[0] / train.sum()
    draws = dev.sum() if dataset.groups is None else len(np.unique(dataset.groups[case.dev]))
    return bool(1 - share > _MOST_MISSING and share**draws < _LUCK)


def _fix(case: Case) -> Fix:
    """A new split by time would be cut in the same place."""
    by_hand = Fix("Choose periods for train and dev that both hold every class, or drop --time.")
    return by_hand if case.dataset.roles.time else by_new_split()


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
            "breaks_split": share > _MOST_MISSING,
            "fix": _fix(case),
        },
    )


def _any(marks: dict[str, Array]) -> Array:
    return np.asarray(np.any(list(marks.values()), axis=0))


def _label(case: Case) -> list[str]:
    return [str(case.dataset.roles.label)]

"""What was asked of a split, and the sentences that account for how it came out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orthogon.data.dataset import NO_SPLIT, Dataset
from orthogon.data.roles import SPLITS
from orthogon.data.splitting.dealing import FREE
from orthogon.data.splitting.sizes import DEV, TEST, TRAIN, Wants
from orthogon.errors import InputError, listing
from orthogon.stats.outcomes import Array


@dataclass(frozen=True, eq=False)
class Plan:
    """How to split, beyond what the dataset's roles say.

    Attributes:
        sizes: Shares or counts, such as "60/20/20".
        needed: The rows that dev and test each need to detect some difference.
        span: How long dev and test each last, and `gap` the time left out before each.
        kept: Each row's split from an earlier run, or `FREE` for a new row.
        labels: The same rows under further labels, to stratify by as well.
    """

    sizes: str | Sequence[float] | None = None
    needed: int | None = None
    span: str | float | None = None
    gap: str | float | None = None
    kept: Array | None = None
    labels: Sequence[Dataset] = ()


def reasons(dataset: Dataset, plan: Plan, wants: Wants) -> list[str]:
    """Why each split has the size that it has."""
    roles, said = dataset.roles, list(wants.reasons)
    if plan.span is not None:
        said = [f"Dev and test each last {plan.span}, as asked.", *said[2:]]
    if plan.kept is not None:
        old = int((plan.kept != FREE).sum())
        rule = "go by the same dates" if roles.time else "bring the sizes back toward those wanted"
        kept = f"{old:,} rows stay where they were, and the {len(dataset) - old:,} new ones {rule}."
        return [kept] if roles.time else [*said, kept]
    if roles.time:
        said.append(f"Train comes first by {roles.time!r}, and equal times stay together.")
    if roles.group:
        said.append(f"Each {roles.group!r} is in one split, so sizes are as near as groups allow.")
    return said


def left_out(dataset: Dataset, plan: Plan, splits: Array) -> list[str]:
    """A sentence on the rows in no split, if there are any."""
    count, roles = int((splits == NO_SPLIT).sum()), dataset.roles
    causes = {
        "fall in a gap": plan.gap is not None,
        "have no time": roles.time and dataset.frame[roles.time].has_nulls(),
        "lie outside the period of their group's split": roles.time and roles.group,
        "are source rows from the period of dev or test": roles.time and roles.target,
        "share a group or inputs with rows of the other distribution": roles.target,
        "were in none before": plan.kept is not None,
    }
    why = ", or ".join(cause for cause, applies in causes.items() if applies)
    return [f"{count:,} of {len(splits):,} rows are in no split: they {why}."] * bool(count)


def unfilled(dataset: Dataset, plan: Plan, splits: Array, wants: Array) -> list[str]:
    """A sentence for each wanted split that got no rows, or an error if it cannot be spared."""
    sides = [TRAIN] if plan.kept is not None else np.flatnonzero(wants).tolist()
    empty = [side for side in sides if not (splits == side).any()]
    roles = dataset.roles
    parts = [f"values of {name!r}" for name in (roles.group, roles.time, roles.target) if name]
    what = " or ".join(parts) or ("different rows" if dataset.groups is None else "groups")
    is_test_asked = plan.sizes is not None or plan.span is not None
    if any(side in (TRAIN, DEV) or (side == TEST and is_test_asked) for side in empty):
        is_timed = plan.span is not None or plan.gap is not None
        fix = "Shorten --span or --gap" if is_timed else "Add data, or drop a constraint"
        if empty == [TEST] and not is_timed:
            fix = "Give --sizes for train and dev alone, such as 70/30"
        names = listing([SPLITS[side] for side in empty])
        raise InputError(f"{dataset.name} has too few {what} to fill {names}. {fix}.")
    return [f"There is no {SPLITS[side]} set: there are too few {what}." for side in empty]

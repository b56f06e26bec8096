"""How many rows each split should get, and why."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orthogon.errors import InputError
from orthogon.stats.outcomes import Array

TRAIN, TRAIN_DEV, DEV, TEST = range(4)
_LAYOUTS = {2: [TRAIN, DEV], 3: [TRAIN, DEV, TEST], 4: [TRAIN, TRAIN_DEV, DEV, TEST]}
_SMALL, _LARGE = 10_000, 1_000_000
_SMALL_SHARE, _LARGE_SHARE = 0.2, 0.01
_MOST_HELD = 0.4
_HINT = "Give shares such as 60/20/20 or 70/30, or rows such as rest/500/500."


@dataclass(frozen=True, eq=False)
class Wants:
    """Rows for train, train-dev, dev and test, and the sentences that explain them."""

    rows: Array
    reasons: list[str]


def apportion(
    total: int, shares: Array, owed: Array | None = None, most: Array | None = None
) -> Array:
    """Whole numbers nearest to these shares of a total. Those `owed` get one first, in order.

    >>> apportion(101, np.array([70, 20, 10])).tolist()
    [71, 20, 10]
    """
    exact = total * shares / shares.sum()
    least = np.zeros(len(shares), int) if owed is None else owed * (np.cumsum(owed) <= total)
    counts: Array = np.maximum(np.floor(exact).astype(int), least)
    while (short := total - counts.sum()) != 0:
        if short > 0:
            is_full = (shares == 0) if most is None else counts >= most
            counts[np.where(is_full, -np.inf, exact - counts).argmax()] += 1
        else:
            counts[np.where(counts > least, exact - counts, np.inf).argmin()] -= 1
    return counts


def usual_rows(n: int) -> int:
    """The rows for dev, and as many for test: 20% up to 10,000, sliding to 1% at a million.

    >>> [usual_rows(n) for n in (1_000, 100_000, 1_000_000)]
    [200, 4472, 10000]
    """
    along = min(max(math.log(max(n, 1) / _SMALL, _LARGE / _SMALL), 0), 1)
    return max(round(n * _SMALL_SHARE * math.pow(_LARGE_SHARE / _SMALL_SHARE, along)), 1)


def wanted(n: int, sizes: str | Sequence[float] | None = None, needed: int | None = None) -> Wants:
    """Sizes as the user gave them, or the rows `needed` to detect a difference, or by the rule.

    A need that cannot be met gives way to the rule: starving train would not meet it either.
    """
    if sizes is not None:
        text = sizes if isinstance(sizes, str) else "/".join(map(str, sizes))
        return Wants(_parsed(text, n), [f"The sizes are as asked: {text}."])
    if needed is not None and needed <= _MOST_HELD * n:
        held, reason = needed, f"Dev and test each need {needed:,} rows to detect that difference."
    else:
        held = usual_rows(n)
        reason = (
            f"Dev and test are each sized at {held / n:.1%} of {n:,} rows: the share is 20% up to "
            f"{_SMALL:,} rows and slides to 1% at a million."
        )
    return Wants(np.array([max(n - 2 * held, 1), 0, held, held * (n > 2)]), [reason])


def for_target(wants: Wants, n_target: int, n_source: int) -> Wants:
    """The same wants when only target rows may be dev or test, and train-dev is needed."""
    rows = wants.rows.copy()
    if rows[DEV:].sum() >= n_target:
        rows[DEV:] = apportion(n_target, rows[DEV:])
        target = f"Only {n_target:,} rows are like the target, so dev and test share them."
    else:
        spare = n_target - rows[DEV:].sum()
        target = f"Dev and test hold target rows only; the {spare:,} others go to train."
    rows[TRAIN_DEV] = rows[TRAIN_DEV] or usual_rows(n_source)
    rows[TRAIN] = n_target + n_source - rows[TRAIN_DEV:].sum()
    source = "Train-dev holds unseen source rows, to tell variance from data mismatch."
    return Wants(rows, [*wants.reasons, target, source])


def _parsed(text: str, n: int) -> Array:
    parts = [part.strip().removesuffix("%") for part in text.split("/")]
    takes_rest = parts[0] == "rest"
    if len(parts) not in _LAYOUTS or not all(
        re.fullmatch(r"\d+\.?\d*|\.\d+", part) for part in parts[takes_rest:]
    ):
        raise InputError(f"The sizes {text!r} cannot be read. {_HINT}")
    given = np.array([float(part) for part in parts[takes_rest:]])
    whole = _whole(given, takes_rest, "%" in text, n)
    if whole is None:
        raise InputError(
            f"The sizes {text!r} add up to {given.sum():,g}, which is neither 100% nor the "
            f"{n:,} rows. {_HINT}"
        )
    shares = np.zeros(4)
    shares[_LAYOUTS[len(parts)]] = [whole - given.sum(), *given] if takes_rest else given
    if shares[TRAIN] <= 0 or shares[DEV] + shares[TEST] == 0:
        raise InputError(
            f"The sizes {text!r} leave none of the {n:,} rows to "
            f"{'train on' if shares[TRAIN] <= 0 else 'score on'}. {_HINT}"
        )
    return apportion(n, shares, shares > 0)


def _whole(given: Array, takes_rest: bool, is_percent: bool, n: int) -> float | None:
    """What the sizes are parts of: 1, 100 or all the rows."""
    if takes_rest:
        return 100 if is_percent else 1 if given.max() < 1 else n
    wholes = [100] if is_percent else [n, 100, 1]
    return next((w for w in wholes if w == given.sum() or (w != n and _is_near(given, w))), None)


def _is_near(given: Array, whole: int) -> bool:
    return math.isclose(given.sum(), whole, rel_tol=0.011)  # Thirds are written 33/33/33.

"""Stretches of time as the independent units, since neighbours may err together (batch means)."""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Longer blocks are more nearly independent, and fewer show the variance less surely. So both grow
# with the root of the rows. Under 10 the interval widens fast, and past 30 it barely narrows.
FEWEST_BLOCKS, MOST_BLOCKS = 10, 30
_TOO_FEW = 4


def blocks(times: NDArray[Any], counts: NDArray[Any] | None = None) -> NDArray[Any] | None:
    """Each row's block, of about equal sizes. Equal times stay together, as do unknown ones.

    None if the rows fall on too few different times to show how times differ.

    >>> blocks(np.arange(20) // 2).tolist()[:6], blocks(np.arange(20) // 10)
    ([0, 0, 1, 1, 2, 2], None)
    """
    moments = np.unique(times, return_inverse=True)[1]
    sizes = np.bincount(moments, counts)
    shares = sizes / sizes.sum()
    wanted = min(max(round(sqrt(sizes.sum()) / 2), FEWEST_BLOCKS), MOST_BLOCKS)
    found = ((np.cumsum(shares) - shares / 2) * wanted).astype(np.intp)
    parts = np.bincount(found, shares)
    return found[moments] if 0 < parts @ parts < 1 / (_TOO_FEW + 0.5) else None

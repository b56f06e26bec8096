"""Splits by a hash of each row's group or id: the same on every engine, and as a table grows."""

from collections.abc import Sequence

import narwhals as nw
import numpy as np

from orthogon.data.engines.hashing import HASH, RANGE, hashed
from orthogon.data.engines.native import ROW, Lazy, fetched
from orthogon.data.roles import SPLITS
from orthogon.data.splitting.sizes import wanted
from orthogon.errors import InputError

_PARTS = 1_000_000


def dealt(
    frame: Lazy, key: str, name: str, sizes: str | Sequence[float] | None, seed: int
) -> tuple[Lazy, dict[str, int]]:
    """The rows with their split in the column `name`, and the size of each split."""
    if isinstance(sizes, str) and sizes.startswith("rest") and "%" not in sizes:
        raise InputError("--hash cannot promise numbers of rows. Give shares, such as 98/1/1.")
    kind = frame.collect_schema()[key]
    if not (kind.is_integer() or kind.is_float() or kind in (nw.String, nw.Categorical, nw.Enum)):
        raise InputError(f"Column {key!r} holds {kind} cells. --hash needs whole numbers or text.")
    rows = wanted(_PARTS, sizes).rows
    ends = zip(SPLITS, (np.cumsum(rows) * RANGE // _PARTS).tolist(), strict=False)
    split = nw.coalesce(nw.when(nw.col(HASH) < end).then(nw.lit(each)) for each, end in ends)
    frame = hashed(frame, key, seed).with_columns(split.alias(name)).drop(HASH, ROW)
    found = dict(fetched(frame.group_by(name).agg(nw.len().alias(HASH))).iter_rows())
    if None in found:
        raise InputError(
            f"Column {key!r} is empty in {found[None]:,} rows. --hash needs it in all."
        )
    return frame, {each: found[each] for each in SPLITS if each in found}

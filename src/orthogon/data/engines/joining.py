"""A join in bounded memory. DuckDB and Spark see to that; Polars is given one piece at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import narwhals as nw
import polars as pl

from orthogon.data.engines import cells_in_memory
from orthogon.data.engines.native import Lazy, fetched
from orthogon.errors import InputError

KEY = "orthogon_key"

_PIECE = "orthogon_piece"
_MOST_PIECES = 200  # Each is an open file while a table is dealt out, and holds one batch.
_BATCH = 8192


@contextmanager
def paired(frames: Sequence[Lazy], rows: int) -> Iterator[tuple[Lazy, int]]:
    """The inner join on `KEY` of tables of so many rows, and the number of its sure pairs.

    Those are the distinct keys; or all rows, if the tables list the same keys in the same order.
    """
    natives = [frame.to_native() for frame in frames]
    if not isinstance(natives[0], pl.LazyFrame):
        whole = reduce(lambda left, right: left.join(right, on=KEY), frames)
        yield whole, _distinct(whole)
        return
    names = [f"{KEY}{at or ''}" for at in range(len(natives))]
    renamed = [native.rename({KEY: name}) for native, name in zip(natives, names, strict=True)]
    beside = nw.from_native(pl.concat(renamed, how="horizontal"))
    is_same = nw.all_horizontal(*(nw.col(KEY) == nw.col(n) for n in names[1:]), ignore_nulls=False)
    if fetched(beside.select(is_same.cast(nw.Int64).sum())).item() == rows:
        yield beside, rows
        return
    cells = rows * sum(len(frame.columns) for frame in frames)
    n = min(ceil(4 * cells / max(cells_in_memory(), 1)), _MOST_PIECES)
    with TemporaryDirectory(prefix="orthogon-") as folder:
        try:
            pieces = _through_disk(natives, n, Path(folder))
        except OSError as error:
            raise InputError(
                f"Cannot join the tables in {Path(folder).parent}: {error}. "
                "Set TMPDIR to a folder with room for a copy of their answers."
            ) from error
        distinct = sum(_distinct(nw.from_native(pl.scan_ipc(piece))) for piece in pieces)
        yield nw.from_native(pl.scan_ipc(pieces)), distinct


def _distinct(frame: Lazy) -> int:
    return int(fetched(frame.select(nw.col(KEY).n_unique())).item())


def _through_disk(frames: Sequence[pl.LazyFrame], n: int, folder: Path) -> list[Path]:
    """Each table is dealt out by a hash of its key, and like pieces are joined and kept."""
    dealt = []
    for at, frame in enumerate(frames):
        piece = {_PIECE: (pl.col(KEY).hash() % n).cast(pl.Int64)}
        place = pl.PartitionBy(folder / str(at), key=piece, include_key=False)
        frame.sink_ipc(place, compression="lz4", record_batch_size=_BATCH, mkdir=True)
        dealt.append(pl.scan_ipc(folder / str(at), hive_partitioning=True))
    paths = [folder / f"{at}.arrow" for at in range(n)]
    for at, path in enumerate(paths):
        sides = (each.filter(pl.col(_PIECE) == at).drop(_PIECE) for each in dealt)
        reduce(lambda left, right: left.join(right, on=KEY), sides).sink_ipc(
            path, compression="lz4"
        )
    return paths

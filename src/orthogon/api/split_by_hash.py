"""`split --hash`: the engine that holds the rows deals them, and writes them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from orthogon.data.atomic import replacing
from orthogon.data.columns.options import named_roles
from orthogon.data.engines import is_large
from orthogon.data.engines.dealing import dealt
from orthogon.data.engines.native import ROW, fetched, numbered
from orthogon.data.roles import Columns, Source
from orthogon.data.sources import Table
from orthogon.data.tables import source_name, write_table
from orthogon.errors import InputError


def split_by_hash(
    data: Source,
    out: str | os.PathLike[str] | None,
    sizes: str | Sequence[float] | None,
    seed: int,
    columns: Columns,
) -> tuple[Any, pl.Series | None, dict[str, int], str]:
    """The table, its split column if that is in memory, the splits' sizes, and the reason."""
    frame, where = numbered(data), source_name(data)
    header = Table(where, pl.DataFrame(schema=frame.drop(ROW).columns))
    roles = named_roles(header, None, columns)
    if not (key := roles.group or roles.id):
        raise InputError(f"--hash needs a column of {where} to hash. Name it with --group or --id.")
    name = roles.split or "split"
    frame, rows = dealt(frame, key, name, sizes, seed)
    reason = f"A hash of {key!r} decides each row's split, so shares are near those asked."
    if not is_large(data):
        table = fetched(frame)
        if out is not None:
            write_table(table, out, [data])
        return table, table[name], rows, reason
    if out is not None:
        if Path(out).suffix.lower() != ".parquet" or Path(out).is_dir():
            raise InputError(
                f"A large table is written as Parquet. Name a new .parquet, not {out}."
            )
        with replacing(out, [data]) as draft:
            frame.sink_parquet(str(draft))
    return frame.to_native(), None, rows, reason

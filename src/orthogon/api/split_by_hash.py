"""`split --hash`: the engine that holds the rows deals them, and writes them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from orthogon.analysis.division import Division, least_difference
from orthogon.data.atomic import replacing
from orthogon.data.columns.markers import split_codes
from orthogon.data.columns.options import named_roles
from orthogon.data.engines import is_large
from orthogon.data.engines.dealing import dealt
from orthogon.data.engines.native import ROW, fetched, numbered
from orthogon.data.roles import Columns, Source
from orthogon.data.sources import Table
from orthogon.data.tables import source_name, write_table
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array

_UNUSABLE = ("time", "target", "train", "train_dev", "dev", "test")


def split_by_hash(
    data: Source,
    out: str | os.PathLike[str] | None,
    sizes: str | Sequence[float] | None,
    disagreement: float,
    seed: int,
    columns: Columns,
    others: Mapping[str, object],
) -> tuple[Division, Any, Array]:
    """The sizes, the table, and each row's split if the rows are in memory. `others` are unset."""
    for option, value in {**others, **{key: columns.get(key) for key in _UNUSABLE}}.items():
        if value is not None:
            flag = option.replace("_", "-")
            raise InputError(f"--hash looks at one column alone, so it cannot honour --{flag}.")
    frame, where = numbered(data), source_name(data)
    header = Table(where, pl.DataFrame(schema=frame.drop(ROW).columns))
    roles = named_roles(header, None, columns)
    if not (key := roles.group or roles.id):
        raise InputError(f"--hash needs a column of {where} to hash. Name it with --group or --id.")
    name = roles.split or "split"
    frame, rows = dealt(frame, key, name, sizes, seed)
    division = Division(
        rows=rows,
        resolves=least_difference(rows.get("dev", 0), disagreement),
        disagreement=disagreement,
        reasons=[f"A hash of {key!r} decides each row's split, so shares are near those asked."],
        notes=["Classes were not balanced and copies not sought. diagnose audits the split."],
    )
    if not is_large(data):
        table = fetched(frame)
        if out is not None:
            write_table(table, out)
        return division, table, split_codes(table[name], where)
    if out is not None:
        if Path(out).suffix.lower() != ".parquet" or Path(out).is_dir():
            raise InputError(
                f"A large table is written as Parquet. Name a new .parquet, not {out}."
            )
        with replacing(out) as draft:
            try:
                frame.sink_parquet(str(draft))
            except Exception as error:  # Each engine has errors of its own.
                raise OSError(str(error).partition("\n")[0][:200]) from error
    return division, frame.to_native(), np.empty(0)

"""A bounded sample of each split, read with the whole table's classes and checked against it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import cast

import narwhals as nw
import numpy as np
import polars as pl

from orthogon.data import limits
from orthogon.data.columns.markers import split_codes
from orthogon.data.columns.options import checked, named_roles
from orthogon.data.dataset import Dataset
from orthogon.data.engines import sample_rows
from orthogon.data.engines.census import Census, Part
from orthogon.data.engines.hashing import HASH, RANGE, hashed
from orthogon.data.engines.native import ROW, Lazy, among, fetched, numbered
from orthogon.data.engines.survey import rarer_class, surveyed, witnessed
from orthogon.data.roles import Columns, Roles, Source
from orthogon.data.sources import Table, by_split, gather
from orthogon.data.tables import source_name
from orthogon.errors import InputError

type Reader = Callable[[Table, Columns], list[Dataset]]

_ROW_IN_MESSAGE = re.compile(r"(?<=, row )[\d,]*\d")
_COUNTS_OF_SAMPLE = ("Left out for having no label", "In no split", "Without a prediction")


def sampled(
    data: Source, columns: Columns, read: Reader, beside: Sequence[Source] = ()
) -> list[tuple[Dataset, Census | None]]:
    """Each task's sample, with its census unless every row is here."""
    pairs = by_split(data, None, checked(columns))
    sources = {split: source for split, (source, _) in pairs.items()} or {"": data}
    others = [(numbered(source), source_name(source)) for source in beside]
    parts = [_drawn(source, split, columns, others) for split, source in sources.items()]
    starts = accumulate((part.rows for part in parts), initial=0)
    parts = [replace(part, start=start) for part, start in zip(parts, starts, strict=False)]
    tasks = _read(parts, columns, read)
    if all(part.sample.height == part.rows for part in parts):
        return [(task, None) for task in tasks]
    surveys = [[surveyed(part, task) for task in tasks] for part in parts]
    parts = [witnessed(part, found) for part, found in zip(parts, surveys, strict=True)]
    if any(part.witnesses.height for part in parts):
        tasks = _read(parts, columns, read)
    censuses = []
    for at, task in enumerate(tasks):
        own = [replace(p, distinct=found[at]) for p, found in zip(parts, surveys, strict=True)]
        rarer = rarer_class(own, task, columns) if len(tasks) == 1 else None
        options: Columns = columns if rarer is None else {**columns, "positive": rarer}
        again = partial(_read_one, at, options, read)
        sample = task if rarer is None else again(own)
        censuses.append(Census(own, sample, again, columns.get("target")))
    return [(_noted(census), census) for census in censuses]


def _noted(census: Census) -> Dataset:
    """The sample, with notes that count all rows."""
    task, size = census.dataset, sum(part.sample.height for part in census.parts)
    note = (
        f"{task.name} has {census.rows():,} rows, of which a random {size:,} were read into "
        "memory. Figures are from that sample unless a note says that they cover all rows."
    )
    kept = [each for each in task.notes if not each.startswith(_COUNTS_OF_SAMPLE)]
    return replace(task, notes=(note, *kept, *census.notes()), is_sample=True)


def _drawn(
    source: Source, split: str, columns: Columns, beside: Sequence[tuple[Lazy, str]]
) -> Part:
    """Each split is thinned at its own rate, so a small dev set beside a huge train is whole."""
    frame, where = numbered(source), source_name(source)
    roles = _roles(frame, where, {} if split else columns)
    most = sample_rows(max(len(each.columns) for each, _ in [(frame, where), *beside]))
    rate: nw.Expr
    if roles.split and not split:
        groups = frame.group_by(roles.split).agg(nw.len().alias(HASH), nw.col(ROW).min())
        sizes = fetched(groups.sort(ROW).head(limits.MOST_CLASSES))
        names = sizes[roles.split]
        codes = _with_true_rows(lambda: split_codes(names, where), sizes[ROW])
        rows = {code: sizes.filter(codes == code) for code in np.unique(codes)}
        rate = (
            nw.coalesce(
                nw.when(among(roles.split, each[roles.split])).then(most / float(each[HASH].sum()))
                for each in rows.values()
            )
            if rows
            else nw.lit(1.0)
        )
        total = int(sizes[HASH].sum())
    else:
        total = fetched(frame.select(nw.len())).item()
        rate = nw.lit(most / max(total, 1))
    ids = [each.collect_schema()[_roles(each, name, columns).id or ROW] for each, name in beside]
    key = roles.id if beside and roles.id else ROW
    keyed = hashed(frame, key, is_whole=key == ROW or all(kind.is_integer() for kind in ids))
    is_drawn = nw.col(HASH).fill_null(0) < rate * float(RANGE)
    sample = fetched(keyed.filter(is_drawn).drop(HASH)).sort(ROW)
    if not total:
        raise InputError(f"There are no rows in {where}. It needs column names, then the data.")
    return Part(where, split, frame, total, sample, sample.clear(), sample.clear())


def _roles(frame: Lazy, where: str, columns: Columns) -> Roles:
    """The split and id columns, from the names alone."""
    own = {key: columns.get(key) for key in ("split", "id", "ignore")}
    header = Table(where, pl.DataFrame(schema=frame.drop(ROW).columns))
    return named_roles(header, None, cast("Columns", own))


def _read_one(task: int, columns: Columns, read: Reader, parts: Sequence[Part]) -> Dataset:
    return _read(parts, columns, read)[task]


def _read(parts: Sequence[Part], columns: Columns, read: Reader) -> list[Dataset]:
    """The witnesses are read with the sample, to be checked and to add classes, then dropped."""
    frames = [pl.concat([p.sample, p.witnesses.join(p.sample, ROW, "anti")]) for p in parts]
    numbers = pl.concat(f[ROW] + part.start for f, part in zip(frames, parts, strict=True))
    is_drawn = np.concatenate(
        [np.arange(f.height) < part.sample.height for f, part in zip(frames, parts, strict=True)]
    )
    apart = {p.split.replace("-", "_"): f.drop(ROW) for p, f in zip(parts, frames, strict=True)}
    table = gather(apart.pop("", None), None, cast("Columns", {**columns, **apart}))
    names = [part.name for part in parts if part.name != "the data"]
    table = replace(table, name=" + ".join(dict.fromkeys(names)) or "the data", native=None)
    tasks = _with_true_rows(lambda: read(table, columns), numbers)
    tasks = [t if is_drawn.all() else t.take(np.flatnonzero(is_drawn[t.positions])) for t in tasks]
    return [replace(task, positions=numbers.to_numpy()[task.positions]) for task in tasks]


def _with_true_rows[T](call: Callable[[], T], numbers: pl.Series) -> T:
    """A refusal must name the row of the user's table, and not that of the sample."""
    try:
        return call()
    except InputError as error:

        def true_row(match: re.Match[str]) -> str:
            return f"{numbers[int(match[0].replace(',', '')) - 1] + 1:,}"

        raise InputError(_ROW_IN_MESSAGE.sub(true_row, str(error), count=1)) from error

"""Changed rows as files in a folder, with the table that says where each came from."""

import re
import shutil
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.data.formats.folders import MANIFEST
from orthogon.data.media import in_batches, media_columns, medium
from orthogon.data.roles import ORIGIN, Kind
from orthogon.data.tables import write_table
from orthogon.learn.synthesis.rows import Change, MediaChange, changed, changed_item
from orthogon.learn.synthesis.tables import TableChange
from orthogon.stats.outcomes import Array

_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.|[. ]$')
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Order:
    """What to write: so many changed copies of each row, and perhaps the row itself.

    Attributes:
        suffix: That of the table.
    """

    copies: int = 1
    originals: bool = False
    suffix: str = ".csv"
    seed: int = 0
    jobs: int | None = None


def write_train(
    dataset: Dataset, source: Array, real: Array, change: Change, folder: Path, order: Order
) -> pl.DataFrame:
    """Write the `source` rows changed and the `real` rows as they are. Returns the manifest."""
    if order.copies + order.originals > 1 and ORIGIN not in dataset.frame:
        origins = pl.Series(ORIGIN, dataset.positions)
        dataset = replace(dataset, frame=dataset.frame.with_columns(origins))
    made, kept = (
        np.repeat(source, order.copies),
        np.concatenate([*[source] * order.originals, real]),
    )
    rows = np.concatenate([made, kept])
    if isinstance(change, TableChange):
        parts = [changed(taken(dataset, made), change, order.seed).frame, dataset.frame[kept]]
        table = pl.concat(parts, how="vertical_relaxed").drop(_stale(dataset))
        manifest = pl.DataFrame({"source_row": dataset.positions[rows]}).with_row_index("row")
    else:
        table, drawn = _with_files(dataset.take(rows), len(made), change, folder, order)
        table = table.drop(_stale(dataset))
        clashes = {name: f"synthesis_{name}" for name in drawn.columns if name in table}
        manifest = table.hstack(drawn.rename(clashes))
    if needs_table(dataset):
        write_table(table, folder / f"train{order.suffix}")
    write_table(manifest, folder / MANIFEST)
    return manifest


def taken(dataset: Dataset, rows: Array) -> Dataset:
    """These rows, with no copy of the table if they are all of it."""
    return dataset if np.array_equal(rows, np.arange(len(dataset))) else dataset.take(rows)


def write_unchanged(rows: Dataset, path: Path) -> None:
    """Write rows as they are, naming their files so that they are found from anywhere."""
    files = (
        pl.Series(name, [str(Path(path).absolute()) for path in rows.frame[name]])
        for name in media_columns(rows)
    )
    write_table(rows.frame.with_columns(files).drop(_stale(rows)), path)


def _stale(rows: Dataset) -> list[str]:
    """Each split has its own file, and the old model's answers are not those of the next."""
    roles = rows.roles
    return [name for name in (roles.split, roles.prediction, *roles.probabilities) if name]


def needs_table(rows: Dataset) -> bool:
    """Whether the rows hold more than `<class>/<file>` can say."""
    own = set(rows.frame.columns) - {rows.roles.split, ORIGIN}
    if not media_columns(rows) or own - {"path", "label"}:
        return True
    return "label" in own and (not rows.classes or any(_safe(c) != c for c in rows.classes))


def _with_files(
    rows: Dataset, n_changed: int, change: MediaChange, folder: Path, order: Order
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows with their new files first, and the values drawn. The last rows are not changed."""
    column, kind = next(iter(media_columns(rows).items()))
    sources = [str(Path(path).absolute()) for path in rows.frame[column]]
    suffixes = [change.SUFFIX] * n_changed + [Path(path).suffix for path in sources[n_changed:]]
    names = [stem + suffix for stem, suffix in zip(_stems(rows, sources), suffixes, strict=True)]
    work = partial(_write_files, change, kind, sources, names, folder.absolute(), order.seed)
    drawn = in_batches(work, n_changed, "processes", order.jobs)
    for row in range(n_changed, len(rows)):
        (folder / names[row]).parent.mkdir(exist_ok=True)
        shutil.copyfile(sources[row], folder / names[row])
        drawn.append({"row": row})
    table = rows.frame.drop(column).insert_column(0, pl.Series(column, names))
    return table, pl.DataFrame(drawn, infer_schema_length=None).insert_column(
        0, pl.Series("source", sources)
    )


def _write_files(
    change: MediaChange,
    kind: Kind,
    sources: list[str],
    names: list[str],
    folder: Path,
    seed: int,
    batch: range,
) -> list[dict[str, Any]]:
    drawn = []
    for row in batch:
        item, values = changed_item(change, medium(kind).read(sources[row]), seed, row)
        (folder / names[row]).parent.mkdir(exist_ok=True)
        change.write(item, folder / names[row])
        drawn.append(values | {"row": row})
    return drawn


def _stems(rows: Dataset, sources: list[str]) -> list[str]:
    """`<class>/<file>`, numbered where two would be the same on any file system."""
    taken: Counter[str] = Counter()
    names = []
    for source, truth in zip(sources, rows.truth, strict=True):
        place = f"{_safe(rows.classes[truth])}/" if rows.classes and truth >= 0 else ""
        name = first = place + _safe(Path(source).stem)
        while name.casefold() in taken:
            taken[first.casefold()] += 1
            name = f"{first}-{taken[first.casefold()]}"
        taken[name.casefold()] = 1
        names.append(name)
    return names


def _safe(name: str) -> str:
    """A label may hold anything, and must not lead out of the folder."""
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name[:_LONGEST_NAME]) or "_"

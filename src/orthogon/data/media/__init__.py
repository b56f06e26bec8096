"""Images and audio as columns: files to features and properties."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.data.roles import Kind
from orthogon.errors import InputError, listing
from orthogon.stats.outcomes import Array

MEDIA: tuple[Kind, ...] = ("image", "audio")

_MODULES: dict[Kind, str] = {"image": "images", "audio": "audio"}
_BATCH = 256


class Medium(Protocol):
    """What `images` and `audio` both offer."""

    SUFFIXES: frozenset[str]

    def read(self, path: str) -> Any: ...
    def sketch(self, item: Any) -> Array: ...
    def vectors(self, sketches: Sequence[Array]) -> Array: ...
    def grid(self, vectors: Array) -> Array: ...
    def properties(self, item: Any) -> dict[str, float]: ...


@dataclass(frozen=True, eq=False)
class Unreadable:
    """A file that is left out, and why."""

    path: str
    reason: str


def medium(kind: Kind) -> Medium:
    """The module for a kind of file, imported late to keep the codecs out of other commands."""
    return cast(Medium, import_module(f"{__name__}.{_MODULES[kind]}"))


def media_columns(dataset: Dataset) -> dict[str, Kind]:
    """The features that name files, with their kinds."""
    return {name: kind for name, kind in dataset.roles.features.items() if kind in _MODULES}


def opened(kind: Kind, path: str | None) -> Any:
    """The image or sound in a file, or an `Unreadable`."""
    try:
        if not path or not Path(path).is_file():
            return Unreadable(path or "(blank)", "no such file")
        return medium(kind).read(path)
    except Exception as error:  # Decoders raise errors of every class on damaged files.
        reason = str(error) if type(error) is ValueError else f"damaged, or not {kind}"
        return Unreadable(str(path), reason)


def left_out(files: Sequence[Unreadable]) -> str:
    """The sentence that counts and names files that could not be read."""
    names = listing(f"{file.path} ({file.reason})" for file in files)
    return f"Left out {len(files):,} unreadable file{'s' * (len(files) > 1)}: {names}."


def in_batches(
    work: Callable[[range], list[Any]], count: int, prefer: str = "threads", jobs: int | None = None
) -> list[Any]:
    """Run `work` over the numbers below `count` on `jobs` cores or all, and join the answers."""
    from joblib import Parallel, delayed

    batches = [range(start, min(start + _BATCH, count)) for start in range(0, count, _BATCH)]
    workers = Parallel(n_jobs=(jobs or -1) if len(batches) > 2 else 1, prefer=prefer)
    return [answer for batch in workers(map(delayed(work), batches)) for answer in batch]


def grid(dataset: Dataset, column: str) -> Array:
    """A column's pixels or log-mel frames as rows x channels x height x width."""
    return medium(dataset.roles.features[column]).grid(dataset.vectors[column])


def with_media(dataset: Dataset) -> Dataset:
    """Fill in `vectors` and `properties`, and drop the rows whose files cannot be read."""
    files = media_columns(dataset)
    found = {name: _measured(kind, dataset.frame[name].to_list()) for name, kind in files.items()}
    bad = {
        row: answer
        for answers in found.values()
        for row, answer in enumerate(answers)
        if isinstance(answer, Unreadable)
    }
    kept = np.setdiff1d(np.arange(len(dataset)), list(bad)) if bad else np.arange(len(dataset))
    if bad:
        note = left_out(list(bad.values()))
        if not len(kept):
            raise InputError(f"No file of {dataset.name} can be read. {note} Check the paths.")
        dataset = replace(dataset.take(kept), notes=(*dataset.notes, note))
    tables = [] if dataset.properties is None else [dataset.properties]
    for name, answers in found.items():
        table = pl.DataFrame([answers[row][1] for row in kept])
        is_clear = len(files) == 1 and set(table.columns).isdisjoint(dataset.frame.columns)
        tables.append(table if is_clear else table.select(pl.all().name.prefix(f"{name} ")))
    return replace(
        dataset,
        vectors={name: np.stack([found[name][row][0] for row in kept]) for name in files},
        properties=pl.concat(tables, how="horizontal") if tables else None,
    )


def _measured(kind: Kind, paths: Sequence[str | None]) -> list[Any]:
    """For each file, its vector and its properties, or an `Unreadable`."""
    codec = medium(kind)

    def work(batch: range) -> list[Any]:
        answers: list[Any] = []
        sketches = []
        for row in batch:
            item = opened(kind, paths[row])
            if not isinstance(item, Unreadable):
                sketches.append(codec.sketch(item))
                item = codec.properties(item)
            answers.append(item)
        vectors = iter(codec.vectors(sketches) if sketches else ())
        return [one if isinstance(one, Unreadable) else (next(vectors), one) for one in answers]

    return in_batches(work, len(paths))

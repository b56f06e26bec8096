"""Hashes of rows that hold across row order, file formats, machines and library versions."""

from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path

import numpy as np
import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.data.identity import as_text
from orthogon.data.media import media_columns
from orthogon.stats.outcomes import Array

# The shifts and factors of SplitMix64's last step.
_MIXING = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))
_ROWS_IN_CACHE = 1 << 18


def describing_columns(dataset: Dataset) -> list[str]:
    """The columns that say what a row is, whichever model or split it goes with."""
    roles = dataset.roles
    described = {*roles.features, roles.group, roles.time}
    names = [name for name in dataset.frame.columns if name in described and name != roles.id]
    return sorted(names or (() if roles.id else roles.ignored))


def comparable(dataset: Dataset, columns: Sequence[str]) -> pl.DataFrame:
    """These columns, with a picture or sound known by its name and size instead of its place."""
    media = media_columns(dataset).keys() & set(columns)
    return dataset.frame.select(columns).with_columns(
        pl.Series(name, [_file_mark(path) for path in dataset.frame[name]], pl.String)
        for name in media
    )


def row_keys(dataset: Dataset, rows: Array) -> Array:
    """A distinct number for each row: from its id, or else its content, or else its place."""
    columns = [dataset.roles.id] if dataset.roles.id else describing_columns(dataset)
    cells = comparable(dataset, columns) if columns else dataset.ids.to_frame()
    return told_apart(hashes(cells[rows]), dataset.truth[rows])


def told_apart(keys: Array, order: Array) -> Array:
    """Keys with their repeats numbered by `order`, so that row order matters least."""
    if np.diff(np.sort(keys)).all():
        return keys
    frame = pl.DataFrame({"key": keys, "order": order})
    turns = frame.select(pl.col("order").rank("ordinal").over("key") - 1).to_series()
    return np.asarray(keys ^ _mixed(turns.to_numpy().astype(np.uint64)))


def lots(keys: Array, seed: int) -> Array:
    """A number from 0 to 1 for each key, as if drawn at random."""
    return _mixed(keys ^ _mixed(np.array([seed]).astype(np.uint64))) / 2.0**64


def rows_fingerprint(dataset: Dataset, rows: Array) -> str:
    """Equal for two sets of rows when a score on one can be ranked against a score on the other."""
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    scored = pl.DataFrame({"label": label_texts(dataset, rows), "weight": weights})
    return _digest(hashes(scored, row_keys(dataset, rows)))


def inputs_fingerprint(dataset: Dataset) -> str:
    """Equal for two tables with the same ids and inputs, whatever their labels."""
    return _digest(input_hashes(dataset))


def input_hashes(dataset: Dataset) -> Array:
    """A hash of each row's id and inputs."""
    columns = [*filter(None, [dataset.roles.id]), *describing_columns(dataset)]
    return hashes(comparable(dataset, columns)) if columns else np.zeros(len(dataset), np.uint64)


def label_texts(dataset: Dataset, rows: Array) -> pl.Series:
    """The class names of these rows, or their numbers written out. An unknown label is blank."""
    if dataset.classes:
        return pl.Series("label", [*dataset.classes, ""]).gather(dataset.truth[rows])
    return as_text(pl.Series("label", dataset.truth[rows]))


def hashes(frame: pl.DataFrame, start: Array | None = None) -> Array:
    """A 64-bit hash of each row, carried on from `start`. Polars' own changes between versions.

    >>> hashes(pl.DataFrame({"size": [3.0], "name": ["cat"]})).tolist()
    [16824964101289408909]
    """
    found = np.ones(frame.height, np.uint64) if start is None else start.copy()
    for first in range(0, frame.height, _ROWS_IN_CACHE):
        part = slice(first, first + _ROWS_IN_CACHE)
        for cells in frame[part]:
            found[part] = _mixed(found[part] + _bits(cells))
    return found


def _bits(cells: pl.Series) -> Array:
    """Whole numbers as they are and others by their bits, so that 3 and 3.0 hash alike."""
    if not cells.dtype.is_numeric():
        text = cells.cast(pl.String).fill_null("")
        distinct = text.unique()
        digests = b"".join(blake2b(each.encode(), digest_size=8).digest() for each in distinct)
        places = text.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return np.asarray(np.frombuffer(digests, "<u8")[places])
    whole, numbers = cells.cast(pl.Int64, strict=False), cells.cast(pl.Float64)
    bits = pl.Series(numbers.fill_null(np.nan).to_numpy().view(np.int64))
    return whole.zip_with((whole == numbers).fill_null(False), bits).to_numpy().view(np.uint64)


def _mixed(bits: Array) -> Array:
    for shift, factor in _MIXING:
        bits = bits ^ (bits >> np.uint64(shift))
        bits *= np.uint64(factor)
    return bits


def _digest(row_hashes: Array) -> str:
    return blake2b(np.sort(row_hashes).astype("<u8").tobytes(), digest_size=8).hexdigest()


def _file_mark(path: str | None) -> str | None:
    return path and f"{Path(path).name} {Path(path).stat().st_size}"

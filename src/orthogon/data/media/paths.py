"""Columns that name images or sounds."""

import os
from pathlib import Path

import polars as pl

from orthogon.data.media import MEDIA, medium
from orthogon.data.roles import Kind, Source

_SAMPLE = 20


def media_column(cells: pl.Series, source: Source) -> tuple[Kind, pl.Series] | None:
    """The kind of file that a column names, and paths that open. Names of absent files are not.

    Paths in a table on disk start from the table's folder, or failing that the current one.
    """
    kind = suffix_kind(cells)
    if kind is None:
        return None
    sample = _sample(cells)
    if isinstance(source, str | os.PathLike) and not Path(source).is_dir():
        folder = Path(source).expanduser().parent
        if any(os.path.isfile(folder / path) for path in sample):  # noqa: PTH113
            return kind, pl.Series(cells.name, [path and str(folder / path) for path in cells])
    return (kind, cells) if any(map(os.path.isfile, sample)) else None


def suffix_kind(cells: pl.Series) -> Kind | None:
    """The kind of file that a column's suffixes name, whether or not the files are there.

    >>> suffix_kind(pl.Series(["cat/1.PNG", "dog/2.jpg"]))
    'image'
    """
    if cells.dtype != pl.String or "." not in str(cells.first(ignore_nulls=True)):
        return None
    suffixes = {Path(cell[-10:]).suffix.lower() for cell in _sample(cells)}
    if "" in suffixes:
        return None
    return next((kind for kind in MEDIA if suffixes <= medium(kind).SUFFIXES), None)


def _sample(cells: pl.Series) -> pl.Series:
    known = cells.drop_nulls()
    return known.gather_every(max(len(known) // _SAMPLE, 1))

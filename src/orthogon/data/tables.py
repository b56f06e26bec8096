"""Reading a table from a file, a glob or memory, and writing one."""

import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from glob import glob
from pathlib import Path

import polars as pl

from orthogon.data import limits
from orthogon.data.atomic import replacing
from orthogon.data.columns.cells import typed
from orthogon.data.formats.files import read_file
from orthogon.data.formats.folders import are_media, files_table, folder_table
from orthogon.data.formats.frames import from_memory
from orthogon.data.formats.writers import writer_for
from orthogon.data.names import check_names, folded
from orthogon.data.roles import Source
from orthogon.data.sheets import file_and_sheet
from orthogon.errors import InputError, listing, suggestion

# A file's cells, and its separator if they are text that has yet to be typed.
type _Part = tuple[pl.DataFrame, str | None]

_DAMAGE = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OverflowError,
    RuntimeError,
    TypeError,
    ValueError,
)
INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_\d+__")


def source_name(source: Source) -> str:
    """What messages call a table.

    >>> source_name("runs/churn.csv"), source_name(pl.DataFrame())
    ('churn.csv', 'the data')
    """
    return (
        (Path(source).name or str(source)) if isinstance(source, str | os.PathLike) else "the data"
    )


def read_table(source: Source, *, raw: bool = False) -> pl.DataFrame:
    """Read CSV, TSV, Parquet, JSON Lines or xlsx (gzip and globs too), a frame or an array.

    A folder of images or audio gives a table of paths and labels.

    Text files and sheets get types: a column is numbers, dates or truth values only if all its
    cells are. With `raw`, the same rows come with their names and cells as they stand, to be
    written back unchanged.

    >>> read_table({"label": ["cat", "dog"]}).shape
    (2, 1)
    """
    return read_tables([source], raw=raw)[0]


def read_tables(sources: Sequence[Source], *, raw: bool = False) -> list[pl.DataFrame]:
    """Read tables that belong together, so that a column has the same type in each.

    >>> [table.height for table in read_tables([{"x": [1, 2]}, {"x": [3]}])]
    [2, 1]
    """
    names = [source_name(source) for source in sources]
    groups = [_read(source) for source in sources]
    for group, where in zip(groups, names, strict=True):
        check_names(group[0][0].columns, where)
        limits.check_width(group[0][0].width, where)
        if all(frame.is_empty() for frame, _ in group):
            raise InputError(f"There are no rows in {where}. It needs column names, then the data.")
    parts = [part for group in groups for part in group]
    where = " + ".join(dict.fromkeys(names))
    frames = iter([frame for frame, _ in parts] if raw else _typed_together(parts, where))
    return [stacked([next(frames) for _ in group]) for group in groups]


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Tables one under another, their columns matched by name despite case and spaces."""
    if len(frames) == 1:
        return frames[0]
    spelling: dict[str, str] = {}
    renamed = []
    for frame in frames:
        if len({folded(name) for name in frame.columns}) == frame.width:
            frame = frame.rename(
                {name: spelling.setdefault(folded(name), name) for name in frame.columns}
            )
        # A column with nothing in it has no type to impose on the others.
        empty = [cells for cells in frame.get_columns() if cells.null_count() == len(cells)]
        renamed.append(frame.with_columns(pl.lit(None).alias(cells.name) for cells in empty))
    _refuse_dates_beside_numbers(renamed)
    with clear_errors("the tables together"):
        return pl.concat(renamed, how="diagonal_relaxed")


def _refuse_dates_beside_numbers(frames: Sequence[pl.DataFrame]) -> None:
    """Polars would make numbers of the dates, counted from another day than a spreadsheet's."""
    types = [pair for frame in frames for pair in frame.schema.items()]
    dates = {name for name, dtype in types if dtype.is_temporal()}
    if mixed := [name for name, dtype in types if name in dates and dtype.is_numeric()]:
        raise InputError(
            f"Column {mixed[0]!r} holds dates in one table and numbers in another. "
            "Write them all as 2024-01-31."
        )


def write_table(
    frame: pl.DataFrame,
    path: str | os.PathLike[str],
    inputs: Iterable[object] = (),
    *,
    escape: bool = False,
) -> None:
    """Write a table whole or not at all, in the format that the suffix names.

    Text is always text in xlsx. With `escape`, a CSV or TSV cell that a spreadsheet would run as
    a formula gets an apostrophe before it: use that for sheets meant for people.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     write_table(pl.DataFrame({"note": ["=1+1"]}), f"{folder}/a.csv", escape=True)
    ...     read_table(f"{folder}/a.csv").item()
    "'=1+1"
    """
    write = writer_for(Path(path), escape)
    with replacing(path, inputs) as draft:
        try:
            write(frame, draft)
        except pl.exceptions.PolarsError as error:
            # Polars reports a full disk under Parquet as a fault of the format.
            if cause := str(error).partition("IO error: ")[2]:
                raise OSError(cause) from error
            raise InputError(f"Cannot write {path}: {_reason(error)}. Try Parquet.") from error


def is_listing(source: Source) -> bool:
    """Whether the source is no table, but images or sounds with a folder for each class."""
    if not isinstance(source, str | os.PathLike):
        return False
    paths = paths_of(source)
    return paths[0].is_dir() or are_media(paths)


def paths_of(source: str | os.PathLike[str]) -> list[Path]:
    """The files that a path, a glob or a folder of Parquet parts names."""
    path = Path(os.path.expanduser(file_and_sheet(source)[0]))  # noqa: PTH111
    with clear_errors(path.name):
        if path.is_dir() and any(path.glob("part-*.parquet")):
            return sorted(path.glob("part-*.parquet"))
        if path.exists():
            return [path]
        if found := [Path(name) for name in sorted(glob(str(path), recursive=True))]:  # noqa: PTH207
            return found
        beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
    hint = suggestion(path.name, beside)
    raise InputError(f"There is no file {source}. {hint if '?' in hint else 'Check the path.'}")


def _read(source: Source) -> list[_Part]:
    if not isinstance(source, str | os.PathLike):
        with clear_errors("the data"):
            return [(from_memory(source, "the data"), None)]
    parts: list[_Part] = []
    paths, sheet = paths_of(source), file_and_sheet(source)[1]
    if are_media(paths):
        return [(files_table(paths, str(source)), None)]
    for path in paths:
        with clear_errors(path.name):
            parts.append((folder_table(path), None) if path.is_dir() else read_file(path, sheet))
        first, last = ({folded(name) for name in parts[at][0].columns} for at in (0, -1))
        if first != last:
            raise InputError(
                f"Only one of {paths[0].name} and {path.name} has {listing(sorted(first ^ last))}. "
                "Files that are read together need the same columns."
            )
    return parts


def _typed_together(parts: Sequence[_Part], where: str) -> list[pl.DataFrame]:
    """Each part with types. What one file shows, such as the day coming first, holds for all."""
    frames = [frame for frame, _ in parts]
    for separator in {separator for _, separator in parts if separator is not None}:
        alike = [at for at, part in enumerate(parts) if part[1] == separator]
        texts = [pl.DataFrame({cells.name.strip(): cells for cells in frames[at]}) for at in alike]
        whole = typed(stacked(texts), where, separator)
        start = 0
        for at, text in zip(alike, texts, strict=True):
            own = set(map(folded, text.columns))
            columns = [
                cells for cells in whole.slice(start, text.height) if folded(cells.name) in own
            ]
            # From a list, Polars would give a saved index with no name one of its own.
            kept = columns[_counts_rows(columns) :]
            frames[at] = pl.DataFrame({cells.name: cells for cells in kept})
            start += text.height
    return frames


def _counts_rows(columns: Sequence[pl.Series]) -> bool:
    """Whether the first column is the index that pandas or R saved, which says nothing."""
    first = columns[0]
    if len(columns) == 1 or not INDEX_NAME.fullmatch(first.name) or not first.dtype.is_integer():
        return False
    return first.first() in (0, 1) and (first.diff() == 1).all()


@contextmanager
def clear_errors(where: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"Cannot read {where}: {_reason(error)}. Check that it is whole, or save it again."
        ) from error
    except OSError as error:
        raise InputError(
            f"Cannot read {where}: {error.strerror or error}. Check the path and its permissions."
        ) from error


def _reason(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200].rstrip(".")

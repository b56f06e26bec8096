"""Writing a file or folder whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from orthogon.data.sheets import file_and_sheet
from orthogon.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str], inputs: Iterable[object] = ()) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` once the block has finished.

    The draft has the same name and does not exist yet: write a file or make a folder there.
    An existing folder is replaced with all it holds, so check first that it is yours to replace.
    Among `inputs`, paths and globs are protected and anything else, such as a frame, is skipped.

    >>> with TemporaryDirectory() as folder:
    ...     with replacing(Path(folder, "notes.txt")) as draft:
    ...         _ = draft.write_text("whole")
    ...     Path(folder, "notes.txt").read_text()
    'whole'
    """
    with _scratch_for(path, inputs) as (target, scratch):
        draft = scratch / "new" / target.name
        draft.parent.mkdir()
        yield draft
        target.parent.mkdir(parents=True, exist_ok=True)
        _swap(draft, target, scratch / "old")


def check_place(
    path: str | os.PathLike[str], inputs: Iterable[object] = (), *, is_file: bool = False
) -> None:
    """Refuse before long work what `replacing` would refuse after it. Nothing is left behind."""
    with _scratch_for(path, inputs) as (target, scratch):
        if is_file and target.is_dir():
            raise InputError(f"{path} is a folder. Name a file.")
        (scratch / target.name).write_bytes(b"room")


@contextmanager
def _scratch_for(
    path: str | os.PathLike[str], inputs: Iterable[object]
) -> Iterator[tuple[Path, Path]]:
    """The real place of `path`, and an empty folder on the same disk."""
    try:
        target = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
        if target.exists():
            _spare(inputs, target, path)
            _check_replaceable(target, path)
        nearest = next(folder for folder in target.parents if folder.exists())
        with TemporaryDirectory(prefix=".orthogon-", dir=nearest) as scratch:
            yield target, Path(scratch)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Nothing there was changed. "
            "Choose a place that can be written to and has room."
        ) from error


def _check_replaceable(target: Path, shown: object) -> None:
    """A rename asks no leave of what it replaces, so that is asked here."""
    if target.is_file():
        target.open("rb+").close()
    elif not target.is_dir():
        raise InputError(f"{shown} is neither a file nor a folder. Choose another name.")
    elif os.path.ismount(target) or Path.cwd().is_relative_to(target):
        raise InputError(
            f"{shown} is a mounted disk or holds the working folder, so it cannot be replaced "
            "whole. Name a new place inside it."
        )
    else:
        TemporaryFile(dir=target).close()


def _spare(inputs: Iterable[object], target: Path, shown: object) -> None:
    for source in inputs:
        if not isinstance(source, str | os.PathLike):
            continue
        pattern = os.path.expanduser(file_and_sheet(source)[0])  # noqa: PTH111
        for found in map(Path, [pattern, *glob(pattern, recursive=True)]):  # noqa: PTH207
            if found.exists() and (found.samefile(target) or target in found.resolve().parents):
                raise InputError(
                    f"Writing {shown} would overwrite the input {found}. Choose another name."
                )


def _swap(draft: Path, target: Path, aside: Path) -> None:
    if draft.is_file():
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.is_file():
            draft.chmod(target.stat().st_mode)
    if not (draft.is_dir() and target.is_dir()):
        draft.replace(target)
        return
    # No call swaps two folders, so the old one is kept until the new one is in place.
    target.rename(aside)
    try:
        draft.rename(target)
    except BaseException:
        aside.rename(target)
        raise

"""The folder that `synthesize` writes, and the command that reads it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from orthogon.api.command_words import reading_words
from orthogon.data.atomic import replacing
from orthogon.data.dataset import Dataset
from orthogon.data.formats.folders import MANIFEST, RECORD
from orthogon.data.media import media_columns
from orthogon.data.roles import Columns
from orthogon.data.tables import INDEX_NAME, read_table
from orthogon.errors import InputError

_TABLES = {f"{split}.{kind}" for split in ("train", "dev", "test") for kind in ("csv", "parquet")}
_STILL_TRUE = ("positive", "target", "id", "group", "time", "weight", "task")


@contextmanager
def output_folder(
    out: str | os.PathLike[str] | None, dataset: Dataset, inputs: Iterable[Path]
) -> Iterator[Path]:
    """An empty folder that becomes `out`, or is thrown away if there is none."""
    if out is None:
        with TemporaryDirectory() as scratch:
            yield Path(scratch)
        return
    place = Path(out).expanduser().resolve()
    for folder in inputs:
        if folder.expanduser().resolve() in place.parents:
            raise InputError(f"{out} lies inside the input {folder}. Choose a place outside it.")
    for name in [""] if place.is_file() else _foreign(place):
        raise InputError(
            f"{Path(out, name)} exists, and synthesize did not make it. Choose another --out."
        )
    files = (path for name in media_columns(dataset) for path in dataset.frame[name])
    with replacing(out, {Path(file).parent for file in files}) as draft:
        draft.mkdir()
        yield draft


def _foreign(place: Path) -> Iterator[str]:
    """The files in a folder that no earlier run wrote, such as a model saved there since."""
    ours = {".DS_Store"}
    if (place / RECORD).is_file():
        listed = read_table(place / MANIFEST, raw=True).to_series()
        ours |= {RECORD, MANIFEST, *_TABLES, *listed}
    found = (file.relative_to(place).as_posix() for file in place.rglob("*") if not file.is_dir())
    return (name for name in found if name not in ours)


def next_command(files: Mapping[str, str], dataset: Dataset, columns: Columns) -> str | None:
    """`diagnose` on the files of each split. With no dev file, the user fills in DEV."""
    roles = dataset.roles
    if not files or not roles.label:
        return None
    # Copies make an id repeat, so what was set aside by inference has to be named.
    aside = [name for name in roles.ignored if name not in roles.blank]
    options = {
        "train": files["train"],
        "dev": "DEV",
        **files,
        **{key: value for key, value in columns.items() if key in _STILL_TRUE},
        "ignore": [name for name in aside if not INDEX_NAME.fullmatch(name)],
    }
    return f"orthogon diagnose {reading_words(None, dataset, cast('Columns', options))}"

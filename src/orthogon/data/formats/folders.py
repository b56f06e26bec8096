"""A folder of images or sounds, or some of its files, as a table."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from orthogon.data.media import MEDIA, medium
from orthogon.data.roles import ORIGIN, SPLITS, Kind
from orthogon.errors import InputError

MANIFEST, RECORD = "manifest.csv", "synthesis.json"

_SPLIT_FOLDERS = {*SPLITS, "train_dev", "val", "valid", "validation"}
_TABLES = {".csv", ".tsv", ".parquet", ".jsonl", ".json", ".xlsx", ".gz"}


def files_under(folder: str | os.PathLike[str], kinds: Iterable[Kind] = MEDIA) -> list[Path]:
    """The images or sounds at any depth, in a fixed order, without hidden files."""
    suffixes = _suffixes(kinds)
    found: list[Path] = []
    seen = set()
    for parent, folders, names in os.walk(Path(folder).expanduser(), followlinks=True):
        # A link back to a parent would list its files again and again.
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith((".", "__MACOSX"))
            and os.path.realpath(Path(parent, name)) not in seen
        ]
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() in suffixes]
    return found


def folder_table(path: str | os.PathLike[str]) -> pl.DataFrame:
    """List `<class>/<file>`, `<split>/<class>/<file>` or bare files as `path`, `label`, `split`.

    >>> Path("pets/cat").mkdir(parents=True); Path("pets/cat/1.png").touch()
    >>> folder_table("pets").rows()
    [('pets/cat/1.png', 'cat')]
    """
    root = Path(path).expanduser()
    files = files_under(root)
    if not files:
        raise InputError(
            f"{path} holds no images or audio. Give a folder with one subfolder for each class."
        )
    return _with_origins(_listed(files, root, str(path)), root)


def are_media(paths: Sequence[Path]) -> bool:
    """Whether these are all images or sounds, as one file or a glob may name."""
    if any(path.suffix.lower() in _TABLES for path in paths):
        return False  # Spares a table the import of the codecs.
    return not any(map(Path.is_dir, paths)) and {p.suffix.lower() for p in paths} <= _suffixes(
        MEDIA
    )


def files_table(files: Sequence[Path], where: str) -> pl.DataFrame:
    """List images or sounds as `folder_table` would, from the folder that they all lie in."""
    return _listed(files, Path(os.path.commonpath([file.parent for file in files])), where)


def _suffixes(kinds: Iterable[Kind]) -> set[str]:
    return {suffix for kind in kinds for suffix in medium(kind).SUFFIXES}


def _listed(files: Sequence[Path], root: Path, where: str) -> pl.DataFrame:
    if len({file.suffix.lower() in medium("image").SUFFIXES for file in files}) > 1:
        raise InputError(f"{where} holds both images and audio. Keep them in separate folders.")
    places = [file.parts[len(root.parts) : -1] for file in files]
    has_splits = all(place and place[0].lower() in _SPLIT_FOLDERS for place in places)
    depth = int(has_splits)
    table = pl.DataFrame({"path": [str(file) for file in files]})
    labels = [place[depth] if len(place) > depth else None for place in places]
    if any(labels):
        table = table.with_columns(label=pl.Series(labels))
    if has_splits:
        table = table.with_columns(split=pl.Series([place[0].lower() for place in places]))
    return table


def _with_origins(table: pl.DataFrame, root: Path) -> pl.DataFrame:
    """In a folder that `synthesize` made, say which files are copies of one another."""
    if not ((root / RECORD).is_file() and (root / MANIFEST).is_file()):
        return table
    manifest = pl.read_csv(root / MANIFEST, infer_schema=False, glob=False)
    if ORIGIN not in manifest.columns:
        return table
    origins = {
        str(root / name): origin for name, origin in manifest.select(pl.first(), ORIGIN).rows()
    }
    return table.with_columns(pl.Series(ORIGIN, map(origins.get, table["path"]), pl.String))

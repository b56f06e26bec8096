"""The model folder: written whole or not at all, and checked whenever it is read."""

import hashlib
import io
import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from orthogon.data.atomic import check_place, replacing
from orthogon.errors import InputError
from orthogon.learn.saved.check import answered, still_agrees
from orthogon.learn.saved.model import Model
from orthogon.learn.saved.parts import HISTORY, PREDICTOR, WEIGHTS, packed, unpacked
from orthogon.learn.saved.schema import Schema

FORMAT = 1
SEARCH = "search.npz"

_MANIFEST, _CHECK = "model.json", "check.parquet"
_CHECKED = (PREDICTOR, WEIGHTS, _CHECK)
_LIBRARIES = ("orthogon", "scikit-learn", "numpy", "skops")
_OURS = {*_CHECKED, _MANIFEST, HISTORY, SEARCH}


def claim(path: str | os.PathLike[str]) -> None:
    """Refuse, before any training, a place where a model cannot be written or would do harm."""
    folder = Path(path).expanduser()
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        try:
            _manifest(folder)
        except InputError as error:
            raise InputError(
                f"{path} exists, and is not a model that this orthogon wrote. Choose another --out."
            ) from error
    check_place(path)


def files_of(model: Model) -> dict[str, bytes]:
    """Everything that goes in the model's folder, by name."""
    check = io.BytesIO()
    answered(model.check_rows, model.predictor, model.schema).write_parquet(check)
    files = {**packed(model.predictor), _CHECK: check.getvalue()}
    libraries = [*_LIBRARIES, *["torch"] * (WEIGHTS in files)]
    manifest = {
        "kind": "orthogon model",
        "format": FORMAT,
        "versions": {name: version(name) for name in libraries},
        "recipe": model.recipe,
        "schema": asdict(model.schema),
        "sha256": {name: _digest(files[name]) for name in _CHECKED if name in files},
    }
    return {**files, _MANIFEST: json.dumps(manifest, indent=2, default=repr).encode()}


def write(files: Mapping[str, bytes], path: str | os.PathLike[str]) -> None:
    """Put these files in the place of any earlier model's. Other files in its folder stay."""
    folder = Path(path).expanduser()
    with replacing(folder) as draft:
        if folder.is_dir():
            shutil.copytree(folder, draft, True, lambda at, _: _OURS if Path(at) == folder else ())
        draft.mkdir(exist_ok=True)
        for name, content in files.items():
            (draft / name).write_bytes(content)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a folder that `train` or `improve` wrote. Nothing in it is run as code.

    >>> import orthogon
    >>> table = {"x": [n / 7 for n in range(60)], "label": ["low"] * 30 + ["high"] * 30}
    >>> _ = orthogon.train(table, set="learner=linear", out="model")
    >>> orthogon.load_model("model").predict({"x": [0.5, 8]}).tolist()
    ['low', 'high']
    """
    folder = Path(path).expanduser()
    manifest = _manifest(folder)
    try:
        names = [_MANIFEST, *(name for name in _CHECKED if (folder / name).is_file())]
        return from_files({name: (folder / name).read_bytes() for name in names})
    except Exception as error:  # A damaged or foreign file can fail in any way.
        reason = str(error) if isinstance(error, InputError) else f"It fails with {error!r}."
        fix = _other_versions(manifest) or "Restore its files, or train it again."
        raise InputError(f"Cannot load the model in {path}. {reason} {fix}") from error


def from_files(files: Mapping[str, bytes]) -> Model:
    """The model in these files, if they are whole and it answers as it did when it was saved."""
    manifest = json.loads(files[_MANIFEST])
    for name, digest in manifest["sha256"].items():
        if _digest(files.get(name, b"")) != digest:
            raise InputError(f"{name} is missing, or has changed since it was written.")
    predictor, schema = unpacked(files), Schema(**manifest["schema"])
    check = pl.read_parquet(files[_CHECK])
    if not still_agrees(check, predictor, schema):
        raise InputError("It no longer answers its check rows as it did when it was saved.")
    return Model(predictor, schema, manifest["recipe"], check[:, :-1])


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
    except OSError, ValueError, RecursionError:
        manifest = None
    if not isinstance(manifest, dict) or manifest.get("kind") != "orthogon model":
        raise InputError(
            f"{folder} is not a model folder: it has no readable {_MANIFEST} of orthogon's. "
            "Restore that file, or name a folder that train or improve wrote."
        )
    if manifest.get("format") != FORMAT:
        raise InputError(
            f"The model in {folder} has format {manifest.get('format')}, and this orthogon reads "
            f"format {FORMAT}. Upgrade orthogon."
        )
    return manifest


def _other_versions(manifest: Mapping[str, Any]) -> str | None:
    """How to get the libraries that wrote a model, if they are not the ones installed."""
    then = manifest.get("versions")
    then = then if isinstance(then, dict) else {}
    other = [name for name in _LIBRARIES if then.get(name, version(name)) != version(name)]
    if not other:
        return None
    changes = ", ".join(f"{name} {then[name]} (here {version(name)})" for name in other)
    return f"It was written with {changes}. Install what wrote it, or train it again."


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()

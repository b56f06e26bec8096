"""Which of a call's options are read from disk and which are written, and keeping the two apart."""

import os
from collections.abc import Mapping
from pathlib import Path

from orthogon.api.options import Place
from orthogon.data.atomic import check_place
from orthogon.errors import InputError
from orthogon.project.settings import PATHS

_READ = (*PATHS, "logs", "keep", "like", "noise", "source", "encoder", "trials", "import_")
_PAGES = (".html", ".htm")
_RUN = ("model", "metric", "stage")  # FILE.py:NAME, or for `predict` a saved model's folder.
_WRITTEN = {"report": True, "export": True, "out": False, "export_trials": False}  # Always a file?


def check_places(options: Mapping[str, object]) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if options.get("y") is not None and isinstance(options.get("data"), list | tuple):
        options = {**options, "data": None}  # Rows, such as texts, and not names of files.
    inputs = [path for name in _READ for path in _paths(options.get(name))]
    for written in (path for name in _RUN for path in _paths(options.get(name))):
        file, colon, _ = str(written).rpartition(".py:")
        is_saved_model = written is options.get("model") and Path(written).is_dir()
        inputs += [f"{file}.py"] if colon else [written] * is_saved_model
    for name, is_file in _WRITTEN.items():
        for path in _paths(options.get(name)):
            check_place(path, [*inputs, *_read_with(path, inputs)], is_file=is_file)
    for report in _paths(options.get("report")):
        _check_report(Path(report), _paths(options.get("out")))


def _check_report(report: Path, outs: list[Place]) -> None:
    """A slip of the hand must not put a page in the place of a table or of orthogon.toml."""
    if report.suffix.lower() not in (*_PAGES, ".json"):
        raise InputError(f"--report is {report}. Give a name that ends in .html or .json.")
    if any(Path(out).resolve() == report.resolve() for out in outs):
        raise InputError(f"--report and --out are both {report}. Give each a name of its own.")


def _paths(given: object) -> list[Place]:
    several = given if isinstance(given, list | tuple) else [given]
    return [each for each in several if isinstance(each, str | os.PathLike)]


def _read_with(path: Place, inputs: list[Place]) -> list[Path]:
    """A file in a folder that is read may be a log, an image or part of a model, unless a page."""
    file = Path(path).expanduser().resolve()
    if not file.is_file() or file.suffix.lower() in _PAGES:
        return []
    return [file] * any(Path(each).expanduser().resolve() in file.parents for each in inputs)

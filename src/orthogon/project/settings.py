"""orthogon.toml: finding it, checking it, and the options that it holds."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from orthogon.data.roles import Columns
from orthogon.data.text import as_utf8
from orthogon.errors import InputError, suggestion

FILE_NAME = "orthogon.toml"
SPLIT_FILES = ("train", "train_dev", "dev", "test")
PATHS = ("data", *SPLIT_FILES, "annotations", "gold", "facts")

_TEXT = ((str,), "text in quotes")
_TEXTS = ((str, list), "text in quotes, or a list of them")
_LEVELS = ((str, int, float, list), 'a level such as "1%", or a list of them')
_KINDS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys([*PATHS, *Columns.__annotations__, "model", "encoder", "by", "over"], _TEXT),
    **dict.fromkeys(["label", "ignore", "metric", "require", "cost"], _TEXTS),
    "positive": ((str, int, float, bool), "one class"),
    **dict.fromkeys(["human", "human_target"], _LEVELS),
    "min_gain": ((str, int, float), 'a gain such as "0.5%"'),
    "budget": ((str, int, float), 'a time such as "20s"'),
    "more_data": ((int, float), "a number"),
    **dict.fromkeys(["seed", "jobs", "more_target_data"], ((int,), "a whole number")),
}
_LEAST = {"seed": 0, "jobs": 1}


@dataclass(frozen=True)
class Project:
    """A folder with an orthogon.toml, and its options with paths that work from here."""

    root: Path
    options: Mapping[str, object]


def find_project() -> Project | None:
    """The project whose orthogon.toml is in the working folder or the nearest one above it."""
    here = Path.cwd()
    root = next((each for each in (here, *here.parents) if (each / FILE_NAME).is_file()), None)
    if root is None:
        return None
    path = root / FILE_NAME
    try:
        table = tomllib.loads(as_utf8(path.read_bytes(), str(path)).decode("utf-8-sig"))
    except InputError:
        raise
    except (ValueError, RecursionError, OSError) as error:
        raise InputError(
            f"{path} cannot be read: {error}. It must be whole TOML, with text in "
            "straight quotes and / in paths."
        ) from error
    options = checked(table, str(path))
    return Project(root, {key: _from_here(root, key, value) for key, value in options.items()})


def checked(table: Mapping[str, object], where: str) -> dict[str, object]:
    """The options by their keyword names, once each is known and of the right kind.

    >>> checked({"min-gain": "1%"}, "orthogon.toml")
    {'min_gain': '1%'}
    """
    options: dict[str, object] = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if isinstance(value, dict):
            raise InputError(f"{where} has a section [{written}]. Put its options at the top.")
        if key not in _KINDS:
            raise InputError(
                f"{where} has an unknown option {written!r}. {suggestion(key, _KINDS)} "
                "If a newer orthogon wrote it, upgrade."
            )
        if key in options:
            raise InputError(f"{where} sets {key!r} twice. Keep one.")
        if wanted := _wanted(key, value):
            raise InputError(f"{where} has {written} = {value!r}. It must be {wanted}.")
        options[key] = value
    return options


def _wanted(key: str, value: object) -> str | None:
    """What the value should have been, if it is not that."""
    kinds, wanted = _KINDS[key]
    items = value if isinstance(value, list) else [value]
    if type(value) not in kinds or any(type(item) not in set(kinds) - {list} for item in items):
        return wanted
    if key in _LEAST and isinstance(value, int) and value < _LEAST[key]:
        return f"{wanted} from {_LEAST[key]}"
    # In double quotes, the \t of a Windows path is a tab.
    if _names_a_file(key, value) and re.search(r"[\x00-\x1f]", str(value)):
        return "a path with / in place of each backslash"
    return None


def _names_a_file(key: str, value: object) -> bool:
    """Whether an option is a path. A model or a metric is one unless it is built in."""
    return key in PATHS or (
        key in ("model", "metric") and isinstance(value, str) and ".py" in value
    )


def _from_here(root: Path, key: str, value: object) -> object:
    if isinstance(value, list):
        return [_from_here(root, key, item) for item in value]
    is_local_encoder = key == "encoder" and os.path.isdir(root / str(value))  # noqa: PTH112
    if not (_names_a_file(key, value) or is_local_encoder):
        return value
    path = os.path.expanduser(str(value).replace("\\", "/"))  # noqa: PTH111
    # Relative, so that brackets or stars in the project's own path are never read as a glob.
    return str(Path(os.path.relpath(root), path))

"""`init`: start a project in the working folder."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from orthogon.analysis.goal.costs import Costs
from orthogon.api.command import standalone
from orthogon.api.options import Amount, Levels, Over, Texts
from orthogon.api.result import Result
from orthogon.data.atomic import replacing
from orthogon.data.quantities import parse_duration, parse_level
from orthogon.data.roles import Columns, Source, with_metric
from orthogon.errors import InputError
from orthogon.project.settings import FILE_NAME, PATHS, SPLIT_FILES, checked
from orthogon.project.template import settings_text
from orthogon.report.page import Code, Page, Section, Text
from orthogon.stats.scale import get_scale


@dataclass(frozen=True, repr=False)
class InitResult(Result):
    """The file that was written, and the options set in it."""

    path: str
    options: dict[str, object]

    def page(self) -> Page:
        kept = Text("Commands run in this folder now use its options, and history lists them.")
        written = Section(FILE_NAME, [Code(settings_text(self.options).rstrip())])
        return Page("Project", f"Wrote {self.path}.", [kept], [written])


@standalone
def init(
    data: Source = None,
    *,
    metric: str | None = None,
    require: Texts | None = None,
    facts: Source = None,
    cost: Costs = None,
    by: str | None = None,
    over: Over | None = None,
    human: Levels | None = None,
    model: str | None = None,
    annotations: Source = None,
    budget: Amount | None = None,
    seed: int | None = None,
    min_gain: Amount | None = None,
    **columns: Unpack[Columns],
) -> InitResult:
    """Start a project here: write an orthogon.toml, so that options are kept and runs recorded.

    Args:
        data: The project's table or folder.
        model: The project's model, as FILE.py:NAME.
        annotations: Several people's labels, from which human level is measured.

    >>> import contextlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    ...     init(label="churn", metric="f1").options
    {'metric': 'f1', 'label': 'churn'}
    """
    path = Path.cwd() / FILE_NAME
    # A file that is still as `init` left it, with nothing set, holds nothing to lose.
    if path.exists() and not (path.is_file() and path.read_bytes() == settings_text({}).encode()):
        raise InputError(f"{path} exists already. Edit it, or delete it to start again.")
    given = {"data": data, "metric": metric, "require": require, "human": human, "model": model}
    given |= {"annotations": annotations, "budget": budget, "seed": seed, "min_gain": min_gain}
    given |= {"facts": facts, "cost": cost, "by": by, "over": over}
    named = {key: value for key, value in {**given, **columns}.items() if value is not None}
    options = checked({key: _storable(key, value) for key, value in named.items()}, "init")
    _try_out(options, columns)
    with replacing(path) as draft:
        draft.write_bytes(settings_text(options).encode())
    return InitResult(str(path), options)


def _storable(key: str, value: object) -> object:
    if key in PATHS:
        if not isinstance(value, str | os.PathLike):
            raise InputError(
                f"{FILE_NAME} can only name a file as {key}. Save it, and pass its path."
            )
        path = Path(value)
        return (
            path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        ).as_posix()
    if isinstance(value, list | tuple):
        return value[0] if len(value) == 1 else list(value)
    return value


def _try_out(options: Mapping[str, Any], columns: Columns) -> None:
    """Refuse now what every later command would refuse."""
    parse_duration(options.get("budget", 0))
    if "metric" in options and ".py:" not in options["metric"]:
        scale, levels = get_scale(options["metric"]), options.get("human", [])
        for level in levels if isinstance(levels, list) else [levels]:
            parse_level(level, scale, "--human")
    if options.keys() & {"data", *SPLIT_FILES} and not isinstance(options.get("label"), list):
        from orthogon.analysis.goal import aim
        from orthogon.api.loading import load_any

        reading = with_metric(columns, options.get("metric"))
        dataset, _ = load_any(options.get("data"), None, reading, "label" in options)
        if dataset.roles.label:
            aim(dataset, **{key: options.get(key) for key in ("metric", "cost", "by", "over")})

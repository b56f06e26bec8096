"""The options and tables of a study, checked before anything is trained."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from orthogon.data.dataset import Dataset
from orthogon.data.load import load, load_tasks
from orthogon.data.names import folded
from orthogon.data.roles import Columns, Source, with_metric
from orthogon.errors import InputError, suggestion
from orthogon.learn.nets.learner import require_nets
from orthogon.strategy.studies.source import like_target

_KINDS = ("transfer", "multitask", "pipeline")
_FEWEST_ROWS = 10


def listed(given: Any) -> list[Any]:
    """A repeatable option's values."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def check_options(
    kind: str,
    encoder: object,
    source: object,
    source_label: object,
    via: object,
    stage: object,
    rows: int | None,
    out: object,
) -> None:
    if kind not in _KINDS:
        raise InputError(f"There is no study {kind!r}. {suggestion(str(kind), _KINDS)}")
    owned = {"source": (source, "transfer"), "via": (via, "pipeline"), "stage": (stage, "pipeline")}
    for option, (value, owner) in owned.items():
        if value is not None and kind != owner:
            raise InputError(f"--{option} is for study {owner}. Leave it out of study {kind}.")
    faults = {
        "study transfer needs one thing to start from. Give --encoder NAME or --source DATA.": (
            kind == "transfer" and (encoder is None) == (source is None)
        ),
        "--source-label needs a source. Give --source DATA.": source_label and source is None,
        "study pipeline needs the intermediate values. Name their column with --via.": (
            kind == "pipeline" and not via
        ),
        "Your own stages are code, which a model folder never holds. Leave out --out.": (
            stage and out is not None
        ),
        f"--rows is {rows}, and a study needs at least {_FEWEST_ROWS}.": (
            rows is not None and rows < _FEWEST_ROWS
        ),
    }
    for message, applies in faults.items():
        if applies:
            raise InputError(message)
    if kind != "pipeline":
        require_nets()


def tasks_of(
    kind: str, data: Source, y: Source, via: Sequence[str], columns: Columns, metric: object
) -> list[Dataset]:
    """The same rows under each label. For a pipeline, the label and then each of `via`."""
    if kind == "transfer":
        return [load(data, y, **with_metric(columns, metric))]
    if kind == "multitask":
        tasks = load_tasks(data, y, needs_label=False, **with_metric(columns, metric))
        if len(tasks) < 2:
            raise InputError("study multitask needs several labels. Repeat --label for each.")
        return tasks
    if y is not None:
        raise InputError("study pipeline reads one table. Put y in it, and name it with label=.")
    alone = _with(columns, ignore=[*_ignored(columns), *via])
    final = load(data, y, needs_label=False, **with_metric(alone, metric))
    if final.roles.label is None:
        load(data, y, **columns)  # It raises the error that names the missing label.
    if folded(str(final.roles.label)) in map(folded, via):
        raise InputError(f"{final.roles.label!r} cannot be both the label and --via. Name two.")
    # --task and --positive speak of the final label alone.
    between = _with(columns, label=list(via), task=None, positive=None)
    between["ignore"] = [*_ignored(columns), str(final.roles.label)]
    return [final, *load_tasks(data, needs_label=False, **between)]


def source_of(source: Source, label: str | None, target: Dataset, columns: Columns) -> Dataset:
    """The source, read by the target's label unless it has one of its own."""
    data, y = source if isinstance(source, tuple) else (source, None)
    options = Columns() if y is not None else Columns(label=label or str(target.roles.label))
    if label is None and "task" in columns:
        options["task"] = columns["task"]
    found = load(data, y, **options)
    name = found.name if isinstance(data, str | os.PathLike) else "the source"
    return like_target(replace(found, name=name), target)


def _ignored(columns: Columns) -> list[str]:
    return listed(columns.get("ignore"))


def _with(columns: Columns, **changes: object) -> Columns:
    changed = {**columns, **changes}
    return cast("Columns", {key: value for key, value in changed.items() if value is not None})

"""A command for one label, run for each of several on one split."""

import functools
import inspect
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote

import numpy as np

from orthogon.api.loading import OneLabel, load_each
from orthogon.api.report import Report
from orthogon.api.result import Result
from orthogon.data.load import load_tasks
from orthogon.data.quantities import parse_duration
from orthogon.data.roles import Columns, with_metric
from orthogon.errors import InputError
from orthogon.learn.saved.folder import claim
from orthogon.learn.tasks import labelled
from orthogon.report.page import Page
from orthogon.report.views.several import several_page
from orthogon.strategy.studies.setting import on_one_split

_FOR_ONE_LABEL = ("annotations", "export_trials", "trials")


@dataclass(frozen=True, repr=False)
class Reports(Result):
    """A report for each label. `reports["cat"]` is that of one."""

    labels: dict[str, Report]
    out: str | None = None

    def __getitem__(self, label: str) -> Report:
        return self.labels[label]

    def page(self) -> Page:
        return several_page(
            self.labels, [report.page() for report in self.labels.values()], self.out
        )


def for_each_label[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Let `diagnose` or `train` take several labels, for which it then returns `Reports`."""

    @functools.wraps(function)
    def run(*args: P.args, **keywords: P.kwargs) -> R:
        bound = inspect.signature(function).bind(*args, **keywords)
        options = {**bound.arguments, **bound.arguments.pop("columns", {})}
        options.pop("columns", None)
        reports = _each(function, options) if _may_be_several(options) else None
        return function(*args, **keywords) if reports is None else cast("R", reports)

    return run


def folders_for(out: str | os.PathLike[str], labels: Sequence[str]) -> list[Path]:
    """A subfolder for each label's model, whatever the label's name holds.

    >>> [folder.name for folder in folders_for("model", ["cat", "../dog"])]
    ['cat', '%2E%2E%2Fdog']
    """
    return [Path(out, quote(label, safe=" ").replace(".", "%2E")) for label in labels]


def _may_be_several(options: Mapping[str, Any]) -> bool:
    label, shape = options.get("label"), getattr(options.get("y"), "shape", ())
    if isinstance(label, list | tuple) and len(label) > 1:
        return True
    return "*" in str(label) or bool(np.prod(shape[1:]) > 1)


def _each(function: Callable[..., Any], options: dict[str, Any]) -> Reports | None:
    columns: Any = {key: options[key] for key in options.keys() & Columns.__annotations__}
    data, y = options.pop("data", None), options.pop("y", None)
    is_saved, reading = function.__name__ == "train", with_metric(columns, options.get("metric"))
    # A model that is saved must learn from every row, and not from a sample.
    loaded = [] if is_saved else load_each(data, y, reading)
    tasks = [task for task, _ in loaded] or load_tasks(data, y, needs_label=False, **reading)
    if len(tasks) < 2:
        return None
    for option in filter(lambda name: options.get(name) is not None, _FOR_ONE_LABEL):
        raise InputError(
            f"--{option.replace('_', '-')} takes one label at a time. Give one --label."
        )
    if all(task.predictions is None for task in tasks) or is_saved:
        tasks = on_one_split(tasks, options.get("seed", 0))
    names = [str(task.roles.label) for task in tasks]
    out, budget = options.pop("out", None), options.pop("budget", None)
    folders = [] if out is None else folders_for(out, names)
    for folder in folders:
        claim(folder)
    deadline, reports = None if budget is None else time.time() + parse_duration(budget), {}
    for at, (name, task) in enumerate(zip(names, tasks, strict=True)):
        others = [*np.atleast_1d(columns.get("ignore", [])).tolist(), *names[:at], *names[at + 1 :]]
        own: dict[str, Any] = {"label": name, "ignore": others}
        own |= {"out": folders[at]} if folders else {}
        if deadline is not None:
            own["budget"] = max(deadline - time.time(), 0) / (len(names) - at)
        rows = labelled(task) if is_saved else OneLabel(data, labelled(task), loaded[at][1])
        try:
            reports[name] = function(rows, **options | own)
        except InputError as error:
            raise InputError(f"For the label {name!r}: {error}") from error
    return Reports(reports, None if out is None else str(out))

"""`orthogon compare`: several models on the same rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from glob import glob
from os.path import commonpath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from orthogon.analysis.comparison.checks import with_checks
from orthogon.analysis.comparison.join import joined
from orthogon.analysis.comparison.live import live_gap
from orthogon.analysis.comparison.ranking import Comparison, compare_models
from orthogon.analysis.goal import listed, meaning
from orthogon.analysis.goal.facts import facts_of, model_name, read_facts
from orthogon.analysis.goal.labels import scoring_of
from orthogon.analysis.goal.rows import ALL, cautions, own_outcomes
from orthogon.api.command import command
from orthogon.api.marks import with_corrections
from orthogon.api.recording import record_run
from orthogon.api.result import Result
from orthogon.data.dataset import Dataset
from orthogon.data.engines import load_any_tasks
from orthogon.data.roles import SPLITS, Columns, Source
from orthogon.errors import InputError
from orthogon.report.page import Page
from orthogon.report.views.compare import compare_page

if TYPE_CHECKING:
    from orthogon.data.engines.census import Census

_IN_ORDER = "There is no id column, so rows were paired in the order given."
_ON_TEST = "There are no dev rows, so test decides. The winner's test score is no longer unbiased."


@dataclass(frozen=True, repr=False)
class CompareResult(Result, Comparison):
    """A ranking of models, with paired tests against the winner."""

    @property
    def failed(self) -> bool:
        return self.winner is None

    def page(self) -> Page:
        return compare_page(self)


@command
def compare(
    *data: Source,
    metric: str | Callable[..., Any] | None = None,
    require: str | Sequence[str] | None = None,
    facts: Source = None,
    cost: str | Sequence[str] | Mapping[Any, float] | None = None,
    by: str | None = None,
    over: Literal["mean", "worst"] | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> CompareResult:
    """Rank models on the same rows, and say whether the winner's lead is real.

    Args:
        data: A table of labels and predictions for each model, named by its file's stem.
        metric: The metric to optimize: a name, or FILE.py:NAME for your own.
        require: A limit such as 'recall>=0.9' or 'latency_ms<1000'. Repeatable.
        facts: A table with a 'model' column and numbers measured elsewhere.
        cost: What a mistake costs: TRUTH:PREDICTED=5, fp=1 or fn=10. Repeatable.
        by: A column of regions. The metric is taken in every region.
        over: How regions, or several labels, are combined. Default: mean.
        seed: Seeds the correction for selection, and the search for slices.

    >>> label = [0, 1] * 10
    >>> old, new = ({"label": label, "prediction": said} for said in ([0] * 20, label))
    >>> result = compare({"old": old, "new": new})
    >>> result.winner, result.verdict, round(result.ranking[1].p, 3)
    ('new', 'clear', 0.002)
    """
    if named := [f"--{key}" for key in SPLITS if columns.get(key.replace("-", "_")) is not None]:
        raise InputError(
            f"compare takes one table a model, so it cannot use {named[0]}. Leave it out."
        )
    metric = listed(metric)[0]
    sources = _named(data)
    loaded = {name: _tasks(name, sources, columns) for name in sources}
    scorings = {name: scoring_of(tasks, cost, by, over) for name, (tasks, _) in loaded.items()}
    censuses = {name: census for name, (_, census) in loaded.items() if census}
    full = None
    if len(censuses) == len(sources):
        from orthogon.analysis.large.comparison import joined_in_engine

        full = joined_in_engine(censuses, by)
    table = read_facts(facts)
    for each in scorings.values():  # Any one file may lack the probabilities that are needed.
        each.metric(metric), each.limits(require, table.columns)
    aligned, split = joined({name: each.dataset for name, each in scorings.items()})
    richest = max(aligned, key=lambda name: len(aligned[name].roles.features))
    scoring = scorings[richest].for_rows(aligned[richest], cost)
    goal, limits = scoring.metric(metric), scoring.limits(require, table.columns)
    rows, used = np.arange(len(scoring.dataset)), [goal, *(limit.metric for limit in limits)]
    shared = own_outcomes(scoring.dataset, rows)
    models = {
        name: replace(shared, predictions=own_outcomes(dataset, rows, used).predictions)
        for name, dataset in aligned.items()
    }
    known = {name: facts_of(table, name, limits) for name in models}
    tallies = partial(full.models, sampled=models) if full else None
    found = compare_models(
        goal, tallies(goal) if tallies else models, limits, known, split, seed, tallies
    )
    if not any(model.score for model in found.ranking):
        raise InputError(
            f"{found.metric} is undefined for every model here. Choose another metric."
        )
    notes = [*scoring.dataset.notes, *([] if scoring.dataset.roles.id else [_IN_ORDER])]
    notes += full.notes if full else []
    notes += [_ON_TEST] if split == "test" else cautions(scoring.dataset, split)
    found = with_checks(replace(found, notes=notes), scoring, goal, models, seed)
    live = live_gap(found.winner, scorings[found.winner], metric, seed) if found.winner else []
    result = CompareResult(**vars(replace(found, findings=[*found.findings, *live])))
    for model in result.ranking:
        record_run(
            "compare",
            aligned[model.name],
            result,
            goal,
            model=model.name,
            dev=model.score if split in (ALL, "dev") else None,
            test=model.score if split == "test" else None,
            predictions=models[model.name].predictions if split in (ALL, "dev") else None,
            goal={"require": [limit.text for limit in limits], **meaning(cost, by, over)},
        )
    return result


def _tasks(
    name: str, sources: Mapping[str, Source], columns: Columns
) -> tuple[list[Dataset], "Census | None"]:
    source = sources[name]
    try:
        tasks, census = load_any_tasks(source, None, columns, list(sources.values()))
        return [with_corrections(task) for task in tasks], census
    except InputError as error:
        if model_name(source):
            raise
        raise InputError(f"Model {name!r}: {error}") from error


def _named(data: Sequence[Any]) -> dict[str, Source]:
    """Tables by model name, from several tables, or one list, mapping or glob of them."""
    given = data[0] if len(data) == 1 and isinstance(data[0], Mapping | list | tuple) else data
    if len(data) == 1 and isinstance(data[0], str | Path):
        given = sorted(glob(str(data[0]), recursive=True))  # noqa: PTH207
    if len(given) < 2:
        raise InputError("compare needs two or more models. Give a table for each; or use score.")
    if isinstance(given, Mapping):
        return {str(name): source for name, source in given.items()}
    names = [model_name(source) or f"model-{place}" for place, source in enumerate(given, 1)]
    alike = {i: Path(given[i]).resolve() for i, name in enumerate(names) if names.count(name) > 1}
    for place, path in alike.items():  # Files with one stem are told apart by their folders.
        if list(alike.values()).count(path) > 1:
            raise InputError(f"{given[place]} was given twice. Give each model once.")
        names[place] = path.relative_to(commonpath(list(alike.values()))).as_posix()
    return dict(zip(names, given, strict=True))

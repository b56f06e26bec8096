"""`orthogon compare`: several models on the same rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from glob import glob
from os.path import commonpath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from orthogon.analysis.comparison.entrants import Contest, entered
from orthogon.analysis.comparison.join import joined
from orthogon.analysis.comparison.judging import decide
from orthogon.analysis.comparison.live import live_gap
from orthogon.analysis.comparison.ranking import Comparison
from orthogon.analysis.goal import listed, meaning
from orthogon.analysis.goal.costs import Costs
from orthogon.analysis.goal.facts import facts_of, model_name, read_facts
from orthogon.analysis.goal.labels import scoring_of
from orthogon.analysis.goal.rows import ALL
from orthogon.analysis.goal.threshold import parse_threshold
from orthogon.api.command import command
from orthogon.api.loading import load_any_tasks
from orthogon.api.marks import with_corrections
from orthogon.api.options import Amount, Over, Texts
from orthogon.api.recording import record_run
from orthogon.api.result import Result
from orthogon.data.dataset import Dataset
from orthogon.data.roles import SPLITS, Columns, Source, with_metric
from orthogon.errors import InputError
from orthogon.report.page import Page
from orthogon.report.views.compare import compare_page

if TYPE_CHECKING:
    from orthogon.data.engines.census import Census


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
    require: Texts | None = None,
    facts: Source = None,
    cost: Costs = None,
    by: str | None = None,
    over: Over | None = None,
    threshold: Amount | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> CompareResult:
    """Rank models on the same rows, and say whether the winner's lead is real.

    Args:
        data: A table of labels and predictions for each model, named by its file's stem.
        threshold: A probability, 'best' or 'given'. Default: best under a limit like 'recall>0.9'.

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
    sources, table = _named(data), read_facts(facts)
    loaded = {name: _tasks(name, sources, with_metric(columns, metric)) for name in sources}
    scorings = {name: scoring_of(tasks, cost, by, over) for name, (tasks, _) in loaded.items()}
    for each in scorings.values():  # Any one file may lack the probabilities that are needed.
        each.metric(metric), each.limits(require, table.columns)
    censuses = {name: census for name, (_, census) in loaded.items()}
    aligned, split = joined({name: each.dataset for name, each in scorings.items()}, censuses)
    richest = max(aligned, key=lambda name: len(aligned[name].roles.features))
    scoring = scorings[richest].for_rows(aligned[richest], cost)
    goal, limits = scoring.metric(metric), scoring.limits(require, table.columns)
    asked = parse_threshold(threshold, goal, limits)
    contest = Contest(scoring, goal, limits, split, seed)
    entrants = entered(contest, aligned, asked)
    known = {name: facts_of(table, name, limits) for name in sources}
    found = decide(contest, entrants, known, censuses)
    live = live_gap(found.ranking[0], scorings[found.winner], metric, seed) if found.winner else []
    result = CompareResult(**vars(replace(found, findings=[*found.findings, *live])))
    settings = {
        "require": [limit.text for limit in limits],
        "threshold": "best" if entrants.are_chosen else asked,
        **meaning(cost, by, over),
    }
    for model in result.ranking:
        record_run(
            "compare",
            aligned[model.name],
            result,
            goal,
            model=model.name,
            dev=model.score if split in (ALL, "dev") else None,
            test=model.score if split == "test" else None,
            predictions=entrants.scored[model.name].predictions if split in (ALL, "dev") else None,
            goal=settings,
        )
    return result


def _tasks(
    name: str, sources: Mapping[str, Source], columns: Columns
) -> tuple[list[Dataset], Census | None]:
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

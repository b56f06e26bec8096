"""`orthogon study`: settle a design question by experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Unpack

from orthogon.analysis.goal import MetricChoice, aim
from orthogon.analysis.goal.costs import Costs
from orthogon.api.command import command
from orthogon.api.marks import with_corrections
from orthogon.api.options import Amount, Over, Place, Texts
from orthogon.api.recording import check_ledger, record_run
from orthogon.api.result import Result
from orthogon.api.several import folders_for
from orthogon.api.study_inputs import check_options, listed, source_of, tasks_of
from orthogon.data.quantities import parse_duration, parse_gain
from orthogon.data.roles import Columns, Source
from orthogon.errors import InputError
from orthogon.learn.runner import Runner
from orthogon.learn.saved.folder import claim, files_of, write
from orthogon.learn.saved.model import Model
from orthogon.learn.tasks import Several
from orthogon.report.page import Page
from orthogon.report.views.study import study_page
from orthogon.stats.metrics import default_metric
from orthogon.strategy.designs import is_exchangeable
from orthogon.strategy.studies.experiment import Experiment
from orthogon.strategy.studies.findings import Study, carried_out
from orthogon.strategy.studies.multitask import overall_scale
from orthogon.strategy.studies.own_stages import OwnStages
from orthogon.strategy.studies.setting import on_one_split, setting_for


@dataclass(frozen=True, repr=False, kw_only=True)
class StudyResult(Result, Study):
    """What a study found. With `out`, `trained` holds the winner's model for each label."""

    trained: dict[str, Model] = field(default_factory=dict, metadata={"json": "omit"})

    def page(self) -> Page:
        return study_page(self)


@command
def study(
    kind: Literal["transfer", "multitask", "pipeline"],
    data: Source = None,
    y: Source = None,
    *,
    encoder: Place | None = None,
    source: Source = None,
    source_label: str | None = None,
    via: Texts | None = None,
    stage: Sequence[object] | None = None,
    rows: int | None = None,
    metric: MetricChoice | None = None,
    cost: Costs = None,
    by: str | None = None,
    over: Over | None = None,
    out: Place | None = None,
    budget: Amount = "200s",
    min_gain: Amount | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> StudyResult:
    """Settle a design question by training each answer at several sizes.

    Args:
        kind: transfer (from scratch or pretrained), multitask (shared or separate) or pipeline.
        data: A table, or a folder of images or audio.
        source: For transfer: another dataset with the same inputs, to pre-train on.
        source_label: The label of the source, if it has another name.
        via: For pipeline: a column of intermediate values. Repeatable.
        stage: For pipeline: FILE.py:NAME of each of your own stages, in order.
        rows: The most training rows. Default: all; from an encoder, 1,000 texts or 500 files.
        out: The folder to save the winner in; for multitask, a subfolder for each label.
        budget: The wall-clock limit for training, which starts once the rows are embedded.
        min_gain: The least gain worth working for. Below it, the simpler answer wins.

    >>> x = [n / 7 % 3 for n in range(90)]
    >>> table = {"x": x, "size": [2 * one for one in x], "label": [3 * one for one in x]}
    >>> [arm.name for arm in study("pipeline", table, via="size", rows=30, jobs=1).arms]
    ['end-to-end', 'stages']
    """
    check_options(kind, encoder, source, source_label, via, stage, rows, out)
    check_ledger()
    seconds = parse_duration(budget)
    given = tasks_of(kind, data, y, listed(via), columns, metric)
    names = [str(task.roles.label) for task in given]
    places: list[Path] = []
    if out is not None:
        places = folders_for(out, names) if kind == "multitask" else [Path(out)]
    for place in places:
        claim(place)
    if kind != "multitask":
        given[0], goal = aim(given[0], metric, cost=cost, by=by, over=over)
    elif cost or by or over:
        raise InputError("--cost, --by and --over take one label. Leave them out of this study.")
    else:
        goal = replace(default_metric(0), scale=overall_scale(given, metric))
    least = parse_gain(min_gain, goal.scale)
    own = OwnStages.of(listed(stage), names[1:]) if stage else None
    origin = None if source is None else source_of(source, source_label, given[0], columns)
    uncorrected = on_one_split(given, seed)
    tasks, whole = [with_corrections(task) for task in uncorrected], uncorrected[0]
    is_costly = kind == "transfer" and encoder is not None
    setting = setting_for(tasks, is_exchangeable(given[0]), rows, is_costly, seed)
    setting = replace(setting, min_gain=least).embedded(encoder, keep=kind != "transfer")
    experiment = Experiment(setting, Runner(setting.dataset, seconds, jobs))
    found = carried_out(kind, experiment, goal, metric, origin or encoder, own)
    trained = _models(experiment, found.winner) if places else {}
    for place, model in zip(places, trained.values(), strict=True):
        write(files_of(model), place)
    result = StudyResult(
        **vars(replace(found, out=None if out is None else str(out))), trained=trained
    )
    # The scores are of other rows or sizes than a run's, so only the looks at dev are counted.
    record_run("study", whole, result, goal, model=found.winner, dev=None, looks=len(found.arms))
    return result


def _models(experiment: Experiment, arm: str) -> dict[str, Model]:
    setting, predictor = experiment.setting, experiment.final(arm)
    members = predictor.members if isinstance(predictor, Several) else [predictor]
    recipe = {"learner": arm, "settings": {}, "seed": setting.seed}
    return {
        str(task.roles.label): Model.of(member, task, recipe)
        for member, task in zip(members, setting.tasks, strict=False)
    }

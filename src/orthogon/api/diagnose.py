"""`diagnose`: the main job."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from orthogon.analysis.goal import MetricChoice, aim, meaning
from orthogon.analysis.goal.costs import Costs
from orthogon.analysis.human.floor import HumanFloor
from orthogon.api.command import command
from orthogon.api.command_words import goal_words, reading_words
from orthogon.api.human import human_floor
from orthogon.api.loading import load_any
from orthogon.api.marks import with_corrections
from orthogon.api.options import Amount, Levels, Over, Place
from orthogon.api.recording import check_ledger
from orthogon.api.report import Report, report_on
from orthogon.api.several import for_each_label
from orthogon.data.dataset import Dataset
from orthogon.data.quantities import best_level, parse_duration, parse_gain
from orthogon.data.roles import Columns, Source, with_metric
from orthogon.errors import InputError, listing
from orthogon.learn.builtin import LEARNERS, Builtin
from orthogon.learn.encoders.embedding import with_encoder
from orthogon.learn.handover import UserPredictor
from orthogon.learn.user import as_learner, is_fitted, resolve
from orthogon.report.views.human import floor_section
from orthogon.stats.estimate import Estimate
from orthogon.stats.scale import Scale
from orthogon.strategy.examination import examine
from orthogon.strategy.exported import export_trials as write_trials
from orthogon.strategy.problem import Terms
from orthogon.strategy.request import Request


@command
@for_each_label
def diagnose(
    data: Source = None,
    y: Source = None,
    *,
    model: object = None,
    encoder: str | None = None,
    metric: MetricChoice | None = None,
    cost: Costs = None,
    by: str | None = None,
    over: Over | None = None,
    human: Levels | None = None,
    human_target: Levels | None = None,
    annotations: Source = None,
    gold: Source = None,
    budget: Amount = "10s",
    min_gain: Amount | None = None,
    more_data: float = 4.0,
    more_target_data: int = 500,
    export_trials: Place | None = None,
    trials: Place | None = None,
    open_test: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> Report:
    """Say where a model's error comes from, and which step would gain most.

    Args:
        data: A table, or a folder of images or audio. Without predictions, a model is trained.
        encoder: A pretrained model, by Hugging Face name or folder, to try transfer from.
        annotations: Several people's labels for the same items, from which the floor is measured.
        gold: The true labels of the annotated items.
        budget: The wall-clock limit for training. 0 trains nothing.
        more_data: How many times the training rows could be collected, up to 4.
        more_target_data: How many target rows could be labelled.
        export_trials: A new folder for the trials most worth running on a slow model.
        trials: That folder, once it holds their predictions.

    >>> rows = {"split": ["train"] * 500 + ["dev"] * 500, "label": [0, 1] * 500}
    >>> rows["prediction"] = [0, 1] * 400 + [1, 1] * 100
    >>> diagnose(rows, human="0%").verdict
    ['variance']
    """
    if not 1 < more_data <= 4 or more_target_data < 1:
        raise InputError("--more-data must lie above 1 and at most 4, --more-target-data above 0.")
    check_ledger()
    given, census = load_any(data, y, with_metric(columns, metric))
    dataset, goal = aim(given, metric, cost=cost, by=by, over=over)
    request = Request(
        floor=best_level(human, goal.scale, "--human"),
        target_floor=best_level(human_target, goal.scale, "--human-target"),
        budget=parse_duration(budget),
        jobs=jobs,
        open_test=open_test,
        corrected=with_corrections,
        trials=None if trials is None else Path(trials),
        terms=Terms(
            seed,
            growth=more_data,
            target_rows=more_target_data,
            reading=reading_words(data, dataset, columns),
            encoder=encoder and str(encoder),
            goal=goal_words(metric, cost, by, over),
            min_gain=parse_gain(min_gain, goal.scale),
        ),
    )
    request = with_model(request, model, dataset)
    people = None if annotations is None else human_floor(annotations, gold, dataset, seed)
    request = _with_people(request, people, goal.scale) if people else request
    if request.budget:
        # Outside the budget: the trials find the embeddings on disk.
        with_encoder(dataset, encoder)
    subject = examine(dataset, goal, request)
    if census and given.predictions:
        from orthogon.analysis.large.scores import full_ladder

        ladder, note = full_ladder(census, subject.ladder, goal, by)
        subject = replace(subject, ladder=ladder, notes=(note, *subject.notes))
    result = report_on("diagnose", subject, goal, request, meaning(cost, by, over), census)
    if people:
        rungs = vars(result.ladder) if goal.scale.name == "error" else None
        result = replace(result, sections=[floor_section(people, rungs), *result.sections])
    if export_trials is not None:
        names = write_trials(Path(export_trials), subject, result, goal, request)
        note = (
            f"{len(names)} trials were written to {export_trials}; its README.txt says what to run."
        )
        result = replace(result, notes=[note, *result.notes])
    return result


def with_model(request: Request, model: object, dataset: Dataset) -> Request:
    """The request with the user's model: its recipe, and itself if it is already trained."""
    if model is None:
        return request
    if isinstance(model, str) and model in LEARNERS:
        return replace(request, learner=Builtin(model))
    if isinstance(model, str) and ".py" not in model:
        raise InputError(
            f"--model is {model!r}. Write FILE.py:NAME, such as mine.py:model, or name a built-in "
            f"learner: {listing(LEARNERS)}."
        )
    resolved = resolve(model)
    predictor = UserPredictor.as_it_is(resolved, dataset) if is_fitted(resolved) else None
    return replace(request, learner=as_learner(resolved), predictor=predictor)


def _with_people(request: Request, people: HumanFloor, scale: Scale) -> Request:
    """The request with the annotators' floor, unless a better level was given."""
    if scale.name not in ("error", "accuracy"):
        raise InputError(f"--annotations gives an error rate, not {scale.name}. Use --human.")

    def best(given: Estimate | None, error: Estimate | None) -> Estimate | None:
        levels = [given, error and error.scaled(scale.sign).shifted(scale.perfect)]
        return min(filter(None, levels), key=lambda level: scale.loss(level.value), default=None)

    floor = best(request.floor, people.source or people.floor)
    return replace(request, floor=floor, target_floor=best(request.target_floor, people.target))

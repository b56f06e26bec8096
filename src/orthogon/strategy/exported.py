"""Trials for a model that takes hours: written to a folder, run anywhere, and read back."""

import json
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from orthogon.analysis.finding import Skipped
from orthogon.data.atomic import replacing
from orthogon.data.columns.labels import Classes
from orthogon.data.dataset import Dataset
from orthogon.data.load import load
from orthogon.data.names import find_column
from orthogon.data.tables import read_table, write_table
from orthogon.errors import InputError
from orthogon.learn.builtin import Builtin
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Array, Predictions
from orthogon.strategy.actions import ACTIONS
from orthogon.strategy.advice import Judgement
from orthogon.strategy.designs import held_out
from orthogon.strategy.problem import Option, Problem
from orthogon.strategy.remedies import curve, knobs, reweight, target
from orthogon.strategy.request import Request
from orthogon.strategy.standings import Sitting
from orthogon.strategy.subject import Subject

_FORMAT = 1
_MANIFEST, _ROW = "trials.json", "orthogon_row"
_UNSEEN = Builtin("your model")  # Never fitted: the user trains it.
_INSTRUCTIONS = f"""Each folder is one training run. Skip any that you cannot afford.

1. Make the change named below, and train on its train.csv.
2. Predict the rows of its score.csv.
3. Save predictions.csv in it, with the columns {_ROW} and prediction (or prob_<class>).

Then run the same diagnosis again with --trials and this folder.

"""


def export_trials(
    folder: Path,
    subject: Subject,
    judgement: Judgement,
    metric: Metric,
    request: Request,
) -> list[str]:
    """Write the trials most worth running, and return their names."""
    dataset, seed = subject.dataset, request.terms.seed
    if subject.is_trained_here or not subject.ladder.dev or not len(dataset.rows("train")):
        raise InputError(
            "--export-trials needs the training rows, and your model's predictions for dev. "
            "Add a split column and a prediction column."
        )
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty. Give --export-trials a new folder.")
    learner, design = request.learner or _UNSEEN, held_out(dataset, seed)
    problem = Problem(dataset, metric, learner, design, subject.differ, request.terms)
    entries: list[dict[str, object]] = []
    lines: list[str] = []
    with replacing(folder) as draft:
        for option in _worth_running(problem, judgement):
            names = []
            for fold in option.refold(design.folds[0]):
                names.append(f"{len(lines) + 1}-{option.action}")
                is_setting = option.action in ("more-capacity", "regularize")
                lines.append(f"{names[-1]}: {option.how if is_setting else 'Change nothing.'}\n")
                _write(draft / names[-1] / "train.csv", dataset, np.sort(fold.train), labelled=True)
                _write(draft / names[-1] / "score.csv", dataset, fold.dev, labelled=False)
            keys = {"action": option.action, "what": option.what, "how": option.how}
            entries.append({**keys, "share": option.share, "folders": names})
        manifest = {"format": _FORMAT, "data": _fingerprint(dataset), "trials": entries}
        (draft / _MANIFEST).write_text(json.dumps(manifest, indent=2), "utf-8")
        (draft / "README.txt").write_text(_INSTRUCTIONS + "".join(lines), "utf-8")
    return [line.partition(":")[0] for line in lines]


def read_trials(folder: Path, subject: Subject) -> tuple[Sitting, list[Skipped]]:
    """The trials that have been run, against the given predictions; and those that have not."""
    dataset, baseline = subject.dataset, subject.outcomes(subject.dev)
    manifest = _manifest(folder)
    if manifest["data"] != _fingerprint(dataset) or not baseline:
        raise InputError(
            f"The trials in {folder} were exported for other rows, labels or splits than those of "
            f"{dataset.name}. Give the same data as then."
        )
    tried, missing = {}, []
    for entry in manifest["trials"]:
        files = [folder / name / "predictions.csv" for name in entry["folders"]]
        if absent := [file for file in files if not file.is_file()]:
            missing.append(Skipped(entry["action"], f"There is no {absent[0]} yet."))
            continue
        option = Option(entry["action"], entry["what"], entry["how"], _UNSEEN, share=entry["share"])
        tried[option] = replace(baseline, predictions=_answers(files, dataset.take(subject.dev)))
    return Sitting(baseline, tried, len(dataset.rows("train")), subject.differ), missing


def _worth_running(problem: Problem, judgement: Judgement) -> Iterator[Option]:
    """A first try at each gap that counts or is unknown."""
    known = judgement.gaps.known()
    open_gaps = {*judgement.verdict, *({"avoidable-bias", "variance"} - known.keys())}
    open_gaps |= {"avoidable-bias"} if judgement.context.floor_is_bound else set()
    settings = [] if problem.learner is _UNSEEN else knobs.options(problem)
    for action in ("more-capacity", "regularize"):
        if ACTIONS[action].aims_at in open_gaps:
            plain = Option(action, "Your change of settings", ACTIONS[action].how, _UNSEEN)
            yield next((option for option in settings if option.action == action), plain)
    if "variance" in open_gaps:
        yield from curve.options(problem)[:2]
    yield from target.options(problem) + reweight.options(problem)[:1]


def _write(path: Path, dataset: Dataset, rows: Array, labelled: bool) -> None:
    roles = dataset.roles
    answers = [
        roles.prediction,
        *roles.probabilities,
        roles.split,
        None if labelled else roles.label,
    ]
    table = dataset.frame[rows].drop([name for name in answers if name], strict=False)
    write_table(table.insert_column(0, pl.Series(_ROW, dataset.positions[rows])), path)


def _fingerprint(dataset: Dataset) -> str:
    rows = [dataset.rows("train"), dataset.rows("dev")]
    parts = [
        array[each].astype(float) for each in rows for array in (dataset.positions, dataset.truth)
    ]
    return sha256(np.concatenate(parts).tobytes()).hexdigest()


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((folder / _MANIFEST).read_text("utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{folder / _MANIFEST} cannot be read. Give a folder that --export-trials wrote."
        ) from error
    if manifest.get("format") != _FORMAT:
        raise InputError(f"{folder} was written by another version of orthogon. Export it again.")
    return manifest


def _answers(files: list[Path], dev: Dataset) -> Predictions:
    """The files' predictions in the order of dev's rows, and in its class codes."""
    tables = [read_table(file) for file in files]
    tables = [
        t.rename({find_column(t, _ROW, str(f)): _ROW}) for t, f in zip(tables, files, strict=True)
    ]
    table, where = pl.concat(tables, how="diagonal_relaxed").sort(_ROW), files[0]
    if table[_ROW].to_list() != dev.positions.tolist():
        raise InputError(
            f"{where} does not hold each row of its score.csv once. Predict those rows."
        )
    label = dev.frame[str(dev.roles.label)]
    read = load(table.with_columns(label), label=label.name, task=dev.task)
    if read.predictions is None or not read.predicted.all():
        raise InputError(f"{where} needs a prediction, or prob_<class> columns, for every row.")
    if not dev.classes:
        return read.predictions
    codes = Classes(dev.class_values).codes(pl.Series(read.classes))
    if (codes < 0).any():
        raise InputError(
            f"{where} predicts {read.classes[int(codes.argmin())]!r}, which is no class."
        )
    chances = None
    if read.predictions.probabilities is not None:
        chances = np.zeros((len(dev), len(dev.classes)))
        chances[:, codes] = read.predictions.probabilities
    return Predictions(codes[read.predictions.values], chances)

"""Whose errors a review shows: the table's own model, the project's last, or a stand-in."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from orthogon.analysis.tags import misses
from orthogon.data.dataset import Dataset
from orthogon.errors import InputError
from orthogon.project.fingerprints import hashes, inputs_fingerprint, row_keys
from orthogon.project.runs import read_predictions, read_runs
from orthogon.project.snapshots import Snapshot
from orthogon.stats.outcomes import Array, Predictions
from orthogon.strategy.examination import with_splits


@dataclass(frozen=True, eq=False)
class Answers:
    """What a model said of some rows of a dataset, which are in ascending order."""

    dataset: Dataset
    rows: Array
    said: Predictions

    @cached_property
    def is_error(self) -> Array:
        return misses(self.dataset.outcomes(self.rows, self.said)) > 0

    @cached_property
    def keys(self) -> Array:
        return row_keys(self.dataset, self.rows)

    @cached_property
    def group_keys(self) -> Array:
        """The key of each row's group, or its own if it has none."""
        if not self.dataset.roles.group:
            return self.keys
        groups = self.dataset.frame[self.dataset.roles.group][self.rows]
        return np.where(groups.is_null().to_numpy(), self.keys, hashes(groups.to_frame()))


def answers_for(root: Path, dataset: Dataset, budget: float, seed: int) -> Answers:
    """The answers on dev. Their dataset is split if need be, and has a note on the model."""
    if dataset.predictions is None and dataset.splits is None:
        dataset = with_splits(dataset, seed)
    dev = dataset.rows("dev")
    if dataset.predictions is not None:
        dev = dev[dataset.predicted[dev]]
    if not len(dev):
        raise InputError(
            f"{dataset.name} has no dev rows to review. Mark some as dev, with their predictions: "
            "errors on test must not guide the work."
        )
    if dataset.predictions is not None:
        return Answers(dataset, dev, dataset.predictions.take(dev))
    said, note = _last_run(root, dataset, dev) or _stand_in(dataset, dev, budget, seed)
    return Answers(replace(dataset, notes=(*dataset.notes, note)), dev, said)


def _last_run(root: Path, dataset: Dataset, dev: Array) -> tuple[Predictions, str] | None:
    runs = [run for run in read_runs(root) if run.label == dataset.roles.label]
    inputs = inputs_fingerprint(dataset) if runs else None
    for run in reversed(runs):
        if run.inputs_fingerprint == inputs and (stored := read_predictions(root, run.number)):
            snapshot = Snapshot.from_bytes(stored)
            held, said = snapshot.predictions_for(row_keys(dataset, dev), snapshot.classes)
            if len(held) == len(dev) and snapshot.classes == dataset.classes:
                return said, f"The errors are those of {run.model}, from run {run.number}."
    return None


def _stand_in(dataset: Dataset, dev: Array, budget: float, seed: int) -> tuple[Predictions, str]:
    from orthogon.learn.builtin import LEARNERS, default_learner
    from orthogon.learn.runner import Runner, Trial

    train = dataset.rows("train")
    if not len(train) or not dataset.roles.features:
        raise InputError(
            f"{dataset.name} has no predictions, and nothing to train on. "
            "Add a column 'prediction', or name it with --prediction."
        )
    learner = default_learner(dataset)
    (attempt,) = Runner(dataset, budget, jobs=1).run([Trial(learner, train, dev, seed)])
    if attempt.predictions is None:
        fault = f"failed ({attempt.error})" if attempt.error else "needs a larger --budget"
        raise InputError(f"Training on {dataset.name} {fault}. Add your model's predictions.")
    note = f"With no predictions given, the errors are those of {LEARNERS[learner.name]}."
    return attempt.predictions, f"{note} To review your own model's, run `diagnose --model` first."

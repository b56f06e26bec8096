"""Options on designs become trials, and finished trials become outcomes."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.learn.learner import Learner, Predictor
from orthogon.learn.runner import Attempt, Runner, Trial
from orthogon.stats.outcomes import Array, Outcomes
from orthogon.strategy.designs import in_dev_order
from orthogon.strategy.problem import Design, Fold, Option

type Job = tuple[Option, Design]

MOST_TRAIN_SCORED = 10_000
_HOPE = 0.6  # Times are guesses, so a trial is started if this much of its time is left.
_OVERHEAD = 0.03  # Seconds to send a trial to a worker and its predictions back.


def as_it_is(learner: Learner) -> Option:
    """The option of changing nothing. Its trials also score some of their own training rows."""
    return Option("", "The baseline", "", learner)


@dataclass(frozen=True)
class Scored:
    """A model's outcomes on each rung. Only a baseline has any on train."""

    dev: Outcomes
    train_dev: Outcomes
    train: Outcomes


class Lab:
    """Tries options through a runner. The same learner on the same rows is trained only once."""

    def __init__(self, runner: Runner, seed: int, keep: bool = False) -> None:
        self.runner, self.seed, self.keep = runner, seed, keep
        self.tried: list[Job] = []
        self._folds: dict[Job, list[Fold]] = {}
        self._keys: dict[Job, list[Hashable]] = {}
        self._trials: dict[Hashable, Trial] = {}
        self._pace: dict[int, tuple[int, float]] = {}
        self._baseline_pace = (1, 0.0)

    @property
    def dataset(self) -> Dataset:
        return self.runner.dataset

    def run(self, jobs: Iterable[Job], doing: str) -> None:
        jobs = [job for job in jobs if not job[0].adjust]
        self.tried += [job for job in jobs if job not in self.tried]
        for job in jobs:
            self._time(*job)
        self.runner.run([trial for job in jobs for trial in self._trials_of(*job)], doing)
        for option, design in jobs:
            trial, attempt = self._trials_of(option, design)[0], self._attempts(option, design)[0]
            pace = (len(trial.train), attempt.seconds)
            if attempt.predictions:
                self._pace[id(option.learner)] = max(pace, self._pace.get(id(option.learner), pace))
                self._baseline_pace = self._baseline_pace if option.action else pace

    def scored(self, option: Option, design: Design) -> Scored | None:
        """The option's outcomes, if all of its trials have finished."""
        said = [a.predictions for a in self._attempts(option, design) if a.predictions]
        folds = self._folds_of(option, design)
        if len(said) < len(folds):
            return None
        dev = self.dataset.outcomes(design.dev, in_dev_order(said, Design(tuple(folds))))
        first = self.dataset.outcomes(self._trials_of(option, design)[0].score, said[0])
        ends = np.cumsum([len(folds[0].dev), len(design.train_dev)])
        _, train_dev, train = np.split(np.arange(len(first)), ends)
        return Scored(dev, first.take(train_dev), first.take(train))

    def error(self, option: Option, design: Design) -> str | None:
        return next((a.error for a in self._attempts(option, design) if a.error), None)

    def predictor(self, option: Option, design: Design) -> Predictor | None:
        """A baseline's trained model, if the lab was asked to keep those."""
        return self._attempts(option, design)[0].predictor

    def seconds(self, option: Option, design: Design) -> float:
        """The processor time that the option is expected still to need."""
        if option.adjust:
            return 0.0
        folds = zip(self._folds_of(option, design), self._attempts(option, design), strict=True)
        return sum(self._guess(option, len(f.train)) for f, done in folds if not done.predictions)

    def whole_seconds(self, option: Option, design: Design) -> float:
        """The processor time that the option takes from the start."""
        return sum(self._guess(option, len(fold.train)) for fold in self._folds_of(option, design))

    def _guess(self, option: Option, n_rows: int) -> float:
        if id(option.learner) in self._pace:
            rows, seconds = self._pace[id(option.learner)]
        elif option.seconds:
            return option.seconds(n_rows) + _OVERHEAD
        else:
            rows, seconds = self._baseline_pace[0], self._baseline_pace[1] * option.cost
        return float(seconds * (n_rows / rows) ** 0.7 + _OVERHEAD)

    def _attempts(self, option: Option, design: Design) -> list[Attempt]:
        trials = self._trials_of(option, design)
        return [self.runner.attempts.get(trial, Attempt()) for trial in trials]

    def _folds_of(self, option: Option, design: Design) -> list[Fold]:
        if (option, design) not in self._folds:
            self._folds[option, design] = [new for f in design.folds for new in option.refold(f)]
        return self._folds[option, design]

    def _trials_of(self, option: Option, design: Design) -> list[Trial]:
        if (option, design) not in self._keys:
            self._keys[option, design] = list(self._planned(option, design))
        return [self._trials[key] for key in self._keys[option, design]]

    def _planned(self, option: Option, design: Design) -> Iterator[Hashable]:
        """Plan a trial for each fold, unless another option has the same one, and give its key."""
        for at, fold in enumerate(self._folds_of(option, design)):
            is_baseline = at == 0 and not option.action
            score: list[Array] = [fold.dev, design.train_dev] if at == 0 else [fold.dev]
            score += [fold.train[:MOST_TRAIN_SCORED]] if is_baseline else []
            rows, keep = np.concatenate(score), self.keep and is_baseline
            key = (id(option.learner), hash(fold.train.tobytes()), hash(rows.tobytes()))
            trial = Trial(option.learner, np.sort(fold.train), rows, self.seed, keep=keep)
            self._trials.setdefault(key, trial)
            yield key

    def _time(self, option: Option, design: Design) -> None:
        """Give the trials that are still to run the time that they are now expected to take."""
        trials = self._trials_of(option, design)
        for key, trial in zip(self._keys[option, design], trials, strict=True):
            if trial not in self.runner.attempts:
                seconds = _HOPE * self._guess(option, len(trial.train))
                self._trials[key] = replace(trial, seconds=seconds)

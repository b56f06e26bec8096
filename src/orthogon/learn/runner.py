"""Trials, and the one runner that carries them out within a budget."""

import sys
import time
import traceback
import warnings
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import TimeoutError as WaitedTooLong
from pathlib import Path
from pickle import PicklingError

from orthogon.data.dataset import Dataset
from orthogon.errors import InputError
from orthogon.learn.learner import Learner, Predictor
from orthogon.learn.progress import WATCHER
from orthogon.learn.silence import contained
from orthogon.stats.outcomes import Array, Predictions

_MOST_WORKERS = 8


@dataclass(frozen=True, eq=False)
class Trial:
    """Train a learner on the `train` rows and predict the `score` rows.

    Attributes:
        seconds: What it is expected to take. It is not started if less than that is left.
        keep: Whether to send the trained predictor back.
        dataset: The rows that the indices refer to, if not the runner's own.
    """

    learner: Learner
    train: Array
    score: Array
    seed: int = 0
    seconds: float = 0.0
    keep: bool = False
    dataset: Dataset | None = None


@dataclass(frozen=True, eq=False)
class Attempt:
    """How a trial ended: with predictions, with an error, or with neither, for lack of time."""

    predictions: Predictions | None = None
    seconds: float = 0.0
    error: str | None = None
    predictor: Predictor | None = None


@dataclass(frozen=True, eq=False)
class _Rows:
    """Rows that are copied only as they are sent or used, so that a waiting trial holds none."""

    dataset: Dataset
    chosen: Array | None = None

    def taken(self) -> Dataset:
        return self.dataset if self.chosen is None else self.dataset.take(self.chosen)

    def __reduce__(self) -> tuple[type[_Rows], tuple[Dataset]]:
        return _Rows, (self.taken(),)


class Runner:
    """Runs rounds of trials in worker processes, and stops them when the budget ends.

    The clock starts when the runner is made, but starting the workers may use only half of the
    budget. A trial is run once, however often it is asked for.
    `jobs=1` trains in this process, where a trial that has begun cannot be stopped.
    """

    def __init__(self, dataset: Dataset, budget: float, jobs: int | None = None) -> None:
        from joblib import cpu_count
        from joblib.parallel import get_active_backend

        self.dataset = dataset
        self.budget = budget
        self.attempts: dict[Trial, Attempt] = {}
        self.jobs: int = jobs or get_active_backend()[1] or min(max(cpu_count(), 2), _MOST_WORKERS)
        self._deadline = time.time() + budget
        self._is_warm = False

    @property
    def left(self) -> float:
        """Seconds until the budget ends."""
        return max(0.0, self._deadline - time.time())

    def run(self, trials: Sequence[Trial], doing: str = "Training") -> list[Attempt]:
        """Start the trials in the order given, and return their attempts in that order."""
        waiting = [trial for trial in dict.fromkeys(trials) if trial not in self.attempts]
        try:
            with warnings.catch_warnings():
                # joblib takes the memory of a large model for a leak, and renews the worker.
                warnings.filterwarnings("ignore", "A worker stopped while some jobs")
                self._run(waiting, doing)
        except BrokenExecutor:
            # A worker died and took the round with it. One at a time shows which trial did it.
            for trial in waiting:
                try:
                    self._run([] if trial in self.attempts else [trial], doing)
                except BrokenExecutor:
                    self.attempts[trial] = Attempt(error="its process died")
        return [self.attempts.get(trial, Attempt()) for trial in trials]

    def _run(self, trials: list[Trial], doing: str) -> None:
        from joblib import Parallel, delayed

        if not trials or not self.left:
            return
        WATCHER.get()(doing, self._deadline, self.budget)
        if not self._is_warm:
            workers = Parallel(self.jobs, return_as="generator", batch_size=1, max_nbytes=None)
            starting = workers([delayed(_warm)()] * self.jobs)
            _warm()  # This process reads the learners' settings, and would otherwise sit idle.
            list(starting)
            self._deadline, self._is_warm = max(self._deadline, time.time() + self.budget / 2), True
        parallel = Parallel(
            self.jobs,
            return_as="generator_unordered",
            timeout=None if self.jobs == 1 else self.left,
            batch_size=1,
            max_nbytes=None,
        )
        calls = (
            delayed(_attempt)(number, *self._task(trial), self._deadline)
            for number, trial in enumerate(trials)
            if trial.seconds < self.left
        )
        try:
            for number, attempt in parallel(calls):
                self.attempts[trials[number]] = attempt
                # joblib counts its timeout from the last result, not from the start.
                parallel.timeout = parallel.timeout and max(self.left, 1e-3)
        except TimeoutError, WaitedTooLong:
            return
        except PicklingError as error:
            raise InputError(
                "The model cannot be sent to a worker process. Pass --jobs 1 to train it here."
            ) from error

    def _task(self, trial: Trial) -> tuple[Learner, _Rows, _Rows, int, float, bool]:
        dataset = trial.dataset or self.dataset
        train, score = _Rows(dataset, trial.train), _Rows(dataset, trial.score)
        return trial.learner, train, score, trial.seed, trial.seconds, trial.keep


def _warm() -> None:
    """Import before a trial's clock starts, or a worker's first trial would seem slow."""
    for name in ("ensemble", "linear_model", "neural_network", "feature_extraction.text", "dummy"):
        import_module(f"sklearn.{name}")


def _attempt(
    number: int,
    learner: Learner,
    train: _Rows,
    score: _Rows,
    seed: int,
    expected: float,
    keep: bool,
    deadline: float,
) -> tuple[int, Attempt]:
    _warm()
    started = time.time()
    if started + expected > deadline:
        return number, Attempt()
    try:
        with contained():
            predictor = learner.fit(train.taken(), seed)
            predictions = predictor.predict(score.taken())
    except Exception as error:
        first_line = str(error).strip().partition("\n")[0]
        return number, Attempt(error=f"{type(error).__name__}: {first_line}{_place(error)}")
    return number, Attempt(predictions, time.time() - started, None, predictor if keep else None)


def _place(error: Exception) -> str:
    """The last line of the user's own code that the error passed through, if any."""
    package = str(Path(__file__).parents[1])
    libraries = (package, sys.prefix, sys.base_prefix, "<frozen")
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if not f.filename.startswith(libraries) and ".pyx" not in f.filename]
    return f" (in {own[-1].name}, line {own[-1].lineno})" if own else ""

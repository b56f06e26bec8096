"""What is being advised on, and the options that a remedy proposes for it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.learn.learner import Learner
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Array, Outcomes, Predictions


@dataclass(frozen=True, eq=False)
class Fold:
    """Rows to train on, and rows to judge by. Any run of `train` is a stratified sample of it."""

    train: Array
    dev: Array


@dataclass(frozen=True, eq=False)
class Design:
    """Folds whose dev rows are scored together: one for a hold-out, several for k-fold."""

    folds: tuple[Fold, ...]
    train_dev: Array = field(default_factory=lambda: np.arange(0))

    @cached_property
    def dev(self) -> Array:
        return np.sort(np.concatenate([fold.dev for fold in self.folds]))

    @property
    def train(self) -> Array:
        """The first fold's training rows, which stand for those of the others."""
        return self.folds[0].train

    def shrunk(self, share: float) -> Design:
        """The same dev rows, with this share of the training rows."""
        folds = (
            Fold(fold.train[: round(len(fold.train) * share)], fold.dev) for fold in self.folds
        )
        return Design(tuple(folds), self.train_dev)


@dataclass(frozen=True)
class Terms:
    """What the user asked for.

    Attributes:
        growth: How many times the training rows `more-data` means.
        target_rows: How many rows `more-target-data` means.
        reading: The words of a command line that read this data, to build a `how` on.
        goal: Those that set the metric.
        min_gain: The least gain worth working for, if not the default.
        encoder: The pretrained model to try transfer from.
    """

    seed: int = 0
    growth: float = 4.0
    target_rows: int = 500
    reading: str = "DATA"
    encoder: str | None = None
    goal: str = ""
    min_gain: float | None = None

    def command(self, name: str, options: str = "") -> str:
        """A command to copy, on the same data."""
        goal = self.goal if name in ("diagnose", "train") else ""
        return " ".join(filter(None, ["orthogon", name, self.reading, goal, options]))

    @property
    def train_command(self) -> str:
        return self.command("train", "--out model")


@dataclass(frozen=True, eq=False)
class Problem:
    """A learner to improve, on a dataset that holds no test rows.

    Attributes:
        differ: Whether train and dev are drawn from different distributions.
        given: The user's predictions for every row, where `learner` only stands in for their model.
        now: The model's outcomes on the design's dev rows, once they are known.
    """

    dataset: Dataset
    metric: Metric
    learner: Learner
    design: Design
    differ: bool = False
    terms: Terms = Terms()
    given: Predictions | None = None
    now: Outcomes | None = None


@dataclass(frozen=True, eq=False)
class Option:
    """One way of taking an action, and how to try it.

    Attributes:
        what: The change, as the subject of a sentence: "Setting max_depth=8".
        how: What the user would copy to make it.
        learner: What is trained.
        refold: Turns a fold into those to train, whose dev rows together are the fold's own.
        adjust: Gives the option's predictions from the baseline's, where no training is needed.
        cost: Its training time over the baseline's on as many rows.
        seconds: Its training time for a number of rows, where it is unlike the baseline.
        share: For a point of the learning curve, its share of the training rows.
        rank: 0 for an action's first try; higher ones wait for time and an open ranking.
    """

    action: str
    what: str
    how: str
    learner: Learner
    refold: Callable[[Fold], list[Fold]] = lambda fold: [fold]
    adjust: Callable[[Outcomes], Predictions] | None = None
    cost: float = 1.0
    seconds: Callable[[int], float] | None = None
    share: float | None = None
    rank: int = 0

    def adjusted(self, before: Outcomes) -> Outcomes | None:
        """The outcomes of an option that needs no training, where there are probabilities."""
        if not self.adjust or before.predictions.probabilities is None:
            return None
        return replace(before, predictions=self.adjust(before))

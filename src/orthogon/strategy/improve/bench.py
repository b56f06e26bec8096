"""Moves are trained on every fold of one design, and become entries that can be compared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from orthogon.learn.learner import Learner, Predictor, Tunable
from orthogon.learn.runner import Attempt, Runner, Trial
from orthogon.learn.synthesis.rows import Augmented, Synthesized
from orthogon.stats.outcomes import Array, Predictions
from orthogon.strategy.designs import in_dev_order
from orthogon.strategy.problem import Fold, Option, Problem

_MOST_SEEN = 2000
_HOPE = 0.7  # Times are guesses, so a trial is started if this much of its time is left.


@dataclass(frozen=True, eq=False)
class Move:
    """A learner worth trying.

    Attributes:
        family: A name in `LEARNERS`, or "user".
        seconds: What one fold is expected to take.
        reweight: The option that chooses its training rows, if not all count alike.
        synthesis: The option that changes its training images or sounds.
    """

    action: str
    what: str
    learner: Learner
    family: str
    seconds: float = 0.0
    reweight: Option | None = None
    synthesis: Option | None = None

    @property
    def trainer(self) -> Learner:
        """The learner, behind whatever changes its rows."""
        outer = self.synthesis and self.synthesis.learner
        if isinstance(outer, Augmented | Synthesized):
            return replace(outer, inner=self.learner)
        return self.learner

    @property
    def on_rows(self) -> list[Option]:
        """What is done to the training rows."""
        return [option for option in (self.reweight, self.synthesis) if option]

    @property
    def how(self) -> str:
        """What the user would type to train it. It also tells moves apart."""
        how = self.learner.how({}) if isinstance(self.learner, Tunable) else self.learner.name
        return "  # ".join([how, *(option.what for option in self.on_rows)])

    def train_rows(self, fold: Fold) -> Array:
        return np.sort((self.reweight.refold(fold)[0] if self.reweight else fold).train)


@dataclass(frozen=True, eq=False)
class Record:
    """What a move's trials gave: all that a later run needs in order not to repeat them.

    Attributes:
        dev: For the design's dev rows, each from the fold that held it out.
        seen: For train-dev and a sample of train, from the first fold.
        seconds: What one fold took.
    """

    dev: Predictions
    seen: Predictions
    seconds: float
    facts: Mapping[str, float] = field(default_factory=dict)


@dataclass(eq=False)
class Entry:
    """A move that has been tried, with its first fold's model for as long as that may be needed."""

    move: Move
    record: Record
    predictor: Predictor | None = None


@dataclass(eq=False)
class Bench:
    """Tries moves. Those in `records` were tried by an earlier run, and cost nothing."""

    problem: Problem
    runner: Runner
    measure: Callable[[Predictor], Mapping[str, float]]
    records: dict[str, Record] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    ran_out: bool = False

    @property
    def seen_rows(self) -> Array:
        design = self.problem.design
        return np.concatenate([design.train_dev, design.train[:_MOST_SEEN]])

    def wall(self, seconds: Sequence[float]) -> float:
        """How long trials of these lengths take side by side."""
        return max(*seconds, sum(seconds) / self.runner.jobs) if seconds else 0.0

    def run(
        self, moves: Sequence[Move], reserve: float = 0, first: Attempt | None = None
    ) -> list[Entry]:
        """The entries of those that finish with `reserve` seconds to spare.

        `first` stands in for the first fold of the only move, where that has been trained.
        """
        new = sorted((m for m in moves if m.how not in self.records), key=lambda m: -m.seconds)
        trials = {move: self._trials(move, reserve)[bool(first) :] for move in new}
        self.runner.run([t for move in new for t in trials[move]], "Trying the remedies")
        entries = []
        for move in moves:
            attempts = [self.runner.attempts.pop(t, Attempt()) for t in trials.get(move, [])]
            attempts = [first, *attempts] if first else attempts
            if move in trials:
                self._record(move, attempts)
            if move.how in self.records:
                predictor = attempts[0].predictor if attempts else None
                entries.append(Entry(move, self.records[move.how], predictor))
        return entries

    def _trials(self, move: Move, reserve: float) -> list[Trial]:
        seed, needed = self.problem.terms.seed, _HOPE * move.seconds + reserve
        first, *others = self.problem.design.folds
        scored = np.concatenate([first.dev, self.seen_rows])
        return [
            Trial(move.trainer, move.train_rows(first), scored, seed, needed, keep=True),
            *(Trial(move.trainer, move.train_rows(f), f.dev, seed, needed) for f in others),
        ]

    def _record(self, move: Move, attempts: Sequence[Attempt]) -> None:
        if error := next((attempt.error for attempt in attempts if attempt.error), None):
            self.errors[move.how] = error
        said = [attempt.predictions for attempt in attempts if attempt.predictions]
        folds, predictor = self.problem.design.folds, attempts[0].predictor
        if len(said) < len(folds) or predictor is None:
            self.ran_out |= move.how not in self.errors
            return
        self.records[move.how] = Record(
            in_dev_order(said, self.problem.design),
            said[0].take(len(folds[0].dev) + np.arange(len(self.seen_rows))),
            float(np.median([attempt.seconds for attempt in attempts])),
            self.measure(predictor),
        )

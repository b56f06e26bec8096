"""Every arm of a study, trained at every size and scored on the same rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from orthogon.analysis.finding import Skipped
from orthogon.learn.learner import Learner, Predictor
from orthogon.learn.runner import Attempt, Runner, Trial
from orthogon.stats.outcomes import Outcomes, Predictions
from orthogon.strategy.designs import in_dev_order
from orthogon.strategy.problem import Design
from orthogon.strategy.studies.setting import Setting

# From predictions for the dev rows, the outcomes that the metric reads.
type Judge = Callable[[Predictions], Outcomes]

SEEDS = 3


@dataclass(eq=False)
class Experiment:
    """What has been run so far. An arm is a learner, and goes by the learner's name.

    Attributes:
        said: For an arm at a size, its predictions for dev with each seed so far.
        kept: The arms' models at the largest size and with the first seed, unless it has folds.
    """

    setting: Setting
    runner: Runner
    arms: dict[str, Learner] = field(default_factory=dict)
    said: dict[tuple[str, Design], list[Predictions]] = field(default_factory=dict)
    kept: dict[str, Predictor] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    _seconds: dict[tuple[str, Design], float] = field(default_factory=dict)

    def run(self, arms: Sequence[Learner], designs: Sequence[Design] | None = None) -> None:
        """Train at these sizes, by default all. The largest goes first, since it decides."""
        self.arms |= {arm.name: arm for arm in arms}
        for design in (designs or self.setting.designs)[::-1]:
            self._round([arm.name for arm in arms], design, 0)

    def reseed(self, names: Sequence[str]) -> None:
        """Train these arms again with other seeds, as two fits of one net can differ by much."""
        for design in self.setting.designs[::-1]:
            for turn in range(1, SEEDS):
                due = [name for name in names if len(self.said.get((name, design), [])) == turn]
                self._round(due, design, turn)

    def at_largest(self, name: str) -> list[Predictions]:
        """With each seed; none, if the arm did not finish."""
        return self.said.get((name, self.setting.largest), [])

    def final(self, name: str) -> Predictor:
        """The arm's model. After k-fold it is trained again, on all the rows of the folds."""
        return self.kept.get(name) or self.arms[name].fit(self.setting.dataset, self.setting.seed)

    def _round(self, names: Sequence[str], design: Design, turn: int) -> None:
        trials = {name: self._trials(name, design, turn) for name in names}
        where = f"on {len(design.train):,} rows" + f", with seed {turn + 1} of {SEEDS}" * bool(turn)
        doing = f"Training {', '.join(names)} {where}"
        self.runner.run([trial for each in trials.values() for trial in each], doing)
        for name, each in trials.items():
            attempts = [self.runner.attempts.pop(trial, Attempt()) for trial in each]
            said = [attempt.predictions for attempt in attempts if attempt.predictions]
            if len(said) < len(each):
                error = next((attempt.error for attempt in attempts if attempt.error), None)
                why = f"It failed: {error}" if error else "The budget ended first. Raise --budget."
                self.skipped.append(Skipped(f"{name} {where}", why))
                continue
            self.said.setdefault((name, design), []).append(in_dev_order(said, design))
            self._seconds[name, design] = attempts[-1].seconds
            if predictor := attempts[0].predictor:
                self.kept[name] = predictor

    def _trials(self, name: str, design: Design, turn: int) -> list[Trial]:
        keep = design is self.setting.largest and len(design.folds) == 1 and not turn
        seed, seconds = self.setting.seed + turn, self._seconds.get((name, design), 0)
        return [
            Trial(self.arms[name], np.sort(fold.train), fold.dev, seed, seconds, keep)
            for fold in design.folds
        ]

"""Rounds of trials that spend the budget where the ranking of remedies is still open."""

from dataclasses import replace

from orthogon.stats.outcomes import Outcomes
from orthogon.strategy.actions import OTHER_MODELS
from orthogon.strategy.baseline import Baseline
from orthogon.strategy.designs import MOST_DEV, judged_on_fewer, second_opinions
from orthogon.strategy.lab import Job, Lab
from orthogon.strategy.problem import Design, Fold, Option
from orthogon.strategy.remedies import options_for
from orthogon.strategy.standings import Sitting, Standings, standings

_FITS_NEEDED = 6  # A first round costs about this many baselines.
_FEWEST_ROWS = 400  # On fewer, what wins says too little about the whole.
_MOST_RIVALS = 5
_SLOWEST = 0.35  # The share of the time left that one challenger may take.


class Experiment:
    """Tries the remedies for one baseline.

    The learning curve uses the baseline's own rows. The other remedies use fewer where they must,
    and are then judged against the baseline trained on just as few.
    """

    def __init__(self, baseline: Baseline, lab: Lab, min_gain: float) -> None:
        self.lab, self.min_gain = lab, min_gain
        self.problem, self.baseline = baseline.problem, baseline.option
        self.design = self._affordable(self.problem.design)
        now = self._given(self.problem.design) or baseline.scored.dev
        whole = options_for(replace(self.problem, now=now))
        if self.design is not self.problem.design:
            small = options_for(replace(self.problem, design=self.design))
            whole = [o for o in whole if o.adjust] + [o for o in small if not o.adjust]
        self.options = [self._within_reach(option) for option in whole]
        self.second: list[Design] = []

    def run(self, source: Design | None = None) -> Standings:
        """With a `source` design, the best challenger is also tried there, to bound the floor."""
        first = [self._job(option) for option in self.options if option.rank == 0]
        self._run([(self.baseline, self.design), *first], "Trying the remedies")
        now = self.standings()
        later = [option for option in self.options if option.rank]
        # A setting can gain at one strength and lose at another, so none is ruled out: they wait.
        later.sort(key=lambda option: (not self._is_open(option.action, now), option.rank))
        best = [gain.option for gain in now.bests if gain.option.action == "change-model"]
        floor = [(option, source) for option in best if source]
        self.lab.run([*floor, *map(self._job, later)], "Trying other settings")
        now = self.standings()
        if self.problem.differ or self.problem.given or self.design is not self.problem.design:
            return now
        for design in second_opinions(self.lab.dataset, self.design, self.problem.terms.seed):
            jobs = [(option, design) for option in self._rivals(now)]
            if not jobs or not self.lab.runner.left:
                break
            self.second.append(design)
            self._run([(self.baseline, design), *jobs], "Settling close calls")
            now = self.standings()
        return now

    def standings(self) -> Standings:
        on_dev = dict.fromkeys([self.problem.design, self.design])
        sittings = [sitting for design in on_dev for sitting in self._sittings(design)]
        others = [sitting for design in self.second for sitting in self._sittings(design)]
        return standings(self.problem.metric, sittings, others, self.problem.terms)

    def _job(self, option: Option) -> Job:
        return option, self.problem.design if option.share or option.adjust else self.design

    def _sittings(self, design: Design) -> list[Sitting]:
        """With a stand-in there are two: other models meet the user's own, other rows meet it."""
        baseline, given = self.lab.scored(self.baseline, design), self._given(design)
        if not baseline:
            return []
        tried: dict[Option, Outcomes] = {}
        for option in self.options:
            if design is self.problem.design and (moved := option.adjusted(given or baseline.dev)):
                tried[option] = moved
            elif (option, design) in self.lab.tried and (scored := self.lab.scored(option, design)):
                tried[option] = scored.dev
        is_net = any(option.action == "train-longer" for option in self.options)
        sitting = Sitting(baseline.dev, tried, len(design.train), self.problem.differ, is_net)
        if not given:
            return [sitting]
        direct = {o: said for o, said in tried.items() if o.adjust or o.action in OTHER_MODELS}
        rest = {option: said for option, said in tried.items() if option not in direct}
        return [replace(sitting, baseline=given, tried=direct), replace(sitting, tried=rest)]

    def _given(self, design: Design) -> Outcomes | None:
        given = self.problem.given
        return self.lab.dataset.outcomes(design.dev, given.take(design.dev)) if given else None

    def _run(self, jobs: list[Job], doing: str) -> None:
        """With time to spare the slowest go first, so no worker idles; without, the quickest."""
        seconds = {job: self.lab.seconds(*job) for job in jobs}
        has_time = sum(seconds.values()) < self.lab.runner.left * self.lab.runner.jobs / 2
        rest = sorted(jobs[1:], key=lambda job: seconds[job], reverse=has_time)
        # Under a shift, no ranking is worth much without these.
        rest.sort(key=lambda job: job[0].action not in ("more-target-data", "synthesize"))
        self.lab.run([jobs[0], *rest], doing)

    def _is_open(self, action: str, now: Standings) -> bool:
        return action not in now.by_action or now.is_open(now.by_action[action], self.min_gain)

    def _rivals(self, now: Standings) -> list[Option]:
        """The options to judge again; none once a single remedy is clearly best and worth it."""
        gains = sorted(now.gains, key=lambda gain: -gain.estimate.value)
        rivals = [
            gain.option
            for gain in gains
            if not gain.option.adjust
            and gain.noise.any()
            and now.is_open(gain.estimate, self.min_gain)
        ][:_MOST_RIVALS]
        if now.curve and self._is_open("more-data", now):
            rivals += [option for option in self.options if option.share]
        actions = {option.action for option in rivals}
        is_clear = len(actions) == 1 and now.by_action[actions.pop()].low > self.min_gain
        return [] if is_clear else rivals

    def _affordable(self, whole: Design) -> Design:
        whole = judged_on_fewer(whole, MOST_DEV, self.problem.terms.seed)
        room = self.lab.runner.left * self.lab.runner.jobs
        for share in (1, 1 / 2, 1 / 4, 1 / 8):
            design = whole if share == 1 else whole.shrunk(share)
            is_least = len(design.train) < 2 * _FEWEST_ROWS
            if is_least or self.lab.whole_seconds(self.baseline, design) * _FITS_NEEDED < room:
                break
        return design

    def _within_reach(self, option: Option) -> Option:
        """A slow challenger learns from fewer rows, which can only understate its gain."""
        if not option.seconds:
            return option
        room = self.lab.runner.left * _SLOWEST * min(len(self.design.folds), self.lab.runner.jobs)
        rows, n_folds = len(self.design.train), len(self.design.folds)
        fitting = (n for k in range(5) if option.seconds(n := rows >> k) * n_folds < room)
        most = next(fitting, rows)
        if most == rows or not self.lab.seconds(option, self.design):
            return option
        what = f"{option.what}, trained on {most:,} rows"
        return replace(option, what=what, refold=lambda fold: [Fold(fold.train[:most], fold.dev)])

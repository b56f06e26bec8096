"""A whole run of `improve`: start or resume, search, refit, and store."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from orthogon.errors import InputError
from orthogon.learn.encoders.learners import self_contained
from orthogon.learn.learner import Predictor
from orthogon.learn.runner import Runner
from orthogon.learn.saved.facts import measured
from orthogon.learn.saved.folder import SEARCH
from orthogon.learn.saved.model import Model
from orthogon.stats.limits import Judged, Limit, judge
from orthogon.strategy.advice import Advice
from orthogon.strategy.improve.bench import Bench, Entry
from orthogon.strategy.improve.candidates import Candidate, Referee
from orthogon.strategy.improve.keeper import Keeper, refusal
from orthogon.strategy.improve.memory import Memory, fingerprint, recall
from orthogon.strategy.improve.opening import opening
from orthogon.strategy.improve.outlook import outlook
from orthogon.strategy.improve.refit import assembled, recipe_of, refit
from orthogon.strategy.improve.search import Search
from orthogon.strategy.improve.setup import Start
from orthogon.strategy.problem import Design

Stop = Literal["no-gain", "budget", "interrupted"]


@dataclass(frozen=True)
class Ending:
    """The model that a run ended with, and what the user should know of it."""

    model: Model
    limits: list[Judged]
    stopped: Stop
    is_refitted: bool
    advice: list[Advice]


class Run:
    """Making one reads what an earlier run left in `out`, and judges the start on every fold."""

    def __init__(
        self, start: Start, limits: Sequence[Limit], runner: Runner, out: Path | None
    ) -> None:
        self.start, self.limits, problem = start, limits, start.problem
        self._facts = sorted({limit.name for limit in limits if not limit.metric})
        first = start.first.predictor
        assert first is not None
        self._blank = Model.of(first, problem.dataset, {"learner": problem.learner.name})
        self.keeper = Keeper(out, fingerprint(start, self._facts))
        memory = recall(out / SEARCH, self.keeper.mark) if out else Memory()

        def bench_for(design: Design) -> Bench:
            records = memory.records if len(design.folds) == memory.folds else {}
            return Bench(replace(problem, design=design), runner, self._measure, dict(records))

        others = start.others[: memory.folds - 1 if memory.folds else start.affordable]
        design = replace(problem.design, folds=(*problem.design.folds, *others))
        opened = opening(start, design, bench_for)
        self.bench, self.before = opened.bench, opened.before
        self.resumed = len(memory.records) * (len(self.bench.problem.design.folds) == memory.folds)
        self.search = Search(self.bench, Referee(self.bench.problem, limits), opened.entry)
        self.search.steps += opened.steps
        self._offered: Candidate | None = self.search.best if self.resumed else None

    def finish(self) -> Ending:
        """Search and refit. Ctrl-C ends either, with the best model so far."""
        search = self.search
        try:
            self._checkpoint()
            search.run(self._checkpoint, self._can_blend)
            is_cut = self.start.is_cut_short or self.bench.ran_out or search.schedule.waiting()
            ending = self._ending(
                *refit(search.best, self.bench), "budget" if is_cut else "no-gain"
            )
        except KeyboardInterrupt:
            if (predictor := _as_judged(search.best)) is None:
                raise
            ending = self._ending(predictor, False, "interrupted")
        self._keep(ending.model)
        if ending.stopped != "interrupted":
            with suppress(KeyboardInterrupt):
                dev = self.bench.problem.metric.estimate(search.best.dev)
                ending = replace(ending, advice=outlook(search, dev, ending.stopped == "no-gain"))
        self.keeper.wait()
        return ending

    def _ending(self, predictor: Predictor | None, is_refitted: bool, stopped: Stop) -> Ending:
        best = self.search.best
        if predictor is None:
            raise InputError(
                "The budget is too small to train the best model of the earlier run again. "
                f"{self.keeper.out} still holds a model. Raise --budget."
            )
        judged = judge(
            self.limits, best.dev, self._measure(predictor), self.bench.problem.terms.seed
        )
        breaks = any(was.met and not now.met for was, now in zip(best.limits, judged, strict=True))
        if is_refitted and breaks and (smaller := _as_judged(best)):
            return self._ending(smaller, False, stopped)
        return Ending(self._model(predictor), judged, stopped, is_refitted, [])

    def _checkpoint(self) -> None:
        best = self.search.best
        predictor = None if best is self._offered else _as_judged(best)
        self._offered = best
        self._keep(self._model(predictor) if predictor else None)

    def _keep(self, model: Model | None) -> None:
        memory = Memory(len(self.bench.problem.design.folds), dict(self.bench.records))
        is_foreign = any(e.move.family == "user" for e in self.search.best.makeup.entries)
        self.keeper.keep(model, memory, is_foreign=is_foreign)
        # Trials in this process redirect output and warnings, which two threads must not share.
        if self.bench.runner.jobs == 1:
            self.keeper.wait()

    def _can_blend(self, entry: Entry) -> bool:
        """A member that cannot be stored would keep the whole blend out of the folder."""
        return entry.move.family != "user" or not self.keeper.out or self._is_storable

    @cached_property
    def _is_storable(self) -> bool:
        return not refusal(self._blank)

    def _model(self, predictor: Predictor) -> Model:
        return replace(self._holding(predictor), recipe=recipe_of(self.search.best))

    def _holding(self, predictor: Predictor) -> Model:
        return replace(self._blank, predictor=self_contained(predictor, self.start.problem.dataset))

    def _measure(self, predictor: Predictor) -> Mapping[str, float]:
        problem = self.start.problem
        row = problem.dataset.take(problem.design.train[:1])
        return measured(self._holding(predictor), row, self._facts)


def _as_judged(candidate: Candidate) -> Predictor | None:
    return assembled(candidate, [entry.predictor for entry in candidate.makeup.entries])

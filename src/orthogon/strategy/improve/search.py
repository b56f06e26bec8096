"""Try remedies round by round, keeping one at a time and only on a paired gain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from orthogon.learn.builtin import LEARNERS
from orthogon.strategy.improve import moves
from orthogon.strategy.improve.bench import Bench, Entry, Move
from orthogon.strategy.improve.blending import blends, pool_of
from orthogon.strategy.improve.candidates import Candidate, Makeup, Referee
from orthogon.strategy.improve.mixing import promise
from orthogon.strategy.improve.schedule import Schedule, Standing
from orthogon.strategy.improve.steps import Step, ladder_of
from orthogon.strategy.remedies import prior

_MOST_FOR_THE_REFIT = 0.3  # Of the budget.


@dataclass(frozen=True)
class _Offer:
    action: str
    what: str
    how: str
    candidate: Candidate


class Search:
    """Its `kept` models run from the start to the best so far, whenever it is stopped."""

    def __init__(self, bench: Bench, referee: Referee, first: Entry) -> None:
        self.bench, self.referee, self.schedule = bench, referee, Schedule(bench)
        self.standings: list[Standing] = []
        self.steps: list[Step] = []
        self.kept = [referee.candidate(Makeup([first], first.record.dev))]
        self.rivals = self.kept.copy()
        self.schedule.tried.add(first.move.how)
        self.schedule.others += moves.challengers(bench.problem, first)
        self._enter(first, self.best)

    @property
    def best(self) -> Candidate:
        return self.kept[-1]

    def run(self, checkpoint: Callable[[], None], can_blend: Callable[[Entry], bool]) -> None:
        """Search until nothing gains or only the refit's time is left, then try a blend."""
        self._adjust()
        while chosen := self.schedule.next_round(reserve := self._reserve()):
            before = self.best
            self._judge([self._offer(entry) for entry in self.bench.run(chosen, reserve)])
            if self.best is not before:
                self._adjust()
            checkpoint()
            self._forget()
        pool = [entry for entry in pool_of(self.standings) if can_blend(entry)]
        made = blends(pool, self.best.makeup, self.referee, self._within(self.bench.runner.left))
        self._judge([_Offer("blend", _blending(m), "", self.referee.candidate(m)) for m in made])

    def _offer(self, entry: Entry) -> _Offer:
        now, move = self.best.makeup, entry.move
        makeup = replace(now, entries=[entry], said=entry.record.dev)
        if entry.record.dev.probabilities is None:
            makeup = Makeup([entry], entry.record.dev)
        candidate = self.referee.candidate(makeup)
        self._enter(entry, candidate)
        if move.family == now.entries[0].move.family or move.action == "change-model":
            return _Offer(move.action, move.what, move.how, candidate)
        what = f"Switching to {family_words(move)}, and {move.what[0].lower()}{move.what[1:]}"
        return _Offer("change-model", what, move.how, candidate)

    def _enter(self, entry: Entry, candidate: Candidate) -> None:
        standing = Standing(entry, candidate, promise(self.referee.outcomes(entry.record.dev)))
        self.standings.append(standing)
        self.schedule.enter(standing)

    def _judge(self, offers: Sequence[_Offer]) -> None:
        """Keep the best of those that have shown a gain over the best so far."""
        referee, before = self.referee, self.best
        self.rivals += [offer.candidate for offer in offers]
        grounds = [referee.grounds(before, offer.candidate) for offer in offers]
        passed = [offer for offer, why in zip(offers, grounds, strict=True) if why]
        winner = min(passed, key=lambda o: (o.candidate.shortfall, o.candidate.loss), default=None)
        steps = []
        for offer, why in zip(offers, grounds, strict=True):
            gain = referee.gain(before, offer.candidate)
            steps.append(Step(offer.action, gain, False, offer.what, offer.how))
            if offer is winner:
                ladder = ladder_of(offer.candidate, self.bench)
                steps[-1] = replace(steps[-1], kept=True, grounds=why, ladder=ladder)
        self.steps += sorted(steps, key=lambda step: step.kept)
        self.kept += [winner.candidate] if winner else []

    def _adjust(self) -> None:
        """Try on a new best model the remedies for mismatch, and those that need no training."""
        problem, entry = self.bench.problem, self.best.makeup.entries[0]
        waiting = [move for move in self.schedule.others if not move.on_rows]
        self.schedule.others = moves.syntheses(problem, entry) + waiting
        self.schedule.others += moves.reweightings(problem, entry)
        if entry.record.dev.probabilities is None:
            return
        for option in [] if self.best.makeup.prior else prior.options(problem):
            candidate = self.referee.candidate(replace(self.best.makeup, prior=option))
            self._judge([_Offer(option.action, option.what, option.how, candidate)])
        metric = problem.metric
        goals = [limit.metric for limit in self.referee.limits]
        goals += [] if metric.scale.name in ("error", "accuracy") else [metric]
        can_decide = len(problem.dataset.classes) == 2 and not self.best.makeup.is_decided
        if can_decide and any(goal and goal.moves_with_threshold for goal in goals):
            candidate = self.referee.candidate(replace(self.best.makeup, is_decided=True))
            what = "Choosing the decision threshold for the goal"
            self._judge([_Offer("move-threshold", what, "", candidate)])

    def _reserve(self) -> float:
        """The time to refit the best model, or the blend that would be chosen now."""
        most = _MOST_FOR_THE_REFIT * self.bench.runner.budget
        pool, makeup = pool_of(self.standings), self.best.makeup
        blend = next(blends(pool, makeup, self.referee, self._within(most)), makeup)
        return max(self._refit_seconds(blend.entries), self._refit_seconds(makeup.entries))

    def _within(self, seconds: float) -> Callable[[list[Entry]], bool]:
        return lambda entries: self._refit_seconds(entries) < seconds

    def _refit_seconds(self, entries: Sequence[Entry]) -> float:
        return self.schedule.refit_seconds([(e.move.family, e.record.seconds) for e in entries])

    def _forget(self) -> None:
        """Let go of trained models that can no longer be chosen, as forests are large."""
        needed = [*pool_of(self.standings), *self.best.makeup.entries]
        for standing in self.standings:
            if standing.entry not in needed:
                standing.entry.predictor = None


def family_words(move: Move) -> str:
    return LEARNERS.get(move.family, f"your {move.learner.name}")


def _blending(makeup: Makeup) -> str:
    shares: dict[str, float] = {}
    for member, _, weight in makeup.terms:
        words = family_words(makeup.entries[member].move)
        shares[words] = shares.get(words, 0) + weight
    if len(shares) == 1 < len(makeup.entries):
        return f"Blending {len(makeup.entries)} settings of {next(iter(shares))}"
    if len(shares) == 1:
        return f"Calibrating the probabilities of {next(iter(shares))}"
    parts = (f"{shares[words]:.0%} {words}" for words in sorted(shares, key=lambda w: -shares[w]))
    return f"Blending {len(makeup.entries)} models: {', '.join(parts)}"

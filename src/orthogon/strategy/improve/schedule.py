"""What to try next, and when the search must stop to leave time for the refit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from orthogon.learn.knobs import LESS, LONGER, MORE
from orthogon.strategy.improve import moves
from orthogon.strategy.improve.bench import Bench, Entry, Move
from orthogon.strategy.improve.candidates import Candidate

_MOST_IN_A_ROUND = 5
_HOPELESS = 1.4  # A family with this many times the best one's squared error is not tuned.
_PLACES_BEHIND = 25  # Places in the queue lost for trailing by the whole of that error.
_FAIR_SHARE = 0.1  # Each such share of the budget that a move takes loses it a place too.
_NEAR = 1.5  # Places behind the first move of a round from which others may join it.
_FAR_BETTER, _BETTER, _WORSE = 0.9, 0.998, 1.03  # Squared errors, over that of the leader.


def _saving(family: str) -> float:
    """The time to send and write a model, as a share of its fit."""
    return {"forest": 0.8, "user": 0.4}.get(family, 0.1)


@dataclass(frozen=True)
class Standing:
    """An entry alone as a candidate, and how promising it is: lower is better."""

    entry: Entry
    candidate: Candidate
    promise: float

    @property
    def order(self) -> tuple[float, float]:
        return self.candidate.shortfall, self.promise


@dataclass(eq=False)
class Schedule:
    """Keeps each family's best entry, whose knobs are the ones that get turned."""

    bench: Bench
    leaders: dict[str, tuple[Standing, list[Move]]] = field(default_factory=dict)
    others: list[Move] = field(default_factory=list)
    tried: set[str] = field(default_factory=set)

    def enter(self, standing: Standing) -> None:
        """Open the knobs of a family's new best; close a direction in which it clearly lost."""
        move, is_starved = standing.entry.move, False
        if move.family in self.leaders:
            leader, turns = self.leaders[move.family]
            if standing.promise > _WORSE * leader.promise and not leader.candidate.shortfall:
                turns[:] = [turn for turn in turns if turn.action != move.action]
            if not standing.order < (leader.candidate.shortfall, _BETTER * leader.promise):
                return
            is_starved = move.action == MORE and standing.promise < _FAR_BETTER * leader.promise
        turns = moves.turns(self.bench.problem, standing.entry, is_starved)
        # A knob that has just gained is turned on; otherwise the larger gap chooses.
        if standing.candidate.shortfall or move.action not in (LESS, MORE, LONGER):
            first = LESS if standing.candidate.shortfall or self._overfits(standing) else MORE
            turns.sort(key=lambda turn: turn.action != first)
        else:
            turns.sort(key=lambda turn: turn.action not in (move.action, LONGER))
        self.leaders[move.family] = standing, turns

    def waiting(self) -> list[tuple[float, Move]]:
        """The moves not yet tried with their places in the queue, the best first."""
        best = min((leader for leader, _ in self.leaders.values()), key=lambda s: s.order)
        if any(not (s.candidate.loss or s.candidate.shortfall) for s, _ in self.leaders.values()):
            return []
        queue = [(0.0, move) for move in self.others]
        for standing, turns in self.leaders.values():
            if standing.promise < _HOPELESS * best.promise:
                late = _PLACES_BEHIND * max(standing.promise / best.promise - 1, 0)
                queue += [(late + at / 2, move) for at, move in enumerate(turns)]
        fair = _FAIR_SHARE * self.bench.runner.budget * self.bench.runner.jobs
        fresh = {move.how: (place, move) for place, move in queue if move.how not in self.tried}
        queue = [
            (at + int(sum(self._trials(move)) * (1 + _saving(move.family)) / fair), move)
            for at, move in fresh.values()
        ]
        return sorted(queue, key=lambda pair: pair[0])

    def next_round(self, reserve: float) -> list[Move]:
        """The best moves that leave `reserve` seconds, and time to refit whichever of them wins."""
        waiting, bench = self.waiting(), self.bench
        known = [(place, move) for place, move in waiting if move.how in bench.records]
        chosen: list[Move] = []
        last = math.inf
        for place, move in known or waiting:
            seconds = bench.wall([s for each in [*chosen, move] for s in self._trials(each)])
            after = max(reserve, self.refit_seconds([(move.family, move.seconds)]))
            # A long round could not learn from itself, so none takes all the time that is left.
            room = (0.6 if len(chosen) > 1 else 1) * (bench.runner.left - after)
            is_due = place <= last or len(chosen) < 2
            if len(chosen) < _MOST_IN_A_ROUND and is_due and (known or seconds < room):
                chosen.append(move)
                last = min(last, place + _NEAR)
        self.tried |= {move.how for move in chosen}
        return chosen

    def refit_seconds(self, fits: Sequence[tuple[str, float]]) -> float:
        """The time to refit and save models, each given as its family and one fold's time."""
        problem = self.bench.problem
        growth = len(problem.dataset) / len(problem.design.train)
        saving = sum(_saving(family) * seconds for family, seconds in fits)
        return growth * (self.bench.wall([seconds for _, seconds in fits]) + saving)

    def _trials(self, move: Move) -> list[float]:
        is_known = move.how in self.bench.records
        return [] if is_known else [move.seconds] * len(self.bench.problem.design.folds)

    def _overfits(self, standing: Standing) -> bool:
        """Whether variance is the larger part of the error."""
        problem, held = self.bench.problem, len(self.bench.problem.design.train_dev)
        seen = problem.dataset.outcomes(self.bench.seen_rows, standing.entry.record.seen)
        train = problem.metric.value(seen.take(np.arange(held, len(seen))))
        return problem.metric.scale.loss(train) < standing.candidate.loss / 2

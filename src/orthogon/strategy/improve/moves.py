"""The moves that are open: other families, and the knobs of a family's best so far."""

from collections.abc import Iterator
from dataclasses import replace

from orthogon.data.media import media_columns
from orthogon.learn.builtin import LEARNERS, Builtin
from orthogon.learn.knobs import LESS, LONGER, MORE, Settings
from orthogon.learn.pace import expected_seconds
from orthogon.strategy.improve.bench import Entry, Move
from orthogon.strategy.problem import Option, Problem
from orthogon.strategy.remedies import knobs, reweight, synthesis

_MOST_ROUNDS = 3000
_WIDEST = 1024


def family_of(learner: object) -> str:
    return learner.name if isinstance(learner, Builtin) else "user"


def challengers(problem: Problem, start: Entry) -> list[Move]:
    """The built-in learners as they come. The start's time shows how slow this machine is."""

    def seconds(name: str) -> float:
        return expected_seconds(name, problem.dataset, len(problem.design.train))

    family = start.move.family
    slowness = min(max(start.record.seconds / seconds(family), 1), 3) if family in LEARNERS else 1
    return [
        Move("change-model", f"Switching to {words}", Builtin(name), name, seconds(name) * slowness)
        for name, words in LEARNERS.items()
    ]


def turns(problem: Problem, entry: Entry, is_starved: bool) -> list[Move]:
    """The entry's knobs, the likeliest to gain first. They keep its way of weighting rows.

    `is_starved` says that its last step, to more capacity, gained so much that far more is wanted.
    """
    move = entry.move
    problem = replace(problem, learner=move.learner)
    options = sorted(knobs.options(problem), key=lambda option: option.rank)
    if isinstance(move.learner, Builtin) and move.family in ("boosting", "mlp"):
        rows = problem.dataset.take(problem.design.train)
        width = len(rows.roles.features) + sum(v.shape[1] for v in rows.vectors.values())
        now = move.learner.knobs(rows)[1]
        bold = _boosting(now, width, is_starved) if move.family == "boosting" else _mlp(now)
        options = [
            Option(action, _setting(changes), "", move.learner.turned(changes), cost=cost)
            for action, changes, cost in bold
        ]
    return [
        replace(move, action=o.action, what=o.what, learner=o.learner, seconds=seconds)
        for o in options
        for seconds in [entry.record.seconds * o.cost]
    ]


def reweightings(problem: Problem, entry: Entry) -> list[Move]:
    move, seconds = entry.move, entry.record.seconds
    return [
        replace(move, action=option.action, what=option.what, seconds=seconds, reweight=option)
        for option in reweight.options(replace(problem, learner=move.learner))
    ]


def syntheses(problem: Problem, entry: Entry) -> list[Move]:
    """Ways to change the entry's images or sounds; once one has gained, other families with it."""
    move, seconds = entry.move, entry.record.seconds
    if move.synthesis:
        return [replace(other, synthesis=move.synthesis) for other in challengers(problem, entry)]
    if not media_columns(problem.dataset):
        return []
    options = synthesis.options(replace(problem, learner=move.learner))
    return [
        replace(move, action=o.action, what=o.what, seconds=seconds * o.cost, synthesis=o)
        for o in sorted(options, key=lambda option: option.rank)
    ]


def _setting(changes: Settings) -> str:
    return "Setting " + ", ".join(f"{knob}={value}" for knob, value in changes.items())


def _boosting(now: Settings, width: int, is_starved: bool) -> Iterator[tuple[str, Settings, float]]:
    """Tree size is the knob. Slower steps and sampled columns go with it, as they seldom lose."""
    sampled = round(min(max(3 / width, 0.3), 1.0), 2)

    def turn(size: float, rate: float, rounds: float, **more: float) -> tuple[Settings, float]:
        changes = {
            "max_leaf_nodes": max(round(now["max_leaf_nodes"] * size), 3),
            "learning_rate": round(now["learning_rate"] * rate, 4),
            "max_iter": round(now["max_iter"] * rounds),
            **more,
        }
        # A round passes over the rows once for each level of its tree, not for each leaf.
        cost = rounds * (0.3 + 0.6 * size if size <= 1.5 else size**0.7)
        return {k: v for k, v in changes.items() if v != now[k]}, cost

    if now["max_features"] == 1 and now["max_iter"] <= 100:
        leaf = min(now["min_samples_leaf"], 8)
        yield MORE, *turn(1.5, 0.7, 3, max_features=sampled, min_samples_leaf=leaf)
        yield LESS, *turn(0.4, 0.7, 3, max_features=sampled, min_samples_leaf=leaf)
        yield LESS, *turn(0.2, 0.6, 1.5, max_features=sampled, l2_regularization=10.0)
        # Where a few columns hold all the signal, each of those loses by its sampling alone.
        yield LONGER, *turn(1, 1, 3, min_samples_leaf=leaf)
        return
    if is_starved and now["max_leaf_nodes"] * 3 <= _WIDEST and now["learning_rate"] <= 0.15:
        # Faster steps and more columns add capacity at almost no cost in time.
        yield MORE, *turn(3, 2, 1, max_features=min(2 * now["max_features"], 1.0))
    if now["max_iter"] * 2.5 <= _MOST_ROUNDS:
        yield LONGER, *turn(1, 0.6, 2.5)
    if now["max_leaf_nodes"] > 3:
        yield LESS, *turn(0.5, 1, 1)
    if now["max_leaf_nodes"] < _WIDEST:
        yield MORE, *turn(2, 1, 1)


def _mlp(now: Settings) -> Iterator[tuple[str, Settings, float]]:
    sizes = now["hidden_layer_sizes"]
    if sizes[0] < _WIDEST:
        wider = tuple(2 * size for size in sizes)
        yield MORE, {"hidden_layer_sizes": wider, "max_iter": round(1.5 * now["max_iter"])}, 3.5
    if now["alpha"] < 10:
        yield LESS, {"alpha": max(10 * now["alpha"], 0.3)}, 1.2

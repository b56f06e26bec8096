"""What each model answers in a comparison: as given, or at a decision threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from orthogon.analysis.goal import Scoring
from orthogon.analysis.goal.rows import ALL, own_outcomes
from orthogon.analysis.goal.threshold import Asked, chosen_on_dev, obstacle
from orthogon.data.dataset import Dataset
from orthogon.errors import InputError, listing
from orthogon.stats.limits import Limit
from orthogon.stats.metric import Metric, SumMetric
from orthogon.stats.outcomes import Outcomes
from orthogon.stats.threshold import decided

_CHOSEN = (
    "Each threshold is the best for the goal under the limits, which are judged at it. Scores are "
    "from rows that did not choose it. For the predictions as they are, give --threshold given."
)


@dataclass(frozen=True, eq=False)
class Contest:
    """The terms on which all models are judged. `scoring.dataset` has the rows of `split`."""

    scoring: Scoring
    goal: Metric
    limits: Sequence[Limit]
    split: str
    seed: int


@dataclass(frozen=True, eq=False)
class Entrants:
    """Each model's outcomes on the same rows.

    Attributes:
        scored: For the ranking. Where thresholds were chosen, no row is decided by its own.
        decided: For the limits, with each model's one threshold on all rows.
        thresholds: Of the models that are not taken as given.
    """

    scored: dict[str, Outcomes]
    decided: dict[str, Outcomes]
    thresholds: dict[str, float]
    are_chosen: bool
    notes: list[str]


def entered(contest: Contest, models: Mapping[str, Dataset], asked: Asked) -> Entrants:
    """The models' answers, beside the truth, groups and regions that all of them share."""
    shared, goal, limits = contest.scoring.dataset, contest.goal, contest.limits
    rows, used = np.arange(len(shared)), [goal, *(limit.metric for limit in limits)]
    datasets = {
        name: replace(shared, name=own.name, positions=own.positions, predictions=own.predictions)
        for name, own in models.items()
    }
    given = {name: own_outcomes(dataset, rows, used) for name, dataset in datasets.items()}
    is_wanted = _is_traded(goal, limits) if asked is None else asked != "given"
    on = ALL if isinstance(asked, float) else contest.split
    barred = {name: why for name in models if is_wanted and (why := obstacle(datasets[name], on))}
    if asked is not None and len(barred) == len(models):
        raise InputError(f"--threshold {next(iter(barred.values()))}. Leave it out.")
    if not is_wanted or len(barred) == len(models):
        return Entrants(given, given, {}, False, [])
    free = [name for name in models if name not in barred]
    notes = [f"The positive class is {shared.classes[shared.positive or 0]!r}."]
    notes += [f"Without probabilities, and so taken as given: {listing(barred)}."] * bool(barred)
    if isinstance(asked, float):
        at = given | {name: decided(given[name], asked) for name in free}
        return Entrants(at, at, dict.fromkeys(free, asked), False, notes)
    chosen = {name: chosen_on_dev(datasets[name], goal, limits, contest.seed) for name in free}
    return Entrants(
        scored=given | {name: honest for name, (_, honest) in chosen.items()},
        decided=given | {name: decided(given[name], cut) for name, (cut, _) in chosen.items()},
        thresholds={name: cut for name, (cut, _) in chosen.items()},
        are_chosen=True,
        notes=[_CHOSEN, *notes],
    )


def _is_traded(goal: Metric, limits: Sequence[Limit]) -> bool:
    """Whether a threshold trades the goal against a limit, so that no given one is fair to all.

    That takes thousands of calls of a user's function, so there it has to be asked for.
    """
    moved = [limit.metric for limit in limits if limit.metric and limit.moves_with_threshold]
    is_built_in = all(isinstance(metric, SumMetric) for metric in (goal, *moved))
    return is_built_in and any(metric.scale != goal.scale for metric in moved)

"""The ledger's runs, sorted into series that can be ranked, and what each series shows."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from orthogon.project.runs import Run, read_predictions
from orthogon.project.snapshots import Snapshot
from orthogon.stats.estimate import Estimate
from orthogon.stats.metrics import get_metric
from orthogon.stats.outcomes import Outcomes
from orthogon.stats.paired import gain
from orthogon.stats.scale import find_scale
from orthogon.stats.selection import optimism

# Parts of a goal that say which models qualify, and leave the metric's meaning alone.
_LIMITS = ("require", "threshold")
# Only runs near the top could have been chosen, so the rest need not be loaded.
_MOST_RIVALS = 50


@dataclass(frozen=True)
class Looks:
    """How many times a model was scored on dev, and on test."""

    dev: int
    test: int

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Looks:
        return cls(sum(run.looks for run in runs if run.dev), sum(bool(run.test) for run in runs))


@dataclass(frozen=True)
class Series:
    """Runs with one metric on one dev set.

    Attributes:
        ranking: Their numbers, best on dev first; a run with no dev score is left out.
        gain: The best run's gain over the first.
        selection_luck: How much the best dev score is flattered by having been chosen.
        dev_overfit: How much worse test is than dev, for the best run that was scored on both.
    """

    metric: str
    data: str
    dev_fingerprint: str
    runs: list[int]
    ranking: list[int]
    looks: Looks
    gain: Estimate | None
    selection_luck: float | None
    dev_overfit: Estimate | None


def series_of(root: Path, runs: Sequence[Run]) -> list[Series]:
    """The series among these runs, the one worked on last first."""
    alike: defaultdict[object, list[Run]] = defaultdict(list)
    for run in runs:
        # The same dev set is scored on more rows than its own under k-fold.
        rows = run.dev_fingerprint, run.dev and run.dev.n
        alike[run.scale, rows, json.dumps(_meaning(run), sort_keys=True)].append(run)
    return [_series(root, each) for each in sorted(alike.values(), key=lambda r: -r[-1].number)]


def _meaning(run: Run) -> dict[str, object]:
    return {key: value for key, value in run.goal.items() if key not in _LIMITS}


def _series(root: Path, runs: list[Run]) -> Series:
    sign = runs[0].scale.sign
    scores = {run.number: run.dev for run in runs if run.dev}
    ranking = sorted(scores, key=lambda number: sign * scores[number].value)
    gaps = {run.number: run.test.minus(run.dev) for run in runs if run.dev and run.test}
    first = min(scores, default=0)
    stored = _outcomes(root, runs[0], {first, *ranking[:_MOST_RIVALS]})
    return Series(
        metric=runs[0].scale.name,
        data=runs[-1].data,
        dev_fingerprint=runs[0].dev_fingerprint,
        runs=[run.number for run in runs],
        ranking=ranking,
        looks=Looks.of(runs),
        gain=_gain(runs[0], scores, stored, first, ranking[0]) if len(ranking) > 1 else None,
        selection_luck=_luck(runs[0], stored) if len(stored) > 1 and ranking[0] in stored else None,
        dev_overfit=next((gaps[number].scaled(sign) for number in ranking if number in gaps), None),
    )


def _outcomes(root: Path, example: Run, numbers: set[int]) -> dict[int, Outcomes]:
    """The runs' stored outcomes, if their metric can be computed again from its name alone."""
    if find_scale(example.scale.name) != example.scale or set(_meaning(example)) - {"positive"}:
        return {}
    stored = {number: read_predictions(root, number) for number in sorted(numbers)}
    found = {number: Snapshot.from_bytes(each).outcomes for number, each in stored.items() if each}
    return {
        number: each for number, each in found.items() if example.dev and len(each) == example.dev.n
    }


def _gain(
    example: Run, scores: dict[int, Estimate], stored: dict[int, Outcomes], first: int, best: int
) -> Estimate | None:
    if first == best:
        return None
    if first in stored and best in stored:
        return gain(get_metric(example.scale.name), stored[first], stored[best])
    return scores[first].minus(scores[best]).scaled(example.scale.sign)


def _luck(example: Run, stored: dict[int, Outcomes]) -> float:
    metric, models = get_metric(example.scale.name), list(stored.values())
    values = np.array([metric.value(model) for model in models])
    return optimism(-metric.scale.sign * values, -metric.scale.sign * metric.draws(models))

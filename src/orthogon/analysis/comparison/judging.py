"""A comparison from start to end: on all rows if an engine can count them, else on those here."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from orthogon.analysis.comparison.checks import with_checks
from orthogon.analysis.comparison.entrants import Contest, Entrants
from orthogon.analysis.comparison.ranking import Comparison, compare_models
from orthogon.analysis.goal.rows import cautions
from orthogon.errors import InputError
from orthogon.stats.limits import judge
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Outcomes
from orthogon.stats.tradeoff import for_pairing

if TYPE_CHECKING:
    from orthogon.data.engines.census import Census

type Facts = Mapping[str, Mapping[str, float]]
type Models = Mapping[str, Outcomes]

_IN_ORDER = "There is no id column, so rows were paired in the order given."
_ON_TEST = "There are no dev rows, so test decides. The winner's test score is no longer unbiased."


def decide(
    contest: Contest, entrants: Entrants, facts: Facts, censuses: Mapping[str, Census | None]
) -> Comparison:
    """The ranking, with its notes and the checks on the win."""
    dataset, split = contest.scoring.dataset, contest.split
    notes = [*dataset.notes, *entrants.notes, *([] if dataset.roles.id else [_IN_ORDER])]
    if large := _countable(censuses, entrants):
        from orthogon.analysis.large.comparison import joined_in_engine

        with joined_in_engine(large, split, contest.scoring.by) as full:
            found = _ranking(contest, entrants, facts, full.models)
        notes += full.notes
    else:
        found = _ranking(contest, entrants, facts, lambda _, models: models)
    if not any(model.score for model in found.ranking):
        raise InputError(
            f"{found.metric} is undefined for every model here. Choose another metric."
        )
    notes += [_ON_TEST] if split == "test" else cautions(dataset, split)
    found = replace(found, notes=notes)
    return with_checks(found, contest.scoring, contest.goal, entrants.scored, contest.seed)


def _countable(censuses: Mapping[str, Census | None], entrants: Entrants) -> dict[str, Census]:
    """The large tables, if all are.

    Only samples can be recoded for tables that know different classes, or divided into the folds
    that score a chosen threshold.
    """
    large = {
        name: replace(census, threshold=entrants.thresholds[name])
        if name in entrants.thresholds
        else census
        for name, census in censuses.items()
        if census
    }
    is_alike = len({census.dataset.classes for census in large.values()}) == 1
    return large if len(large) == len(censuses) and is_alike and not entrants.are_chosen else {}


def _ranking(
    contest: Contest, entrants: Entrants, facts: Facts, count: Callable[[Metric, Models], Models]
) -> Comparison:
    goal, limits, seed = contest.goal, contest.limits, contest.seed
    scored, decided = count(goal, entrants.scored), entrants.decided
    each = [(limit, count(limit.metric, decided) if limit.metric else decided) for limit in limits]
    judged = {
        name: [judge([limit], own[name], facts[name], seed)[0] for limit, own in each]
        for name in scored
    }
    tuned = [scored[name] for name in entrants.thresholds if entrants.are_chosen]
    goal = for_pairing(goal, scored.values(), limits, tuned)
    return compare_models(goal, scored, judged, entrants.thresholds, contest.split, seed)

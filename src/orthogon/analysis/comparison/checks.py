"""What a win on the metric may hide: costly rows lost, slices lost, and doubtful labels."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from orthogon.analysis.comparison.ranking import Comparison
from orthogon.analysis.finding import Finding
from orthogon.analysis.goal import Scoring
from orthogon.analysis.slices import Slice, find_slices, readable_columns
from orthogon.analysis.suspects import could_change_winner
from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Array, Outcomes
from orthogon.stats.paired import gain
from orthogon.stats.words import difference


def with_checks(
    comparison: Comparison,
    scoring: Scoring,
    metric: Metric,
    models: Mapping[str, Outcomes],
    seed: int,
) -> Comparison:
    """The comparison with its slices and findings. `scoring.dataset` has the rows compared."""
    if comparison.winner is None or not comparison.rivals:
        return comparison
    names = [comparison.winner, *(rival.name for rival in comparison.rivals)]
    qualified = {name: models[name] for name in names}
    winner, second = models[names[0]], models[names[1]]
    findings = [
        *_cheaper_rival(scoring, metric, qualified, seed),
        *_unweighted_winner(metric, qualified),
    ]
    if comparison.verdict == "clear" and could_change_winner(metric, winner, second):
        message = (
            f"If the most doubtful labels are wrong, {names[1]} could beat {names[0]}. "
            "Check them first: orthogon labels lists them."
        )
        findings.append(Finding("labels-could-change-winner", message))
    slices = _lost_slices(scoring, metric, winner, second, seed)
    return replace(comparison, slices=slices, findings=findings)


def _best(metric: Metric, models: Mapping[str, Outcomes]) -> str:
    losses = [metric.scale.loss(metric.value(outcomes)) for outcomes in models.values()]
    return list(models)[int(np.argmin(np.nan_to_num(losses, nan=np.inf)))]


def _cheaper_rival(
    scoring: Scoring, metric: Metric, models: Mapping[str, Outcomes], seed: int
) -> list[Finding]:
    if not scoring.prices:
        return []
    cost, winner = scoring.metric("cost"), next(iter(models))
    cheapest = _best(cost, models)
    saved = gain(cost, models[winner], models[cheapest], seed)
    if cheapest == winner or saved is None:
        return []
    then = "The metric needs changing" if saved.low > 0 else "That could be noise; to rank by it"
    message = (
        f"{winner} wins on {metric.scale.name} but loses on the costly rows: {cheapest} costs "
        f"{difference(saved, cost.scale)} less a row. {then}: give --metric cost."
    )
    return [Finding("change-metric", message, details={"model": cheapest, "gain": saved})]


def _unweighted_winner(metric: Metric, models: Mapping[str, Outcomes]) -> list[Finding]:
    winner = next(iter(models))
    if models[winner].weights is None:
        return []
    plain = _best(metric, {name: replace(each, weights=None) for name, each in models.items()})
    message = (
        f"{plain} wins on plain {metric.scale.name} but loses on the heavily weighted rows, "
        f"where {winner} is better. A metric without the weights needs changing: keep --weight."
    )
    return [] if plain == winner else [Finding("change-metric", message, details={"model": plain})]


def _lost_slices(
    scoring: Scoring, metric: Metric, winner: Outcomes, second: Outcomes, seed: int
) -> list[Slice]:
    """A slice's `error` is here how far the winner is behind in it.

    Classes are searched apart from the inputs: wherever two models disagree, each is the worse
    one on some class, so an input and a class together would always find something.
    """
    dataset = scoring.dataset
    inputs = readable_columns(dataset, np.arange(len(dataset))).get_columns()
    if scoring.by and scoring.by not in [column.name for column in inputs]:
        inputs.append(pl.Series(scoring.by, np.array(scoring.regions)[dataset.regions]))
    searches = [inputs] if inputs else []
    if dataset.classes and dataset.roles.label:
        searches.append([pl.Series(dataset.roles.label, np.array(dataset.classes)[dataset.truth])])

    def behind(rows: Array) -> Estimate | None:
        return gain(metric, winner.take(rows), second.take(rows), seed)

    losses, weights = metric.row_losses(winner) - metric.row_losses(second), winner.weights
    search = partial(
        find_slices,
        weights=weights,
        groups=winner.groups,
        times=winner.times,
        seed=seed,
        measure=behind,
    )
    found = [each for columns in searches for each in search(pl.DataFrame(columns), losses)]
    return [each for each in found if each.error.low > 0]

"""`orthogon score`: one model against the goal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from orthogon.analysis.goal import listed, meaning
from orthogon.analysis.goal.costs import Costs
from orthogon.analysis.goal.facts import facts_of, model_name, read_facts
from orthogon.analysis.goal.labels import scoring_of
from orthogon.analysis.goal.rows import ALL
from orthogon.analysis.goal.scorecard import Scorecard, scorecard
from orthogon.api.command import command
from orthogon.api.loading import load_any_tasks
from orthogon.api.marks import with_corrections
from orthogon.api.options import Amount, Over, Texts
from orthogon.api.recording import record_run
from orthogon.api.result import Result
from orthogon.data.roles import Columns, Source, with_metric
from orthogon.report.page import Page
from orthogon.report.views.score import score_page


@dataclass(frozen=True, repr=False)
class ScoreResult(Result, Scorecard):
    """A model's metrics on each split, and how it stands against the limits."""

    @property
    def failed(self) -> bool:
        return not all(limit.met for limit in self.limits)

    def page(self) -> Page:
        return score_page(self)


@command
def score(
    data: Source = None,
    y: Source = None,
    *,
    metric: str | Sequence[str | Callable[..., Any]] | Callable[..., Any] | None = None,
    require: Texts | None = None,
    facts: Source = None,
    cost: Costs = None,
    by: str | None = None,
    over: Over | None = None,
    threshold: Amount | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> ScoreResult:
    """Score one model's predictions, with intervals, against a metric and any limits.

    Args:
        data: A table of labels and the model's predictions or probabilities.
        metric: A metric's name, or FILE.py:NAME for your own. Repeatable; the first is the goal.
        threshold: The probability from which a row is positive, 'best' (chosen on dev) or 'given'.

    >>> table = {"label": [1, 0, 1, 1], "prediction": [1, 0, 0, 1]}
    >>> result = score(table, metric="f1", require="recall>=0.9")
    >>> result.metrics["all"]["f1"].value, result.limits[0].status
    (0.8, 'missed-within-noise')
    """
    tasks, census = load_any_tasks(data, y, with_metric(columns, metric))
    scoring = scoring_of([with_corrections(task) for task in tasks], cost, by, over)
    name, table = model_name(columns.get("dev") if data is None else data), read_facts(facts)
    limits = scoring.limits(require, table.columns)
    card, goal, judged = scorecard(
        scoring, listed(metric), limits, facts_of(table, name, limits), threshold, seed, census
    )
    result = ScoreResult(**vars(card))
    first = {split: next(iter(scores.values())) for split, scores in card.metrics.items()}
    dataset, is_dev = scoring.dataset, card.judged_on in (ALL, "dev")
    is_whole = is_dev and len(judged) == len(dataset.rows("dev"))
    record_run(
        "score",
        dataset,
        result,
        goal,
        model=name or "model",
        dev=first[card.judged_on] if is_dev else None,
        test=first.get("test"),
        predictions=judged.predictions if is_whole else None,
        goal={
            "require": [limit.text for limit in limits],
            "threshold": threshold,
            **meaning(cost, by, over),
        },
    )
    return result

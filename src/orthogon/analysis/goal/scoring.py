"""The goal that a user's options describe: what to optimize, and the limits to meet."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast, get_args

import numpy as np
import polars as pl

from orthogon.analysis.goal.costs import Costs, parse_costs
from orthogon.data.columns.cells import BLANKS
from orthogon.data.dataset import Dataset
from orthogon.data.identity import as_text
from orthogon.data.names import find_column, match_column
from orthogon.data.quantities import parse_level, parse_number
from orthogon.errors import InputError, listing, suggestion
from orthogon.stats.custom import from_function
from orthogon.stats.limits import Limit
from orthogon.stats.losses import Cost, Percentage, TopK
from orthogon.stats.metric import Metric, SumMetric
from orthogon.stats.metrics import REGRESSION, default_metric, get_metric
from orthogon.stats.outcomes import Predictions
from orthogon.stats.regions import Over, by_positives, over_regions
from orthogon.stats.scale import SCALES, find_scale
from orthogon.stats.tallies import Average, Count
from orthogon.stats.words import count

# A name, FILE.py:NAME, or a function of the truth and the predictions.
type MetricChoice = str | Callable[..., Any]

_LIMIT = re.compile(r"\s*(.*?[^\s<>=])\s*(<=|>=|<|>)\s*([^\s<>=][^<>=]*?)\s*")


NO_REGION = "(missing)"


def region_names(cells: pl.Series) -> pl.Series:
    return as_text(cells).replace(BLANKS, NO_REGION)


@dataclass(frozen=True, eq=False)
class Scoring:
    """How the metrics of one dataset are taken: with these costs, and over its regions.

    With `of_labels`, the regions are several labels, stacked by `labels.stacked_labels`.
    """

    dataset: Dataset
    prices: tuple[tuple[int, int, float], ...] = ()
    by: str | None = None
    over: Over = "mean"
    regions: tuple[str, ...] = ()
    of_labels: bool = False

    @classmethod
    def of(
        cls, dataset: Dataset, cost: Costs = None, by: str | None = None, over: str | None = None
    ) -> Scoring:
        """Check the options. The result's `dataset` is the one to use: it knows its regions."""
        prices, combined = parse_costs(cost, dataset), parse_over(over)
        if by is None:
            if over == "worst":
                raise InputError("--over worst needs regions. Name their column with --by.")
            return cls(dataset, prices)
        by = find_column(dataset.frame, by, dataset.name)
        names = region_names(dataset.frame[by])
        regions = names.unique().sort()
        if len(regions) > max(len(dataset) // 2, 1):
            raise InputError(
                f"--by {by} makes {len(regions):,} regions of {len(dataset):,} rows. "
                "Name a column with a few values."
            )
        dataset = replace(dataset, regions=names.rank("dense").to_numpy().astype(np.intp) - 1)
        return cls(dataset, prices, by, combined, tuple(regions))

    def for_rows(self, dataset: Dataset, cost: Costs) -> Scoring:
        """The same scoring for some of the rows, whose classes may have been coded anew."""
        return replace(self, dataset=dataset, prices=parse_costs(cost, dataset))

    def metric(self, choice: MetricChoice | None = None) -> Metric:
        """The metric chosen; by default the cost if there are costs, else error or RMSE."""
        name, average = self._over_labels(choice)
        plain = self.pooled(name)
        if average == "weighted":
            return by_positives(cast("SumMetric", plain), "label")
        return plain if average == "micro" else self._regional(plain)

    def across_splits(self, choice: MetricChoice | None) -> Metric:
        """Splits differ in size, so a count of mistakes is taken as the matching rate."""
        metric = self.metric(choice)
        return self._regional(plain.rate) if isinstance(plain := metric.pooled, Count) else metric

    def in_one_region(self, choice: MetricChoice | None = None) -> Metric:
        return self.pooled(self._over_labels(choice)[0])

    def _over_labels(self, choice: MetricChoice | None) -> tuple[MetricChoice | None, str | None]:
        """For labels that are each yes or no, an average runs over the labels, not yes and no."""
        is_named = self.of_labels and self.dataset.positive is not None and isinstance(choice, str)
        scale = find_scale(str(choice)) if is_named else None
        name, _, average = (scale.name if scale else "").rpartition("-")
        return (name, average) if average in get_args(Average.__value__) else (choice, None)

    def _regional(self, metric: Metric) -> Metric:
        return over_regions(metric, self.over, self.by) if self.by else metric

    def pooled(self, choice: MetricChoice | None = None) -> Metric:
        """The metric on all rows together, whatever their regions."""
        dataset = self.dataset
        if choice is None:
            return self.pooled("cost") if self.prices else default_metric(len(dataset.classes))
        if isinstance(choice, str) and ".py:" not in choice:
            metric = self._named(choice)
        elif isinstance(choice, str) or callable(choice):
            metric = self._own(choice)
        else:
            raise InputError(f"The metric is {choice!r}. Give one name or one function.")
        given = dataset.predictions
        if metric.needs_probabilities and given and given.probabilities is None:
            raise InputError(
                f"{metric.scale.name} needs probabilities, and {dataset.name} has none. "
                "Add a column prob_<class> for each class, or name one with --probability."
            )
        return metric

    def limits(self, texts: str | Sequence[str] | None, facts: Collection[str] = ()) -> list[Limit]:
        """Limits such as `recall>=0.9`, on metrics or on the facts that will be known."""
        return [self._limit(t, facts) for t in ([texts] if isinstance(texts, str) else texts or [])]

    def _named(self, name: str) -> Metric:
        metric, dataset = get_metric(name), self.dataset
        name = metric.scale.name
        if name in REGRESSION and dataset.classes:
            raise InputError(
                f"{name} is for numbers, but the label of {dataset.name} was read as classes. "
                "Choose another metric, or give --task regression."
            )
        if name not in REGRESSION and not dataset.classes:
            raise InputError(
                f"{name} is for classes, but the label of {dataset.name} was read as a number. "
                f"Choose from {listing(REGRESSION)}, or give --task classification."
            )
        if isinstance(metric, TopK) and metric.k >= len(dataset.classes):
            raise InputError(
                f"{name} cannot miss among {len(dataset.classes)} classes. Choose a smaller k."
            )
        if isinstance(metric, Percentage) and (zeros := int((dataset.truth == 0).sum())):
            raise InputError(
                f"mape divides by the label, which is 0 on {count(zeros, 'row')} of "
                f"{dataset.name}. Choose mae."
            )
        if isinstance(metric, Cost) and not self.prices:
            raise InputError("The metric cost needs costs. Give --cost TRUTH:PREDICTED=NUMBER.")
        return replace(metric, prices=self.prices) if isinstance(metric, Cost) else metric

    def _own(self, choice: MetricChoice) -> Metric:
        from orthogon.learn.user import from_file

        function = from_file(choice, "--metric") if isinstance(choice, str) else choice
        if not callable(function):
            raise InputError(f"{choice} is no function. Name one of the truth and the predictions.")
        dataset = self.dataset
        example = dataset.outcomes(np.arange(len(dataset)), Predictions(dataset.truth))
        return from_function(function, example, dataset.class_values)

    def _limit(self, text: str, facts: Collection[str]) -> Limit:
        match = _LIMIT.fullmatch(str(text).replace("≤", "<=").replace("≥", ">="))
        if not match:
            raise InputError(
                f"--require is {text!r}, which is not a limit. "
                "Write it in quotes, like 'recall>=0.9' or 'latency_ms<1000'."
            )
        name, relation, bound = match.groups()
        text, option = "".join(match.groups()), f"The limit on {name}"
        fact = match_column(facts, name, "--facts")
        if fact and (fact == name or not find_scale(name)):
            return Limit(text, fact, relation, parse_number(bound, option))
        if ".py:" not in name and not find_scale(name):
            hint = suggestion(name, [*facts, *SCALES])
            raise InputError(
                f"--require names {name!r}, which is neither a metric nor a column of --facts. "
                + hint
            )
        metric = self.metric(name)
        return Limit(text, name, relation, parse_level(bound, metric.scale, option), metric)


def parse_over(written: str | None) -> Over:
    if written not in (None, *get_args(Over.__value__)):
        raise InputError(f"--over is {written!r}. Write mean or worst.")
    return cast("Over", written or "mean")


def listed(metric: MetricChoice | Sequence[MetricChoice] | None) -> list[MetricChoice | None]:
    """The metrics asked for, of which the first is the goal. None stands for the default."""
    if isinstance(metric, Sequence) and not isinstance(metric, str):
        return [*metric] or [None]
    return [metric]


def aim(
    dataset: Dataset,
    metric: MetricChoice | Sequence[MetricChoice] | None = None,
    *,
    cost: Costs = None,
    by: str | None = None,
    over: str | None = None,
) -> tuple[Dataset, Metric]:
    """The dataset with its regions, and the optimizing metric for comparing its splits."""
    scoring = Scoring.of(dataset, cost, by, over)
    dataset, goal = scoring.dataset, scoring.across_splits(listed(metric)[0])
    if scoring.prices and not isinstance(goal.pooled, Cost):
        note = f"The metric is {goal.scale.name}, so the costs do not count. See --metric cost."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    return dataset, goal


def meaning(cost: Costs, by: str | None, over: str | None) -> Mapping[str, object]:
    """The options that change what a metric means, as plain values for the ledger."""
    costs = (
        {str(kind): price for kind, price in cost.items()} if isinstance(cost, Mapping) else cost
    )
    return {key: value for key, value in {"cost": costs, "by": by, "over": over}.items() if value}

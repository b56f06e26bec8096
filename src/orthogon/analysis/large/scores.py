"""Metrics on all rows, for a scorecard, a ladder or the two sides of a mismatch."""

from collections.abc import Callable, Mapping, Sequence

import narwhals as nw
import numpy as np
import polars as pl

from orthogon.analysis.goal import Scoring
from orthogon.analysis.goal.scoring import NO_REGION, region_names
from orthogon.analysis.ladder import Ladder
from orthogon.analysis.mismatch.result import Ends
from orthogon.data.columns.cells import GAPS
from orthogon.data.dataset import Dataset
from orthogon.data.engines.census import SPLIT, TARGET, Census, code_of
from orthogon.data.engines.hashing import as_key
from orthogon.data.engines.native import Lazy
from orthogon.data.engines.tally import REGION, Tally, tally
from orthogon.data.names import find_column
from orthogon.data.roles import SPLITS
from orthogon.errors import InputError
from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Outcomes
from orthogon.stats.ranking import AveragePrecision, Levels, RocAuc
from orthogon.stats.regions import region_rows

Scores = dict[str, dict[str, Estimate | None]]


def counted(
    census: Census,
    metric: Metric,
    by: str | None = None,
    frames: Sequence[Lazy] = (),
    suffixes: Sequence[str] = ("",),
) -> Tally | None:
    """The tally that a metric needs, over the regions of `by`."""
    dataset = census.dataset
    if metric.needs_probabilities and not frames:
        refuse_rows(census, "have a prediction but no probability", unsaid=False, unsure=True)
    frames = frames or [census.judged(part) for part in census.parts]
    extra = {REGION: _region(frames[0], dataset, by)} if by else {}
    return tally(frames, dataset, metric, extra, suffixes)


def _region(frame: Lazy, dataset: Dataset, by: str) -> nw.Expr:
    """Each row's region as it is named in memory, where NA may have been read as missing."""
    by = find_column(dataset.frame, by, dataset.name)
    names, kept = as_key(frame, by), set(region_names(dataset.frame[by]).unique())
    gaps = [word for word in GAPS if word not in kept] if NO_REGION in kept else []
    return nw.when(~names.is_in(["", *gaps])).then(names).fill_null(NO_REGION)


def refuse_rows(census: Census, fault: str, split: str | None = None, **flags: bool) -> None:
    splits = [split] if split else SPLITS
    if rows := sum(census.rows(each, unlabelled=False, **flags) for each in splits):
        raise InputError(
            f"In {census.dataset.name}, {rows:,} of the rows to be judged {fault}. "
            "Fill them in, or remove those rows."
        )


def in_split(split: str) -> pl.Expr:
    return pl.col(SPLIT) == code_of(split)


def coverage(what: str, metric: Metric, found: Tally | None) -> str:
    """The note that says which rows a figure rests on."""
    if found is None:
        return f"{what} is from the sample: the engine cannot tally {metric.scale.name} here."
    plain = metric.pooled
    if not isinstance(plain, RocAuc | AveragePrecision):
        return f"{what} covers all rows."
    splits = [found.where(in_split(s), m) for s in SPLITS for m in range(len(found.models))]
    parts = [each.take(rows) for each in splits for rows in region_rows(each).values()]
    bound = max(_bound(plain, each) for each in parts)
    return f"{what} covers all rows, by a histogram of scores that moves it by at most {bound:.1e}."


def _bound(metric: Metric, outcomes: Outcomes) -> float:
    """The most that the unknown order of the rows within each bin could change the value."""
    levels = Levels.of(outcomes, outcomes.positive or 0)
    yes, no = levels.positives[::-1], levels.negatives[::-1]
    if not (yes.any() and no.any()):
        return 0.0
    if isinstance(metric, RocAuc):
        return float(yes @ no / (2 * yes.sum() * no.sum()))
    hits, alarms = np.cumsum(yes), np.cumsum(no)
    with np.errstate(invalid="ignore"):
        width = hits / (hits + alarms - no) - (hits - yes) / (hits - yes + alarms)
    return float(yes @ np.nan_to_num(width, nan=1.0) / yes.sum())


class Recount:
    """A scorecard's metrics on all rows. What has no tally keeps its figure from the sample."""

    def __init__(self, census: Census, scoring: Scoring) -> None:
        self.census, self.by = census, scoring.by
        self.tallies: dict[Metric, Tally | None] = {}

    def of(self, metric: Metric) -> Tally | None:
        plain = metric.pooled
        if plain not in self.tallies:
            self.tallies[plain] = counted(self.census, plain, self.by)
        return self.tallies[plain]

    def outcomes(self, metric: Metric | None, split: str, sampled: Outcomes) -> Outcomes:
        found = metric and self.of(metric)
        return found.where(in_split(split)) if found else sampled

    def scores(self, metrics: Mapping[str, Metric], sampled: Scores) -> Scores:
        return self._again(metrics, sampled, in_split)

    def regions(self, metrics: Mapping[str, Metric], split: str, sampled: Scores) -> Scores:
        if not self.by:
            return sampled
        tallies = [found for metric in metrics.values() if (found := self.of(metric))]
        names = {name for found in tallies for name in found.keys.filter(in_split(split))[REGION]}
        known = {
            name: sampled.get(name, dict.fromkeys(metrics)) for name in sorted(names or sampled)
        }
        return self._again(metrics, known, lambda name: in_split(split) & (pl.col(REGION) == name))

    def _again(
        self, metrics: Mapping[str, Metric], sampled: Scores, rows: Callable[[str], pl.Expr]
    ) -> Scores:
        return {
            key: {
                name: metric.estimate(found.where(rows(key)))
                if (found := self.of(metric))
                else old[name]
                for name, metric in metrics.items()
            }
            for key, old in sampled.items()
        }

    def notes(self) -> list[str]:
        return [coverage(m.scale.name, m, found) for m, found in self.tallies.items()]


def full_ladder(
    census: Census, ladder: Ladder, metric: Metric, by: str | None
) -> tuple[Ladder, str]:
    """The ladder of the given predictions on all rows, and the note on it."""
    if found := counted(census, metric, by):
        rungs = (found.where(in_split(split)) for split in SPLITS)
        ladder = Ladder(ladder.floor, *(metric.estimate(each) if each else None for each in rungs))
    return ladder, coverage("The ladder", metric, found)


def full_sides(census: Census, metric: Metric) -> tuple[Ends | None, str]:
    """The metric on all unseen source rows and on all target rows, and the note on them."""
    source, target = in_split("train-dev"), in_split("dev")
    if census.dataset.is_target is not None:
        source, target = (source | target) & ~pl.col(TARGET), target & pl.col(TARGET)
    found, ends = counted(census, metric), None
    if found and (before := metric.estimate(found.where(source))):
        ends = before, metric.estimate(found.where(target))
    return ends, coverage("Each side's score", metric, found)

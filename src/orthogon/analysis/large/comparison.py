"""Models compared on all their rows, which the engine joins."""

from collections.abc import Mapping

import narwhals as nw

from orthogon.analysis.goal.rows import deciding_split, scored_rows
from orthogon.analysis.large.scores import counted, coverage, in_split, refuse_rows
from orthogon.data.engines import engine_of
from orthogon.data.engines.census import CHANCE, SAID, SPLIT, TRUTH, WEIGHT, Census, code_of
from orthogon.data.engines.hashing import as_key
from orthogon.data.engines.native import ROW, Lazy, fetched
from orthogon.errors import InputError
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Outcomes

_KEY = "orthogon_key"


class Joined:
    """The deciding rows of several large tables, side by side and checked to be the same rows."""

    def __init__(self, censuses: Mapping[str, Census], split: str, by: str | None) -> None:
        self.censuses, self.split, self.by = censuses, split, by
        self.first, *others = censuses.values()
        if len({engine_of(each.parts[0].frame.to_native()) for each in censuses.values()}) > 1:
            raise InputError("Large tables are compared within one engine. Give them all to one.")
        for census in censuses.values():
            refuse_rows(census, "have no prediction", split, unsaid=True)
        self.suffixes = ["", *(f"_{at}" for at in range(1, len(censuses)))]
        self.frame, self.notes = self._keyed(self.first), list[str]()
        for census, suffix in zip(others, self.suffixes[1:], strict=True):
            frame = self._keyed(census)
            own = [n for n in frame.columns if n in (TRUTH, SAID, WEIGHT) or n.startswith(CHANCE)]
            renamed = frame.select(_KEY, **{name + suffix: nw.col(name) for name in own})
            self.frame = self.frame.join(renamed, on=_KEY)
        self._refuse_other_rows()

    def models(self, metric: Metric, sampled: Mapping[str, Outcomes]) -> Mapping[str, Outcomes]:
        """Each model's outcomes on all rows; or those of the sample, if there is no tally."""
        for census in self.censuses.values() if metric.needs_probabilities else ():
            refuse_rows(census, "have a prediction but no probability", self.split, unsure=True)
        found = counted(self.first, metric, self.by, [self.frame], self.suffixes)
        self.notes.append(coverage(metric.scale.name, metric, found))
        if found is None:
            return sampled
        return {name: found.where(in_split(self.split), m) for m, name in enumerate(self.censuses)}

    def _keyed(self, census: Census) -> Lazy:
        frame = census.judged(census.parts[0]).filter(nw.col(SPLIT) == code_of(self.split))
        ids = [each.dataset.roles.id or ROW for each in self.censuses.values()]
        pairs = zip(self.censuses.values(), ids, strict=True)
        are_whole = all(each.parts[0].sample[name].dtype.is_integer() for each, name in pairs)
        name = census.dataset.roles.id or ROW
        key = nw.col(name).cast(nw.Int64) if are_whole else as_key(frame, name)
        return frame.with_columns(key.alias(_KEY))

    def _refuse_other_rows(self) -> None:
        columns = [TRUTH, WEIGHT] if self.first.dataset.roles.weight else [TRUTH]
        gaps = (
            (nw.col(name) - nw.col(name + suffix)).abs() > nw.col(name).abs() * 1e-6
            for name in columns
            for suffix in self.suffixes[1:]
        )
        differs = nw.any_horizontal(*gaps, ignore_nulls=True).cast(nw.Int64)
        sums = self.frame.select(n=nw.len(), ids=nw.col(_KEY).n_unique(), differ=differs.sum())
        paired, ids, differ = fetched(sums).row(0)
        sizes = {n: c.rows(self.split, unlabelled=False) for n, c in self.censuses.items()}
        if {paired, ids, *sizes.values()} != {paired} or differ:
            listed = ", ".join(f"{name} has {size:,}" for name, size in sizes.items())
            raise InputError(
                f"The tables do not hold the same rows: {listed}; {ids:,} distinct ids are in all, "
                f"and {int(differ or 0):,} differ in label or weight. Score all on the same rows, "
                "and name their ids with --id."
            )


def joined_in_engine(censuses: Mapping[str, Census], by: str | None) -> Joined | None:
    """None if the tables know different classes, which only the samples can be recoded for."""
    datasets = [census.dataset for census in censuses.values()]
    if len({dataset.classes for dataset in datasets}) > 1:
        return None
    return Joined(censuses, deciding_split(scored_rows(datasets[0])), by)

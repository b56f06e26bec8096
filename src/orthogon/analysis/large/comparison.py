"""Models compared on all their rows, which the engine joins."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import narwhals as nw

from orthogon.analysis.large.scores import counted, coverage, in_split, refuse_rows
from orthogon.data.engines import engine_of
from orthogon.data.engines.census import CHANCE, SAID, SPLIT, TARGET, TRUTH, WEIGHT, Census, code_of
from orthogon.data.engines.hashing import as_key
from orthogon.data.engines.joining import KEY, paired
from orthogon.data.engines.native import ROW, Lazy, fetched
from orthogon.errors import InputError
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Outcomes


@dataclass(frozen=True, eq=False)
class Joined:
    """The deciding rows of several large tables, side by side. `notes` grow as they are counted."""

    censuses: Mapping[str, Census]
    split: str
    by: str | None
    frame: Lazy
    notes: list[str] = field(default_factory=list)

    def models(self, metric: Metric, sampled: Mapping[str, Outcomes]) -> Mapping[str, Outcomes]:
        """Each model's outcomes on all rows; or those of the sample, if there is no tally."""
        for census in self.censuses.values() if metric.needs_probabilities else ():
            refuse_rows(census, "have a prediction but no probability", self.split, unsure=True)
        first = next(iter(self.censuses.values()))
        found = counted(first, metric, self.by, [self.frame], _suffixes(self.censuses))
        self.notes.append(coverage(metric.scale.name, metric, found))
        if found is None:
            return sampled
        return {name: found.where(in_split(self.split), m) for m, name in enumerate(self.censuses)}


@contextmanager
def joined_in_engine(
    censuses: Mapping[str, Census], split: str, by: str | None
) -> Iterator[Joined]:
    """The tables joined by id, and checked to hold the same rows."""
    if len({engine_of(each.parts[0].frame.to_native()) for each in censuses.values()}) > 1:
        raise InputError("Large tables are compared within one engine. Give them all to one.")
    for census in censuses.values():
        refuse_rows(census, "have no prediction", split, unsaid=True)
    sizes = {name: census.rows(split, unlabelled=False) for name, census in censuses.items()}
    if len(set(sizes.values())) > 1:
        raise _other_rows(", ".join(f"{name} has {size:,}" for name, size in sizes.items()))
    rows = max(sizes.values())
    with paired(list(_sides(censuses, split, by)), rows) as (frame, distinct):
        pairs, differ = _pairs(frame, censuses)
        if {pairs, distinct} != {rows} or differ:
            raise _other_rows(
                f"of {rows:,} in each, {distinct:,} distinct ids are in all, "
                f"and {differ:,} differ in label or weight"
            )
        yield Joined(censuses, split, by, frame)


def _other_rows(fact: str) -> InputError:
    return InputError(
        f"The tables do not hold the same rows: {fact}. Score all on the same rows, "
        "and name their ids with --id."
    )


def _suffixes(censuses: Mapping[str, Census]) -> list[str]:
    return ["", *(f"_{at}" for at in range(1, len(censuses)))]


def _sides(censuses: Mapping[str, Census], split: str, by: str | None) -> Iterator[Lazy]:
    """Each table's key and answers. The first also has what divides the rows of a tally."""
    ids = [census.dataset.roles.id or ROW for census in censuses.values()]
    sides = list(zip(censuses.values(), ids, _suffixes(censuses), strict=True))
    are_whole = all(census.parts[0].sample[name].dtype.is_integer() for census, name, _ in sides)
    for census, name, suffix in sides:
        frame = census.judged(census.parts[0]).filter(nw.col(SPLIT) == code_of(split))
        key = nw.col(name).cast(nw.Int64) if are_whole else as_key(frame, name)
        own = [n for n in frame.columns if n in (TRUTH, SAID, WEIGHT) or n.startswith(CHANCE)]
        group = census.dataset.roles.group
        shared = {SPLIT, TARGET, by, group, group and ROW, census.dataset.roles.time}
        own += [] if suffix else [n for n in frame.columns if n in shared]
        yield frame.select(key.alias(KEY), *(nw.col(n).alias(n + suffix) for n in own))


def _pairs(frame: Lazy, censuses: Mapping[str, Census]) -> tuple[int, int]:
    """The rows of the join, and those on which the tables differ in label or weight."""
    columns = [TRUTH, WEIGHT] if next(iter(censuses.values())).dataset.roles.weight else [TRUTH]
    gaps = (
        (nw.col(name) - nw.col(name + suffix)).abs() > nw.col(name).abs() * 1e-6
        for name in columns
        for suffix in _suffixes(censuses)[1:]
    )
    differs = nw.any_horizontal(*gaps, ignore_nulls=True).cast(nw.Int64)
    pairs, differ = fetched(frame.select(n=nw.len(), differ=differs.sum())).row(0)
    return pairs, int(differ or 0)

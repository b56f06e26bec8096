"""All the rows of a large source, coded in the engine as `load` codes them in memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import narwhals as nw
import numpy as np
import polars as pl

from orthogon.data.columns.cells import single_values
from orthogon.data.columns.chances import class_columns
from orthogon.data.columns.labels import Classes, class_key
from orthogon.data.columns.markers import split_codes
from orthogon.data.dataset import NO_SPLIT, Dataset
from orthogon.data.engines.native import ROW, Lazy, added, among, comparable, fetched, number
from orthogon.data.names import match_column
from orthogon.data.roles import SPLITS
from orthogon.stats.outcomes import Array

SPLIT, TRUTH, SAID, WEIGHT, TARGET, CHANCE, TOP, BEST, _TOTAL = (
    f"orthogon_{name}"
    for name in ("split", "truth", "said", "weight", "target", "p", "top", "best", "total")
)


@dataclass(frozen=True, eq=False)
class Part:
    """One source: the whole table, or the table of one `split`.

    Attributes:
        start: The number of its first row among the rows of all the parts.
        witnesses: Rows that show what the sample missed, such as a rare class or a faulty cell.
        distinct: Every value of the label, prediction, split and target columns.
    """

    name: str
    split: str
    frame: Lazy
    rows: int
    sample: pl.DataFrame
    witnesses: pl.DataFrame
    distinct: pl.DataFrame
    start: int = 0


@dataclass(frozen=True, eq=False)
class Census:
    """The sources, and the sample that says how to read them.

    Attributes:
        read: Reads other samples of the parts as `dataset` was read.
        threshold: The probability from which a row is positive, whatever was predicted.
        corrections: Labels, as `dataset.truth` holds them, that replace those of these rows.
    """

    parts: Sequence[Part]
    dataset: Dataset
    read: Callable[[Sequence[Part]], Dataset]
    target: str | None = None
    threshold: float | None = None
    corrections: Mapping[int, float] = field(default_factory=dict)

    def coded(self, part: Part) -> Lazy:
        """The part's columns, and beside them its split, truth, answer, chances and weight."""
        roles = self.dataset.roles
        frame = _with_chances(part, self.dataset).with_columns(
            self._split(part).alias(SPLIT),
            self._truth(part).alias(TRUTH),
            self._is_target(part).alias(TARGET),
            (number(w) if (w := named(part, roles.weight)) else nw.lit(1.0)).alias(WEIGHT),
        )
        said, yes = self._said(part), self.dataset.positive
        if not has_chances(self.dataset):
            return frame.with_columns(said.alias(SAID))
        best = nw.col(BEST)
        if yes is not None and len(self.dataset.classes) == 2:
            bar = 0.5 if self.threshold is None else self.threshold
            is_yes = (nw.col(f"{CHANCE}{yes}") >= bar).cast(nw.Int64)
            best = is_yes if yes else 1 - is_yes
        return frame.with_columns(
            (nw.coalesce(said, best) if self.threshold is None else best).alias(SAID)
        )

    def judged(self, part: Part) -> Lazy:
        """The coded rows that have a split, a label and a prediction."""
        gaps = self._gaps(part)
        is_known = ~gaps["unlabelled"] & ~gaps["unsaid"] & (self._split(part) != NO_SPLIT)
        return self.coded(replace(part, frame=part.frame.filter(is_known)))

    @cached_property
    def sizes(self) -> pl.DataFrame:
        """The `rows` of each split, by whether they lack a label, a prediction or chances."""
        counts = []
        for part in self.parts:
            keys = {SPLIT: self._split(part), **self._gaps(part)}
            kinds = part.frame.with_columns(**keys).group_by(*keys)
            counts.append(fetched(kinds.agg(rows=nw.len())))
        return pl.concat(counts, how="vertical_relaxed")

    def _gaps(self, part: Part) -> dict[str, nw.Expr]:
        """What each row lacks, from the stored columns: an engine copies what it filters on."""
        roles = self.dataset.roles
        unsaid = unsure = self._said(part).is_null()
        if has_chances(self.dataset):
            given = [number(name) for role in roles.probabilities if (name := named(part, role))]
            unsure = nw.coalesce(*given).is_null() if given else nw.lit(True)
            unsaid = unsaid & unsure if self.threshold is None else unsure
        return {"unlabelled": self._truth(part).is_null(), "unsaid": unsaid, "unsure": unsure}

    def rows(self, split: str | None = None, **flags: bool) -> int:
        """How many rows of a split, by default of all, have these flags."""
        wanted: Mapping[str, object] = {SPLIT: code_of(split), **flags} if split else flags
        kept = self.sizes.filter(True, *(pl.col(key) == value for key, value in wanted.items()))
        return int(kept["rows"].sum())

    def notes(self) -> list[str]:
        total, labelled = self.rows(), self.rows(unlabelled=False)
        unsaid = self.rows(unlabelled=False, unsaid=True) if self.dataset.predictions else 0
        counts = {
            "Without a label": (total - labelled, total),
            "In no split, and so not used": (self.rows("none", unlabelled=False), labelled),
            "Without a prediction": (unsaid, labelled),
        }
        return [f"{what}: {k:,} of {n:,} rows." for what, (k, n) in counts.items() if k]

    def _split(self, part: Part) -> nw.Expr:
        name = None if part.split else named(part, self.dataset.roles.split)
        if name is None:
            return nw.lit(code_of(part.split or "dev"), nw.Int64)
        values = part.distinct[name].drop_nulls().unique()
        return _mapped(name, values, split_codes(values, part.name)).fill_null(NO_SPLIT)

    def _truth(self, part: Part) -> nw.Expr:
        given = self._answer(part, self.dataset.roles.label)
        if not self.corrections:
            return given
        row, rows = nw.col(ROW) + part.start, list(self.corrections)
        kind = nw.Int64 if self.dataset.classes else nw.Float64
        labels = list(self.corrections.values())
        corrected = row.replace_strict(rows, labels, default=labels[0], return_dtype=kind)
        return nw.when(row.is_in(rows)).then(corrected).otherwise(given)

    def _said(self, part: Part) -> nw.Expr:
        roles = self.dataset.roles
        return self._answer(
            part, None if roles.prediction in roles.probabilities else roles.prediction
        )

    def _answer(self, part: Part, role: str | None) -> nw.Expr:
        name, classes = named(part, role), Classes(self.dataset.class_values)
        if name is None:
            return nw.lit(None, nw.Int64 if len(classes) else nw.Float64)
        if not len(classes):
            return number(name)
        values = part.distinct[name].drop_nulls().unique()
        return _mapped(name, values, classes.codes(single_values(values, part.name)))

    def _is_target(self, part: Part) -> nw.Expr:
        if (name := named(part, self.dataset.roles.target)) is None:
            return nw.lit(self.dataset.roles.target is None)
        values = part.distinct[name].drop_nulls().unique()
        wanted = class_key(str(self.target).partition("=")[2])
        return among(name, values.filter([class_key(value) == wanted for value in values]))


def code_of(split: str) -> int:
    """A split's code. With no splits, all rows are dev."""
    names: Sequence[str] = SPLITS
    return NO_SPLIT if split == "none" else names.index("dev" if split == "all" else split)


def named(part: Part, name: str | None) -> str | None:
    """A column as this part spells it, if it has it."""
    return None if name is None else match_column(part.sample.columns, name, part.name)


def _mapped(name: str, values: pl.Series, codes: Array) -> nw.Expr:
    """Each cell's code, or null for a code below 0."""
    old, new = values.filter(codes >= 0), codes[codes >= 0].tolist()
    if not new:
        return nw.lit(None, nw.Int64)
    cells = old.cast(pl.Float64) if old.dtype.is_decimal() else old
    found = comparable(name, old).replace_strict(
        cells.to_list(), new, default=-1, return_dtype=nw.Int64
    )
    return nw.when(found >= 0).then(found)


def has_chances(dataset: Dataset) -> bool:
    return dataset.predictions is not None and dataset.predictions.probabilities is not None


def own_chance(n_classes: int, suffix: str = "") -> nw.Expr:
    """The probability of each row's true class."""
    chances = (nw.col(f"{CHANCE}{code}{suffix}") for code in range(n_classes))
    return nw.coalesce(nw.when(nw.col(TRUTH) == code).then(p) for code, p in enumerate(chances))


def _with_chances(part: Part, dataset: Dataset) -> Lazy:
    """Each class's probability, the highest, and its class; null where the row has none.

    Each step is a column of its own. Nested, they would grow with the square of the classes.
    """
    if not has_chances(dataset):
        return part.frame
    given = _given_chances(part, dataset)
    names = [f"{CHANCE}{code}" for code in range(len(given))]
    frame = part.frame.with_columns(**dict(zip(names, given, strict=True)))
    if len(dataset.roles.probabilities) > 1:
        frame = frame.with_columns(added([nw.col(name) for name in names]).alias(_TOTAL))
        frame = frame.with_columns(nw.when(nw.col(_TOTAL) > 0).then(_TOTAL).alias(_TOTAL))
        frame = frame.with_columns(nw.col(*names) / nw.col(_TOTAL))
    frame = frame.with_columns(nw.max_horizontal(*names).alias(TOP))
    firsts = (
        nw.when(nw.col(name) == nw.col(TOP)).then(nw.lit(code, nw.Int64))
        for code, name in enumerate(names)
    )
    return frame.with_columns(nw.coalesce(*firsts).alias(BEST))


def _given_chances(part: Part, dataset: Dataset) -> list[nw.Expr]:
    """By class. Of several columns, a blank one is 0."""
    roles, classes = dataset.roles, Classes(dataset.class_values)
    columns = {role: named(part, role) for role in roles.probabilities}
    given = {role: number(name).clip(0.0, 1.0) for role, name in columns.items() if name}
    if not given:
        return [nw.lit(None, nw.Float64)] * len(classes)
    if len(columns) == 1 and len(classes) == 2:
        assert dataset.predictions and dataset.predictions.probabilities is not None
        [(role, chance)] = given.items()
        cells = dataset.frame[role].cast(pl.Float64).to_numpy()
        misses = np.nansum(abs(dataset.predictions.probabilities - cells[:, None]), axis=0)
        return [chance, 1 - chance] if misses[0] < misses[1] else [1 - chance, chance]
    label = pl.Series(dataset.class_values, strict=False)
    names = class_columns(dataset.frame, replace(roles, probabilities=()), label, part.name)
    own = {classes.code(names[role]): chance.fill_null(0.0) for role, chance in given.items()}
    return [own.get(code, nw.lit(0.0)) for code in range(len(classes))]

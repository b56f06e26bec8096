"""One pass over all rows for what a sample can miss: rare values, and faulty numbers."""

from collections.abc import Sequence
from dataclasses import replace

import narwhals as nw
import numpy as np
import polars as pl

from orthogon.data import limits
from orthogon.data.columns.chances import SLACK, allowed_miss
from orthogon.data.columns.labels import Classes
from orthogon.data.dataset import Dataset
from orthogon.data.engines.census import Part, named
from orthogon.data.engines.hashing import HASH
from orthogon.data.engines.native import ROW, added, among, fetched, number
from orthogon.data.roles import Columns
from orthogon.errors import InputError


def surveyed(part: Part, task: Dataset) -> pl.DataFrame:
    """Each combination of the coded columns in all rows, with its size and its first row."""
    roles = task.roles
    said = None if roles.prediction in roles.probabilities else roles.prediction
    coded = [None if part.split else roles.split, roles.target]
    coded += [roles.label, said] if task.classes else []
    keys = [*dict.fromkeys(own for name in coded if (own := named(part, name))), "orthogon_odd"]
    groups = part.frame.with_columns(orthogon_odd=_is_odd(part, task)).group_by(keys)
    most = limits.MOST_CLASSES * 200
    found = fetched(groups.agg(nw.len().alias(HASH), nw.col(ROW).min()).head(most + 1))
    fix = "Check --label, --prediction and --target."
    limits.within(found.height, most, "kinds of label and prediction", part.name, fix)
    return found.sort(ROW)


def witnessed(part: Part, surveys: Sequence[pl.DataFrame]) -> Part:
    """The part with a row for each value that the sample missed, and the first faulty rows."""
    rows: set[int] = set()
    for found in surveys:
        rows.update(found.filter("orthogon_odd")[ROW].head(100))
        for name in found.drop(HASH, ROW, "orthogon_odd").columns:
            firsts = found.unique(name, keep="first", maintain_order=True)
            missed = firsts.join(part.sample.select(name).unique(), on=name, how="anti")
            rows.update(missed.drop_nulls(name)[ROW].head(limits.MOST_CLASSES + 1))
    if not rows:
        return part
    witnesses = fetched(part.frame.filter(among(ROW, pl.Series(sorted(rows))))).sort(ROW)
    return replace(part, witnesses=witnesses)


def rarer_class(parts: Sequence[Part], task: Dataset, columns: Columns) -> object:
    """The default positive class, if the sample took the other one for the rarer."""
    classes = Classes(task.class_values)
    if task.positive is None or columns.get("positive") is not None or classes.says_yes is not None:
        return None
    sizes = np.zeros(3)
    for part in parts:
        if label := named(part, task.roles.label):
            np.add.at(sizes, classes.codes(part.distinct[label]), part.distinct[HASH].to_numpy())
    rarer = int(sizes[1] <= sizes[0])
    return None if rarer == task.positive else task.class_values[rarer]


def _is_odd(part: Part, dataset: Dataset) -> nw.Expr:
    """Whether a row holds a number that `load` refuses."""
    roles, faults = dataset.roles, [nw.lit(False)]
    amounts = [] if dataset.classes else [roles.label, roles.prediction]
    for role in (*amounts, roles.weight, *roles.probabilities):
        if name := named(part, role):
            kind = part.sample[name].dtype
            if not (kind.is_numeric() or kind in (pl.Boolean, pl.Null)):
                raise InputError(
                    f"Column {name!r} of {part.name} is stored as {kind}. In a table too large "
                    "for memory it must be stored as numbers: cast it."
                )
    finite = (named(part, role) for role in (*amounts, roles.weight))
    faults += [number(name).abs() == np.inf for name in finite if name]
    if weight := named(part, roles.weight):
        faults.append((number(weight) < 0).fill_null(True))
    given = [number(name) for role in roles.probabilities if (name := named(part, role))]
    if given:
        # Spark wants two columns or more.
        least, most = nw.min_horizontal(*given, given[0]), nw.max_horizontal(*given, given[0])
        faults += [least < -SLACK, most > 1 + SLACK]
    if len(given) > 1:
        total = added([chance.fill_null(0.0) for chance in given])
        faults.append(~most.is_null() & ((total - 1).abs() > allowed_miss(len(given))))
    return nw.any_horizontal(*faults, ignore_nulls=True).fill_null(False)

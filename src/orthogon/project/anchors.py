"""Finding a row again in a table that has changed, and never in another table.

An anchor is what is remembered of a row. With an id, it is found by that id, provided that its
label and most of its other cells still agree. Without one, all its cells must agree. Ids repeat
from table to table, so a table must first be recognised by a sample of anchors from every class.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from orthogon.data.columns.labels import class_key
from orthogon.data.dataset import Dataset
from orthogon.data.identity import as_text
from orthogon.project.fingerprints import comparable, describing_columns, label_texts
from orthogon.stats.outcomes import Array

NOWHERE = -1
_COLUMNS_BESIDE_AN_ID = 12
_WITNESSES = 200
_FEWEST_WITNESSES = 20
# Short of all, since labels get mended and columns reworked in a table that is still the same.
_AGREEING_WITNESSES = 0.8
_AGREEING_CELLS = 2 / 3


@dataclass(frozen=True)
class Anchor:
    """One row. `said` (the table's prediction) and `copy` tell identical rows apart."""

    id: str
    label: str
    cells: dict[str, str]
    said: str = ""
    copy: int = 0


@dataclass(frozen=True)
class Signature:
    """One table: its name, its id and label columns, the columns of its anchors, and a sample."""

    name: str
    id: str | None
    label: str | None
    columns: list[str]
    witnesses: list[Anchor]


def signature_of(dataset: Dataset) -> Signature:
    rng, roles = np.random.default_rng(0), dataset.roles
    rows = rng.permutation(dataset.rows("dev"))[:100_000]
    varied = {name: dataset.frame[name][rows].n_unique() for name in describing_columns(dataset)}
    columns = sorted(varied, key=lambda name: -varied[name])
    kept = columns[:_COLUMNS_BESIDE_AN_ID] if roles.id else columns
    bare = Signature(dataset.name, roles.id, roles.label, kept, [])
    # Classes take turns, or any table with the same common class would seem to agree.
    turns = pl.DataFrame({"class": dataset.truth[rows]}).select(pl.row_index().over("class"))
    sample = rows[np.argsort(turns.to_series().to_numpy(), kind="stable")[:_WITNESSES]]
    plain = _remembered(bare, dataset, sample)
    # Rows with few possible values occur in any table, so a witness is the last of its copies.
    found = zip(plain, _candidates(bare, dataset, plain), strict=True)
    return replace(bare, witnesses=[replace(w, copy=len(_alike(w, near)) - 1) for w, near in found])


def recognises(signature: Signature, dataset: Dataset) -> bool:
    """Whether this is the table that was signed: reordered, grown, or with other predictions."""
    shared = _shared(signature, dataset)
    if signature.label != dataset.roles.label and signature.label in dataset.frame.columns:
        return False
    if signature.id:
        is_foreign = signature.columns and describing_columns(dataset) and not shared
        if is_foreign or not _id_column(signature, dataset):
            return False
    elif shared != signature.columns:
        return False
    agreeing: defaultdict[str, list[bool]] = defaultdict(list)
    witnesses = signature.witnesses
    for witness, rows in zip(witnesses, _candidates(signature, dataset, witnesses), strict=True):
        if rows:
            is_there = len(_alike(witness, rows)) > witness.copy
            agreeing[witness.label if dataset.classes else ""].append(is_there)
    if sum(map(len, agreeing.values())) < min(_FEWEST_WITNESSES, len(witnesses) / 2):
        return False
    return float(np.mean([np.mean(each) for each in agreeing.values()])) >= _AGREEING_WITNESSES


def anchors_of(signature: Signature, dataset: Dataset, rows: Array) -> list[Anchor]:
    plain = _remembered(signature, dataset, rows)
    found = zip(rows.tolist(), plain, _candidates(signature, dataset, plain), strict=True)
    return [replace(one, copy=_copies(one, near).index(row)) for row, one, near in found]


def locate(signature: Signature, dataset: Dataset, anchors: Sequence[Anchor]) -> list[int]:
    """The row of each anchor in a table that `recognises` has accepted, or `NOWHERE`."""
    found = zip(anchors, _candidates(signature, dataset, anchors), strict=True)
    return [[*_copies(one, near)[one.copy :], NOWHERE][0] for one, near in found]


def handles(
    signature: Signature, dataset: Dataset, anchors: Sequence[Anchor]
) -> dict[str, set[str]]:
    """By column, the texts of which a row must hold one to be an anchor's. Empty if none can."""
    if key := _id_column(signature, dataset):
        return {key: {anchor.id for anchor in anchors}}
    if signature.id or _shared(signature, dataset) != signature.columns:
        return {}
    names = signature.columns[:_COLUMNS_BESIDE_AN_ID]
    return {name: {anchor.cells[name] for anchor in anchors} for name in names}


def _id_column(signature: Signature, dataset: Dataset) -> str | None:
    return signature.id and (signature.id if signature.id in dataset.frame else dataset.roles.id)


def _shared(signature: Signature, dataset: Dataset) -> list[str]:
    present = set(dataset.frame.columns)
    return [name for name in signature.columns if name in present]


def _remembered(signature: Signature, dataset: Dataset, rows: Array) -> list[Anchor]:
    part, key = dataset.take(rows), _id_column(signature, dataset)
    blanks = [""] * len(rows)
    cells = {each.name: as_text(each) for each in comparable(part, _shared(signature, dataset))}
    records = pl.DataFrame(cells).to_dicts() if cells else [{} for _ in blanks]
    ids = as_text(comparable(part, [key]).to_series()) if key else blanks
    said = blanks
    if part.predictions and part.classes:
        said = [part.classes[code] if code >= 0 else "" for code in part.predictions.values]
    elif part.predictions:
        said = [str(value) for value in part.predictions.values]
    labels = map(class_key, label_texts(dataset, rows))
    return [Anchor(*each) for each in zip(ids, labels, records, said, strict=True)]


def _candidates(
    signature: Signature, dataset: Dataset, anchors: Sequence[Anchor]
) -> list[dict[int, Anchor]]:
    """For each anchor, the rows with its id, or else with all its cells. Dev rows come first."""
    key = _id_column(signature, dataset)

    def handle(anchor: Anchor) -> object:
        return anchor.id if key else tuple(anchor.cells[name] for name in signature.columns)

    is_near = np.ones(len(dataset), bool)
    for cells in comparable(dataset, [key] if key else signature.columns[:4]):
        wanted = {anchor.id if key else anchor.cells[cells.name] for anchor in anchors}
        is_near &= _is_among(cells, pl.Series(list(wanted), dtype=pl.String))
    rows = np.flatnonzero(is_near)
    rows = rows[np.argsort(~np.isin(rows, dataset.rows("dev")), kind="stable")]
    near: defaultdict[object, dict[int, Anchor]] = defaultdict(dict)
    for row, anchor in zip(rows.tolist(), _remembered(signature, dataset, rows), strict=True):
        near[handle(anchor)][row] = anchor
    return [near[handle(anchor)] for anchor in anchors]


def _is_among(cells: pl.Series, texts: pl.Series) -> Array:
    """Reading a few texts as numbers is far quicker than writing out a column of them."""
    if not cells.dtype.is_numeric():
        return as_text(cells).is_in(texts.implode()).to_numpy()
    return cells.is_in(texts.cast(cells.dtype, strict=False).implode(), nulls_equal=True).to_numpy()


def _alike(anchor: Anchor, near: dict[int, Anchor]) -> list[int]:
    def agrees(other: Anchor) -> bool:
        same = [
            anchor.cells[name] == other.cells[name] for name in anchor.cells.keys() & other.cells
        ]
        return anchor.label == other.label and sum(same) >= _AGREEING_CELLS * len(same)

    return [row for row, other in near.items() if agrees(other)]


def _copies(anchor: Anchor, near: dict[int, Anchor]) -> list[int]:
    """The rows that cannot be told from the anchor's. Their predictions count only if they vary."""
    rows = _alike(anchor, near)
    if len({near[row].said for row in rows}) < 2:
        return rows
    return [row for row in rows if near[row].said == anchor.said]

"""The columns that say where a row belongs: its split, its distribution, its group, its weight."""

import numpy as np
import polars as pl

from orthogon.data.columns.cells import (
    BLANKS,
    gap_words,
    numbers,
    refuse_cells,
    single_values,
    without,
)
from orthogon.data.columns.features import cleaned
from orthogon.data.columns.labels import class_key, spellings
from orthogon.data.dataset import NO_SPLIT
from orthogon.data.names import folded
from orthogon.data.roles import SPLITS
from orthogon.errors import InputError, suggestion
from orthogon.stats.outcomes import Array

LEFT_OUT = "left-out"
_TIMES = 2_000
_SPELLINGS = {
    "train": ("train", "training"),
    "train-dev": ("traindev", "trainingdev"),
    "dev": ("dev", "development", "val", "valid", "validation"),
    "test": ("test", "testing"),
    "live": ("live",),
}
_CODES = {word: code for code, split in enumerate(SPLITS) for word in _SPELLINGS[split]}
_CODES |= {word.casefold(): NO_SPLIT for word in (*BLANKS, "leftout", "na", "n/a", "null", "none")}


def split_codes(cells: pl.Series, where: str) -> Array:
    """Each row's place in `SPLITS`, or `NO_SPLIT`.

    >>> split_codes(pl.Series(["Train", "val", None]), "the data").tolist()
    [0, 2, -1]
    """
    text = single_values(cells, where).cast(pl.String).fill_null("")
    codes = {}
    for value in text.unique(maintain_order=True):
        word = folded(value).replace("_", "")
        if word not in _CODES:
            fix = f"That is not a split. {suggestion(value, SPLITS)} Or --ignore the column."
            refuse_cells(cells, (text == value).to_numpy(), where, fix)
        codes[value] = _CODES[word]
    return text.replace_strict(codes, return_dtype=pl.Int8).to_numpy(writable=True)


def target_rows(cells: pl.Series, value: str, where: str) -> Array:
    """Which rows hold this value, in any spelling."""
    cells = single_values(cells, where)
    known = spellings(cells)
    same = [held for held in known if class_key(held) == class_key(value)]
    if not same:
        hint = suggestion(value, map(str, known))
        raise InputError(f"No row of {where} has {value!r} in column {cells.name!r}. {hint}")
    wanted = pl.Series(same, dtype=cells.dtype).implode()
    return cells.is_in(wanted).fill_null(False).to_numpy(writable=True)


def group_codes(cells: pl.Series, where: str) -> Array:
    """Group codes from 0. A row with no group is a group of its own."""
    cells = single_values(cells, where)
    if cells.dtype == pl.String:
        # Numbers are ranked three times as fast as names.
        names = cells.str.strip_chars().fill_null("")
        cells = names.hash().set(names.is_in(gap_words(cells)), None)
    codes: Array = cells.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    alone = codes < 0
    codes[alone] = codes.max() + 1 + np.arange(alone.sum())
    return codes


def repeated_ids(ids: pl.Series, splits: Array | None) -> int:
    """How many rows have the id of an earlier row of their split. Splits may each count from 0.

    >>> repeated_ids(pl.Series([7, 7, 7, None, None]), np.array([0, 0, 2, 2, 2]))
    1
    """
    if ids.dtype == pl.String:
        ids = without(ids, gap_words(ids))
    if (
        ids.dtype.is_nested()
        or ids.dtype == pl.Object
        or ids.drop_nulls().n_unique() == ids.count()
    ):
        return 0
    keys = pl.DataFrame({"id": ids, "split": 0 if splits is None else splits}).drop_nulls()
    return keys.height - keys.n_unique()


def row_weights(cells: pl.Series, needed: Array, where: str) -> Array:
    """Weights, which the needed rows must all have."""
    weights = numbers(cells, where)
    refuse_cells(cells, needed & ~(weights >= 0), where, "A weight is a number, 0 or more.")
    if not weights[needed].any():
        raise InputError(f"Every weight in column {cells.name!r} of {where} is 0. Give some more.")
    return weights


def times(cells: pl.Series, where: str) -> pl.Series:
    """A time column as dates or numbers, since text would sort wrongly."""
    read = cleaned(cells, where)
    if read.dtype == pl.String and read.str.contains(r"^\d{4}[-/]?(\d\d|Q\d|W\d\d)$").all():
        return read.str.replace_all(r"\D", "").cast(pl.Int64)
    if read.dtype == pl.String and read.str.contains(r"^\d{1,18}$").all():
        read = read.cast(pl.Int64)
    if read.dtype.is_numeric() and _end_in_years(read):
        raise InputError(
            f"Column {cells.name!r} of {where} seems to hold dates with the year last, such as "
            f"{cells.drop_nulls()[0]}, which sort wrongly as numbers. Write them as 2024-01-31."
        )
    if not (read.dtype.is_temporal() or read.dtype.is_numeric()):
        raise InputError(
            f"Column {cells.name!r} of {where} is not all dates or all numbers, so it cannot "
            "order the rows. Write its times as 2024-01-31 or 2024-01-31 14:30:00."
        )
    return read


def _end_in_years(values: pl.Series) -> bool:
    """Whether numbers are all like 01312024 or 01.2024, in more than one day or month."""
    sample = values.gather_every(max(len(values) // _TIMES, 1)).cast(pl.Float64).to_numpy()
    sample = sample[np.isfinite(sample)]
    digits = sample if (sample % 1 == 0).all() else np.round(sample * 10_000, 6)
    front, year = np.divmod(digits, 10_000)
    fits = (digits % 1 == 0) & (front >= 1) & (front <= 3112) & (year >= 1900) & (year <= 2100)
    return bool(fits.all()) and len(np.unique(front)) > 1

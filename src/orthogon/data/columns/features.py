"""Which columns a model may learn from, and the kind of each."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from orthogon.data import limits
from orthogon.data.columns.cells import (
    MISSING,
    first_known,
    gap_words,
    is_finite,
    typed,
    without,
)
from orthogon.data.columns.dates import may_be_date, refuse_unclear_dates
from orthogon.data.columns.numerals import looks_numeric
from orthogon.data.media.paths import suffix_kind
from orthogon.data.names import folded
from orthogon.data.roles import CONSTANT, EMPTY, Kind, Roles
from orthogon.data.tables import INDEX_NAME

_ENOUGH_ROWS = 20
_SAMPLE = 2_000
_ENOUGH_VALUES = 10
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|index|idx|key|row|rowid)|id[\W_].*)|.*[a-z](Id|ID)")
# Chinese and Japanese have no spaces, and about two characters a word.
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+"
_BESIDE_PREDICTIONS = ("prediction", "probability", "confidence")


def with_features(
    frame: pl.DataFrame, roles: Roles, has_predictions: bool, where: str
) -> tuple[pl.DataFrame, Roles, list[str]]:
    """The frame with its features cleaned, the roles with their kinds, and notes.

    A kind that `roles` already gives is kept.
    """
    taken, ignored, kinds, notes = roles.taken, dict(roles.ignored), {}, []
    columns = {cells.name: cells for cells in frame.get_columns()}
    for name in [name for name in columns if name not in taken]:
        if reason := _bookkeeping(name, roles, has_predictions):
            ignored[name] = reason
            continue
        kind = roles.features.get(name)
        if kind or columns[name].dtype in (pl.Categorical, pl.Enum):
            columns[name], kind = columns[name].cast(pl.String), kind or "category"
        else:
            columns[name], strays = _without_strays(cleaned(columns[name], where), where)
            notes += strays
        if kind in (None, "category") and (reason := _uninformative(columns[name])):
            ignored[name] = reason
        else:
            kinds[name] = kind or _kind(columns[name])
    return pl.DataFrame(columns), replace(roles, features=kinds, ignored=ignored), notes


def cleaned(cells: pl.Series, where: str) -> pl.Series:
    """A column as numbers, truth values, dates or trimmed text, with null for what is missing."""
    if cells.dtype in (pl.Categorical, pl.Enum):
        cells = cells.cast(pl.String)
    if cells.dtype == pl.String:
        longest = np.nanmax(cells.str.len_bytes().to_numpy(), initial=0)
        fix = f"Shorten the text in column {cells.name!r}, or --ignore it."
        limits.within(longest, limits.MOST_CELL_BYTES, "bytes in a cell", where, fix)
        cells = typed(cells.to_frame(), where).to_series()
    if cells.dtype == pl.String:
        return _text(cells, where)
    if cells.dtype == pl.Time:
        return cells.cast(pl.Int64) / 1e9
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if cells.dtype.is_decimal() or cells.dtype == pl.Float16:
        cells = cells.cast(pl.Float64)
    if cells.dtype.is_float() and not is_finite(cells):
        return cells.set(~cells.is_finite().fill_null(True), None)
    return cells


def _text(cells: pl.Series, where: str) -> pl.Series:
    if may_be_date(first_known(cells.drop_nulls().head(_SAMPLE))):
        refuse_unclear_dates(without(cells, MISSING), where)
    if cells.str.len_bytes().ne(cells.str.len_chars()).any():
        cells = cells.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)
    return without(cells, gap_words(cells))


def _without_strays(cells: pl.Series, where: str) -> tuple[pl.Series, list[str]]:
    """A column of measurements with a word here and there is numbers, not thousands of names."""
    if cells.dtype != pl.String:
        return cells, []
    if sum(map(looks_numeric, cells.drop_nulls().head(_ENOUGH_ROWS))) < _ENOUGH_VALUES // 2:
        return cells, []
    is_word = ~cells.str.contains(r"^[-+]?[\d.,]*\d([eE][-+]?\d+)?$").fill_null(True)
    words = cells.filter(is_word)
    is_rare = words.n_unique() <= 3 or len(words) <= 0.01 * len(cells)
    values = cleaned(cells.set(is_word, None), where) if len(words) and is_rare else cells
    if not values.dtype.is_numeric() or values.n_unique() <= _ENOUGH_VALUES:
        return cells, []
    note = (
        f"{cells.name!r} holds numbers, so {words[0]!r} is read as missing ({len(words):,} such)."
    )
    return values, [note]


def _bookkeeping(name: str, roles: Roles, has_predictions: bool) -> str | None:
    if INDEX_NAME.fullmatch(name):
        return "a saved row index"
    plain = folded(name)
    if plain in ("fold", "split") and (has_predictions or roles.split):
        return "says how the rows were divided"
    if has_predictions and (plain in _BESIDE_PREDICTIONS or plain.startswith("prob_")):
        return "a model's output"
    return None


def _uninformative(cells: pl.Series) -> str | None:
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
        return f"holds {cells.dtype.base_type()} cells; give each value a column"
    if not cells.count():
        return EMPTY
    may_be_constant = len(cells) > 1 and cells.head(_ENOUGH_ROWS).n_unique() == 1
    if may_be_constant and cells.n_unique() == 1:
        return CONSTANT
    if suffix_kind(cells):
        return "names files that were not found"
    return "looks like an id" if _identifies(cells) else None


def _identifies(cells: pl.Series) -> bool:
    if not (cells.dtype.is_integer() or cells.dtype == pl.String):
        return False
    named = _ID_NAME.fullmatch(cells.name.strip()) is not None
    head = cells.head(_SAMPLE).drop_nulls()
    if cells.count() < (3 if named else _ENOUGH_ROWS) or head.n_unique() < 0.95 * len(head):
        return False
    if cells.dtype == pl.String:
        return _kind(cells) == "category" and cells.drop_nulls().n_unique() >= 0.95 * cells.count()
    if named:
        return cells.n_unique() >= 0.95 * len(cells)
    counts_up = (cells.min(), cells.max()) in ((0, len(cells) - 1), (1, len(cells)))
    return counts_up and cells.n_unique() == len(cells)


def _kind(cells: pl.Series) -> Kind:
    if cells.dtype.is_temporal():
        return "date"
    if cells.dtype != pl.String:
        return "number"
    known = cells.drop_nulls()
    sample = known.gather_every(max(len(known) // _SAMPLE, 1))
    words = float(sample.str.count_matches(_WORD).sum()) / len(sample)
    varied = sample.n_unique() > min(100, len(sample) / 2)
    return "text" if varied and words >= 3 else "category"


def text_properties(frame: pl.DataFrame, roles: Roles) -> pl.DataFrame | None:
    """Readable measures of each text column, by which errors can be sliced."""
    columns = []
    for name in [name for name, kind in roles.features.items() if kind == "text"]:
        text = pl.nth(frame.get_column_index(name))
        length = text.str.len_chars()
        measures = {
            "length": length,
            "words": text.str.count_matches(_WORD),
            "capitals": text.str.count_matches(r"\p{Lu}") / length,
            "digits": text.str.count_matches(r"\d") / length,
            "punctuation": text.str.count_matches(r"\p{P}") / length,
        }
        columns += [measure.alias(f"{name} {what}") for what, measure in measures.items()]
    return frame.select(columns) if columns else None

"""A hash in plain 64-bit integer arithmetic, so that every engine gives the same one."""

import narwhals as nw

from orthogon.data.columns.cells import BLANKS
from orthogon.data.engines.native import WORD_DIGITS, Lazy, fetched, number, with_words

HASH = "orthogon_hash"
# A prime whose square fits the integers. One near a power of two would fold digits together.
RANGE = 2_038_074_743

_TEXT, _BASE = "orthogon_text", 1_103_515_245
_ROUNDS = (433_494_437, 1_836_311_903, 701_408_733)


def hashed(frame: Lazy, column: str, seed: int = 0, *, is_whole: bool = False) -> Lazy:
    """Add `HASH`, spread evenly below `RANGE`. 7, 7.0 and "7" hash alike, and null gives null.

    A column that `is_whole` is hashed as integers instead, which is far quicker than as text.
    """
    if is_whole:
        whole = nw.col(column).cast(nw.Int64).abs()
        start, added = whole % RANGE + whole // RANGE % RANGE * _BASE, []
    else:
        frame = frame.with_columns(as_key(frame, column).alias(_TEXT))
        longest = fetched(frame.select(nw.col(_TEXT).str.len_chars().max())).item() or 1
        is_number = frame.collect_schema()[column].is_numeric()
        digits = longest * (2 if is_number else 8)  # A character may take four bytes.
        words = [f"orthogon_word{at}" for at in range(-(-digits // WORD_DIGITS))]
        frame, added = with_words(frame, _TEXT, words), [_TEXT, *words]
        terms = (
            nw.col(w) % RANGE * pow(_BASE, at + 1, RANGE) % RANGE for at, w in enumerate(words)
        )
        start = nw.when(~nw.col(_TEXT).is_null()).then(nw.sum_horizontal(*terms))
    frame = frame.with_columns((start % RANGE).alias(HASH))
    for offset in [(each + seed * _BASE) % RANGE for each in _ROUNDS]:
        # A square alone would send a number and its negative to the same place.
        old = nw.col(HASH)
        frame = frame.with_columns(
            ((old * old + old % 65_521 * _BASE + offset) % RANGE).alias(HASH)
        )
    return frame.drop(added) if added else frame


def as_key(frame: Lazy, column: str) -> nw.Expr:
    """A column as text that does not depend on how the table stores it. Null if blank."""
    cells, kind = nw.col(column), frame.collect_schema()[column]
    if kind.is_float():
        text, known = cells.cast(nw.String).str.replace(r"\.0$", ""), number(column)
        whole = nw.when((known == known.floor()) & (known.abs() < 2.0**62)).then(known)
        return nw.coalesce(
            whole.cast(nw.Int64).cast(nw.String), nw.when(~known.is_null()).then(text)
        )
    if kind.is_numeric():
        return cells.cast(nw.String)
    text = cells.cast(nw.String).str.strip_chars()
    return nw.when(~text.is_in(sorted(BLANKS))).then(text)

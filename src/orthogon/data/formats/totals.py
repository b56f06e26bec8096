"""Rows of totals and subtotals, told from data that merely holds such a word."""

from collections.abc import Callable

import numpy as np
import polars as pl

from orthogon.data.columns.cells import MISSING, refuse_cells
from orthogon.data.columns.numerals import readings_of
from orthogon.data.formats.header import is_figure
from orthogon.stats.outcomes import Array

_SURELY = (
    r"(?i)(^|\s)(sub-?)?totals?[\s:]*$|^\s*sub-?total"
    r"|^\s*(sum|summe|zwischensumme|gesamt(ergebnis)?|totale|totaal|average|mean)[\s:]*$"
)
_PERHAPS = rf"{_SURELY}|^\s*totals?[\s:]"
_MOST_ADDED, _FEWEST_SUMMED, _GLANCE = 10, 5, 100
_NEARLY_ALL = 0.9


def without_totals(body: pl.DataFrame, where: str) -> pl.DataFrame:
    """The rows that are no totals. Those that may be, inside the table, are refused.

    >>> without_totals(pl.DataFrame({"a": ["x", "y", "Sum"], "n": ["1", "2", "3"]}), "").height
    2
    """
    if body.is_empty() or body.width == 1:
        return body
    ends = enumerate(zip(body.columns, body.row(0), body.row(-1), strict=True))
    names = [name for at, (name, *cells) in ends if at == 0 or not all(map(is_figure, cells))]
    found = body.select(pl.col(names).str.contains(_PERHAPS).any()).row(0)
    for name in [name for name, has_word in zip(names, found, strict=True) if has_word]:
        body = body.filter(~_totals(body, body[name], where))
    return body[:-1] if _ends_in_unnamed_total(body) else body


def _totals(body: pl.DataFrame, cells: pl.Series, where: str) -> Array:
    perhaps, surely = (
        cells.str.contains(words).fill_null(False).to_numpy() for words in (_PERHAPS, _SURELY)
    )
    at_end = np.logical_and.accumulate(perhaps[::-1])[::-1]
    closing = at_end & surely & cells.is_first_distinct().to_numpy()
    for rows in (perhaps, surely, closing):
        if not rows.any() or rows[0]:
            continue
        is_among_numbers = cells.name == body.columns[0] and is_figure(cells[0])
        if is_among_numbers and all(map(is_figure, cells.filter(~rows).drop_nulls().head(50))):
            return rows
        if _add_up(body, rows, is_sure=bool(surely[rows].all())):
            return rows
    if (inside := surely & ~closing).any() and _leave_gaps(body, surely):
        fix = "That looks like a subtotal. Delete such rows; if they are data, save it as Parquet."
        refuse_cells(cells, inside, where, fix)
    is_total = closing.any() and _leave_gaps(body, closing) and not _share_names(body, closing)
    return np.asarray(closing & is_total)


def _share_names(body: pl.DataFrame, rows: Array) -> bool:
    """Whether one of these rows holds a word that another row has in that column, as a label."""
    return any(
        (cells.filter(~rows) == cell).any()
        for cells in body.get_columns()
        for cell in cells.filter(rows).drop_nulls()
        if cell.strip() not in MISSING and not is_figure(cell)
    )


def _leave_gaps(body: pl.DataFrame, rows: Array) -> bool:
    """Whether all these rows are blank in a column that the others fill."""
    is_filled = pl.all().str.strip_chars().fill_null("") != ""
    gaps = [cells.name for cells in body.filter(rows).select(is_filled.any()) if not cells.item()]
    shares = body.filter(~rows).select(gaps).select(is_filled.mean())
    return any((share.item() or 0) > _NEARLY_ALL for share in shares)


def _add_up(body: pl.DataFrame, rows: Array, is_sure: bool) -> bool:
    """Whether each row sums up those since the last such row, or all those above it."""
    start = 0
    for at in map(int, np.flatnonzero(rows)):
        blocks = (
            body[first : at + 1].filter(np.append(~rows[first:at], True)) for first in {start, 0}
        )
        if not any(_ends_in_total(block, is_sure) for block in blocks):
            return False
        start = at + 1
    return True


def _ends_in_total(block: pl.DataFrame, is_sure: bool) -> bool:
    """Under a sure word, one sum or mean is enough; under another, most numbers must be such."""
    if block.height < 3:
        return False
    columns = _numbers(block)
    agreeing = _passing(columns, _is_sum) | _passing(columns, _is_mean)
    return bool((agreeing & _passing(columns, _is_new)).any() and (is_sure or _most(agreeing)))


def _ends_in_unnamed_total(body: pl.DataFrame) -> bool:
    """Whether the last row holds sums, under any word or none. One sum alone could be chance."""
    if body.height <= _FEWEST_SUMMED:
        return False
    # A sum is at least that of some of its rows, which rules out most tables at a glance.
    some = pl.concat([body[:-1].gather_every(body.height // _GLANCE + 1), body[-1]])
    if not _most(_passing(_numbers(some, 3), _is_beyond)):
        return False
    columns, last = _numbers(body), np.arange(body.height) == body.height - 1
    summed = _passing(columns, _is_sum)
    evidence = np.count_nonzero(summed & _passing(columns, _is_new))
    is_sure = evidence > 1 or (evidence == 1 and _leave_gaps(body, last))
    return bool(_most(summed) and is_sure and not _share_names(body, last))


def _numbers(block: pl.DataFrame, most: int = _MOST_ADDED) -> list[list[Array]]:
    """The columns that end in a figure, each under every decimal mark that fits it."""
    names = [name for name, cell in block.row(-1, named=True).items() if is_figure(cell)]
    texts = (block[name].str.strip_chars() for name in names[:most])
    readings = (readings_of(text.filter(text.str.contains(r"\d"))).values() for text in texts)
    return [[one.cast(pl.Float64).to_numpy() for one in own if len(one) > 1] for own in readings]


def _passing(columns: list[list[Array]], holds: Callable[[Array, float], object]) -> Array:
    """For each column, whether some reading's last value stands so to those above it."""
    return np.array([any(holds(one[:-1], one[-1]) for one in own) for own in columns], bool)


def _most(passing: Array) -> bool:
    return bool(2 * passing.sum() > len(passing))


def _is_sum(above: Array, last: float) -> object:
    return np.isclose(above.sum(), last, rtol=1e-3, atol=0)


def _is_mean(above: Array, last: float) -> object:
    return _is_sum(above / len(above), last)


def _is_beyond(above: Array, last: float) -> object:
    return abs(last) >= 0.99 * abs(above.sum())


def _is_new(above: Array, last: float) -> object:
    """A value that another row holds too, such as 0, agrees by chance."""
    return last not in above

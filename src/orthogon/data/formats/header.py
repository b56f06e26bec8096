"""Finding the column names among the first rows of a grid of cells."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import polars as pl

from orthogon.data.columns.cells import MISSING
from orthogon.errors import InputError, listing

type Row = Sequence[str | None]

HEAD_ROWS = 100
_FIGURE = re.compile(r"\W*\d(\W|\d|[eET][-+]?\d)*Z?")
_FEWEST_FIGURES, _ROWS_BELOW = 3, 20


def filled(row: Row) -> list[int]:
    """The places in a row that hold something."""
    return [place for place, cell in enumerate(row) if cell and not cell.isspace()]


def is_figure(cell: str | None) -> bool:
    """Whether a cell is a number or a date in digits, however it is spelled."""
    return cell is not None and _FIGURE.fullmatch(cell) is not None


def find_header(rows: Sequence[Row]) -> tuple[int, list[str]]:
    """Which of the first rows names the columns, and the names.

    >>> find_header([["Sales", ""], [], ["item", "price"], ["tea", "3"]])
    (2, ['item', 'price'])
    """
    places = [filled(row) for row in rows]
    written = [at for at, held in enumerate(places) if held] or [0]
    counts = Counter(len(places[at]) for at in written)
    usual = max(counts, key=lambda count: (counts[count] * count, count))
    headers = (at for at in written[:-1] if not _is_title(rows, places, at, usual))
    at = next(headers, written[0])
    # A cell merged over two rows of names has its text in the upper one.
    upper = rows[at - 1] if at and len(places[at - 1]) > 1 else ()
    pairs = zip_longest(rows[at], upper[: len(rows[at])])
    return at, [name or above or "" for name, above in pairs]


def _is_title(rows: Sequence[Row], places: Sequence[list[int]], at: int, usual: int) -> bool:
    """A title is narrower than the table or set apart, and names follow it rather than data."""
    own = places[at]
    below = [later for later in range(at + 1, len(rows)) if len(places[later]) >= usual]
    if not below:
        return False
    wide = places[below[0]]
    if str(rows[at][own[0]]).startswith("# "):
        return len(own) != len(wide)
    is_set_apart = below[0] > at + 1 and below[0] + 1 in below and not places[below[0] - 1]
    if is_set_apart and any(map(is_figure, rows[at])) and not any(map(is_figure, rows[below[0]])):
        return True
    if len(own) >= usual or (len(own) == usual - 1 and own[0] > wide[0]):
        return False
    if len(own) * 2 <= usual:
        return True
    has_figure = (any(map(is_figure, rows[later])) for later in below)
    return not next(has_figure) and (not all(places[at : below[0]]) or any(has_figure))


def refuse_second_header(body: pl.DataFrame, where: str) -> None:
    """Refuse a first row of words above columns of numbers, such as units or more names."""
    if body.height <= _FEWEST_FIGURES:
        return
    first, *below = body.head(_ROWS_BELOW).rows()
    known = [place for place in filled(first) if first[place].strip() not in MISSING]
    words = [place for place in known if not is_figure(first[place])]
    odd = [place for place in words if _are_figures([row[place] for row in below])]
    if len(odd) > len(known) - len(words) and all(
        (body.to_series(place) == first[place]).sum() == 1 for place in odd + words[:_ROWS_BELOW]
    ):
        raise InputError(
            f"In {where}, the row under the column names holds {listing(first[at] for at in odd)} "
            "above numbers, so it looks like more names or units. Keep one row of names."
        )


def _are_figures(cells: Row) -> bool:
    known = [cell for cell in cells if cell and cell.strip() not in MISSING]
    return len(known) >= _FEWEST_FIGURES and all(map(is_figure, known))

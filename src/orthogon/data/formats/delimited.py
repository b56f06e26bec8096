"""The cells of a CSV or TSV file, as text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from orthogon.data import limits
from orthogon.data.formats.grid import empty, table_under
from orthogon.data.formats.header import HEAD_ROWS, filled, find_header
from orthogon.errors import InputError

_SEPARATORS = "\t;,|"
_HEAD_BYTES = 1 << 22
_MOST_NOTES = 3


def read_delimited(data: bytes, where: str) -> tuple[pl.DataFrame, str]:
    r"""The table in this UTF-8 text, each cell as it stands, and the separator.

    >>> cells, separator = read_delimited(b"Prices\n\nitem;price\ntea;3,5\n", "prices.csv")
    >>> cells.rows(), separator
    ([('tea', '3,5')], ';')
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.MOST_CELL_BYTES))
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    if declared := re.match(r'"?sep=([ -~\t])"?\r?\n', head):
        data, head = data[declared.end() :], head[declared.end() :]
    separator = declared[1] if declared else _separator(head, where)
    numbered = list(islice(_rows(head, separator, where, strict=False), HEAD_ROWS))
    if not numbered:
        raise empty(where)
    at, header = find_header([row for _, row in numbered])
    lines = numbered[at][0]
    limits.check_width(len(header), where)
    # Polars knows neither lone carriage returns nor a space before an opening quote.
    plain = not re.search(rf'\r(?!\n)|{re.escape(separator)} +"', head[: 1 << 16].rstrip("\r"))
    body = _quickly(data, separator, lines, len(header)) if plain else None
    if separator == "\t" and b'"' in data and _is_unquoted(data, len(header)):
        as_lines = _quickly(data, separator, lines, len(header), quote=None)
        if as_lines is not None and (body is None or body.height != as_lines.height):
            header, body = [name.strip('"') for name in header], as_lines
    if body is None:
        body = _carefully(data.decode(), separator, lines, len(header), where)
    table = table_under(header, body, where)
    _refuse_short_rows(data, separator, lines, table, where)
    return table, separator


def _separator(head: str, where: str) -> str:
    """The separator that cuts most lines into as many cells as the header.

    The standard sniffer is misled by title rows and by decimal commas.
    """

    def agreement(separator: str) -> tuple[float, int]:
        rows = [row for _, row in islice(_rows(head, separator, where, strict=False), HEAD_ROWS)]
        at, header = find_header(rows)
        alike = sum(len(row) == len(header) and any(row) for row in rows[at:])
        # In one column of prose, a line with a semicolon is not the header under a title.
        is_prose = at > 0 and sum(len(row) == 1 for row in rows[at:]) >= max(alike, _MOST_NOTES)
        if len(header) < 2 or is_prose:
            return 0, 0
        return 1 + (alike - at) / len(rows), len(header)

    scores = {separator: agreement(separator) for separator in _SEPARATORS if separator in head}
    best = max(scores, key=scores.__getitem__, default=",")
    return best if scores and scores[best][0] else ","


def _rows(text: str, separator: str, where: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of the line on which it ends."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    last = 0
    try:
        for row in reader:
            last = reader.line_num
            yield last, row
    except csv.Error as error:
        if "field limit" in str(error):
            size = csv.field_size_limit()
            limits.within(size + 1, size, "bytes in a cell", where, f"Look at line {last + 1}.")
        raise InputError(
            f"{where}, line {last + 1}: {error}. Close the quote that opens there, "
            'and write a quote inside a cell as "".'
        ) from error


def _quickly(
    data: bytes, separator: str, lines: int, width: int, quote: str | None = '"'
) -> pl.DataFrame | None:
    """The rows below the header, or None if they are not regular."""
    schema = {f"column_{place}": pl.String for place in range(width)}
    try:
        return pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            quote_char=quote,
            skip_lines=lines,
            schema=schema,
        )
    except pl.exceptions.PolarsError:
        return None


def _carefully(text: str, separator: str, lines: int, width: int, where: str) -> pl.DataFrame:
    rows = []
    for line, row in _rows(text, separator, where, strict=True):
        if line <= lines:
            continue
        if filled(row[width:]):
            raise InputError(
                f"{where}, line {line}, has {len(row)} cells under {width} column names. "
                f"Put quotes around any cell that holds {separator!r}, or name every column."
            )
        rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
    schema = {f"column_{place}": pl.String for place in range(width)}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _refuse_short_rows(
    data: bytes, separator: str, lines: int, table: pl.DataFrame, where: str
) -> None:
    """Refuse a row that lacks cells, unless the file always leaves off its last empty ones."""
    gaps = table.to_series(-1).null_count()
    if not gaps:
        return
    mark = separator.encode()
    written = data.count(mark + b"\n") + data.count(mark + b"\r") + data.endswith(mark)
    if gaps <= written or (gaps > 1 and not written):
        return
    rows = _rows(data.decode(), separator, where, strict=False)
    body = ((line, row) for line, row in rows if line > lines and filled(row))
    for line, row in islice(body, table.height):
        if len(row) < table.width:
            raise InputError(
                f"{where}, line {line}, fills only {len(row)} of {table.width} columns. "
                "Add the missing cells, or copy the file again if it was cut short."
            )


def _is_unquoted(data: bytes, width: int) -> bool:
    """Whether every line has all its tabs, so that a quote in the text is just a character."""
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    return data.count(b"\t") == (width - 1) * lines

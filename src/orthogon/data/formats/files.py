"""One file to one frame, whatever its format."""

import gzip
import io
import json
import re
from pathlib import Path

import polars as pl

from orthogon.data import limits
from orthogon.data.formats.delimited import read_delimited
from orthogon.data.formats.frames import from_memory
from orthogon.data.formats.workbook import read_workbook
from orthogon.data.text import as_utf8
from orthogon.errors import InputError

_BLOCK = 1 << 24


def read_file(path: Path, sheet: str | None = None) -> tuple[pl.DataFrame, str | None]:
    """A file's table, and its separator if the cells are text that has yet to be typed.

    The content decides the format before the suffix does, since a suffix is often wrong.
    """
    where = path.name
    with path.open("rb") as file:
        if file.peek(4).startswith(b"PAR1") and path.is_file():
            return pl.read_parquet(path, glob=False), None
        data = file.read()
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(data, where)
    if data.startswith(b"PAR1"):
        return pl.read_parquet(data), None
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, sheet, where), ""
    data = as_utf8(data, where)
    suffixes = set(Path(where.lower()).suffixes)
    braced = data[:_BLOCK].lstrip().startswith((b"{", b"[")) and not suffixes & {".csv", ".tsv"}
    if data[:_BLOCK].strip() and (braced or suffixes & {".json", ".jsonl", ".ndjson"}):
        return _json(data, where), None
    return read_delimited(data, where)


def _unpacked(data: bytes, where: str) -> bytes:
    # Measured first and kept second, so that a refusal costs no memory.
    size = 0
    with gzip.open(io.BytesIO(data)) as stream:
        while block := stream.read(_BLOCK):
            size += len(block)
            limits.check_unpacked(size, where)
    return gzip.decompress(data)


def _json(data: bytes, where: str) -> pl.DataFrame:
    is_array = data.lstrip().startswith(b"[")
    try:
        frame = (pl.read_json if is_array else pl.read_ndjson)(data, infer_schema_length=None)
    except pl.exceptions.PolarsError:
        # Python writes NaN, which Polars refuses; and Python's errors can name the line.
        frame = from_memory(json.loads(data) if is_array else _records(data, where), where)
    while nested := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
        frame = frame.unnest(nested, separator=".")
    if frame.height == 1 and all(re.search(r"^\d+\.|\.\d+$", name) for name in frame.columns):
        raise InputError(
            f"{where} is one JSON object with numbered entries. Write an object for each row, "
            "as pandas does with to_json(orient='records')."
        )
    return frame


def _records(data: bytes, where: str) -> list[object]:
    records: list[object] = []
    for number, line in enumerate(data.splitlines(), start=1):
        try:
            records += [dict(json.loads(line).items())] if line.strip() else []
        except (ValueError, AttributeError) as error:
            raise InputError(
                f"{where}, line {number}, is not a JSON object. Write one whole object a line."
            ) from error
    return records

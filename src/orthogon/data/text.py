"""Bytes to text, in the encodings that people save."""

from math import inf

from orthogon.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def as_utf8(data: bytes, where: str) -> bytes:
    if data.isascii() and b"\0" not in data:  # Spares two copies of a large file.
        return data
    from charset_normalizer import from_bytes

    # With no bar to pass, the first encoding that fits wins: symbols would mislead its scoring.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(
            f"{where} holds bytes that are not text, and is neither Parquet nor xlsx. "
            "Save it again as UTF-8."
        )
    return match.output()

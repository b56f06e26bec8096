"""How a source names one sheet of a workbook: book.xlsx#Sheet2."""

import os
import re

_NAMED = re.compile(r"(.*\.xls[xm])#([^/\\]+)", re.IGNORECASE)


def file_and_sheet(source: str | os.PathLike[str]) -> tuple[str, str | None]:
    """The path without its sheet, and the sheet if one is named.

    >>> file_and_sheet("book.xlsx#Q1 dev"), file_and_sheet("run#2.csv")
    (('book.xlsx', 'Q1 dev'), ('run#2.csv', None))
    """
    match = _NAMED.fullmatch(os.fspath(source))
    return (match[1], match[2]) if match else (os.fspath(source), None)

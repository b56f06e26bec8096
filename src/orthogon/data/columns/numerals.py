"""Numbers as people write them: decimal commas, thousands marks, currency and percent signs."""

import re

import polars as pl

from orthogon.errors import InputError

_SPACING = r"[ \u00a0\u202f'\u2019]"
_CURRENCY = r"[$€£¥₹]"
_NUMERAL = re.compile(
    r"(?i)[-+]?inf(inity)?|[-+\u2212($€£¥₹\s]*[\d.,\uff0d][\d.,\uff0e\s'\u2019]*([eE][-+]?\d+)?[-\s%$€£¥₹)]*"
)
STYLES = {
    ".": r"^[-+]?([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?([eE][-+]?\d+)?$",
    ",": r"^[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([eE][-+]?\d+)?$",
}


def looks_numeric(cell: str) -> bool:
    return len(cell) < 100 and _NUMERAL.fullmatch(cell) is not None


def are_lists(text: pl.Series) -> bool:
    """Whether cells such as 1,2 list codes that also stand alone, rather than hold a decimal comma.

    >>> are_lists(pl.Series(["1", "2", "1,2"] * 3)), are_lists(pl.Series(["1", "5", "1,5"] * 3))
    (True, False)
    """
    ways = text.drop_nulls().unique()
    if 2 * len(ways) > text.count() or not ways.str.contains(r"^\d{1,9}(,\d{1,9})*$").all():
        return False
    alone = set(ways)
    lists = [way.split(",") for way in alone if "," in way]
    are_halves = all(codes[1:] == ["5"] for codes in lists)
    return not are_halves and all(
        alone.issuperset(codes) and codes == sorted(set(codes), key=int) for codes in lists
    )


def readings_of(text: pl.Series) -> dict[str, pl.Series]:
    """The column as numbers, under each decimal mark that fits every cell.

    >>> {mark: read.item() for mark, read in readings_of(pl.Series(["1,250"])).items()}
    {'.': 1250, ',': 1.25}
    """
    percent = text.str.ends_with("%")
    bare = (
        text.str.normalize("NFKC")
        .str.replace_all(rf"\s*{_CURRENCY}\s*|\s*%$", "")
        .str.replace(r"^\((.*)\)$", "-${1}")
        .str.replace(r"^(.*\d)-$", "-${1}")
        .str.replace("\u2212", "-")
        .str.replace_all(rf"{_SPACING}(\d{{3}})\b", "${1}")
    )
    infinite = bare.str.contains(r"(?i)^[-+]?inf(inity)?$")
    styles = {}
    for mark, pattern in STYLES.items():
        if not (bare.str.contains(pattern) | infinite).all():
            continue
        digits = bare.str.replace_all("," if mark == "." else ".", "", literal=True)
        digits = digits.str.replace(",", ".", literal=True)
        for dtype in (pl.Int64, pl.Float64):
            numbers = digits.cast(dtype, strict=False)
            if numbers.null_count() == text.null_count():
                styles[mark] = _shares(numbers, percent) if percent.any() else numbers
                break
    return styles


def _shares(numbers: pl.Series, percent: pl.Series) -> pl.Series:
    hundredths = (numbers / 100).round_sig_figs(15)
    return hundredths.zip_with(percent.fill_null(False), numbers.cast(pl.Float64))


def settled(
    styles: dict[str, pl.Series],
    marks: set[str],
    separator: str | None,
    cells: pl.Series,
    where: str,
) -> pl.Series:
    """Settle 1,234 and 1.234 by the marks that the rest of the file uses."""
    if len(styles) == 1:
        return next(iter(styles.values()))
    if len(marks) == 1:
        return styles[next(iter(marks))]
    doubtful = cells.filter(styles["."] != styles[","])[0]
    if not marks and (separator == "," or (separator != ";" and "," not in doubtful)):
        return styles["."]
    raise InputError(
        f"In {where}, {doubtful!r} in column {cells.name!r} could have a decimal mark or a "
        "thousands mark. Save the numbers with a decimal point and no thousands mark."
    )

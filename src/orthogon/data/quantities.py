"""Rates, amounts and durations as people write them. Free of NumPy."""

import math
import re

from orthogon.errors import InputError
from orthogon.stats.estimate import Estimate
from orthogon.stats.scale import Scale

_WORST_HUMAN = 0.8
_SECONDS = {"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}


def parse_rate(written: object, option: str = "The rate") -> float:
    """A fraction from 0 to 1.

    >>> parse_rate("8%"), parse_rate("8,5%"), parse_rate(0.08)
    (0.08, 0.085, 0.08)
    """
    text = str(written).strip()
    is_percent = text.endswith("%")
    number = parse_number(text.removesuffix("%"), option, "8% or 0.08")
    if not is_percent and 1 < number <= 100:
        raise InputError(
            f"{option} is {text}, which is not a rate. Write {number:g}% or {number / 100:g}."
        )
    rate = round(number / 100, 14) if is_percent else number
    if not 0 <= rate <= 1:
        raise InputError(f"{option} is {text}, but a rate lies between 0% and 100%.")
    return rate


def parse_small_rate(written: object, option: str) -> float:
    """A rate for which 100% is so unlikely that a bare 1 was probably meant as 1%."""
    if str(written).strip() == "1":
        raise InputError(f"{option} is 1, which could mean 1% or 100%. Write 1%, 0.01 or 100%.")
    return parse_rate(written, option)


def parse_level(written: object, scale: Scale, option: str) -> float:
    """A value of a metric: a rate where the metric is one, else a number in its units."""
    if scale.is_rate:
        return (parse_rate if scale.higher_is_better else parse_small_rate)(written, option)
    level = parse_number(str(written), option, f"0.5, in the units of {scale.name}")
    if scale.loss(level) < 0:
        raise InputError(f"{option} is {level:g}, but a perfect {scale.name} is {scale.perfect:g}.")
    return level


def best_level(written: object, scale: Scale, option: str) -> Estimate | None:
    """The best of one or several levels: the team of experts, not the typical person."""
    if written is None:
        return None
    several = written if isinstance(written, list | tuple) else [written]
    levels = [parse_level(level, scale, option) for level in several]
    if scale.is_rate and any(scale.loss(level) > _WORST_HUMAN for level in levels):
        raise InputError(
            f"{option} is read as {scale.name}, so it says that people are nearly always wrong. "
            f"Give it as {scale.name}, or name its metric with --metric."
        )
    return Estimate.exact(min(levels, key=scale.loss)) if levels else None


def parse_gain(written: object, scale: Scale, option: str = "--min-gain") -> float | None:
    """A difference in a metric: points where it is a rate, else a number in its units."""
    if written is None:
        return None
    if scale.is_rate:
        return parse_small_rate(written, option)
    return abs(parse_number(str(written), option, f"0.5, in the units of {scale.name}"))


def parse_duration(written: object, option: str = "--budget") -> float:
    """Seconds.

    >>> parse_duration("20s"), parse_duration("1.5 min"), parse_duration(0)
    (20.0, 90.0, 0.0)
    """
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)", str(written).strip().lower())
    if not match or match[2] not in _SECONDS:
        raise InputError(f"{option} is {written!r}, which is not a duration. Write 20s, 5m or 1h.")
    return float(match[1]) * _SECONDS[match[2]]


def parse_number(text: str, option: str, example: str = "0.5") -> float:
    """A finite number, with a decimal point or comma."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text.strip()):
        spellings = f"{text.replace(',', '')} or {text.replace(',', '.')}"
        raise InputError(f"{option} is {text}, which could mean {spellings}. Write one of those.")
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{option} is {text!r}, which is not a number. Write it like {example}.")
    return number

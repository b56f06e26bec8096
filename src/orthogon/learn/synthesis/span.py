"""A setting that is drawn anew for each row."""

from dataclasses import dataclass, fields
from math import isfinite
from typing import Any

from numpy.random import Generator

from orthogon.errors import InputError

type Written = str | float | tuple[float, float] | None


@dataclass(frozen=True)
class Span:
    low: float
    high: float

    @classmethod
    def parse(cls, written: Written, option: str, limits: tuple[float, float]) -> Span:
        """Read LOW:HIGH, one number, or a pair.

        >>> Span.parse("-5:20", "--snr", (-60, 100)), Span.parse("10%", "--missing", (0, 1))
        (Span(low=-5.0, high=20.0), Span(low=0.1, high=0.1))
        """
        words = ":".join(map(str, written)) if isinstance(written, tuple | list) else str(written)
        try:
            ends = [float(end.strip().replace("%", "e-2")) for end in words.split(":")]
        except ValueError:
            ends = []
        is_read = len(ends) in (1, 2) and all(map(isfinite, ends))
        if not is_read or not limits[0] <= ends[0] <= ends[-1] <= limits[1]:
            raise InputError(
                f"{option} is {written!r}. Give a number or LOW:HIGH, "
                f"from {limits[0]:g} to {limits[1]:g}."
            )
        return cls(ends[0], ends[-1])

    @classmethod
    def around(cls, value: float, reach: float) -> Span:
        return cls(round(float(value - reach), 3), round(float(value + reach), 3))

    def __str__(self) -> str:
        return f"{self.low:g}" if self.low == self.high else f"{self.low:g}:{self.high:g}"

    def draw(self, rng: Generator) -> float:
        return float(rng.uniform(self.low, self.high))


def spans_of(change: Any) -> dict[str, Span]:
    """The settings of a change that are switched on."""
    values = {field.name: getattr(change, field.name) for field in fields(change)}
    return {name: value for name, value in values.items() if isinstance(value, Span)}


def drawn(change: Any, rng: Generator) -> dict[str, Any]:
    return {name: span.draw(rng) for name, span in spans_of(change).items()}

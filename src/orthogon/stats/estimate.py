"""A number with its 95% interval. Free of NumPy, so that `gaps` starts at once."""

from dataclasses import dataclass
from math import hypot

Z95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A value, its 95% interval, and the rows behind it (0 for a number taken on trust)."""

    value: float
    low: float
    high: float
    n: int

    @classmethod
    def exact(cls, value: float) -> Estimate:
        """A number that came without a sample size, and so without an interval."""
        return cls(value, value, value, 0)

    @property
    def standard_error(self) -> float:
        return (self.high - self.low) / (2 * Z95)

    def scaled(self, factor: float) -> Estimate:
        low, high = sorted((self.low * factor, self.high * factor))
        return Estimate(self.value * factor + 0.0, low + 0.0, high + 0.0, self.n)

    def shifted(self, offset: float) -> Estimate:
        return Estimate(self.value + offset, self.low + offset, self.high + offset, self.n)

    def minus(self, other: Estimate) -> Estimate:
        """The difference of two estimates made on different rows.

        Each side's own interval is carried over (MOVER; Newcombe's interval for two rates), so
        a skewed one stays skewed.

        >>> Estimate(10.0, 7.0, 13.0, 50).minus(Estimate(4.0, 0.0, 8.0, 80))
        Estimate(value=6.0, low=1.0, high=11.0, n=50)
        """
        value = self.value - other.value
        return Estimate(
            value,
            value - hypot(self.value - self.low, other.high - other.value),
            value + hypot(self.high - self.value, other.value - other.low),
            min((n for n in (self.n, other.n) if n), default=0),
        )

"""The level, noise and trend of a loss curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orthogon.data.logs import Curve, Log
from orthogon.stats.outcomes import Array
from orthogon.stats.words import number

_SAMPLED_POINTS, _MOST_POINTS = 15, 2000
_FEWEST_FOR_TREND, _FEWEST_TO_SETTLE, _FEWEST_FOR_NOISE = 3, 5, 8
_ALMOST_ZERO = 1e-30
_LEAST_CHANGE = 0.015


@dataclass(frozen=True, eq=False)
class Shape:
    """A curve whose values are all above zero, by `lift` if need be, so that ratios mean something.

    >>> falling = Shape("Training", "epoch", np.arange(3), np.array([0.9, 0.7, 0.6]))
    >>> falling.is_falling, falling.at(-1)
    (True, '0.6 (epoch 2)')
    """

    side: str
    unit: str
    x: Array
    y: Array
    lift: float = 0.0
    is_sampled: bool = False

    def __len__(self) -> int:
        return len(self.y)

    def at(self, index: int) -> str:
        """A point as the log has it, for a message."""
        value = 0.0 if self.y[index] == _ALMOST_ZERO else self.y[index] - self.lift
        return f"{number(value)} ({self.unit} {number(self.x[index])})"

    @property
    def can_settle(self) -> bool:
        """Whether there are values enough to call the curve level, slow or unsteady."""
        return len(self) >= _FEWEST_TO_SETTLE

    def near(self, position: float) -> float:
        return float(np.interp(position, self.x, self.smooth))

    def after(self, position: float) -> float:
        """The next value's level. A running mean lags, so it shows the weights of `position`."""
        following = int(np.searchsorted(self.x, position, "right"))
        return float(self.smooth[min(following, len(self) - 1)])

    @cached_property
    def smooth(self) -> Array:
        """A running median, which leaves a steady rise or fall as it is."""
        reach = min(len(self) // 16 + (len(self) >= _FEWEST_FOR_NOISE), 50)
        padded = np.pad(self.y, reach, mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1)
        return np.asarray(np.median(windows, axis=1))

    @property
    def end(self) -> float:
        """The level of the last few values."""
        few = 1 if len(self) < _FEWEST_FOR_NOISE else max(3, len(self) // 10)
        return float(np.median(self.y[-few:]))

    @cached_property
    def noise(self) -> float:
        """The scatter of one value about the trend, from second differences past the first bend."""
        if len(self) < _FEWEST_FOR_NOISE:
            return 0.0
        bends = np.diff(self.y[len(self) // 4 :], 2)
        return float(np.median(np.abs(bends)) / (0.6745 * np.sqrt(6)))

    @property
    def window(self) -> int:
        """How many values at the end show the present trend."""
        return max(3, len(self) // 3)

    @property
    def least_change(self) -> float:
        """The smallest move worth naming. Near zero loss, that is a share of where it began."""
        return _LEAST_CHANGE * (self.end + 0.1 * float(self.y[len(self) // 10 + 1]))

    @property
    def is_falling(self) -> bool:
        if len(self) < _FEWEST_FOR_NOISE:
            # Too short to measure noise: the last gain must beat every setback so far.
            gains = -np.diff(self.y)
            unbent = gains.min() > 0 and gains[-1] > gains.max() / 2
            needed = max(-float(gains.min()), self.least_change / (10 if unbent else 2))
            return float(self.y[:-1].min() - self.y[-1]) > needed
        steps = np.linspace(-0.5, 0.5, self.window)
        fall = -(steps @ self.y[-self.window :]) / (steps @ steps)
        is_lowest = self.smooth[-2:].min() <= self.smooth.min() + 2 * self.noise
        by_chance = 2.5 * self.noise / np.sqrt(steps @ steps)
        return bool(is_lowest and fall > self.least_change and fall > by_chance)

    @property
    def has_risen(self) -> bool:
        """Whether the end is above the lowest stretch by more than noise would put it."""
        if len(self) < _FEWEST_FOR_NOISE:
            # One bad epoch proves little, unless it is very bad.
            needed = 2 if self.y.argmin() < len(self) - 2 else 8
            return bool(self.end - self.y.min() > needed * self.least_change)
        if self.end - self.smooth[:-1].min() > max(2 * self.least_change, 3 * self.noise):
            return True
        # A long stretch has less noise than the last few values, so a smaller rise shows in it.
        level = min(float(np.median(self.y[-self.window :])), self.end + self.noise)
        rise = level - self.smooth[: -self.window].min()
        is_long = self.window >= _FEWEST_FOR_NOISE
        return bool(is_long and rise > max(2 * self.least_change, 2.5 * self.noise))


def shapes(log: Log) -> tuple[Shape | None, Shape | None]:
    """The shapes of training and validation loss on one scale, where each is long enough."""
    values = np.concatenate([curve.y for curve in (log.train, log.validation) if curve])
    # A negative loss has no natural zero, so one is set a little below the lowest value.
    lift = (np.ptp(values) / 4 or 1.0) - values.min() if values.min() < 0 else 0.0

    def shape(side: str, curve: Curve | None) -> Shape | None:
        if curve is None or len(curve) < _FEWEST_FOR_TREND:
            return None
        is_batches = curve.is_sampled and side == "Training"
        curve = curve.binned(_SAMPLED_POINTS if is_batches else _MOST_POINTS)
        y = np.maximum(curve.y + lift, _ALMOST_ZERO)
        return Shape(side, log.unit, curve.x, y, lift, curve.is_sampled)

    return shape("Training", log.train), shape("Validation", log.validation)


def as_logged(position: float) -> float:
    """An epoch or step, whole if it can be."""
    return int(position) if position % 1 == 0 else float(position)

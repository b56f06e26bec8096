"""One rule for each verdict on a training run. Each gives its evidence, or None."""

import numpy as np

from orthogon.analysis.curves.shape import Shape, as_logged
from orthogon.analysis.finding import Finding
from orthogon.data.logs import Curve
from orthogon.stats.words import percent

# Mean rise for each move, as a share of the loss. Losses of a few batches jump by chance.
_BOUNCE, _SAMPLED_BOUNCE = 0.012, 0.05
# A level run underfits if it kept this share of its first loss, with no more gap than that.
_LOSS_KEPT, _SMALL_GAP = 0.55, 1.17
_UNMOVED = 0.99
_FITS_WELL = 0.9
_BLOWN_UP = 25


def diverged(train: Shape) -> Finding | None:
    """The loss shot up past where it began, and did not get back to where it had been."""
    lowest = np.minimum.accumulate(train.y)
    blown = (train.y > 2 * lowest) & (train.y > train.y[0]) & (train.end > 1.25 * lowest)
    if not blown.any() or train.end < 0.25 * train.y[0]:
        return None
    first = int(blown.argmax())
    before, peak = int(train.y[:first].argmin()), first + int(train.y[first:].argmax())
    return Finding(
        "diverged",
        f"Training loss shot up from {train.at(before)} to {train.at(peak)}, and did not recover.",
        details={"since": as_logged(train.x[first])},
    )


def rate_too_high(train: Shape) -> Finding | None:
    """Means over whole epochs fall smoothly, unless the steps overshoot."""
    if not train.can_settle:
        return None
    evidence = _bouncing(train) or (None if train.is_sampled else _thrown_off(train))
    return Finding("rate-too-high", evidence) if evidence else None


def _bouncing(train: Shape) -> str | None:
    y, rises = train.y, np.diff(train.y).clip(min=0)
    # Against the early loss too, so that the flutter of a loss near zero counts for little.
    bounce = np.mean(rises / (y[1:] + y[1]))
    # After a first epoch that blew up, the early loss is no yardstick.
    overshot = y[0] > 10 * y[1] and np.mean(rises / y[1:]) > 2 * _BOUNCE
    bounces = bounce > _SAMPLED_BOUNCE if train.is_sampled else bounce > _BOUNCE
    if np.count_nonzero(rises) > 1 and (bounces or overshot):
        return (
            f"Training loss bounces: it rose in {np.count_nonzero(rises)} of {len(rises)} moves, "
            f"most steeply to {train.at(int((rises / y[:-1]).argmax()) + 1)}."
        )
    return None


def _thrown_off(train: Shape) -> str | None:
    y = train.y
    if y[0] > _BLOWN_UP * y[1]:
        return (
            f"Training loss was {train.at(0)}, then {train.at(1)}: the first steps blew it up, "
            "unless the inputs or targets need scaling."
        )
    stuck = y[0] > 1.4 * y[1] and train.end > 0.97 * y[1] and (np.diff(y) > 0).any()
    if stuck or train.end > 1.03 * y[0] + 3 * train.noise:
        return f"Training loss ends at {train.at(-1)}, no better than {train.at(int(stuck))}."
    climb = train.smooth / np.minimum.accumulate(train.smooth) * (train.smooth > y[0])
    if climb.max() > 1.1:
        return f"Training loss climbed past where it began, to {train.at(int(climb.argmax()))}."
    return None


def rate_too_low(train: Shape, rate: Curve | None) -> Finding | None:
    """The loss creeps down a line that has hardly begun to bend."""
    if not train.can_settle:
        return None
    # Progress is measured in learning rate spent, or a decay would pass for a plateau.
    spent = np.cumsum(np.interp(train.x, rate.x, rate.y) if rate else np.ones(len(train)))
    quarters = np.linspace(spent[0], spent[-1], 5)
    start, _, middle, near_end, end = np.interp(quarters, spent, train.smooth)
    early, late, fall = start - middle, middle - end, 1 - end / start
    epochs = min(train.x[-1] - train.x[0], len(train))
    creeps = late > 0.35 * early and fall < min(0.33, 0.01 * epochs)
    is_straight = late > 0.7 * early and fall < 0.5 and epochs >= 10
    goes_on = near_end - end > 0.15 * late - train.noise and start - end > 5 * train.noise
    if (creeps or is_straight) and early > 0 and goes_on:
        return Finding(
            "rate-too-low",
            f"Training loss fell only {percent(fall)}, from {train.at(0)} to {train.at(-1)}, "
            "and has hardly begun to level off.",
        )
    return None


def overfitting(train: Shape | None, held: Shape) -> Finding | None:
    """Training loss went on falling while validation loss rose, or stood still far above it."""
    best = int(held.y.argmin())
    if held.has_risen and (train is None or train.end < 0.98 * train.after(held.x[best])):
        return Finding(
            "overfitting",
            f"Validation loss rose from {held.at(best)} to {held.at(-1)}"
            + (", while training loss kept falling." if train else "."),
            details={"since": as_logged(held.x[best]), "rose": True},
        )
    flat = int(np.argmax(held.smooth <= 1.03 * held.smooth.min()))
    has_stalled = len(held) - flat >= max(5, 0.3 * len(held))
    if train and has_stalled and train.end < min(0.7 * train.near(held.x[flat]), 0.5 * held.end):
        return Finding(
            "overfitting",
            f"Validation loss stalled at {held.at(flat)}, while training loss went on down "
            f"to {train.at(-1)}.",
            details={"since": as_logged(held.x[flat]), "rose": False},
        )
    return None


def still_improving(curve: Shape) -> Finding | None:
    if not curve.is_falling:
        return None
    stretch = f"from {curve.at(-curve.window)} to {curve.at(-1)}"
    return Finding("still-improving", f"{curve.side} loss is still falling: {stretch}.")


def underfitting(train: Shape, held: Shape, accuracy: Curve | None) -> Finding | None:
    """The run levelled off near where it began, with nothing gained on the training rows alone."""
    if accuracy and accuracy.y[-1] >= _FITS_WELL:
        return None
    if train.end > _LOSS_KEPT * train.y[0] and held.end < _SMALL_GAP * train.end:
        return Finding(
            "underfitting",
            f"Training loss only went from {train.at(0)} to {train.at(-1)}, and validation loss "
            f"has levelled off at {held.at(-1)}.",
            details={"moved": bool(train.end < _UNMOVED * train.y[0])},
        )
    return None


def converged(train: Shape | None, held: Shape) -> Finding:
    return Finding(
        "converged",
        f"Validation loss has levelled off, and ends at {held.at(-1)}.",
        details={"has_gap": held.end >= _SMALL_GAP * train.end} if train else {},
    )

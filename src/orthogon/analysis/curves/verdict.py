"""The verdict on a training run, from its log alone.

Logged training loss is a running mean taken with dropout on, so it is never read as train error,
and a validation loss below it is no sign of a leak.
"""

from dataclasses import dataclass, field

import numpy as np

from orthogon.analysis.curves import rules
from orthogon.analysis.curves.shape import Shape, as_logged, shapes
from orthogon.analysis.finding import Finding
from orthogon.data.logs import Log

_SHORT = {"is_short": True}


@dataclass(frozen=True)
class Run:
    """A run's verdict, with a finding that gives the evidence for each entry."""

    log: str
    verdict: list[str]
    best_epoch: float | None
    best_step: float | None
    best_loss: float | None
    findings: list[Finding]
    notes: list[str]
    curves: Log = field(metadata={"json": "omit"})


def judge_run(log: Log) -> Run:
    """Name what went wrong, and find the lowest validation loss.

    >>> from orthogon.data.logs import read_logs
    >>> (log,) = read_logs({"loss": [0.9, 0.7, 0.6], "val_loss": [0.7, 0.6, 0.55]})
    >>> judge_run(log).verdict
    ['still-improving']
    """
    findings = _gave_out(log) or _from_shapes(log)
    epoch = step = loss = None
    if log.validation and np.isfinite(log.validation.y).any():
        best = np.nanargmin(log.validation.y)
        at, loss = as_logged(log.validation.x[best]), float(log.validation.y[best])
        epoch, step = (at, None) if log.unit == "epoch" else (None, at)
        if log.epochs:
            epoch = as_logged(np.interp(at, log.epochs.x, log.epochs.y))
    verdict = [finding.code for finding in findings]
    return Run(log.name, verdict, epoch, step, loss, findings, log.notes, log)


def _gave_out(log: Log) -> list[Finding]:
    for curve in filter(None, (log.train, log.validation)):
        if np.isnan(curve.y[-1]):
            since = as_logged(curve.x[-1])
            message = f"From {log.unit} {since:,}, {curve.name!r} is NaN, infinite or blank."
            return [Finding("diverged", message, details={"since": since})]
    return []


def _from_shapes(log: Log) -> list[Finding]:
    """Faults of the optimizer come first, since they hide what the model could do."""
    train, held = shapes(log)
    if train is None and held is None:
        return [Finding("cannot-tell", "The log is too short to show a trend.", details=_SHORT)]
    too_high = rules.rate_too_high(train) if train else None
    if train and (diverged := rules.diverged(train)):
        return _found(diverged, too_high)
    if findings := _found(too_high, rules.overfitting(train, held) if held else None):
        return findings
    if train and (too_low := rules.rate_too_low(train, log.learning_rate)):
        return _found(too_low, rules.still_improving(held or train))
    if held:
        return [rules.still_improving(held) or _without_trend(train, held, log)]
    if log.validation:
        unknown = Finding("cannot-tell", "There are too few validation losses.", details=_SHORT)
    else:
        unknown = Finding("cannot-tell", "No validation loss is logged to show overfitting.")
    return _found(unknown, rules.still_improving(train) if train else None)


def _without_trend(train: Shape | None, held: Shape, log: Log) -> Finding:
    """Validation loss is going nowhere: is that a good place, a poor one, or noise?"""
    if not held.can_settle:
        message = f"The {len(held)} validation losses are too few to show a trend."
        return Finding("cannot-tell", message, details=_SHORT)
    erratic = Finding("cannot-tell", "Validation loss moves too erratically to show a trend.")
    if held.noise > 0.15 * held.end + 0.02 * held.y[1]:
        return erratic
    if train and (underfitting := rules.underfitting(train, held, log.accuracies.get("train"))):
        return underfitting
    return erratic if held.has_risen else rules.converged(train, held)


def _found(*findings: Finding | None) -> list[Finding]:
    return [finding for finding in findings if finding]

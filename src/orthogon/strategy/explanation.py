"""The sentences that a verdict needs beyond its codes."""

from dataclasses import replace

import numpy as np

from orthogon.analysis.audit import Audit
from orthogon.analysis.ladder import Reading
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Predictions
from orthogon.stats.words import percent
from orthogon.strategy.actions import ACTIONS
from orthogon.strategy.advice import Advice
from orthogon.strategy.counsel import Counsel
from orthogon.strategy.problem import Terms
from orthogon.strategy.subject import Subject

_LITTLE = 0.5
_RARE, _SKILL = 0.1, 0.8


def explanation(
    verdict: list[str],
    advice: list[Advice],
    reading: Reading,
    tried: Counsel,
    audited: Audit,
    subject: Subject,
) -> str | None:
    """The sentence that the verdict needs where the advice does not simply follow from it."""
    if audited.is_broken:
        return audited.findings[0].message
    if not subject.ladder.dev:
        return _why_no_dev(subject)
    largest = reading.counted[0].replace("-", " ") if reading.counted else None
    if tried.at_floor:
        return (
            largest and f"The ladder still shows {largest}, but nothing that was tried closes it."
        )
    first = advice[0]
    if verdict[0] == "cannot-tell":
        basis = " The advice rests on trials, not on the gaps." if first.gain else ""
        shift = "Dev has other class shares than train. " * (first.action == "correct-prior")
        return f"{shift}{reading.cannot_tell}{basis}"
    gap = reading.gaps.known()[verdict[0]]
    if first.gain and first.evidence != "rule" and first.gain.high < _LITTLE * gap.low:
        return "A gap is not a gain: no step that was tried wins back much of it."
    if ACTIONS[first.action].aims_at == verdict[0]:
        is_larger = first.expected > gap.high
        return (
            "It gains more than the gap, so it mends some other error too." if is_larger else None
        )
    if verdict[0] in ("dev-overfit", "wrong-target"):
        return f"The largest gap is {largest}: only a better dev set closes it."
    if not first.gain:
        return f"The largest gap is {largest}, but no remedy was shown to close it."
    return f"The largest gap is {largest}, but this step gains most for its effort."


def _why_no_dev(subject: Subject) -> str:
    if subject.outcomes(subject.dev):
        return "The metric is undefined on dev. It needs each class, with weights above 0."
    if subject.whole.predictions is not None:
        return "No dev row has a prediction. If you choose models by their test score, call it dev."
    if subject.lab:
        return "The model did not finish training within the budget. Raise --budget."
    return "There are no predictions, and --budget 0 trains nothing."


def no_skill(subject: Subject, metric: Metric) -> str | None:
    """A low error can hide that the model has learned nothing, as with a rare class."""
    dev = subject.outcomes(subject.dev)
    if not dev or not np.ptp(dev.truth):
        return None
    if not metric.needs_probabilities and not np.ptp(dev.predictions.values):
        return "The model gives the same answer for every dev row."
    if dev.n_classes:
        shares = np.bincount(dev.truth, dev.weights, dev.n_classes)
        answer = repr(subject.dataset.classes[int(shares.argmax())])
        chances = np.broadcast_to(shares / (shares.sum() or 1), (len(dev), dev.n_classes))
        guess = Predictions(np.full(len(dev), shares.argmax()), chances)
    else:
        answer, guess = "the mean", Predictions(np.full(len(dev), dev.truth.mean()))
    model, constant = (metric.value(each) for each in (dev, replace(dev, predictions=guess)))
    is_no_better = metric.scale.loss(model) >= metric.scale.loss(constant)
    return (
        f"On dev the model does no better than always answering {answer}." if is_no_better else None
    )


def blind_metric(subject: Subject, metric: Metric, terms: Terms) -> list[Advice]:
    """Where one class is nearly all of dev, plain error hardly sees what a model does."""
    dev = subject.outcomes(subject.dev)
    if not dev or metric.scale.name not in ("error", "accuracy"):
        return []
    shares = np.bincount(dev.truth, dev.weights)
    others = 1 - shares.max() / (shares.sum() or 1)
    if not 0 < others <= _RARE or metric.scale.loss(metric.value(dev)) < _SKILL * others:
        return []
    why = (
        f"Always answering {subject.dataset.classes[int(shares.argmax())]!r} is wrong for only "
        f"{percent(others)} of dev. If the rare rows matter, optimize a metric that sees them."
    )
    how = replace(terms, goal="").command("diagnose", "--metric f1")
    return [Advice.of("change-metric", why, how=how)]

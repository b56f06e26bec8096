"""Whether synthesis uses so little noise that a model would learn that noise by heart."""

from dataclasses import dataclass, replace

import numpy as np

from orthogon.analysis.finding import Finding
from orthogon.data.dataset import Dataset
from orthogon.data.splitting import hold_out, nested_order
from orthogon.learn.builtin import Builtin
from orthogon.learn.synthesis.noise import Noise
from orthogon.learn.synthesis.rows import changed
from orthogon.learn.synthesis.sounds import SoundChange
from orthogon.stats.estimate import Estimate
from orthogon.stats.metrics import default_metric
from orthogon.stats.paired import gain
from orthogon.stats.words import count, level, number

FEWEST_CLIPS = 200

_MOST_CLIPS = 1600
_MOST_REUSE, _FEWEST_RECORDINGS = 10, 3


@dataclass(frozen=True)
class NoiseCheck:
    """A linear model trained on the mix, scored on new clips in noise it heard and never heard.

    `flattery` is how much more the mix gains on the first than on the second, each against a
    model trained without noise, which allows for one noise being harder than the other.
    """

    metric: str
    heard: Estimate
    unheard: Estimate
    flattery: Estimate


def check_noise(rows: Dataset, change: SoundChange, seed: int) -> NoiseCheck | None:
    """Unheard noise is the recordings that were held out, or else generated."""
    some = np.sort(nested_order(rows, np.arange(len(rows)), seed)[:_MOST_CLIPS])
    train, held = (rows.take(part) for part in hold_out(rows, some, 0.25, seed))
    if len(np.unique(train.truth)) < 2 or not change.noise:
        return None
    metric, everything = default_metric(len(rows.classes)), np.arange(len(held))
    models = [Builtin("linear").fit(each, seed) for each in (train, changed(train, change, seed))]
    scores, gains = [], []
    for noise in (change.noise, change.noise.unheard()):
        noisy = changed(held, replace(change, noise=noise), seed + 1)
        clean, mixed = (held.outcomes(everything, model.predict(noisy)) for model in models)
        scores.append(metric.estimate(mixed))
        gains.append(gain(metric, clean, mixed))
    if not (scores[0] and scores[1] and gains[0] and gains[1]):
        return None
    return NoiseCheck(metric.scale.name, scores[0], scores[1], gains[0].minus(gains[1]))


def noise_findings(noise: Noise, reuse: float, check: NoiseCheck | None) -> list[Finding]:
    """Too much reuse is reported whether or not a linear model was able to exploit it.

    >>> noise_findings(Noise(("car.wav",), (1800.0,)), 100 * 3600 / 1800, None)[0].message[:44]
    'Each second of noise is used 200 times, from'
    """
    findings = []
    if reuse > _MOST_REUSE or (len(noise.paths) < _FEWEST_RECORDINGS and reuse > 1):
        message = (
            f"Each second of noise is used {number(reuse)} times, from "
            f"{count(len(noise.paths), 'recording')}. A model can memorize so little noise, and "
            "then fail on any other. Record more, and of more kinds."
        )
        findings.append(Finding("noise-reuse", message, [], {"reuse": reuse}))
    if check and check.flattery.low > 0 and check.unheard.value > check.heard.high:
        scale = default_metric(int(check.metric == "error")).scale
        message = (
            f"A model trained on this mix learned its noise: {check.metric} is "
            f"{level(check.heard, scale)} in that noise, and {level(check.unheard, scale)} in "
            "noise that it never heard. Never make dev or test from the same recordings."
        )
        findings.append(Finding("memorized-noise", message))
    return findings

"""Comparing the two sides on inputs that both have, after DISDE (Cai et al. 2023)."""

from dataclasses import dataclass

import numpy as np

from orthogon.analysis.mismatch.bins import Binned, additive
from orthogon.analysis.mismatch.content import content_scores
from orthogon.analysis.mismatch.prior import Prior
from orthogon.analysis.mismatch.sides import Level, Sides, shares_of
from orthogon.stats.outcomes import Array

_LEAST_OVERLAP, _LEAST_TO_FORECAST = 0.15, 0.35
_FEWEST_SHARED = 15
_RIDGE = 1e-4
# Standard errors. Each fold is scored by the other, which makes chance differences wider.
_NEW = 4.0


@dataclass(frozen=True, eq=False)
class Overlap:
    """Each row's chance of being a target row, and the summaries of its inputs that say so.

    `new_content` has the scores of the text, image and audio columns that surely differ. One score
    cannot match such rows fully, and the loss that it leaves unmatched would pass for relation.
    """

    sides: Sides
    prior: Prior
    summaries: Array
    chances: Array
    new_content: dict[str, Array]

    @classmethod
    def of(cls, sides: Sides, prior: Prior, relevant: list[Binned]) -> Overlap:
        """Expected loss is among the summaries, so the weights balance it exactly."""
        weights = prior.source + prior.target
        scored = weights if sides.is_labelled else prior.source
        hard = additive(sides.answers + relevant, sides.within(sides.losses), scored, sides.folds)
        side = additive(relevant, sides.is_target.astype(float), weights, sides.folds).sum(axis=0)
        content = content_scores(sides, prior.source)
        scores = np.column_stack([hard.sum(axis=0), side, *content.values()])
        scores = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-300)
        summaries = np.column_stack([np.ones(len(scores)), scores])
        new = {n: each for n, each in content.items() if sides.contrast(each, prior.source) > _NEW}
        return cls(sides, prior, summaries, _logistic(summaries, sides.is_target, weights), new)

    @property
    def weights(self) -> tuple[Array, Array]:
        """For the source and the target: highest on rows that could belong to the other."""
        return self.prior.source * self.chances, self.prior.target * (1 - self.chances)

    @property
    def share(self) -> float:
        return min(1.0, float(sum(side.sum() for side in self.weights)))

    @property
    def is_enough(self) -> bool:
        rows = min(side.sum() ** 2 / (side @ side + 1e-300) for side in self.weights)
        return bool(self.share >= _LEAST_OVERLAP and rows >= _FEWEST_SHARED)

    def relation(self) -> Level:
        """How much worse the target does than the source on like inputs."""
        source, target = map(shares_of, self.weights)
        raw = self.sides.level(target) - self.sides.level(source)
        signed = target - source
        return Level(raw.value, raw.effects - signed * self._foretold(raw.effects, signed))

    def forecast(self) -> Level | None:
        """The gap if labels follow the inputs as they did in the source."""
        if self.new_content or not self.is_enough or self.share < _LEAST_TO_FORECAST:
            return None
        source = shares_of(self.prior.source * self.chances / (1 - self.chances))
        level = self.sides.level(source)
        foretold = self._foretold(level.effects, source)
        moved = self.prior.target * (foretold - foretold @ self.prior.target) - source * foretold
        return level + Level(0.0, moved) - self.sides.level(self.prior.source)

    def _foretold(self, effects: Array, weights: Array) -> Array:
        """What the summaries say of each row's loss. Balancing them removes that much luck."""
        gram = (self.summaries.T * abs(weights)) @ self.summaries
        slopes = np.linalg.lstsq(gram, self.summaries.T @ (effects * np.sign(weights)))[0]
        return np.asarray(self.summaries @ slopes)


def _logistic(inputs: Array, labels: Array, weights: Array) -> Array:
    """Fitted chances, by Newton's method: for so few inputs, quicker than importing a library."""
    slopes, chances = np.zeros(inputs.shape[1]), np.full(len(inputs), 0.5)
    for _ in range(25):
        curvature = (inputs.T * (weights * chances * (1 - chances))) @ inputs
        pull = inputs.T @ (weights * (labels - chances)) - _RIDGE * slopes
        step = np.linalg.solve(curvature + _RIDGE * np.eye(len(slopes)), pull)
        slopes += step / max(1.0, abs(step).max() / 2)
        chances = 1 / (1 + np.exp(-(inputs @ slopes).clip(-20, 20)))
        if abs(step).max() < 1e-5:
            break
    return chances

"""Advice, its order, and the verdict that goes with it. Free of NumPy."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from typing import Literal

from orthogon.analysis.finding import Skipped
from orthogon.analysis.ladder import Context, Gaps, Ladder, Reading
from orthogon.stats.estimate import Estimate
from orthogon.stats.scale import Scale
from orthogon.stats.words import difference
from orthogon.strategy.actions import ACTIONS, EFFORTS, Effort

type Evidence = Literal["rule", "forecast", "measured"]


@dataclass(frozen=True)
class Advice:
    """One step, what it would gain on dev, and what that claim rests on."""

    action: str
    gain: Estimate | None
    effort: Effort
    evidence: Evidence
    why: str
    how: str

    @classmethod
    def of(
        cls,
        action: str,
        why: str,
        gain: Estimate | None = None,
        evidence: Evidence = "rule",
        how: str = "",
    ) -> Advice:
        """Advice with the effort, and unless given the `how`, from the table of actions."""
        return cls(action, gain, ACTIONS[action].effort, evidence, why, how or ACTIONS[action].how)

    @property
    def expected(self) -> float:
        return self.gain.value if self.gain else 0.0


def least_gain(given: float | None, dev: Estimate | None, scale: Scale) -> float:
    """The least gain worth working for: by default a share of dev's error, up to half a point."""
    if given is not None:
        return given
    loss = scale.loss(dev.value) if dev else 0.0
    return min(0.005, 0.05 * loss) if scale.is_rate else 0.02 * loss


def ranked(remedies: Iterable[Advice], min_gain: float) -> list[Advice]:
    """By gain; among gains within `min_gain` of the best, the least effort first."""
    left = sorted(remedies, key=lambda advice: -round(advice.expected, 12))
    order = []
    while left:
        close = [advice for advice in left if left[0].expected - advice.expected <= min_gain]
        order.append(min(close, key=lambda advice: EFFORTS.index(advice.effort)))
        left.remove(order[-1])
    return order


def by_rule(ladder: Ladder, reading: Reading, scale: Scale, min_gain: float = 0.0) -> list[Advice]:
    """The textbook's remedies for each gap that counts. A gap is a ceiling on what they gain.

    While a larger gap may be hidden the rule advises nothing: the measurement comes first.
    """
    remedies = []
    room = inf
    if ladder.dev and ladder.floor and reading.has_human_floor:
        # A model that is past the floor on dev has shown that it is no limit.
        above = scale.loss(ladder.dev.value) - scale.loss(ladder.floor.value)
        room = above if above > 0 else scale.loss(ladder.dev.value)
    for code in [] if reading.cannot_tell else reading.counted:
        gap = reading.gaps.known()[code]
        why = (
            f"It aims at {code.replace('-', ' ')}, which costs {difference(gap, scale)}. "
            "It could gain no more than that, and it was not tried."
        )
        ceiling = Estimate(min(gap.value, room), 0.0, min(gap.high, room), gap.n)
        remedies += [
            Advice.of(name, f"{why} {action.side_effect}".strip(), ceiling)
            for name, action in ACTIONS.items()
            if action.textbook and action.aims_at == code and ceiling.value >= min_gain
        ]
    return remedies


def on_measurement(ladder: Ladder, reading: Reading, context: Context) -> list[Advice]:
    """The measurements that would settle what the ladder leaves open."""
    reasons = {skipped.check: skipped.reason for skipped in reading.skipped}
    if not ladder.dev:
        return [Advice.of("score-dev", "Every step is judged by what it gains on dev.")]
    steps = []
    if "dev-overfit" in reading.counted:
        why = "Test is worse than dev: dev has been used for so many choices that it flatters them."
        steps.append(Advice.of("bigger-dev-set", why))
    if "wrong-target" in reading.counted:
        why = "Real use is worse than dev and test, so they do not stand for it."
        steps.append(Advice.of("change-dev-set", why))
    if not ladder.train:
        steps.append(Advice.of("score-train", reasons["variance"]))
    elif context.differ and not ladder.train_dev:
        steps.append(Advice.of("add-train-dev", reasons["train_dev"]))
    if context.floor_is_bound:
        why = "The floor is only the best that these learners reached; people may do better."
        steps.append(Advice.of("measure-human-level", why))
    elif not ladder.floor:
        steps.append(Advice.of("measure-human-level", "Avoidable bias needs a floor."))
    elif ladder.train and not reading.gaps.avoidable_bias:
        why = f"{reasons['avoidable_bias']} A team of experts may set a lower floor."
        steps.append(Advice.of("measure-human-level", why))
    return steps


def or_else(advice: list[Advice], reading: Reading) -> list[Advice]:
    """The advice, or the step that remains when there is none."""
    if advice:
        return advice
    if reading.cannot_tell and any(gap.high > 0 for gap in reading.gaps.known().values()):
        return [Advice.of("bigger-dev-set", "With these rows, each gap could be noise.")]
    return [Advice.of("better-inputs", "No gap is left that a change to the model would close.")]


def verdict_of(reading: Reading, *, broken: bool = False, at_floor: bool = False) -> list[str]:
    flags = {"broken-split": broken, "at-floor": at_floor, "cannot-tell": reading.cannot_tell}
    return [code for code, holds in flags.items() if holds] + reading.counted


@dataclass(frozen=True)
class Judgement:
    """A ladder with its verdict and advice. `explanation` says what the codes alone do not."""

    verdict: list[str]
    explanation: str | None
    metric: str
    ladder: Ladder
    gaps: Gaps
    advice: list[Advice]
    skipped: list[Skipped]
    context: Context = field(metadata={"json": "inline"})
    scale: Scale = field(metadata={"json": "omit"})

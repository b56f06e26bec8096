"""The standings of the remedies, put as advice."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import sqrt

from orthogon.analysis.finding import Skipped
from orthogon.stats.estimate import Estimate
from orthogon.stats.paired import rows_to_detect
from orthogon.stats.scale import Scale
from orthogon.stats.words import difference
from orthogon.strategy.actions import ACTIONS, OTHER_MODELS
from orthogon.strategy.advice import Advice, Evidence, ranked
from orthogon.strategy.gains import Gain
from orthogon.strategy.learning_curve import LearningCurve
from orthogon.strategy.standings import Standings

_SURE_ENOUGH = 0.5  # Standard errors above zero at which a gain is more than a guess.
_TRIED_ENOUGH = {"change-model", "more-data"}
_MOST_GROWTH = 20  # A count beyond this many times dev's rows is no use to anyone.
_HIDDEN_SHARE = 0.25  # A dev set that could hide this share of the error proves no floor.


@dataclass(frozen=True)
class Counsel:
    """The remedies that were tried, by whether they are worth taking."""

    worth_it: list[Advice] = field(default_factory=list)
    not_worth_it: list[Advice] = field(default_factory=list)
    at_floor: bool = False
    bigger_dev_set: Advice | None = None
    skipped: list[Skipped] = field(default_factory=list)


def tried_remedies(standings: Standings, scale: Scale, stand_in: str | None) -> list[Advice]:
    """An item for each action. `stand_in` names the learner that took the model's place."""
    remedies = [_changed(best, standings, scale, stand_in) for best in standings.bests]
    return remedies + ([_more_data(standings.curve, scale, stand_in)] if standings.curve else [])


def counsel(
    remedies: list[Advice],
    dev: Estimate | None,
    scale: Scale,
    min_gain: float,
    needless: Sequence[Skipped] = (),
) -> Counsel:
    """`needless` names the steps that would collect rows which the user has beyond a sample."""
    if not dev:
        return Counsel()
    worth = ranked([advice for advice in remedies if _is_worth(advice, min_gain)], min_gain)
    rest = sorted((a for a in remedies if a not in worth), key=lambda advice: -advice.expected)
    hoped = max((advice.gain.high for advice in rest if advice.gain), default=0.0)
    at_floor = (
        not worth
        and {advice.action for advice in remedies} >= _TRIED_ENOUGH
        and hoped
        <= max(2 * min_gain, _HIDDEN_SHARE * scale.loss(dev.value), scale.is_rate / dev.n * 4)
    )
    barred = {skipped.check for skipped in needless}
    kept = [advice for advice in worth if advice.action not in barred]
    bigger = _bigger_dev_set(kept, rest, dev, scale, min_gain)
    advised = {advice.action for advice in [*worth, bigger] if advice}
    left_out = [skipped for skipped in needless if skipped.check in advised]
    return Counsel(kept, rest, at_floor, None if "bigger-dev-set" in barred else bigger, left_out)


def _is_worth(advice: Advice, min_gain: float) -> bool:
    gain = advice.gain
    return bool(gain and gain.value >= min_gain and gain.value > _SURE_ENOUGH * gain.standard_error)


def _changed(best: Gain, standings: Standings, scale: Scale, stand_in: str | None) -> Advice:
    option = best.option
    verb, size = ("gained", 1) if best.estimate.value >= 0 else ("lost", -1)
    why = f"{option.what} {verb} {difference(best.estimate.scaled(size), scale)}"
    raw = next(gain.estimate for gain in standings.gains if gain.option is option)
    if raw.value - best.estimate.value > raw.standard_error / 20:
        why += ", once the luck of choosing the best is taken out"
    if stand_in and option.action in OTHER_MODELS:
        why += ". That is orthogon's own learner, as a stand-in, against your predictions"
    elif stand_in and not option.adjust:
        why += f". That is for {stand_in}, a stand-in for your model"
    why = f"{why}. {ACTIONS[option.action].side_effect}".strip()
    evidence: Evidence = "forecast" if stand_in else "measured"
    return Advice.of(option.action, why, best.estimate, evidence, option.how)


def _more_data(curve: LearningCurve, scale: Scale, stand_in: str | None) -> Advice:
    now, goal = curve.points[-1].rows, curve.forecasts[-1]
    gains = " and ".join(f"{difference(f.gain, scale)} at {f.rows:,} rows" for f in curve.forecasts)
    whose = f" of {stand_in}, as a stand-in," if stand_in else ""
    why = f"The learning curve{whose} forecasts a gain of {gains}."
    how = f"Collect and label {goal.rows - now:,} more rows like the training rows."
    return Advice.of("more-data", why, goal.gain, "forecast", how)


def _bigger_dev_set(
    worth: list[Advice], rest: list[Advice], dev: Estimate, scale: Scale, min_gain: float
) -> Advice | None:
    """Advised when the first step may gain nothing, or one that was passed over may gain much."""
    if worth and worth[0].gain and worth[0].gain.low > 0:
        return None
    much = max([2 * min_gain, *(advice.expected for advice in worth[:1])])
    doubtful = [a for a in worth + rest if a.gain and a.gain.high > much]
    unsure = next((a for a in doubtful if a.action != "more-data"), None)
    if not unsure or not unsure.gain or (size := max(unsure.gain.value, min_gain)) <= 0:
        return None
    needed = rows_to_detect(size, unsure.gain.standard_error**2 * unsure.gain.n + size**2)
    most = max(_MOST_GROWTH * dev.n, 2000)
    outcome = (
        "would settle it"
        if needed <= most
        else f"would narrow that {sqrt(most / unsure.gain.n):.0f}-fold"
    )
    needed = int(float(f"{min(max(needed, 1.5 * dev.n), most):.2g}"))
    why = (
        f"With {dev.n:,} dev rows it is open whether to {ACTIONS[unsure.action].title.lower()}: "
        f"{difference(unsure.gain, scale)}. About {needed:,} rows {outcome}."
    )
    return Advice.of("bigger-dev-set", why, how=f"Label {needed - dev.n:,} more rows like dev.")


def from_new_groups(group: str | None, advice: Advice) -> Advice:
    """Advice to collect rows, where its figures hold only if they come from more groups."""
    if not group or advice.action not in ("more-data", "more-target-data", "bigger-dev-set"):
        return advice
    where = f"Take them from new values of {group!r}: more rows of the same ones add far less."
    return replace(advice, how=f"{advice.how} {where}")


def aimed_at(slices: list[str], advice: Advice) -> Advice:
    """Advice to collect rows, with the slices that are most worth collecting."""
    if advice.action not in ("more-data", "more-target-data") or not slices:
        return advice
    where = f"If you can choose the rows, the model fails most where {'; and where '.join(slices)}."
    return replace(advice, why=f"{advice.why} {where}")

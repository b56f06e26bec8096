"""From the arms' outcomes at each size to a winner, and to where the arms cross."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise
from math import hypot, isnan, sqrt
from statistics import fmean, variance

from orthogon.analysis.finding import Skipped
from orthogon.errors import InputError
from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Outcomes
from orthogon.stats.paired import gain
from orthogon.stats.scale import Scale
from orthogon.strategy.advice import least_gain
from orthogon.strategy.gains import TRAINING_LUCK
from orthogon.strategy.problem import Design
from orthogon.strategy.studies.experiment import Experiment, Judge

type Fits = Sequence[Outcomes]  # One arm's outcomes on dev, with each seed.


@dataclass(frozen=True)
class Arm:
    """An arm's score, and its paired gain over the first arm, which has none itself."""

    name: str
    score: Estimate | None
    gain: Estimate | None


@dataclass(frozen=True)
class Size:
    """The standing at one number of training rows.

    Attributes:
        winner: The simplest arm that no other beats beyond noise and by the least gain.
        within_noise: The arms that the winner does not beat beyond noise.
    """

    rows: int
    winner: str
    within_noise: list[str]
    arms: list[Arm]


@dataclass(frozen=True)
class Crossing:
    """Between these sizes `overtakes` passes `overtaken`; each leads beyond noise at one end."""

    overtakes: str
    overtaken: str
    after: int
    by: int


@dataclass(frozen=True)
class Rule:
    """What the rule of thumb answers before any experiment."""

    answer: str
    why: str


@dataclass(frozen=True)
class Ruling(Size):
    """The standing at the largest size, with all the sizes."""

    metric: str
    min_gain: float
    rule: Rule
    sizes: list[Size]
    crossings: list[Crossing]
    scale: Scale = field(metadata={"json": "omit"})


def ruling_on(
    experiment: Experiment, names: Sequence[str], metric: Metric, judge: Judge, rule: Rule
) -> Ruling:
    """Judge these arms, which are listed from the simplest up."""
    setting, sizes, gains = experiment.setting, [], []
    for design in setting.designs:
        judged = {name: [*map(judge, experiment.said.get((name, design), []))] for name in names}
        fits = {
            name: own for name, own in judged.items() if own and not isnan(metric.value(own[0]))
        }
        if names[0] in fits and len(fits) > 1:
            gains.append(pairwise_gains(fits, metric, design, setting.seed))
            scores = {name: metric.estimate(own[0], setting.seed) for name, own in fits.items()}
            arms = [Arm(name, scores[name], gains[-1].get((name, names[0]))) for name in fits]
            min_gain = least_gain(setting.min_gain, arms[0].score, metric.scale)
            standing = winner_among(list(fits), gains[-1], min_gain)
            sizes.append(Size(len(design.train), *standing, arms))
        elif design is setting.largest:
            raise InputError(_unsettled(experiment.skipped, metric))
    crossings = _crossings([size.rows for size in sizes], gains)
    return Ruling(
        **vars(sizes[-1]),
        metric=metric.scale.name,
        min_gain=min_gain,
        rule=rule,
        sizes=sizes,
        crossings=crossings,
        scale=metric.scale,
    )


def winner_among(
    names: Sequence[str], gains: Mapping[tuple[str, str], Estimate], min_gain: float = 0
) -> tuple[str, list[str]]:
    """The first arm that is not beaten, and those that it does not beat.

    To beat an earlier arm takes a clear gain of `min_gain`; to beat a later one, any clear gain.

    >>> close, slight = Estimate(0.01, -0.01, 0.03, 500), Estimate(0.002, 0.001, 0.003, 50_000)
    >>> winner_among(["plain", "fancy"], {("fancy", "plain"): close})
    ('plain', ['fancy'])
    >>> winner_among(["plain", "fancy"], {("fancy", "plain"): slight}, min_gain=0.005)
    ('plain', ['fancy'])
    """
    beats = {
        (arm, other)
        for (arm, other), lead in gains.items()
        if lead.low > 0 and (lead.value >= min_gain or names.index(arm) < names.index(other))
    }
    winner = min(names, key=lambda name: sum((other, name) in beats for other in names))
    return winner, [name for name in names if name != winner and (winner, name) not in beats]


def trained_gain(
    metric: Metric, before: Fits, after: Fits, design: Design, seed: int
) -> Estimate | None:
    """The first seed's paired gain, in an interval that allows for the luck of training.

    With enough dev rows any two fits differ, even those of one learner. So the interval is widened
    for the draw of the training rows, and lies around the mean of the seeds, widened for theirs.
    """
    found = gain(metric, before[0], after[0], seed)
    if found is None:
        return None
    losses = [[metric.scale.loss(metric.value(fit)) for fit in fits] for fits in (before, after)]
    old, new = ([loss for loss in each if not isnan(loss)] for each in losses)
    mean, luck = fmean(old) - fmean(new), _seed_luck(old, new)
    wider = sqrt(1 + TRAINING_LUCK * len(design.dev) / len(design.train))
    low = mean - hypot(wider * (found.value - found.low), luck)
    high = mean + hypot(wider * (found.high - found.value), luck)
    return replace(found, low=min(low, found.value), high=max(high, found.value))


def _seed_luck(*losses: Sequence[float]) -> float:
    """Half the width of Welch's interval for the difference of two arms' means."""
    from scipy.special import stdtrit

    parts = [(variance(each) / len(each), len(each) - 1) for each in losses if len(set(each)) > 1]
    if not (total := sum(part for part, _ in parts)):
        return 0.0
    freedom = 1 / sum((part / total) ** 2 / own for part, own in parts)
    return float(stdtrit(freedom, 0.975)) * sqrt(total)


def pairwise_gains(
    fits: Mapping[str, Fits], metric: Metric, design: Design, seed: int
) -> dict[tuple[str, str], Estimate]:
    """The gain of the first arm of each pair over the second."""
    gains: dict[tuple[str, str], Estimate] = {}
    for first, second in combinations(fits, 2):
        if found := trained_gain(metric, fits[first], fits[second], design, seed):
            gains |= {(second, first): found, (first, second): found.scaled(-1)}
    return gains


def _crossings(
    sizes: Sequence[int], gains: Sequence[Mapping[tuple[str, str], Estimate]]
) -> list[Crossing]:
    crossings = []
    for pair in gains[-1]:
        leads = [(rows, at[pair]) for rows, at in zip(sizes, gains, strict=True) if pair in at]
        clear = [(rows, lead.low > 0) for rows, lead in leads if lead.low > 0 or lead.high < 0]
        crossings += [
            Crossing(*pair, after, by)
            for (after, led), (by, is_ahead) in pairwise(clear)
            if is_ahead and not led
        ]
    return crossings


def _unsettled(skipped: Sequence[Skipped], metric: Metric) -> str:
    if not skipped:
        return f"{metric.scale.name} is undefined on these dev rows. Choose another --metric."
    return f"Too few arms finished to compare. {skipped[0].check}: {skipped[0].reason}"

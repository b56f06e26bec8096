"""`gaps`: the verdict from bare numbers."""

from dataclasses import dataclass

from orthogon.analysis.ladder import Context, Ladder, read
from orthogon.api.command import command
from orthogon.api.options import Amount, Levels
from orthogon.api.result import Result
from orthogon.data.quantities import best_level, parse_gain, parse_level
from orthogon.errors import InputError
from orthogon.report.page import Page
from orthogon.report.views.verdict import gaps_page
from orthogon.stats.estimate import Estimate
from orthogon.stats.scale import get_scale
from orthogon.strategy.advice import (
    Judgement,
    by_rule,
    least_gain,
    on_measurement,
    or_else,
    ranked,
    verdict_of,
)


@dataclass(frozen=True, repr=False)
class GapsResult(Result, Judgement):
    """The ladder as it was given, with its gaps, verdict and advice."""

    def page(self) -> Page:
        return gaps_page(self)


@command
def gaps(
    *,
    human: Levels | None = None,
    train: Amount | None = None,
    train_dev: Amount | None = None,
    dev: Amount | None = None,
    test: Amount | None = None,
    live: Amount | None = None,
    human_target: Levels | None = None,
    different_distributions: bool = False,
    metric: str = "error",
    min_gain: Amount | None = None,
) -> GapsResult:
    """Give the verdict from error rates alone. Write a rate as 8% or 0.08.

    Args:
        train: The score on rows that the model learned from, in evaluation mode.
        train_dev: The score on unseen rows drawn like train.
        dev: The score on unseen rows drawn like the target.
        test: The score on test.
        live: The score on labelled rows from real use.
        different_distributions: Train and dev are drawn differently.
        metric: The metric that the numbers are in.

    >>> gaps(human="1%", train="8%", dev="10%").verdict
    ['avoidable-bias', 'variance']
    """
    scale = get_scale(metric)
    written = {"train": train, "train_dev": train_dev, "dev": dev, "test": test, "live": live}
    rungs = {
        name: Estimate.exact(parse_level(level, scale, f"--{name.replace('_', '-')}"))
        for name, level in written.items()
        if level is not None
    }
    if not rungs:
        raise InputError("There are no scores. Give some, as in --human 1% --train 8% --dev 10%.")
    ladder = Ladder(best_level(human, scale, "--human"), **rungs)
    target_floor = best_level(human_target, scale, "--human-target")
    context = Context(different_distributions or bool(ladder.train_dev), False, target_floor)
    reading = read(ladder, scale, context)
    least = least_gain(parse_gain(min_gain, scale), ladder.dev, scale)
    remedies = ranked(by_rule(ladder, reading, scale, least), least)
    return GapsResult(
        verdict=verdict_of(reading),
        explanation=reading.cannot_tell,
        metric=scale.name,
        ladder=ladder,
        gaps=reading.gaps,
        advice=or_else(remedies + on_measurement(ladder, reading, context), reading),
        skipped=reading.skipped,
        scale=scale,
        context=context,
    )

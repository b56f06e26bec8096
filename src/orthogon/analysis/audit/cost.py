"""What the dev score would be without a leak, and whether that voids it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from orthogon.analysis.audit.case import Case
from orthogon.analysis.audit.overlap import Overlap
from orthogon.analysis.finding import Finding, Skipped
from orthogon.data.dataset import Dataset
from orthogon.data.splitting import make_splits
from orthogon.data.splitting.plan import Plan
from orthogon.errors import InputError
from orthogon.stats.estimate import Estimate
from orthogon.stats.outcomes import Array
from orthogon.stats.words import level

_FEWEST_CLEAN = 10


@dataclass(frozen=True)
class Cost:
    """The dev score with and without a leak, and how the second was obtained."""

    as_given: Estimate | None = None
    without_leak: Estimate | None = None
    measured_by: str | None = None
    breaks_split: bool = False


def cost_on_clean_rows(case: Case, is_leaked: Array) -> Cost:
    """Score the same predictions on the dev rows that the leak does not reach."""
    if case.outcomes is None or case.as_given is None or (~is_leaked).sum() < _FEWEST_CLEAN:
        return Cost(case.as_given)
    clean, leaked = (
        case.metric.estimate(case.outcomes.take(rows), case.seed) if rows.any() else None
        for rows in (~is_leaked, is_leaked)
    )
    if clean is None:
        return Cost(case.as_given)
    breaks = _is_beyond(case, clean, case.as_given) and _is_worse(
        case, clean, leaked or case.as_given
    )
    return Cost(case.as_given, clean, "clean-rows", breaks)


def cost_by_refit(case: Case, mended: Callable[[], Dataset]) -> Cost:
    """Train one learner with the leak and without it.

    That learner may be a stand-in, so the judged model too must do better than is possible
    without the leak: it may never have used it.
    """
    if case.refit is None:
        return Cost(case.as_given)
    try:
        baseline = case.baseline
        without = baseline and case.refit(mended())
    except InputError:  # Too few groups or times to split afresh.
        return Cost(case.as_given)
    if baseline is None or without is None:
        return Cost(case.as_given or baseline)
    given = case.as_given or baseline
    breaks = all(
        _is_beyond(case, without, score) and _is_worse(case, without, score)
        for score in (baseline, given)
    )
    return Cost(given, without, "refit", breaks)


def priced_rows(
    case: Case,
    finding: Finding,
    overlap: Overlap,
    mended: Callable[[], Dataset],
    can_break: bool = True,
) -> Iterator[Finding | Skipped]:
    """Price a leak by the clean dev rows where they settle the matter, and else by a refit."""
    is_leaked = overlap.is_leaked[case.dev]
    if not is_leaked.any():
        return iter([finding])
    cost = cost_on_clean_rows(case, is_leaked)
    if not (cost.without_leak and (cost.breaks_split or is_leaked.mean() <= 0.5)):
        refitted = cost_by_refit(case, mended)
        cost = refitted if refitted.without_leak or not cost.without_leak else cost
    return priced(case, finding, replace(cost, breaks_split=cost.breaks_split and can_break))


def split_afresh(case: Case, dataset: Dataset) -> Dataset:
    """The rows outside test, split in the same proportions by this dataset's roles."""
    sizes = [len(case.open_rows) - len(case.dev), len(case.dev)]
    return make_splits(dataset.take(case.open_rows), case.seed, Plan(sizes))


def priced(case: Case, finding: Finding, cost: Cost) -> Iterator[Finding | Skipped]:
    """A leak with its cost, and a note if that is unknown."""
    message, scale = finding.message, case.metric.scale
    if cost.without_leak:
        given, without = level(cost.as_given, scale), level(cost.without_leak, scale)
        message += f" Without the leak, dev {scale.name} goes from {given} to {without}."
    yield replace(finding, message=message, details={**finding.details, **vars(cost)})
    if cost.without_leak is None:
        yield Skipped(
            finding.code,
            "The score without this leak is unknown: it takes predictions for dev rows that the "
            "leak does not reach, or the budget to train without it.",
        )


def _is_beyond(case: Case, without: Estimate, given: Estimate) -> bool:
    sign = case.metric.scale.sign
    return sign * without.value > given.scaled(sign).high


def _is_worse(case: Case, without: Estimate, given: Estimate) -> bool:
    """Other rows give another score by luck alone, so the difference must exceed that."""
    return without.minus(given).scaled(case.metric.scale.sign).low > 0

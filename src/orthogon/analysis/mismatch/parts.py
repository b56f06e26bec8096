"""The three parts of the gap as estimates."""

from orthogon.analysis.mismatch.prior import Prior
from orthogon.analysis.mismatch.result import Parts
from orthogon.analysis.mismatch.sides import Level, Sides
from orthogon.stats.estimate import Estimate


def parts_of(
    sides: Sides, gap: Estimate, prior: Prior, relation: Level | None, is_remeasured: bool
) -> Parts:
    """Inputs take what the prior and the relation leave. Without a relation, both are unknown."""
    sampled = sides.level(sides.target) - sides.level(sides.source)

    def estimate(part: Level) -> Estimate | None:
        # Where the gap was measured on more rows than these, each part takes its share of the news.
        share = part.effects @ sampled.effects / (sampled.effects @ sampled.effects + 1e-300)
        return sides.estimate(Level(part.value + share * (gap.value - sampled.value), part.effects))

    classes = estimate(prior.part) if sides.rows.classes else None
    rest = sampled - prior.part
    if is_remeasured:
        # The other columns showed no change of relation, and could have missed one this large.
        return Parts(classes, estimate(rest), sides.estimate(Level(0.0, rest.effects)))
    if relation is None:
        return Parts(classes)
    return Parts(classes, estimate(rest - relation), estimate(relation))


def is_all_inputs(parts: Parts) -> bool:
    """Whether changed inputs surely cost something, and a changed relation shows no sign."""
    inputs, relation = parts.inputs, parts.relation
    return bool(
        inputs and relation and relation.low <= 0 < inputs.low and relation.value < inputs.value
    )


def matters(part: Estimate | None, parts: Parts) -> bool:
    """Whether a part of a sure gap is itself sure, or at least the largest."""
    largest = max((each.value for each in vars(parts).values() if each), default=0.0)
    return part is not None and (part.low > 0 or part.value == largest)

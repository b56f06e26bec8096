"""A model that could be handed over, and the rule by which one replaces another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from orthogon.data.splitting import folds
from orthogon.learn.blend import Blended, Decided, Term
from orthogon.learn.learner import Predictor
from orthogon.stats.estimate import Estimate
from orthogon.stats.limits import Judged, Limit, judge
from orthogon.stats.metrics import get_metric
from orthogon.stats.outcomes import Array, Outcomes, Predictions
from orthogon.stats.paired import gain
from orthogon.stats.selection import optimism
from orthogon.stats.threshold import best_threshold, cross_fitted
from orthogon.strategy.improve.bench import Entry
from orthogon.strategy.problem import Option, Problem
from orthogon.strategy.remedies.prior import PriorCorrected, Rescaled

_PARTS = 5


@dataclass(frozen=True, eq=False)
class Makeup:
    """Entries, how they are blended, and whether the prior and the threshold are then set."""

    entries: Sequence[Entry]
    said: Predictions
    terms: Sequence[Term] = ()
    prior: Option | None = None
    is_decided: bool = False


@dataclass(frozen=True, eq=False)
class Candidate:
    """A makeup with its outcomes on dev, each row's free of what that row could have chosen."""

    makeup: Makeup
    dev: Outcomes
    loss: float
    limits: list[Judged]
    threshold: float | None

    @property
    def shortfall(self) -> float:
        return sum(min(limit.shortfall, 1e6) + 1e-9 for limit in self.limits if not limit.met)

    def predictor(self, members: Sequence[Predictor], odds: Array | float = 1) -> Predictor:
        """Made from a trained model for each entry. `odds` undoes a change in their own prior."""
        makeup = self.makeup
        made = Blended(list(members), list(makeup.terms)) if makeup.terms else members[0]
        if makeup.prior and isinstance(makeup.prior.learner, PriorCorrected):
            made = Rescaled(made, makeup.prior.learner.factors * odds)
        if self.threshold is not None:
            made = Decided(made, self.dev.positive or 0, self.threshold)
        return made


@dataclass(frozen=True, eq=False)
class Referee:
    """Scores makeups against the goal."""

    problem: Problem
    limits: Sequence[Limit]

    @cached_property
    def parts(self) -> list[Array]:
        """Places among the dev rows, in parts that keep groups whole, for cross-fitting."""
        dev, problem = self.problem.design.dev, self.problem
        parts = folds(problem.dataset, dev, _PARTS, problem.terms.seed)
        return [np.searchsorted(dev, part) for part in parts]

    def outcomes(self, said: Predictions) -> Outcomes:
        return self.problem.dataset.outcomes(self.problem.design.dev, said)

    def candidate(self, makeup: Makeup) -> Candidate:
        metric, dev, threshold = self.problem.metric, self.outcomes(makeup.said), None
        if makeup.prior and makeup.prior.adjust:
            dev = replace(dev, predictions=makeup.prior.adjust(dev))
        if makeup.is_decided:
            threshold = best_threshold(metric, self.limits, dev)
            dev = cross_fitted(metric, self.limits, dev, self.parts)
        loss = float(np.nan_to_num(metric.scale.loss(metric.value(dev)), nan=np.inf))
        judged = judge(self.limits, dev, summed_facts(makeup.entries), self.problem.terms.seed)
        return Candidate(makeup, dev, loss, judged, threshold)

    def gain(self, before: Candidate, after: Candidate) -> Estimate | None:
        return gain(self.problem.metric, before.dev, after.dev, self.problem.terms.seed)

    def grounds(self, before: Candidate, after: Candidate) -> str | None:
        """Why `after` should replace `before`, if it should."""
        if after.shortfall != before.shortfall:
            return "limits" if after.shortfall < before.shortfall else None
        if not after.loss < before.loss:
            return None
        change = self.gain(before, after)
        # Means of good models seldom lose, so a blend need only gain, cross-fitted.
        if change is None or change.low > 0 or after.makeup.terms:
            return self.problem.metric.scale.name
        # A count of mistakes is slow to show a gain that the probabilities make plain.
        if all(each.dev.predictions.probabilities is not None for each in (before, after)):
            finer = gain(get_metric("brier"), before.dev, after.dev)
            return "brier" if finer and finer.low > 0 else None
        return None

    def corrected(self, chosen: Candidate, rivals: Sequence[Candidate]) -> Estimate | None:
        """The chosen one's score, no better than the best of all less the luck of being best."""
        metric, seed, start = self.problem.metric, self.problem.terms.seed, rivals[0]
        rivals = [r for r in rivals if r.shortfall <= chosen.shortfall and np.isfinite(r.loss)]
        estimate = metric.estimate(chosen.dev, seed)
        if estimate is None:
            return None
        losses = np.array([rival.loss for rival in rivals])
        replicates = -metric.scale.sign * metric.draws([rival.dev for rival in rivals], seed)
        loss = float(losses.min()) + optimism(-losses, replicates)
        # The start was not chosen, and luck cannot be more than the whole gain over it.
        loss = min(loss, start.loss) if start in rivals else loss
        return estimate.shifted(metric.scale.sign * max(loss - chosen.loss, 0.0))


def summed_facts(entries: Sequence[Entry]) -> Mapping[str, float]:
    """A blend runs and stores each of its members."""
    facts = [entry.record.facts for entry in entries]
    return {name: sum(f[name] for f in facts) for name in facts[0] if all(name in f for f in facts)}

"""The audit, the ladder, the trials and the advice, brought to one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from orthogon.analysis.audit import Audit, Refit, audit
from orthogon.analysis.finding import Finding, Skipped
from orthogon.analysis.ladder import Context, read
from orthogon.data.dataset import Dataset
from orthogon.learn.runner import Trial
from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import Metric
from orthogon.strategy.actions import ACTIONS
from orthogon.strategy.advice import (
    Advice,
    Judgement,
    by_rule,
    least_gain,
    on_measurement,
    or_else,
    ranked,
    verdict_of,
)
from orthogon.strategy.counsel import Counsel, counsel, from_new_groups
from orthogon.strategy.evidence import Evidence, Tried, gather
from orthogon.strategy.explanation import blind_metric, explanation, no_skill
from orthogon.strategy.learning_curve import LearningCurve
from orthogon.strategy.problem import Terms
from orthogon.strategy.request import Request
from orthogon.strategy.subject import Subject


@dataclass(frozen=True)
class Diagnosis(Judgement):
    """A judgement with the evidence that it rests on."""

    not_worth_it: list[Advice]
    findings: list[Finding]
    learning_curve: LearningCurve | None
    trials: list[Tried]
    min_gain: float
    model: str
    notes: list[str]


def diagnosis_of(
    subject: Subject, metric: Metric, request: Request, needless: Sequence[Skipped] = ()
) -> Diagnosis:
    scale, dev = metric.scale, subject.ladder.dev
    min_gain = least_gain(request.terms.min_gain, dev, scale)
    audited = _audit(subject, metric, request)
    if audited.is_broken:
        evidence = Evidence(skipped=[Skipped("remedies", "Gains on a broken split mean nothing.")])
    else:
        evidence = gather(subject, metric, request, min_gain)
    ladder = replace(subject.ladder, floor=request.floor or evidence.floor)
    context = Context(
        subject.differ, bool(evidence.floor and not request.floor), request.target_floor
    )
    reading = read(ladder, scale, context)
    tried = counsel(evidence.remedies, dev, scale, min_gain, needless)
    rule = by_rule(ladder, reading, scale, min_gain)
    remedies = [] if audited.is_broken else _remedies(tried, rule, min_gain)
    measurements = blind_metric(subject, metric, request.terms)
    measurements += [tried.bigger_dev_set] if tried.bigger_dev_set else []
    measurements += on_measurement(ladder, reading, context)
    fix = fix_split(audited, request.terms)
    steps = fix + measurements if audited.is_broken else remedies + measurements + fix
    advice = [s for at, s in enumerate(steps) if all(s.action != t.action for t in steps[:at])]
    advice = [from_new_groups(subject.whole.roles.group, s) for s in or_else(advice, reading)]
    verdict = verdict_of(reading, broken=audited.is_broken, at_floor=tried.at_floor)
    reconciling = explanation(verdict, advice, reading, tried, audited, subject)
    late = next((each for each in evidence.skipped if each.check == "floor"), None)
    unknown = [late if late and each.check == "floor" else each for each in reading.skipped]
    untried = [each for each in evidence.skipped if each is not late]
    sentences = [no_skill(subject, metric), reconciling, late.reason if late else None]
    return Diagnosis(
        verdict=verdict,
        explanation=" ".join(filter(None, sentences)) or None,
        metric=scale.name,
        ladder=ladder,
        gaps=reading.gaps,
        advice=advice,
        skipped=unknown + audited.skipped + untried + tried.skipped,
        context=context,
        scale=scale,
        not_worth_it=tried.not_worth_it,
        findings=audited.findings,
        learning_curve=evidence.curve,
        trials=evidence.trials,
        min_gain=min_gain,
        model=subject.name,
        notes=[*subject.whole.notes, *subject.notes, *evidence.notes],
    )


def _audit(subject: Subject, metric: Metric, request: Request) -> Audit:
    dev = subject.outcomes(subject.dataset.rows("dev"))
    return audit(
        subject.whole,
        metric,
        dev.predictions if dev else None,
        request.terms.seed,
        refit_for(subject, metric),
    )


def refit_for(subject: Subject, metric: Metric) -> Refit | None:
    baseline, lab = subject.baseline, subject.lab
    if not baseline or not lab:
        return None

    def refit(changed: Dataset) -> Estimate | None:
        most = len(baseline.problem.design.train)
        train = np.sort(np.random.default_rng(lab.seed).permutation(changed.rows("train"))[:most])
        dev = changed.rows("dev")
        trial = Trial(baseline.problem.learner, train, dev, lab.seed, dataset=changed)
        said = lab.runner.run([trial], "Measuring a leak")[0].predictions
        return metric.estimate(changed.outcomes(dev, said), lab.seed) if said else None

    return refit


def _remedies(tried: Counsel, rule: list[Advice], min_gain: float) -> list[Advice]:
    """What the trials support, and what the rule says where they are silent."""
    if tried.at_floor:
        why = "No other model, no setting and no amount of the same data was found to gain enough."
        return [Advice.of("better-inputs", why)]
    known = {advice.action for advice in tried.worth_it + tried.not_worth_it}
    untried = [advice for advice in rule if advice.action not in known]
    if tried.worth_it or "more-data" in known:
        # A gap that no trial aimed at, because the budget ended first, still needs a remedy.
        aimed_at = {ACTIONS[action].aims_at for action in known - {"correct-prior"}}
        untried = [advice for advice in untried if ACTIONS[advice.action].aims_at not in aimed_at]
    return ranked(tried.worth_it + untried, min_gain)


def fix_split(audited: Audit, terms: Terms) -> list[Advice]:
    """The audit's fix as a command on the user's own data."""
    if audited.to_mend is None:
        return []
    finding, fix = audited.to_mend
    new = [option for option in fix.options if f" {option} " not in f" {terms.reading} "]
    new += ["--out split.csv"] * (fix.command == "split")
    how = terms.command(fix.command, " ".join(new)) if fix.command else fix.text
    return [Advice.of("fix-split", finding.message, how=how)]

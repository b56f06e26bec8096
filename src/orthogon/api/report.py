"""The result of a diagnosis: the verdict and advice, joined with the analysis of the errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from orthogon.analysis.confusions import Confusion
from orthogon.analysis.finding import Skipped
from orthogon.analysis.mismatch import Mismatch, divisible, explain_mismatch
from orthogon.analysis.slices import Slice, weak_spots
from orthogon.analysis.slices.clusters import with_clusters
from orthogon.analysis.suspects import Suspect, audit_labels
from orthogon.analysis.tags import TagSummary
from orthogon.api.marks import stored_tags
from orthogon.api.recording import record_run
from orthogon.api.result import Result
from orthogon.data.summary import Summary, summary_of
from orthogon.report.page import Page, Section
from orthogon.report.views.diagnose import diagnosis_page
from orthogon.report.views.labels import labels_sections, stakes_sentence
from orthogon.report.views.mismatch import mismatch_sections
from orthogon.report.views.slices import confusions_sections, slices_sections
from orthogon.report.views.tags import tagged_rows_section, tags_section
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Outcomes
from orthogon.strategy.advice import Advice
from orthogon.strategy.counsel import aimed_at
from orthogon.strategy.diagnosis import Diagnosis, diagnosis_of
from orthogon.strategy.request import Request
from orthogon.strategy.subject import Subject

if TYPE_CHECKING:
    from orthogon.data.engines.census import Census

_SLICES_TO_COLLECT = 2


@dataclass(frozen=True, repr=False)
class Report(Result, Diagnosis):
    """What `diagnose` found. `sections` show the analysis of the errors."""

    data: Summary
    slices: list[Slice] = field(default_factory=list)
    confusions: list[Confusion] = field(default_factory=list)
    suspects: Sequence[Suspect] = ()
    tags: TagSummary | None = None
    mismatch: Mismatch | None = None
    sections: list[Section] = field(default_factory=list, metadata={"json": "omit"})

    def page(self) -> Page:
        return diagnosis_page(self, self.data, self.sections)


def report_on(
    command: str,
    subject: Subject,
    metric: Metric,
    request: Request,
    goal: Mapping[str, object],
    census: Census | None = None,
) -> Report:
    """Diagnose a subject, and record the run if there is a project."""
    report = _diagnosed(subject, metric, request, census)
    # The engine can count only the predictions that it holds.
    census = census if census and census.dataset.predictions else None
    if judged := subject.outcomes(subject.dev):
        report = _with_mismatch(report, subject, metric, request, census)
        report = _with_slices(report, subject, judged, metric, request, census)
        report = _with_suspects(report, subject, judged, request, census)
    dev = subject.outcomes(subject.dataset.rows("dev"))
    if dev and (tags := stored_tags(subject.uncorrected or subject.whole, dev.predictions)):
        sections = [*report.sections, tags_section(tags), tagged_rows_section(tags)]
        report = replace(report, tags=tags, sections=sections)
    record_run(
        command,
        subject.whole,
        report,
        metric,
        model=subject.name,
        dev=report.ladder.dev,
        test=report.ladder.test,
        predictions=dev.predictions if dev else None,
        goal=goal,
        looks=1 + len(report.trials),
    )
    return report


def _diagnosed(subject: Subject, metric: Metric, request: Request, census: Census | None) -> Report:
    data, needless = summary_of(subject.whole, len(subject.dev)), []
    if census:
        from orthogon.analysis.large.diagnosis import out_of_reach, split_sizes

        needless = out_of_reach(census)
        if census.dataset.splits is not None or census.dataset.predictions:
            data = replace(data, rows=split_sizes(census))
    return Report(**vars(diagnosis_of(subject, metric, request, needless)), data=data)


def _with_mismatch(
    report: Report, subject: Subject, metric: Metric, request: Request, census: Census | None
) -> Report:
    rows, is_target = (subject.train_dev, subject.dev), subject.dataset.is_target
    ladder, own, ends = subject.ladder, divisible(metric, subject.dataset), None
    if is_target is not None and not len(subject.train_dev):
        rows = subject.dev[~is_target[subject.dev]], subject.dev[is_target[subject.dev]]
        if census and subject.dataset.regions is None:
            from orthogon.analysis.large.scores import full_sides

            ends = full_sides(census, own)[0]
    elif census and ladder.train_dev and own is metric:
        ends = ladder.train_dev, ladder.dev
    found = explain_mismatch(subject.dataset, *rows, metric, request.terms.seed, ends)
    if not found:
        reason = "It needs predictions for both train-dev and dev."
        return replace(report, skipped=[*report.skipped, Skipped("mismatch", reason)])
    return replace(report, mismatch=found, sections=[*report.sections, *mismatch_sections(found)])


def _with_slices(
    report: Report,
    subject: Subject,
    dev: Outcomes,
    metric: Metric,
    request: Request,
    census: Census | None,
) -> Report:
    terms = request.terms
    dataset = with_clusters(subject.dataset, subject.dev, terms.encoder, terms.seed)
    spots = weak_spots(dataset, subject.dev, dev.predictions, metric, terms.seed)
    if census:
        from orthogon.analysis.large.slices import confirmed

        spots, notes = confirmed(census, dataset, subject.dev, spots, metric)
        report = replace(report, notes=report.notes + notes)
    worst = [found.text for found in spots.leads[:_SLICES_TO_COLLECT]]
    return replace(
        report,
        advice=[aimed_at(worst, advice) for advice in report.advice],
        slices=spots.slices,
        confusions=spots.confusions,
        skipped=report.skipped + spots.skipped,
        sections=[*report.sections, *slices_sections(spots), *confusions_sections(spots)],
    )


def _with_suspects(
    report: Report, subject: Subject, dev: Outcomes, request: Request, census: Census | None
) -> Report:
    if {"data-mismatch", "broken-split"} & set(report.verdict):
        reason = "On shifted or leaked rows a model is too sure of itself to judge their labels."
        return replace(report, skipped=[*report.skipped, Skipped("labels", reason)])
    judge = dev
    if dev.predictions.probabilities is None and subject.baseline:
        judge = subject.baseline.scored.dev
    said, judges = (subject.dev, dev.predictions), [(subject.dev, judge.predictions)]
    audit = audit_labels(subject.dataset, said, judges)
    if census and judge is dev and dev.predictions.probabilities is not None:
        from orthogon.analysis.large.suspects import on_all_rows

        audit, notes = on_all_rows(census, subject.dataset, audit, judges, is_dev_only=True)
        report = replace(report, notes=report.notes + notes)
    how = request.terms.command("review")
    fix = [Advice.of("fix-labels", stakes_sentence(audit), how=how)] if audit.matters else []
    return replace(
        report,
        advice=report.advice + fix,
        suspects=audit.suspects,
        skipped=report.skipped + audit.skipped,
        sections=[*report.sections, *labels_sections(audit)],
    )

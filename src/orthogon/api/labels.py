"""The `labels` command."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from orthogon.analysis.finding import Skipped
from orthogon.analysis.suspects import LabelAudit, Said, audit_labels
from orthogon.api.command import command
from orthogon.api.loading import load_any
from orthogon.api.marks import with_corrections
from orthogon.api.options import Amount, Place
from orthogon.api.result import Result
from orthogon.data.dataset import Dataset
from orthogon.data.quantities import parse_duration
from orthogon.data.roles import Columns, Source
from orthogon.data.tables import write_table
from orthogon.errors import InputError
from orthogon.report.page import Page
from orthogon.report.views.labels import labels_page
from orthogon.stats.outcomes import Array


@dataclass(frozen=True, repr=False)
class LabelsResult(Result, LabelAudit):
    """The labels judged wrong, most suspect first, and their part in the error on dev."""

    notes: list[str]

    def page(self) -> Page:
        return labels_page(self, self.notes)


@command
def labels(
    data: Source = None,
    y: Source = None,
    *,
    out: Place | None = None,
    budget: Amount = "30s",
    jobs: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> LabelsResult:
    """List the labels that are probably wrong, each with a suggestion.

    Args:
        data: A table of labels, with out-of-sample probabilities or with features.
        out: A file to write the suspects to, as a table.
        budget: The wall-clock limit for training, for rows with no probabilities to trust.

    >>> table = {"label": [1] + [0] * 49 + [1] * 50, "prob_1": [0.02] * 50 + [0.97] * 50}
    >>> [(suspect.id, suspect.suggested) for suspect in labels(table).suspects]
    [(0, 0)]
    """
    seconds = parse_duration(budget)
    dataset, census = load_any(data, y, columns)
    dataset = with_corrections(dataset)
    if not dataset.classes:
        raise InputError(
            f"The label of {dataset.name} was read as a number, and only classes can be judged "
            "wrong. Give --task classification, or run slices to see the largest errors."
        )
    given, notes, skipped = _trusted(dataset), list(dataset.notes), []
    judges = [given] if given else []
    left = len(dataset) - (len(given[0]) if given else 0)
    if left and not given and not dataset.roles.features:
        raise InputError(
            f"{dataset.name} has neither out-of-sample probabilities nor features. Add a column "
            "prob_<class> for each class on rows outside train, or the features to learn from."
        )
    if left and (own := _own(dataset, given, seconds, jobs, seed)):
        judges.append(own)
        notes.append(f"{left:,} labels were judged by built-in learners, out of fold.")
    elif left:
        lack = "a larger --budget, or more rows" if dataset.roles.features else "features"
        reason = f"{left:,} rows are in train or have no probabilities. Judging them needs {lack}."
        skipped.append(Skipped("labels", reason))
    is_all_dev = dataset.splits is None and not left
    audit = audit_labels(dataset, given if is_all_dev else _dev(dataset, judges), judges)
    notes += _emptied(dataset, audit)
    if census and given:
        from orthogon.analysis.large.suspects import on_all_rows

        audit, more = on_all_rows(census, dataset, audit, judges)
        notes += more
    if out is not None:
        write_table(audit.suspects.to_frame(), out, escape=True)
    return LabelsResult(**vars(replace(audit, skipped=skipped + audit.skipped)), notes=notes)


def _emptied(dataset: Dataset, audit: LabelAudit) -> list[str]:
    """A caution for each class that would lose most of its rows to the suggestions."""
    flagged = dict(audit.suspects.to_frame()["label"].value_counts().iter_rows())
    return [
        f"{flagged[name]:,} of the {size:,} labels {str(name)!r} are flagged. A model that has "
        "hardly learned that class would flag them too, so check a few before trusting the list."
        for name, size in zip(dataset.class_values, np.bincount(dataset.truth), strict=False)
        if flagged.get(name, 0) > size / 2
    ]


def _among(said: Said, is_kept: Array) -> Said:
    if is_kept.all():
        return said
    places = np.flatnonzero(is_kept)
    return said[0][places], said[1].take(places)


def _trusted(dataset: Dataset) -> Said | None:
    """The user's probabilities outside train: a model believes the labels it has learned."""
    said = dataset.predictions
    if said is None or said.probabilities is None:
        return None
    is_derived = dataset.roles.prediction is None  # Then the answers show it, and far sooner.
    is_trusted = dataset.predicted if is_derived else ~np.isnan(said.probabilities[:, 0])
    is_trusted[dataset.rows("train")] = False
    return _among((np.arange(len(dataset)), said), is_trusted) if is_trusted.any() else None


def _own(
    dataset: Dataset, given: Said | None, budget: float, jobs: int | None, seed: int
) -> Said | None:
    """Out-of-fold probabilities for all the other rows."""
    if not budget or not dataset.roles.features:
        return None
    from orthogon.analysis.suspects.judges import out_of_fold
    from orthogon.learn.runner import Runner

    rows = np.arange(len(dataset))
    said = out_of_fold(Runner(dataset, budget, jobs), rows, seed)
    return _among((rows, said), ~np.isin(rows, given[0] if given else [])) if said else None


def _dev(dataset: Dataset, judges: list[Said]) -> Said | None:
    """The answers on dev whose error is in question: the user's, or else our own."""
    is_dev = np.zeros(len(dataset), bool)
    is_dev[dataset.rows("dev")] = True
    if dataset.predictions is not None:
        return _among((np.arange(len(dataset)), dataset.predictions), is_dev & dataset.predicted)
    return _among(judges[0], is_dev[judges[0][0]]) if judges else None

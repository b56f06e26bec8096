"""`label-leak`: a column gives the label away, alone or in a simple sum."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from orthogon.analysis.audit.case import Case, without_columns
from orthogon.analysis.audit.cost import Cost, cost_by_refit, priced
from orthogon.analysis.audit.fix import by_options
from orthogon.analysis.audit.giveaways import FEWEST_PAIRS, giveaways, may_be_the_cause
from orthogon.analysis.audit.sample import places_of
from orthogon.analysis.audit.sums import simple_sum
from orthogon.analysis.finding import Finding, Skipped
from orthogon.errors import listing
from orthogon.stats.outcomes import Array


def label_leak(case: Case) -> Iterator[Finding | Skipped]:
    """Name the columns, and train without them."""
    dataset, sample = case.dataset, case.sample
    lines = places_of(sample, list(case.grouped.roles.features))
    if not len(lines) or dataset.roles.label is None:
        return
    if len(sample.rows) * sample.worth < FEWEST_PAIRS:
        yield Skipped("label-leak", "There are too few rows to tell a leak from luck.")
        return
    alone = giveaways(case, lines)
    # Where most columns settle the label, the problem is simply easy.
    alone = alone if len(alone) <= len(dataset.roles.features) / 2 else alone[:0]
    others = np.setdiff1d(lines, alone)
    terms = _terms(case, others[sample.is_number[others]])
    names = [sample.names[line] for line in alone]
    each = "each all but settle" if len(names) > 1 else "alone all but settles"
    facts = [f"{listing(names)} {each} the label."] * bool(names)
    if terms:
        formula = " ".join(f"{'-+'[sign > 0]} {name}" for name, sign in terms.items())
        facts.append(f"{dataset.roles.label} = {formula.removeprefix('+ ')}.")
    if not (columns := [*names, *terms]):
        return
    facts.append("An input that is not known when the model has to answer must be left out.")
    fix = by_options("--ignore", *columns)
    cost = Cost(case.as_given)
    if len(columns) < len(dataset.roles.features):
        cost = cost_by_refit(case, lambda: without_columns(case.trainable, columns))
    if not terms and may_be_the_cause(case, alone, others):
        cost = replace(cost, breaks_split=False)
    yield from priced(case, Finding("label-leak", " ".join(facts), columns, {"fix": fix}), cost)


def _terms(case: Case, lines: Array) -> dict[str, int]:
    dataset, sample = case.dataset, case.sample
    truth = dataset.truth[sample.rows]
    if len(dataset.classes) > 2:
        if not all(isinstance(value, int | float) for value in dataset.class_values):
            return {}
        truth = np.array(dataset.class_values)[truth]
    signs = simple_sum(sample.values[lines], truth.astype(float))
    return {sample.names[lines[at]]: int(signs[at]) for at in np.flatnonzero(signs)}

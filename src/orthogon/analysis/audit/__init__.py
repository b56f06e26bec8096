"""The audit of a split: what would make its dev score false, and by how much."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from orthogon.analysis.audit.case import Case, Refit
from orthogon.analysis.audit.dev_test import dev_test_differ
from orthogon.analysis.audit.duplicates import duplicate_rows
from orthogon.analysis.audit.fix import Fix
from orthogon.analysis.audit.group_leak import group_leak
from orthogon.analysis.audit.label_leak import label_leak
from orthogon.analysis.audit.missing_class import missing_class
from orthogon.analysis.audit.near_duplicates import near_duplicates
from orthogon.analysis.audit.plain_groups import with_plain_groups
from orthogon.analysis.audit.time_leak import time_leak
from orthogon.analysis.finding import Finding, Skipped
from orthogon.data.dataset import Dataset
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Predictions

__all__ = ["CHECKS", "Audit", "Refit", "audit", "with_plain_groups"]

type Check = Callable[[Case], Iterable[Finding | Skipped]]

CHECKS: tuple[Check, ...] = (
    label_leak,
    group_leak,
    time_leak,
    duplicate_rows,
    near_duplicates,
    missing_class,
    dev_test_differ,
)


@dataclass(frozen=True)
class Audit:
    """What the checks found, those that break the split first, and what they could not tell."""

    findings: list[Finding]
    skipped: list[Skipped]

    @property
    def is_broken(self) -> bool:
        return any(map(_breaks, self.findings))

    @property
    def to_mend(self) -> tuple[Finding, Fix] | None:
        """The worst leak and its fix. Stray copies, or a hint about a column, are no leak."""
        for finding in self.findings:
            fix = finding.details.get("fix")
            if isinstance(fix, Fix) and (_breaks(finding) or finding.code.endswith("-leak")):
                return finding, fix
        return None


def audit(
    dataset: Dataset,
    metric: Metric,
    dev: Predictions | None = None,
    seed: int = 0,
    refit: Refit | None = None,
    checks: Sequence[Check] = CHECKS,
) -> Audit:
    """Run every check. Of test, only inputs and labels are read, to compare it with the others.

    Args:
        dataset: Rows with their splits. Without splits, only the columns are audited.
        metric: The measure in which the cost of a leak is given.
        dev: The judged model's predictions for the dev rows, in order.
        seed: Draws the samples.
        refit: Trains one fixed learner on a dataset's train rows and scores it on its dev rows.
            It is called only when there is a leak to measure.
        checks: Which checks to run.

    >>> from orthogon.data.load import load
    >>> from orthogon.stats.metrics import get_metric
    >>> net, tax = [n * 7 % 101 + 0.5 for n in range(99)], [n * 5 % 13 for n in range(99)]
    >>> table = {"net": net, "tax": tax, "label": [a + b for a, b in zip(net, tax)]}
    >>> [finding.columns for finding in audit(load(table), get_metric("rmse")).findings]
    [['net', 'tax']]
    """
    case = Case(dataset, metric, dev, seed, refit)
    reports = [report for check in checks for report in check(case)]
    findings = [report for report in reports if isinstance(report, Finding)]
    return Audit(
        sorted(findings, key=_breaks, reverse=True),
        [report for report in reports if isinstance(report, Skipped)],
    )


def _breaks(finding: Finding) -> bool:
    return bool(finding.details.get("breaks_split"))

"""`group-leak`: rows of one patient, user or the like are in train and in dev or test."""

from collections.abc import Iterator

from orthogon.analysis.audit.case import Case
from orthogon.analysis.audit.cost import priced_rows, split_afresh
from orthogon.analysis.audit.fix import by_options, by_role
from orthogon.analysis.audit.overlap import Overlap
from orthogon.analysis.finding import Finding, Skipped


def group_leak(case: Case) -> Iterator[Finding | Skipped]:
    """Check the declared groups, or else the column that most looks like one."""
    guess, dataset = case.lookalike, case.grouped
    if dataset.groups is None or (name := dataset.roles.group) is None:
        return
    overlap = Overlap.of(dataset, dataset.groups)
    looks = guess and (
        f"{name!r} looks like a group: rows with the same value resemble each other, and it "
        f"accounts for {guess.agreement:.0%} of the variation in the label."
    )
    # A split by time expects the same groups to return.
    if guess and (not overlap.splits or dataset.roles.time):
        message = (
            f"{looks} If it is one, declare it, so that every command counts groups, not rows."
        )
        yield Finding("undeclared-group", message, [name], {"fix": by_options("--group", name)})
    elif overlap.splits:
        shared = f"{overlap.wording} share their {name!r} with rows in train."
        stake = f"If real use brings new values of {name!r}, the score is too good: split by it."
        message = f"{looks} {shared} {stake}" if guess else f"{shared} Split by group."
        details = {"declared": guess is None, "fix": by_role(dataset, "--group", name)}
        yield from priced_rows(
            case,
            Finding("group-leak", message, [name], details | overlap.details),
            overlap,
            lambda: split_afresh(case, dataset),
            # A store or a product may well return in real use, and then the split is right.
            can_break=not guess or guess.is_certain,
        )

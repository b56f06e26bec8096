"""A split: its sizes, why they were chosen, and what its dev set can resolve."""

from orthogon.analysis.division import Division
from orthogon.report.page import Page, Section, Table, Text
from orthogon.report.views.audit import audit_section
from orthogon.stats.scale import ERROR
from orthogon.stats.words import count, difference, percent, series

_MOST_CLASSES = 6


def split_page(division: Division, out: str | None) -> Page:
    lead = [_resolution(division)]
    if folds := division.folds:
        sizes = series([f"{n:,}" for n in sorted({min(folds), max(folds)})], "to")
        lead.append(Text(f"There are {count(len(folds), 'fold')} of {sizes} rows."))
    lead.append(Text(f"Written to {out}." if out else "Nothing was written: give --out.", "muted"))
    sections = [
        Section("Sizes", [_table(division), *map(Text, division.reasons)]),
        audit_section(division.findings, ERROR),
        Section("Notes", [Text(note, "muted") for note in division.notes]),
    ]
    return Page("Split", _headline(division), lead, sections)


def _headline(division: Division) -> str:
    sizes = series([f"{n:,} {name}" for name, n in division.rows.items()])
    left_out = f", with {division.left_out:,} left out" if division.left_out else ""
    return " ".join([f"Split into {sizes} rows{left_out}.", *division.unmet])


def _resolution(division: Division) -> Text:
    """What difference between two models the dev set shows four times in five."""
    resolves, disagreement = division.resolves, division.disagreement
    if division.task == "regression":
        models = f"two models whose errors correlate at {(1 - disagreement) ** 0.5:.2f}"
        size = resolves and f"{percent(resolves)} of the RMSE"
    else:
        models = f"two models that disagree on {percent(disagreement)} of the rows"
        size = resolves and difference(resolves, ERROR)
    if not size:
        advice = "" if division.folds else " Consider --folds."
        return Text(f"Dev is too small to tell apart {models}.{advice}", "bad")
    caveat = " Where the rows of a group fare alike, it takes a larger one." * bool(division.groups)
    return Text(f"Dev can show a difference of {size} between {models}.{caveat}")


def _table(division: Division) -> Table:
    rows, classes = division.rows, division.classes
    columns = {"rows": [f"{n:,}" for n in rows.values()]}
    columns["share"] = [percent(n / sum(rows.values())) for n in rows.values()]
    if division.groups:
        columns["groups"] = [f"{n:,}" for n in division.groups.values()]
    if classes and len(names := list(next(iter(classes.values())))) <= _MOST_CLASSES:
        for name in names:
            columns[f"class {name}"] = [percent(classes[s][name] / n) for s, n in rows.items()]
    return Table(["split", *columns], list(zip(rows, *columns.values(), strict=True)))

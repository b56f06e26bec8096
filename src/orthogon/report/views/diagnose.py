"""A diagnosis as a page: the verdict, the ladder, the advice, then the evidence."""

from collections.abc import Sequence

from orthogon.data.summary import Summary
from orthogon.errors import listing
from orthogon.report.page import Block, Interval, Intervals, Line, Lines, Page, Section, Table, Text
from orthogon.report.views.audit import audit_section
from orthogon.report.views.verdict import advice_sections, headline, ladder_sections, lead
from orthogon.stats.words import count, difference, series, title
from orthogon.strategy.actions import ACTIONS
from orthogon.strategy.diagnosis import Diagnosis

_MOST_FINDINGS = 2
_NAMED_ROLES = ("prediction", "split", "target", "id", "group", "time", "weight")


def diagnosis_page(diagnosis: Diagnosis, data: Summary, errors: Sequence[Section]) -> Page:
    """`errors` are the sections of the error analysis, which only the full report shows."""
    evidence = [
        _learning_curve(diagnosis),
        audit_section(diagnosis.findings, diagnosis.scale),
        *errors,
        _trials(diagnosis),
        _data(diagnosis, data),
        _skipped(diagnosis),
    ]
    sections = [
        *ladder_sections(diagnosis),
        *advice_sections(diagnosis, _gains(diagnosis)),
        _not_worth_it(diagnosis),
        Section("Findings", _findings(diagnosis), "text"),
        Section("Read as", _brief(diagnosis, data), "text"),
        *(
            Section(section.title, section.blocks, "html")
            for section in evidence
            if section.only != "text"
        ),
    ]
    lines = lead(diagnosis)
    if diagnosis.not_worth_it:
        names = [ACTIONS[advice.action].title.lower() for advice in diagnosis.not_worth_it]
        is_open = any(advice.action == "bigger-dev-set" for advice in diagnosis.advice)
        words = "No gain shown" if is_open else "Not worth it"
        lines.append(Text(f"{words}: {', '.join(names)}.", "muted"))
    return Page(f"Diagnosis of {data.name}", headline(diagnosis), lines, sections)


def _gains(diagnosis: Diagnosis) -> list[Block]:
    rows = [
        Interval(
            ACTIONS[advice.action].title,
            advice.gain,
            advice.evidence,
            "good" if advice in diagnosis.advice else "muted",
        )
        for advice in [*diagnosis.advice, *diagnosis.not_worth_it]
        if advice.gain and advice.evidence != "rule"
    ]
    words = Text("What each remedy gains on dev, with its 95% interval.", "muted")
    return [words, Intervals(rows, diagnosis.scale, are_differences=True)] if rows else []


def _not_worth_it(diagnosis: Diagnosis) -> Section:
    least = difference(diagnosis.min_gain, diagnosis.scale)
    rows = [[ACTIONS[advice.action].title, advice.why] for advice in diagnosis.not_worth_it]
    words = Text(f"These gain less than {least}, or too little to tell from noise.", "muted")
    return Section(
        "Not worth it", [words, Table(["Remedy", "Result"], rows)] if rows else [], "html"
    )


def _learning_curve(diagnosis: Diagnosis) -> Section:
    curve, sign = diagnosis.learning_curve, diagnosis.scale.sign
    if not curve:
        return Section("Learning curve", [])
    now = curve.points[-1]
    gains = [forecast.gain for forecast in curve.forecasts]
    measured = Line("measured", [p.rows for p in curve.points], [p.score for p in curve.points])
    ahead = Line(
        "forecast",
        [now.rows, *(forecast.rows for forecast in curve.forecasts)],
        [now.score, *(now.score - sign * gain.value for gain in gains)],
        [now.score, *(now.score + gain.scaled(-sign).low for gain in gains)],
        [now.score, *(now.score + gain.scaled(-sign).high for gain in gains)],
        dashed=True,
    )
    words = Text(
        f"Dev {diagnosis.metric} by training rows, and its forecast with a 95% band.", "muted"
    )
    chart = Lines([measured, ahead], "training rows", diagnosis.scale, log_x=True)
    return Section("Learning curve", [words, chart])


def _trials(diagnosis: Diagnosis) -> Section:
    trials = sorted(diagnosis.trials, key=lambda tried: -tried.gain.value)
    rows = [[tried.what, difference(tried.gain, diagnosis.scale)] for tried in trials]
    words = Text("Before the correction for choosing the best of them.", "muted")
    return Section("Every trial", [words, Table(["Change", "Gain"], rows)] if rows else [])


def _reading(diagnosis: Diagnosis, data: Summary) -> str:
    task = f"{count(len(data.classes), 'class', 'classes')}" if data.classes else "regression"
    rows = ", ".join(f"{size:,} {split}" for split, size in data.rows.items())
    features = count(len(data.columns.features), "feature")
    label = f"Label {data.columns.label!r} ({task})"
    return f"{label}, {features}; rows: {rows}; model: {diagnosis.model}."


def _findings(diagnosis: Diagnosis) -> list[Block]:
    """The first few in full, unless the verdict has quoted them."""
    unsaid = [f for f in diagnosis.findings if f.message not in (diagnosis.explanation or "")]
    blocks: list[Block] = [Text(f"{f.code}: {f.message}", "bad") for f in unsaid[:_MOST_FINDINGS]]
    if rest := list(dict.fromkeys(finding.code for finding in unsaid[_MOST_FINDINGS:])):
        blocks.append(Text(f"Also: {series(rest)}.", "bad"))
    return blocks


def _brief(diagnosis: Diagnosis, data: Summary) -> list[Block]:
    words = _reading(diagnosis, data)
    if data.columns.ignored:
        words += f" Not used: {listing(data.columns.ignored)}."
    return [Text(" ".join([words, *diagnosis.notes]), "muted")]


def _data(diagnosis: Diagnosis, data: Summary) -> Section:
    roles = data.columns
    rows = [["label", str(roles.label)]]
    rows += [["classes", listing(data.classes)]] if data.classes else []
    rows += [["positive class", data.positive]] if data.positive else []
    rows += [[role, name] for role in _NAMED_ROLES if (name := getattr(roles, role))]
    rows += [["probabilities", listing(roles.probabilities)]] if roles.probabilities else []
    for kind in dict.fromkeys(roles.features.values()):
        rows.append(
            [f"{kind} features", listing(n for n, k in roles.features.items() if k == kind)]
        )
    for reason in dict.fromkeys(roles.ignored.values()):
        rows.append(
            [f"not used: {reason}", listing(n for n, r in roles.ignored.items() if r == reason)]
        )
    notes = [Text(note) for note in [_reading(diagnosis, data), *diagnosis.notes]]
    return Section("How the data was read", [*notes, Table(["Role", "Columns"], rows)])


def _skipped(diagnosis: Diagnosis) -> Section:
    checks: dict[str, list[str]] = {}
    for skipped in diagnosis.skipped:
        checks.setdefault(skipped.reason, []).append(title(skipped.check))
    rows = [[", ".join(names), reason] for reason, names in checks.items()]
    return Section("What could not be measured", [Table(["Check", "Reason"], rows)] if rows else [])

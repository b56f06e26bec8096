"""What synthesis made, and whether its noise is enough."""

from collections.abc import Mapping, Sequence

from orthogon.analysis.finding import Finding
from orthogon.analysis.noise_reuse import NoiseCheck
from orthogon.report.page import Block, Code, Interval, Intervals, Page, Section, Table, Text
from orthogon.stats.scale import get_scale
from orthogon.stats.words import count, number


def synthesis_page(
    rows: int,
    out: str | None,
    findings: Sequence[Finding],
    sections: Sequence[Section],
    notes: Sequence[str],
) -> Page:
    made = count(rows, "row")
    headline = f"Wrote {made} to {out}." if out else f"Made {made}. Give --out to keep them."
    lead = [Text(finding.message, "bad") for finding in findings]
    last = Section("Notes", [Text(note, "muted") for note in notes])
    return Page("Synthesis", headline, lead, [*sections, last])


def next_section(command: str | None, dev: str | None) -> Section:
    blocks: list[Block] = [Code(command)] if command else []
    if command and not dev:
        real = "DEV is real, labelled rows that these were not made from."
        blocks.append(Text(f"{real} If you have none, run split first, and synthesize its output."))
    return Section("Next: judge on real rows", blocks)


def settings_section(settings: Mapping[str, str]) -> Section:
    return Section("Settings", [Table(["Setting", "Value"], list(settings.items()))])


def noise_section(
    reuse: float | None, held_out: Sequence[str], check: NoiseCheck | None
) -> Section:
    if reuse is None:
        return Section("Noise", [])
    blocks: list[Block] = [Text(f"Each second of noise is used {number(reuse)} times.")]
    if held_out:
        kept = count(len(held_out), "recording")
        blocks.append(Text(f"Kept out of training, for other splits: {kept}, in synthesis.json."))
    if check:
        rows = [
            Interval("In noise it heard", check.heard),
            Interval("In other noise", check.unheard),
        ]
        blocks.append(
            Text(f"The {check.metric} of a linear model trained on the mix, on new clips:")
        )
        blocks.append(Intervals(rows, get_scale(check.metric)))
    return Section("Noise", blocks)

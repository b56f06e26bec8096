"""What is learned about the gap between source rows and target rows."""

from dataclasses import dataclass, field
from typing import Literal

from orthogon.analysis.finding import Skipped
from orthogon.stats.estimate import Estimate
from orthogon.stats.scale import Scale

type Through = Literal["inputs", "measurement", "relation"]
# The metric on the source, and on the target if it has labels.
type Ends = tuple[Estimate, Estimate | None]


@dataclass(frozen=True)
class Parts:
    """The gap in three parts, which add up to it. A part that cannot be measured is None."""

    class_prior: Estimate | None = None
    inputs: Estimate | None = None
    relation: Estimate | None = None


@dataclass(frozen=True)
class Shift:
    """A column's shares on each side, and the share of rows that would have to change."""

    column: str
    distance: float
    bins: list[str]
    source: list[float]
    target: list[float]


@dataclass(frozen=True)
class Cause(Shift):
    """A column with the part of the gap that it would explain alone, so these may overlap.

    `through` is `inputs` if the target has more rows of a hard kind, `measurement` if the column's
    values have come to mean something else, and `relation` if labels changed where it is `where`.
    """

    explains: float
    through: Through
    where: list[str]


@dataclass(frozen=True)
class Mismatch:
    """Why a model does worse on the target.

    Attributes:
        expected_gap: For a target without labels: the gap if only the inputs have changed.
        overlap: From 0, where no source row could pass for a target row, to 1.
        columns: The columns to blame, most first. Empty unless the gap is surely a loss.
        drifted: The other columns that differ, although they cannot be shown to cost anything.
        classes: The class shares on each side, if the target has labels.
        nearest: The ids, or else the files, of the source rows most like the target.
    """

    metric: str
    scale: Scale = field(metadata={"json": "omit"})
    source: Estimate
    target: Estimate | None
    gap: Estimate | None
    expected_gap: Estimate | None
    parts: Parts
    overlap: float | None
    columns: list[Cause]
    drifted: list[Shift]
    classes: Shift | None
    nearest: list[object]
    skipped: list[Skipped]

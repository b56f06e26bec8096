"""The blocks that every result is described in once, to be rendered as text or as HTML.

All strings are plain text: the renderers escape them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from orthogon.stats.estimate import Estimate
from orthogon.stats.scale import Scale

type Tone = Literal["plain", "good", "bad", "muted"]

_FIGURE = re.compile(r"[-+<>]? ?\d[-+\d,.e]*(%|x| points)?")
_NO_FIGURE = ("", "-", "unknown", "undefined")


@dataclass(frozen=True)
class Text:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Code:
    """Something to copy."""

    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold figures alone, and so line up on the right."""
        columns = zip_longest(self.header, *self.rows, fillvalue="")
        return [
            any(map(_FIGURE.fullmatch, cells))
            and all(cell in _NO_FIGURE or _FIGURE.fullmatch(cell) for cell in cells)
            for _, *cells in columns
        ]


@dataclass(frozen=True)
class Card:
    """One item of a list, such as a piece of advice: a title, short tags, and its own blocks."""

    title: str
    tags: Sequence[str] = ()
    blocks: Sequence[Block] = ()
    tone: Tone = "plain"


@dataclass(frozen=True)
class Interval:
    """A row of an `Intervals` chart. An unknown estimate is shown as such, with its note."""

    label: str
    estimate: Estimate | None
    note: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Intervals:
    """Estimates on one axis. Differences are worded in points, and the axis marks zero."""

    rows: Sequence[Interval]
    scale: Scale
    are_differences: bool = False


@dataclass(frozen=True)
class Line:
    """A series of a `Lines` chart, with a band if `low` and `high` are given."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    dashed: bool = False


@dataclass(frozen=True)
class Lines:
    """A line chart, with `marks` as named places on x. Text renderers leave it out."""

    lines: Sequence[Line]
    x_label: str
    scale: Scale
    log_x: bool = False
    log_y: bool = False
    marks: Sequence[tuple[float, str]] = ()


@dataclass(frozen=True)
class Shares:
    """Distributions over the same bins, by name. Text renderers leave it out."""

    title: str
    bins: Sequence[str]
    series: Sequence[tuple[str, Sequence[float]]]


@dataclass(frozen=True)
class Pictures:
    """Small PNG images with their captions. Text renderers give the captions."""

    images: Sequence[tuple[bytes, str]]


type Block = Text | Code | Table | Card | Intervals | Lines | Shares | Pictures


@dataclass(frozen=True)
class Section:
    """A heading and its blocks. `only` keeps it to one medium, so that text fits one screen."""

    title: str
    blocks: Sequence[Block]
    only: Literal["text", "html"] | None = None


@dataclass(frozen=True)
class Page:
    """A result for people: the answer first, a few lines that follow from it, then evidence."""

    title: str
    headline: str
    lead: Sequence[Text] = ()
    sections: Sequence[Section] = ()

    def sections_for(self, medium: Literal["text", "html"]) -> list[Section]:
        return [part for part in self.sections if part.blocks and part.only in (None, medium)]

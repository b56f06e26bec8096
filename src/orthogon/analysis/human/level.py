"""What is known of how well people do. Free of NumPy, so that the command line starts at once."""

from dataclasses import dataclass

from orthogon.analysis.finding import Skipped
from orthogon.stats.estimate import Estimate


@dataclass(frozen=True)
class Annotator:
    name: str
    error: Estimate


@dataclass(frozen=True, repr=False)
class HumanLevel:
    """Error rates of people.

    Attributes:
        team: Of the plurality vote; `weighted_team` trusts each annotator as far as they deserve.
        bayes: From vote counts, `disagreement`. From named annotators, `floor`.
        disagreement: The Bayes error of a task whose labels are one person's votes.
        floor: The lowest level, which stands in for Bayes error on the ladder.
        against_gold: Whether true labels were known. If not, shared mistakes go unseen.
    """

    typical: Estimate
    best: Estimate | None
    team: Estimate | None
    weighted_team: Estimate | None
    bayes: Estimate | None
    disagreement: Estimate | None
    floor: Estimate
    floor_level: str
    against_gold: bool
    best_annotator: str | None
    annotators: list[Annotator]
    items: int
    labels: int
    notes: list[str]
    skipped: list[Skipped]

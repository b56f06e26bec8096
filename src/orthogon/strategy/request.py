"""What a diagnosis is asked to do, with every option already parsed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from orthogon.data.dataset import Dataset
from orthogon.learn.learner import Learner, Predictor
from orthogon.stats.estimate import Estimate
from orthogon.strategy.problem import Terms


@dataclass(frozen=True)
class Request:
    """The options of a diagnosis.

    Attributes:
        learner: The recipe of the user's model. Without one, orthogon's own baseline is used.
        predictor: The user's model, if it is already trained.
        floor: The human level, and `target_floor` that on the target where it differs.
        keep: Whether the model is trained to be kept, and so with no remedies tried.
        trials: A folder of exported trials that the user has run.
        corrected: Applies the label corrections of a review, once the rows have their splits.
    """

    learner: Learner | None = None
    predictor: Predictor | None = None
    floor: Estimate | None = None
    target_floor: Estimate | None = None
    budget: float = 10.0
    jobs: int | None = None
    open_test: bool = False
    keep: bool = False
    trials: Path | None = None
    terms: Terms = field(default_factory=Terms)
    corrected: Callable[[Dataset], Dataset] = lambda dataset: dataset

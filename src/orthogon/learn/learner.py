"""The protocols that every model is wrapped in."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from orthogon.data.dataset import Dataset
from orthogon.stats.outcomes import Predictions


class Predictor(Protocol):
    """A trained model. It reads only the features of the rows it is shown."""

    def predict(self, rows: Dataset) -> Predictions: ...


class Learner(Protocol):
    """A recipe for training. It is an immutable value that can be sent to another process."""

    @property
    def name(self) -> str: ...

    def fit(self, rows: Dataset, seed: int) -> Predictor: ...


@runtime_checkable
class Tunable(Learner, Protocol):
    """A learner with settings that can be turned."""

    def knobs(self, rows: Dataset) -> tuple[str, Mapping[str, Any]]:
        """Its family in `knobs.FAMILIES`, and its settings' values when trained on these rows."""

    def turned(self, changes: Mapping[str, Any]) -> Tunable:
        """A copy with these settings changed."""

    def how(self, changes: Mapping[str, Any]) -> str:
        """What the user would type to make the same changes."""

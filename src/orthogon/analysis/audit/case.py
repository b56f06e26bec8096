"""What every check is handed: the data, the model's predictions, and work that checks share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from orthogon.analysis.audit.lookalikes import Lookalike, likeliest_group
from orthogon.analysis.audit.sample import Sample, draw_sample
from orthogon.data.columns.markers import group_codes
from orthogon.data.dataset import Dataset
from orthogon.data.splitting import make_splits
from orthogon.stats.estimate import Estimate
from orthogon.stats.metric import Metric
from orthogon.stats.outcomes import Array, Outcomes, Predictions

type Refit = Callable[[Dataset], Estimate | None]


def without_columns(dataset: Dataset, names: list[str]) -> Dataset:
    roles = dataset.roles
    features = {name: kind for name, kind in roles.features.items() if name not in names}
    ignored = {**roles.ignored, **dict.fromkeys(names, "a suspected leak")}
    return replace(dataset, roles=replace(roles, features=features, ignored=ignored))


@dataclass(frozen=True, eq=False)
class Case:
    """A split under audit. `predictions` are for the dev rows."""

    dataset: Dataset
    metric: Metric
    predictions: Predictions | None
    seed: int
    refit: Refit | None

    @cached_property
    def train(self) -> Array:
        return self.dataset.rows("train")

    @cached_property
    def dev(self) -> Array:
        return self.dataset.rows("dev")

    @cached_property
    def test(self) -> Array:
        return self.dataset.rows("test")

    @cached_property
    def open_rows(self) -> Array:
        """The rows that advice may rest on."""
        return self.dataset.rows("train", "train-dev", "dev")

    @cached_property
    def sample(self) -> Sample:
        return draw_sample(self.dataset, self.open_rows, self.seed)

    @cached_property
    def lookalike(self) -> Lookalike | None:
        """The column that most looks like a group, if none is declared."""
        return None if self.dataset.roles.group else likeliest_group(self.dataset, self.sample)

    @cached_property
    def grouped(self) -> Dataset:
        """The data as it would be with that column declared a group."""
        if self.lookalike is None:
            return self.dataset
        name = self.lookalike.column
        dataset = without_columns(self.dataset, [name])
        groups = group_codes(dataset.frame[name], dataset.name)
        return replace(dataset, roles=replace(dataset.roles, group=name), groups=groups)

    @cached_property
    def outcomes(self) -> Outcomes | None:
        said = self.predictions
        return None if said is None else self.dataset.outcomes(self.dev, said)

    @cached_property
    def as_given(self) -> Estimate | None:
        """The judged model's dev score."""
        return None if self.outcomes is None else self.metric.estimate(self.outcomes, self.seed)

    @cached_property
    def trainable(self) -> Dataset:
        """The data with train and dev rows: as given, or else split here for a stand-in."""
        if len(self.train) and len(self.dev):
            return self.dataset
        return make_splits(self.dataset.take(self.open_rows), self.seed)

    @cached_property
    def baseline(self) -> Estimate | None:
        """The refitted learner's dev score with every leak left in."""
        return self.refit and self.refit(self.trainable)

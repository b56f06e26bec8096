"""The part that each column plays, and the options that name those parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, TypedDict

type Task = Literal["classification", "regression"]
type Kind = Literal["number", "category", "date", "text", "image", "audio"]
type Split = Literal["train", "train-dev", "dev", "test", "live"]
SPLITS: tuple[Split, ...] = ("train", "train-dev", "dev", "test", "live")

CONSTANT, EMPTY = "constant", "empty"

# Rows that `synthesize` made from one row share this column's value, and are a group.
ORIGIN = "synthesized_from"

# A path or glob, a pandas or Polars frame, an Arrow table or an array.
type Source = object


class Columns(TypedDict, total=False):
    """The options that say how to read a table, for functions, commands and orthogon.toml."""

    train: Annotated[Source, "The training rows, if each split has a file of its own."]
    train_dev: Annotated[Source, "Unseen rows drawn like train."]
    dev: Annotated[Source, "The dev rows."]
    test: Annotated[Source, "The test rows."]
    label: Annotated[str | Sequence[str], "The column with the truth. Default: 'label'."]
    prediction: Annotated[str, "The column with the model's answers. Default: 'prediction'."]
    probability: Annotated[str, "The column with the probability of the positive class."]
    positive: Annotated[object, "The positive class. Default: true, 1 or yes, else the rarer."]
    split: Annotated[str, "The column that names each row's split. Default: 'split'."]
    target: Annotated[str, "COLUMN=VALUE: the rows that are like real use."]
    id: Annotated[str, "The column that identifies a row."]
    group: Annotated[str, "The column whose rows belong together, such as a patient."]
    time: Annotated[str, "The column that orders the rows in time."]
    weight: Annotated[str, "The column with each row's weight in the metric."]
    ignore: Annotated[str | Sequence[str], "A column that is no model input. Repeatable."]
    task: Annotated[Task, "Inferred from the label unless given."]


class Reading(Columns, total=False):
    """The column options, and the metric that settles a task which the label leaves open."""

    metric: object


def with_metric(columns: Columns, metric: object) -> Reading:
    """The options to load with: 1 to 5 stars are amounts under `mae`, and classes under `f1`."""
    return {**columns, "metric": metric}


@dataclass(frozen=True)
class Roles:
    """Columns by the part they play. `ignored` gives the reason for each column left out."""

    label: str | None
    features: Mapping[str, Kind]
    prediction: str | None = None
    probabilities: tuple[str, ...] = ()
    split: str | None = None
    target: str | None = None
    id: str | None = None
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    ignored: Mapping[str, str] = field(default_factory=dict)

    @property
    def blank(self) -> tuple[str, ...]:
        """The columns left out only for being constant or empty; a user's model may name them."""
        return tuple(name for name, why in self.ignored.items() if why in (CONSTANT, EMPTY))

    @property
    def taken(self) -> set[str]:
        """The columns that have a part other than feature, or are left out."""
        parts = (self.label, self.prediction, self.split, self.target, self.id, self.group)
        named = (*parts, self.time, self.weight, *self.probabilities, *self.ignored)
        return {name for name in named if name is not None}

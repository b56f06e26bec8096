"""`human`: human level from several people's labels."""

from dataclasses import dataclass

from orthogon.analysis.human.floor import HumanFloor, floor_of
from orthogon.analysis.human.level import HumanLevel, human_level
from orthogon.analysis.human.truth import gold_codes, independent_of
from orthogon.api.command import command
from orthogon.api.options import Texts
from orthogon.api.result import Result
from orthogon.data.annotations import Annotations, read_annotations, read_gold
from orthogon.data.dataset import Dataset
from orthogon.data.roles import Source
from orthogon.data.tables import source_name
from orthogon.errors import InputError
from orthogon.report.page import Page
from orthogon.report.views.human import human_page
from orthogon.stats.outcomes import Array


@dataclass(frozen=True, repr=False)
class HumanResult(Result, HumanLevel):
    """The error of a typical annotator, of the best and of their vote, and a Bayes estimate."""

    def page(self) -> Page:
        return human_page(self)


@command
def human(
    annotations: Source = None,
    *,
    gold: Source = None,
    id: str | None = None,
    annotator: Texts | None = None,
    label: str | None = None,
    seed: int = 0,
) -> HumanResult:
    """Measure human level from several people's labels for the same items.

    Args:
        annotations: A row for each label given (id, annotator, label), a column for each
            annotator, or votes_<class> columns of counts.
        gold: A table of id and true label. Without one, people are judged by their agreement.
        id: The column that names the item. Default: 'id'.
        annotator: The column that names the annotator; or, repeated, each annotator's column.
        label: The column of labels given; where an item has one row, its true label.

    >>> votes = {"label": ["cat", "dog"], "votes_cat": [9, 3], "votes_dog": [1, 7]}
    >>> result = human(votes)
    >>> result.typical.value, result.team.value
    (0.2, 0.0)
    """
    if annotations is None:
        raise InputError("No annotations were given. Name a table of several people's labels.")
    people = [annotator] if isinstance(annotator, str) else annotator or ()
    read, truth = _with_truth(read_annotations(annotations, id, people, label), gold, id, label)
    return HumanResult(**vars(human_level(read, truth, seed)))


def human_floor(
    annotations: Source, gold: Source = None, dataset: Dataset | None = None, seed: int = 0
) -> HumanFloor:
    """The ladder's floor as an error rate, and for source and target apart where ids allow."""
    return floor_of(*_with_truth(annotations_for(annotations, dataset), gold), dataset, seed)


def annotations_for(source: Source, dataset: Dataset | None) -> Annotations:
    """Annotations whose id column has the usual name, or the name that the dataset's has."""
    return read_annotations(source, other_id=dataset.roles.id if dataset else None)


def _with_truth(
    annotations: Annotations, gold: Source, id: str | None = None, label: str | None = None
) -> tuple[Annotations, Array | None]:
    if gold is not None:
        where = source_name(gold).replace("the data", "the gold table")
        truth = gold_codes(annotations, *read_gold(gold, id or annotations.ids.name, label), where)
        if (truth < 0).all() or not annotations.ids.name:
            raise InputError(
                f"{where} labels no id of {annotations.name}. Give both an id column, with the "
                "same ids for the same items."
            )
        return annotations, truth
    if annotations.labels is None:
        return annotations, None
    truth = gold_codes(annotations, annotations.ids, annotations.labels, "its column of truth")
    return independent_of(annotations, truth) if (truth >= 0).any() else (annotations, None)

"""Groups that the user did not declare, but that a new split must not part."""

from dataclasses import replace

import numpy as np

from orthogon.analysis.audit.lookalikes import likeliest_group
from orthogon.analysis.audit.sample import draw_sample
from orthogon.data.columns.markers import group_codes
from orthogon.data.dataset import Dataset

_FEWEST_IDS = 5


def with_plain_groups(dataset: Dataset, seed: int) -> Dataset:
    """Data about to be split, grouped by a column that is certain to be a group, or by its id.

    The roles are unchanged, since the user's model may name the column. A split by time expects
    the same groups to return, and is left alone.

    >>> from orthogon.data.load import load
    >>> table = {"id": [7, 7, 1, 2, 3, 4], "label": [0, 1] * 3}
    >>> len(set(with_plain_groups(load(table), seed=0).groups))
    5
    """
    if dataset.groups is not None or dataset.roles.time:
        return dataset
    guess = likeliest_group(dataset, draw_sample(dataset, np.arange(len(dataset)), seed))
    if guess and guess.is_certain:
        name, why = guess.column, "looks like a group"
    elif repeated_ids(dataset) and dataset.ids.n_unique() >= _FEWEST_IDS:
        name, why = dataset.ids.name, "repeats"
    else:
        return dataset
    note = (
        f"{name!r} {why}, so rows with the same value stay in one split. "
        "If real use brings the same values again, `orthogon split --by-row` parts them."
    )
    groups = group_codes(dataset.frame[name], dataset.name)
    return replace(dataset, groups=groups, notes=(*dataset.notes, note))


def repeated_ids(dataset: Dataset) -> int:
    """How many rows have the id of an earlier row."""
    if not dataset.roles.id:
        return 0
    return dataset.ids.count() - dataset.ids.drop_nulls().n_unique()

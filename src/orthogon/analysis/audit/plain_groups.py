"""Groups that the user did not declare, but that a new split must not part."""

from dataclasses import replace

import numpy as np

from orthogon.analysis.audit.lookalikes import likeliest_group
from orthogon.analysis.audit.sample import draw_sample
from orthogon.data.columns.markers import group_codes
from orthogon.data.dataset import Dataset


def with_plain_groups(dataset: Dataset, seed: int) -> Dataset:
    """Data about to be split, grouped by a column that is certain to be a group.

    The roles are unchanged, since the user's model may name the column. A split by time expects
    the same groups to return, and is left alone.
    """
    if dataset.groups is not None or dataset.roles.time:
        return dataset
    guess = likeliest_group(dataset, draw_sample(dataset, np.arange(len(dataset)), seed))
    if not guess or not guess.is_certain:
        return dataset
    note = (
        f"{guess.column!r} looks like a group, so rows with the same value stay in one split. "
        "If real use brings the same values again, `orthogon split --by-row` parts them."
    )
    groups = group_codes(dataset.frame[guess.column], dataset.name)
    return replace(dataset, groups=groups, notes=(*dataset.notes, note))

"""Reading a source of any size. A large one gives a sample, and a census that counts all rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from orthogon.api.command import current_project
from orthogon.api.marks import with_corrections
from orthogon.data.dataset import Dataset
from orthogon.data.engines import any_large
from orthogon.data.load import load, load_tasks
from orthogon.data.roles import Columns, Source

if TYPE_CHECKING:
    from orthogon.data.engines.census import Census

Loaded = tuple[Dataset, "Census | None"]

_TOO_ALIKE = (
    "The label corrections from review are not applied: too many rows look like the reviewed ones. "
    "Review with an --id column, or raise ORTHOGON_CELLS_IN_MEMORY."
)


@dataclass(frozen=True, eq=False)
class OneLabel:
    """One of a source's several labels, already read. `load_any` takes it in the source's place."""

    source: Source
    dataset: Dataset
    census: Census | None


def load_any(data: Source, y: Source, columns: Columns, needs_label: bool = True) -> Loaded:
    """As `load`, for a source of any size."""
    if isinstance(data, OneLabel):
        return data.dataset, data.census
    return _loaded(
        data, y, columns, lambda x, y, given: [load(x, y, needs_label=needs_label, **given)]
    )[0]


def load_any_tasks(
    data: Source, y: Source, columns: Columns, beside: Sequence[Source] = ()
) -> tuple[list[Dataset], Census | None]:
    """As `load_tasks`. Sources that are compared, all in `beside`, are sampled at the same ids.

    Labels that are scored together have no census.
    """
    found = _loaded(data, y, columns, lambda x, y, given: load_tasks(x, y, **given), beside)
    return [task for task, _ in found], found[0][1] if len(found) == 1 else None


def load_each(data: Source, y: Source, columns: Columns) -> list[Loaded]:
    """A dataset for each label, all with the same rows, whether or not they have that label."""
    return _loaded(
        data, y, columns, lambda x, y, given: load_tasks(x, y, needs_label=False, **given)
    )


def _loaded(
    data: Source,
    y: Source,
    columns: Columns,
    read: Callable[[Source, Source, Columns], list[Dataset]],
    beside: Sequence[Source] = (),
) -> list[Loaded]:
    if not any_large(data, y, columns, beside):
        return [(task, None) for task in read(data, y, columns)]
    from orthogon.data.engines.sampling import sampled

    found = sampled(data, columns, lambda table, given: read(table, None, given), beside)
    return [_corrected(task, census) if census else (task, None) for task, census in found]


def _corrected(sample: Dataset, census: Census) -> Loaded:
    """Both with the corrections from review, whose rows the engine looks up."""
    from orthogon.data.engines.lookup import with_rows_like
    from orthogon.project.marks import corrected_cells, corrections_by_table

    project = current_project()
    if project is None or not corrections_by_table(project.root):
        return sample, census
    given = with_rows_like(census, corrected_cells(project.root, sample))
    if given is None:
        return replace(sample, notes=(*sample.notes, _TOO_ALIKE)), census
    found = with_corrections(given)
    changed = np.flatnonzero((found.truth != given.truth) & ~np.isnan(found.truth))
    labels = dict(
        zip(given.positions[changed].tolist(), found.truth[changed].tolist(), strict=True)
    )
    notes = (*sample.notes, *found.notes[len(given.notes) :])
    found = found.take(np.flatnonzero(np.isin(found.positions, sample.positions)))
    return replace(found, notes=notes, is_sample=True), replace(census, corrections=labels)

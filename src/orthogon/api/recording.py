"""Putting a command's run in the ledger of its project."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from orthogon.api.command import current_project
from orthogon.api.result import Result, plain
from orthogon.project.ledger import check_writable
from orthogon.stats.estimate import Estimate

if TYPE_CHECKING:
    from orthogon.data.dataset import Dataset
    from orthogon.stats.metric import Metric
    from orthogon.stats.outcomes import Predictions


def check_ledger() -> None:
    """Refuse, before long work, a project whose ledger could not record it."""
    if project := current_project():
        check_writable(project.root)


def record_run(
    command: str,
    dataset: Dataset,
    result: Result,
    metric: Metric,
    *,
    model: str,
    dev: Estimate | None,
    test: Estimate | None = None,
    predictions: Predictions | None = None,
    goal: Mapping[str, object] | None = None,
    looks: int = 1,
) -> None:
    """Store one model's run, if the running command is in a project.

    Args:
        test: Given only if test was scored, which counts as a look at it.
        predictions: For `dataset.rows("dev")`, in that order.
        goal: The limits, and whatever else changes the metric's meaning, such as `by` or `cost`.
        looks: How many models were judged on dev to arrive at this one.
    """
    project = current_project()
    if project is None:
        return
    import numpy as np

    from orthogon.project.fingerprints import inputs_fingerprint, row_keys, rows_fingerprint
    from orthogon.project.runs import Run, add_run
    from orthogon.project.snapshots import Snapshot

    rows = dataset.rows("dev")
    positive = None if dataset.positive is None else dataset.classes[dataset.positive]
    settings = plain({"positive": positive, **(goal or {})})
    run = Run(
        time=datetime.now(UTC).isoformat(timespec="seconds"),
        command=command,
        model=model,
        data=dataset.name,
        label=dataset.roles.label,
        inputs_fingerprint=inputs_fingerprint(dataset),
        labels_fingerprint=rows_fingerprint(dataset, np.arange(len(dataset))),
        dev_fingerprint=rows_fingerprint(dataset, rows),
        scale=metric.scale,
        goal={key: value for key, value in settings.items() if value not in (None, [], {})},
        dev=dev,
        test=test,
        looks=looks,
    )
    snapshot = None
    if predictions:
        outcomes = dataset.outcomes(rows, predictions)
        snapshot = Snapshot.of(row_keys(dataset, rows), dataset.classes, outcomes).to_bytes()
    add_run(project.root, run, result.to_json(), snapshot)

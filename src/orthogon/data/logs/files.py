"""Training logs as tables: one for each run, with a column for each logged series."""

import json
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from orthogon.data.columns.cells import typed
from orthogon.data.logs.columns import EPOCH, RUN, SIDES, STEP, counter
from orthogon.data.roles import Source
from orthogon.data.sheets import file_and_sheet
from orthogon.data.tables import paths_of, read_table
from orthogon.errors import InputError

_USUAL_NAMES = ("history.csv", "metrics.csv", "trainer_state.json")


def log_tables(source: Source) -> Iterator[tuple[str, pl.DataFrame]]:
    """The name and table of each run in a file, a run's folder, a glob or an object."""
    if not isinstance(source, str | os.PathLike):
        yield from _runs("the log", _from_object(source))
    elif file_and_sheet(source)[1]:
        yield from _runs(str(source), read_table(source))
    else:
        # The files of a glob are separate runs, and not parts of one table.
        for file in map(_log_in, paths_of(source)):
            yield from _runs(str(file), _from_file(file))


def _log_in(path: Path) -> Path:
    if not path.is_dir():
        return path
    for name in _USUAL_NAMES:
        if (path / name).is_file():
            return path / name
    raise InputError(f"The folder {path} holds none of {', '.join(_USUAL_NAMES)}. Name the log.")


def _from_file(path: Path) -> pl.DataFrame:
    if path.suffix.lower() != ".json":
        return read_table(path)
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and error.msg != "Extra data":
            raise InputError(
                f"{path} is not valid JSON at line {error.lineno}. Check that it is whole."
            ) from error
        # It may be JSON Lines; if not, the table reader says what is wrong with it.
        return read_table(path)
    try:
        return _from_object(content)
    except InputError as error:
        raise InputError(
            f"{path} holds no training log. Give a trainer_state.json, a list of records, "
            "or a list of values for each name."
        ) from error


def _from_object(log: Any) -> pl.DataFrame:
    """A table, a Keras History, or the state of a Hugging Face Trainer."""
    for key in ("history", "log_history"):
        log = log.get(key, log) if isinstance(log, dict) else getattr(log, key, log)
    if isinstance(log, str):
        raise InputError("A training log must be a table of losses, not text.")
    if isinstance(log, list) and all(isinstance(record, dict) for record in log):
        log = [_unmasked(record) for record in log]
    frame = typed(read_table(log), "the log")
    # The Trainer ends with a summary, whose `train_loss` is the mean of the whole run.
    if "train_runtime" in frame.columns:
        return frame.filter(pl.col("train_runtime").is_null()).drop("train_loss", strict=False)
    return frame


def _unmasked(record: dict[str, Any]) -> dict[str, Any]:
    """The Trainer writes a NaN loss as 0, but leaves the gradient's norm as it is."""
    norm = record.get("grad_norm")
    is_masked = record.get("loss") == 0 and isinstance(norm, float) and math.isnan(norm)
    return record | {"loss": None} if is_masked else record


def _runs(name: str, frame: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    frame = frame.select(cells for cells in frame if not cells.dtype.is_nested())
    if not frame.width:
        raise InputError(
            f"The values in {name} are nested. Give one list of numbers for each name, "
            "such as 'loss' and 'val_loss'."
        )
    keys = [key for key in frame.columns if counter([key], RUN) and frame[key].n_unique() > 1]
    if not keys or frame.select(keys).n_unique() == frame.height:
        yield name, _side_by_side(frame)
        return
    for values, run in frame.partition_by(keys, as_dict=True).items():
        which = ", ".join(f"{key} {value}" for key, value in zip(keys, values, strict=True))
        yield f"{name} ({which})", _side_by_side(run)


def _side_by_side(frame: pl.DataFrame) -> pl.DataFrame:
    """Where a column says "train" or "val" on each row, give each side columns of its own."""
    for cells in frame.select(pl.col(pl.String, pl.Categorical)):
        phases = cells.cast(pl.String).str.to_lowercase()
        if phases.null_count() < len(phases) and phases.is_in(list(SIDES)).all():
            counters = [name for name in frame.columns if counter([name], EPOCH | STEP)]
            series = pl.exclude(cells.name, *counters)
            sides = [
                pl.when(phases == phase).then(series).name.prefix(f"{phase}_")
                for phase in phases.drop_nulls().unique(maintain_order=True)
            ]
            return frame.select(*counters, *sides)
    return frame

"""The sample of the target that `--like` names, without any test row."""

import os
from pathlib import Path

import polars as pl

from orthogon.data.dataset import Dataset
from orthogon.data.load import load
from orthogon.data.media import media_columns
from orthogon.data.names import match_column
from orthogon.data.roles import Columns, Source
from orthogon.data.tables import read_table
from orthogon.errors import InputError

_FEWEST_ROWS = 5


def is_own_dev(like: Source, data: Source) -> bool:
    """Whether `like` is the word dev, or the data itself."""
    if not isinstance(like, str | os.PathLike):
        return like is not None and like is data
    is_data = isinstance(data, str | os.PathLike) and Path(data).resolve() == Path(like).resolve()
    return is_data or (like == "dev" and not Path(like).exists())


def target_sample(like: Source, dataset: Dataset, is_own: bool) -> pl.DataFrame:
    """Its inputs, under the names that they have in the dataset."""
    if is_own and dataset.splits is None:
        raise InputError(
            f"{dataset.name} has no dev rows to imitate. Give --like DATA or --target."
        )
    sample = dataset if is_own else _loaded(like, dataset)
    rows = (
        sample.rows("dev")
        if len(sample.rows("dev")) or is_own
        else sample.rows("train", "train-dev")
    )
    inputs: pl.DataFrame = _inputs(sample, dataset)[rows]
    if not is_own and len(test := dataset.rows("test")):
        barred = _keys(dataset.frame[inputs.columns][test], dataset)
        inputs = inputs.filter(~_keys(inputs, dataset).is_in(barred.implode()))
    if len(inputs) < _FEWEST_ROWS:
        raise InputError(
            f"--like has {len(inputs)} rows outside test, and needs {_FEWEST_ROWS}. "
            "Give a sample of the target that is no part of test."
        )
    return inputs


def _loaded(like: Source, dataset: Dataset) -> Dataset:
    table, columns = read_table(like), Columns()
    if dataset.roles.split and (
        split := match_column(table.columns, dataset.roles.split, "--like")
    ):
        columns["split"] = split
    return load(like, needs_label=False, **columns)


def _inputs(sample: Dataset, dataset: Dataset) -> pl.DataFrame:
    if files := media_columns(dataset):
        theirs = [n for n, kind in media_columns(sample).items() if kind in files.values()]
        names = dict(zip(files, theirs, strict=False))
    else:
        found = {n: match_column(sample.frame.columns, n, "--like") for n in dataset.roles.features}
        names = {ours: theirs for ours, theirs in found.items() if theirs}
    if not names:
        raise InputError(
            f"--like {sample.name} has none of the inputs of {dataset.name}. "
            "Give the same kind of files, or the same columns."
        )
    return pl.DataFrame({ours: sample.frame[theirs] for ours, theirs in names.items()})


def _keys(inputs: pl.DataFrame, dataset: Dataset) -> pl.Series:
    """Equal for the same file, or the same cells, however they were written."""
    if media_columns(dataset):
        return pl.Series([os.path.realpath(path) for path in inputs.to_series()])
    return inputs.with_columns(pl.selectors.numeric().cast(pl.Float64)).cast(pl.String).hash_rows()

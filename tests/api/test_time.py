"""Neighbours in time that err together do not count as independent evidence."""

from datetime import date, datetime

import duckdb
import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import orthogon
from orthogon.data.load import load


def drifting(random, n, correlation):
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], random.normal(size=n))


def forecasts(seed, correlation=0.9, n=1500):
    """Shuffled rows, whose errors have an RMSE of 1."""
    random, label = np.random.default_rng(seed), np.sin(np.arange(n))
    said = label + drifting(random, n, correlation)
    table = {"id": np.arange(n), "at": np.arange(n), "label": label, "prediction": said}
    slow = drifting(np.random.default_rng(seed + 1000), n, 0.99)
    return pl.DataFrame({**table, "slow": slow})[random.permutation(n)]


def rmse(table, **options):
    return orthogon.score(table, **options).metrics["all"]["rmse"]


def test_intervals_hold_the_truth_and_equal_models_tie():
    tables = [forecasts(seed) for seed in range(60)]
    plain, timed = ([rmse(table, time=time) for table in tables] for time in (None, "at"))
    assert sum(e.low <= 1 <= e.high for e in plain) < 40
    assert sum(e.low <= 1 <= e.high for e in timed) >= 53
    results = [orthogon.compare(tables[at : at + 2], time="at") for at in range(0, 40, 2)]
    assert sum(result.verdict == "clear" for result in results) <= 3
    assert sum(bool(result.slices) for result in results) <= 2


def test_independent_errors_keep_their_narrow_intervals():
    tables = [forecasts(seed, 0.0) for seed in range(30)]
    ratios = [rmse(t, time="at").standard_error / rmse(t).standard_error for t in tables]
    assert min(ratios) == 1 and np.mean(ratios) < 1.15


def test_a_run_of_errors_is_no_slice_but_a_worse_period_is():
    tables = [forecasts(seed) for seed in range(10)]
    assert sum(bool(orthogon.slices(table).slices) for table in tables) >= 5
    assert sum(bool(orthogon.slices(table, time="at").slices) for table in tables) <= 1
    worse = pl.col("prediction") + 2 * (pl.col("at") > 1200)
    found = orthogon.slices(forecasts(0, 0.0).with_columns(worse), time="at").slices
    assert found[0].conditions[0].column == "at"


def test_blocks_are_no_groups_and_a_few_times_make_none():
    assert load(forecasts(0), time="at").groups is None
    two_days = forecasts(0).with_columns(pl.col("at") // 750)
    assert rmse(two_days, time="at") == rmse(two_days)


def test_a_small_late_target_has_blocks_of_its_own():
    late = pl.when(pl.col("at") < 5700).then(pl.lit("train-dev")).otherwise(pl.lit("dev"))
    tables = (forecasts(seed, n=6000).with_columns(split=late) for seed in range(10))
    found = [orthogon.mismatch(table, time="at") for table in tables]
    assert sum(each.gap.low <= 0 <= each.gap.high for each in found) >= 8
    assert sum(bool(each.columns) for each in found) <= 1


@pytest.mark.parametrize(
    "stored",
    [
        pl.col("at"),
        pl.lit(date(2020, 1, 1)) + pl.duration(days=pl.col("at") // 10),
        pl.lit(datetime(2020, 1, 1)).dt.replace_time_zone("Asia/Tokyo") + pl.duration(hours="at"),
    ],
    ids=["number", "date", "zoned"],
)
@pytest.mark.parametrize("engine", [str, duckdb.read_parquet], ids=["polars", "duckdb"])
def test_an_engine_counts_by_blocks_too(stored, engine, tmp_path, monkeypatch):
    tables = [forecasts(seed, n=24_000).with_columns(at=stored) for seed in (0, 1)]
    paths = [str(tmp_path / f"{name}.parquet") for name in "ab"]
    for table, path in zip(tables, paths, strict=True):
        table.write_parquet(path)

    def figures(sources):
        return rmse(sources[0], time="at"), orthogon.compare(sources, time="at").ranking[1].behind

    expected = figures(tables)
    monkeypatch.setenv("ORTHOGON_CELLS_IN_MEMORY", "50000")
    for found, wanted in zip(figures([engine(path) for path in paths]), expected, strict=True):
        assert (found.n, found.value) == (wanted.n, pytest.approx(wanted.value))
        assert found.standard_error == pytest.approx(wanted.standard_error, rel=0.2)

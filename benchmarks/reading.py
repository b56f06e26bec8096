"""CPU time to load long and wide tables, beside plain reads that infer and check nothing."""

import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

from orthogon.data.load import load
from orthogon.data.tables import write_table

SHAPES = {"1M x 20": (1_000_000, 1), "10k x 2,000": (10_000, 105)}
READERS = {
    "csv": {"orthogon": load, "pandas": pd.read_csv, "polars": pl.read_csv},
    "parquet": {"orthogon": load, "pandas": pd.read_parquet, "polars": pl.read_parquet},
}


def table(rows, blocks):
    chance = np.random.default_rng(0)
    colours = pl.Series(["red", "green", "dark blue"])
    return pl.DataFrame(
        {f"amount_{n}": chance.normal(size=rows).round(4) for n in range(10 * blocks)}
        | {f"count_{n}": chance.integers(0, 999, rows) for n in range(5 * blocks)}
        | {f"colour_{n}": colours.gather(chance.integers(0, 3, rows)) for n in range(4 * blocks)}
        | {name: chance.integers(0, 2, rows) for name in ("label", "prediction")}
    )


def seconds(read, path):
    start = time.process_time()
    read(path)
    return time.process_time() - start


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for shape, suffix in product(SHAPES, READERS):
            path = Path(folder, f"table.{suffix}")
            write_table(table(*SHAPES[shape]), path)
            for name, read in READERS[suffix].items():
                best = min(seconds(read, path) for _ in range(3))
                print(f"{shape:12} {suffix:8} {name:9} {best:.2f} s")

"""Time and peak memory of `diagnose` on 2M and 20M rows of Parquet, 20 columns wide."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measure import ORTHOGON, measured

ROWS_A_FILE = 500_000


def part(seed):
    """A model that does worse on the phones of older users."""
    chance, n = np.random.default_rng(seed), ROWS_A_FILE
    label, age = chance.random(n) < 0.3, chance.integers(18, 80, n)
    device = pl.Series(["phone", "laptop", "tablet"]).gather(chance.integers(0, 3, n))
    skill = np.where((device == "phone").to_numpy() & (age > 50), 1.0, 4.0)
    splits = pl.Series(["train"] * 7 + ["train-dev", "dev", "test"])
    return pl.DataFrame(
        {f"x{k}": chance.normal(size=n).astype(np.float32) + label * (k < 3) for k in range(15)}
        | {"age": age, "device": device, "split": splits.gather(chance.integers(0, 10, n))}
        | {
            "label": label,
            "prob_true": 1 / (1 + np.exp(skill * (0.5 - label) + chance.normal(size=n))),
        }
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder, TemporaryDirectory() as working:
        for rows in (2_000_000, 20_000_000):
            for seed in range(rows // ROWS_A_FILE):
                if not (path := Path(folder, f"part-{seed:03}.parquet")).exists():
                    part(seed).write_parquet(path, compression="lz4")
            for budget in ("0", "10s"):
                run = measured([*ORTHOGON, "diagnose", folder, "--budget", budget], working)
                print(f"{rows:>11,} {budget:>4} {run.seconds:5.1f} s {run.megabytes / 1000:.2f} GB")

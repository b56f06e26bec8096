"""Splits beside scikit-learn's, and how often the audit is right.

python benchmarks/split.py speed    a stratified split of 1M rows in 100k groups, numbered or named
python benchmarks/split.py audit    false alarms and detections on simulated tables
"""

import sys
import time
from dataclasses import replace

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedGroupKFold

from orthogon import Folds, split
from orthogon.analysis.audit import audit
from orthogon.data.load import load
from orthogon.stats.metrics import default_metric

SEEDS = 200


def timed(work, repeats=3):
    """The result, and the least CPU time that it took."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def speed():
    rng, n = np.random.default_rng(0), 1_000_000
    x, y = rng.random((n, 4)), rng.choice(3, n, p=[0.7, 0.2, 0.1])
    numbers = pl.Series(rng.integers(0, 100_000, n))
    for kind, groups in {"integer": numbers, "text": "patient-" + numbers.cast(pl.String)}.items():
        print(f"{kind} groups")
        side_by_side(x, y, groups)
    for rows, width in (100_000, 20), (5_000, 2_000):
        data = shuffled(pl.DataFrame(rng.random((rows, width))).with_columns(label=y[:rows]), rng)
        _, seconds = timed(lambda data=data: audit(data, default_metric(3)))
        print(f"audit of {rows:,} rows by {width:,} columns: {seconds:.2f} s")


def side_by_side(x, y, groups):
    frame, array = pl.DataFrame(x).with_columns(label=y, group=groups), groups.to_numpy()

    def held(splitter):
        return [rows for _, rows in splitter.split(x, y, array)]

    def three_way():
        result = split(frame, group="group", sizes="60/20/20")
        return [result.indices(name) for name in result.rows]

    runs = {
        "StratifiedGroupKFold(5)": timed(lambda: held(StratifiedGroupKFold(5)), repeats=1),
        "orthogon.Folds(5)": timed(lambda: held(Folds(5))),
        "orthogon.split, audit included": timed(three_way),
    }
    peer, shares = runs["StratifiedGroupKFold(5)"][1], np.bincount(y) / len(y)
    for name, (parts, seconds) in runs.items():
        off = np.abs([np.bincount(y[rows]) / len(rows) - shares for rows in parts]).max()
        print(f"  {name:32}{seconds:6.2f} s {peer / seconds:5.1f}x  class shares off by {off:.1e}")


def shuffled(table, rng):
    data = load(table)
    return replace(data, splits=rng.choice([0, 2, 3], len(data), p=[0.6, 0.2, 0.2]))


def base(rng, n, width=10, noise=1.0):
    x = rng.normal(size=(n, width))
    score = x[:, 0] + 0.7 * x[:, 1] + noise * rng.normal(size=n)
    return pl.DataFrame(x), score


def ordinary(rng, n=1000, cut=0.0, **shape):
    table, score = base(rng, n, **shape)
    return table.with_columns(label=score > cut, town=rng.zipf(1.5, n) % 40)


def strong_category(rng, n=1000):
    table, score = base(rng, n)
    product = rng.integers(0, 40, n)
    return table.with_columns(label=score + 4 * rng.normal(size=40)[product], product=product)


def few_rows_possible(rng):
    cells = rng.integers(0, 2, (1000, 9))
    return pl.DataFrame(cells[:, 1:]).with_columns(label=cells[:, 0])


def noisy_copy(rng):
    table = ordinary(rng)
    return table.with_columns(after=table["label"].to_numpy() ^ (rng.random(len(table)) < 0.01))


def summed(rng):
    table, _ = base(rng, 1000)
    return table.with_columns(label=(pl.nth(2) + pl.nth(5) - pl.nth(7)).round(2))


def people(rng, name):
    who = rng.integers(0, 40, 1000)
    x = rng.normal(size=(40, 6))[who] + rng.normal(size=(1000, 6))
    label = rng.normal(size=40)[who] + 0.3 * rng.normal(size=1000)
    return pl.DataFrame(x).with_columns(**{name: who}, label=label)


SOUND = {
    "1,000 rows": ordinary,
    "100 rows": lambda rng: ordinary(rng, 100),
    "200 rows, 300 columns": lambda rng: ordinary(rng, 200, width=300),
    "a class of 3%": lambda rng: ordinary(rng, cut=3),
    "strong inputs": lambda rng: ordinary(rng, noise=0.1),
    "a category that explains 85% of the label": strong_category,
    "eight yes/no columns": few_rows_possible,
}
LEAKY = {
    "a copy of the label, 1% flipped": (noisy_copy, "label-leak"),
    "a sum of three columns, rounded": (summed, "label-leak"),
    "40 people in a column called patient": (lambda rng: people(rng, "patient"), "group-leak"),
    "the same in a column called c7": (lambda rng: people(rng, "c7"), "group-leak"),
}


def codes(make):
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        data = shuffled(make(rng), rng)
        yield {finding.code for finding in audit(data, default_metric(len(data.classes))).findings}


def quality():
    for name, make in SOUND.items():
        found = list(codes(make))
        leaks = np.mean([any(code.endswith("leak") for code in each) for each in found])
        print(f"{name:44} a leak {leaks:6.1%}   any finding {np.mean(list(map(bool, found))):6.1%}")
    for name, (make, code) in LEAKY.items():
        print(f"{name:44} {code} {np.mean([code in each for each in codes(make)]):6.1%}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "audit"]:
        {"speed": speed, "audit": quality}[part]()

"""The studies on real data, and how often two equal arms are told apart.

    python benchmarks/studies.py ../shared/data [CASE...]

Each case prints its study and the processor time that it took on one core.
"""

import random
import shutil
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import orthogon
from orthogon.data.formats.folders import folder_table
from orthogon.data.load import load
from orthogon.learn.nets.learner import Net
from orthogon.stats.metrics import default_metric
from orthogon.stats.paired import gain
from orthogon.strategy.problem import Design, Fold
from orthogon.strategy.studies.experiment import SEEDS
from orthogon.strategy.studies.ruling import trained_gain

DATA, WORK = Path(sys.argv[1]), Path(tempfile.mkdtemp())
ASPECTS = ["food", "service", "ambiance", "noise"]
CEBAB = {"data": DATA / "pipeline/cebab.parquet", "group": "review_group", "ignore": "is_original"}


def study(kind, data, **options):
    return orthogon.study(kind, data, jobs=1, budget="1h", **options)


def images(name):
    with tarfile.open(DATA / f"images/{name}.tar.gz") as archive:
        archive.extractall(WORK, filter="data")
    return WORK / name


def cifar():
    return study("transfer", images("cifar10_test"), rows=500, encoder="facebook/dinov2-small")


def sentiment():
    table = pl.read_parquet(DATA / "mismatch/sentiment_sentences.parquet")
    table = table.sample(fraction=1, shuffle=True, seed=0).drop("source")
    table = table.unique("text", maintain_order=True)
    encoder = "sentence-transformers/all-MiniLM-L6-v2"
    return study("transfer", None, train=table[:300], dev=table[300:1300], encoder=encoder)


def usps(is_shuffled=False):
    files = sorted(images("usps_test").glob("*/*"))
    random.Random(0).shuffle(files)
    for at, file in enumerate(files):
        folder = WORK / "usps" / ("train" if at < 200 else "dev") / file.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder)
    matched = WORK / f"matched-{is_shuffled}"
    orthogon.synthesize(images("mnist_5k"), like=WORK / "usps/train", out=matched)
    source = folder_table(matched)
    source = source.with_columns(pl.col("label").shuffle(0)) if is_shuffled else source
    return study("transfer", WORK / "usps", source=source)


def equal_arms(repeats=20):
    """One net against itself with other seeds: every clear difference is a false alarm."""
    tables = {"phoneme": "label", "california_housing": "median_house_value"}
    tables |= {"letter": "letter", "diamonds": "price"}
    lines = []
    for n_train, n_dev in [(200, 2000), (1000, 1000)]:
        design, alarms = Design((Fold(np.arange(n_train), n_train + np.arange(n_dev)),)), []
        for name, label in tables.items():
            rows = load(DATA / f"tabular/{name}.parquet", label=label)
            for seed in range(repeats):
                drawn = rows.take(np.random.default_rng(seed).permutation(len(rows)))
                alarms.append(false_alarms(drawn, design, 2 * SEEDS * seed))
        counts = np.sum(alarms, axis=0)
        lines.append(f"{n_train} / {n_dev} rows, {len(alarms)} trials: {counts} false alarms")
    return "\n".join(["By the paired test, widened with one seed, and as a study does:", *lines])


def false_alarms(rows, design, seed):
    def fit(seed):
        net = Net().fit(rows.take(design.train), seed)
        return rows.outcomes(design.dev, net.predict(rows.take(design.dev)))

    metric = default_metric(len(rows.classes))
    first, second = ([fit(seed + start + turn) for turn in range(SEEDS)] for start in (0, SEEDS))
    found = [gain(metric, first[0], second[0])]
    found += [trained_gain(metric, first[:n], second[:n], design, 0) for n in (1, None)]
    return [not one.low <= 0 <= one.high for one in found]


CASES = {
    "cifar": cifar,
    "sentiment": sentiment,
    "usps": usps,
    "usps-shuffled": lambda: usps(is_shuffled=True),
    "emotions": lambda: study("multitask", DATA / "multilabel/emotions.parquet", label="label_*"),
    "cebab-multitask": lambda: study("multitask", label=[*ASPECTS, "rating"], **CEBAB),
    "cebab-pipeline": lambda: study("pipeline", label="rating", via=ASPECTS, **CEBAB),
    "equal-arms": equal_arms,
}

if __name__ == "__main__":
    try:
        for case in sys.argv[2:] or CASES:
            began = time.process_time()
            print(f"== {case}\n{CASES[case]()}\n{time.process_time() - began:.0f} s", flush=True)
    finally:
        shutil.rmtree(WORK)

"""How often `mismatch` names a planted shift in real tables, and how fast it is.

    python benchmarks/mismatch.py planted DATA [development|held-out|fresh] [SEEDS]
    python benchmarks/mismatch.py text DATA [SEEDS]
    python benchmarks/mismatch.py speed [ROWS]

DATA is the folder of public datasets. The `development` tables shaped the method most, and the
other two sets a little.
"""

import os
import sys
import time
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl

import orthogon
from orthogon.data.load import load
from orthogon.learn.builtin import Builtin

TABLES = {
    "development": {
        "adult.parquet": "income",
        "phoneme.parquet": "label",
        "credit_scoring.parquet": "status",
        "california_housing.parquet": "median_house_value",
    },
    "held-out": {
        "Telco-Customer-Churn.csv": "Churn",
        "letter.parquet": "letter",
        "bank-additional.csv": "y",
        "diamonds.parquet": "price",
    },
    "fresh": {
        "lending_club.parquet": "class",
        "mammography.parquet": "calcification",
        "ames.parquet": "sale_price",
        "credit_g.parquet": "risk",
        "beijing_pm25.parquet": "pm25",
    },
}
TRAIN, MOST_A_SIDE = 3000, 3000
LEAST_GAP = 4  # In standard errors. A planted shift that costs less cannot be expected to show.


class Table:
    """A model trained on some rows of a table, and shifts planted in half of the others."""

    def __init__(self, path, label):
        self.dataset = load(path, label=label)
        order = np.random.default_rng(0).permutation(len(self.dataset))
        train, self.pool = np.split(order, [min(TRAIN, len(order) // 4)])
        self.model = Builtin("boosting").fit(self.dataset.take(train), 0)
        self.said = self.model.predict(self.dataset)
        frame, features = self.dataset.frame, self.dataset.roles.features
        self.numbers = [n for n in features if features[n] == "number" and frame[n].n_unique() > 8]
        self.losses = abs(self.said.values - self.dataset.truth)
        if self.dataset.classes:
            self.losses = self.losses.clip(0, 1)

    def case(self, kind, rng):
        """The table to analyse, and the column that was altered."""
        source, target = np.array_split(rng.permutation(self.pool), 2)
        column = str(rng.choice(self.numbers))
        values = self.dataset.frame[column].cast(pl.Float64).fill_null(strategy="mean").to_numpy()
        ranks = pl.Series(values).rank().to_numpy() / len(values)
        if kind == "selection":
            is_harder = np.corrcoef(ranks, self.losses)[0, 1] > 0
            target = target[
                rng.random(len(target)) < (ranks if is_harder else 1 - ranks)[target] ** 3
            ]
        if kind == "prior":
            truth = self.dataset.truth
            missed = np.bincount(truth, self.losses) / np.bincount(truth)
            keep = np.where(missed > np.median(missed), 1, rng.uniform(0.1, 0.3))
            target = target[rng.random(len(target)) < keep[truth[target]]]
        rows = np.concatenate([source[:MOST_A_SIDE], target[:MOST_A_SIDE]])
        is_target = np.isin(rows, target)
        both, values = self.dataset.take(rows), values[rows]
        noise, old = rng.normal(size=len(rows)), both.frame[column].cast(pl.Float64)
        altered = {
            "noise": old + 1.5 * values.std() * noise,
            "offset": old + 1.5 * values.std() * rng.choice([-1, 1]),
            "missing": old.set(pl.Series(noise > -0.5), None),
        }
        said = self.said.take(rows)
        if kind in altered:
            both.frame.replace_column(
                both.frame.get_column_index(column),
                altered[kind].zip_with(pl.Series(is_target), old),
            )
            said = self.model.predict(both)
        truth, n_classes = both.truth, len(both.classes)
        if kind == "relation":
            inside = is_target & (abs(ranks[rows] - rng.integers(2)) < 0.4) & (noise > 0)
            other = (truth + 1) % n_classes if n_classes else truth + 1.5 * truth.std()
            truth = np.where(inside, other, truth)
        frame = both.frame[list(both.roles.features)].with_columns(
            label=truth, prediction=said.values, split=np.where(is_target, "dev", "train-dev")
        )
        if n_classes:
            frame = frame.with_columns(
                **{f"prob_{k}": said.probabilities[:, k] for k in range(n_classes)}
            )
        if kind in ("harmless", "relation"):
            frame = frame.with_columns(unused=rng.normal(size=len(rows)) + 2 * is_target)
        return frame, column, both.task


PARTS = {
    "none": None,
    "harmless": None,
    "prior": "class_prior",
    "selection": "inputs",
    "noise": "inputs",
    "offset": "inputs",
    "missing": "inputs",
    "relation": "relation",
}


def judged(found, part, column):
    """Whether the part is right and whether the columns are, or None for a shift too cheap."""
    if part is None:
        return found.gap.low <= 0, not found.columns
    if found.gap.value < LEAST_GAP * found.gap.standard_error:
        return None
    known = {name: each.value for name, each in vars(found.parts).items() if each}
    first = [cause.column for cause in found.columns[:1]]
    is_right = max(known, key=known.get, default=None) == part
    return is_right, first == ([] if part == "class_prior" else [column])


def planted(data, half="held-out", seeds=10):
    tallies = defaultdict(list)
    for name, label in TABLES[half].items():
        table = Table(Path(data, "tabular", name), label)
        for number, (kind, part) in enumerate(PARTS.items()):
            for seed in range(int(seeds) * bool(kind != "prior" or table.dataset.classes)):
                frame, column, task = table.case(kind, np.random.default_rng([number, seed]))
                found = orthogon.mismatch(frame, task=task, seed=seed)
                if verdict := judged(found, part, column):
                    tallies[kind].append(verdict)
                    if not all(verdict):
                        parts = [
                            each and round(each.value / found.gap.value, 2)
                            for each in vars(found.parts).values()
                        ]
                        print(
                            "missed:", name, kind, column, parts, [c.column for c in found.columns]
                        )
    print(f"{'shift':10} cases  part  columns")
    for kind, verdicts in tallies.items():
        print(f"{kind:10} {len(verdicts):5} " + "".join(f"{n:5}" for n in np.sum(verdicts, axis=0)))


def text(data, seeds=10):
    """Sentences from another site keep their meaning, so any `relation` there is a mistake."""
    table = pl.read_parquet(Path(data, "mismatch", "sentiment_sentences.parquet"))
    table = table.with_columns(pl.col("label").rank("dense").cast(int) - 1)
    tallies = defaultdict(Counter)
    for seed in range(int(seeds)):
        rng = np.random.default_rng(seed)
        sites = table.sample(fraction=1, shuffle=True, seed=seed).sort(
            "source", maintain_order=True
        )
        sites = sites.partition_by("source", include_key=False)
        for own, other in permutations([site.select("text", "label") for site in sites], 2):
            model = Builtin("linear").fit(load(own[:400]), seed)
            flipped = own[700:].with_columns(pl.col("label") ^ (rng.random(300) < 0.35).astype(int))
            targets = {"another site": other, "a mix": pl.concat([own[700:], other[:600]])}
            for kind, target in (targets | {"flipped labels": flipped}).items():
                both = pl.concat([own[400:700], target])
                both = both.with_columns(
                    prob_1=model.predict(load(both)).probabilities[:, 1],
                    split=np.where(np.arange(len(both)) < 300, "train-dev", "dev"),
                )
                if (found := orthogon.mismatch(both, seed=seed)).gap.low > 0:
                    inputs, relation = found.parts.inputs, found.parts.relation
                    larger = inputs and ("inputs" if inputs.value > relation.value else "relation")
                    first = "".join(cause.column for cause in found.columns[:1])
                    tallies[kind].update(["cases", larger or "abstains", f"first: {first}"])
    for kind, counts in tallies.items():
        print(kind, dict(counts))


def speed(rows=1_000_000):
    os.environ["DO_NOT_TRACK"] = os.environ["EVIDENTLY_DISABLE_TELEMETRY"] = "1"
    import pandas as pd
    from evidently import Report
    from evidently.presets import DataDriftPreset

    rows, rng = int(rows), np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2 * rows, 20))).add_prefix("x")
    frame.loc[rows:, "x0"] += 1
    inputs = frame.copy()
    frame["prediction"] = frame["x1"] > 0
    frame["label"] = frame["prediction"] ^ (rng.random(2 * rows) < 0.05 + 0.2 * (frame["x0"] > 1))
    frame["split"] = np.repeat(["train-dev", "dev"], rows)
    runs = {
        "orthogon": lambda: print([cause.column for cause in orthogon.mismatch(frame).columns]),
        "evidently": lambda: Report([DataDriftPreset()]).run(inputs[rows:], inputs[:rows]),
    }
    for name, run in runs.items():
        wall, processor = time.perf_counter(), time.process_time()
        run()
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        print(f"{name}: {wall:.2f} s, {processor:.2f} s of CPU")


if __name__ == "__main__":
    {"planted": planted, "text": text, "speed": speed}[sys.argv[1]](*sys.argv[2:])

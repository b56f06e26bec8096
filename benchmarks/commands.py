"""Every command's time and peak memory, through the function and through the command line.

    python benchmarks/commands.py [SHAPE...] [--only COMMAND...]

Each run has a fresh process. A function's time leaves out its imports; a command's includes them.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measure import ORTHOGON, measured

import orthogon


@dataclass(frozen=True)
class Shape:
    rows: int
    width: int = 19
    classes: int = 2
    levels: int = 8
    suffix: str = "parquet"


SHAPES = {
    "1k": Shape(1_000),
    "100k": Shape(100_000),
    "10M": Shape(10_000_000),
    "csv": Shape(1_000_000, suffix="csv"),
    "wide": Shape(10_000, width=2_000),
    "classes": Shape(20_000, classes=1_000),
    "levels": Shape(100_000, levels=30_000),
}
MOST_TO_TRAIN = 100_000
BUDGET = "10s"
RUNS = 20
CALL = """
import json, sys, time, orthogon
name, inputs, options = json.loads(sys.argv[1])
function, began = getattr(orthogon, name), time.perf_counter()
function(*inputs, **options)
print(time.perf_counter() - began)
"""


def predictions(shape, generator):
    """A model that does worse on dev where x1 is high, with a probability for every class."""
    rows, classes = shape.rows, shape.classes
    frame = pl.DataFrame(
        {f"x{n}": generator.standard_normal(rows, "f") for n in range(shape.width)}
    )
    signal = frame["x0"].to_numpy() + 0.3 * generator.standard_normal(rows)
    label = (classes / (1 + np.exp(-1.7 * signal))).astype(int)
    split = generator.choice(3, rows, p=[0.5, 0.2, 0.3])
    is_wrong = generator.random(rows) < 0.05 + 0.2 * (frame["x1"].to_numpy() > 1) * (split == 2)
    said, sure = (label + is_wrong) % classes, generator.uniform(0.51, 1, rows).astype("f")
    rest = (1 - sure) / (classes - 1)
    named = range(classes) if classes > 2 else [1]
    return frame.with_columns(
        kind="k" + pl.Series(generator.integers(shape.levels, size=rows)).cast(pl.String),
        label=label,
        prediction=said,
        split=pl.Series(["train", "train-dev", "dev"]).gather(split),
        **{f"prob_{code}": np.where(said == code, sure, rest) for code in named},
    )


def annotations(shape, generator):
    """Five labels for each item, from a pool of people who are wrong one time in ten."""
    item, pool = np.arange(shape.rows) // 5, max(shape.levels, 50)
    truth = generator.integers(shape.classes, size=item[-1] + 1)[item]
    first = generator.integers(pool, size=item[-1] + 1)[item]
    label = (truth + (generator.random(shape.rows) < 0.1)) % shape.classes
    annotator = (first + np.arange(shape.rows) % 5) % pool
    return pl.DataFrame({"id": item, "annotator": annotator, "label": label})


def log(shape, generator):
    step = np.arange(1, shape.rows + 1)
    loss = 0.2 + (1 + 50 * step / shape.rows) ** -1.0 + generator.normal(0, 0.01, shape.rows)
    frame = pl.DataFrame({"step": step, "loss": loss})
    is_judged = pl.col("step") % (shape.rows // 100) == 0
    return frame.with_columns(val_loss=pl.when(is_judged).then(pl.col("loss") + 0.05))


def jobs(folder, shape):
    """Write the inputs, and give each command with its arguments and options."""

    def file(name, frame=None):
        path = folder / f"{name}.{shape.suffix}"
        if frame is not None:
            getattr(frame, f"write_{shape.suffix}")(path)
        return str(path)

    generator = np.random.default_rng(0)
    frame = predictions(shape, generator)
    bare = frame.drop("prediction", pl.selectors.starts_with("prob_"))
    a, raw = file("a", frame), file("raw", bare.drop("split"))
    b = file("b", bare.with_columns(prediction=frame["prediction"].shift(1, fill_value=0)))
    task = {"task": "classification"}  # A thousand whole numbers could be amounts.
    yield "diagnose", [a], {"budget": 0, "report": "report.html"}
    yield from (("score", [a], {}), ("compare", [a, b], task), ("slices", [a], {}))
    yield from (("labels", [a], {"budget": 0}), ("mismatch", [a], {}))
    yield "split", [raw], {"out": file("split")}
    yield "synthesize", [raw], {"jitter": 0.1, "out": "synthetic"}
    yield "human", [file("votes", annotations(shape, generator))], {}
    yield "curves", [file("log", log(shape, generator))], {}
    model = str(folder / "model")
    if shape.rows <= MOST_TO_TRAIN:
        yield "train", [raw], {"out": "model", **task}
        yield "improve", [raw], {"out": "model", "budget": BUDGET, **task}
        yield "study", ["pipeline", raw], {"via": "x0", "rows": 500, **task}
    orthogon.train(bare.head(2_000), out=model, jobs=1, **task)
    yield "predict", [model, raw], {"out": file("said")}
    yield "review", [a], {"export": "sheet.csv"}
    yield "init", [a], {}


def timed(name, inputs, options, before=()):
    """Each run has an empty working folder, in which the commands `before` have run."""
    flags = [f"--{key}={value}" for key, value in options.items()]
    call = [sys.executable, "-c", CALL, json.dumps([name, inputs, options])]
    runs = []
    for words in (call, [*ORTHOGON, name, *inputs, *flags]):
        with TemporaryDirectory() as folder:
            for earlier in before:
                measured(earlier, folder)
            runs.append(measured(words, folder))
    return f"{float(runs[0].printed):10.2f} {runs[1].seconds:10.2f} {runs[1].megabytes:8.0f}"


def without_data():
    for words in (["--help"], ["gaps", "--train", "1%", "--dev", "2%"]):
        print(f"{words[0]}: {min(measured(ORTHOGON + words).seconds for _ in range(5)):.2f} s")
    print("demo:", timed("demo", [], {}))
    scoring = f"""import orthogon
for run in range({RUNS}):
    orthogon.score({{"label": [0, 1] * 5000, "prediction": [0] * run + [1] * (10000 - run)}})"""
    project = [[*ORTHOGON, "init"], [sys.executable, "-c", scoring]]
    print(f"history of {RUNS} runs:", timed("history", [], {}, project))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=[], metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--only", nargs="+", metavar="COMMAND")
    options = parser.parse_args()
    if not options.shapes and not options.only:
        without_data()
    print("shape    command    function s  command s  peak MB")
    for shape in options.shapes or SHAPES:
        with TemporaryDirectory() as folder:
            for name, *call in list(jobs(Path(folder), SHAPES[shape])):
                if name in (options.only or [name]):
                    print(f"{shape:8} {name:10} {timed(name, *call)}", flush=True)


if __name__ == "__main__":
    main()

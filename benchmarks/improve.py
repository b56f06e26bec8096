"""Test error of `improve` against FLAML, AutoGluon and random search, on public tables.

    python benchmarks/improve.py run orthogon random --data ../shared/data/tabular
    python benchmarks/improve.py run flaml autogluon --data ../shared/data/tabular
    python benchmarks/improve.py show

The peers need only their own environment. Budgets are wall-clock, so run one thing at a time on
an idle machine. Each fit has a fresh process, and each result is cached, so a run can be resumed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

# The label, whether it is a number, and columns that give it away. `improve` was shaped on the
# first seven tables, but for its longer stride, which was shaped on the last.
TABLES = {
    "adult.parquet": ("income", False, []),
    "Telco-Customer-Churn.csv": ("Churn", False, ["customerID"]),
    "credit_g.parquet": ("risk", False, []),
    "phoneme.parquet": ("label", False, []),
    "letter.parquet": ("letter", False, []),
    "california_housing.parquet": ("median_house_value", True, []),
    "ames.parquet": ("sale_price", True, []),
    "bank-additional.csv": ("y", False, []),
    "credit_scoring.parquet": ("status", False, []),
    "lending_club.parquet": ("class", False, []),
    "mammography.parquet": ("calcification", False, []),
    "diamonds.parquet": ("price", True, []),
    "bike_sharing.parquet": ("bikers", True, ["casual", "registered"]),
    "beijing_pm25.parquet": ("pm25", True, []),
}
LATER = list(TABLES)[7:]


def divided(path, seed):
    """Three quarters of the rows to learn from, and a quarter that no contender sees."""
    label, _, leaks = TABLES[path.name]
    if path.suffix == ".csv":
        table = pd.read_csv(path, sep=None, engine="python", na_values=[" "])
    else:
        table = pd.read_parquet(path)
    table = table.drop(columns=leaks).dropna(subset=[label])
    table = table.iloc[np.random.default_rng(seed).permutation(len(table))].reset_index(drop=True)
    return table.iloc[len(table) // 4 :].reset_index(drop=True), table.iloc[: len(table) // 4]


def orthogon(train, label, is_number, budget, seed, scratch):
    from orthogon import improve

    task = "regression" if is_number else "classification"
    began = time.time()
    result = improve(train, label=label, task=task, budget=budget, seed=seed, out=scratch / "m")
    return result.trained.predict, time.time() - began


def random(train, label, is_number, budget, seed, scratch):
    """The same learners and knobs drawn at random, judged on a hold-out; the best is refitted."""
    from orthogon.data.load import load
    from orthogon.data.splitting import hold_out
    from orthogon.learn.runner import Runner, Trial
    from orthogon.learn.saved.model import Model

    began, rng = time.time(), np.random.default_rng(seed)
    rows = load(train, label=label, task="regression" if is_number else "classification")
    kept, held = hold_out(rows, np.arange(len(rows)), 0.2, seed)
    runner = Runner(rows, 0.85 * budget)
    while runner.left:
        runner.run([Trial(drawn(rng, is_number), kept, held, seed) for _ in range(50)])
    errors = {
        trial: error(attempt.predictions.values, rows.truth[held], is_number)
        for trial, attempt in runner.attempts.items()
        if attempt.predictions
    }
    # With nothing finished, it is given the default model for free.
    best = min(errors, key=errors.get).learner if errors else default_for(rows)
    model = Model.of(best.fit(rows, seed), rows, {"learner": best.name})
    return model.predict, time.time() - began


def default_for(rows):
    from orthogon.learn.builtin import default_learner

    return default_learner(rows)


def drawn(rng, is_number):
    from orthogon.learn.builtin import Builtin

    def between(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    width = int(between(64, 256))
    spaces = {
        "linear": {"alpha": between(0.01, 100)},
        "boosting": {
            "max_iter": int(between(100, 750)),
            "max_leaf_nodes": int(between(4, 96)),
            "learning_rate": between(0.03, 0.2),
            "max_features": between(0.3, 1),
            "min_samples_leaf": int(between(5, 40)),
            "l2_regularization": between(0.3, 10),
        },
        "forest": {"min_samples_leaf": int(between(1, 16)), "max_features": between(0.2, 1)},
        "mlp": {"hidden_layer_sizes": (width, width // 2), "alpha": between(1e-4, 3)},
    }
    name = str(rng.choice(list(spaces), p=[0.15, 0.45, 0.2, 0.2]))
    return Builtin(name, spaces[name])


def flaml(train, label, is_number, budget, seed, scratch):
    from flaml import AutoML

    task, metric = ("regression", "rmse") if is_number else ("classification", "accuracy")
    began, model = time.time(), AutoML()
    model.fit(
        dataframe=train,
        label=label,
        task=task,
        metric=metric,
        time_budget=budget,
        seed=seed,
        verbose=0,
    )
    return model.predict, time.time() - began


def autogluon(train, label, is_number, budget, seed, scratch):
    from autogluon.tabular import TabularPredictor

    began = time.time()
    kind = "regression" if is_number else None
    model = TabularPredictor(label, problem_type=kind, path=str(scratch / "m"), verbosity=0)
    model.fit(train, time_limit=budget)
    return model.predict, time.time() - began


CONTENDERS = {
    "orthogon": (orthogon, 10),
    "random": (random, 10),
    "flaml": (flaml, 40),
    "autogluon": (autogluon, 40),
}


def error(said, truth, is_number):
    said, truth = np.asarray(said), np.asarray(truth)
    return float(np.sqrt(np.mean((said - truth) ** 2)) if is_number else np.mean(said != truth))


def fit_one(contender, path, seed, budget):
    label, is_number, _ = TABLES[path.name]
    train, test = divided(path, seed)
    with tempfile.TemporaryDirectory() as scratch:
        fit = CONTENDERS[contender][0]
        predict, seconds = fit(train, label, is_number, budget, seed, Path(scratch))
        missed = error(predict(test.drop(columns=label)), test[label], is_number)
    name = f"{contender} {budget:g}s"
    return {
        "contender": name,
        "table": path.name,
        "seed": seed,
        "error": missed,
        "seconds": seconds,
    }


def run(options):
    options.cache.mkdir(parents=True, exist_ok=True)
    for seed in range(options.seeds):
        for table in options.tables:
            for contender in options.contenders:
                budget = options.budget or CONTENDERS[contender][1]
                file = options.cache / f"{contender}-{budget:g}-{table}-{seed}.json"
                words = [contender, options.data / table, seed, budget, file]
                if not file.exists():
                    subprocess.run([sys.executable, "-P", __file__, "one", *map(str, words)])
                print(file.read_text() if file.exists() else f"{file.stem} failed", flush=True)


def show(options):
    results = pd.DataFrame([json.loads(file.read_text()) for file in options.cache.glob("*.json")])
    by_seed = results.pivot(index=["table", "seed"], columns="contender", values="error").dropna()
    errors = by_seed.groupby("table").mean()
    print(errors.to_string(float_format="{:.4g}".format))
    ratios = np.log(errors.div(errors.filter(like="orthogon").iloc[:, 0], axis=0))
    summary = {
        f"error over orthogon's, geometric mean of {len(ratios)}": np.exp(ratios.mean()),
        "the same on the last seven": np.exp(ratios[ratios.index.isin(LATER)].mean()),
        "longest fit, seconds": results.groupby("contender")["seconds"].max(),
    }
    print(pd.DataFrame(summary).T.to_string(float_format="{:.3f}".format))


def main():
    if sys.argv[1:2] == ["one"]:
        contender, path, seed, budget, file = sys.argv[2:]
        Path(file).write_text(json.dumps(fit_one(contender, Path(path), int(seed), float(budget))))
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verb", choices=["run", "show"])
    parser.add_argument("contenders", nargs="*", default=["orthogon"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data/tabular"))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--budget", type=float, help="Default: 10 s for ours, 40 s for the peers.")
    parser.add_argument("--cache", type=Path, default=Path(".benchmark_cache/improve"))
    options = parser.parse_args()
    {"run": run, "show": show}[options.verb](options)


if __name__ == "__main__":
    main()

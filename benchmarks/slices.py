"""Slices: power on planted ones, false alarms on shuffled errors, and speed beside two peers.

    python benchmarks/slices.py planted | speed
    python benchmarks/slices.py real DATA_FOLDER | alarms DATA_FOLDER | borderline DATA_FOLDER

`speed` needs pysubgroup and erroranalysis (see peers.txt), with lightgbm, shap and raiutils.
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

import orthogon
from orthogon.analysis.slices import find_slices, readable_columns, weak_spots
from orthogon.data.load import load
from orthogon.learn.builtin import Builtin
from orthogon.stats.metrics import default_metric

TABLES = {
    "tabular/adult.parquet": "income",
    "tabular/credit_g.parquet": "risk",
    "tabular/Telco-Customer-Churn.csv": "Churn",
    "tabular/lending_club.parquet": "class",
    "tabular/ames.parquet": "sale_price",
    "tabular/bike_sharing.parquet": "bikers",
}


def planted_table(n, depth, size, rate, random):
    """Twenty columns and 10% errors, but `rate` in a slice of about `size` of the rows."""
    table = {f"x{i}": random.normal(size=n) for i in range(12)}
    table |= {f"c{i}": random.choice(list("abcdefg")[: 3 + i % 5], n) for i in range(8)}
    inside = np.ones(n, bool)
    for place, name in enumerate(sorted(random.choice(list(table), depth, replace=False))):
        if name[0] == "c":
            inside &= table[name] == "a"
        else:
            values = table[name] * random.choice([-1, 1])
            share = min((size / inside.mean()) ** (1 / (depth - place)), 0.7)
            inside &= values < np.quantile(values, share)
    chances, label = np.where(inside, rate, 0.1), random.integers(0, 2, n)
    table |= {"label": label, "prediction": label ^ (random.random(n) < chances)}
    return pl.DataFrame(table), inside, chances


def overlap(members, inside):
    shared = inside[members].sum()
    return shared / (inside.sum() + len(members) - shared)


def planted(repeats=50):
    print("rows  size  error  depth  in top five  extra slices  bias (points)  coverage")
    for n, size, rate in ((20_000, 0.02, 0.3), (20_000, 0.01, 0.35), (2_000, 0.06, 0.35)):
        for depth in (1, 2, 3):
            hits, extra, biases, held = 0, 0, [], []
            for seed in range(repeats):
                random = np.random.default_rng([seed, depth])
                table, inside, chances = planted_table(n, depth, size, rate, random)
                found = orthogon.slices(table).slices
                hits += any(overlap(each.members, inside) > 0.5 for each in found[:5])
                extra += max(len(found) - 1, 0)
                for each in found:
                    truth = chances[each.members].mean()
                    biases.append(100 * (each.error.value - truth))
                    held.append(each.error.low <= truth <= each.error.high)
            print(
                f"{n:,}  {size:.0%}  {rate:.0%}  {depth}  {hits / repeats:.0%}  "
                f"{extra / repeats:.2f}  {np.mean(biases):+.1f}  {np.mean(held):.0%}"
            )


def planted_in(folder, repeats=30):
    """Slices of real columns, planted in real errors: there are other true slices to outrank."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    table = pl.read_parquet(Path(folder, "tabular/adult.parquet")).sample(40_000, seed=0)
    x = table.drop("income").with_columns(pl.col(pl.String).rank("dense")).to_numpy()
    label = (table["income"] == ">50K").to_numpy()
    model = HistGradientBoostingClassifier(random_state=0).fit(x[20_000:], label[20_000:])
    wrong, frame = model.predict(x[:20_000]) != label[:20_000], table[:20_000].drop("income")
    for depth in (1, 2, 3):
        hits = 0
        for seed in range(repeats):
            random, inside = np.random.default_rng([seed, depth]), np.zeros(20_000, bool)
            while not 0.015 < inside.mean() < 0.08:
                names = random.choice(frame.columns, depth, replace=False)
                tests = [like_a_row(frame[str(name)], random) for name in names]
                inside = np.logical_and.reduce(tests)
            found = find_slices(frame, wrong | (inside & (random.random(20_000) < 0.35)))
            hits += any(overlap(each.members, inside) > 0.5 for each in found[:5])
        print(f"adult, depth {depth}: {hits / repeats:.0%} in the top five")


def like_a_row(cells, random):
    value = random.choice(cells.drop_nulls().to_numpy())
    if not cells.dtype.is_numeric():
        return (cells == value).fill_null(False).to_numpy()
    return (cells > value if random.random() < 0.5 else cells <= value).fill_null(False).to_numpy()


def borderline(folder, repeats=20):
    """A model's own top slice, and slices in which its answers were swapped with other rows'."""
    for name, label in TABLES.items():
        dataset = load(Path(folder, name), label=label)
        order = np.random.default_rng(0).permutation(len(dataset))[:12_000]
        train, dev = map(dataset.take, np.array_split(order, 2))
        said, rows = Builtin("boosting").fit(train, 0).predict(dev), np.arange(len(dev))
        metric, frame = default_metric(len(dev.classes)), readable_columns(dev, rows)
        frame, marks = frame.select(~pl.selectors.temporal()), []
        for seed in range(repeats):
            random, inside = np.random.default_rng(seed), np.zeros(len(dev), bool)
            while not 0.05 < inside.mean() < 0.2:
                inside = like_a_row(frame[str(random.choice(frame.columns))], random)
            swapped = said.take(np.where(inside, random.permutation(rows), rows))
            found = weak_spots(dev, rows, swapped, metric).slices
            marks += [each.borderline for each in found if overlap(each.members, inside) > 0.5]
        first = [each.borderline for each in weak_spots(dev, rows, said, metric).slices[:1]]
        print(f"{name}  top slice borderline: {first}  planted: {sum(marks)} of {len(marks)}")


def alarms(folder, repeats=200):
    """Losses drawn with no regard to the columns, so every slice is false."""
    for name, label in TABLES.items():
        dataset = load(Path(folder, name), label=label)
        frame, n = readable_columns(dataset, np.arange(len(dataset))), len(dataset)
        groups = np.arange(n) // max(n // 60, 1)
        kinds = {
            "errors": (lambda r, n=n: r.random(n) < 0.15, None),
            "heavy tails": (lambda r, n=n: r.standard_t(2, n) ** 2, None),
            "by group": (lambda r, g=groups: r.random(len(g)) < r.beta(1, 5, g[-1] + 1)[g], groups),
        }
        shares = []
        for kind, (draw, grouping) in kinds.items():
            false = [
                bool(find_slices(frame, draw(np.random.default_rng(s)), groups=grouping, seed=s))
                for s in range(repeats)
            ]
            shares.append(f"{kind} {np.mean(false):.1%}")
        print(name, frame.shape, *shares, sep="  ")


def fastest(work, repeats):
    times = []
    for _ in range(repeats):
        started = time.perf_counter(), time.process_time()
        answer = work()
        times.append((time.perf_counter() - started[0], time.process_time() - started[1]))
    return *np.min(times, axis=0), answer


def speed():
    import pysubgroup as ps
    from erroranalysis._internal.error_analyzer import PredictionsAnalyzer

    table, _, _ = planted_table(100_000, 3, 0.02, 0.4, np.random.default_rng(0))
    frame = table.to_pandas()
    features = frame.drop(columns=["label", "prediction"])
    names = list(features)

    def ours():
        return orthogon.slices(frame).slices[0].text

    def subgroups():
        data = features.assign(wrong=frame["label"] != frame["prediction"])
        selectors = ps.create_selectors(data, ignore=["wrong"])
        target = ps.BinaryTarget("wrong", True)
        task = ps.SubgroupDiscoveryTask(data, target, selectors, ps.StandardQF(0.5), 10, depth=3)
        return ps.BeamSearch().execute(task).to_descriptions()[0][1]

    def tree():
        said, truth = frame["prediction"].to_numpy(), frame["label"].to_numpy()
        categories = [name for name in names if name[0] == "c"]
        analyzer = PredictionsAnalyzer(said, features, truth, names, categories)
        nodes = analyzer.compute_error_tree(names, None, None, max_depth=3)
        return f"worst node errs on {max(node['error'] / node['size'] for node in nodes):.0%}"

    own = fastest(ours, 5)
    print(f"orthogon  {own[0]:.3f} s ({own[1]:.3f} CPU)  {own[2]}")
    for name, work, repeats in (("pysubgroup", subgroups, 1), ("erroranalysis", tree, 3)):
        wall, cpu, answer = fastest(work, repeats)
        print(f"{name}  {wall:.3f} s, {wall / own[0]:.1f}x ({cpu / own[1]:.1f}x CPU)  {answer}")


if __name__ == "__main__":
    parts = {
        "planted": planted,
        "real": planted_in,
        "alarms": alarms,
        "borderline": borderline,
        "speed": speed,
    }
    parts[sys.argv[1]](*sys.argv[2:])

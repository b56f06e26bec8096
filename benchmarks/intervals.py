"""How often the 95% intervals hold the truth, by seeded simulation.

    python benchmarks/intervals.py [--repeats 2000] [WORD ...]

Each case draws a large population, takes the metric on all of it as the truth, and then counts
the samples whose interval holds that. A WORD keeps the cases whose name contains it.
"""

import argparse
from dataclasses import replace

import numpy as np

from orthogon.stats.custom import from_function
from orthogon.stats.metrics import get_metric
from orthogon.stats.outcomes import Outcomes, Predictions
from orthogon.stats.paired import gain
from orthogon.stats.regions import over_regions

POPULATION = 600_000


def classes(shares, skill, *, likeness=0.7, group=0, sway=0.5, uneven=False, weighted=False):
    """Two models of which the second is a little better. `sway` is how much groups differ."""

    def make(random):
        k, shares_ = len(shares), np.array(shares) / sum(shares)
        n = POPULATION if k <= 20 else POPULATION // 6
        truth = random.choice(k, n, p=shares_)
        groups = np.arange(n) // group if group else None
        if uneven:
            groups = np.cumsum(random.random(n) < 1 / group)
        ease = skill + (sway * random.normal(size=n)[groups] if group else np.zeros(n))
        weights = random.lognormal(size=n) if weighted else None
        shared = likeness**0.5 * random.normal(size=(n, k))
        for edge in (1.0, 1.05):
            scores = shared + (1 - likeness) ** 0.5 * random.normal(size=(n, k))
            scores[np.arange(n), truth] += ease * edge
            odds = np.exp(skill * scores) * shares_
            said = Predictions.most_probable(odds / odds.sum(axis=1, keepdims=True))
            yield Outcomes(truth, said, k, 1 if k == 2 else None, weights, groups)

    return make


def numbers(noise, *, group=0):
    def make(random):
        truth, shared = 3 * random.normal(size=POPULATION), noise(random)
        groups = np.arange(POPULATION) // group if group else None
        if group:
            shared += 0.7 * random.normal(size=POPULATION)[groups]
        for edge in (1.0, 0.95):
            said = truth + edge * shared + 0.3 * noise(random)
            yield Outcomes(truth, Predictions(said), groups=groups)

    return make


def normal(random):
    return random.normal(size=POPULATION)


def laplace(random):
    return random.laplace(size=POPULATION)


def skewed(random):
    return random.exponential(size=POPULATION) - 1


def student(random):
    return random.standard_t(5, size=POPULATION)


def lognormal(random):
    return random.lognormal(size=POPULATION) - np.exp(0.5)


# The stretch for heavy tails was fitted to the noises above, and only checked on these.
def contaminated(random):
    return random.normal(size=POPULATION) * np.where(random.random(POPULATION) < 0.05, 5, 1)


def uneven(random):
    return random.normal(size=POPULATION) * random.lognormal(sigma=0.7, size=POPULATION)


def weibull(random):
    return random.weibull(0.7, size=POPULATION) - 1.266


def pareto(random):
    return 4 * random.pareto(5, size=POPULATION) - 1


BINARY = (
    "error f1 precision recall balanced-accuracy mcc kappa roc-auc average-precision log-loss brier"
)
MANY = "error f1-macro f1-weighted balanced-accuracy mcc kappa log-loss"
NUMBERS = "mae rmse r2"
CASES = [
    ("two classes", classes([1, 1], 1.5), (500, 5000), BINARY),
    ("one in ten positive", classes([9, 1], 2), (1000,), BINARY),
    ("few errors", classes([4, 1], 3), (100, 400), BINARY),
    ("few positives", classes([49, 1], 2.5), (500,), BINARY),
    ("models nearly alike", classes([1, 1], 1.5, likeness=0.999), (200, 2000), "error f1 roc-auc"),
    ("ten uneven classes", classes(0.75 ** np.arange(10), 2.5), (300, 3000), MANY),
    ("100 classes", classes([1] * 100, 3.5), (1000,), MANY),
    ("300 classes", classes([1] * 300, 4), (1500,), "error f1-macro balanced-accuracy"),
    ("weights", classes([2, 1], 1.5, weighted=True), (200, 2000), "error f1 roc-auc log-loss"),
    ("groups of 20", classes([2, 1], 1.5, group=20), (160, 400, 2000), "error f1 roc-auc"),
    ("unlike groups of 20", classes([2, 1], 2.5, group=20, sway=1.5), (160, 400), "error f1"),
    ("groups of any size", classes([2, 1], 1.5, group=20, uneven=True), (200, 1000), "error f1"),
    ("own function", numbers(skewed), (200,), "median"),
    ("mean of 5 regions", classes([2, 1], 1.5), (1000,), "error f1"),
    ("worst of 5 regions", classes([2, 1], 1.5), (1000,), "error f1"),
    *[
        (f"{noise.__name__} errors", numbers(noise), (50, 200, 2000), NUMBERS)
        for noise in (
            normal,
            laplace,
            skewed,
            student,
            lognormal,
            contaminated,
            uneven,
            weibull,
            pareto,
        )
    ],
    ("normal errors, groups of 20", numbers(normal, group=20), (160, 1000), NUMBERS),
]


def median(truth, said):
    return np.median(abs(truth - said))


def samples(population, n, repeats):
    """The rows and groups of each sample: `n` rows, or the whole groups that hold about as many."""
    random, total = np.random.default_rng(n), len(population)
    if population.groups is None:
        yield from ((random.choice(total, n, replace=False), None) for _ in range(repeats))
        return
    members = np.split(np.arange(total), np.flatnonzero(np.diff(population.groups)) + 1)
    for _ in range(repeats):
        chosen = random.choice(len(members), round(n * len(members) / total), replace=False)
        rows = [members[group] for group in chosen]
        yield np.concatenate(rows), np.repeat(np.arange(len(rows)), list(map(len, rows)))


def coverage(metric, models, n, repeats):
    """The shares of level intervals and of gain intervals that hold the truth."""
    first, second = map(metric.value, models)
    truths = first, metric.scale.sign * (first - second)
    held = [], []
    for rows, groups in samples(models[0], n, repeats):
        old, new = (replace(model.take(rows), groups=groups) for model in models)
        estimates = metric.estimate(old), gain(metric, old, new)
        for hits, found, truth in zip(held, estimates, truths, strict=True):
            if found:
                hits.append(found.low <= truth <= found.high)
    return [np.mean(hits) for hits in held]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--repeats", type=int, default=2000)
    options = parser.parse_args()
    print("Coverage in percent: of the level / of the paired gain")
    for name, make, sizes, names in CASES:
        if options.words and not any(word in name for word in options.words):
            continue
        models = list(make(np.random.default_rng(0)))
        metrics = {
            each: from_function(median, models[0]) if each == "median" else get_metric(each)
            for each in names.split()
        }
        if "regions" in name:
            models = [replace(model, regions=np.arange(len(model)) % 5) for model in models]
            metrics = {k: over_regions(m, name.split()[0], "region") for k, m in metrics.items()}
        for n in sizes:
            found = {
                k: coverage(metric, models, n, options.repeats) for k, metric in metrics.items()
            }
            cells = (
                f"{k} {100 * level:.1f}/{100 * pair:.1f}" for k, (level, pair) in found.items()
            )
            print(f"{name}, {n:,} rows: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()

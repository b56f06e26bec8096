"""Coverage and false slices where neighbours in time err together, without and with `--time`.

    python benchmarks/times.py

Each row's error follows the last one's with the given correlation (AR(1)).
"""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
from scipy.signal import lfilter

from orthogon.analysis.slices import find_slices
from orthogon.stats.metrics import get_metric
from orthogon.stats.outcomes import Outcomes, Predictions
from orthogon.stats.paired import gain

REPEATS, SEARCHES = 1000, 200
CORRELATIONS = (0.0, 0.5, 0.9, 0.98)


def drifting(random, n, correlation):
    steps, fresh = random.normal(size=n), np.sqrt(1 - correlation**2)
    steps[0] /= fresh
    return lfilter([fresh], [1, -correlation], steps)


def two_models(random, n, correlation, name):
    shared, truth = drifting(random, n, correlation), random.integers(2, size=n)
    for edge in (1.0, 0.95):
        error = edge * (0.8 * shared + 0.6 * drifting(random, n, correlation))
        if name == "mae":
            yield Outcomes(truth, Predictions(truth + error))
        else:
            yield Outcomes(truth, Predictions(truth ^ (error > 1.2)), 2)


def coverage(random, name):
    metric = get_metric(name)
    first, second = map(metric.value, two_models(random, 4_000_000, 0.0, name))
    truths = first, first - second
    for n, correlation in product((200, 1000, 10_000), CORRELATIONS):
        held, widths = [], []
        for _ in range(REPEATS):
            plain = list(two_models(random, n, correlation, name))
            timed = [replace(model, times=np.arange(n)) for model in plain]
            found = [(metric.estimate(old), gain(metric, old, new)) for old, new in (plain, timed)]
            held.append(
                [[e.low <= t <= e.high for e, t in zip(f, truths, strict=True)] for f in found]
            )
            widths.append([[e.high - e.low for e in pair] for pair in found])
        (without, within), (narrow, wide) = 100 * np.mean(held, axis=0), np.mean(widths, axis=0)
        print(
            f"{name}, {n:,} rows, correlation {correlation}: level and gain held {without.round()} "
            f"without times, {within.round()} with; widths grow by {(wide / narrow).round(2)}"
        )


def slices(random, n, correlation, planted=None):
    """10% error, and 30% in the last fifth of the time or in a tenth of the rows."""
    hits = []
    for seed in range(SEARCHES):
        times, noise = np.arange(n), random.random(n)
        slow = {f"slow{each}": drifting(random, n, each) for each in (0.9, 0.99)}
        frame = pl.DataFrame({"time": times, "hour": times % 24, "noise": noise, **slow})
        is_worse = {None: 0, "time": times > 0.8 * n, "noise": noise > 0.9}[planted]
        losses = drifting(random, n, correlation) > 1.28 - 0.76 * is_worse
        searches = (find_slices(frame, losses, times=given, seed=seed) for given in (None, times))
        hits.append([any((planted or "") in each.text for each in found) for found in searches])
    without, within = np.mean(hits, axis=0)
    what = f"the slice by {planted}" if planted else "a false slice"
    print(
        f"{n:,} rows, correlation {correlation}: {what} in {without:.1%}, with times {within:.1%}"
    )


def main():
    random = np.random.default_rng(0)
    for name in ("mae", "error"):
        coverage(random, name)
    for n in (1000, 5000):
        for correlation in CORRELATIONS:
            slices(random, n, correlation)
        for planted in ("time", "noise"):
            slices(random, n, 0.0, planted)


if __name__ == "__main__":
    main()

"""How often `compare` names a clear winner between two equal models, each at its own threshold.

python benchmarks/thresholds.py
"""

import numpy as np

import orthogon

REPEATS = 300


def own_recall(truth, said):
    return said[truth == 1].mean()


def own_f1(truth, said):
    return 2 * (truth @ said) / (truth.sum() + said.sum())


# The goal, the rows, the share of positives, and how alike the models' scores are.
CASES = [
    ({"metric": "recall", "require": "precision>=0.8"}, 300, 0.5, 0.0),
    ({"metric": "recall", "require": "precision>=0.6"}, 2000, 0.1, 0.9),
    ({"metric": "precision", "require": "recall>=0.95"}, 1000, 0.3, 0.5),
    ({"metric": "recall", "require": "fpr<=0.02"}, 1000, 0.3, 0.5),
    ({"metric": "f1", "threshold": "best"}, 500, 0.2, 0.7),
    ({"metric": own_recall, "require": "precision>=0.8", "threshold": "best"}, 300, 0.5, 0.0),
    ({"metric": own_f1, "threshold": "best"}, 500, 0.2, 0.7),
]


def equal_models(random, n, share, likeness):
    label = (random.random(n) < share).astype(int)
    shared = 1.8 * (label - 0.5) + likeness**0.5 * random.normal(size=n)
    scores = shared + (1 - likeness) ** 0.5 * random.normal(size=(2, n))
    return [{"label": label, "prob_1": 1 / (1 + np.exp(-own))} for own in scores]


def main():
    random = np.random.default_rng(1)
    for goal, n, *kind in CASES:
        results = (orthogon.compare(equal_models(random, n, *kind), **goal) for _ in range(REPEATS))
        clear = np.mean([result.verdict == "clear" and bool(result.rivals) for result in results])
        print(f"{goal}, {n:,} rows: clear in {clear:.1%}", flush=True)


if __name__ == "__main__":
    main()

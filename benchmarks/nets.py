"""The time to train the same MLP in orthogon, skorch and scikit-learn.

    python benchmarks/nets.py ../shared/data/tabular/letter.parquet letter

Two hidden layers of 128, Adam at 0.001, batches of 128, ten epochs, no early stopping. `train`
also reads, splits, scores and diagnoses, so its learner is timed alone as well. Given dev and no
train-dev, it trains copies of the net too, to tell variance from mismatch.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
import torch
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from skorch import NeuralNetClassifier

import orthogon
from orthogon.data.load import load
from orthogon.learn.nets.learner import Net

EPOCHS, BATCH, WIDTH, RATE = 10, 128, 128, 0.001
KNOBS = {"epochs": EPOCHS, "batch_size": BATCH, "width": WIDTH, "learning_rate": RATE}
KNOBS |= {"depth": 2, "patience": 0, "decay": "none"}


def with_train(learn, dev):
    half = len(dev) // 2
    return with_copies(learn, dev[:half], train_dev=dev[half:])


def with_copies(learn, dev, **splits):
    result = orthogon.train(train=learn, dev=dev, set={"learner": "net", **KNOBS}, **splits)
    return result.ladder.dev.value


def with_learner(learn, dev):
    rows = load(None, train=learn, dev=dev)
    net = Net("net", KNOBS).fit(rows.take(rows.rows("train")), seed=0)
    unseen = rows.take(rows.rows("dev"))
    return np.mean(net.predict(unseen).values != unseen.truth)


def with_skorch(learn, dev):
    sizes = learn.shape[1] - 1, WIDTH, WIDTH, learn["label"].max() + 1
    layers = [torch.nn.Linear(sizes[0], WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, WIDTH)]
    net = NeuralNetClassifier(
        torch.nn.Sequential(*layers, torch.nn.ReLU(), torch.nn.Linear(WIDTH, sizes[-1])),
        criterion=torch.nn.CrossEntropyLoss,
        optimizer=torch.optim.Adam,
        lr=RATE,
        batch_size=BATCH,
        max_epochs=EPOCHS,
        train_split=None,
        iterator_train__shuffle=True,
        verbose=0,
    )
    return error_of(net, learn, dev)


def with_scikit_learn(learn, dev):
    net = MLPClassifier((WIDTH, WIDTH), alpha=0, batch_size=BATCH, max_iter=EPOCHS, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        return error_of(net, learn, dev)


def error_of(net, learn, dev):
    seen, unseen = (rows.drop(columns="label").to_numpy(np.float32) for rows in (learn, dev))
    scaler = StandardScaler().fit(seen)
    net.fit(scaler.transform(seen), learn["label"].to_numpy(copy=True))
    return np.mean(net.predict(scaler.transform(unseen)) != dev["label"])


def main(path, label):
    table = pd.read_parquet(path).sample(frac=1, random_state=0).rename(columns={label: "label"})
    table["label"] = table["label"].factorize()[0]
    learn, dev = table.iloc[len(table) // 10 :], table.iloc[: len(table) // 10]
    print(f"{'':14} {'wall s':>7} {'CPU s':>7} {'error':>7}")
    for contender in (with_learner, with_train, with_copies, with_scikit_learn, with_skorch):
        times = []
        for _ in range(3):
            wall, cpu = time.perf_counter(), time.process_time()
            error = contender(learn, dev)
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
        wall, cpu = np.min(times, axis=0)
        print(f"{contender.__name__.removeprefix('with_'):14} {wall:7.2f} {cpu:7.2f} {error:7.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])

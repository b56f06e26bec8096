import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk

import orthogon
from orthogon import InputError
from orthogon.cli.main import main

SIX = {"label": [1, 1, 0, 1, 0, 0], "prob_1": [0.9, 0.8, 0.7, 0.6, 0.4, 0.2]}


def table(n=400, seed=0, skill=1.5):
    random = np.random.default_rng(seed)
    label = (random.random(n) < 0.3).astype(int)
    chance = 1 / (1 + np.exp(-random.normal(size=n) - skill * (label - 0.5)))
    return pl.DataFrame({"label": label, "prob_1": chance, "site": np.arange(n) % 3})


def values(result, split="all"):
    return {name: found and found.value for name, found in result.metrics[split].items()}


def test_the_type_of_the_labels_does_not_matter():
    names, frame = ["error", "f1", "roc-auc", "log-loss"], table()
    words = frame.with_columns(pl.col("label").replace_strict({0: "stay", 1: "leave"}))
    words = words.rename({"prob_1": "prob_leave"}).to_pandas()
    by_words, by_numbers = (values(orthogon.score(each, metric=names)) for each in (words, frame))
    assert by_words == pytest.approx(by_numbers)


def test_undefined_is_null_and_explained():
    given = {"label": [1, 0, 1], "prediction": [0, 0, 0]}
    result = orthogon.score(given, metric=["precision", "recall", "f1"], require="precision>=0.1")
    assert values(result) == {"precision": None, "recall": 0, "f1": 0}
    assert result.to_dict()["skipped"][0]["check"] == "precision on all"
    assert result.failed
    assert "undefined" in repr(result)


def test_a_mean_over_folds_leaves_out_the_undefined_one():
    fold = {
        name: {"label": [1] + [0] * 10, "prob_1": [place] + [k / 10 - 0.05 for k in range(1, 11)]}
        for name, place in [("a", 0.8), ("b", 0.9)]
    } | {"c": {"label": [0, 0], "prob_1": [0.1, 0.2]}}
    frame = pl.concat(pl.DataFrame(v).with_columns(fold=pl.lit(k)) for k, v in fold.items())
    result = orthogon.score(frame, metric="roc-auc", by="fold")
    assert values(result)["roc-auc"] == pytest.approx(0.85)
    assert result.regions["c"]["roc-auc"] is None
    assert "2 of 3" in repr(result)
    worst = orthogon.score(frame, metric="roc-auc", by="fold", over="worst")
    assert values(worst)["roc-auc"] == pytest.approx(0.8)


@pytest.mark.parametrize(("bound", "threshold", "recall"), [(0.75, 0.6, 1), (0.8, 0.8, 2 / 3)])
def test_the_best_recall_at_a_precision(bound, threshold, recall):
    goal = {"metric": "recall", "require": f"precision>={bound}"}
    found = orthogon.score(SIX, **goal).threshold
    assert (found.value, found.applied, found.meets_limits) == (threshold, False, True)
    assert found.on_dev["recall"] == pytest.approx(recall)
    applied = orthogon.score(SIX, threshold=found.value, **goal)
    assert values(applied)["recall"] == pytest.approx(recall)
    assert not applied.failed


@pytest.mark.parametrize(
    "goal",
    [
        *[
            {"metric": name}
            for name in ("f2", "f1-macro", "f1-weighted", "balanced-error", "error", "mcc", "kappa")
        ],
        {"cost": ["fn=5"]},
        {"metric": "f1", "by": "site", "over": "worst"},
        {"metric": "f1", "by": "site"},
    ],
)
def test_no_other_threshold_is_better(goal):
    frame = table(45)
    result = orthogon.score(frame, threshold="best", **goal)
    [(name, scale)] = result.scales.items()
    tried = [values(orthogon.score(frame, threshold=t, **goal))[name] for t in frame["prob_1"]]
    least = min(scale.loss(value) for value in tried if value is not None)
    assert scale.loss(result.threshold.on_dev[name]) <= least + 1e-12


def test_choosing_a_threshold_does_not_flatter_its_score():
    chosen, reported = [], []
    for seed in range(40):
        frame = table(60, seed, skill=0)
        result = orthogon.score(frame, metric="balanced-accuracy", threshold="best")
        chosen.append(result.threshold.on_dev["balanced-accuracy"])
        reported.append(values(result)["balanced-accuracy"])
    assert np.mean(chosen) > 0.57
    assert np.mean(reported) == pytest.approx(0.5, abs=0.025)


def test_the_threshold_reads_nothing_of_test():
    dev = table()
    first, second = (
        orthogon.score(dev=dev, test=table(seed=seed), metric="f1", threshold="best")
        for seed in (1, 2)
    )
    assert first.threshold == second.threshold
    test = table(seed=1)
    said = test["prob_1"] >= first.threshold.value
    assert values(first, "test")["f1"] == pytest.approx(sk.f1_score(test["label"], said))


def test_limits_and_the_exit_status(capsys):
    pl.DataFrame({"label": [1] * 100, "prediction": [1] * 90 + [0] * 10}).write_csv("m.csv")
    Path("facts.csv").write_text("model,latency_ms\nm,900\nother,5\n")
    statuses = {
        "recall>=0.8": ("met", 0),
        "recall >= 90%": ("met-within-noise", 0),
        "recall>0.9": ("missed-within-noise", 1),
        "false-negatives<=2": ("missed", 1),
        "latency_ms<1000": ("met", 0),
    }
    for limit, expected in statuses.items():
        status = main(["score", "m.csv", "--require", limit, "--facts", "facts.csv", "--json"])
        assert (json.loads(capsys.readouterr().out)["limits"][0]["status"], status) == expected


def test_costs():
    given = {"label": ["a", "a", "b:x", "c"], "prediction": ["b:x", "c", "a", "c"]}
    for cost, total in [("a:b:x=5", 7), (["a:*=3", "a:c=0"], 4), ({("b:x", "a"): 10}, 12)]:
        assert values(orthogon.score(given, cost=cost)) == {"cost": total / 4}
    binary = {"label": ["no", "yes", "yes"], "prediction": ["yes", "no", "yes"]}
    assert values(orthogon.score(binary, cost={"fn": 10, "fp": 2})) == {"cost": 4}


def test_several_labels():
    random = np.random.default_rng(0)
    truth = (random.random((300, 3)) < [0.1, 0.3, 0.6]).astype(int)
    said = truth ^ (random.random((300, 3)) < 0.2)
    given = {
        f"{kind}{i}": m[:, i]
        for kind, m in [("t", truth), ("prediction_t", said)]
        for i in range(3)
    }
    averages = ("macro", "micro", "weighted")
    found = values(
        orthogon.score(given, label="t*", metric=["error", *(f"f1-{a}" for a in averages)])
    )
    expected = {f"f1-{a}": sk.f1_score(truth, said, average=a) for a in averages}
    assert found == pytest.approx({"error": sk.hamming_loss(truth, said), **expected}, abs=1e-9)


def test_unknown_labels_are_left_out_of_the_mean():
    given = {"a": ["1"], "b": ["?"], "c": ["0"], "prob_a": [0.8], "prob_b": [0.9], "prob_c": [0.4]}
    known = {"a": ["0"], "b": ["1"], "c": ["1"], "prob_a": [0.0], "prob_b": [1.0], "prob_c": [1.0]}
    frame = pl.concat([pl.DataFrame(given), pl.DataFrame(known)])
    result = orthogon.score(frame, label=["a", "b", "c"], metric="log-loss")
    assert result.regions["b"]["log-loss"].n == 1
    assert values(result)["log-loss"] == pytest.approx(-np.log(0.8 * 0.6) / 6)


def test_a_metric_in_the_users_own_file_sees_their_labels():
    Path("own.py").write_text(
        "def cats(truth, said):\n    return (said[truth == 'cat'] == 'cat').mean()"
    )
    given = {"label": ["cat", "dog"] * 20, "prediction": ["cat", "dog", "dog", "dog"] * 10}
    result = orthogon.score(given, metric="own.py:cats", require="own.py:cats>0.2")
    assert values(result) == {"cats": 0.5}
    assert result.limits[0].status == "met"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "roc-auc"}, "needs probabilities"),
        ({"metric": "rmse", "task": "classification"}, "--task regression"),
        ({"metric": "f1", "task": "regression"}, "--task classification"),
        ({"metric": "mape", "task": "regression"}, "which is 0 on 2 rows"),
        ({"metric": "cost"}, "needs costs"),
        ({"require": "recall=0.9"}, "not a limit"),
        ({"require": "recall>=90"}, "Write 90% or 0.9"),
        ({"require": "latency<5"}, "neither a metric nor a column"),
        ({"require": "size<5", "facts": {"size": None}}, "has no 'size'"),
        ({"require": "recall>0"}, "no prediction, the first being row 4"),
        ({"cost": "1:7=2"}, "no mistake between"),
        ({"cost": "fn=-1"}, "below 0"),
        ({"threshold": "best"}, "needs probabilities"),
        ({"over": "worst"}, "needs regions"),
        ({"by": "sight"}, "no column 'sight'"),
        ({"ignore": "prediction"}, "has no predictions"),
        ({"metric": lambda truth, said: 0, "weight": "w"}, "sample_weight"),
    ],
)
def test_bad_input(options, message):
    given = {"label": [1, 0, 1, 0], "prediction": [1, 0, 0, None], "w": [1, 2, 3, 4]}
    with pytest.raises(InputError, match=message):
        orthogon.score(given, **options)


def test_runs_go_to_the_ledger_of_a_project():
    Path("orthogon.toml").write_text('metric = "f1"\nrequire = ["recall>=0.2"]\n')
    for name, skill in [("weak", 1), ("strong", 2)]:
        table(skill=skill).write_csv(f"{name}.csv")
    assert list(orthogon.score("weak.csv").metrics["all"]) == ["f1"]
    assert orthogon.compare("weak.csv", "strong.csv").winner == "strong"
    assert orthogon.history().to_json().count('"model": "weak"') >= 2


def test_costs_in_a_project_do_not_stop_commands_that_use_its_other_metric():
    Path("orthogon.toml").write_text('metric = "log-loss"\ncost = ["fn=5"]\n')
    assert "costs do not count" in " ".join(orthogon.slices(table()).notes)
    assert orthogon.diagnose(table(), budget=0).ladder.dev.value == pytest.approx(
        values(orthogon.score(table()))["log-loss"]
    )


def test_real_predictions(shared):
    result = orthogon.score(shared / "predictions/cifar10_predictions.parquet")
    assert values(result) == {"error": pytest.approx(0.0706)}


def test_a_threshold_that_is_expected_to_gain_nothing_is_not_offered():
    table = {"label": [1, 0] * 30, "prob_1": [0.9, 0.1] * 30}
    assert "--threshold" not in str(orthogon.score(table, require="recall>=0.5"))
    table["prob_1"] = [0.4, 0.1] * 30
    assert "--threshold" in str(orthogon.score(table, require="recall>=0.5"))


def test_source_rows_among_those_scored_are_pointed_out():
    table = SIX | {"device": ["web", "phone"] * 3}
    assert "--by device" in orthogon.score(table, target="device=phone").notes[-1]
    by_device = orthogon.score(table, target="device=phone", by="device")
    assert set(by_device.regions) == {"web", "phone"}


def test_values_in_place_of_a_column_name_get_one_short_message():
    with pytest.raises(InputError, match=r"^An option that names a column .* its name\.$"):
        orthogon.score(SIX, prediction=np.zeros(6))


@pytest.mark.parametrize("size", [1e-20, 1.0, 1e12])
@pytest.mark.parametrize("cells", ["1000", "1000000"], ids=["engine", "memory"])
def test_rounding_is_no_error_at_any_size_but_a_tiny_miss_is(size, cells, monkeypatch):
    monkeypatch.setenv("ORTHOGON_CELLS_IN_MEMORY", cells)
    label = size * np.random.default_rng(0).normal(size=12_000)

    def scores(miss):
        table = pl.LazyFrame({"label": label, "prediction": label + miss * size})
        return orthogon.score(table, metric=["mae", "rmse", "mape"]).metrics["all"]

    assert {(e.value, e.low, e.high) for e in scores(4e-16).values()} == {(0, 0, 0)}
    assert scores(1e-10)["mae"].value / size == pytest.approx(1e-10, rel=1e-3, abs=0)

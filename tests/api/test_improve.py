import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import orthogon
from orthogon.data.load import load
from orthogon.errors import InputError
from orthogon.learn import builtin
from orthogon.learn.runner import Runner
from orthogon.stats.metrics import get_metric
from orthogon.strategy.improve import moves
from orthogon.strategy.improve.bench import Bench, Entry, Move
from orthogon.strategy.improve.candidates import Makeup, Referee
from orthogon.strategy.improve.schedule import Schedule, Standing
from orthogon.strategy.problem import Design, Fold, Problem

STUMP = DecisionTreeClassifier(max_depth=1)


@pytest.fixture(autouse=True)
def fits(monkeypatch):
    """Counts the fits of orthogon's own learners, which are made small to keep the tests quick."""
    small = {"boosting": {"max_iter": 12}, "forest": {"n_estimators": 8}, "mlp": {"max_iter": 3}}
    fit, counted = builtin.Builtin.fit, []

    def quick(self, rows, seed):
        counted.append(len(rows))
        return fit(replace(self, settings=self.settings | small.get(self.name, {})), rows, seed)

    monkeypatch.setattr(builtin.Builtin, "fit", quick)
    monkeypatch.setattr(moves, "_MOST_ROUNDS", 300)
    return counted


def improve(data, **options):
    return orthogon.improve(data, **{"budget": "1h", "jobs": 1} | options)


def rings(n, seed=0, radius=1.2):
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, n))
    return pl.DataFrame({"a": a, "b": b, "label": 1 * (np.hypot(a, b) + 0.25 * noise > radius)})


def split(table, names=("train", "train", "dev")):
    return table.with_columns(split=np.resize(names, table.height))


def error(model, table):
    return np.mean(model.predict(table) != table["label"].to_numpy())


def test_a_weak_model_is_improved_by_verified_steps_and_the_estimate_holds(fits):
    result = improve(split(rings(1500)), model=STUMP, out="model", human="5%", report="r.html")
    kept = [step for step in result.steps if step.kept]
    fresh = error(orthogon.load_model("model"), rings(5000, seed=1))
    assert result.before.value > 0.3 > 0.16 > fresh
    assert result.after.low < fresh < result.after.high
    assert all(step.gain.value > 0 for step in kept)
    gained = result.before.value - kept[-1].ladder.dev.value
    assert sum(step.gain.value for step in kept) == pytest.approx(gained)
    assert result.after.value >= kept[-1].ladder.dev.value
    assert (result.stopped, result.refitted, max(fits)) == ("no-gain", True, 1500)
    assert result.advice[0].action in ("more-data", "better-inputs")
    assert {"action", "gain", "kept"} <= json.loads(result.to_json())["steps"][0].keys()
    assert "after step 1: dev" in Path("r.html").read_text()
    assert not hasattr(STUMP, "tree_")


def test_test_rows_change_nothing_and_are_scored_only_when_opened():
    table = split(rings(600), ["train", "train", "dev", "test"])
    is_test = pl.col("split") == "test"
    flipped = table.with_columns(
        label=pl.when(is_test).then(1 - pl.col("label")).otherwise("label")
    )
    closed, opened = improve(table), improve(flipped, open_test=True)
    assert (closed.steps, closed.after) == (opened.steps, opened.after)
    np.testing.assert_equal(
        closed.trained.predict_proba(table), opened.trained.predict_proba(table)
    )
    assert closed.ladder.test is None
    assert opened.ladder.test.value > 0.7


def test_on_random_labels_the_correction_takes_out_most_of_the_luck():
    raw, corrected = [], []
    for seed in range(4):
        labels = np.random.default_rng(seed).permutation(np.arange(300) % 2)
        result = improve(split(rings(300, seed).with_columns(label=labels)), model="linear")
        best = result.before.value - sum(step.gain.value for step in result.steps if step.kept)
        raw.append(best), corrected.append(result.after.value)
    assert np.mean(corrected) > max(0.46, np.mean(raw) + 0.005)


def test_regression_is_judged_out_of_fold_and_ends_with_a_blend():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(400, 6))
    truth = features[:, :5].sum(axis=1) + 3 * (features[:, 5] > 0) + rng.normal(size=400) / 2
    result = orthogon.improve(features[:300], truth[:300], budget="1h", jobs=1, out="model")
    assert result.measured_on.startswith("300 out-of-fold rows")
    assert next(step for step in reversed(result.steps) if step.kept).action == "blend"
    assert sum(member["weight"] for member in result.settings["members"]) == pytest.approx(1)
    missed = orthogon.load_model("model").predict(features[300:]) - truth[300:]
    assert np.sqrt(np.mean(missed**2)) < 1.1 < result.before.value


@pytest.mark.parametrize(("left", "leaves"), [(0.7, 138), (0.97, 92)])
def test_a_large_gain_from_capacity_is_followed_by_a_longer_stride(left, leaves):
    rows = load(rings(400))
    design = Design((Fold(np.arange(300), np.arange(300, 400)),))
    problem = Problem(rows, get_metric("error"), builtin.Builtin("boosting"), design)
    bench = Bench(problem, Runner(rows, 3600, 1), lambda _: {})
    (start,) = bench.run([Move("", "The start", problem.learner, "boosting")])
    candidate = Referee(problem, []).candidate(Makeup([start], start.record.dev))
    schedule = Schedule(bench)
    schedule.enter(Standing(start, candidate, 1.0))
    larger = next(move for _, move in schedule.waiting() if move.action == "more-capacity")
    schedule.enter(Standing(Entry(larger, start.record), candidate, left))
    following = next(move for _, move in schedule.waiting() if move.action == "more-capacity")
    assert following.learner.settings["max_leaf_nodes"] == leaves


def test_a_limit_on_size_is_measured_and_kept():
    result = improve(split(rings(900)), model="forest", require="size_mb<0.012", out="model")
    files = [file for file in Path("model").iterdir() if file.name != "search.npz"]
    assert sum(file.stat().st_size for file in files) < 12_000
    assert next(step for step in result.steps if step.kept).grounds == "limits"
    assert not result.failed


def test_a_limit_that_nothing_meets_fails():
    result = improve(split(rings(150)), model="linear", require="latency_ms<0.000001")
    assert result.failed
    assert result.limits[0].estimate.value > 0.01


def test_a_limit_on_recall_is_met_by_the_threshold():
    result = improve(split(rings(2400, radius=1.9)), require="recall>=0.93", out="model")
    fresh = rings(8000, seed=1, radius=1.9).filter(label=1)
    assert result.settings["threshold"] < 0.5
    assert error(orthogon.load_model("model"), fresh) < 0.12


def test_shifted_class_shares_are_corrected():
    def mostly(label, n, seed):
        rng = np.random.default_rng(seed)
        labels = np.where(rng.random(n) < 0.9, label, 1 - label)
        return pl.DataFrame({"x": labels + rng.normal(size=n), "label": labels})

    result = improve(None, train=mostly(0, 1500, 0), dev=mostly(1, 300, 1), model="linear", out="m")
    assert "correct-prior" in [step.action for step in result.steps if step.kept]
    assert error(orthogon.load_model("m"), mostly(1, 3000, 2)) < 0.13 < 0.5 < result.before.value


def test_target_rows_in_dev_join_training_without_scoring_themselves():
    def moved(n, seed):
        return rings(n, seed).with_columns(a=pl.col("a") + 8)

    result = improve(None, train=rings(400), dev=moved(300, 1), out="model")
    assert (result.steps[0].action, result.steps[0].kept) == ("more-target-data", True)
    assert result.before.value > 0.4 > 0.25 > result.after.value
    assert error(orthogon.load_model("model"), moved(3000, 2)) < result.after.high
    assert result.after.value > 0.09  # The noise in the labels allows no less.


def test_other_labels_for_like_inputs_are_seen_as_diagnose_sees_them():
    table = split(rings(900))
    moved = split(rings(900, radius=0.6))["label"]
    table = table.with_columns(label=pl.when(split="dev").then(moved).otherwise("label"))
    result = improve(table, model="forest")
    told = orthogon.diagnose(table, model="forest", budget="1h", jobs=1).ladder
    assert (result.ladder_before.train_dev, result.before) == (told.train_dev, told.dev)
    assert result.before.low > told.train_dev.high
    assert result.steps[0].action == result.advice[0].action == "more-target-data"


def interrupt(monkeypatch, at_round, kind):
    run, rounds = Runner.run, []

    def stopping(self, trials, doing=""):
        rounds.append(doing)
        if rounds.count("Trying the remedies") == at_round:
            monkeypatch.setattr(Runner, "run", run)
            raise kind
        return run(self, trials, doing)

    monkeypatch.setattr(Runner, "run", stopping)


def test_ctrl_c_keeps_the_best_so_far(monkeypatch):
    interrupt(monkeypatch, 3, KeyboardInterrupt)
    result = improve(split(rings(600)), model="linear", out="model")
    assert (result.stopped, result.refitted) == ("interrupted", False)
    assert error(orthogon.load_model("model"), rings(2000, seed=1)) < 0.2


def test_a_run_that_dies_leaves_a_model_and_a_rerun_resumes(monkeypatch, fits):
    table = split(rings(600))
    unbroken, n_fits = improve(table, model="linear"), len(fits)
    interrupt(monkeypatch, 3, SystemExit)
    with pytest.raises(SystemExit):
        improve(table, model="linear", out="model")
    assert error(orthogon.load_model("model"), rings(2000, seed=1)) < 0.2
    fits.clear()
    resumed = improve(table, model="linear", out="model")
    assert len(fits) <= n_fits - 3
    assert resumed.after.value == pytest.approx(unbroken.after.value, abs=0.01)
    assert any("Resumed" in note for note in resumed.notes)
    changed = improve(split(rings(600, seed=5)), model="linear", out="model")
    assert not any("Resumed" in note for note in changed.notes)


def separable():
    return split(
        rings(300).with_columns(label=pl.col("a").sign(), a=pl.col("a") + pl.col("a").sign())
    )


def test_a_users_plain_pipeline_is_stored():
    table = separable().with_columns(always=pl.lit(1)).to_pandas()
    result = improve(
        table, model=make_pipeline(StandardScaler(), LogisticRegression()), out="model"
    )
    assert result.out == "model"
    assert (orthogon.load_model("model").predict(table) == table["label"]).all()


def test_a_model_that_cannot_be_stored_comes_back_as_the_object():
    def fit(features, labels):
        return lambda rows: np.sign(rows["a"])

    result = improve(separable(), model=fit, out="model")
    assert (result.out, Path("model").exists(), result.after.value) == (None, False, 0)
    assert result.estimator({"a": 2}) == 1
    assert result.settings["learner"] == "fit"
    assert any("cannot be stored" in note for note in result.notes)


def test_a_leak_is_said_first():
    rng = np.random.default_rng(0)
    net, tax, age = rng.uniform(1, 99, (3, 150))
    result = improve(
        split(pl.DataFrame({"net": net, "tax": tax, "age": age, "label": net + tax})),
        model="linear",
    )
    assert result.advice[0].action == "fix-split"
    assert "cannot be trusted" in repr(result)


def test_no_budget_is_refused():
    with pytest.raises(InputError, match="Raise --budget"):
        improve(rings(100), budget=0)


def test_images_are_made_to_look_like_dev_and_the_saved_model_keeps_the_gain():
    digits = load_digits()
    for k, (pixels, digit) in enumerate(zip(digits.images[:500], digits.target, strict=False)):
        folder = "scans" if k < 300 else "negatives" if k < 338 else "new"
        Path(folder, str(digit)).mkdir(parents=True, exist_ok=True)
        shades = pixels if folder == "scans" else 16 - pixels
        Image.fromarray((15 * shades).astype("uint8")).save(f"{folder}/{digit}/{k}.png")
    result = orthogon.improve(
        train="scans", dev="negatives", model="linear", budget="60m", jobs=1, out="model"
    )
    assert "synthesize" in [step.action for step in result.steps if step.kept]
    scored = orthogon.predict("model", "new").table
    assert result.before.value > 0.5
    assert (scored["label"] != scored["prediction"].cast(pl.String)).mean() < 0.2

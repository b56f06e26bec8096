from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression

from orthogon import diagnose
from orthogon.analysis.audit import audit
from orthogon.analysis.audit.sample import as_matrix
from orthogon.data.load import load
from orthogon.report.page import Page
from orthogon.report.text import plain_text
from orthogon.report.views.audit import audit_section
from orthogon.stats.metrics import default_metric
from orthogon.stats.outcomes import Predictions
from orthogon.stats.scale import ERROR

LEAKS = {"label-leak", "group-leak", "time-leak"}


def refit(data):
    matrix = np.nan_to_num(as_matrix(data.frame[list(data.roles.features)]).T)
    train, dev = data.rows("train"), data.rows("dev")
    forest = (ExtraTreesClassifier if data.classes else ExtraTreesRegressor)(10, random_state=0)
    said = forest.fit(matrix[train], data.truth[train]).predict(matrix[dev])
    return default_metric(len(data.classes)).estimate(data.outcomes(dev, Predictions(said)))


def run(data, said=None, trains=True):
    metric = default_metric(len(data.classes))
    predictions = None if said is None else Predictions(said)
    return audit(data, metric, predictions, refit=refit if trains else None)


def shuffled(table, seed=0, **options):
    data = load(table, **options)
    splits = np.random.default_rng(seed + 99).choice([0, 2, 3], len(data), p=[0.6, 0.2, 0.2])
    return replace(data, splits=splits)


def found(result):
    return {finding.code: finding.columns for finding in result.findings}


def plain(n=1000, seed=0):
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, n))
    label = (a + b + rng.normal(size=n) > 0).astype(int)
    return pl.DataFrame({"a": a, "b": b, "c": c, "town": rng.integers(0, 40, n), "label": label})


def patients(name, n=40, each=25, seed=0):
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(n), each)
    x = rng.normal(size=(n, 4))[who] + 0.3 * rng.normal(size=(len(who), 4))
    return pl.DataFrame(x).with_columns(**{name: who}, label=rng.integers(0, 2, n)[who])


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, rng: y,
        lambda y, rng: np.where(y, "refunded", "kept"),
        lambda y, rng: y + 0.1 * rng.normal(size=len(y)),
        lambda y, rng: np.where(y, rng.random(len(y)), np.nan),
        lambda y, rng: y ^ (rng.random(len(y)) < 0.01),
    ],
)
def test_a_column_that_gives_the_class_away(leak):
    table = plain()
    table = table.with_columns(after=leak(table["label"].to_numpy(), np.random.default_rng(1)))
    result = run(shuffled(table))
    assert found(result) == {"label-leak": ["after"]}
    assert result.is_broken and result.to_mend[1].options == ("--ignore after",)
    assert result.findings[0].details["without_leak"].value > 0.15


@pytest.mark.parametrize(
    ("label", "columns"),
    [
        (pl.col("a") + pl.col("c"), ["a", "c"]),
        ((pl.col("a") - pl.col("b") + pl.col("c")).round(2), ["a", "b", "c"]),
        (pl.col("b").exp(), ["b"]),
        (pl.col("a") + 2 * pl.col("b"), None),
        (pl.col("a") + pl.col("b") + 0.1 * (pl.col("c") * 1000).sin(), None),
    ],
)
def test_columns_that_give_a_number_away(label, columns):
    assert found(run(shuffled(plain().with_columns(label=label)))).get("label-leak") == columns


def test_a_difference_of_two_columns_that_say_nothing_alone():
    rng = np.random.default_rng(0)
    start, length = rng.random(500) * 1e4, rng.exponential(10, 500)
    table = plain(500).with_columns(start=start, end=start + length, label=length)
    assert "label = - start + end" in run(shuffled(table)).findings[0].message


def test_a_measurement_that_alone_decides_the_class_does_not_break_the_split():
    result = run(shuffled(plain().with_columns(label=pl.col("a") > 0)))
    assert found(result) == {"label-leak": ["a"]} and not result.is_broken


def test_a_model_that_never_used_the_leak_is_not_broken():
    data = shuffled(plain().with_columns(after="label"))
    said = (data.frame["a"] > 0).to_numpy().astype(int)[data.rows("dev")]
    result = run(data, said)
    assert "label-leak" in found(result) and not result.is_broken


def test_an_unmeasured_leak_says_so():
    result = run(shuffled(plain().with_columns(after="label")), trains=False)
    assert not result.is_broken
    assert [skipped.check for skipped in result.skipped] == ["label-leak"]


@pytest.mark.parametrize(("name", "group"), [("who", "who"), ("patient", None), ("c7", None)])
def test_patients_on_both_sides(name, group):
    result = run(shuffled(patients(name), group=group))
    assert found(result) == {"group-leak": [name]}
    assert result.is_broken and result.to_mend[1].options == (f"--group {name}",)


def test_a_group_leak_is_priced_from_predictions_alone():
    data = load(patients("who", n=200, each=4), group="who")
    is_dev = np.where(data.groups < 150, np.arange(800) % 4 == 0, True)
    data = replace(data, splits=2 * is_dev)
    said = np.where(data.groups < 150, data.truth, 0)[is_dev]
    details = run(data, said, trains=False).findings[0].details
    assert details["without_leak"].value == pytest.approx(data.truth[600:].mean())
    assert details["breaks_split"] and details["measured_by"] == "clean-rows"


def test_a_group_within_one_split_is_only_pointed_out():
    assert found(run(load(patients("patient")))) == {"undeclared-group": ["patient"]}


def test_copies_in_dev():
    table = plain(400)
    table = pl.concat([table[:380], table[:20]]).with_columns(
        split=np.repeat(["train", "dev"], [300, 100])
    )
    said = table["label"].to_numpy()[300:] ^ (np.arange(100) < 16)
    result = run(load(table), said)
    details = result.findings[0].details
    assert found(result) == {"duplicate-rows": []} and not result.is_broken
    assert details["overlap"] == 0.2
    assert (details["as_given"].value, details["without_leak"].value) == pytest.approx((0.16, 0.2))
    text = plain_text(Page("", "", sections=[audit_section(result.findings, ERROR)]))
    assert "20 of 100 dev rows" in text and "20.0%" in text


def test_oversampling_before_splitting_breaks_the_split():
    assert run(shuffled(pl.concat([plain(500)] * 4))).is_broken


@pytest.mark.parametrize("width", [3, 8, 14])
def test_repeats_among_few_possible_rows_are_no_leak(width):
    cells = np.random.default_rng(0).integers(0, 2, (1000, width + 1))
    assert not run(shuffled(pl.DataFrame(cells), label="column_0")).findings


def test_time():
    walk = np.random.default_rng(0).normal(size=(2, 1000)).cumsum(axis=1)
    days = [date(2020, 1, 1) + timedelta(n) for n in range(1000)]
    table = plain().with_columns(day=pl.Series(days), a=walk[0], b=np.arange(1e3), label=walk[1])
    result = run(shuffled(table, time="day"))
    assert found(result) == {"time-leak": ["day"]} and result.is_broken
    assert found(run(shuffled(table))) == {"undeclared-time": ["day"]}
    ordered = replace(load(table, time="day"), splits=np.repeat([0, 2], [800, 200]))
    assert not run(ordered).findings


def test_yesterdays_value_is_no_leak():
    walk = np.random.default_rng(0).normal(size=5001).cumsum()
    table = plain(5000).with_columns(t=np.arange(5000), last=walk[:-1], label=walk[1:])
    assert not run(load(table, time="t"), trains=False).findings


@pytest.mark.parametrize(("unseen", "breaks"), [(200, True), (8, False)])
def test_classes_missing_from_train(unseen, breaks):
    labels = np.append(np.arange(1000 - unseen) % 4, [4] * unseen)
    table = plain().with_columns(label=labels, split=np.repeat(["train", "dev"], [800, 200]))
    result = run(load(table))
    assert result.findings[0].details["classes"] == ["4"]
    assert result.is_broken == breaks


def cut_in_two(labels):
    table = plain().with_columns(label=labels, split=np.repeat(["train", "dev"], [800, 200]))
    return table.with_columns(pl.col("a") + pl.col("label"))


@pytest.mark.parametrize("sizes", [(500, 500), (150, 850), (334, 333, 333), (200,) * 5])
def test_rows_sorted_by_class_are_a_broken_split(sizes):
    table = cut_in_two(np.repeat(np.arange(len(sizes)), sizes))
    report = diagnose(table, model=LogisticRegression(), budget="60s")
    assert report.verdict[0] == "broken-split"
    assert report.advice[0].how == "orthogon split DATA --label label --out split.csv"
    assert not any(advice.gain for advice in report.advice)


def test_shifted_shares_luck_and_a_declared_target_break_no_split():
    train = np.arange(800) % 2
    assert not run(load(cut_in_two(np.append(train, np.arange(200) >= 2)))).is_broken
    assert not run(load(cut_in_two(np.append(np.arange(800) < 24, [0] * 200)))).is_broken
    one_class = cut_in_two(np.append(train, [1] * 200))
    assert run(load(one_class)).is_broken
    assert not run(load(one_class.with_columns(to="split"), target="to=dev")).is_broken
    two_people = one_class.with_columns(who=np.arange(1000) // 100)
    assert not run(load(two_people, group="who")).is_broken


def test_near_copies_that_break_a_split_are_mended_by_hand():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in words) for words in rng.integers(0, 5000, (200, 30))]
    texts[150:180] = [f"{text} again" for text in texts[:30]]
    label, row = np.arange(200) % 2, np.arange(200)
    table = {"text": texts, "label": label, "prediction": label ^ (row >= 180)}
    report = diagnose({**table, "split": np.where(row < 150, "train", "dev")}, budget=0)
    assert report.findings[0].details["rows"] == {"dev": 30}
    assert report.verdict[0] == "broken-split"
    assert report.advice[0].how.startswith("Remove the near-copies")


def test_dev_and_test_drawn_differently():
    data = shuffled(plain(2000))
    moved = data.frame.with_columns(pl.col("c") + (data.splits == 3))
    assert found(run(replace(data, frame=moved))) == {"dev-test-differ": ["c"]}


def test_test_labels_and_inputs_do_not_sway_a_leak():
    data = shuffled(patients("patient"))
    other = replace(data, truth=np.where(data.splits == 3, 1 - data.truth, data.truth))
    assert run(data).findings[0] == run(other).findings[0]


def test_sound_splits_seldom_raise_anything():
    results = [run(shuffled(plain(400, seed), seed), trains=False) for seed in range(100)]
    assert sum(bool(result.findings) for result in results) <= 4


def test_bike_sharing(shared):
    result = run(shuffled(shared / "tabular/bike_sharing.parquet", label="bikers"))
    assert found(result)["label-leak"] == ["casual", "registered"] and result.is_broken


@pytest.mark.parametrize("group", ["subject", None])
def test_parkinsons(shared, group):
    path = shared / "groups/parkinsons_telemonitoring.parquet"
    result = run(shuffled(path, label="total_updrs", group=group))
    assert found(result) == {"group-leak": ["subject"]} and result.is_broken


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("phoneme.parquet", "label"),
        ("credit_scoring.parquet", "status"),
        ("california_housing.parquet", "median_house_value"),
        ("diamonds.parquet", "price"),
        ("adult.parquet", "income"),
        ("ames.parquet", "sale_price"),
        ("Telco-Customer-Churn.csv", "Churn"),
        ("letter.parquet", "letter"),
        ("lending_club.parquet", "class"),
        ("mammography.parquet", "calcification"),
        ("beijing_pm25.parquet", "pm25"),
    ],
)
def test_ordinary_data_has_no_leak(shared, name, label):
    result = run(shuffled(shared / "tabular" / name, label=label), trains=name == "letter.parquet")
    assert not LEAKS & found(result).keys() and not result.is_broken

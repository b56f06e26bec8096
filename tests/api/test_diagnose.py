import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import orthogon

FULL = {"budget": "10m", "jobs": 1}


def table(n=900, seed=0):
    generator = np.random.default_rng(seed)
    rows = pd.DataFrame(generator.normal(size=(n, 3)), columns=["a", "b", "c"])
    label = np.where(rows["a"] + rows["b"] + generator.normal(0, 0.5, n) > 0, "cat", "dog")
    return rows.assign(label=label, split=np.resize(["train", "train", "dev", "test"], n))


def with_tree(rows):
    train = rows[rows["split"] == "train"]
    tree = DecisionTreeClassifier(random_state=0).fit(train[["a", "b", "c"]], train["label"])
    return tree, rows.assign(prediction=tree.predict(rows[["a", "b", "c"]]))


def test_predictions_on_dev_alone_say_what_is_missing():
    report = orthogon.diagnose(with_tree(table())[1][["label", "prediction"]])
    assert (report.verdict, report.advice[0].action) == (["cannot-tell"], "score-train")
    assert (report.ladder.dev.n, report.ladder.train) == (900, None)
    assert {"train", "variance", "remedies"} <= {skipped.check for skipped in report.skipped}


def test_without_training_the_advice_is_the_rule():
    report = orthogon.diagnose(with_tree(table())[1], human="0%", budget=0)
    assert (report.verdict, report.advice[0].evidence) == (["variance"], "rule")
    assert report.ladder.test.n == 225
    assert json.loads(report.to_json())["format"] == 1


def test_stand_ins_say_so_and_fill_no_rung_but_the_floor():
    rows = with_tree(table())[1]
    plain, report = orthogon.diagnose(rows, budget=0), orthogon.diagnose(rows, **FULL)
    assert (report.ladder.train, report.ladder.dev) == (plain.ladder.train, plain.ladder.dev)
    assert report.ladder.floor.value < report.ladder.dev.value
    first = report.advice[0]
    assert (first.action, first.evidence) == ("change-model", "forecast")
    assert "stand-in" in first.why


def test_a_fitted_model_is_scored_as_it_is():
    tree, predicted = with_tree(table())
    given = orthogon.diagnose(predicted, budget=0).ladder
    ladder = orthogon.diagnose(table(), model=tree, budget=0).ladder
    assert (ladder.dev, ladder.test) == (given.dev, None)
    assert orthogon.diagnose(table(), model=tree, budget=0, open_test=True).ladder == given


def test_nothing_of_test_reaches_the_advice_and_a_seed_repeats():
    rows, model = table(400), LogisticRegression()
    is_test = rows["split"] == "test"
    scrambled = rows.copy()
    scrambled.loc[is_test, "label"] = rows.loc[is_test, "label"].to_numpy()[::-1]
    first, second = (orthogon.diagnose(each, model=model, **FULL) for each in (rows, scrambled))
    assert first.ladder.test is None
    assert (first.advice, first.trials, first.ladder) == (
        second.advice,
        second.trials,
        second.ladder,
    )


def test_small_data_is_cross_validated_and_odd_columns_are_ordinary():
    rows = table(150).drop(columns="split").assign(city=["Oslo", "Rome", None] * 50)
    rows.loc[:4, "label"] = None
    report = orthogon.diagnose(rows, model=LogisticRegression(), **FULL)
    assert report.ladder.dev.n == 145 - report.data.rows["test"]
    assert report.ladder.dev.value < 0.25
    assert all(words in " ".join(report.notes) for words in ("cross-validation", "as numbers"))


def test_one_failed_trial_is_reported_and_the_rest_go_on():
    def train(features, labels, l2=0.0):
        if l2:
            raise RuntimeError("no penalties here")
        return LogisticRegression().fit(features, labels)

    report = orthogon.diagnose(table(400), model=train, **FULL)
    assert "no penalties here" in {s.check: s.reason for s in report.skipped}["regularize"]
    assert report.learning_curve


def test_a_model_that_cannot_train_is_one_clear_error():
    with pytest.raises(orthogon.InputError, match=r"could not be trained\. ZeroDivisionError"):
        orthogon.diagnose(table(100), model=lambda features, labels: 1 / 0, **FULL)


def test_predictions_under_another_name_are_not_learned_from():
    rows = with_tree(table())[1].rename(columns={"prediction": "y_pred"})
    with pytest.raises(orthogon.InputError, match="--prediction y_pred"):
        orthogon.diagnose(rows)


def test_predictions_that_are_not_the_models_are_pointed_out():
    report = orthogon.diagnose(with_tree(table(2000))[1], model=LogisticRegression(), **FULL)
    assert any("same model" in note for note in report.notes)


def test_a_fitted_model_may_know_only_some_columns():
    tree, predicted = with_tree(table())
    report = orthogon.diagnose(table().assign(d=np.arange(900) % 7), model=tree, budget=0)
    assert report.ladder.dev == orthogon.diagnose(predicted, budget=0).ladder.dev


def test_a_constant_answer_is_called_out():
    report = orthogon.diagnose({"label": [1] + [0] * 39, "prediction": [0] * 40})
    assert "same answer for every dev row" in report.explanation


def test_the_fix_for_a_leak_keeps_the_users_options():
    rows = table(300).drop(columns="split").rename(columns={"label": "pet"})
    rows.assign(copy=rows["pet"]).to_csv("pets.csv", index=False)
    report = orthogon.diagnose("pets.csv", label="pet", **FULL)
    assert report.verdict[0] == "broken-split"
    assert report.advice[0].how == "orthogon diagnose pets.csv --label pet --ignore copy"


def test_the_report_never_overwrites_the_data(tmp_path):
    with_tree(table())[1].to_csv("rows.csv", index=False)
    before = (tmp_path / "rows.csv").read_bytes()
    with pytest.raises(orthogon.InputError, match="overwrite"):
        orthogon.diagnose("rows.csv", budget=0, report="rows.csv")
    assert (tmp_path / "rows.csv").read_bytes() == before


def test_exported_trials_come_back_as_measured_evidence(tmp_path):
    rows, features = with_tree(table(2000))[1], ["a", "b", "c"]
    orthogon.diagnose(rows, human="0%", budget=0, export_trials="slow")
    folders = sorted((tmp_path / "slow").glob("*/"))
    assert [folder.name for folder in folders] == ["1-regularize", "2-more-data", "3-more-data"]
    waiting = orthogon.diagnose(rows, budget=0, trials="slow")
    assert any("predictions.csv" in skipped.reason for skipped in waiting.skipped)
    for folder in folders:
        train, score = (pd.read_csv(folder / name) for name in ("train.csv", "score.csv"))
        assert "label" not in score
        assert "test" not in set(rows["split"][[*train["orthogon_row"], *score["orthogon_row"]]])
        tree = DecisionTreeClassifier(min_samples_leaf=25 if "regul" in folder.name else 1)
        score["prediction"] = tree.fit(train[features], train["label"]).predict(score[features])
        score[["orthogon_row", "prediction"]][::-1].to_csv(folder / "predictions.csv", index=False)
    report = orthogon.diagnose(rows, budget=0, trials="slow")
    assert (report.advice[0].action, report.advice[0].evidence) == ("regularize", "measured")
    assert report.learning_curve
    with pytest.raises(orthogon.InputError, match="other rows"):
        orthogon.diagnose(rows[10:], budget=0, trials="slow")
    with pytest.raises(orthogon.InputError, match="not empty"):
        orthogon.diagnose(rows, budget=0, export_trials="slow")


def test_a_model_no_better_than_a_constant_is_called_out():
    rows = {"label": ["no"] * 90 + ["yes"] * 10, "prediction": ["yes"] * 3 + ["no"] * 95}
    worse = orthogon.diagnose(rows | {"prediction": rows["prediction"] + ["yes"] * 2})
    assert "no better than always answering 'no'" in worse.explanation
    better = orthogon.diagnose(rows | {"prediction": ["no"] * 95 + ["yes"] * 5})
    assert "always answering" not in better.explanation


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        make_pipeline(StandardScaler(), LogisticRegression()),
        lambda X, y, sample_weight=None: LogisticRegression().fit(X, y, sample_weight),
    ],
    ids=["estimator", "pipeline", "function"],
)
def test_a_model_learns_from_the_weights_that_judge_it(model):
    rows = table(1200)
    rows["heft"] = np.where(rows["label"] == "cat", 30.0, 1.0)
    train, dev = (rows[rows["split"] == split] for split in ("train", "dev"))
    plain = LogisticRegression().fit(train[["a", "b", "c"]], train["label"])
    unweighted = 1 - plain.score(dev[["a", "b", "c"]], dev["label"], dev["heft"])
    report = orthogon.diagnose(rows, model=model, weight="heft", **FULL)
    assert report.ladder.dev.value < unweighted / 2


def test_an_unknown_model_name_lists_the_built_in_ones():
    with pytest.raises(orthogon.InputError, match="'linear', 'boosting'"):
        orthogon.diagnose(table(100), model="xgboost")


def test_a_sample_forecasts_nothing_for_rows_that_the_user_has(monkeypatch):
    monkeypatch.setenv("ORTHOGON_CELLS_IN_MEMORY", "20000")
    generator = np.random.default_rng(0)
    rows = pd.DataFrame(generator.uniform(0, 6, (40_000, 2)), columns=["a", "b"])
    rows["label"] = (rows["a"].astype(int) + rows["b"].astype(int)) % 2
    rows.assign(split=np.resize(["train", "dev"], len(rows))).to_parquet("board.parquet")
    report = orthogon.diagnose("board.parquet", model=KNeighborsClassifier(1), **FULL)
    assert "beyond all 20,000 rows" in {s.check: s.reason for s in report.skipped}["more-data"]
    assert all(a.evidence == "rule" for a in report.advice if a.action == "more-data")
    assert "at-floor" not in report.verdict
    rows.assign(
        split=np.resize(["train", "dev"], len(rows)),
        prediction=np.where(np.arange(len(rows)) % 10 == 1, 1 - rows["label"], rows["label"]),
    ).to_parquet("said.parquet")
    by_rule = orthogon.diagnose("said.parquet", human=0, budget=0).advice
    assert "more-data" in [advice.action for advice in by_rule]


def test_an_undeclared_patient_is_not_parted_by_the_automatic_split():
    generator = np.random.default_rng(0)
    patient = np.repeat(np.arange(100), 20)
    traits = generator.normal(size=(100, 4))[patient] + generator.normal(0, 0.05, (2000, 4))
    rows = pd.DataFrame(traits, columns=list("abcd")).assign(
        patient=[f"p{n}" for n in patient], label=generator.integers(2, size=100)[patient]
    )
    report = orthogon.train(rows, set="learner=forest", jobs=1)
    assert report.ladder.dev.value > 0.25
    assert any("stay in one split" in note for note in report.notes)


def test_plain_error_on_a_rare_class_asks_for_another_metric():
    rows = {"label": [1] * 6 + [0] * 194, "prediction": [1, 0, 0, 0, 0, 0, 1] + [0] * 193}
    assert "change-metric" in [advice.action for advice in orthogon.diagnose(rows).advice]
    for report in (
        orthogon.diagnose(rows, metric="f1"),
        orthogon.diagnose(rows | {"prediction": rows["label"]}),
    ):
        assert "change-metric" not in [advice.action for advice in report.advice]


def test_train_dev_in_time_spans_all_of_train():
    generator = np.random.default_rng(0)
    day, x = np.arange(3000), generator.normal(size=3000)
    noise = generator.normal(size=3000) * np.where(day < 900, 0.1, 1)
    rows = {"day": day, "x": x, "label": x + noise + 3 * (day > 2700)}
    rows["split"] = np.where(day > 2700, "dev", "train")
    ladder = orthogon.train(rows, time="day", set="learner=linear").ladder
    assert ladder.train_dev.value == pytest.approx(ladder.train.value, rel=0.1)


def test_the_screen_says_what_a_finding_means():
    rows = table(300).drop(columns="split")
    report = orthogon.diagnose(rows.assign(copy=rows["label"]), budget=0)
    assert "label-leak: 'copy' alone all but settles" in repr(report)

"""Where subtracting the rungs gives the wrong advice, the trials must give the right one."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import orthogon
from orthogon.learn.runner import Runner
from orthogon.strategy.experiment import Experiment


def blobs(n, seed, share=0.5, flipped=0.0, apart=1.0, width=2):
    """Two Gaussian classes that differ in the first column alone."""
    generator = np.random.default_rng(seed)
    label = (generator.random(n) < share).astype(int)
    rows = pd.DataFrame(generator.normal(size=(n, width))).add_prefix("x")
    rows["x0"] += apart * (2 * label - 1)
    return rows.assign(label=label ^ (generator.random(n) < flipped))


def diagnose(train, dev, model, **options):
    return orthogon.diagnose(train=train, dev=dev, model=model, budget="10m", jobs=1, **options)


def gains(report):
    return {a.action: a.gain for a in report.advice + report.not_worth_it if a.gain}


def advised(report):
    return [advice.action for advice in report.advice]


def test_a_model_that_fits_train_exactly_is_not_told_to_get_data():
    report = diagnose(blobs(1500, 0), blobs(3000, 1), KNeighborsClassifier(1))
    assert report.verdict[0] == "variance"
    assert report.gaps.variance.value > 0.2
    assert gains(report)["more-data"].value < 0.01
    assert advised(report)[0] in ("regularize", "change-model")


def test_the_wrong_family_is_replaced_and_not_regularized():
    def oblique(n, seed):
        rows = blobs(n, seed, apart=0, width=12).drop(columns="label")
        return rows.assign(label=(rows.sum(axis=1) > 0).astype(int))

    report = diagnose(oblique(600, 0), oblique(1000, 1), DecisionTreeClassifier())
    assert (report.verdict[0], advised(report)[0]) == ("variance", "change-model")
    assert report.advice[0].evidence == "measured"
    assert gains(report)["change-model"].low > 0.2 > 0.03 > gains(report)["regularize"].value
    assert "variance" in report.explanation


def test_noisy_labels_are_a_floor_and_not_a_call_for_a_bigger_model():
    train, dev = (blobs(3000, seed, flipped=0.2, apart=3) for seed in (0, 1))
    report = diagnose(train, dev, LogisticRegression())
    assert (report.verdict[0], advised(report)[0]) == ("at-floor", "better-inputs")
    assert "avoidable-bias" not in report.verdict
    assert report.context.floor_is_bound
    assert report.ladder.floor.value == pytest.approx(0.2, abs=0.02)
    assert "more-capacity" in [advice.action for advice in report.not_worth_it]


def test_shifted_class_shares_are_mended_for_free():
    train, dev = blobs(1000, 0, share=0.15, apart=0.6), blobs(1000, 1, share=0.85, apart=0.6)
    report = diagnose(train, dev, LogisticRegression())
    first = report.advice[0]
    assert (report.verdict[0], first.action) == ("data-mismatch", "correct-prior")
    model = LogisticRegression().fit(train[["x0", "x1"]], train["label"])
    copied = eval(first.how, {"model": model, "X": dev[["x0", "x1"]]})
    assert np.mean(copied != dev["label"]) == pytest.approx(
        report.ladder.dev.value - first.gain.value, abs=0.02
    )


def test_a_costly_rare_class_moves_the_threshold_before_anything_is_trained():
    train, dev = (blobs(1500, seed, share=0.08, apart=0.8) for seed in (0, 1))
    first = diagnose(train, dev, LogisticRegression(), cost=["1:0=20"]).advice[0]
    assert (first.action, first.effort) == ("move-threshold", "setting")
    assert 0.02 < float(first.how.split()[-1]) < 0.12  # The best cut is 1 / 21.


def test_a_harder_target_is_not_helped_by_target_rows():
    report = diagnose(
        blobs(1000, 0, apart=3), blobs(2000, 1, flipped=0.2, apart=3), LogisticRegression()
    )
    assert "data-mismatch" in report.verdict
    assert "more-target-data" in [advice.action for advice in report.not_worth_it]


def test_a_changed_relation_is_helped_by_target_rows_that_never_score_themselves():
    dev = blobs(1000, 1, apart=2)
    dev[["x0", "x1"]] = dev[["x1", "x0"]].to_numpy()
    report = diagnose(blobs(300, 0, apart=2), dev, KNeighborsClassifier(1))
    assert advised(report)[0] == "more-target-data"
    # A nearest neighbour that had seen its own dev rows would make no mistake at all.
    assert 0.03 < report.ladder.dev.value - report.advice[0].gain.value < 0.2


def test_a_steep_learning_curve_asks_for_more_data():
    def checkers(n, seed):
        rows = pd.DataFrame(np.random.default_rng(seed).random((n, 2)), columns=["x0", "x1"])
        return rows.assign(label=(rows * 8).astype(int).sum(axis=1) % 2)

    dev, model = checkers(2000, 1), KNeighborsClassifier(1)
    report = diagnose(checkers(400, 0), dev, model)
    more = checkers(1600, 2)
    then = 1 - model.fit(more[["x0", "x1"]], more["label"]).score(dev[["x0", "x1"]], dev["label"])
    first = report.advice[0]
    assert (first.action, first.evidence) == ("more-data", "forecast")
    assert first.gain.low <= report.ladder.dev.value - then <= first.gain.high


def test_a_small_dev_set_asks_for_the_rows_that_would_settle_it():
    report = diagnose(blobs(60, 0, apart=0.4), blobs(40, 1, apart=0.4), LogisticRegression())
    assert "at-floor" not in report.verdict
    assert " rows would " in report.advice[advised(report).index("bigger-dev-set")].why


def test_rows_are_to_be_collected_from_new_groups():
    train, dev = (
        blobs(n, seed, apart=0.4).assign(who=np.arange(n) // 5 + 100 * seed)
        for seed, n in enumerate([60, 40])
    )
    report = diagnose(train, dev, LogisticRegression(), group="who")
    assert "new values of 'who'" in report.advice[advised(report).index("bigger-dev-set")].how


def test_a_floor_that_the_budget_cut_off_is_not_blamed_on_the_lack_of_people(monkeypatch):
    run = Experiment.run

    def with_no_time(experiment, source):
        monkeypatch.setattr(Runner, "left", 0.0)
        return run(experiment, source)

    monkeypatch.setattr(Experiment, "run", with_no_time)
    report = diagnose(blobs(600, 0), blobs(600, 1, apart=3.0), LogisticRegression())
    (reason,) = (each.reason for each in report.skipped if each.check == "floor")
    assert "Raise --budget" in reason and reason in report.explanation


@pytest.mark.parametrize("has_chances", [True, False])
def test_trials_on_a_large_log_are_judged_on_fewer_rows_than_the_ladder(has_chances, monkeypatch):
    monkeypatch.setattr("orthogon.strategy.examination._MOST_JUDGING", 500)
    train, dev = (
        rows.assign(
            prediction=(rows["x0"] > 1).astype(int), prob_1=1 / (1 + np.exp(1 - rows["x0"]))
        )
        for rows in (blobs(300, 0), blobs(2000, 1))
    )
    report = diagnose(train, dev, None, ignore=[] if has_chances else ["prob_1"])
    assert report.ladder.dev.n == 2000
    assert gains(report)["change-model"].n == (500 if has_chances else 2000)
    assert gains(report)["change-model"].low > 0

"""Laws that every metric obeys, and agreement with scikit-learn."""

import pickle
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk

from orthogon.errors import InputError
from orthogon.stats.metrics import REGRESSION, get_metric
from orthogon.stats.outcomes import Outcomes, Predictions
from orthogon.stats.paired import gain
from orthogon.stats.scale import SCALES, get_scale

NAMES = [*SCALES, "f2", "f0.5-macro", "top-2", "top-2-error"]
CASES = [(name, k) for name in NAMES for k in ([0] if name in REGRESSION else [2, 5])]
every_metric = pytest.mark.parametrize(("name", "k"), CASES)


def outcomes(k, n=200, seed=0, weighted=False):
    random = np.random.default_rng(seed)
    weights = random.integers(0, 4, n).astype(float) if weighted else None
    if not k:
        truth = random.normal(size=n)
        return Outcomes(truth, Predictions(truth + random.normal(size=n)), weights=weights)
    truth = random.choice(k, n, p=np.arange(1, k + 1) / np.arange(k + 1).sum())
    # Whole numbers, so that scores tie.
    odds = random.integers(1, 6, (n, k)) + 2 * (truth[:, None] == np.arange(k))
    said = Predictions.most_probable(odds / odds.sum(axis=1, keepdims=True))
    return Outcomes(truth, said, k, 1 if k == 2 else None, weights)


def reference(name, given):
    truth, said, k = given.truth, given.predictions.values, given.n_classes
    chances, weights = given.predictions.probabilities, given.weights
    base, _, average = name.rpartition("-")
    if average not in ("macro", "micro", "weighted"):
        base, average = name, "binary" if k == 2 else "macro"
    of_answers = {
        "error": sk.zero_one_loss,
        "cost": sk.zero_one_loss,
        "accuracy": sk.accuracy_score,
        "balanced-accuracy": sk.balanced_accuracy_score,
        "precision": partial(sk.precision_score, average=average),
        "recall": partial(sk.recall_score, average=average),
        **{f"f{b}": partial(sk.fbeta_score, beta=b, average=average) for b in (0.5, 1, 2)},
        "mae": sk.mean_absolute_error,
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "mape": sk.mean_absolute_percentage_error,
        "mcc": sk.matthews_corrcoef,
        "kappa": sk.cohen_kappa_score,
        "r2": sk.r2_score,
    }
    of_chances = {
        "roc-auc": partial(sk.roc_auc_score, multi_class="ovr"),
        "average-precision": sk.average_precision_score,
        "log-loss": sk.log_loss,
        "brier": sk.brier_score_loss,
        "top-2": partial(sk.top_k_accuracy_score, k=2),
    }
    complements = {
        "balanced-error": "balanced-accuracy",
        "false-negative-rate": "recall",
        "specificity": "false-positive-rate",
        "top-2-error": "top-2",
    }
    if base in of_answers:
        return of_answers[base](truth, said, sample_weight=weights)
    if base in of_chances:
        return of_chances[base](truth, chances[:, 1] if k == 2 else chances, sample_weight=weights)
    if base in complements:
        return 1 - reference(complements[base], given)
    cells = sk.multilabel_confusion_matrix(truth, said, sample_weight=weights)[int(k == 2) :]
    tn, fp, fn, _ = cells.reshape(-1, 4).T
    rate = (fp / (fp + tn)).mean()
    return {"false-positives": fp.sum(), "false-negatives": fn.sum()}.get(base, rate)


@every_metric
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.filterwarnings("ignore:'k'")
def test_agrees_with_scikit_learn(name, k, weighted):
    given = outcomes(k, weighted=weighted)
    assert get_metric(name).value(given) == pytest.approx(reference(name, given), abs=1e-9)


def ends(estimate):
    return pytest.approx((estimate.value, estimate.low, estimate.high), abs=1e-9)


@every_metric
def test_row_order_and_the_unit_of_weight_do_not_matter(name, k):
    metric, given = get_metric(name), outcomes(k, weighted=True)
    found = metric.estimate(given)
    assert found.low <= found.value <= found.high
    assert found.low < found.high
    shuffled = metric.estimate(given.take(np.random.default_rng(1).permutation(len(given))))
    assert ends(shuffled) == (found.value, found.low, found.high)
    heavier = metric.estimate(replace(given, weights=given.weights * 10))
    assert ends(heavier.scaled(0.1 if name.endswith("tives") else 1)) == ends(found).expected


@every_metric
def test_weights_are_repeats_that_add_no_information(name, k):
    metric, given = get_metric(name), outcomes(k, weighted=True)
    repeats = np.repeat(np.arange(len(given)), given.weights.astype(int))
    weighted, repeated = (
        metric.estimate(each) for each in (given, replace(given.take(repeats), weights=None))
    )
    assert weighted.value == pytest.approx(repeated.value)
    assert weighted.standard_error > repeated.standard_error


@every_metric
def test_copies_in_one_group_add_no_information(name, k):
    metric, given = get_metric(name), outcomes(k, n=400)
    rows = np.repeat(np.arange(len(given)), 5)
    copies = metric.estimate(replace(given.take(rows), groups=rows))
    ratio = copies.standard_error / metric.estimate(given).standard_error
    assert ratio == pytest.approx(5 if name.endswith("tives") else 1, rel=0.25)


@every_metric
def test_no_rows_and_one_row(name, k):
    metric, given = get_metric(name), outcomes(k)
    nothing, one = given.take(np.arange(0)), given.take(np.arange(1))
    assert np.isnan(metric.value(nothing))
    assert metric.estimate(nothing) is gain(metric, nothing, nothing) is None
    found = metric.estimate(one)
    assert found is None or found.high - found.low > 0.5


@every_metric
def test_effects_are_the_slopes_of_the_value(name, k):
    metric, given = get_metric(name), outcomes(k, n=3000)
    push = np.random.default_rng(2).normal(size=len(given))
    push -= push.mean()
    up, down = (metric.value(replace(given, weights=1 + side * push)) for side in (1e-5, -1e-5))
    slope = metric.effects(given).by_row @ push
    assert slope == pytest.approx((up - down) / 2e-5, rel=0.02, abs=2e-5)


@every_metric
def test_perfect_answers_gain_all_of_the_loss(name, k):
    metric, given = pickle.loads(pickle.dumps(get_metric(name))), outcomes(k)
    sure = np.eye(k)[given.truth] if k else None
    perfect = replace(given, predictions=Predictions(given.truth, sure))
    assert metric.value(perfect) == pytest.approx(metric.scale.perfect)
    assert metric.row_losses(perfect) == pytest.approx(0)
    loss = metric.scale.loss(metric.value(given))
    assert gain(metric, given, perfect).value == pytest.approx(loss)
    assert metric.draws([given, perfect]).mean(axis=0)[0] == pytest.approx(metric.value(given))
    assert (metric.estimate(perfect).standard_error > 0) == bool(k)


def test_undefined_is_never_zero():
    given = Outcomes(np.array([1, 0, 1]), Predictions(np.zeros(3, int)), 2, 1)
    assert get_metric("precision").estimate(given) is None
    assert get_metric("recall").value(given) == get_metric("f1").value(given) == 0
    assert get_metric("r2").estimate(Outcomes(np.full(3, 0.1), Predictions(np.ones(3)))) is None


def test_a_thousand_classes_and_narrow_codes():
    random = np.random.default_rng(0)
    truth = random.integers(1000, size=5000).astype(np.int16)
    said = np.where(random.random(5000) < 0.7, truth, random.integers(1000, size=5000))
    found = get_metric("f1-macro").estimate(Outcomes(truth, Predictions(said), 1000))
    assert found.value == pytest.approx(sk.f1_score(truth, said, average="macro"), abs=1e-9)
    assert 0.02 < found.high - found.low < 0.08


def test_names():
    assert get_scale(" ROC_AUC") == get_scale("auc") == SCALES["roc-auc"]
    assert get_scale("top_5_accuracy").name == get_scale("top5").name == "top-5"
    with pytest.raises(InputError, match="Did you mean 'accuracy'"):
        get_scale("acuracy")
    with pytest.raises(InputError):
        get_scale("f0")


def test_heavy_libraries_stay_unloaded():
    code = (
        "import sys, orthogon.stats.scale; assert 'numpy' not in sys.modules;"
        "import orthogon.stats.metrics, orthogon.stats.paired;"
        "assert not {'scipy', 'sklearn'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_class_that_is_never_predicted_lowers_mean_precision():
    truth, said = np.array([0, 1, 2] * 10), np.array([0, 1, 1] * 10)
    found = get_metric("precision").estimate(Outcomes(truth, Predictions(said), 3))
    assert found.value == sk.precision_score(truth, said, average="macro", zero_division=0)


def test_a_perfect_macro_f1_is_about_as_unsure_as_a_perfect_accuracy():
    truth = np.array([0, 1] * 10)
    perfect = Outcomes(truth, Predictions(truth), 2, 1)
    lows = [get_metric(name).estimate(perfect).low for name in ("f1-macro", "accuracy")]
    assert lows[0] == pytest.approx(lows[1], abs=0.04)

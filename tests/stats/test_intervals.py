"""Intervals against known answers and independent implementations, and their coverage."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score

from orthogon.errors import InputError
from orthogon.stats.custom import from_function
from orthogon.stats.intervals import wilson
from orthogon.stats.metrics import get_metric
from orthogon.stats.outcomes import Outcomes, Predictions
from orthogon.stats.paired import gain, p_value, rows_to_detect, rows_to_settle
from orthogon.stats.regions import over_regions
from orthogon.stats.selection import optimism

ERROR = get_metric("error")


def mistakes(wrong, **more):
    wrong = np.asarray(wrong, int)
    return Outcomes(np.zeros(len(wrong), int), Predictions(wrong), 2, **more)


def scored(random, n, share=0.3, skill=1.5, group=0):
    truth = (random.random(n) < share).astype(int)
    groups = np.arange(n) // group if group else None
    ease = skill + (0.6 * random.normal(size=n)[groups] if group else 0)
    chance = 1 / (1 + np.exp(-2 * (random.normal(size=n) + ease * (truth - 0.5))))
    said = Predictions.most_probable(np.column_stack([1 - chance, chance]))
    return Outcomes(truth, said, 2, 1, groups=groups)


def numbers(random, n):
    truth = 3 * random.normal(size=n)
    return Outcomes(truth, Predictions(truth + random.exponential(size=n) - 1))


def held(estimates, truth):
    return np.mean([found.low <= truth <= found.high for found in estimates if found])


def test_known_intervals():
    right = get_metric("accuracy").estimate(mistakes(np.arange(100) < 10))
    assert (right.low, right.high) == pytest.approx((0.826, 0.945), abs=5e-4)
    none = ERROR.estimate(mistakes(np.zeros(50)))
    assert (none.low, none.high) == pytest.approx((0, 0.071), abs=5e-4)
    for k, n in [(0, 1), (3, 17), (17, 17), (400, 9000)]:
        found, known = wilson(k, n), stats.binomtest(k, n).proportion_ci(method="wilson")
        assert (found.low, found.high) == pytest.approx(tuple(known))


def test_ten_patients_are_not_a_hundred_rows():
    groups = np.arange(100) // 10
    found = ERROR.estimate(mistakes(groups == 0, groups=groups))
    assert found.low < 0.055
    assert found.high > 0.35
    assert ERROR.estimate(mistakes(np.zeros(100), groups=groups)).high > 0.25
    alone = ERROR.estimate(mistakes(groups == 0, groups=np.zeros(100, int)))
    assert (alone.low, alone.high) == (0, 1)


def test_the_variance_of_roc_auc_is_delongs():
    given = scored(np.random.default_rng(0), 300)
    chance = given.predictions.probabilities[:, 1]
    wins = chance[given.truth == 1][:, None] > chance[given.truth == 0]
    delong = sum(wins.mean(axis).var() / wins.shape[1 - axis] for axis in (0, 1))
    effects = get_metric("roc-auc").effects(given).by_row
    assert effects @ effects == pytest.approx(delong)


@pytest.mark.parametrize(
    ("name", "n", "options", "least", "most"),
    [
        *[(name, 500, {}, 0.93, 0.97) for name in ("f1", "roc-auc", "average-precision", "brier")],
        *[(name, 500, {}, 0.93, 0.97) for name in ("mcc", "kappa")],
        *[(name, 400, {"group": 20}, 0.93, 0.975) for name in ("error", "f1")],
        *[(name, 100, {"skill": 3.5}, 0.9, 1) for name in ("error", "f1", "roc-auc", "log-loss")],
        *[(name, 500, None, 0.93, 0.975) for name in ("mae", "rmse", "r2")],
    ],
)
def test_coverage(name, n, options, least, most):
    random, metric = np.random.default_rng(0), get_metric(name)

    def sample(rows):
        return numbers(random, rows) if options is None else scored(random, rows, **options)

    truth = metric.value(sample(1_000_000))
    assert least <= held((metric.estimate(sample(n)) for _ in range(1200)), truth) <= most


@pytest.mark.parametrize("name", ["rmse", "r2"])
def test_coverage_where_a_few_rows_make_most_of_the_error(name):
    random, metric, n = np.random.default_rng(0), get_metric(name), 1_000_000
    truth, noise = 3 * random.normal(size=n), random.lognormal(size=(2, n)) - np.exp(0.5)
    old, new = (Outcomes(truth, Predictions(truth + k * noise[0] + noise[1] / 3)) for k in (1, 0.9))
    samples = random.integers(n, size=(800, 200))
    assert 0.93 <= held((metric.estimate(old.take(s)) for s in samples), metric.value(old)) <= 0.98
    gains = (gain(metric, old.take(s), new.take(s)) for s in samples)
    assert 0.93 <= held(gains, gain(metric, old, new).value) <= 0.98


@pytest.mark.parametrize(
    ("fixed", "broken", "most"), [(0.06, 0.04, 0.97), (0.02, 0.02, 0.97), (0.008, 0.001, 1)]
)
def test_coverage_of_a_gain(fixed, broken, most):
    rolls = np.random.default_rng(0).random((1500, 500))
    gains = (gain(ERROR, mistakes(roll < fixed), mistakes(roll > 1 - broken)) for roll in rolls)
    assert 0.93 <= held(gains, fixed - broken) <= most


def test_a_gain_on_few_disagreements_keeps_its_width():
    same = mistakes(np.arange(200) < 20)
    found = gain(ERROR, same, same)
    assert found.low < -0.015 < 0.015 < found.high
    assert gain(ERROR, same, mistakes(np.arange(200) < 17)).low < 0


@pytest.mark.parametrize(("wins", "losses", "p"), [(10, 0, 0.002), (55, 45, 0.368)])
def test_a_lead_of_ten_rows(wins, losses, p):
    rows = np.arange(1000)
    first, second = mistakes(rows < wins), mistakes(rows >= 1000 - losses)
    lead = gain(ERROR, first, second)
    assert p_value(ERROR, first, second, lead) == pytest.approx(p, abs=5e-4)
    assert (lead.low > 0) == (p < 0.05)


def test_the_p_value_of_a_mean_loss_is_the_paired_t_test():
    random = np.random.default_rng(3)
    first, second = (Outcomes(np.zeros(300), Predictions(random.random(300))) for _ in "ab")
    known = stats.ttest_rel(first.predictions.values, second.predictions.values).pvalue
    mae = get_metric("mae")
    assert p_value(mae, first, second, gain(mae, first, second)) == pytest.approx(known, abs=0.01)


def test_rows_to_detect():
    assert rows_to_detect(0.01, 0.1) == pytest.approx(7850, abs=5)
    rows = np.arange(1000)
    lead = gain(ERROR, mistakes(rows < 55), mistakes(rows >= 955))
    assert rows_to_settle(lead) == pytest.approx(7850, rel=0.05)


def test_draws_are_joint():
    random = np.random.default_rng(0)
    wrong = random.random(2000) < 0.2
    models = [mistakes(wrong), mistakes(wrong), mistakes(random.random(2000) < 0.2)]
    found = ERROR.draws(models)
    assert found[:, 0] == pytest.approx(found[:, 1])
    assert abs(np.corrcoef(found.T)[0, 2]) < 0.15
    assert found.std(axis=0) == pytest.approx((0.16 / 2000) ** 0.5, rel=0.1)


def test_the_best_of_fifty_equal_models_loses_its_luck():
    shown, corrected = [], []
    for seed in range(40):
        models = [mistakes(wrong) for wrong in np.random.default_rng(seed).random((50, 500)) < 0.1]
        errors = np.array([ERROR.value(model) for model in models])
        shown.append(errors.min())
        corrected.append(errors.min() + optimism(-errors, -ERROR.draws(models, seed)))
    assert np.mean(shown) == pytest.approx(0.07, abs=0.004)
    assert np.mean(corrected) == pytest.approx(0.1, abs=0.004)


@pytest.mark.parametrize("over", ["mean", "worst"])
def test_coverage_over_regions(over):
    random, metric = np.random.default_rng(0), over_regions(ERROR, over, "site")
    regions, rates = np.repeat([0, 1, 2], [500, 200, 100]), np.array([0.1, 0.2, 0.15])
    samples = (mistakes(random.random(800) < rates[regions], regions=regions) for _ in range(600))
    truth = rates.mean() if over == "mean" else rates.max()
    assert 0.93 <= held(map(metric.estimate, samples), truth) <= 0.99


def accuracy(truth, said):
    return np.mean(truth == said)


@pytest.mark.parametrize("group", [0, 20])
def test_a_function_gets_the_intervals_of_the_built_in_metric(group):
    given = scored(np.random.default_rng(0), 600, group=group)
    other = replace(given, predictions=Predictions(given.truth * (np.arange(600) % 4 > 0)))
    own, built_in = from_function(accuracy), get_metric("accuracy")
    assert own.scale == built_in.scale
    for find in (lambda m: m.estimate(given), lambda m: gain(m, given, other)):
        assert find(own).value == pytest.approx(find(built_in).value)
        assert find(own).standard_error == pytest.approx(find(built_in).standard_error, rel=0.15)


def test_a_function_with_no_mistakes_to_resample_still_has_an_interval():
    found = from_function(accuracy).estimate(mistakes(np.zeros(50)))
    assert found.high == 1
    assert 0.9 < found.low < 0.95


def test_functions_of_scikit_learn_are_metrics():
    given = scored(np.random.default_rng(0), 100)
    for function, name in [(f1_score, "f1"), (roc_auc_score, "roc-auc")]:
        metric = from_function(function)
        assert metric.scale.higher_is_better
        assert metric.value(given) == pytest.approx(get_metric(name).value(given))


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda truth, said: 1.0, "tells them apart"), (lambda truth: 1.0, "failed with TypeError")],
)
def test_a_useless_function_is_refused(function, message):
    with pytest.raises(InputError, match=message):
        from_function(function)

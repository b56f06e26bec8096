import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orthogon.analysis.curves import judge_run
from orthogon.data.logs import read_logs

EPOCHS = np.arange(40)
FALL = np.exp(-EPOCHS / 4)
SHAPES = {
    "converged": (0.25 + FALL, 0.3 + FALL),
    "overfitting": (0.05 + FALL, 0.3 + FALL + 0.01 * EPOCHS),
    "underfitting": (0.9 + 0.2 * FALL, 0.92 + 0.2 * FALL),
    "still-improving": (0.1 + np.exp(-EPOCHS / 20), 0.2 + np.exp(-EPOCHS / 20)),
    "rate-too-low": (2.3 - 0.01 * EPOCHS, 2.3 - 0.009 * EPOCHS),
    "rate-too-high": (0.8 + 0.3 * FALL + 0.15 * np.sin(2.0 * EPOCHS), 0.9 + 0.2 * np.cos(EPOCHS)),
    "diverged": (0.3 + FALL + np.exp(EPOCHS / 3 - 9), 0.4 + FALL + np.exp(EPOCHS / 3 - 9)),
}


def judge(**columns):
    return judge_run(read_logs(columns)[0])


def noisy(code, seed):
    random = np.random.default_rng(seed)
    train, held = SHAPES[code]
    return train * random.normal(1, 0.01, 40), held * random.normal(1, 0.02, 40)


@pytest.mark.parametrize("code", SHAPES)
def test_each_shape_is_named_first_despite_noise(code):
    runs = [noisy(code, seed) for seed in range(40)]
    verdicts = [judge(loss=train, val_loss=held).verdict[0] for train, held in runs]
    assert verdicts.count(code) >= 36


@pytest.mark.parametrize("code", SHAPES)
@pytest.mark.parametrize("factor", [1e-6, 1e9])
def test_the_unit_of_the_loss_does_not_matter(code, factor):
    train, held = noisy(code, 0)
    scaled = judge(loss=train * factor, val_loss=held * factor)
    assert scaled.verdict == judge(loss=train, val_loss=held).verdict


@pytest.mark.parametrize("code", ["converged", "overfitting", "still-improving"])
def test_a_loss_may_be_negative(code):
    train, held = SHAPES[code]
    assert judge(loss=train - 5, val_loss=held - 5).verdict == [code]


def test_overfitting_begins_at_the_lowest_validation_loss():
    held = [0.9, 0.7, 0.6, 0.62, 0.61, 0.65]
    run = judge(epoch=range(1, 7), loss=[1, 0.7, 0.55, 0.45, 0.4, 0.35], val_loss=held)
    assert (run.verdict, run.best_epoch) == (["overfitting"], 3)
    assert run.findings[0].details["since"] == 3


@pytest.mark.parametrize(("rise", "least", "most"), [(0, 0, 5), (0.22, 70, 100)])
def test_a_slow_rise_is_told_from_heavy_noise(rise, least, most):
    train, held = 0.7 + FALL - 0.005 * EPOCHS, 0.9 + FALL + rise * np.clip(EPOCHS / 10 - 1.5, 0, 1)
    noises = np.random.default_rng(0).normal(0, 0.05, (100, 40))
    verdicts = [judge(loss=train, val_loss=held + noise).verdict for noise in noises]
    assert least <= verdicts.count(["overfitting"]) <= most


def test_noisy_batch_losses_are_not_a_rate_too_high():
    steps = np.arange(3000)
    for seed in range(10):
        batches = (0.3 + np.exp(-steps / 300)) * np.random.default_rng(seed).gamma(2, 0.5, 3000)
        for run in (judge(step=steps, loss=batches), judge(loss=batches)):
            assert not {"rate-too-high", "diverged"} & set(run.verdict)


def test_a_spike_that_heals_is_not_divergence():
    train, held = (curve.copy() for curve in SHAPES["converged"])
    train[10] = 5
    assert "diverged" not in judge(loss=train, val_loss=held).verdict


def test_a_decay_does_not_hide_a_rate_too_low():
    rate = 1e-6 * (1 + np.cos(np.pi * EPOCHS / 40))
    loss = 2.3 - 3000 * np.cumsum(rate)
    assert judge(loss=loss, val_loss=loss, learning_rate=rate).verdict[0] == "rate-too-low"


def test_a_penalty_that_raises_both_losses_is_not_overfitting():
    rise = 0.56 - 0.03 * FALL
    assert judge(loss=[0.6, *rise[1:]], val_loss=[0.5, *rise[1:]]).verdict == ["underfitting"]


def test_high_accuracy_rules_out_underfitting():
    train, held = SHAPES["underfitting"]
    assert judge(loss=train, val_loss=held, accuracy=[0.99] * 40).verdict == ["converged"]


def test_without_validation_there_is_no_best_epoch():
    run = judge(loss=SHAPES["converged"][0])
    assert (run.verdict, run.best_epoch) == (["cannot-tell"], None)


def test_the_best_epoch_before_a_nan_is_kept():
    run = judge(loss=[0.9, 0.7, np.nan], val_loss=[0.8, 0.6, np.nan])
    assert (run.verdict, run.best_epoch) == (["diverged"], 1)


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.floats(width=32), st.floats(width=32)), min_size=1, max_size=30))
def test_any_numbers_get_a_verdict(rows):
    train, held = zip(*rows, strict=True)
    assert set(judge(loss=train, val_loss=held).verdict) <= {*SHAPES, "cannot-tell"}

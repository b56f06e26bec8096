"""Each knob of a net does what it claims, on scikit-learn's bundled digits and on real audio."""

import tarfile
import time
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_digits

from orthogon.data.load import load
from orthogon.errors import InputError
from orthogon.learn.nets.history import Diverged
from orthogon.learn.nets.learner import Net
from orthogon.learn.nets.recipe import Recipe

torch = pytest.importorskip("torch")

PLAIN = {"width": 32, "epochs": 6, "patience": 0, "learning_rate": 0.005, "decay": "none"}
MEMORIZING = {"width": 64, "epochs": 60, "batch_size": 100}


@pytest.fixture(scope="module")
def digits():
    rows = load(*load_digits(return_X_y=True))
    order = np.random.default_rng(0).permutation(len(rows))
    return rows.take(order[:800]), rows.take(order[800:])


@pytest.fixture(scope="module")
def noisy(digits):
    """Few rows, three in ten of them with a random label: much to memorize."""
    rows, rng = digits[0].take(np.arange(300)), np.random.default_rng(1)
    return replace(
        rows, truth=np.where(rng.random(300) < 0.3, rng.integers(0, 10, 300), rows.truth)
    )


def fit(rows, name="net", seed=0, **settings):
    return Net(name, PLAIN | settings).fit(rows, seed)


def error(net, rows):
    return np.mean(net.predict(rows).values != rows.truth)


def loss(net, rows):
    return -np.log(net.predict(rows).probabilities[np.arange(len(rows)), rows.truth]).mean()


@pytest.mark.parametrize(
    ("less", "more"),
    [
        ({"width": 3}, {"width": 64}),
        ({"depth": 0}, {"depth": 2}),
        ({"epochs": 1}, {"epochs": 6}),
        ({"batch_size": 800}, {"batch_size": 32}),
        ({"activation": "sigmoid", "depth": 4}, {"activation": "relu", "depth": 4}),
        ({"activation": "sigmoid"}, {"activation": "tanh"}),
        ({"activation": "sigmoid"}, {"activation": "gelu"}),
        ({"optimizer": "sgd"}, {"optimizer": "momentum"}),
        ({"optimizer": "sgd"}, {"optimizer": "rmsprop"}),
        ({"optimizer": "sgd"}, {"optimizer": "adam"}),
        ({"learning_rate": 1e-4}, {"learning_rate": 1e-2}),
    ],
    ids=str,
)
def test_a_knob_aimed_at_bias_lowers_the_training_loss(digits, less, more):
    train, _ = digits
    assert loss(fit(train, **more), train) < 0.6 * loss(fit(train, **less), train)


@pytest.mark.parametrize(
    "knob",
    [
        {"l1": 0.006},
        {"l2": 0.05},
        {"weight_decay": 5},
        {"dropout": 0.6},
        {"augment": 1},
        {"patience": 5},
    ],
    ids=str,
)
def test_a_knob_aimed_at_variance_narrows_the_gap_and_lowers_dev_error(digits, noisy, knob):
    _, dev = digits
    before, after = fit(noisy, **MEMORIZING), fit(noisy, **MEMORIZING | knob)
    assert error(before, noisy) < 0.02 < 0.1 < error(after, noisy)
    assert error(after, dev) < error(before, dev) - 0.04


def test_l1_makes_weights_sparse_and_l2_only_small(digits):
    sizes = {
        knob: abs(fit(digits[0], decay="cosine", epochs=15, **{knob: 0.003}).tensors["0.weight"])
        for knob in ("l1", "l2", "dropout")
    }
    assert np.mean(sizes["l1"] < 1e-3) > 0.6 > 0.2 > np.mean(sizes["l2"] < 1e-3)
    assert sizes["l2"].mean() < 0.8 * sizes["dropout"].mean()


def test_l2_and_weight_decay_agree_under_sgd_and_differ_under_adam(digits):
    def apart(optimizer):
        one, other = (
            fit(digits[0], optimizer=optimizer, **{k: 0.1}) for k in ("l2", "weight_decay")
        )
        return abs(one.tensors["0.weight"] - other.tensors["0.weight"]).max()

    assert apart("sgd") < 1e-4 < 0.05 < apart("adam")


def test_adamw_is_adam_with_weight_decay(digits):
    adamw, decayed = fit(digits[0], optimizer="adamw"), fit(digits[0], weight_decay=0.01)
    np.testing.assert_allclose(adamw.tensors["0.weight"], decayed.tensors["0.weight"], atol=1e-6)
    assert abs(adamw.tensors["0.weight"] - fit(digits[0]).tensors["0.weight"]).max() > 1e-4


@pytest.mark.parametrize(
    ("decay", "shares"),
    [
        ("linear", [1, 0.75, 0.5, 0.25]),
        ("step", [1, 1, 0.1, 0.01]),
        ("cosine", [1, 0.854, 0.5, 0.146]),
    ],
)
def test_decay_follows_its_schedule_and_settles_a_rate_that_is_too_high(digits, decay, shares):
    train, _ = digits
    hot = {"learning_rate": 0.1, "epochs": 8, "batch_size": 32}
    settled = fit(train, decay=decay, **hot)
    rates = [epoch.learning_rate for epoch in settled.history[::2]]
    assert rates == pytest.approx([0.1 * share for share in shares], abs=1e-4)
    # At so high a rate, where one run ends depends on how the processor rounds.
    decayed, steady = (
        np.mean([loss(fit(train, seed=seed, **hot, **knob), train) for seed in range(8)])
        for knob in ({"decay": decay}, {})
    )
    assert decayed < 0.5 * steady


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "rmsprop", "adam"])
def test_the_range_test_beats_rates_thirty_times_lower_and_higher(digits, optimizer):
    train, _ = digits

    def reached(rate):
        try:
            return loss(fit(train, optimizer=optimizer, learning_rate=rate), train)
        except Diverged:
            return np.inf

    found = fit(train, optimizer=optimizer, learning_rate="auto").history[0].learning_rate
    assert reached(found) < 0.5 * min(reached(found / 30), reached(found * 30))


def test_a_run_that_diverges_is_named(digits):
    with pytest.raises(Diverged, match=r"diverged in epoch 1.*learning rate of 50"):
        fit(digits[0], optimizer="momentum", learning_rate=50)


def test_stopping_restores_the_weights_of_the_best_epoch(digits, monkeypatch):
    from orthogon.learn.nets import loop

    def scripted(losses, epochs):
        real, script = loop._epoch, iter(losses)
        with monkeypatch.context() as patch:
            patch.setattr(loop, "_epoch", lambda *args: replace(real(*args), val_loss=next(script)))
            return fit(digits[0], patience=3, epochs=epochs)

    stopped = scripted([0.9, 0.7, 0.6, 0.62, 0.61, 0.65, 0.1], epochs=20)
    assert (len(stopped.history), stopped.kept_epoch) == (6, 3)
    np.testing.assert_equal(stopped.tensors, scripted([0.9, 0.7, 0.6], epochs=3).tensors)


def test_an_unknown_label_gives_no_loss_and_no_gradient():
    from orthogon.learn.nets.loss import known_loss

    chances = torch.tensor([[0.2, 0.8, 0.1, 0.9, 0.6, 0.4, 1.0]])
    outputs = chances.log().requires_grad_()
    labels = [torch.tensor([label]) for label in (1, -1, 0, float("nan"))]
    total = known_loss(outputs, labels, [2, 2, 2, 1])
    total.backward()
    assert total.item() == pytest.approx(0.367, abs=1e-3)
    assert (outputs.grad[0] != 0).tolist() == [True, True, False, False, True, True, False]


def test_rows_of_weight_zero_teach_nothing(digits):
    train, dev = digits
    net = fit(replace(train, weights=1.0 * (train.truth != 3)))
    assert 3 not in net.predict(dev).values
    assert error(net, dev) < 0.2


def test_regression_beats_the_mean():
    rows = load(*load_diabetes(return_X_y=True))
    train, dev = rows.take(np.arange(300)), rows.take(np.arange(300, 442))
    said = Net().fit(train, seed=0).predict(dev).values
    assert np.sqrt(np.mean((said - dev.truth) ** 2)) < 0.8 * dev.truth.std()


def test_a_seed_repeats_and_leaves_the_global_generator_alone(digits):
    state = torch.get_rng_state()
    first, second = (fit(digits[0], dropout=0.2, augment=0.1, epochs=2) for _ in range(2))
    np.testing.assert_equal(first.tensors, second.tensors)
    assert torch.equal(state, torch.get_rng_state())


def test_a_deadline_that_has_passed_ends_training_after_one_epoch(digits):
    assert len(Net("net", PLAIN, deadline=time.time() - 1).fit(digits[0], 0).history) == 1


def halves(archive):
    with tarfile.open(archive) as files:
        chosen = [member for member in files if member.isfile()][::4]
        files.extractall("files", chosen, filter="data")
    rows = load(f"files/{chosen[0].name.split('/')[0]}")
    return [rows.take(np.arange(start, len(rows), 2)) for start in (0, 1)]


def test_a_convnet_learns_spoken_digits(shared):
    train, dev = halves(shared / "audio/spoken_digits.tar.gz")
    assert error(fit(train, "convnet", width=64, epochs=20), dev) < 0.2


def test_augmentation_makes_a_convnet_proof_against_shifted_images(shared):
    train, dev = halves(shared / "images/usps_test.tar.gz")
    moved = replace(dev, vectors={"path": np.roll(dev.vectors["path"], 2, axis=1)})
    plain, augmented = (fit(train, "convnet", width=64, epochs=20, augment=a) for a in (0, 0.5))
    assert error(plain, dev) < 0.2
    assert error(augmented, moved) < 0.7 * error(plain, moved)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"widht": 3}, "Did you mean 'width'"),
        ({"optimizer": "adan"}, "Did you mean 'adam'"),
        ({"epochs": 2.5}, "whole number from 1"),
        ({"depth": True}, "whole number"),
        ({"learning_rate": "fast"}, "or auto"),
        ({"l2": float("nan")}, "l2 is nan"),
    ],
)
def test_a_bad_setting_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Recipe.of(settings)


def test_a_convnet_refuses_a_table(digits):
    with pytest.raises(InputError, match="needs images or audio"):
        fit(digits[0], "convnet")


def test_a_missing_extra_is_one_clear_error(digits, monkeypatch):
    monkeypatch.setattr("orthogon.learn.nets.learner.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install \"\.\[nets\]\""):
        fit(digits[0])

import json
import shlex
import tarfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_breast_cancer

import orthogon
from orthogon.cli.main import main
from orthogon.errors import InputError
from orthogon.learn.builtin import Builtin


@pytest.fixture(scope="module")
def cancer():
    return pl.from_pandas(load_breast_cancer(as_frame=True).frame).rename({"target": "label"})


def with_splits(table):
    return table.with_columns(split=np.resize(["train"] * 3 + ["dev", "test"], table.height))


@pytest.mark.parametrize("learner", ["linear", "boosting", "forest", "mlp", "net"])
def test_the_saved_model_is_the_one_that_the_ladder_describes(cancer, learner):
    pytest.importorskip("torch") if learner == "net" else None
    table = with_splits(cancer)
    result = orthogon.train(table, set=f"learner={learner}", out="model")
    dev = table.filter(split="dev")
    missed = np.mean(orthogon.load_model("model").predict(dev) != dev["label"].to_numpy())
    assert result.ladder.dev.value == pytest.approx(missed)
    assert missed < 0.12
    assert result.ladder.test is None
    assert {"ladder", "gaps", "verdict", "advice", "skipped"} <= json.loads(result.to_json()).keys()


def test_the_how_of_advice_runs_as_it_is_printed(cancer, capsys):
    cancer.write_csv("my data.csv")
    how = Builtin("mlp").how({"hidden_layer_sizes": (8, 4), "early_stopping": False})
    assert main(shlex.split(f"train 'my data.csv' --label label --out model {how} --json")) == 0
    assert json.loads(capsys.readouterr().out)["model"] == "mlp"
    assert orthogon.load_model("model").predictor.estimator.coefs_[1].shape == (8, 4)


def test_folds_score_every_row_outside_test_with_a_model_that_did_not_see_it(cancer):
    noise = with_splits(cancer.with_columns(label=np.random.default_rng(0).integers(0, 2, 569)))
    settings = {"learner": "forest", "n_estimators": 20}
    result = orthogon.train(noise, set=settings, folds=4, open_test=True, jobs=1)
    assert result.ladder.dev.n == result.trained_on == 569 - 113
    assert result.ladder.train.value == 0
    assert min(result.ladder.dev.value, result.ladder.test.value) > 0.38


def test_the_knobs_of_a_net_choose_a_net_whose_log_curves_reads(cancer):
    pytest.importorskip("torch")
    result = orthogon.train(cancer, set=["epochs=12", "dropout=0.1", "patience=20"], out="model")
    log = pl.read_csv("model/history.csv")
    assert (result.model, log.height) == ("net", 12)
    assert log.columns == ["epoch", "loss", "val_loss", "learning_rate"]
    assert result.kept_epoch == log["val_loss"].arg_min() + 1
    assert orthogon.curves("model/history.csv").to_dict()["verdict"]
    assert "inner split" in result._repr_html_()


def test_a_diverged_run_is_named_and_saves_nothing(cancer):
    pytest.importorskip("torch")
    with pytest.raises(InputError, match="diverged"):
        orthogon.train(cancer, set=["optimizer=sgd", "learning_rate=1000"], out="model")
    assert not Path("model").exists()


def test_text_trains_a_net(shared):
    pytest.importorskip("torch")
    path = shared / "mismatch/sentiment_sentences.parquet"
    result = orthogon.train(path, ignore="source", set=["learner=net", "epochs=4"], out="model")
    assert result.ladder.dev.value < 0.33
    said = orthogon.load_model("model").predict({"text": ["Great, I love it", "Bad, the worst"]})
    assert said.tolist() == ["positive", "negative"]


def test_images_train_a_convnet_and_an_unreadable_one_keeps_its_row(shared):
    pytest.importorskip("torch")
    with tarfile.open(shared / "images/usps_test.tar.gz") as files:
        files.extractall("all", [file for file in files if file.isfile()][::4], filter="data")
    folder = next(Path("all").iterdir())
    orthogon.train(folder, set=["learner=convnet", "epochs=10", "width=64"], out="model")
    (folder / "0" / "0-broken.png").write_text("no picture")
    result = orthogon.predict("model", folder)
    assert result.table.filter(pl.col("prediction").is_null())["path"].item().endswith("broken.png")
    assert (result.table["prediction"].cast(pl.String) == result.table["label"]).mean() > 0.8
    with pytest.raises(InputError, match=r"broken\.png"):
        orthogon.load_model("model").predict(folder)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"set": "learner=forrest"}, "Did you mean 'forest'"),
        ({"set": "max_itr=3"}, "Did you mean 'max_iter'"),
        ({"set": "max_iter"}, "KNOB=VALUE"),
        ({"set": "max_iter=-3"}, "max_iter"),
        ({"set": ["learner=mlp", "dropout=0.2"]}, "learner=net"),
        ({"folds": 1}, "at least 2"),
        ({"folds": 0}, "at least 2"),
        ({"folds": 3, "time": "mean radius"}, "Leave out --folds"),
        ({"budget": 0}, "Raise --budget"),
    ],
)
def test_bad_options_get_one_message(cancer, options, message):
    with pytest.raises(InputError, match=message):
        orthogon.train(cancer, jobs=1, **options)


def relabelled(n=1200):
    """Dev has the inputs of train, and another rule for its labels."""
    x = np.random.default_rng(0).normal(size=(n, 2))
    is_dev = np.arange(n) % 4 == 0
    label = np.where(is_dev, x[:, 0] + 2 * x[:, 1], x[:, 0]) > 0
    return {"a": x[:, 0], "b": x[:, 1], "label": label, "split": np.where(is_dev, "dev", "train")}


def leaking(n=600):
    rng = np.random.default_rng(0)
    age, label = rng.normal(size=n), rng.integers(2, size=n)
    return {"age": age, "refund": label * rng.uniform(5, 9, n), "label": label}


@pytest.mark.parametrize(
    ("table", "first"), [(relabelled(), "data-mismatch"), (leaking(), "broken-split")]
)
def test_train_gives_the_ladder_and_the_verdict_of_diagnose(table, first):
    options = {"human": "0%", "budget": "1h", "jobs": 1}
    told = orthogon.diagnose(table, model="linear", **options)
    result = orthogon.train(table, set="learner=linear", **options)
    assert (result.ladder, result.verdict) == (told.ladder, told.verdict)
    assert (result.verdict[0], result.trials) == (first, [])


def test_no_training_row_is_lost_to_train_dev_and_shifted_rows_are_not_folded():
    table = pl.DataFrame(relabelled()).with_columns(pl.col("a") + (pl.col("split") == "dev") * 3)
    assert orthogon.train(table, set="learner=linear").trained_on == 900
    with pytest.raises(InputError, match="Leave out --folds"):
        orthogon.train(table, folds=3, jobs=1)

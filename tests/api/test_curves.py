import json
from pathlib import Path

import pytest

import orthogon
from orthogon.cli.main import main

OVERFIT = (
    "epoch,loss,val_loss,learning_rate\n1,1,0.9,0.1\n2,0.6,0.7,0.1\n3,0.4,0.8,0.1\n4,0.2,1,0.1\n"
)
BLOWN = "epoch,loss,val_loss,learning_rate\n1,1,0.9,0.1\n2,nan,nan,0.1\n"


@pytest.mark.parametrize(
    ("log", "verdict", "best_epoch"),
    [
        ("keras_attention.log", ["overfitting"], 20),
        ("keras_fer2013_emotion.log", ["converged"], 110),
        ("lightning_mnist_cnn/metrics.csv", ["still-improving"], 4),
        ("lightning_mnist_no_validation/metrics.csv", ["cannot-tell", "still-improving"], None),
        ("hf_imdb_lora/trainer_state.json", ["cannot-tell"], 3),
        ("hf_multiple_eval_sets/trainer_state.json", ["overfitting"], 1),
    ],
)
def test_real_logs(shared, log, verdict, best_epoch):
    result = orthogon.curves(shared / "histories" / log, report="curves.html")
    assert (result.verdict, result.best_epoch) == (verdict, best_epoch)
    assert "<svg" in Path("curves.html").read_text()
    assert len(repr(result).splitlines()) < 25


def test_the_command_gives_the_knob_as_json(capsys):
    Path("history.csv").write_text(BLOWN)
    assert main(["curves", "history.csv", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    (advice,) = result["advice"]
    assert (result["verdict"], result["best_epoch"]) == (["diverged"], 1)
    assert list(advice) == ["action", "gain", "effort", "evidence", "why", "how"]
    assert advice["action"] == "tune-optimizer"
    assert "learning rate to 0.01" in advice["how"]


@pytest.mark.parametrize("logs", [["a.csv", "b.csv"], [["a.csv", "b.csv"]], ["*.csv"]])
def test_several_logs_lead_with_the_best_run(logs):
    Path("a.csv").write_text(BLOWN)
    Path("b.csv").write_text(OVERFIT)
    result = orthogon.curves(*logs)
    assert [run.verdict for run in result.runs] == [["diverged"], ["overfitting"]]
    assert (result.log, result.best_epoch, result.advice[0].action) == ("b.csv", 2, "regularize")
    assert repr(result).startswith("Overfitting from epoch 2.")
    assert "a.csv: Training diverged at epoch 2." in result._repr_html_()


def test_validation_below_training_is_no_leak_and_a_falling_loss_trains_longer():
    result = orthogon.curves({"loss": [0.9, 0.7, 0.6], "val_loss": [0.7, 0.6, 0.55]})
    assert result.verdict == ["still-improving"] and "leak" not in result.to_json()
    assert [each.action for each in result.advice] == ["train-longer"]


def test_a_list_of_records_is_one_log():
    records = [{"epoch": epoch, "loss": 1 / epoch, "val_loss": 2 / epoch} for epoch in (1, 2, 3)]
    assert orthogon.curves(records).advice[0].how.startswith("Train for 6 epochs")


def test_the_report_never_replaces_a_log():
    Path("history.csv").write_text(OVERFIT)
    with pytest.raises(orthogon.InputError, match="would overwrite the input"):
        orthogon.curves(".", report="history.csv")


def test_no_log_is_refused():
    with pytest.raises(orthogon.InputError, match="no log to read"):
        orthogon.curves()


def test_a_loss_that_never_moved_points_at_the_optimizer_first():
    stuck = [0.693, 0.694, 0.692, 0.693] * 5
    result = orthogon.curves({"loss": stuck, "val_loss": stuck})
    assert (result.verdict, result.advice[0].action) == (["underfitting"], "tune-optimizer")
    shallow = [0.8, 0.72, *stuck]
    assert (
        orthogon.curves({"loss": shallow, "val_loss": shallow}).advice[0].action == "more-capacity"
    )


def test_a_stand_in_for_the_loss_is_named_and_nested_values_are_refused():
    result = orthogon.curves({"acc": [0.5, 0.6, 0.7], "val_acc": [0.5, 0.6, 0.7]})
    assert "1 - accuracy stands in" in str(result)
    with pytest.raises(orthogon.InputError, match="nested"):
        orthogon.curves({"valid": {"logloss": [0.5, 0.4]}})

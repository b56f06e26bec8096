import json
import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from orthogon.data.logs import read_logs
from orthogon.errors import InputError


def read(text, name="log.csv", **columns):
    Path(name).write_text(text)
    (log,) = read_logs(name, **columns)
    return log


def points(curve):
    return dict(zip(curve.x.tolist(), curve.y.round(6).tolist(), strict=True))


@pytest.mark.parametrize(
    "header",
    [
        "epoch,loss,val_loss",
        "Epoch,Training Loss,Validation Loss",
        "epoch,train/loss,eval/loss",
        "epoch_no,trainLoss,validLoss",
        "epochs,loss_train,loss_dev",
        "epoch,train_loss,test_loss",
        "epoch,train-rmse,eval-rmse",
    ],
)
def test_columns_are_found_by_their_words(header):
    log = read(f"{header}\n1,0.9,0.8\n2,0.5,0.6\n")
    assert (points(log.train), points(log.validation)) == ({1: 0.9, 2: 0.5}, {1: 0.8, 2: 0.6})


def test_other_names_can_be_given():
    text = "epoch,fit,held\n1,0.9,0.8\n2,0.5,0.6\n"
    assert points(read(text, loss="fit", val_loss="Held").validation) == {1: 0.8, 2: 0.6}
    with pytest.raises(InputError, match=r"no column that reads as a loss.*--loss"):
        read(text)


def test_a_running_best_is_not_the_loss():
    log = read(
        "epoch,best_val_loss,val_loss,loss_scale,loss\n1,0.5,0.5,1024,1\n2,0.5,0.7,1024,0.5\n"
    )
    assert (log.train.name, log.validation.name) == ("loss", "val_loss")


def test_accuracy_alone_is_read_as_error():
    log = read("epoch,acc,val_acc\n1,70,60\n2,90,75\n")
    assert points(log.validation) == {1: 0.4, 2: 0.25}


LIGHTNING = """epoch,step,lr-Adam,train_loss,val_loss,test_acc
,0,0.01,,,
0,4,,1.0,,
0,9,,0.8,,
0,9,,,0.7,
1,14,,0.6,,
1,19,,0.4,,
1,19,,,0.5,
2,24,,0.3,,
2,29,,,0.4,
"""


@pytest.mark.parametrize("ending", ["", "3,30,,,,0.9\n", "3,30,,,0.1,\n", ",30,0.01,,,\n"])
def test_sparse_rows_are_joined_and_what_follows_training_is_left_out(ending):
    log = read(LIGHTNING + ending)
    assert points(log.train) == {0: 0.9, 1: 0.5, 2: 0.3}
    assert points(log.validation) == {0: 0.7, 1: 0.5, 2: 0.4}
    assert log.learning_rate.y.tolist() == [0.01]


@pytest.mark.parametrize("spelling", ["nan", "NaN", "inf", ""])
def test_a_loss_that_gives_out_ends_in_nan(spelling):
    log = read(f"epoch,acc,loss\n0,0.5,0.9\n1,0.6,0.7\n2,0.1,{spelling}\n3,0.1,{spelling}\n")
    assert log.train.x.tolist() == [0, 1, 2]
    assert math.isnan(log.train.y[-1])


def test_a_log_that_ends_between_the_two_losses_has_not_given_out():
    text = "epoch,loss,val_loss\n1,0.9,0.8\n2,0.7,0.6\n3,0.6,"
    log = read(text)
    assert points(log.validation) == {1: 0.8, 2: 0.6} and "unfinished" in log.notes[0]
    assert math.isnan(read(text + "\n4,0.5,").validation.y[-1])


def test_validating_now_and_then_is_not_giving_out():
    rows = [f"{epoch},{1 / epoch},{'NA' if epoch % 3 else 0.5}" for epoch in range(1, 9)]
    assert points(read("\n".join(["epoch,loss,val_loss", *rows])).validation) == {3: 0.5, 6: 0.5}


def test_an_empty_validation_column_is_no_validation():
    assert read("epoch,loss,val_loss,learning_rate\n1,0.9,,0.1\n2,0.7,,0.1\n").validation is None


def test_a_phase_column_separates_the_sides():
    log = read("epoch,phase,loss\n1,train,0.9\n1,val,0.8\n2,train,0.5\n2,val,0.6\n")
    assert (points(log.train), points(log.validation)) == ({1: 0.9, 2: 0.5}, {1: 0.8, 2: 0.6})


def test_folds_in_one_table_are_separate_runs():
    logs = read_logs({"fold": [0, 1, 0, 1], "epoch": [1, 1, 2, 2], "loss": [0.9, 0.8, 0.5, 0.4]})
    assert {log.name: log.train.y.tolist() for log in logs} == {
        "the log (fold 0)": [0.9, 0.5],
        "the log (fold 1)": [0.8, 0.4],
    }


def test_a_resumed_run_replaces_the_epochs_that_it_repeats():
    log = read("epoch,loss\n0,0.9\n1,0.8\n2,5\n3,9\n2,0.7\n3,0.6\n")
    assert points(log.train) == {0: 0.9, 1: 0.8, 2: 0.7, 3: 0.6}
    assert "goes back to epoch 2" in log.notes[0]


def test_rows_out_of_order_are_sorted():
    assert points(read("epoch,loss\n3,0.5\n2,0.7\n1,0.9\n").train) == {1: 0.9, 2: 0.7, 3: 0.5}


def test_a_single_epoch_is_read_by_steps():
    log = read_logs({"epoch": [0] * 4, "step": [10, 20, 30, 40], "loss": [4, 3, 2, 1]})[0]
    assert (log.unit, points(log.train)) == ("step", {10: 4, 20: 3, 30: 2, 40: 1})


def trainer_state(losses, norms):
    records = [
        {"epoch": (at + 1) / 2, "step": at + 1, "loss": loss, "grad_norm": norm}
        for at, (loss, norm) in enumerate(zip(losses, norms, strict=True))
    ]
    records += [{"epoch": 2.0, "step": 4, "eval_a_loss": 0.2}, {"epoch": 2.0, "eval_b_loss": 0.4}]
    records += [{"epoch": 2.0, "step": 4, "train_loss": 7.0, "train_runtime": 3.0}]
    return json.dumps({"log_history": records})


def test_a_trainer_state_is_read_without_its_summary():
    log = read(trainer_state([0.9, 0.7, 0.6, 0.5], [1, 1, 1, 1]), "trainer_state.json")
    assert points(log.train) == {0.5: 0.9, 1: 0.7, 1.5: 0.6, 2: 0.5}
    assert points(log.validation) == {2: 0.3}
    assert len(read_logs(".")[0].parts) == 2


def test_the_trainers_zero_for_nan_is_seen_through():
    log = read(trainer_state([0.9, 0.7, 0.0, 0.0], [1, 1, math.nan, math.nan]), "state.json")
    assert np.isnan(log.train.y[-1])


def test_a_keras_history_counts_from_zero():
    (log,) = read_logs(SimpleNamespace(history={"loss": [0.9, 0.7], "val_loss": [0.8, 0.6]}))
    assert points(log.validation) == {0: 0.8, 1: 0.6}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("log.csv", "epoch,loss\n1,0.9\n2,oops\n", "row 2 of column 'loss' holds 'oops'"),
        ("people.csv", "age,capital_loss\n30,0\n40,9\n", "no column that reads as a loss"),
        ("log.csv", "epoch,loss\n", "no rows"),
        ("config.json", '{"layers": 3, "name": "net"}', "config.json"),
        ("state.json", '{"log_history": []}', "state.json holds no training log"),
        ("state.json", '{"log_history": [{"epoch": 1,', "not valid JSON at line 1"),
        ("state.json", '{"loss": [1, 2], "val_loss": [1]}', "state.json"),
    ],
)
def test_a_bad_log_gets_one_clear_error(name, text, message):
    with pytest.raises(InputError, match=message):
        read(text, name)

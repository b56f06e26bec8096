"""Each command as the interface promises it: its words, its exit status and its JSON keys."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import soundfile

import orthogon
from orthogon.cli.main import main

ESTIMATE = dict.fromkeys(["value", "low", "high", "n"])
LADDER = {"floor": None, "train": ESTIMATE, "train_dev": None, "dev": ESTIMATE, "test": None}
GAPS = dict.fromkeys(["avoidable_bias", "variance", "data_mismatch", "dev_overfit"])
ADVICE = [dict.fromkeys(["action", "gain", "effort", "evidence", "why", "how"])]
VERDICT = {"ladder": LADDER, "gaps": GAPS, "verdict": [None], "advice": ADVICE}
DIAGNOSIS = VERDICT | dict.fromkeys(["findings", "slices", "suspects", "mismatch", "not_worth_it"])
DIAGNOSIS["skipped"] = [{"check": None, "reason": None}]
ROWS = {"rows": {"train": None, "test": None}, "findings": None}
SLICE = {"conditions": [{"column": None, "text": None}], "rows": None, "error": None}
PARTS = dict.fromkeys(["class_prior", "inputs", "relation"], ESTIMATE)
LEVELS = dict.fromkeys(["typical", "best", "team", "bayes"], ESTIMATE)
TRAINING = "--budget 10m --jobs 1"

COMMANDS = {
    "diagnose a.csv --budget 0 --report r.html --human 1% --min-gain 1% --seed 1": DIAGNOSIS,
    "diagnose --train train.csv --dev dev.csv --label label --id id --budget 0": DIAGNOSIS,
    f"diagnose raw.csv --model mine.py:model --ignore id {TRAINING}": DIAGNOSIS,
    "gaps --human 1% --train 8% --train-dev 9% --dev 10% --test 11%": VERDICT,
    "gaps --human 0 --train 1% --dev 10% --different-distributions": VERDICT,
    "split raw.csv --out s.csv --sizes 60/20/20 --folds 3": ROWS,
    "split raw.csv --out s.csv --sizes 70/30": {"rows": {"train": None}},
    "split raw.csv --out s.csv --detect 10%": ROWS,
    "split raw.csv --out s.csv --keep old.csv --id id": {"rows": {"train": None}},
    "score a.csv --metric f1 --metric roc-auc --require recall>=0.5": {
        "metrics": {"dev": {"f1": ESTIMATE, "roc-auc": ESTIMATE}}
    },
    "score dev.csv --probability prob_1 --positive 1": {"metrics": {"all": {"error": ESTIMATE}}},
    "compare a.csv b.csv --require latency_ms<1000 --facts facts.csv": {
        "winner": None,
        "ranking": [{"name": None, "score": ESTIMATE, "qualifies": None, "p": None}],
    },
    "human votes.csv --gold gold.csv": LEVELS,
    "slices a.csv": {"slices": [SLICE | {"ceiling": None}]},
    "labels a.csv --budget 0": {"suspects": [dict.fromkeys(["id", "label", "suggested", "score"])]},
    "review a.csv --export sheet.csv": {},
    "mismatch a.csv": {"gap": ESTIMATE, "parts": PARTS, "columns": [{"column": None}]},
    "synthesize clips --out loud --noise noise --snr 0:20": dict.fromkeys(
        ["rows", "noise_reuse", "findings"]
    ),
    "synthesize train.csv --out alike --like blurred.csv": {"rows": None, "findings": None},
    "curves log.csv": {"verdict": [None], "best_epoch": None, "advice": None},
    "train raw.csv --out model --set learner=linear --set alpha=2 --jobs 1": DIAGNOSIS,
    f"improve few.csv --out model {TRAINING}": {
        "steps": [dict.fromkeys(["action", "gain", "kept"])],
        "before": ESTIMATE,
        "after": ESTIMATE,
    },
    f"study pipeline few.csv --via z {TRAINING}": {
        "winner": None,
        "arms": [{"name": None, "score": ESTIMATE}],
    },
}


@pytest.fixture(autouse=True)
def _files(_in_an_empty_folder):
    generator = np.random.default_rng(0)
    split = np.resize(["train", "train-dev", "dev"], 1800)
    x = generator.normal(size=1800)
    z = generator.normal(size=1800) + (split == "dev")
    label = (x > 0).astype(int)
    is_wrong = generator.random(1800) < 0.02 + 0.5 * (z > 1) * (split != "train")
    chance = np.where(label ^ is_wrong, 1, 0) + generator.uniform(-0.02, 0.02, 1800)
    rows = pl.DataFrame({"id": range(1800), "x": x, "z": z, "label": label, "split": split})
    said = rows.with_columns(prob_1=np.abs(chance).clip(0, 0.995))
    said.write_csv("a.csv")
    said.with_columns(prob_1=0.4).write_csv("b.csv")
    rows.write_csv("old.csv")
    noisy = rows.drop("split").with_columns(label=label ^ (generator.random(1800) < 0.1))
    noisy.head(600).write_csv("raw.csv")
    noisy.head(120).write_csv("few.csv")
    rows.select("z", x=x + generator.normal(0, 2, 1800)).write_csv("blurred.csv")
    for name in ("train", "dev"):
        said.filter(split == name).drop("split").write_csv(f"{name}.csv")
    votes = {f"annotator_{n}": label ^ (generator.random(1800) < 0.1) for n in range(5)}
    pl.DataFrame({"id": range(1800), **votes}).write_csv("votes.csv")
    rows.select("id", "label").write_csv("gold.csv")
    Path("facts.csv").write_text("model,latency_ms\na,900\nb,1200\n")
    Path("log.csv").write_text("loss,val_loss\n0.9,0.7\n0.7,0.6\n0.6,0.55\n")
    Path("mine.py").write_text("from sklearn.naive_bayes import GaussianNB as model\n")
    for file in ("clips/yes/1.wav", "clips/no/1.wav", "noise/hum.wav"):
        Path(file).parent.mkdir(parents=True)
        soundfile.write(file, generator.normal(0, 0.1, 4000), 8000)


def missing(found, wanted, where="result"):
    """The promised keys that a result lacks. A promised list must have an item."""
    if isinstance(wanted, list):
        return missing(found[0], wanted[0], f"{where}[0]") if found else [f"{where}[0]"]
    lacking = []
    for key, inner in (wanted or {}).items():
        has_key = isinstance(found, dict) and key in found
        lacking += missing(found[key], inner, f"{where}.{key}") if has_key else [f"{where}.{key}"]
    return lacking


def run(line, capsys, status=0):
    assert main([*line.split(), "--json"]) == status
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_gives_its_keys(line, capsys):
    result = run(line, capsys)
    assert result["format"] == 1
    assert missing(result, COMMANDS[line]) == []


def test_a_failed_limit_is_status_1(capsys):
    assert run("score b.csv --require recall>=0.9", capsys, status=1)["metrics"]


def test_predict_adds_a_prediction_and_probabilities(capsys):
    run("train raw.csv --out model --set learner=linear --jobs 1", capsys)
    run("predict model few.csv --out said.csv", capsys)
    assert pl.read_csv("said.csv").columns[4:] == ["prediction", "prob_0", "prob_1"]


def test_options_override_the_project_and_history_counts_the_looks(capsys):
    run("init a.csv --metric f1", capsys)
    assert list(run("score", capsys)["metrics"]["dev"]) == ["f1"]
    assert list(run("score --metric error", capsys)["metrics"]["dev"]) == ["error"]
    assert run("history", capsys)["looks"] == {"dev": 2, "test": 0}


def test_a_function_gives_the_same_for_a_path_and_each_kind_of_frame(capsys):
    printed = run("score a.csv", capsys)["metrics"]
    frame = pl.read_csv("a.csv")
    for data in ("a.csv", frame, pd.read_csv("a.csv"), frame.to_arrow()):
        result = orthogon.score(data)
        assert result.to_dict()["metrics"] == printed
        assert "<style>" in result._repr_html_()
    assert capsys.readouterr().out == ""
    with pytest.raises(AttributeError):
        result.metrics = {}

"""New rows are read as the training rows were, and the model folder looks after itself."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import skops.io
from PIL import Image
from polars.testing import assert_frame_equal
from sklearn.preprocessing import FunctionTransformer

import orthogon
from orthogon.errors import InputError
from orthogon.learn.saved.model import Model


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(0), 400
    table = pl.DataFrame(
        {
            "zip": rng.choice(["007", "1", "A9"], n),
            "plan": rng.choice(["Basic", "Plus"], n),
            "spend": [None if row % 9 == 0 else round(rng.normal(50, 9), 4) for row in range(n)],
            "age": rng.integers(20, 70, n),
            "member": rng.random(n) < 0.5,
            "since": [date(2024, 1, 1) + timedelta(int(d)) for d in rng.integers(0, 300, n)],
        }
    )
    score = (pl.col("zip") == "007") * 2 + (pl.col("plan") == "Plus") + pl.col("member")
    return table.with_columns(label=(score + rng.normal(size=n) > 1.5).cast(pl.Int64))


@pytest.fixture(scope="module")
def saved(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    orthogon.train(table, set="learner=linear", out=folder)
    return folder


@pytest.fixture
def model(saved):
    return shutil.copytree(saved, Path("model"))


def test_any_container_order_or_single_row_gets_the_same_answer(table, model):
    loaded = orthogon.load_model(model)
    expected = loaded.predict_proba(table)
    table.write_csv("all.csv")
    table.write_csv("european.csv", separator=";", decimal_comma=True)
    renamed = table.drop("label").select(reversed(table.columns[:-1])).rename(str.upper)
    for source in ("all.csv", "european.csv", table.to_pandas(), table.to_arrow(), renamed):
        np.testing.assert_allclose(loaded.predict_proba(source), expected, atol=1e-6)
    for row in range(12):
        table[row].write_csv("one.csv")
        np.testing.assert_allclose(loaded.predict_proba("one.csv"), expected[[row]], atol=1e-6)
    assert loaded.predict(table).dtype.kind == loaded.classes_.dtype.kind == "i"


def test_other_spellings_and_types_mean_the_same(model):
    loaded = orthogon.load_model(model)
    usual = {"zip": "1", "plan": "Plus", "spend": None, "age": 30, "member": True}
    other = {"zip": 1.0, "plan": " plus", "spend": "unknown", "age": "30", "member": "yes"}
    np.testing.assert_allclose(
        loaded.predict_proba([other | {"since": "2024-03-01T00:00:00"}]),
        loaded.predict_proba([usual | {"since": date(2024, 3, 1)}]),
    )


def test_the_users_cells_are_written_back_as_they_stood(model):
    lines = ["id,zip,plan,spend,age,member,since", "0012,007,Gold,1.50,,TRUE,2024-03-01"]
    Path("new.csv").write_text("\n".join(lines))
    result = orthogon.predict(model, "new.csv", out="out.csv")
    header, row = Path("out.csv").read_text().splitlines()
    assert header == f"{lines[0]},prediction,prob_0,prob_1"
    assert row.startswith(f"{lines[1]},1,")
    assert "'Gold'" in result.notes[0]
    assert "'age' was never missing" in result.notes[1]
    with pytest.raises(InputError, match="overwrite"):
        orthogon.predict(model, "new.csv", out="new.csv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop("age"), "no column 'age'"),
        (lambda t: t.with_columns(age=pl.lit("old")), "row 1 of column 'age' holds 'old'"),
        (lambda t: t.with_columns(spend=pl.lit("12 kg")), "'12 kg'"),
        (lambda t: t.with_columns(since=pl.lit(3)), "column 'since'"),
        (lambda t: t.with_columns(prediction=pl.lit(1)), "already has a column 'prediction'"),
    ],
)
def test_rows_that_cannot_be_read_as_in_training_are_refused(table, model, change, message):
    with pytest.raises(InputError, match=message):
        orthogon.predict(model, change(table))


def test_large_parquet_goes_through_in_parts_with_the_same_result(table, model, monkeypatch):
    new = table.with_columns(plan=table["plan"].clone().scatter([250, 390], "Gold"))
    new.with_columns(pl.col("zip").cast(pl.Categorical)).write_parquet("new.parquet")
    whole, sizes, answer = orthogon.predict(model, "new.parquet"), [], Model.answer
    monkeypatch.setenv("ORTHOGON_CELLS_IN_MEMORY", "2100")
    monkeypatch.setattr(Model, "answer", lambda m, rows: sizes.append(len(rows)) or answer(m, rows))
    parts = orthogon.predict(model, "new.parquet", out="out.parquet")
    assert (max(sizes), parts.rows) == (60, 400)
    assert_frame_equal(pl.read_parquet("out.parquet"), whole.table, abs_tol=1e-6)
    (note,) = parts.notes
    assert "row 241" in note
    assert "'Gold'" in note
    assert "Predicted 400 rows" in repr(parts)


def test_arrays_and_numbers():
    features = np.random.default_rng(0).normal(size=(100, 3))
    trained = orthogon.train(features, features @ [5, 0, 1], set="learner=linear").trained
    assert trained.predict(np.array([[1.0, 0, 0]])) == pytest.approx([5], abs=0.5)
    with pytest.raises(InputError, match="3 columns"):
        trained.predict(np.zeros((1, 4)))
    with pytest.raises(InputError, match="no probabilities"):
        trained.predict_proba(features)


def test_the_check_rows_are_made_up(table, model):
    check = pl.read_parquet(model / "check.parquet")
    assert check.height >= 8
    assert set(check["spend"]).isdisjoint(table["spend"])


def replaced(model, name, content):
    """Swap a file and its checksum, as another version of a library might have written them."""
    manifest = json.loads((model / "model.json").read_text())
    (model / name).write_bytes(content)
    manifest["sha256"][name] = hashlib.sha256(content).hexdigest()
    (model / "model.json").write_text(json.dumps(manifest))


def written_by(model, release):
    manifest = json.loads((model / "model.json").read_text())
    manifest["versions"]["scikit-learn"] = release
    (model / "model.json").write_text(json.dumps(manifest))


def test_a_model_that_answers_differently_is_refused(model):
    predictor = orthogon.load_model(model).predictor
    predictor.estimator.coef_ *= 1.05
    replaced(model, "predictor.skops", skops.io.dumps(predictor))
    with pytest.raises(InputError, match=r"check rows.*train it again"):
        orthogon.load_model(model)
    written_by(model, "0.24.2")
    with pytest.raises(InputError, match=r"check rows.*scikit-learn 0\.24\.2 \(here 1\."):
        orthogon.load_model(model)


def test_another_scikit_learn_is_named_if_the_model_breaks_and_else_does_no_harm(table, model):
    written_by(model, "0.24.2")
    predictor = orthogon.load_model(model).predictor
    del predictor.estimator.coef_
    replaced(model, "predictor.skops", skops.io.dumps(predictor))
    with pytest.raises(InputError, match=r"scikit-learn 0\.24\.2.*Install what wrote it"):
        orthogon.predict(model, table)


def test_a_file_that_names_a_function_is_refused(model):
    replaced(model, "predictor.skops", skops.io.dumps(FunctionTransformer(os.getcwd)))
    with pytest.raises(InputError, match=r"could run code.*getcwd"):
        orthogon.load_model(model)


@pytest.mark.parametrize("name", ["model.json", "predictor.skops", "check.parquet"])
def test_a_damaged_or_missing_file_is_named(model, name):
    (model / name).write_bytes((model / name).read_bytes()[:-20])
    for _ in ("cut short", "gone"):
        with pytest.raises(InputError, match=name):
            orthogon.load_model(model)
        (model / name).unlink(missing_ok=True)


def test_a_newer_format_is_neither_read_nor_replaced(table, model):
    manifest = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(manifest | {"format": 2}))
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        orthogon.load_model(model)
    with pytest.raises(InputError, match="another --out"):
        orthogon.train(table, out=model)


def test_only_a_models_own_files_are_replaced(table, model):
    (model / "notes.txt").write_text("mine")
    orthogon.train(table, set=["learner=linear", "C=3"], out=model)
    assert orthogon.load_model(model).recipe["settings"] == {"C": 3}
    assert (model / "notes.txt").read_text() == "mine"
    Path("mine").mkdir()
    Path("mine/data.csv").touch()
    refusals = {
        "mine": "another --out",
        model / "notes.txt": "another --out",
        model / "notes.txt" / "inside": "Cannot write",
        ".": "working folder",
    }
    for taken, message in refusals.items():
        with pytest.raises(InputError, match=message):
            orthogon.train(table, out=taken)


def test_the_commands_load_without_pytorch():
    code = (
        "import sys, orthogon as o; o.train, o.improve, o.predict; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_model_of_images_takes_one_file_and_refuses_sounds():
    for k in range(36):
        Path(f"shades/{k % 6}").mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), 40 * (k % 6) + k // 6).save(f"shades/{k % 6}/{k}.png")
    model = orthogon.train("shades", set="learner=forest").trained
    result = orthogon.predict(model, "shades/5/11.png")
    assert result.table["prediction"].to_list() == ["5"]
    assert "highest probability" in repr(result)
    Path("hum.wav").touch()
    with pytest.raises(InputError, match="holds audio files"):
        model.predict("hum.wav")


@pytest.mark.parametrize("learner", ["linear", "boosting"])
def test_parts_answered_in_threads_keep_their_order(table, learner, monkeypatch):
    model = orthogon.train(table, set=f"learner={learner}", jobs=1).trained
    whole = model.predict_proba(table)
    monkeypatch.setattr("orthogon.learn.saved.model._ROWS_AT_ONCE", 70)
    np.testing.assert_allclose(model.predict_proba(table), whole, atol=1e-6)

"""What `synthesize` writes is read back rightly by the other commands."""

import json
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import orthogon
from orthogon.cli.main import main
from orthogon.data.load import load


@pytest.fixture
def photos():
    rng, paths = np.random.default_rng(0), [f"photos/{k % 2}/{k}.jpg" for k in range(60)]
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(12, 12), dtype=np.uint8)).save(path)
    return paths


def numbers():
    x = np.random.default_rng(0).normal(size=60)
    return pl.DataFrame({"x": x, "count": np.arange(60) % 13, "label": x > 0})


@pytest.mark.parametrize("options", [{"copies": 3}, {"copies": 2, "originals": True}])
@pytest.mark.parametrize("are_files", [True, False])
def test_copies_of_one_row_never_fall_in_different_splits(photos, are_files, options):
    made = orthogon.synthesize("photos" if are_files else numbers(), out="made", **options)
    table = orthogon.split(made.train).table
    by_origin = table.group_by("synthesized_from").agg(pl.len(), pl.col("split").n_unique())
    assert by_origin["len", "split"].rows() == [(3, 1)] * 60
    assert set(load(made.train).roles.features) == ({"path"} if are_files else {"x", "count"})


def test_the_origin_is_no_feature_beside_the_users_own_group():
    made = orthogon.synthesize(numbers(), copies=2, group="count", out="made")
    assert list(load(made.train, group="count").roles.features) == ["x"]


def test_originals_are_written_unchanged(photos):
    assert orthogon.synthesize("photos", originals=True, jobs=1, out="made").rows == 120
    for name, source in pl.read_csv("made/manifest.csv")[60:]["path", "source"].rows():
        assert Path("made", name).read_bytes() == Path(source).read_bytes()
    orthogon.synthesize(numbers(), originals=True, out="made")
    assert pl.read_csv("made/train.csv")["x"][60:].equals(numbers()["x"])


def test_files_keep_amounts_and_other_columns_but_gain_no_drawn_values(photos):
    table = pl.DataFrame({"light": numbers()["x"], "photo": photos, "age": numbers()["x"] + 30})
    made = orthogon.synthesize(table, label="age", out="made")
    back = load(made.train, label="age")
    assert back.roles.features == {"photo": "image", "light": "number"}
    assert back.truth.tolist() == table["age"].to_list()
    assert f"--train {made.train} --dev DEV" in repr(made)


def test_mismatch_names_the_nearest_files_and_writes_a_report(photos):
    orthogon.synthesize("photos", blur=3, out="blurred")
    orthogon.synthesize("photos", copies=3, out="sharp")
    found = orthogon.mismatch(train="sharp", dev="blurred", jobs=1, budget="10m", report="a.html")
    assert {Path(file).parts[0] for file in found.nearest} == {"sharp"}
    assert found.nearest[0] in Path("a.html").read_text()


def test_unchanged_text_is_said_to_be_so():
    table = numbers().with_columns(text=pl.format("a few words about {}", "x"))
    assert "Text is written as it was" in repr(orthogon.synthesize(table))
    assert "Text" not in repr(orthogon.synthesize(numbers()))


def run_next(made, capsys):
    assert main([*shlex.split(made.next)[1:], "--budget", "0", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def shoppers():
    x = np.random.default_rng(0).normal(size=900)
    names = [f"c{k:03}" for k in range(900)]
    site = ["web", "phone", "phone"] * 300
    return pl.DataFrame({"customer id": names, "x": x, "site": site, "churn": x > 0})


@pytest.mark.parametrize("has_splits", [True, False])
def test_the_next_command_reads_changed_train_beside_real_dev_and_test(has_splits, capsys):
    rows, options = shoppers(), {"label": "churn", "target": "site=phone"}
    if has_splits:
        sets = pl.Series(["train", "train", "dev", "train", "train", "test"] * 150)
        rows, options = rows.with_columns(set=sets), options | {"split": "set"}
    made = orthogon.synthesize(rows, jitter=1, copies=2, out="my rows", **options)
    train, dev, test = (pl.read_csv(path) for path in (made.train, made.dev, made.test))
    real = pl.concat([train.filter(site="phone").select(dev.columns), dev, test])
    assert real.sort("customer id").equals(shoppers().filter(site="phone"))
    assert made.rows == 600 == train.filter(~pl.col("x").is_in(rows["x"].implode())).height
    assert made.next in repr(made)
    assert list(run_next(made, capsys)["data"]["columns"]["features"]) == ["x"]


def test_the_test_rows_of_a_target_are_those_that_diagnose_keeps_unread():
    options = {"label": "churn", "target": "site=phone", "seed": 3}
    made = orthogon.synthesize(shoppers(), jitter=1, out="made", **options)
    kept = orthogon.split(shoppers(), **options).table.filter(split="test")
    assert pl.read_csv(made.test)["customer id"].equals(kept["customer id"])


def test_the_next_command_finds_the_files_of_dev(photos, capsys):
    sets = ["train"] * 40 + ["dev"] * 20
    rows = {"path": photos, "label": [path[7] for path in photos], "split": sets}
    made = orthogon.synthesize(rows, blur=1, out="made")
    assert (made.train, made.test) == ("made", None)
    assert run_next(made, capsys)["data"]["rows"] == {"train": 40, "dev": 20}


def test_labels_that_a_review_corrected_are_written_corrected():
    rows = numbers().with_columns(prediction=pl.lit(True))
    wrong = rows["label"].arg_min()
    orthogon.review(rows, import_={"id": [wrong], "corrected": ["true"]})
    made = orthogon.synthesize(rows, out="made")
    assert pl.read_csv(made.train)["label"].equals(rows["label"].clone().scatter(wrong, True))


@pytest.mark.parametrize("mine", ["model/model.json", "0/mine.png"])
def test_a_second_run_never_deletes_what_was_added_to_its_folder(photos, mine):
    orthogon.synthesize("photos", out="made")
    Path("made", mine).parent.mkdir(exist_ok=True)
    Path("made", mine).write_text("mine")
    with pytest.raises(orthogon.InputError, match=f"{mine} exists, and synthesize did not"):
        orthogon.synthesize("photos", out="made")
    assert Path("made", mine).read_text() == "mine"

from pathlib import Path

import polars as pl
import pytest

import orthogon
from orthogon.data.tables import read_table

AWKWARD = ["=1+1", "'=1+1", "<script>", "@a", "-2+3", "007", "NA", 'a, "b"', "'tis", "é🐈", "1.0"]


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
@pytest.mark.parametrize("has_id", [True, False])
def test_a_sheet_carries_a_review_to_another_project(table, monkeypatch, name, has_id):
    rows = table().with_columns(pl.col("label", "prediction").replace({"cat": "=1+1"}))
    rows = rows if has_id else rows.drop("id")
    n = len(AWKWARD)
    written = ["'" + text if text.startswith("'=") else text for text in AWKWARD]
    sheet = {"id": range(n), "tags": written, "note": written, "corrected": rows["prediction"][:n]}
    first = orthogon.review(rows, import_=sheet, export=name)
    assert {each.tag for each in first.summary.ceilings} == {*AWKWARD, "(wrong label)"}
    if name.endswith("csv"):
        cells = [
            cell for row in pl.read_csv(name, infer_schema=False).rows() for cell in row if cell
        ]
        assert "'=1+1" in cells and not any(cell[0] in "=+-@" for cell in cells)
    Path("colleague").mkdir()
    monkeypatch.chdir("colleague")
    orthogon.init()
    second = orthogon.review(rows.reverse(), import_=f"../{name}", export=name)
    assert second.corrections == first.corrections == n
    theirs, ours = (read_table(at, raw=True).drop("id").sort("key") for at in (name, f"../{name}"))
    assert theirs.equals(ours)


def test_the_sheet_has_about_100_errors_some_hits_and_no_answers_on_test(table):
    rows = table(8000, 4000).with_columns(split=pl.Series(["dev", "test"] * 4000))
    result = orthogon.review(rows, export="sheet.csv")
    dev, test = pl.read_csv("sheet.csv").partition_by("split")
    assert (dev["label"] != dev["prediction"]).sum() == 100 and dev.height == 125
    assert result.eyeball_share == pytest.approx(0.05, abs=0.015)
    assert test["prediction"].is_null().all() and 30 < (test["id"] < 4000).sum() < 70


def test_without_predictions_a_stand_in_is_reviewed_or_else_the_last_run(table):
    rows = table(300, 30).with_columns(split=pl.Series(["train", "dev"] * 150))
    result = orthogon.review(rows.drop("prediction"), export="a.csv")
    assert "With no predictions given" in " ".join(result.notes)
    orthogon.score(rows)
    result = orthogon.review(rows.drop("prediction").reverse(), errors=100, export="a.csv")
    errors = pl.read_csv("a.csv").filter(pl.col("label") != pl.col("prediction"))
    assert "from run 1" in " ".join(result.notes) and sorted(errors["id"]) == list(range(1, 30, 2))


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ({"id": [1], "corrected": ["dgo"]}, "row 1: 'dgo' is not a label.*'dog'"),
        ({"id": [1, 1], "tags": ["a", "b"]}, "row 2.*same one"),
        ({"id": [5000], "tags": ["a"]}, "Most rows"),
        ({"id": [1], "label": ["fox"], "tags": ["a"]}, "another label"),
        ({"id": [1], "tag": ["a"]}, "no column 'tags'"),
        ({"tags": ["a"]}, "no column 'id'"),
    ],
)
def test_a_faulty_sheet_is_refused_whole(table, sheet, message):
    with pytest.raises(orthogon.InputError, match=message):
        orthogon.review(table(), import_=sheet)
    assert not list(Path().iterdir())


def test_another_table_s_sheet_is_refused_and_the_data_is_never_overwritten(table):
    table().write_csv("pets.csv")
    orthogon.review("pets.csv", export="sheet.csv")
    with pytest.raises(orthogon.InputError, match="Most rows"):
        orthogon.review(table(seed=1), import_="sheet.csv")
    with pytest.raises(orthogon.InputError, match="overwrite"):
        orthogon.review("pets.csv", export="pets.csv")


def test_a_review_trains_nothing_without_a_budget(table):
    with pytest.raises(orthogon.InputError, match="needs a larger --budget"):
        orthogon.review(table().drop("prediction"), export="sheet.csv", budget=0)


def test_an_export_never_replaces_work_that_was_not_imported(table):
    orthogon.review(table(), import_={"id": [1], "tags": ["dark"]}, export="sheet.csv")
    orthogon.review(table(), import_={"id": [1], "tags": ["blurry"]}, export="sheet.csv")
    for column, text in (("corrected", "dgo"), ("tags", "far")):
        pl.read_csv("sheet.csv").with_columns(pl.lit(text).alias(column)).write_csv("filled.csv")
        with pytest.raises(orthogon.InputError, match="holds marks that this project lacks"):
            orthogon.review(table(), export="filled.csv")
        assert set(pl.read_csv("filled.csv")[column]) == {text}
    orthogon.review(table(), import_="filled.csv")
    orthogon.review(table(), export="filled.csv")


def test_a_tag_is_one_tag_in_any_case(table):
    sheet = {"id": range(5), "tags": ["e\u0301", "Blurry", "blurry", "blurry; BLURRY", "é"]}
    ceilings = orthogon.review(table(), import_=sheet).summary.ceilings
    assert [each.rows for each in ceilings] == [3, 2] and ceilings[0].tag == "blurry"


def test_na_in_the_blank_cells_of_a_sheet_is_no_tag(table):
    sheet = {"id": [0, 1, 2], "tags": ["blurry", "NA", "NA"], "corrected": ["NA"] * 3}
    found = orthogon.review(table(), import_=sheet)
    assert ([each.tag for each in found.summary.ceilings], found.corrections) == (["blurry"], 0)

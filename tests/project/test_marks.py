from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl
import pytest

import orthogon
from orthogon.analysis.tags import Mark, tag_summary
from orthogon.api.command import command
from orthogon.api.marks import stored_tags, with_corrections
from orthogon.data.load import load
from orthogon.data.roles import Columns

OTHER = {"cat": "dog", "dog": "cat"}


@command
def corrected(data, **columns: Unpack[Columns]):
    """The sizes of the rows whose label was changed, and the notes."""
    given = load(data, **columns)
    found = with_corrections(given)
    return sorted(given.frame["size"].filter(found.truth != given.truth)), " ".join(found.notes)


@command
def tags(data):
    given = load(data)
    return stored_tags(given, given.predictions)


def correct(rows, ids):
    orthogon.review(rows, import_={"id": ids, "corrected": [OTHER[rows["label"][i]] for i in ids]})
    return sorted(rows["size"][ids])


def test_ceilings_are_shares_of_dev_error_and_may_overlap(table):
    kinds = {"dog": range(5), "big cat": range(5, 48), "blurry": range(39, 100)}
    written = ["; ".join(tag for tag in kinds if row in kinds[tag]) for row in range(100)]
    result = orthogon.review(table(), import_={"id": range(100), "tags": written})
    for summary in (result.summary, tags(table().reverse())):
        found = {each.tag: each.ceiling.value for each in summary.ceilings}
        assert found == pytest.approx({"blurry": 0.061, "big cat": 0.043, "dog": 0.005})
        assert sum(each.share.value for each in summary.ceilings) == pytest.approx(1.09)
    assert "6.1 points" in repr(result)


def test_intervals_cover_the_true_ceiling_and_the_error_on_right_labels(table):
    rng, dataset, covered = np.random.default_rng(0), load(table(3000, 0)), []
    rows = np.arange(3000)
    for _ in range(300):
        is_error = rng.random(3000) < 0.1
        said = type(dataset.predictions)(dataset.truth ^ is_error)
        marks = {}
        for group, wrong_labels in ((rows[is_error][:100], 0.3), (rows[~is_error][:25], 0.02)):
            for row in group:
                other = dataset.classes[1 - dataset.truth[row]]
                tagged = ["blurry"] * (rng.random() < 0.2)
                marks[row] = Mark(tagged, "", other if rng.random() < wrong_labels else None)
        summary = tag_summary(dataset, rows, said, marks)
        ceiling = next(each.ceiling for each in summary.ceilings if each.tag == "blurry")
        right = summary.on_right_labels
        covered.append([ceiling.low < 0.02 < ceiling.high, right.low < 0.088 < right.high])
    assert np.mean(covered, axis=0).min() >= 0.92


def test_a_number_s_ceiling_is_its_rows_part_of_the_mean_absolute_error():
    truth = np.linspace(0, 9, 100)
    off = np.r_[np.full(5, 30.0), np.full(5, 10.0), np.full(90, 0.5)]
    rows = pl.DataFrame({"id": range(100), "size": off, "label": truth, "prediction": truth + off})
    sheet = {"id": range(10), "tags": ["far"] * 5 + [""] * 5, "corrected": ["2.5"] + [""] * 9}
    assert orthogon.review(rows, import_=sheet).summary.ceilings[0].ceiling.value == pytest.approx(
        1.5
    )
    assert corrected(rows)[0] == [30.0]


@pytest.mark.parametrize("has_id", [True, False])
def test_corrections_follow_their_rows(table, has_id):
    rows, more = table(), table(300, seed=5).with_columns(pl.col("id") + 5000)
    rows, more = (each if has_id else each.drop("id") for each in (rows, more))
    sizes = correct(rows, [3, 40, 700])
    pl.concat([more, rows]).sample(fraction=1, shuffle=True, seed=1).write_csv("grown.csv")
    assert corrected("grown.csv")[0] == sizes
    assert "Applied 3 label corrections" in corrected("grown.csv")[1]
    assert (
        corrected(rows.with_columns(prediction=pl.lit("cat"), new=pl.col("size") * 2))[0] == sizes
    )
    assert "2 more match no row" in corrected(rows.tail(950))[1]


@pytest.mark.parametrize("has_id", [True, False])
def test_corrections_never_reach_another_table(table, has_id):
    rows = table() if has_id else table().drop("id")
    correct(rows, list(range(30)))
    strangers = [table(seed=seed) for seed in range(1, 4)]
    strangers.append(table(seed=9).with_columns(rows["label"]))
    strangers.append(rows.reverse().with_columns(id=pl.int_range(1000), size=pl.col("size") + 1))
    for stranger in strangers:
        sizes, notes = corrected(stranger if has_id else stranger.drop("id"))
        assert sizes == [] and "not applied" in notes
        assert tags(stranger) is None


def test_ids_alone_and_a_common_class_do_not_make_two_tables_one():
    def rare(seed):
        labels = np.where(np.random.default_rng(seed).random(2000) < 0.02, "dog", "cat")
        return pl.DataFrame({"id": range(2000), "label": labels, "prediction": ["cat"] * 2000})

    orthogon.review(rare(0), import_={"id": [0, 1, 2], "tags": ["dark"] * 3})
    assert tags(rare(0).reverse()) is not None and tags(rare(1)) is None


def test_another_label_of_the_same_table_is_another_task(table):
    rows = table().with_columns(twin="label")
    correct(rows, [1, 2])
    assert corrected(rows, label="twin")[0] == []


def test_of_identical_rows_only_the_reviewed_one_is_corrected(table):
    rows = table().select("label", "prediction", size=(pl.col("size") > 0).cast(int))
    correct(rows, [7])
    shuffled = rows.sample(fraction=1, shuffle=True, seed=0)
    assert len(corrected(shuffled)[0]) == 1
    assert orthogon.score(shuffled).to_dict()["metrics"]["all"]["error"]["value"] == 0.099
    other = table(seed=1).select("label", "prediction", size=(pl.col("size") > 0).cast(int))
    assert corrected(other)[0] == []


def test_a_label_mended_in_the_file_is_not_flipped_back(table):
    rows = table()
    correct(rows, [0])
    mended = rows.with_columns(rows["label"].clone().scatter(0, rows["prediction"][0]))
    assert corrected(mended)[0] == []


def test_outside_a_project_review_starts_one_and_says_so(table):
    result = orthogon.review(table(), export="sheet.csv")
    assert "Started a project" in result.notes[-1] and Path("orthogon.toml").is_file()
    assert not any("Started" in note for note in orthogon.review(table(), export="b.csv").notes)


@pytest.mark.parametrize("is_overfitted", [True, False])
def test_an_eyeball_set_that_gains_faster_than_the_rest_is_used_up(table, is_overfitted):
    rows = table(6000, 600)
    orthogon.review(rows, export="sheet.csv")
    seen = pl.read_csv("sheet.csv").filter(pl.col("label") != pl.col("prediction"))["id"]
    mended = pl.col("id").is_in(seen.to_list()[:60]) if is_overfitted else pl.col("id") % 2 == 0
    later = rows.with_columns(prediction=pl.when(mended).then("label").otherwise("prediction"))
    result = orthogon.review(later.reverse(), export="later.csv")
    assert ("eyeball set is overfitted" in repr(result)) == is_overfitted
    assert (result.summary.eyeball_lead.low > 0) == is_overfitted
    assert set(pl.read_csv("later.csv").filter(pl.col("label") != pl.col("prediction"))["id"]) < {
        *seen
    }
    assert orthogon.review(later, eyeball=1, export="fresh.csv").summary.eyeball_lead is None


def test_a_later_diagnosis_uses_the_review_and_says_so(table):
    rows = table().with_columns(split=pl.lit("dev"))
    rows = rows.with_columns(rows["prediction"].clone().scatter(999, None))
    sheet = {"id": range(10), "tags": ["<b>"] * 10, "corrected": rows["prediction"][:10]}
    orthogon.review(rows, import_=sheet)
    report = orthogon.diagnose(rows.reverse(), budget=0)
    assert report.ladder.dev.value == pytest.approx(90 / 999)
    assert report.tags.ceilings[0].ceiling.value == pytest.approx(100 / 999)
    page = report._repr_html_()
    assert "Applied 10 label corrections" in page and "&lt;b&gt;" in page
    assert orthogon.history().runs[0].dev == report.ladder.dev


@pytest.mark.parametrize("container", ["file", "polars", "pandas", "categories"])
def test_a_users_function_trains_on_the_corrected_labels(table, container):
    rows, seen = table(200, 0), []
    correct(rows, list(range(20)))
    wanted = dict(rows["size", "label"].rows())
    wanted |= {size: OTHER[label] for size, label in rows["size", "label"][:20].rows()}
    rows = rows.drop("prediction").with_columns(split=pl.Series(["train", "dev"] * 100))
    rows.write_csv("pets.csv")
    given = {"file": "pets.csv", "polars": rows, "pandas": rows.to_pandas()}
    given["categories"] = rows.to_pandas().astype({"label": "category"})

    def train(part):
        seen.extend(zip(part["size"], part["label"], strict=True))
        return lambda features: ["cat"] * len(features)

    orthogon.diagnose(given[container], model=train, jobs=1, budget="10m")
    assert {size for size, _ in seen} >= set(rows["size"][:20:2])
    assert all(wanted[size] == label for size, label in seen)
    assert given["pandas"]["label"].tolist() == rows["label"].to_list()


def test_later_commands_know_that_only_the_easy_errors_were_reviewed(table):
    rows = table()
    said = pl.when(pl.col("id") < 20).then("label").otherwise("prediction")
    people, sheet = rows.select("id", a=said, b=said), {"id": range(10), "tags": ["easy"] * 10}
    result = orthogon.review(rows, annotations=people, import_=sheet)
    for summary in (result.summary, tags(rows.reverse())):
        assert summary.ceilings[0].ceiling.value == pytest.approx(0.02)

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import orthogon
from orthogon import InputError
from orthogon.analysis.suspects.judges import out_of_fold
from orthogon.data.load import load
from orthogon.learn.runner import Runner


def pets(n=200, flipped=12, names=("cat", "dog")):
    """Sure and right probabilities, under labels of which the first few are flipped."""
    random = np.random.default_rng(0)
    is_dog = np.arange(n) % 2
    chance = np.abs(is_dog - random.uniform(0.01, 0.1, n))
    label = np.array(names)[is_dog ^ (np.arange(n) < flipped)]
    columns = {"size": 6 * is_dog + random.normal(size=n), "label": label}
    return pl.DataFrame(columns | {f"prob_{names[1]}": chance, f"prob_{names[0]}": 1 - chance})


def ids(result):
    return sorted(suspect.id for suspect in result.suspects)


def test_flags_leave_the_error_as_it_was():
    table = pets().with_row_index("row")
    hard = pl.col("row").is_between(12, 19)
    chance = pl.when(hard).then(0.52 - 0.04 * (pl.col("row") % 2)).otherwise("prob_dog")
    table = table.with_columns(prob_dog=chance, prob_cat=1 - chance).drop("row")
    result = orthogon.labels(table)
    assert ids(result) == list(range(12))
    assert result.share_of_error.n == 20
    assert result.share_of_error.value == pytest.approx(0.6, abs=0.1)
    assert orthogon.slices(table).error.value == pytest.approx(0.1)
    report = orthogon.diagnose(table, budget=0)
    assert (len(report.suspects), report.ladder.dev.value) == (12, pytest.approx(0.1))


def test_probabilities_are_matched_by_name():
    table = pets().select("prob_dog", "label", "prob_cat", prob_fox=pl.lit(0.00002))
    suspects = json.loads(orthogon.labels(table).to_json())["suspects"]
    assert sorted(row["id"] for row in suspects) == list(range(12))
    assert all({row["label"], row["suggested"]} == {"cat", "dog"} for row in suspects)
    assert [row["score"] for row in suspects] == sorted(
        (r["score"] for r in suspects), reverse=True
    )


def test_ids_are_the_users_and_count_unlabelled_rows():
    table = pl.concat([pets().head(1).with_columns(label=None), pets()], how="vertical_relaxed")
    assert ids(orthogon.labels(table)) == list(range(1, 13))
    named = table.with_columns(key=pl.format("k{}", pl.int_range(201)))
    assert "k12" in ids(orthogon.labels(named, id="key"))


def test_clean_labels_give_no_suspects_and_many_wrong_ones_matter():
    clean, noisy = orthogon.labels(pets(flipped=0)), orthogon.labels(pets(1_000, 100))
    assert (len(clean.suspects), clean.matters) == (0, False)
    assert "None of 200 labels" in repr(clean)
    assert noisy.matters and noisy.error_from_labels.value == pytest.approx(0.1, abs=0.02)


def test_without_probabilities_labels_are_judged_out_of_fold():
    result = orthogon.labels(pets(300, 30).select("size", "label"), jobs=1, budget="1h")
    assert len(set(ids(result)) ^ set(range(30))) <= 2


def test_probabilities_on_train_rows_are_not_trusted():
    memorized = (pl.col("label") == "dog").cast(float)
    train = pets().with_columns(prob_dog=memorized, prob_cat=1 - memorized)
    result = orthogon.labels(train=train, dev=pets(flipped=6), jobs=1, budget="1h")
    assert len(set(ids(result)) ^ {*range(12), *range(200, 206)}) <= 2
    untrained = orthogon.labels(train=train, dev=pets(flipped=6), budget=0)
    assert (untrained.judged, ids(untrained)) == (200, list(range(200, 206)))
    assert "200 rows are in train" in untrained.skipped[0].reason


def test_train_is_judged_without_test_labels():
    train, test = pets().select("size", "label"), pets(400, 400).select("size", "label")
    dataset = load(None, train=train, test=test)
    said = out_of_fold(Runner(dataset, 3_600, jobs=1), np.arange(600), 0)
    assert (said.values == np.arange(600) % 2).mean() > 0.97


def test_the_queue_reads_like_a_list():
    queue = orthogon.labels(pets()).suspects
    assert queue == list(queue) and queue[-1] == queue[:][11] and queue[2:4] == [queue[2], queue[3]]
    with pytest.raises(IndexError):
        queue[12]


def test_labels_stay_text_in_the_sheet_and_the_report():
    pets(names=("<script>", "=1+1")).write_csv("pets.csv")
    orthogon.labels("pets.csv", out="suspects.csv").save("report.html")
    assert "'=1+1" in Path("suspects.csv").read_text()
    assert "&lt;script&gt;" in Path("report.html").read_text()
    with pytest.raises(InputError, match=r"pets\.csv"):
        orthogon.labels("pets.csv", out="pets.csv")


@pytest.mark.parametrize("n", [1, 2, 7])
def test_a_few_rows_cannot_be_judged(n):
    result = orthogon.labels(pets(n, 1))
    assert not result.suspects and result.skipped and "could not be judged" in repr(result)


def test_what_cannot_be_judged_is_refused():
    with pytest.raises(InputError, match="only classes"):
        orthogon.labels(pets().select("size", "label"), label="size")
    with pytest.raises(InputError, match="neither"):
        orthogon.labels(pets().select("label"))


@pytest.mark.parametrize("name", ["mnist", "cifar10"])
def test_the_flags_hold_errors_that_people_confirmed(shared, name):
    result = orthogon.labels(shared / "predictions" / f"{name}_predictions.parquet", id="id")
    truth = pl.read_parquet(shared / "predictions" / f"{name}_truth.parquet").filter("is_error")
    assert np.isin(ids(result), truth["id"]).mean() > 0.25
    assert not result.matters


def test_clean_labels_of_overlapping_classes_seldom_matter_on_few_rows():
    alarms = 0
    for seed in range(120):
        rng, n = np.random.default_rng(seed), (40, 100, 300)[seed % 3]
        label = rng.integers(0, 2, n)
        logit = rng.normal(label - 0.5) + rng.normal(0, 0.3, n)
        alarms += orthogon.labels({"label": label, "prob_1": 1 / (1 + np.exp(-logit))}).matters
    assert alarms <= 6


def test_a_class_that_is_mostly_flagged_is_cautioned():
    rng = np.random.default_rng(0)
    truth = rng.random(4000) < 0.03
    table = {"label": truth ^ (rng.random(4000) < 0.1), "p": np.where(truth, 0.9, 0.1)}
    assert "hardly learned" in orthogon.labels(table, probability="p").notes[-1]
    table["label"] = truth ^ (rng.random(4000) < 0.01)
    assert not orthogon.labels(table, probability="p").notes

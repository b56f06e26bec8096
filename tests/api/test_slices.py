import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import orthogon
from orthogon import InputError


def devices(name="device"):
    """1,000 rows with 105 errors, 60 of them among the 200 with no device."""
    row, random = np.arange(1_000), np.random.default_rng(0)
    wrong = (row < 60) | (row >= 955)
    device = [None] * 200 + random.choice(["phone", "laptop", "tablet"], 800).tolist()
    label = random.integers(0, 2, 1_000)
    columns = {name: device, "age": random.integers(18, 80, 1_000)}
    return pl.DataFrame(columns | {"label": label, "prediction": label ^ wrong})


def test_a_blank_device_is_the_slice():
    devices().write_csv("dev.csv")
    [found] = json.loads(orthogon.slices("dev.csv").to_json())["slices"]
    assert found["conditions"] == [{"column": "device", "text": "device is missing"}]
    assert (found["rows"], found["error"]["value"]) == (200, pytest.approx(0.3))
    assert found["rest"]["value"] == pytest.approx(45 / 800)
    assert found["ceiling"]["value"] == pytest.approx(0.105 - 45 / 800)
    assert all(row["id"] < 60 and row["label"] != row["prediction"] for row in found["examples"])


def test_random_errors_give_no_slice_and_no_failure():
    def result(seed):
        random = np.random.default_rng(seed)
        table = pl.DataFrame(random.normal(size=(2_000, 20)))
        label = random.integers(0, 2, 2_000)
        return orthogon.slices(
            table.with_columns(prediction=label ^ (random.random(2_000) < 0.1)), label
        )

    results = [result(seed) for seed in range(40)]
    assert sum(bool(each.slices) for each in results) <= 2
    assert not results[0].failed and "No slice" in repr(results[0])


def test_metadata_is_sliced_but_ids_and_excluded_columns_are_not():
    table = devices().with_columns(row_id=pl.int_range(1_000), key=pl.int_range(1_000) * 7)
    found = orthogon.slices(table, id="key", ignore=["device", "row_id"]).slices
    assert [each.text for each in found] == ["device is missing"]
    assert not orthogon.slices(table, id="key", exclude="device").slices


def test_the_place_where_the_classes_meet_is_not_where_to_start():
    random = np.random.default_rng(0)
    is_monthly, is_blurred = random.random((2, 8_000)) < [[0.4], [0.1]]
    odds = np.where(is_monthly, -0.2, -4) + random.normal(size=8_000)
    label = random.random(8_000) < 1 / (1 + np.exp(-odds))
    seen = np.where(is_blurred, random.permutation(odds) + 2, odds)
    table = {"monthly": is_monthly, "blurred": is_blurred, "label": label, "prediction": seen > 0}
    result = orthogon.slices(table | {"prob_true": 1 / (1 + np.exp(-seen))})
    assert [each.conditions[0].column for each in result.slices[:1]] == ["monthly"]
    assert result.slices[0].borderline
    assert "blurred is true" in result.leads[0].text
    assert "blurred" in result.page().headline


def test_large_labels_with_large_errors_are_borderline():
    random = np.random.default_rng(0)
    size, is_new = random.lognormal(size=4_000), random.random(4_000) < 0.1
    label = size * (1 + random.normal(size=4_000) / 10) + is_new * random.normal(size=4_000) / 2
    result = orthogon.slices({"size": size, "new": is_new, "label": label, "prediction": size})
    assert {each.text.split()[0]: each.borderline for each in result.slices} == {
        "size": True,
        "new": False,
    }


def test_only_dev_is_read():
    train, test = devices(), devices().with_columns(prediction=pl.col("age") // 50)
    assert orthogon.slices(train=train, dev=devices(), test=test).slices[0].rows == 200
    with pytest.raises(InputError, match="never from test"):
        orthogon.slices(train=train, test=test)


def test_regression_is_reported_in_the_metric():
    random = np.random.default_rng(0)
    size, label = random.random(4_000), random.normal(size=4_000)
    misses = random.normal(size=4_000) * np.where(size > 0.8, 3, 1)
    table = {"size": size, "label": label, "prediction": label + misses}
    [found] = orthogon.slices(table, metric="r2").slices
    inside = np.isin(np.arange(4_000), found.members)
    rmse = [np.sqrt(np.mean(part**2)) for part in (misses[inside], misses, misses[~inside])]
    assert found.text == "size > 0.8"
    assert (found.error.value, found.ceiling.value) == pytest.approx((rmse[0], rmse[1] - rmse[2]))


def test_text_is_sliced_by_its_length():
    words = np.random.default_rng(0).integers(3, 40, 600)
    text = [f"note {row} " + "word " * n for row, n in enumerate(words)]
    label = np.arange(600) % 2
    result = orthogon.slices({"text": text, "label": label, "prediction": label ^ (words > 30)})
    assert result.slices[0].conditions[0].column in ("text words", "text length")
    assert "word word" in result._repr_html_()


def test_confusions_are_ranked_by_rows_or_by_cost():
    label = ["cat"] * 50 + ["dog"] * 50
    table = {"label": label, "prediction": ["dog"] * 10 + label[10:96] + ["cat"] * 4}
    result = orthogon.slices(table)
    first, second = result.confusions
    assert (first.label, first.prediction, first.rows, first.rate) == ("cat", "dog", 10, 0.2)
    assert (first.ceiling.value, second.ceiling.value) == pytest.approx((0.1, 0.04))
    assert result.skipped[0].check == "slices"
    dearest = orthogon.slices(table, cost="dog:cat=5").confusions[0]
    assert (dearest.label, dearest.ceiling.value) == ("dog", pytest.approx(0.2))


def test_images_are_sliced_and_shown():
    for row in range(60):
        Image.new("L", (8, 8), 4 * row).save(f"{row}.png")
    paths, label = [f"{row}.png" for row in range(60)], np.arange(60) % 2
    table = {"path": paths, "label": label, "prediction": label ^ (np.arange(60) < 18)}
    result = orthogon.slices(table)
    assert result.slices[0].rows == 18
    assert "data:image/png" in result._repr_html_()


def test_markup_in_the_data_stays_text():
    orthogon.slices(devices("<script>x</script>")).save("report.html")
    page = Path("report.html").read_text()
    assert "&lt;script&gt;x" in page and "<script>x" not in page


def test_a_table_without_predictions_is_refused():
    with pytest.raises(InputError, match="no predictions"):
        orthogon.slices(devices().drop("prediction"))

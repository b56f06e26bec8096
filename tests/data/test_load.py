from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from orthogon.data.dataset import NO_SPLIT
from orthogon.data.load import load, load_tasks
from orthogon.errors import InputError

BASE = {"x": [0.5, 1.5, 2.5, 3.5], "label": ["a", "b", "a", "b"]}


def test_roles_are_found_despite_case_and_spaces():
    table = {
        "ID": [7, 8],
        " Label ": [0, 1],
        "Prediction": [0, 0],
        "Split": ["Train", "val"],
        "Patient No": ["p", "p"],
        "fold": [0, 1],
        "age": [30, 40],
    }
    dataset = load(table, group="patient_no")
    roles = dataset.roles
    assert (roles.id, roles.label, roles.prediction, roles.split) == tuple(table)[:4]
    assert (roles.group, roles.features, list(roles.ignored)) == (
        "Patient No",
        {"age": "number"},
        ["fold"],
    )
    assert dataset.splits.tolist() == [0, 2]


def test_ignore_switches_a_default_role_off():
    dataset = load(
        {**BASE, "split": list("lrlr"), "prediction": [1, 2, 3, 4]}, ignore=["split", "prediction"]
    )
    assert (dataset.splits, dataset.predictions, list(dataset.roles.features)) == (
        None,
        None,
        ["x"],
    )


def test_kinds_and_reasons():
    chance, rows = np.random.default_rng(0), range(40)
    dataset = load(
        pl.DataFrame(
            {
                "Unnamed: 0": chance.permutation(400)[:40],
                "n": rows,
                "customer": [f"C-{row}" for row in rows],
                "order_id": [1000 + 7 * row for row in rows],
                "same": [1] * 40,
                "nothing": [None] * 40,
                "vector": [[1, 2]] * 40,
                "photo": ["gone.png", "lost.png"] * 20,
                "income": chance.permutation(10**5)[:40],
                "noise": [np.inf, np.nan, *chance.random(38)],
                "money": [Decimal(row) / 4 for row in rows],
                "charges": [" ", "ask", *(f"{row}.5" for row in range(38))],
                "flag": [True, None] * 20,
                "region": ["NA", "EU"] * 20,
                "colour": ["red ", "red", "NA", "?"] * 10,
                "day": ["2024-01-31", "2024-02-01"] * 20,
                "review": [f"I liked it {row} times over" for row in rows],
                "label": [0, 1] * 20,
            }
        )
    )
    assert list(dataset.roles.ignored) == dataset.frame.columns[:8]
    assert dataset.roles.blank == ("same", "nothing")
    assert list(dataset.roles.features.values()) == [
        *["number"] * 5,
        "category",
        "category",
        "date",
        "text",
    ]
    gaps = dataset.frame.select("noise", "charges", "region", "colour").null_count()
    assert gaps.row(0) == (2, 2, 0, 20)
    assert dataset.frame["colour"].n_unique() == 2
    assert dataset.properties["review words"].to_list() == [6] * 40
    assert "'ask' is read as missing" in dataset.notes[0]


def test_rows_without_a_label_are_dropped_from_everything():
    frame = pd.DataFrame(
        {"x": [1.5, 2.5, 3.5], "label": [1, None, 0], "w": [2, None, 3], "g": ["b", "a", None]},
        index=[9, 8, 7],
    )
    dataset = load(frame, weight="w", group="g")
    assert dataset.positions.tolist() == dataset.ids.to_list() == [0, 2]
    assert dataset.native["x"].tolist() == dataset.frame["x"].to_list() == [1.5, 3.5]
    assert (dataset.weights.tolist(), dataset.groups.tolist()) == ([2, 3], [0, 1])
    assert "1 of 3 rows" in dataset.notes[0]
    assert load(frame, needs_label=False).truth.tolist() == [1, -1, 0]


def test_the_label_may_be_absent_if_it_is_not_needed():
    dataset = load({"x": [1.5, 2.5], "prob_rain": [0.2, 0.3]}, label="churn", needs_label=False)
    assert (dataset.roles.label, list(dataset.roles.features)) == (None, ["x", "prob_rain"])
    assert dataset.truth.tolist() == [-1, -1]


def test_splits_and_target():
    splits = ["TRAIN", "train_dev", "Validation", "test", "live", None, "left-out"]
    dataset = load(
        {"label": [1] * 7, "split": splits, "site": [1.0, 2.0] * 3 + [None]}, target="site = 2"
    )
    assert dataset.splits.tolist() == [0, 1, 2, 3, 4, NO_SPLIT, NO_SPLIT]
    assert np.flatnonzero(dataset.is_target).tolist() == [1, 3, 5]
    assert not dataset.roles.features


def test_arrays():
    from scipy.sparse import coo_matrix

    X = np.arange(8.0).reshape(4, 2)
    for features in (X, coo_matrix(X)):
        dataset = load(features, [1, 0, np.nan, 1])
        assert (list(dataset.roles.features), dataset.truth.tolist()) == (["x0", "x1"], [1, 0, 1])
        assert dataset.native[2, 1] == 7
    dataset = load(X, np.array([1, 0, 0, 1]), dev=(X[:1], np.array([1])))
    assert (dataset.splits.tolist(), dataset.native.shape) == ([0, 0, 0, 0, 2], (5, 2))


def test_what_pandas_declares_is_kept():
    X = pd.DataFrame({"zip": pd.Categorical([10, 20, 10])}, index=pd.Index([2.5, 1, 4], name="t"))
    y = pd.Series([0, 1, 0], index=X.index, name="churn")
    dataset = load(X, y)
    assert (dataset.roles.label, dataset.roles.features) == ("churn", {"zip": "category"})
    assert dataset.native is X
    assert load(X, y, time="t").frame["t"].to_list() == [2.5, 1, 4]
    with pytest.raises(InputError, match="different orders"):
        load(X, y.sort_index())


def test_a_file_for_each_split():
    Path("train.csv").write_text("Day,Label\n13/02/2024,1\n14/02/2024,0\n")
    Path("dev.csv").write_text("label,day,prediction\n1.0,01/03/2024,0\n")
    dataset = load(None, train="train.csv", dev="dev.csv")
    assert dataset.frame[dataset.roles.split].to_list() == ["train", "train", "dev"]
    assert dataset.frame["Day"][2] == date(2024, 3, 1)
    assert dataset.predicted.tolist() == [False, False, True]
    Path("dev.csv").write_text("label\n1\n")
    with pytest.raises(InputError, match=r"'Day' is not in dev\.csv"):
        load(None, train="train.csv", dev="dev.csv")


def test_several_labels():
    table = {
        "x": [1.5, 2.5, 0.5],
        "is_a": [1, 0, 1],
        "is_b": ["?", 1, 0],
        "prob_is_a": [0.8, 0.1, 0.3],
    }
    first, second = load_tasks(table, label="is_*", needs_label=False)
    assert (first.truth.tolist(), second.truth.tolist()) == ([1, 0, 1], [-1, 1, 0])
    assert list(first.roles.features) == list(second.roles.features) == ["x"]
    assert (first.predictions.values.tolist(), second.predictions) == ([1, 0, 0], None)
    assert len(load_tasks(np.eye(3), np.tri(3))) == 3


def test_one_hot_y_is_one_label_of_classes():
    codes = np.random.default_rng(0).geometric(0.1, 300).clip(1, 30) - 1
    X, y = np.arange(300.0), np.eye(30)[codes]
    [dataset] = load_tasks(X, y, dev=(X[:9], y[:9]))
    assert [dataset.class_values[code] for code in dataset.truth] == [*codes, *codes[:9]]
    assert "exactly one 1" in dataset.notes[0]
    named = load(X[:3], pd.get_dummies(["dog", "cat", "dog"]))
    assert (named.classes, named.truth.tolist()) == (("cat", "dog"), [1, 0, 1])
    assert len(load_tasks(X[:3], np.tri(3), dev=(X[:3], np.eye(3)))) == 3


def test_spaces_do_not_part_a_group_and_blanks_do_not_join_one():
    assert load({**BASE, "g": ["p1", "p1 ", "", ""]}, group="g").groups.tolist() == [0, 0, 1, 2]


def test_rows_that_share_an_id_within_a_split_are_a_group():
    dataset = load({**BASE, "id": ["p", "q", "p", "?"]})
    assert (dataset.roles.group, len(set(dataset.groups))) == ("id", 3)
    assert dataset.groups[0] == dataset.groups[2]
    assert "1 of 4 rows repeat" in dataset.notes[0]
    assert load({**BASE, "id": [7, 8, 7, 9], "g": [1, 2, 3, 3]}, group="g").roles.group == "g"
    assert load({**BASE, "id": [7, 8, None, None]}).groups is None
    assert load(None, train={**BASE, "id": range(4)}, dev={**BASE, "id": range(4)}).groups is None


@pytest.mark.parametrize("options", [{}, {"time": "day"}])
@pytest.mark.parametrize("days", [["2024-01-02", "45292"], ["45292"] * 99 + ["13/01/2024"]])
def test_day_numbers_among_dates_are_refused(days, options):
    with pytest.raises(InputError, match="day numbers, such as '45292'"):
        load({"day": days, "label": [1] * len(days)}, **options)


def test_day_numbers_alone_order_the_rows_but_do_not_join_dates():
    serials = {"day": [45293, 45292.5], "label": [0, 1]}
    assert load(serials, time="day").frame["day"].arg_sort().to_list() == [1, 0]
    with pytest.raises(InputError, match="dates in one table and numbers in another"):
        load(None, train={"day": [date(2023, 1, 1)], "label": [1]}, dev=serials, time="day")


def test_images_in_a_folder_or_named_in_a_table():
    from PIL import Image

    for name, shade in [("dark/1", 10), ("light/2", 240)]:
        Path("data", name).parent.mkdir(parents=True)
        Image.new("L", (8, 8), shade).save(f"data/{name}.png")
    Path("data/light/3.png").write_text("damaged")
    Path("data/a.csv").write_text(
        "path,label\ndark/1.png,dark\nlight/2.png,light\nlight/3.png,light\n"
    )
    for source in ("data", "data/a.csv"):
        dataset = load(source)
        assert (dataset.roles.features, dataset.classes) == ({"path": "image"}, ("dark", "light"))
        assert len(dataset.vectors["path"]) == len(dataset) == 2
        assert "3.png" in dataset.notes[-1]


@pytest.mark.parametrize(
    ("more", "options", "message"),
    [
        ({}, {"label": "lable"}, "Did you mean 'label'"),
        ({}, {"lable": "x"}, "no option 'lable'"),
        ({}, {"label": ["x", "label"]}, "takes one label"),
        ({}, {"prediction": "label"}, "both the label and the prediction"),
        ({}, {"task": "regression"}, "row 1 of column 'label' holds 'a'"),
        ({}, {"task": "classify"}, "Did you mean 'classification'"),
        ({}, {"target": "x"}, "give --label"),
        ({"site": list("ppqq")}, {"target": "site=r"}, "Choose from 'p', 'q'"),
        ({"split": ["train", "trian", "dev", "dev"]}, {}, "row 2 .* Did you mean 'train'"),
        ({"w": [1, 1, -1, 1]}, {"weight": "w"}, "row 3 of column 'w'"),
        ({"t": ["May", "June", "July", "May"]}, {"time": "t"}, "cannot order the rows"),
        ({"t": ["01/02/2024"] * 4}, {}, "day or the month first"),
        ({"label": [None] * 4}, {}, "is empty"),
    ],
)
def test_bad_options_get_the_fact_and_the_fix(more, options, message):
    with pytest.raises(InputError, match=message):
        load({**BASE, **more}, **options)


@pytest.mark.parametrize(
    ("name", "label", "rows", "features", "classes"),
    [
        ("tabular/Telco-Customer-Churn.csv", "churn", 7043, 19, 2),
        ("tabular/bank-additional.csv", "y", 4119, 20, 2),
        ("tabular/adult.parquet", "income", 48842, 14, 2),
        ("tabular/letter.parquet", "letter", 20000, 16, 26),
        ("tabular/ames.parquet", "sale_price", 2930, 73, 0),
        ("tabular/beijing_pm25.parquet", "pm25", 43824 - 2067, 11, 0),
        ("mismatch/winequality-red.csv", "quality", 1599, 11, 6),
        ("mismatch/heart_hungarian.csv", "target", 294, 13, 2),
        ("predictions/hpc_cv_predictions.parquet", "label", 3467, 0, 4),
    ],
)
def test_public_tables(shared, name, label, rows, features, classes):
    dataset = load(shared / name, label=label)
    assert (len(dataset), len(dataset.roles.features), len(dataset.classes)) == (
        rows,
        features,
        classes,
    )


@pytest.mark.parametrize(
    "name", ["tabular/Telco-Customer-Churn.csv", "mismatch/heart_hungarian.csv"]
)
def test_public_numbers_agree_with_pandas(shared, name):
    theirs = pd.read_csv(shared / name, na_values=["?", " "])
    ours = load(shared / name, label=theirs.columns[-1]).frame
    numbers = theirs.select_dtypes("number")
    np.testing.assert_allclose(ours[list(numbers)].to_numpy(), numbers.to_numpy())


@pytest.mark.parametrize("index", [[7, 2, 9, 4], ["p", "q", "r", "s"]])
def test_a_saved_index_is_no_feature_whatever_it_holds(index):
    pd.DataFrame(BASE, index=index).to_csv("a.csv")
    assert load("a.csv").roles.features == {"x": "number"}


def test_codes_listed_with_a_comma_are_not_fractions():
    pl.DataFrame({"x": range(9), "label": ["1", "2", "1,2"] * 3}).write_csv("a.csv")
    assert load("a.csv").classes == ("1", "1,2", "2")


@pytest.mark.parametrize(
    ("names", "n_groups"), [(["p1", "p1", "NA", "NA"], 3), (["EU", "EU", "NA", "NA"], 2)]
)
def test_rows_whose_group_is_missing_are_not_one_group(names, n_groups):
    assert len(set(load({**BASE, "who": names}, group="who").groups)) == n_groups


@pytest.mark.parametrize("times", ["11.2020 12.2020 01.2021", "12312020 01312021 02282021"])
def test_times_with_the_year_last_are_not_sorted_as_numbers(times):
    pl.DataFrame({"when": times.split(), "label": list("aba")}).write_csv("a.csv")
    with pytest.raises(InputError, match="year last"):
        load("a.csv", time="when")


@pytest.mark.parametrize(
    "times", [[2019, 2020, 2021], [41950, 42000, 42050], [20201231, 20210131, 20210228]]
)
def test_years_and_day_numbers_order_the_rows(times):
    assert load({"when": times, "label": list("aba")}, time="when").times.tolist() == times

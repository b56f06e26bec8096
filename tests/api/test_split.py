from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score

from orthogon import Folds, InputError, split


def table(n, **columns):
    x = np.random.default_rng(0).random(n)
    return pl.DataFrame({"x": x, "label": np.arange(n) % 2, **columns})


def rows_in(result, name):
    return result.table.filter(split=name)


def test_a_million_rows():
    assert split(table(10**6)).rows == {"train": 980_000, "dev": 10_000, "test": 10_000}


@pytest.mark.parametrize(
    ("sizes", "rows"),
    [
        ("70/20/10", {"train": 71, "dev": 20, "test": 10}),
        ((0.7, 0.2, 0.1), {"train": 71, "dev": 20, "test": 10}),
        ("70/30", {"train": 71, "dev": 30}),
        ("80/0/20", {"train": 81, "test": 20}),
        ("rest/7/9", {"train": 85, "dev": 7, "test": 9}),
        ("51/30/20", {"train": 51, "dev": 30, "test": 20}),
        ("70/10/10/10", {"train": 71, "train-dev": 10, "dev": 10, "test": 10}),
    ],
)
def test_sizes(sizes, rows):
    result = split(table(101), sizes=sizes)
    assert result.rows == rows
    assert sorted(np.concatenate([result.indices(name) for name in rows])) == list(range(101))


def test_sizes_from_the_difference_to_detect():
    result = split(table(30_000), detect="1%")
    assert (result.rows["dev"], result.rows["test"], result.resolves) == (7847, 7847, 0.01)
    assert not result.unmet


def test_a_difference_that_cannot_be_detected_does_not_starve_train():
    result = split(table(1000), detect="1%")
    assert result.rows == {"train": 600, "dev": 200, "test": 200}
    assert "cannot be met: it takes 7,847 rows" in result.page().headline
    few_targets = table(30_000, phone=np.arange(30_000) < 1000)
    assert "cannot be met" in split(few_targets, detect="1%", target="phone=true").unmet[0]


@pytest.mark.parametrize("role", ["group", "time"])
def test_two_groups_or_times_give_no_test_set_and_say_so(role):
    data = table(100, g=np.arange(100) // 50)
    result = split(data, **{role: "g"})
    assert result.rows == {"train": 50, "dev": 50}
    assert "no test set: there are too few values of 'g'" in result.page().headline
    assert not split(data, sizes="50/50", **{role: "g"}).unmet
    with pytest.raises(InputError, match=r"to fill 'test'\. Give --sizes for train and dev"):
        split(data, sizes="60/20/20", **{role: "g"})


def sides_of_each(result, column):
    return result.table.group_by(column).agg(pl.col("split").n_unique())["split"].max()


def test_rows_with_one_id_stay_together_and_can_be_kept():
    data = table(600, id=np.arange(600) // 3)
    result = split(data)
    assert sides_of_each(result, "id") == 1
    assert any("400 of 600 rows repeat an earlier 'id'" in note for note in result.notes)
    assert split(data, keep=result.table, seed=1).table.equals(result.table)
    assert sides_of_each(split(data, ignore="id"), "id") > 1


def test_a_column_that_is_plainly_a_group_is_not_parted():
    rng, who = np.random.default_rng(0), np.arange(600) // 15
    data = table(600, patient=who, label=rng.integers(0, 2, 40)[who], shop=rng.integers(0, 40, 600))
    result = split(data)
    assert result.groups == {"train": 24, "dev": 8, "test": 8}
    assert sides_of_each(result, "patient") == 1
    assert [(f.code, f.columns) for f in result.findings] == [("undeclared-group", ["patient"])]
    assert [f.code for f in split(data, by_row=True).findings] == ["group-leak"]
    assert split(data.drop("patient")).groups is None


def test_rare_classes():
    result = split(table(54, label=["a"] * 50 + ["b"] * 3 + ["c"]), sizes="60/20/20")
    counts = [list(classes.values()) for classes in result.classes.values()]
    assert counts == [[30, 1, 1], [10, 1, 0], [10, 1, 0]]
    assert [(f.code, f.details["classes"]) for f in result.findings] == [("missing-class", ["c"])]
    assert result.findings[0].message.startswith("Not measurable")


@pytest.mark.parametrize("seed", range(10))
def test_patients_are_stratified(seed):
    patients = table(100, patient=np.arange(100) // 10, label=np.arange(100) // 50)
    result = split(patients, group="patient", sizes="60/20/20", seed=seed)
    assert [list(counts.values()) for counts in result.classes.values()] == [
        [30, 30],
        [10, 10],
        [10, 10],
    ]
    assert result.groups == {"train": 6, "dev": 2, "test": 2}


@pytest.mark.parametrize(("phones", "spare"), [(2_500, 0), (20_000, 10_468)])
def test_dev_and_test_come_from_the_target(phones, spare):
    data = table(100_000 + phones, source=["web"] * 100_000 + ["phone"] * phones)
    result = split(data, target="source=phone")
    sources = {name: set(rows_in(result, name)["source"]) for name in ("train-dev", "dev", "test")}
    assert sources == {"train-dev": {"web"}, "dev": {"phone"}, "test": {"phone"}}
    assert len(rows_in(result, "train").filter(source="phone")) == pytest.approx(spare, abs=30)
    assert sum(result.rows.values()) == len(data)


@pytest.mark.parametrize("folds", [None, 4])
def test_keep_leaves_old_rows_and_new_rows_follow_their_group(folds):
    ids = np.arange(1200)
    data = table(1200, id=ids, g=np.where(ids < 1100, ids % 250, ids))
    options = {"group": "g", "folds": folds}
    old = split(data[:1000], out="old.csv", **options).table
    grown = data.filter(pl.col("g").is_between(3, 14).not_() | (ids >= 1000))
    new = split(grown.sample(fraction=1, shuffle=True, seed=0), keep="old.csv", seed=5, **options)
    both = new.table.join(old.unique("g"), "g")
    assert len(both) == 1052
    for column in ["split", "fold"] if folds else ["split"]:
        assert both[column].equals(both[f"{column}_right"])
    assert new.rows["dev"] / len(grown) == pytest.approx(0.25 if folds else 0.2, abs=0.01)


def test_keep_moves_none_of_the_950_rows_that_remain():
    data = table(1200, id=np.arange(1200), g=np.arange(1200) % 250)
    old = split(data[:1000], group="g").table
    grown = data[50:].sample(fraction=1, shuffle=True, seed=0)
    new = split(grown, group="g", keep=old, seed=1).table.sort("id")
    assert new[:950].equals(old[50:])
    assert new["split"][950:].equals(old["split"][:200])


def test_keep_in_time_sends_later_rows_to_test():
    data = table(120, id=np.arange(120), t=np.arange(120))
    old = split(data[:100], time="t").table
    assert split(data, time="t", keep=old).rows == {"train": 60, "dev": 20, "test": 40}


@pytest.mark.parametrize("as_dates", [True, False])
def test_days_with_a_gap(as_dates):
    rng = np.random.default_rng(0)
    days = rng.permutation(np.repeat(np.arange(1, 13), rng.integers(5, 60, 12)))
    moments = [datetime(2024, 3, day) + timedelta(hours=20 * rng.random()) for day in days]
    data = table(len(days), day=days, t=moments if as_dates else days)
    lengths = {"span": "2d", "gap": "1d"} if as_dates else {"span": 2, "gap": 1}
    result = split(data, time="t", **lengths)
    found = [set(rows_in(result, name)["day"]) for name in ("train", "dev", "test", "left-out")]
    assert found == [set(range(1, 7)), {8, 9}, {11, 12}, {7, 10}]
    assert result.left_out == np.isin(days, (7, 10)).sum()


def test_sessions_in_time_lose_no_rows():
    rows = np.arange(2000)
    assert split(table(2000, g=rows // 30, t=rows), group="g", time="t").left_out == 0


def test_a_number_is_stratified_by_quantile():
    result = split(table(100, label=np.arange(1, 101)))
    assert np.bincount((rows_in(result, "dev")["label"] - 1) // 10).tolist() == [2] * 10


@pytest.mark.parametrize("seed", range(10))
def test_a_rare_label_among_several_reaches_every_split(seed):
    rng = np.random.default_rng(seed)
    labels = {f"label_{n}": rng.permutation(20) < n for n in (3, 4, 10)}
    result = split(table(20).drop("label").with_columns(**labels), label="label_*", seed=seed)
    assert [rows_in(result, name)["label_3"].sum() for name in result.rows] == [1, 1, 1]


def test_cells_are_written_as_they_were_given():
    lines = ["zip,price,label", *(f"0{n}07,{n}.50,{'Yes' if n else ''}" for n in range(10))]
    Path("in.csv").write_text("\n".join(lines))
    split("in.csv", out="out.csv")
    assert [line.rpartition(",")[0] for line in Path("out.csv").read_text().splitlines()] == lines
    with pytest.raises(InputError):
        split("in.csv", out="in.csv")


def test_a_table_without_a_label_is_split_and_shown():
    result = split(table(50).drop("label"))
    assert "30 train, 10 dev and 10 test" in repr(result)
    assert result.to_dict()["rows"] == {"train": 30, "dev": 10, "test": 10}


def test_folds_cover_all_rows_or_all_but_test():
    assert split(table(100), folds=5).folds == [20] * 5
    sized = split(table(100), folds=4, sizes="60/20/20").table
    assert sized["fold"].is_null().equals(sized["split"] == "test")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sizes": "60/20/30"}, "add up to 110"),
        ({"sizes": "most"}, "cannot be read"),
        ({"sizes": "rest/40/40"}, "to train on"),
        ({"sizes": "70/30", "detect": "1%"}, "Give one of them"),
        ({"detect": 0}, "no number of rows"),
        ({"gap": "1d"}, "--time"),
        ({"time": "t", "gap": "1d"}, "a bare number"),
        ({"time": "t", "span": 40}, "Shorten --span"),
        ({"folds": 1}, "2 folds or more"),
        ({"folds": 5, "group": "g"}, "has 2"),
        ({"folds": 5, "time": "g"}, "as many different times"),
        ({"keep": {"id": [1], "split": ["dev"]}}, "--id"),
        ({"keep": {"t": [777], "split": ["dev"]}, "id": "t"}, "same data"),
        ({"keep": {"t": [7, 7], "split": ["dev", "test"]}, "id": "t"}, "two splits"),
        ({"label": "lable"}, "Did you mean"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        split(table(50, t=np.arange(50), g=np.arange(50) % 2), **options)


@pytest.fixture
def grouped():
    rng = np.random.default_rng(0)
    return rng.random((3000, 3)), rng.choice(3, 3000, p=[0.7, 0.2, 0.1]), rng.integers(0, 300, 3000)


def test_folds_are_as_even_as_scikit_learns(grouped):
    _, y, groups = grouped

    def unevenness(splitter):
        held = [rows for _, rows in splitter.split(*grouped)]
        assert sum(len(set(groups[rows])) for rows in held) == len(set(groups))
        return np.ptp([np.bincount(y[rows]) for rows in held], axis=0).max()

    assert unevenness(Folds(5)) <= unevenness(StratifiedGroupKFold(5))


def test_folds_serve_as_cv(grouped):
    X, y, groups = grouped
    plain = cross_val_score(LogisticRegression(), sparse.csr_array(X), y, groups=groups, cv=Folds())
    with sklearn.config_context(enable_metadata_routing=True):
        routed = cross_val_score(LogisticRegression(), X, y, params={"groups": groups}, cv=Folds())
    assert len(plain) == 5
    assert plain == pytest.approx(routed)


def test_folds_in_time_train_on_the_past():
    times = np.random.default_rng(0).permutation(120)
    pairs = list(Folds(3, time="t").split(table(120, t=times).to_pandas()))
    assert [(times[a].max(), times[b].min(), len(b)) for a, b in pairs] == [
        (29, 30, 30),
        (59, 60, 30),
        (89, 90, 30),
    ]

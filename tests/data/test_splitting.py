import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orthogon import split
from orthogon.data.load import load
from orthogon.data.splitting import folds, hold_out, make_splits, nested_order
from orthogon.data.splitting.copies import find_copies
from orthogon.data.splitting.sizes import apportion
from orthogon.errors import InputError


@st.composite
def tables(draw):
    """A table with copied rows, and any mix of groups, times and target rows."""
    n = draw(st.integers(2, 300))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    originals = np.where(rng.random(n) < 0.1, rng.integers(0, n, n), np.arange(n))
    is_number = draw(st.booleans())
    table = pl.DataFrame(
        {
            "id": np.arange(n),
            "x": rng.random(n),
            "z": rng.random(n),
            "g": rng.zipf(1.2, n) % draw(st.integers(1, 90)),
            "t": rng.integers(0, draw(st.integers(1, 60)), n),
            "source": np.where(np.arange(n) % draw(st.integers(1, 5)), "web", "phone"),
            "label": rng.normal(size=n) if is_number else rng.zipf(2, n) % 7,
        }
    )
    table = table.with_columns(pl.col("x", "z", "t").gather(originals))
    roles = {"group": "g", "time": "t", "target": "source=phone"}
    chosen = {role: name for role, name in roles.items() if draw(st.booleans())}
    task = "regression" if is_number else "classification"
    return table, {**chosen, "ignore": ["g", "t", "source"], "task": task}


def sides_of(codes, sides):
    return max((len(set(sides[codes == code])) for code in set(codes)), default=1)


@settings(max_examples=150)
@given(tables(), st.integers(0, 9))
def test_every_guarantee_holds_for_any_mix_of_roles(case, seed):
    table, options = case
    try:
        data = make_splits(load(table, **options), seed)
    except InputError as error:
        assert "too few" in str(error)
        assert options.keys() & {"group", "time", "target"} or table["x"].n_unique() == 1
        return
    used = data.splits >= 0
    train, dev, test = data.rows("train", "train-dev"), data.rows("dev"), data.rows("test")
    assert len(train) and len(dev)
    assert used.all() or "no split" in data.notes[-1]
    if not options.keys() & {"time", "target"}:
        assert used.all()
    if "group" in options:
        assert sides_of(data.groups[used], data.splits[used]) == 1
    elif len(table) > 50:
        assert sides_of(table["x"].to_numpy()[used], data.splits[used]) == 1
    if "time" in options:
        times = table["t"].to_numpy()
        assert times[train].max() < times[dev].min()
        assert times[dev].max() < times[test].min(initial=99)
    if "target" in options and not data.is_target.all():
        assert data.is_target[data.rows("dev", "test")].all()
        assert not data.is_target[data.rows("train-dev")].any()
    shuffled = table.sample(fraction=1, shuffle=True, seed=seed)
    again = make_splits(load(shuffled, **options), seed)
    assert (again.splits == data.splits[shuffled["id"].to_numpy()]).all()


@settings(max_examples=100)
@given(tables(), st.sampled_from([None, 3]))
def test_growing_data_moves_no_old_row_and_parts_no_group(case, k):
    table, options = case
    try:
        old = split(table[: len(table) // 2 + 1], folds=k, **options).table
    except InputError:
        return
    new = split(table, folds=k, keep=old, seed=1, **options).table
    assert new[: len(old)].equals(old)
    used = new.filter(pl.col("split") != "left-out")
    if "group" in options:
        assert sides_of(used["g"].to_numpy(), used["split"].to_numpy()) == 1
    if "target" in options:
        assert "web" not in used.filter(pl.col("split").is_in(["dev", "test"]))["source"]


@settings(max_examples=60)
@given(tables(), st.integers(2, 6))
def test_folds_hold_outs_and_orders_use_each_row_once(case, k):
    data = load(case[0], **case[1])
    rows = np.arange(len(data))[::2]
    for parts in folds(data, rows, k, 0), hold_out(data, rows, 0.25, 0):
        assert sorted(np.concatenate(parts)) == list(rows)
        if data.groups is not None and len(set(data.groups[rows])) > 1:
            sides = np.repeat(np.arange(len(parts)), list(map(len, parts)))
            assert sides_of(data.groups[np.concatenate(parts)], sides) == 1
    order = nested_order(data, rows, 0)
    assert sorted(order) == list(rows)
    if data.groups is not None:
        assert np.count_nonzero(np.diff(data.groups[order])) == len(set(data.groups[rows])) - 1


@given(st.integers(0, 500), st.lists(st.integers(1, 99), min_size=1, max_size=5))
def test_apportioned_counts_add_up_and_are_within_one(total, shares):
    counts = apportion(total, np.array(shares))
    assert counts.sum() == total
    assert np.abs(counts - total * np.array(shares) / sum(shares)).max() < 1


def noise(n, **columns):
    return {"x": np.random.default_rng(0).random(n), **columns}


def test_other_seeds_give_other_splits():
    data = load(noise(400, label=np.arange(400) % 2, g=np.arange(400) // 10), group="g")
    assert len({make_splits(data, seed).splits.tobytes() for seed in range(8)}) == 8


def test_large_groups_are_as_likely_in_dev_as_small_ones():
    sizes = np.random.default_rng(0).integers(1, 20, 300)
    groups = np.repeat(np.arange(300), sizes)
    data = load(noise(len(groups), label=np.arange(len(groups)) % 2, g=groups), group="g")
    means = [sizes[groups[make_splits(data, seed).rows("dev")]].mean() for seed in range(10)]
    assert np.mean(means) == pytest.approx(sizes[groups].mean(), rel=0.05)


def test_one_huge_group_goes_to_train_and_the_sizes_still_hold():
    groups = np.maximum(np.arange(2000) // 4, 250)
    data = make_splits(load(noise(2000, label=np.arange(2000) % 2, g=groups), group="g"))
    assert np.bincount(data.splits).tolist() == [1200, 0, 400, 400]


def test_every_prefix_of_the_order_is_stratified():
    data = load(noise(1000, label=np.repeat([0, 1, 2], [800, 190, 10])))
    order = nested_order(data, np.arange(1000), 0)
    seen = np.cumsum(np.eye(3)[data.truth[order]], axis=0)
    assert np.abs(seen - np.outer(np.arange(1, 1001), [0.8, 0.19, 0.01])).max() < 4
    assert seen[2].all()


def test_hold_out_takes_the_latest_rows():
    times = np.random.default_rng(0).permutation(100)
    data = load(noise(100, label=np.arange(100) % 2, t=times), time="t")
    assert sorted(times[hold_out(data, np.arange(100), 0.2)[1]]) == list(range(80, 100))


def test_a_table_with_few_possible_rows_has_no_copies():
    cells = np.random.default_rng(0).choice(["yes", "no"], (4, 500))
    data = load(dict(zip(["a", "b", "c", "label"], cells, strict=True)))
    assert (find_copies(data, np.arange(500)).first == np.arange(500)).all()


def test_one_common_row_is_spread_while_true_copies_stay_together():
    x = np.random.default_rng(0).random((900, 3))
    x[:300], x[300:400] = 0, x[400:500]
    splits = make_splits(load(x, np.arange(900) % 2)).splits
    assert set(splits[:300]) == {0, 2, 3}
    assert (splits[300:400] == splits[400:500]).all()


def test_a_phrase_that_every_group_uses_does_not_chain_them_all():
    x = np.random.default_rng(0).random(2000)
    x[::100] = 0.5
    table = {"x": x, "g": np.arange(2000) // 100, "label": np.arange(2000) % 2}
    assert len(make_splits(load(table, group="g")).rows("dev")) == 400


def test_a_table_without_inputs_is_folded():
    data = load({"label": [0, 1] * 3})
    assert [len(part) for part in folds(data, np.arange(6), 3)] == [2, 2, 2]

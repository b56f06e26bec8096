import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import orthogon
from orthogon.analysis.mismatch import explain_mismatch
from orthogon.data.load import load
from orthogon.stats.metrics import get_metric


def world(rng, n, *, hard=0.2, bias=-1.0):
    """Labels follow a and b, and are noisy at night, which the model does not know."""
    a, b, spare = rng.normal(size=(3, n))
    night = rng.random(n) < hard
    label = (rng.random(n) < 1 / (1 + np.exp(-3 * (a + b + bias)))) ^ (
        night & (rng.random(n) < 0.4)
    )
    rows = {"a": a, "b": b, "spare": spare, "c": rng.normal(size=n), "night": night}
    return pl.DataFrame(rows | {"label": label.astype(int)})


def stacked(source, target, bias=-1.0):
    frame = pl.concat(
        [source.with_columns(split=pl.lit("train-dev")), target.with_columns(split=pl.lit("dev"))]
    )
    chance = 1 / (1 + (-3 * (pl.col("a") + pl.col("b") + bias)).exp())
    return frame.with_columns(prob_1=chance, prob_0=1 - chance)


def explained(frame, metric="error"):
    dataset = load(frame, needs_label=False)
    sides = dataset.rows("train-dev"), dataset.rows("dev")
    return explain_mismatch(dataset, *sides, get_metric(metric))


def largest(found):
    known = {name: part.value for name, part in vars(found.parts).items() if part}
    return max(known, key=known.get)


def flipped(rows, where):
    return rows.with_columns(label=pl.when(where).then(1 - pl.col("label")).otherwise("label"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_more_hard_rows_are_changed_inputs(rng):
    found = explained(stacked(world(rng, 3000), world(rng, 3000, hard=0.8)))
    assert largest(found) == "inputs"
    assert [(cause.column, cause.where) for cause in found.columns] == [("night", ["true"])]
    assert found.parts.relation.low < 0 < found.parts.relation.high
    assert max(found.columns[0].target) == pytest.approx(0.8, abs=0.03)


def test_class_shares_are_not_blamed_on_the_inputs_that_move_with_them(rng):
    target = world(rng, 9000)
    target = target.filter((pl.col("label") == 1) | (rng.random(9000) < 0.1))
    found = explained(stacked(world(rng, 3000), target))
    assert found.parts.class_prior.value == pytest.approx(found.gap.value, abs=0.02)
    assert found.gap.low > 0.05
    assert found.columns == found.drifted == []


def test_labels_that_change_in_a_region_name_its_column(rng):
    target = flipped(world(rng, 3000), (pl.col("c") > 0.3) & (rng.random(3000) < 0.5))
    found = explained(stacked(world(rng, 3000), target.with_columns(pl.col("spare") + 50)))
    assert largest(found) == "relation"
    assert (found.columns[0].column, found.columns[0].through) == ("c", "relation")
    assert [shift.column for shift in found.drifted] == ["spare"]


def test_noisy_labels_that_swell_a_rare_class_are_no_change_of_prior(rng):
    source, target = (world(rng, 4000, hard=0, bias=-2.5) for _ in range(2))
    found = explained(stacked(source, flipped(target, pl.Series(rng.random(4000) < 0.15)), -2.5))
    assert found.parts.relation.value > 0.8 * found.gap.value


def test_a_column_in_a_new_unit_is_a_changed_input(rng):
    found = explained(stacked(world(rng, 2000), world(rng, 2000).with_columns(pl.col("b") + 2)))
    assert largest(found) == "inputs"
    assert [(cause.column, cause.through) for cause in found.columns] == [("b", "measurement")]


def test_it_abstains_where_the_sides_do_not_overlap(rng):
    target = world(rng, 1000).with_columns(pl.col("a") + 9)
    found = explained(stacked(world(rng, 1000), flipped(target, pl.Series(rng.random(1000) < 0.4))))
    assert found.gap.low > 0
    assert found.parts.inputs is found.parts.relation is None
    assert [skipped.check for skipped in found.skipped] == ["relation"]


def reviews(rng, n, split, *, new=0.0, flipped=0.0):
    """The last word gives the label. A `new` review has words that the model does not know."""
    label, is_new = rng.integers(0, 2, n), rng.random(n) < new
    words = rng.integers(0, 300, (n, 8)) + 150 * is_new[:, None]
    words = np.column_stack([words, np.where(is_new, rng.integers(1000, 5000, n), 900 + label)])
    letters = str.maketrans("0123456789", "aeioubdgkt")
    text = [" ".join(f"{word:04}" for word in own).translate(letters) for own in words]
    said = np.where(is_new, rng.integers(0, 2, n), label ^ (rng.random(n) < 0.1))
    label = label ^ (rng.random(n) < flipped)
    return pl.DataFrame({"text": text, "label": label, "prediction": said, "split": split})


@pytest.mark.parametrize("seed", range(4))
def test_new_words_never_pass_for_changed_labels(seed):
    rng = np.random.default_rng(seed)
    source = reviews(rng, 1500, "train-dev", new=0.1)
    found = explained(pl.concat([source, reviews(rng, 1500, "dev", new=0.7)]))
    assert found.parts.relation is None or found.parts.relation.low <= 0 < found.parts.inputs.low
    assert found.columns[0].column == "text"
    found = explained(pl.concat([source, reviews(rng, 1500, "dev", new=0.1, flipped=0.25)]))
    assert largest(found) == "relation"


def test_intervals_cover_and_harmless_drift_is_seldom_blamed():
    covered, blamed = np.zeros(3), 0
    huge = [
        stacked(
            world(np.random.default_rng(1), 200_000, hard=h), world(np.random.default_rng(1), 0)
        )
        for h in (0.2, 0.5)
    ]
    errors = [((rows["prob_1"] > 0.5) != rows["label"].cast(bool)).mean() for rows in huge]
    for seed in range(60):
        rng = np.random.default_rng(seed)
        source, same = world(rng, 1500), world(rng, 1500).with_columns(pl.col("spare") + 1)
        blamed += bool(explained(stacked(source, same)).columns)
        found = explained(stacked(source, world(rng, 1500, hard=0.5)))
        truths = (found.gap, errors[1] - errors[0]), (found.parts.relation, 0)
        covered += [*(e.low <= truth <= e.high for e, truth in truths), largest(found) == "inputs"]
    assert blamed <= 3
    assert (covered >= 54).all()


def test_a_tiny_drift_in_a_million_rows_is_no_finding(rng):
    n = 1_000_000
    x = np.concatenate([rng.normal(size=n), rng.normal(0.01, size=n)])
    rows = {"x": x, "prediction": x > 0, "label": x + rng.normal(size=2 * n) > 0}
    split = pl.Series(["train-dev", "dev"]).gather(np.arange(2 * n) // n)
    report = orthogon.diagnose(rows | {"split": split}, budget=0)
    found = report.mismatch
    assert found.columns == found.drifted == report.findings == []
    assert "data-mismatch" not in report.verdict
    assert sum(part.value for part in vars(found.parts).values()) == pytest.approx(found.gap.value)


def test_fifty_unchanged_columns_are_no_finding(rng):
    extra = pl.DataFrame(rng.normal(size=(4000, 50)))
    report = orthogon.diagnose(stacked(world(rng, 2000), world(rng, 2000)).hstack(extra), budget=0)
    assert report.mismatch.columns == report.mismatch.drifted == report.findings == []


@given(
    st.integers(0, 1000),
    st.sampled_from(["error", "accuracy", "f1", "roc-auc", "log-loss"]),
    st.integers(150, 600),
)
def test_parts_add_up_to_the_gap_in_any_metric(seed, metric, n):
    rng = np.random.default_rng(seed)
    found = explained(stacked(world(rng, n), world(rng, n, hard=0.6)), metric)
    assert sum(part.value for part in vars(found.parts).values()) == pytest.approx(found.gap.value)


def test_a_class_that_the_source_lacks_is_a_change_of_prior():
    rows = {"label": ["a", "b"] * 150 + ["c"] * 100, "prediction": ["a", "b"] * 200}
    found = orthogon.mismatch(rows | {"split": ["train-dev"] * 200 + ["dev"] * 200})
    assert found.parts.class_prior.value == pytest.approx(0.5)
    assert found.parts.relation is None


def test_an_unlabelled_target_gets_a_forecast(rng):
    frame = stacked(world(rng, 4000), world(rng, 4000, hard=0.7))
    blank = frame.with_columns(label=pl.when(pl.col("split") != "dev").then("label"))
    found = orthogon.mismatch(blank)
    assert found.gap is None
    assert found.expected_gap.value == pytest.approx(explained(frame).gap.value, abs=0.03)
    assert found.columns[0].column == "night"
    assert blank[found.nearest]["night"].all()
    assert "unlabelled" in repr(found)


@pytest.mark.parametrize("is_labelled", [True, False])
def test_without_predictions_a_model_is_trained_on_the_source(rng, is_labelled):
    target = world(rng, 3000, hard=0.8).with_columns(site=pl.lit("new"))
    target = target if is_labelled else target.with_columns(label=pl.lit(None, pl.Int64))
    frame = pl.concat([world(rng, 6000).with_columns(site=pl.lit("old")), target])
    found = orthogon.mismatch(frame, target="site=new", model="linear", budget=600, jobs=1)
    assert found.columns[0].column == "night"
    assert json.loads(found.to_json())["parts"].keys() == {"class_prior", "inputs", "relation"}
    found.save("page.html")


def test_test_rows_are_not_read(rng):
    frame = stacked(world(rng, 500), world(rng, 500, hard=0.8))
    extra = frame.with_columns(split=pl.lit("test"), label=1 - pl.col("label"))
    with_test = orthogon.mismatch(pl.concat([frame, extra]), positive=1)
    assert with_test.to_dict() == orthogon.mismatch(frame, positive=1).to_dict()


def test_bad_input_is_refused_with_its_fix(rng):
    frame = stacked(world(rng, 50), world(rng, 50))
    with pytest.raises(orthogon.InputError, match="--target"):
        orthogon.mismatch(frame.drop("split"))
    with pytest.raises(orthogon.InputError, match="no train-dev rows"):
        orthogon.mismatch(frame.with_columns(pl.col("split").replace("train-dev", "train")))
    with pytest.raises(orthogon.InputError, match="10 rows"):
        orthogon.mismatch(frame.head(55))

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import orthogon
from orthogon import InputError
from orthogon.cli.main import main

ROWS = np.arange(1000)


def model(wrong, **more):
    label = np.arange(len(wrong)) % 2
    columns = {"id": np.arange(len(wrong)), "label": label, "prediction": label ^ wrong}
    return pl.DataFrame(columns | more)


def test_limits_on_facts_decide_who_qualifies(capsys):
    model(ROWS < 50).write_csv("quick.csv")
    model(ROWS < 20).write_parquet("slow.parquet")
    Path("facts.csv").write_text("model,latency_ms\nquick,900\nslow,1200\n")
    files = ["slow.parquet", "quick.csv"]
    assert orthogon.compare(*files).winner == "slow"
    result = orthogon.compare(files, require="latency_ms<1000", facts="facts.csv")
    assert [(m.name, m.qualifies) for m in result.ranking] == [("quick", True), ("slow", False)]
    assert (result.winner, result.failed) == ("quick", False)
    assert main(["compare", *files, "--require", "latency_ms<10", "--facts", "facts.csv"]) == 1
    assert "quick comes nearest" in capsys.readouterr().out


def test_a_win_on_error_that_loses_the_costly_rows():
    weight = np.where(ROWS < 20, 10, 1)
    models = {
        "A": model((ROWS >= 5) & (ROWS < 35), w=weight),
        "B": model(ROWS >= 950, w=weight),
    }
    assert orthogon.compare(models).winner == "A"
    result = orthogon.compare(models, weight="w")
    assert result.winner == "B"
    assert [m.score.value for m in result.ranking] == pytest.approx([50 / 1180, 165 / 1180])
    assert [(f.code, f.details["model"]) for f in result.findings] == [("change-metric", "A")]


def test_a_win_on_error_that_costs_more():
    models = {"A": model((ROWS < 60) & (ROWS % 2 == 1)), "B": model((ROWS < 120) & (ROWS % 2 == 0))}
    result = orthogon.compare(models, metric="error", cost="fn=10")
    assert result.winner == "A"
    assert "The metric needs changing" in result.findings[0].message
    by_cost = orthogon.compare(models, cost="fn=10")
    assert (by_cost.winner, by_cost.findings) == ("B", [])


@pytest.mark.parametrize(
    ("wins", "losses", "p", "verdict"), [(10, 0, 0.002, "clear"), (55, 45, 0.368, "cannot-tell")]
)
def test_a_lead_of_ten_rows_in_any_row_order(wins, losses, p, verdict):
    second = model(1000 - losses <= ROWS).sample(fraction=1, shuffle=True, seed=0)
    second = second.with_columns(pl.col("id", "label", "prediction").cast(pl.String))
    result = orthogon.compare({"A": model(wins > ROWS), "B": second})
    assert (result.winner, result.verdict) == ("B", verdict)
    assert result.ranking[1].p == pytest.approx(p, abs=5e-4)
    assert result.rows_to_settle == (pytest.approx(7850, rel=0.05) if losses else None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("id") + 1, "1 only in model-1, such as '0'; 1 only in model-2, such as '1000'"),
        (pl.col("label") * (pl.col("id") != 7), "id 7 is 1 against 0"),
        (pl.col("id") // 2, "on several rows"),
        (pl.when(pl.col("id") != 3).then("prediction"), "no prediction, the first being row 4"),
    ],
)
def test_tables_that_do_not_match_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        orthogon.compare(model(ROWS < 9), model(ROWS < 5).with_columns(change))


def sure_to(random, label, skill=1.5, shift=0.0):
    odds = random.normal(size=len(label)) + skill * (label - 0.5) + shift
    return pl.DataFrame({"label": label, "prob_1": 1 / (1 + np.exp(-odds))})


def test_each_model_is_taken_at_its_own_best_threshold_under_the_limits():
    random, label = np.random.default_rng(0), np.arange(3000) % 2
    models = {"shy": sure_to(random, label, 2.5, -2), "plain": sure_to(random, label, 1.8)}
    models["hard"] = pl.DataFrame({"label": label, "prediction": label * (np.arange(3000) < 600)})
    goal = {"metric": "recall", "require": "precision>=0.8"}
    assert orthogon.compare(models, threshold="given", **goal).winner == "plain"
    result = orthogon.compare(models, **goal)
    assert (result.winner, result.verdict) == ("shy", "clear")
    for found in result.ranking[:2]:
        alone = orthogon.score(models[found.name], threshold="best", **goal)
        assert (found.threshold, found.score) == (
            alone.threshold.value,
            alone.metrics["all"]["recall"],
        )
    assert (result.ranking[2].threshold, result.ranking[2].score.value) == (None, 0.2)
    assert f"threshold of {result.ranking[0].threshold}" in repr(result)
    assert orthogon.compare(models, metric="f1", require="f1>0.1").ranking[0].threshold is None
    assert orthogon.compare(models, threshold="30%").ranking[0].threshold == 0.3
    with pytest.raises(InputError, match="needs probabilities"):
        orthogon.compare(models["hard"], models["hard"], threshold="best")


def test_a_lucky_threshold_does_not_make_one_of_two_equal_models_a_clear_winner():
    random, label = np.random.default_rng(0), np.arange(400) % 2
    goal = {"metric": "recall", "require": "precision>=0.85"}
    pairs = ([sure_to(random, label) for _ in "ab"] for _ in range(60))
    assert sum(orthogon.compare(pair, **goal).verdict == "clear" for pair in pairs) <= 7


def test_a_function_of_ones_own_is_as_unsure_of_a_threshold_as_the_built_in_metric():
    def recall(truth, said):
        return said[truth == 1].mean()

    random, label = np.random.default_rng(0), np.arange(600) % 2
    goal, ratios = {"require": "precision>=0.85", "threshold": "best"}, []
    for _ in range(4):
        pair = [sure_to(random, label) for _ in "ab"]
        own, built_in = (orthogon.compare(pair, metric=m, **goal) for m in (recall, "recall"))
        ratios.append(
            own.ranking[1].behind.standard_error / built_in.ranking[1].behind.standard_error
        )
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("last", [{}, {"id": 19_998}, {"id": -1}, {"label": 0}])
def test_large_tables_are_paired_in_any_order_and_checked_in_every_row(order, last, monkeypatch):
    rows = np.arange(20_000)
    first, second = model(rows % 10 == 3), model(rows % 11 == 3)
    expected = orthogon.compare(first, second).ranking[1].behind
    monkeypatch.setenv("ORTHOGON_CELLS_IN_MEMORY", "50000")
    for name, value in last.items():
        second[-1, name] = value
    if last:
        with pytest.raises(InputError, match="do not hold the same rows"):
            orthogon.compare(first.lazy(), second[::order].lazy())
    else:
        found = orthogon.compare(first.lazy(), second[::order].lazy()).ranking[1].behind
        assert vars(found) == pytest.approx(vars(expected))


def test_rows_without_ids_must_be_in_one_order():
    first = model(ROWS < 9).drop("id")
    assert "order given" in repr(orthogon.compare(first, first))
    with pytest.raises(InputError, match="--id"):
        orthogon.compare(first, first.reverse())
    with pytest.raises(InputError, match="two or more"):
        orthogon.compare(first)
    with pytest.raises(InputError, match="cannot use --dev"):
        orthogon.compare(first, first, dev=first)


def test_a_class_that_one_model_alone_predicts():
    label = ["b", "c"] * 10
    odd = {"label": label, "prediction": ["a", *label[1:]]}
    result = orthogon.compare({"odd": odd, "right": {"label": label, "prediction": label}})
    assert [(m.name, m.score.value) for m in result.ranking] == [("right", 0), ("odd", 0.05)]


def test_files_with_one_stem_are_named_by_folder():
    for folder, wrong in [("old", 50), ("new", 5)]:
        Path(folder).mkdir()
        model(wrong > ROWS).write_csv(f"{folder}/dev.csv")
    assert orthogon.compare("old/dev.csv", "new/dev.csv").winner == "new/dev.csv"


def test_only_dev_decides():
    split = np.where(ROWS < 500, "dev", "test")
    models = {"A": model(ROWS >= 600, split=split), "B": model(ROWS < 20, split=split)}
    result = orthogon.compare(models)
    assert (result.winner, result.judged_on, result.ranking[0].score.n) == ("A", "dev", 500)


def test_selection_luck_is_removed():
    wrong = np.random.default_rng(0).random((20, 500)) < 0.1
    result = orthogon.compare([model(each) for each in wrong])
    assert result.verdict == "cannot-tell"
    assert result.ranking[0].score.value < 0.085 < result.corrected.value < 0.115


def test_the_slice_where_the_winner_is_worse():
    random = np.random.default_rng(0)
    device = random.choice(["web", "app", "tv"], 4000, p=[0.5, 0.4, 0.1])
    new = model(random.random(4000) < np.where(device == "tv", 0.4, 0.05))
    old = model(random.random(4000) < 0.15, device=device)
    result = orthogon.compare({"new": new, "old": old})
    [found] = result.slices
    assert (result.winner, found.rows) == ("new", np.count_nonzero(device == "tv"))
    assert found.error.low < 0.25 < found.error.high
    assert found.text in repr(result)


def test_the_class_on_which_the_winner_is_worse():
    models = {"A": model((ROWS < 80) & (ROWS % 2 == 1)), "B": model((ROWS < 300) & (ROWS % 2 == 0))}
    [found] = orthogon.compare(models).slices
    assert (found.conditions[0].column, found.rows) == ("label", 500)
    assert found.error.low < 0.08 < found.error.high


def test_several_labels_are_joined_by_id():
    def two(wrong):
        return model(wrong, other=ROWS % 3 == 0, prediction_other=ROWS % 3 == 0).rename(
            {"prediction": "prediction_label"}
        )

    result = orthogon.compare(two(ROWS < 40), two(ROWS < 10).reverse(), label=["label", "other"])
    assert [m.score.value for m in result.ranking] == pytest.approx([0.005, 0.02])
    assert result.verdict == "clear"


def test_a_glob_names_the_models_and_a_fact_may_be_spelt_loosely():
    model(ROWS < 50).write_csv("run-a.csv")
    model(ROWS < 20).write_csv("run-b.csv")
    assert orthogon.compare("run-*.csv").winner == "run-b"
    facts = pl.DataFrame({"model": ["run-a", "run-b"], "Latency Ms": [1, 9], "Error": [1, 1]})
    result = orthogon.compare("run-*.csv", facts=facts, require=["latency_ms<5", "error<0.1"])
    assert result.winner == "run-a"


def test_the_facts_of_one_version_are_not_taken_for_another():
    models = {"net-1": model(ROWS < 50), "net-1.5": model(ROWS < 20)}
    facts = {"net-1": {"size": 1}, "net-1.5.csv": {"size": 9}}
    assert orthogon.compare(models, facts=facts, require="size<5").winner == "net-1"
    with pytest.raises(InputError, match="0 rows for the model 'net-1'"):
        orthogon.compare(models, facts={"net-1.5": {"size": 9}}, require="size<5")


def test_ids_pair_whether_stored_as_whole_numbers_or_not():
    second = model(ROWS < 20).cast({"id": pl.Float64}).reverse()
    assert orthogon.compare(model(ROWS < 50), second).ranking[1].behind.value == pytest.approx(0.03)


def test_a_fault_names_the_model_and_its_cause():
    whole = model(ROWS < 50)
    with pytest.raises(InputError, match=r"Model 'b'.* no column 'label'"):
        orthogon.compare({"a": whole, "b": whole.drop("label")})
    parted = model(ROWS < 50, split=np.where(ROWS < 300, "dev", "train"))
    with pytest.raises(InputError, match="a has a split column, so 300"):
        orthogon.compare({"a": parted, "b": whole})
    assert orthogon.compare({"a": parted, "b": model(ROWS[:300] < 5)}).winner == "b"


@pytest.mark.parametrize(("split", "caution"), [("test", "test decides"), ("train", "flatter")])
def test_choosing_without_dev_rows_is_cautioned(split, caution):
    models = [model(errors > ROWS, split=[split] * 1000) for errors in (20, 50)]
    assert caution in orthogon.compare(models).notes[-1]


@pytest.mark.parametrize("metric", ["error", "accuracy", "false-positives"])
@pytest.mark.parametrize(("live_errors", "codes"), [(20, []), (120, ["change-dev-set"])])
def test_a_winner_that_fails_on_live_rows_puts_dev_in_doubt(metric, live_errors, codes):
    split = np.where(ROWS < 600, "dev", "live")
    old = model(ROWS < 90, split=split)
    new = model((ROWS < 30) | (ROWS // (1000 - live_errors) > 0), split=split)
    result = orthogon.compare({"old": old, "new": new}, metric=metric)
    assert (result.winner, [each["code"] for each in result.to_dict()["findings"]]) == (
        "new",
        codes,
    )

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import orthogon
from orthogon.data.load import load_tasks
from orthogon.errors import InputError
from orthogon.learn.stages import Staged
from orthogon.learn.tasks import Label, apart
from orthogon.stats.metrics import get_metric
from orthogon.stats.outcomes import Outcomes, Predictions
from orthogon.strategy.problem import Design, Fold
from orthogon.strategy.studies import setting
from orthogon.strategy.studies.experiment import SEEDS
from orthogon.strategy.studies.ruling import pairwise_gains, trained_gain, winner_among


def study(kind, table, **options):
    return orthogon.study(kind, table, jobs=1, budget="1h", **options)


@pytest.fixture
def one_size(monkeypatch):
    monkeypatch.setattr(setting, "_MOST_SIZES", 1)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def table_of(x, n_train, **labels):
    split = ["train"] * n_train + ["dev"] * (len(x) - n_train)
    return pl.DataFrame({**{f"x{at}": one for at, one in enumerate(x.T)}, **labels, "split": split})


def hidden(values, share, n_train, rng):
    """The values with this share of those in train made unknown."""
    return pl.Series(values).scatter(np.flatnonzero(rng.random(n_train) < share), None)


def blanked(table, names, rows):
    return table.with_columns(table[name].clone().scatter(rows, None) for name in names)


def chain(n_train=300, noise=0.0, leak=0.0, seed=0):
    """x gives `a`, and `a` gives the label, save for a `leak` that goes around it."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_train + 400, 3))
    a = x[:, 0] + x[:, 1]
    label = a + leak * x[:, 2] > 0
    return table_of(x, n_train, a=a, label=label ^ (rng.random(len(x)) < noise))


def adds(rows):
    return rows["x0"] + rows["x1"]


def drops_one(rows):
    return rows["x0"]


def signs(rows):
    return rows["a"] > 0


def skews(rows):
    return rows["a"] > 1


def test_equal_arms_seldom_have_a_clear_winner():
    rng, truth, others = np.random.default_rng(0), np.arange(400) % 2, 0
    design = Design((Fold(np.arange(100_000), np.arange(400)),))
    for _ in range(400):
        said = {name: truth ^ (rng.random(400) < 0.2) for name in "abc"}
        outcomes = {name: [Outcomes(truth, Predictions(one), 2)] for name, one in said.items()}
        gains = pairwise_gains(outcomes, get_metric("error"), design, 0)
        others += winner_among("abc", gains)[0] != "a"
    assert 0 < others < 0.07 * 400


def test_the_luck_of_a_seed_is_not_called_a_win():
    """Each fit's error rate is drawn around its arm's, with far more noise than dev has."""
    rng, truth = np.random.default_rng(0), np.arange(2000) % 2
    design = Design((Fold(np.arange(2000), np.arange(2000)),))

    def fits(rate, luck, seeds):
        wrong = (rng.random(2000) < rate + rng.normal(0, luck) for _ in range(seeds))
        return [Outcomes(truth, Predictions(truth ^ one), 2) for one in wrong]

    def claims(before, after):
        pairs = ((fits(*before), fits(*after)) for _ in range(300))
        found = [trained_gain(get_metric("error"), *pair, design, 0) for pair in pairs]
        return np.mean([not one.low <= 0 <= one.high for one in found])

    net, steady = (0.35, 0.04, SEEDS), (0.35, 0, 1)
    assert claims((0.35, 0.04, 1), (0.35, 0.04, 1)) > 0.4
    assert max(claims(net, net), claims(steady, net)) < 0.05
    assert claims(net, (0.15, 0.04, SEEDS)) > 0.9


def test_a_gain_below_the_least_leaves_the_simpler_arm_the_winner(one_size):
    table = blanked(chain(600, noise=0.02), ["label"], range(12, 600))
    assert study("pipeline", table, via="a").winner == "stages"
    found = study("pipeline", table, via="a", min_gain="50%")
    assert (found.winner, found.within_noise, found.min_gain) == ("end-to-end", ["stages"], 0.5)


def test_costs_and_regions_set_the_metric(one_size):
    table = blanked(chain(noise=0.2), ["label"], range(0, 700, 9))
    table = table.with_columns(side=pl.Series(["left", "right"] * 350))
    plain, priced, worst = (
        study("pipeline", table, via="a", ignore="side", **options).arms[0].score.value
        for options in ({}, {"cost": ["true:false=5"]}, {"by": "side", "over": "worst"})
    )
    assert plain < worst < 2 * plain < priced


def test_stages_win_with_few_rows_and_end_to_end_with_many():
    rng, n = np.random.default_rng(0), 4000
    x = rng.normal(size=(n + 500, 40))
    a = x[:, 1:].sum(axis=1) / 6
    label = hidden(a + 0.4 * x[:, 0] + rng.normal(0, 0.4, len(x)), 0.93, n, rng)
    found = study("pipeline", table_of(x, n, a=a, label=label), via="a")
    assert (found.sizes[0].winner, found.winner, found.within_noise) == ("stages", "end-to-end", [])
    assert [(one.overtakes, one.overtaken) for one in found.crossings] == [("end-to-end", "stages")]
    assert found.rule.answer == "stages"
    assert found.blame.loses_information
    assert "overtakes" in repr(found)


@pytest.mark.parametrize(
    ("stages", "culprit"), [((drops_one, signs), "drops_one"), ((adds, skews), "skews")]
)
def test_the_broken_stage_is_blamed_and_noise_is_not(stages, culprit, one_size):
    blame = study("pipeline", chain(noise=0.15), via="a", stage=stages).blame
    assert blame.culprit == culprit
    assert min(abs(stage.cost.value) for stage in blame.stages) < 0.03
    assert not blame.loses_information


def test_good_stages_that_lose_information_are_not_blamed(one_size):
    found = study("pipeline", chain(leak=1.5), via="a", stage=[adds, signs])
    assert (found.winner, found.blame.culprit) == ("end-to-end", None)
    assert found.blame.information_lost.low > 0.1


def test_the_middle_of_three_stages_is_blamed(one_size):
    table = chain().with_columns(b=pl.col("a") * 2)
    stages = [adds, lambda rows: 2 * rows["a"] - 2, lambda rows: rows["b"] > 0]
    assert study("pipeline", table, via=["a", "b"], stage=stages).blame.culprit == "stage 2"


def test_a_learned_first_stage_that_lacks_an_input_is_blamed(one_size):
    assert study("pipeline", chain(noise=0.02), via="a", ignore="x1").blame.culprit == "first"


def test_the_last_stage_is_not_fooled_by_a_first_that_memorizes():
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=160)
    final, via = load_tasks(
        table_of(rng.normal(size=(160, 150)), 80, label=a, a=a), label=["label", "a"]
    )
    model = Staged([Label.of(via)]).fit(final.take(np.arange(80)), 0)
    assert model.predict(final.take(np.arange(80, 160))).probabilities.max(axis=1).mean() < 0.7


def test_rows_without_inputs_teach_the_last_stage(one_size):
    table = blanked(
        blanked(chain(600), ["x0", "x1", "x2"], range(300, 600)), ["label"], range(12, 300)
    )
    found = study("pipeline", table, via="a", out="won")
    assert (found.winner, found.within_noise) == ("stages", [])
    said = orthogon.predict("won", {"x0": [2.0, -2.0], "x1": [0.1, 0.1], "x2": [0.0, 0.0]})
    assert said.table["prediction"].to_list() == [True, False]


def test_test_rows_change_nothing(one_size):
    table = pl.concat([chain(), chain(seed=1).with_columns(split=pl.lit("test"))])
    flipped = table.with_columns(pl.col("label") ^ (pl.col("split") == "test"))
    first, second = (study("pipeline", one, via="a").to_json() for one in (table, flipped))
    assert first == second
    assert {"name", "score"} <= json.loads(first)["arms"][0].keys()


def test_small_data_is_judged_by_folds_and_a_tie_is_called_one(one_size):
    found = study("pipeline", chain(noise=0.1).drop("split").head(60), via="a")
    assert found.arms[0].score.n == 48
    assert repr(found).startswith("No clear winner")


def test_sharing_helps_a_task_with_few_labels_of_any_kind(one_size, torch):
    rng, n = np.random.default_rng(0), 500
    x = rng.normal(size=(n + 400, 12))
    core = np.abs(x[:, :4].sum(axis=1))
    rare = hidden(np.where(core > 1.3, "yes", "no"), 0.9, n, rng).fill_null("?")
    size = hidden(1000 * core, 0.3, n, rng).scatter(range(n, n + 100), None)
    table = table_of(x, n, rare=rare, size=size, band=np.digitize(core, [0.8, 2]))
    found = study("multitask", table, label=["rare", "size", "band"], out="won")
    assert (found.winner, found.metric) == ("shared", "relative-loss")
    assert [task.scores["shared"].n for task in found.tasks] == [400, 300, 400]
    assert (found.tasks[0].sharing, found.tasks[0].labels) == ("helps", (rare[:n] != "?").sum())
    said = orthogon.predict("won/size", table[n + 100 :]).table
    error = np.sqrt(((said["prediction"] - said["size"]) ** 2).mean())
    assert error == pytest.approx(found.tasks[1].scores["shared"].value, rel=1e-4)


def test_a_task_that_sharing_hurts_is_named(one_size, torch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(700, 10))
    noise = {f"label_{at}": rng.standard_t(3, size=700) for at in range(6)}
    table = table_of(x, 300, label_ring=np.abs(x[:, 0]) + np.abs(x[:, 1]), **noise)
    found = study("multitask", table, label="label_*")
    assert [task.name for task in found.tasks if task.sharing != "unclear"] == ["label_ring"]
    assert "Sharing hurts label_ring." in repr(found)


def test_rows_without_any_label_do_not_reach_the_shared_net(torch):
    from orthogon.learn.nets.multitask import SharedNet

    table = blanked(chain(40).head(60), ["a", "label"], range(40, 60))
    tasks = load_tasks(table, needs_label=False, label=["label", "a"])
    labels, rows = [Label.of(task) for task in tasks], tasks[0]
    fitted = (SharedNet(labels).fit(one, 0) for one in (rows, rows.take(np.arange(40))))
    with_blanks, without = (apart(model.predict(rows), labels) for model in fitted)
    assert np.array_equal(with_blanks[1].values, without[1].values)
    assert with_blanks[0].probabilities.shape == (60, 2)


def ridges(n, seed):
    x = np.random.default_rng(seed).normal(size=(n, 12))
    return table_of(x, min(n, 60), label=np.abs(x[:, :4].sum(axis=1)) > 1.3)


def test_a_related_source_is_recommended_and_a_shuffled_one_is_not(one_size, torch):
    target, source = ridges(460, 0), ridges(900, 1).drop("split")
    found = study("transfer", target, source=pl.concat([source, target.drop("split")[-30:]]))
    assert (found.transfer.recommended, found.transfer.source_rows) == (True, 810)
    assert "copying a dev row: 30 rows" in found.notes[0]
    assert not found.skipped
    shuffled = study("transfer", target, source=source.with_columns(pl.col("label").shuffle(0)))
    assert (shuffled.winner, shuffled.transfer.recommended) == ("scratch", False)


def test_rows_saved_is_read_between_sizes_and_never_beyond():
    from orthogon.stats.estimate import Estimate
    from orthogon.stats.scale import ERROR
    from orthogon.strategy.studies.ruling import Arm, Ruling, Size
    from orthogon.strategy.studies.transfer import rows_saved

    def size(rows, *errors):
        arms = zip(("scratch", "probe"), map(Estimate.exact, errors), strict=True)
        return Size(rows, "probe", [], [Arm(*arm, None) for arm in arms])

    sizes = [size(100, 0.5, 0.3), size(400, 0.2, 0.1)]
    ruling = Ruling(*vars(sizes[1]).values(), "error", 0, None, sizes, [], ERROR)
    assert rows_saved(ruling) == 200
    assert rows_saved(replace(ruling, sizes=[size(100, 0.5, 0.11), sizes[1]])) == 300


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("pipelin", {}, "Did you mean 'pipeline'"),
        ("transfer", {}, "--encoder NAME or --source"),
        ("transfer", {"via": "a"}, "--via is for study pipeline"),
        ("transfer", {"source": {"z": [1.5, 2.5], "label": [0, 1]}}, "that the source lacks"),
        ("multitask", {}, "needs several labels"),
        ("pipeline", {}, "--via"),
        ("pipeline", {"via": "label"}, "both the label and --via"),
        ("pipeline", {"via": "aa"}, "Did you mean 'a'"),
        ("pipeline", {"via": "a", "label": "lable"}, "Did you mean 'label'"),
        ("pipeline", {"via": "a", "rows": 3}, "at least 10"),
        ("pipeline", {"via": "a", "stage": [adds]}, "1 stages do not fit"),
        ("pipeline", {"via": "a", "stage": [signs, adds]}, "stage signs failed: KeyError"),
        ("pipeline", {"via": "a", "stage": [len, signs]}, "must return 'a' for each"),
        ("pipeline", {"via": "a", "budget": 0}, "Raise --budget"),
    ],
)
def test_bad_input_gets_one_clear_error(kind, options, message, torch):
    with pytest.raises(InputError, match=message):
        orthogon.study(kind, chain(), jobs=1, **options)

import numpy as np
import polars as pl
import pytest

import orthogon
from orthogon.api.human import human_floor
from orthogon.data.load import load
from orthogon.report.views.human import floor_section
from orthogon.stats.annotators.levels import against_gold, by_agreement
from orthogon.stats.annotators.votes import Votes, held_out_misses


def crowd(rates, n=2000, classes=3, seed=0):
    """The truth, and a column of labels for each error rate."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, classes, n)
    slips = (rng.random((n, len(rates))) < rates) * rng.integers(1, classes, (n, len(rates)))
    return truth, (truth[:, None] + slips) % classes


def wide(rates, **options):
    truth, said = crowd(rates, **options)
    people = {f"p{number}": column for number, column in enumerate(said.T)}
    return pl.DataFrame({"id": range(len(truth)), "label": truth, **people})


def votes_of(said):
    n, people = said.shape
    return Votes(np.repeat(np.arange(n), people), said.ravel(), np.tile(np.arange(people), n), n, 3)


@pytest.mark.parametrize(("side", "expected"), [(slice(2, 8), 0.502), (slice(0, 5), 3.261)])
def test_the_bayes_errors_of_ishida_et_al(shared, side, expected):
    counts = pl.read_parquet(shared / "annotators/cifar10h_counts.parquet").drop("id", "label")
    one = counts.columns[side]
    two = counts.select(votes_a=pl.sum_horizontal(one), votes_b=pl.sum_horizontal(pl.exclude(one)))
    assert round(orthogon.human(two).bayes.value * 100, 3) == expected


@pytest.mark.parametrize(
    ("name", "typical", "team"), [("dog", 30.4, 18.2), ("bluebird", 36.4, 24.1)]
)
def test_published_crowds_with_their_gold_and_without(shared, name, typical, team):
    file, gold = (shared / f"annotators/{name}_{part}.parquet" for part in ("annotations", "truth"))
    found, blind = orthogon.human(file, gold=gold), orthogon.human(file)
    assert [round(level.value * 100, 1) for level in (found.typical, found.team)] == [typical, team]
    assert found.bayes.value <= found.team.value
    assert blind.team.low < team / 100 < blind.team.high and "share" in repr(blind)


def test_published_votes_and_columns(shared):
    votes = orthogon.human(shared / "annotators/cifar10h_counts.parquet")
    assert [round(each.value * 100, 2) for each in (votes.typical, votes.team)] == [4.76, 0.79]
    assert votes.to_dict()["best"] is None and "best" in [each.check for each in votes.skipped]
    file = shared / "annotators/cifar10n_labels.parquet"
    for named, rates in [((), [17.23, 17.64, 18.12]), (["aggregate", "worst"], [9.01, 40.21])]:
        people = orthogon.human(file, annotator=named).annotators
        assert [round(each.error.value * 100, 2) for each in people] == rates


def test_long_wide_and_votes_say_the_same():
    table = wide([0.05, 0.2, 0.3], n=300)
    people = table.columns[2:]
    long = table.drop("label").unpivot(
        people, index="id", variable_name="Worker", value_name="label"
    )
    counts = {f"votes_{k}": pl.sum_horizontal(pl.col(people) == k) for k in (2, 0, 1)}
    found = [
        orthogon.human(table.with_columns(text=pl.format("item {}", "id"))),
        orthogon.human(long.reverse(), gold=table.select(pl.col("id", "label").cast(float))),
        orthogon.human(long.drop("Worker"), gold=table.select("id", "label")),
        orthogon.human(table.select("label", **counts)),
    ]
    levels = [(each.typical.value, each.team.value, each.disagreement.value) for each in found]
    assert levels[1:] == [pytest.approx(levels[0])] * 3
    assert found[0].best_annotator == found[1].best_annotator == "p0"


def test_a_name_in_two_cases_is_one_annotator_and_a_stray_label_is_named():
    table = {"id": np.arange(30) // 2, "annotator": ["Ann", "Bo"] * 14 + ["ann ", "BO"]}
    found = orthogon.human(table | {"label": ["cat"] * 14 + ["dog"] * 15 + ["dgo"]})
    assert sorted(each.name for each in found.annotators) == ["Ann", "Bo"]
    assert "'dgo'" in found.notes[0]


def test_a_class_under_another_name_in_the_gold_is_refused():
    said = ["cat", "dog", "fox"] * 10
    gold = [name.replace("fox", "foxes") for name in said]
    with pytest.raises(orthogon.InputError, match=r"calls 'foxes' what .* calls 'fox'"):
        orthogon.human({"ann": said, "bo": said, "label": gold})


def test_one_typo_does_not_become_the_class_of_the_hard_items():
    random = np.random.default_rng(0)
    truth, is_hard = random.integers(3, size=300), random.random(300) < 0.2
    slips = random.random((5, 300)) < np.where(is_hard, 0.9, 0.1)
    said = np.where(slips, random.integers(3, size=(5, 300)), truth).astype(str)
    clean = orthogon.human(dict(zip("abcde", said, strict=True))).typical.value
    said[0, 0] = "9"
    found = orthogon.human(dict(zip("abcde", said, strict=True))).typical.value
    assert found == pytest.approx(clean, abs=0.005)


def test_without_gold_planted_rates_are_recovered():
    rates = [0.03, 0.1, 0.2, 0.3, 0.4]
    truth, said = crowd(rates, n=4000)
    found, known = by_agreement(votes_of(said)), against_gold(votes_of(said), truth)
    assert [each.value for each in found.each.values()] == pytest.approx(rates, abs=0.015)
    assert found.chosen == 0 and found.team.value == pytest.approx(known.team.value, abs=0.005)


def test_the_best_of_equals_is_not_flattered_and_intervals_cover():
    found = []
    for seed in range(150):
        truth, said = crowd([0.2] * 20, n=100, seed=seed)
        levels = against_gold(votes_of(said), truth)
        covers = [each.low < 0.2 < each.high for each in (levels.best, levels.typical)]
        found.append([min(each.value for each in levels.each.values()), levels.best.value, *covers])
    luckiest, best, *coverage = np.mean(found, axis=0)
    assert luckiest < 0.14 and best == pytest.approx(0.2, abs=0.012) and min(coverage) >= 0.92


def test_held_out_misses_agree_with_leaving_out_each_vote_in_turn():
    counts = np.random.default_rng(0).integers(0, 4, (200, 4))
    for row in counts[counts.sum(axis=1) > 1]:
        misses = []
        for vote in np.repeat(np.arange(4), row):
            rest = row - (np.arange(4) == vote)
            misses.append(1 - (rest[vote] == rest.max()) / (rest == rest.max()).sum())
        assert held_out_misses(row[None])[0] == pytest.approx(np.mean(misses))


def test_labels_made_from_the_annotations_do_not_give_a_floor_of_zero():
    table = wide([0.2] * 3, classes=2)
    voted = table.with_columns(label=(pl.sum_horizontal("p0", "p1", "p2") > 1).cast(int))
    found = orthogon.human(voted)
    assert not found.against_gold and found.team.value == pytest.approx(0.104, abs=0.02)
    copied = orthogon.human(table.with_columns(label="p0"))
    assert copied.floor.value > 0.2 and "'p0'" in copied.notes[0]
    expert = orthogon.human(wide([0, 0.2, 0.2, 0.2, 0.2], n=500))
    assert expert.floor.value == 0 and not expert.notes


def test_the_floor_is_measured_on_source_and_target_apart():
    easy, hard = wide([0.02], n=1500), wide([0.15], n=1500, seed=1)
    rows = pl.concat(
        [easy.with_columns(place=pl.lit("web")), hard.with_columns(place=pl.lit("car"))]
    )
    rows = rows.with_columns(id=pl.int_range(3000))
    long = rows.select(photo="id", annotator=pl.lit("p0"), label="p0")
    dataset = load(rows.drop("p0").rename({"id": "photo"}), id="photo", target="place=car")
    floor = human_floor(long, dataset=dataset)
    assert floor.source.low < 0.02 < floor.source.high < floor.target.low < 0.15 < floor.target.high
    assert "Target" in floor_section(floor).blocks[-2].header


@pytest.mark.parametrize(
    ("table", "gold", "message"),
    [
        ({"id": [1, 2], "size": [0.5, 0.7]}, None, "holds no annotations"),
        ({"votes_a": [0.5], "votes_b": [0.5]}, None, "row 1 .*not their share"),
        ({"id": [1, 2], "annotator": ["a", "b"], "label": [0, 1]}, None, "--gold"),
        ({"id": [1, 1], "annotator": ["a", "b"], "answer": [0, 1]}, None, "--label"),
        ({"id": [1, None], "annotator": ["a", "b"], "label": [0, 1]}, None, "row 2"),
        (wide([0.1] * 3), {"id": [-5], "label": [1]}, "labels no id"),
        (wide([0.1] * 3), {"id": [1, 2], "label": ["cat", "dog"]}, "Name the classes alike"),
        (wide([0.1] * 3), {"id": [1, 1], "label": [0, 1]}, "another true label"),
        (wide([0.1] * 3), wide([0.1], seed=1), "hardly more than chance"),
    ],
)
def test_bad_input_is_one_clear_error(table, gold, message):
    with pytest.raises(orthogon.InputError, match=message):
        orthogon.human(table, gold=gold)


@pytest.mark.parametrize("seed", range(25))
def test_any_small_ragged_table_gives_ordered_intervals_or_a_clear_error(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 12))
    names = ("id", "annotator", "label")
    table = {name: rng.integers(0, rng.integers(1, 4), n) for name in names}
    gold = {"id": [0, 1], "label": [0, 1]} if seed % 2 else None
    try:
        found = orthogon.human(table, gold=gold)
    except orthogon.InputError as error:
        assert str(error).endswith(".")
        return
    for level in filter(None, [found.typical, found.best, found.team, found.bayes, found.floor]):
        assert 0 <= level.low <= level.value <= level.high <= 1
    assert "Human level is" in repr(found)


@pytest.mark.parametrize("skipped", [0.05, 0.3, 0.6])
def test_na_where_someone_gave_no_label_reads_as_a_blank(skipped):
    said = np.array(["cat", "dog", "fox"], dtype=object)[crowd([0.1] * 4, n=300)[1]]
    is_skipped = np.random.default_rng(1).random(said.shape) < skipped
    found, blank = (
        orthogon.human({f"p{at}": list(one) for at, one in enumerate(table.T)})
        for table in (np.where(is_skipped, "NA", said), np.where(is_skipped, None, said))
    )
    assert (found.typical, found.labels) == (blank.typical, blank.labels)
    assert "'NA' is read as no label" in " ".join(found.notes)


def test_a_class_called_na_survives_among_annotations():
    said = np.array(["EU", "NA", "SA"])[crowd([0.2] * 3, n=100)[1]]
    assert orthogon.human({f"p{at}": one for at, one in enumerate(said.T)}).labels == 300

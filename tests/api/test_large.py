"""A source that stays in its engine gives the figures that it gives in memory."""

import os
import re
import shutil
import sys

import duckdb
import numpy as np
import polars as pl
import pytest

import orthogon
from orthogon.api.loading import load_any
from orthogon.errors import InputError

N = 24_000
SPELLINGS = ["Yes", "yes "], ["No", " no"]


@pytest.fixture(autouse=True)
def _little_memory(monkeypatch):
    monkeypatch.setenv("ORTHOGON_CELLS_IN_MEMORY", "100000")


def log(seed=0, skill=2.0):
    own, shared = np.random.default_rng(seed), np.random.default_rng(99)
    label, age = shared.random(N) < 0.3, shared.integers(18, 80, N)
    device = shared.choice(["phone", "laptop", "tablet"], N)
    signal = np.where((device == "phone") & (age > 50), 0.0, skill) * (label - 0.5)
    return pl.DataFrame(
        {
            "id": np.arange(N) * 7,
            "age": age,
            "device": device,
            "heft": shared.choice([0.5, 1.0, 4.0], N),
            "shop": shared.integers(0, 60, N),
            "split": shared.choice(
                ["train", "train-dev", "val", "test"], N, p=[0.2, 0.2, 0.5, 0.1]
            ),
            "label": np.where(label, "yes", "no"),
            "prob_yes": 1 / (1 + np.exp(-2 * signal - own.normal(size=N))),
        }
    )


@pytest.fixture(scope="module")
def spark():
    sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("needs Java")
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    os.environ |= {"SPARK_LOCAL_HOSTNAME": "127.0.0.1", "SPARK_SCALA_VERSION": "2.13"}
    os.environ.setdefault("SPARK_HOME", os.path.dirname(sys.modules["pyspark"].__file__))  # noqa: PTH120
    settings = {"ui.enabled": "false", "sql.shuffle.partitions": "2", "log.level": "ERROR"}
    settings |= {"driver.host": "127.0.0.1", "driver.bindAddress": "127.0.0.1"}
    # Short queries: planning them twice and optimizing their code costs more than it saves.
    settings |= {"sql.adaptive.enabled": "false", "sql.codegen.wholeStage": "false"}
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings |= {"driver.extraJavaOptions": quick, "executor.extraJavaOptions": quick}
    builder = sql.SparkSession.builder.master("local-cluster[2,1,1024]")
    session = builder.config(map={f"spark.{k}": v for k, v in settings.items()}).getOrCreate()
    yield session
    session.stop()


def held(frame, engine="parquet", name="log"):
    frame.write_parquet(path := os.path.abspath(f"{name}.parquet"))  # noqa: PTH100
    return duckdb.read_parquet(path) if engine == "duckdb" else path


def assert_alike(found, expected, within=1e-6):
    assert found.n == expected.n
    assert found.value == pytest.approx(expected.value, abs=within if within > 1e-6 else 1e-11)
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high), abs=within)


def assert_same_scores(source, frame, **options):
    found, expected = (orthogon.score(each, **options) for each in (source, frame))
    assert "read into memory" in found.notes[0]
    for key in ("metrics", "regions"):
        assert getattr(found, key).keys() == getattr(expected, key).keys()
        for part, scores in getattr(expected, key).items():
            for name, estimate in scores.items():
                is_binned = name in (
                    "roc-auc",
                    "average-precision",
                    "log-loss",
                    "r2",
                    "mse",
                    "rmse",
                )
                again = getattr(found, key)[part][name]
                assert_alike(again, estimate, 1e-4 if is_binned else 2e-6)
                if name not in ("roc-auc", "average-precision"):
                    assert again.value == pytest.approx(estimate.value, rel=1e-10)
    assert [x.status for x in found.limits] == [x.status for x in expected.limits]
    return found, expected


@pytest.mark.parametrize("engine", ["parquet", "duckdb"])
@pytest.mark.parametrize(
    "options",
    [{}, {"weight": "heft"}, {"group": "shop"}, {"by": "device"}, {"threshold": 0.3}],
    ids=str,
)
def test_scores_are_those_of_all_rows(engine, options):
    metrics = ["error", "f1", "balanced-accuracy", "log-loss", "brier", "roc-auc"]
    frame = log()
    assert_same_scores(held(frame, engine), frame, metric=metrics, require="recall>=0.8", **options)


@pytest.mark.parametrize("engine", ["parquet", "duckdb"])
def test_amounts_and_many_classes(engine):
    chance = np.random.default_rng(1)
    truth = 1e6 + chance.lognormal(size=N)
    said = truth + chance.normal(size=N)
    amounts = pl.DataFrame({"label": truth, "prediction": said}).with_columns(a=1, b=2, c=3)
    assert_same_scores(held(amounts, engine), amounts, metric=["mae", "rmse", "r2"])
    chances = chance.dirichlet(np.ones(4), N)
    classes = pl.DataFrame({f"prob_{k}": chances[:, k] for k in range(4)})
    classes = classes.with_columns(label=chance.integers(0, 4, N))
    assert_same_scores(held(classes, engine), classes, metric=["f1", "top-2-accuracy", "brier"])


@pytest.mark.parametrize("metric", ["roc-auc", "average-precision"])
def test_a_ranking_metric_is_within_its_stated_bound(metric):
    found, expected = assert_same_scores(held(frame := log()), frame, metric=metric)
    bound = float(re.search(r"at most (\S+)\.$", found.notes[-1])[1])
    assert abs(found.metrics["dev"][metric].value - expected.metrics["dev"][metric].value) <= bound
    assert bound < 0.01


def changed(frame, column, value, row=17_001):
    return frame.with_columns(frame[column].clone().scatter(row, value))


def test_what_the_sample_missed_is_still_read():
    frame = log().with_columns(prediction=pl.lit("no")).drop("prob_yes")
    frame = changed(changed(frame, "label", "maybe"), "label", None, 5)
    found, _ = assert_same_scores(held(frame), frame, metric="balanced-accuracy")
    assert "Without a label: 1 of 24,000 rows." in found.notes


@pytest.mark.parametrize(("column", "value"), [("split", "tets"), ("prob_yes", 70), ("heft", -1)])
def test_one_faulty_row_is_named(column, value):
    with pytest.raises(InputError, match="row 17,002 of column"):
        orthogon.score(held(changed(log(), column, value)), weight="heft")


def test_several_labels_each_get_a_ladder_of_all_rows():
    frame = log().with_columns(cat=pl.col("label"), prediction_cat=pl.col("prob_yes") > 0.5)
    frame = frame.drop("label", "prob_yes").rename({"age": "years"})
    frame = changed(frame.with_columns(prediction_years=40 + 3 * pl.col("heft")), "years", None)
    found, expected = (
        orthogon.diagnose(each, label=["cat", "years"], budget=0) for each in (held(frame), frame)
    )
    for label in ("cat", "years"):
        assert "read into memory" in " ".join(found[label].notes)
        assert_alike(found[label].ladder.dev, expected[label].ladder.dev, 1e-3)


def test_a_repeated_id_is_a_group_at_any_size():
    frame = log().drop("split").with_columns(id=pl.col("id") % 997)
    found, _ = assert_same_scores(held(frame), frame)
    assert "are a group" in " ".join(found.notes)


def test_the_area_under_many_curves_says_that_it_is_from_the_sample():
    chances = np.random.default_rng(0).dirichlet(np.ones(4), N)
    frame = pl.DataFrame(chances, [f"prob_{k}" for k in range(4)])
    found = orthogon.score(held(frame.with_columns(label=np.arange(N) % 4)), metric="roc-auc")
    assert "is from the sample" in found.notes[-1]


def test_a_metric_of_the_users_says_that_it_is_from_the_sample():
    found = orthogon.score(held(log()), metric=lambda truth, said: np.mean(truth == said))
    assert "is from the sample" in found.notes[-1]


def test_a_file_for_each_split():
    frame = log().drop("split")
    frame.tail(500).write_csv("dev.csv")
    found = orthogon.score(train=held(frame), dev="dev.csv").metrics
    expected = orthogon.score(train=frame, dev="dev.csv").metrics
    for split in ("train", "dev"):
        assert_alike(found[split]["error"], expected[split]["error"])


@pytest.mark.parametrize("engine", ["parquet", "duckdb"])
@pytest.mark.parametrize("metric", ["error", "log-loss", "roc-auc"])
def test_models_are_paired_on_all_rows(engine, metric):
    frames = {"old": log(), "new": log(1, 2.05).reverse()}
    sources = {name: held(frame, engine, name) for name, frame in frames.items()}
    found, expected = (
        orthogon.compare(x, metric=metric, require="f1>0.1", threshold=0.4)
        for x in (sources, frames)
    )
    assert (found.winner, found.verdict) == (expected.winner, expected.verdict)
    assert_alike(found.ranking[1].behind, expected.ranking[1].behind, 5e-5)
    assert_alike(found.corrected, expected.corrected, 1e-4)
    assert found.ranking[1].p == pytest.approx(expected.ranking[1].p, rel=0.05)


def test_tables_that_differ_in_one_row_are_not_compared():
    frame = log().drop("split")
    with pytest.raises(InputError, match="same rows"):
        orthogon.compare(held(frame, name="a"), held(changed(frame, "id", -1), name="b"))


def test_a_table_that_lacks_rows_is_refused_by_its_true_size():
    frame = log().drop("split")
    with pytest.raises(InputError, match="24,000 in a, 23,000 in b"):
        orthogon.compare(held(frame, name="a"), held(frame[1000:], name="b"))


@pytest.mark.parametrize("engine", ["parquet", "duckdb"])
def test_nan_is_missing_though_a_file_s_statistics_hide_it(engine):
    def with_nan(name, every):
        return pl.when(pl.col("id") % every > 0).then(name).otherwise(float("nan")).alias(name)

    frame = log().with_columns(with_nan("heft", 3), with_nan("age", 11))
    amounts = frame.select("id", "shop", "heft", label="age", prediction=pl.col("prob_yes") * 90)
    assert_same_scores(held(amounts, engine), amounts, metric="mse", by="heft", task="regression")
    with pytest.raises(InputError, match="A weight is a number"):
        orthogon.score(held(changed(log(), "heft", float("nan")), engine), weight="heft")


@pytest.mark.parametrize("engine", ["parquet", "duckdb"])
def test_a_region_is_one_however_it_is_spaced(engine):
    ways = np.random.default_rng(0).choice(["west", "west ", "east", "N/A", "?"], N)
    frame = log().with_columns(device=ways)
    found, _ = assert_same_scores(held(frame, engine), frame, by="device")
    assert set(found.regions) == {"(missing)", "east", "west"}


def assert_same_diagnosis(source, frame):
    found, expected = (orthogon.diagnose(each, budget=0, human="1%") for each in (source, frame))
    assert (found.verdict, found.data.rows) == (expected.verdict, expected.data.rows)
    for rung in ("train", "train_dev", "dev", "test"):
        assert_alike(getattr(found.ladder, rung), getattr(expected.ladder, rung))
    assert_alike(found.mismatch.gap, expected.mismatch.gap)
    worst = found.slices[0]
    age = int(re.search(r"age > (\d+)", worst.text)[1])
    inside = frame.filter(pl.col("age") > age, device="phone", split="val")
    assert worst.rows == len(inside)
    assert worst.observed == pytest.approx(
        ((inside["prob_yes"] >= 0.5) != (inside["label"] == "yes")).mean()
    )


@pytest.mark.parametrize("engine", ["parquet", "duckdb"])
def test_the_ladder_the_gap_and_the_slices_cover_all_rows(engine):
    source = held(frame := log(), engine)
    assert_same_diagnosis(source, frame)
    assert orthogon.slices(source).error.n == len(frame.filter(split="val"))
    assert_alike(orthogon.mismatch(source).gap, orthogon.mismatch(frame).gap)


@pytest.mark.parametrize("options", [{"target": "device=phone"}, {"by": "device"}], ids=str)
def test_the_gap_of_a_diagnosis_is_between_the_same_sides(options):
    found, expected = (orthogon.diagnose(x, budget=0, **options) for x in (held(log()), log()))
    assert_alike(found.mismatch.gap, expected.mismatch.gap, 2e-6)


def test_an_unlabelled_target_leaves_the_source_counted():
    frame = log().drop("split").with_columns(pl.when(pl.col("device") != "phone").then("label"))
    found, expected = (orthogon.mismatch(x, target="device=phone") for x in (held(frame), frame))
    assert found.gap is None
    assert_alike(found.source, expected.source)


@pytest.mark.parametrize("engine", ["parquet", "duckdb"])
@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_a_period_is_measured_on_all_rows(engine, zone):
    frame = log().with_columns((pl.col("age") * 10**12).cast(pl.Datetime("us", zone)))
    found, expected = (orthogon.slices(x).slices[0] for x in (held(frame, engine), frame))
    assert (found.rows, found.observed) == (expected.rows, pytest.approx(expected.observed))


@pytest.mark.parametrize("engine", ["parquet", "duckdb"])
def test_a_group_is_one_however_it_is_spaced(engine):
    spelt = pl.format("{}{}", "shop", pl.lit(pl.Series(["", " "] * (N // 2))))
    frame = log().with_columns(shop=pl.when(pl.col("shop") > 5).then(spelt).otherwise(pl.lit("")))
    scores = (orthogon.score(x, group="shop").metrics for x in (held(frame, engine), frame))
    assert_alike(*(each["dev"]["error"] for each in scores), 1e-5)


def test_a_query_grows_no_faster_than_the_classes():
    def length(classes):
        chances = np.random.default_rng(0).dirichlet(np.ones(classes), 8_000)
        frame = pl.DataFrame(chances, [f"prob_{k}" for k in range(classes)])
        census = load_any(held(frame.with_columns(label=np.arange(8_000) % classes)), None, {})[1]
        return len(census.coded(census.parts[0]).to_native().explain(optimized=False))

    assert length(60) < 2.3 * length(30)


def named_rows():
    return log().drop("split").with_columns(user=pl.format("é-user-{}", pl.col("id") % 3001))


@pytest.mark.parametrize("key", [{"id": "id"}, {"group": "user"}], ids=str)
def test_a_hash_splits_alike_on_every_engine_and_as_the_table_grows(key):
    frame, options = named_rows(), {"hash": True, "sizes": "60/20/20", **key}
    expected = orthogon.split(frame, **options).table
    assert (expected["split"] == "dev").mean() == pytest.approx(0.2, abs=0.025)
    assert expected.n_unique([*key.values(), "split"]) == expected.n_unique([*key.values()])
    assert orthogon.split(frame.head(9), **options).table.equals(expected.head(9))
    assert not orthogon.split(frame, seed=1, **options).table.equals(expected)
    for engine in ("parquet", "duckdb"):
        orthogon.split(held(frame, engine), out="out.parquet", **options)
        assert pl.read_parquet("out.parquet").sort("id").equals(expected)


def test_hashed_splits_vary_as_fair_coins_do():
    frame = pl.DataFrame({"id": np.arange(100_000, 120_000)})
    tosses = np.array(
        [orthogon.split(frame, hash=True, sizes="50/50", seed=s).codes - 1.0 for s in range(30)]
    )
    for signs in (tosses, tosses[:, 1:] * tosses[:, :-1], tosses[1:, :-1] * tosses[:-1, 1:]):
        z = signs.sum(axis=1) / np.sqrt(signs.shape[1])
        assert abs(z.mean()) < 0.6
        assert 0.6 < z.std() < 1.4


def test_two_spark_executors_give_the_results_of_one_process(spark):
    def read(frame, name):
        return spark.read.parquet(held(frame, name=name)).repartition(2, "id").cache()

    frame, other = named_rows().with_columns(log()["split"]), log(1, 2.2)
    source = read(frame, "a")
    assert_same_scores(source, frame, metric=["f1", "log-loss", "roc-auc"])
    assert spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() == 3  # And the driver.
    assert_same_diagnosis(source.drop("user"), frame.drop("user"))
    stamped = frame.with_columns(at=pl.from_epoch(pl.col("id")).dt.replace_time_zone("UTC"))
    timed = orthogon.score(read(stamped, "c"), time="at").metrics["dev"]["error"]
    assert_alike(timed, orthogon.score(stamped, time="at").metrics["dev"]["error"], within=0.005)
    found = orthogon.compare({"a": source, "b": read(other, "b")})
    assert_alike(found.ranking[1].behind, orthogon.compare(frame, other).ranking[1].behind)
    dealt, expected = (orthogon.split(x, hash=True, group="user").table for x in (source, frame))
    assert pl.from_arrow(dealt.toArrow()).sort("id")["split"].equals(expected["split"])


@pytest.mark.parametrize("engine", ["parquet", "duckdb"])
def test_wrong_labels_are_found_outside_the_sample_too(engine):
    frame = log(skill=5.0).filter(pl.col("device") != "phone").drop("split")
    is_flipped = pl.col("id") % 20 == 0
    other = pl.col("label").replace({"yes": "no", "no": "yes"})
    frame = frame.with_columns(label=pl.when(is_flipped).then(other).otherwise("label"))
    found = orthogon.labels(held(frame, engine))
    flagged, flipped = {each.id for each in found.suspects}, set(frame.filter(is_flipped)["id"])
    assert found.judged == len(frame)
    assert len(flagged & flipped) > 0.9 * len(flagged | flipped)
    assert all(each.label != each.suggested for each in found.suspects)


def test_many_groups_are_pooled_without_narrowing_the_interval():
    chance, user = np.random.default_rng(2), np.arange(N) // 4
    is_wrong = chance.random(N) < chance.beta(0.3, 1.2, N // 4)[user]
    frame = pl.DataFrame({"user": user, "label": user % 2, "prediction": (user + is_wrong) % 2})
    found, expected, ungrouped = (
        orthogon.score(source, group=group).metrics["all"]["error"]
        for source, group in ((held(frame, "duckdb"), "user"), (frame, "user"), (frame, None))
    )
    assert found.value == pytest.approx(expected.value)
    assert found.standard_error == pytest.approx(expected.standard_error, rel=0.04)
    assert found.standard_error > 1.3 * ungrouped.standard_error
    assert found.standard_error != expected.standard_error


def dirty_log():
    """Wrong labels in several spellings, gaps in every kind of column, and a bad month."""
    chance, frame = np.random.default_rng(3), log(skill=4.0)
    day = pl.Series(chance.integers(19_000, 19_360, N)).cast(pl.Date)
    is_wrong = chance.random(N) < np.where(day.to_physical() > 19_330, 0.4, 0.05)
    is_yes = (frame["label"] == "yes").to_numpy() ^ is_wrong
    spelt = np.where(is_yes, *(chance.choice(s, N, p=[0.8, 0.2]) for s in SPELLINGS))
    frame = frame.with_columns(label=spelt, day=day)
    blanked = (
        pl.when(pl.Series(chance.random(N) > 0.02)).then(c) for c in ("label", "age", "prob_yes")
    )
    return frame.with_columns(*blanked, pl.col("device").replace("tablet", "N/A"))


def assert_same_errors(source, frame, **options):
    found, expected = (
        orthogon.diagnose(each, budget=0, human="1%", **options) for each in (source, frame)
    )
    assert (found.verdict, found.data.rows) == (expected.verdict, expected.data.rows)
    assert_alike(found.ladder.dev, expected.ladder.dev, 1e-4)
    assert len(found.slices) == 2 and not any("cannot test" in note for note in found.notes)
    # The sample is too small to show the few phones whose age was blanked.
    planted = [each for each in expected.slices if each.ceiling.value > 0.005]
    for ours, theirs in zip(found.slices, planted, strict=True):
        assert {c.column for c in ours.conditions} == {c.column for c in theirs.conditions}
        assert ours.ceiling.value == pytest.approx(theirs.ceiling.value, rel=0.15)
    for ours, theirs in zip(found.confusions, expected.confusions, strict=True):
        assert (ours.label, ours.rows) == (theirs.label, theirs.rows)
        assert (ours.rate, ours.share) == pytest.approx((theirs.rate, theirs.share))
    ours, theirs = ({(s.id, s.suggested) for s in each.suspects} for each in (found, expected))
    assert len(ours & theirs) > 0.85 * len(ours | theirs)


@pytest.mark.parametrize(
    ("engine", "options"),
    [("duckdb", {}), ("parquet", {"weight": "heft", "group": "shop"})],
    ids=str,
)
def test_a_dirty_log_has_the_same_verdict_slices_and_suspects(engine, options):
    assert_same_errors(held(frame := dirty_log(), engine), frame, **options)


def reviewed(frame):
    """Correct the labels of 80 of the model's dev mistakes, and return the error before that."""
    is_wrong = (pl.col("prob_yes") >= 0.5) != pl.col("label").str.contains("es")
    wrong = frame.with_row_index().filter(is_wrong, split="val").head(80)
    sheet = {"id": wrong["id" if "id" in frame else "index"]}
    sheet["corrected"] = np.where(wrong["prob_yes"] >= 0.5, "yes", "no")
    before = orthogon.score(frame).metrics["dev"]["error"]
    orthogon.review(frame, import_=sheet)
    return before


def test_spark_reads_a_dirty_log_and_its_corrections_alike(spark):
    frame = dirty_log()
    source = spark.read.parquet(held(frame)).cache()
    reviewed(frame)
    assert_same_errors(source, frame, weight="heft", group="shop")


@pytest.mark.parametrize(("engine", "has_id"), [("parquet", False), ("duckdb", True)])
def test_corrections_from_review_reach_all_rows(engine, has_id):
    frame = log().with_columns(size=np.random.default_rng(0).random(N))
    frame = frame if has_id else frame.drop("id")
    before = reviewed(frame)
    source = held(frame.reverse(), engine)
    found, _ = assert_same_scores(source, frame, metric=["error", "log-loss"])
    assert found.metrics["dev"]["error"].value == pytest.approx(before.value - 80 / before.n)
    assert "Applied 80 label corrections" in " ".join(found.notes)
    assert_alike(orthogon.diagnose(source, budget=0).ladder.dev, found.metrics["dev"]["error"])
    other = orthogon.score(held(log().drop("age", "id"), engine, "other"))
    assert_alike(other.metrics["dev"]["error"], before)
    assert "are not applied" in " ".join(other.notes)

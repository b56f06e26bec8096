from pathlib import Path

import numpy as np
import polars as pl
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter

import orthogon
from orthogon.data.load import load
from orthogon.data.media.audio import Sound
from orthogon.learn.builtin import Builtin
from orthogon.learn.synthesis.sounds import SoundChange
from orthogon.learn.synthesis.span import Span
from orthogon.learn.synthesis.tables import TableChange
from orthogon.stats.metrics import get_metric
from orthogon.strategy.designs import held_out
from orthogon.strategy.problem import Problem
from orthogon.strategy.remedies.synthesis import options


def tones(folder, n, hiss=0.0, seed=0):
    """Quarter-second sweeps with an RMS of 0.2, rising or falling."""
    rng, time = np.random.default_rng(seed), np.arange(2000) / 8000
    for k in range(n):
        wave = np.sin(2 * np.pi * (rng.uniform(400, 900) + 3000 * time) * time) * 0.2 * 2**0.5
        (place := Path(folder, ["up", "down"][k % 2])).mkdir(parents=True, exist_ok=True)
        mix = wave[:: 1 - 2 * (k % 2)] + rng.normal(0, hiss, 2000)
        soundfile.write(place / f"{k}.wav", mix, 8000)


def recordings(folder, n, seconds=1):
    Path(folder).mkdir(parents=True)
    for k in range(n):
        noise = np.random.default_rng(k).normal(0, 0.01 * (k + 1), 16_000 * seconds)
        noise[: len(noise) // 2] = 0
        soundfile.write(f"{folder}/{k}.wav", noise, 16_000)


def shapes(folder, n, size=6, blur=0, seed=0):
    rng = np.random.default_rng(seed)
    for k in range(n):
        image, (x, y) = Image.new("L", (24, 24)), 12 + rng.normal(0, 0.5, 2)
        draw = getattr(ImageDraw.Draw(image), kind := ["ellipse", "rectangle"][k % 2])
        draw((x - size, y - size, x + size, y + size), outline=220, width=size // 3)
        Path(folder, kind).mkdir(parents=True, exist_ok=True)
        image.filter(ImageFilter.GaussianBlur(blur)).save(f"{folder}/{kind}/{k}.png")


def table(n, seed=0):
    a, b = np.random.default_rng(seed).normal(size=(2, n))
    return pl.DataFrame({"a": a, "b": b, "kind": ["x", "y"] * (n // 2), "label": a + b > 0})


def middle(span):
    return np.mean([float(end) for end in span.split(":")])


def proposed(dataset, differ=True):
    problem = Problem(dataset, get_metric("error"), Builtin("linear"), held_out(dataset, 0), differ)
    return {option.action: option for option in options(problem)}


def test_noise_is_added_at_the_ratio_asked_for_even_from_half_silent_recordings():
    tones("speech", 40)
    recordings("noise", 3)
    made = orthogon.synthesize("speech", noise="noise", snr=10, out="made")
    for name, source, gain in pl.read_csv("made/manifest.csv")["path", "source", "gain"].rows():
        added = soundfile.read(f"made/{name}")[0] / 10 ** (gain / 20) - soundfile.read(source)[0]
        assert np.sqrt((added**2).mean()) == pytest.approx(0.0632, rel=0.01)
    assert made.noise_reuse == pytest.approx(10 / 3)
    assert made.findings == []
    assert load("made").classes == ("down", "up")


@given(st.floats(0.01, 1), st.floats(-20, 30), st.integers(1, 500))
def test_a_mix_never_clips_and_keeps_its_ratio(peak, snr, length):
    clean = Sound(np.full(length, peak), 8000)
    mix, drawn = SoundChange(snr=Span(snr, snr)).apply(clean, np.random.default_rng(length))
    added = Sound(mix.samples / 10 ** (drawn["gain"] / 20) - clean.samples, 8000)
    assert abs(mix.samples).max() < 1
    assert 20 * np.log10(clean.rms / added.rms) == pytest.approx(snr, abs=0.01)


def test_one_clip_of_noise_is_flagged_with_its_reuse():
    tones("speech", 200)
    recordings("noise", 1)
    made = orthogon.synthesize("speech", noise="noise")
    assert made.noise_reuse == pytest.approx(50)
    assert made.findings[0].code == "noise-reuse"
    assert made.noise_check.unheard.n == 50
    assert "50 times" in repr(made)


def test_only_train_is_changed_and_some_noise_is_kept_for_the_other_splits():
    for split, n in {"train": 40, "dev": 4, "test": 4}.items():
        tones(f"speech/{split}", n)
    recordings("noise", 6)
    made = orthogon.synthesize("speech", noise="noise", out="made")
    manifest = pl.read_csv("made/manifest.csv")
    assert made.rows == len(manifest) == 40
    assert manifest["source"].str.contains("/train/").all()
    assert made.held_out_noise and set(made.held_out_noise).isdisjoint(manifest["noise"])


def test_a_seed_repeats_the_files_and_copies_differ():
    shapes("pics", 4)

    def files(seed):
        orthogon.synthesize("pics", out="made", jitter=0.1, quality="20:60", copies=2, seed=seed)
        return [file.read_bytes() for file in sorted(Path("made").glob("*/*"))]

    assert files(1) == files(1) != files(2)
    assert len(set(files(1))) == 8


def test_like_recovers_a_zoom_and_a_blur():
    shapes("pics", 24)
    shapes("near", 24, size=9, blur=1, seed=1)
    settings = orthogon.synthesize("pics", like="near").settings
    assert middle(settings["scale"]) == pytest.approx(1.5, abs=0.15)
    assert "blur" in settings


def test_like_recovers_a_noise_ratio():
    tones("speech", 16)
    tones("car", 16, hiss=0.0632)
    assert middle(orthogon.synthesize("speech", like="car").settings["snr"]) == pytest.approx(
        10, abs=6
    )


def test_like_fits_a_table_to_dev_and_never_to_test():
    rng = np.random.default_rng(5)
    dev = table(2000, 1).with_columns(
        pl.col("a") + rng.normal(size=2000),
        kind=pl.when(pl.Series(rng.random(2000) < 0.7)).then("kind"),
    )
    test = table(2000, 2).with_columns(pl.col("b") * 9)
    made = orthogon.synthesize(train=table(2000), dev=dev, test=test, like="dev", out="made")
    assert {name: float(value) for name, value in made.settings.items()} == pytest.approx(
        {"jitter a": 1, "missing kind": 0.3}, rel=0.15
    )
    rows = pl.read_csv("made/train.csv")
    assert rows["b"].equals(table(2000)["b"]) and rows["label"].equals(table(2000)["label"])
    with pytest.raises(orthogon.InputError, match="outside test"):
        orthogon.synthesize(train=table(2000), dev=dev, test=test, like=test)


@pytest.mark.parametrize("container", ["pandas", "polars", "array"])
def test_a_users_own_container_is_changed_too(container):
    frame = table(50)
    given = {"pandas": frame.to_pandas(), "polars": frame, "array": frame["a", "b"].to_numpy()}
    rows = load(given[container], frame["label"].to_numpy() if container == "array" else None)
    changed = TableChange.everywhere(rows, missing=Span(1, 1)).apply(rows, np.random.default_rng(0))
    first = (lambda x: x[:, 0]) if container == "array" else (lambda x: x["a"].to_numpy())
    assert np.isnan(first(changed.native)).all()
    assert not np.isnan(first(rows.native)).any()


def test_a_label_cannot_lead_out_of_the_folder():
    shapes("pics", 4)
    paths = [str(path) for path in sorted(Path("pics").glob("*/*"))]
    orthogon.synthesize({"path": paths, "label": ["../up", "..", "../up", ".."]}, out="deep/made")
    assert (
        len(list(Path("deep/made").glob("*/*.png"))) == len(list(Path("deep").rglob("*.png"))) == 4
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"out": "pics"}, "overwrite the input"),
        ({"out": "pics/more"}, "inside the input"),
        ({"snr": 5}, "does not apply to image"),
        ({"blur": "3:1"}, "LOW:HIGH"),
        ({"blur": "nan"}, "LOW:HIGH"),
        ({"like": "dev"}, "no dev rows"),
        ({"like": {"a": [1.5, 2.5]}}, "none of the inputs"),
        ({"noise": "pics"}, "no audio"),
    ],
)
def test_bad_options_are_refused(options, words):
    shapes("pics", 4)
    with pytest.raises(orthogon.InputError, match=words):
        orthogon.synthesize("pics", **options)


def test_the_remedies_propose_nothing_where_they_cannot_help():
    moved = table(500, 1).with_columns(pl.col("a") + 2)
    assert proposed(load(None, train=table(500), dev=moved)) == {}
    tones("speech/train", 8, hiss=0.01)
    tones("speech/dev", 8, hiss=0.01, seed=1)
    assert proposed(load("speech")).keys() == {"augment"}


def test_the_remedies_train_and_synthesis_gains_on_a_shifted_dev():
    shapes("pics/train", 24)
    shapes("pics/dev", 24, size=9, blur=1, seed=1)
    dataset = load("pics")
    train, dev = (dataset.take(dataset.rows(split)) for split in ("train", "dev"))
    learners = {action: option.learner for action, option in proposed(dataset).items()}
    chances = {
        name: learner.fit(train, 0).predict(dev).probabilities[np.arange(24), dev.truth].mean()
        for name, learner in (learners | {"none": Builtin("linear")}).items()
    }
    assert chances["synthesize"] > max(0.9, chances["none"] + 0.1, chances["augment"])


def test_200_times_more_speech_than_noise_is_reported_as_such():
    tones("speech", 8)
    recordings("noise", 1)
    made = orthogon.synthesize("speech", noise="noise", copies=100, jobs=1)
    assert made.to_dict()["noise_reuse"] == pytest.approx(200)
    assert "used 200 times" in made.findings[0].message

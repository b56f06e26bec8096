from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from orthogon import InputError
from orthogon.data.formats.folders import folder_table
from orthogon.data.load import load
from orthogon.data.media import audio, grid, images
from orthogon.data.tables import read_table


def picture(path, seed=0, size=(20, 20)):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(256, size=(*size, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(path)


def sweep(rate):
    time = np.arange(rate) / rate
    return np.sin(2 * np.pi * (200 + 1200 * time) * time).astype("float32") / 4


def test_folders_give_splits_and_classes_and_skip_what_is_hidden():
    for name in ["train/cat/1.png", "train/dog/a/2.JPG", "val/cat/3.png", "train/.cache/4.png"]:
        picture(f"pets/{name}")
    Path("pets/train/cat/notes.txt").touch()
    Path("pets/train/cat/loop").symlink_to(Path("pets").absolute())
    rows = folder_table("pets").select("label", "split").rows()
    assert rows == [("cat", "train"), ("dog", "train"), ("cat", "val")]


def test_empty_and_mixed_folders_are_refused():
    Path("stuff").mkdir()
    with pytest.raises(InputError, match="no images or audio"):
        folder_table("stuff")
    picture("stuff/a/1.png")
    Path("stuff/a/2.wav").touch()
    with pytest.raises(InputError, match="both"):
        folder_table("stuff")


def test_unreadable_and_oversized_files_are_named_counted_and_dropped(monkeypatch):
    monkeypatch.setattr(images, "MOST_PIXELS", 1000)
    for n in range(6):
        picture(f"pets/{'ab'[n % 2]}/{n}.png", n)
    picture("pets/a/huge.png", size=(40, 40))
    Path("pets/b/cut.png").write_bytes(Path("pets/b/1.png").read_bytes()[:200])
    dataset = load("pets")
    assert len(dataset) == len(dataset.properties) == 6
    assert grid(dataset, "path").shape == (6, 3, 16, 16)
    assert all(
        words in " ".join(dataset.notes) for words in ["2 unreadable", "huge.png", "cut.png"]
    )


def test_deep_and_transparent_images_read_as_they_look():
    Image.fromarray(np.full((4, 4), 32768, np.uint16)).save("deep.png")
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save("clear.png")
    assert images.properties(images.read("deep.png"))["brightness"] == pytest.approx(0.5, abs=0.01)
    assert images.properties(images.read("clear.png"))["brightness"] == 1


def test_image_properties_measure_noise_and_blur():
    noisy = images.from_levels(np.random.default_rng(0).normal(0.5, 0.05, (300, 200)))
    measured = images.properties(noisy)
    assert measured["noise_level"] == pytest.approx(0.05, rel=0.1)
    blurred = images.properties(noisy.filter(ImageFilter.GaussianBlur(2)))
    assert blurred["sharpness"] < measured["sharpness"] / 3


def test_sound_features_do_not_depend_on_rate_loudness_or_channels():
    soundfile.write("a.wav", sweep(8000), 8000)
    soundfile.write("b.flac", np.column_stack([sweep(44_100)] * 2) / 5, 44_100)
    one, other = (audio.sketch(audio.read(name)) for name in ("a.wav", "b.flac"))
    assert abs(one - other).mean() < 0.01 < one.std()


def test_the_noise_level_follows_the_noise():
    hiss = np.random.default_rng(0).normal(size=8000)
    quiet, loud = (
        audio.properties(audio.Sound(sweep(8000) + s * hiss, 8000)) for s in (0.003, 0.03)
    )
    assert loud["noise_level"] - quiet["noise_level"] == pytest.approx(20, abs=2)


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([100, 8000, 48_000]))
def test_features_are_finite_at_any_size(width, height, rate):
    for codec, item in [
        (images, Image.new("L", (width, height))),
        (audio, audio.Sound(np.zeros(width * height // 9 + 1, "float32"), rate)),
    ]:
        assert np.isfinite(codec.vectors([codec.sketch(item)])).all()
        assert np.isfinite(list(codec.properties(item).values())).all()


def test_one_file_and_a_glob_are_read_as_their_folder_would_be():
    for name in ["cat/1.png", "cat/2.jpg", "dog/3.png"]:
        picture(f"pets/{name}")
    assert read_table("pets/cat/1.png").rows() == [("pets/cat/1.png",)]
    assert load("pets/*/*.png").classes == ("cat", "dog")


def test_folders_named_by_numbers_are_classes_unless_the_task_is_given():
    for code in range(100, 190, 3):
        picture(f"signs/{code}/1.png", code)
    signs = load("signs")
    assert (len(signs.classes), signs.notes) == (30, ())
    assert load("signs", task="regression").truth.max() == 187


@pytest.mark.parametrize("name", ["a.wav", "a.aiff"])
def test_a_sound_that_is_cut_short_is_not_read_as_whole(name):
    soundfile.write(name, sweep(8000), 8000)
    Path(name).write_bytes(Path(name).read_bytes()[:10_000])
    with pytest.raises(ValueError, match="cut short"):
        audio.read(name)


def test_a_sound_from_a_pipe_is_whole_though_its_size_is_unknown():
    soundfile.write("a.wav", sweep(8000), 8000)
    data = bytearray(Path("a.wav").read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    Path("a.wav").write_bytes(data)
    assert audio.read("a.wav").seconds == 1

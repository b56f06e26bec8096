import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import orthogon
from orthogon.data.load import load
from orthogon.errors import InputError
from orthogon.learn.encoders import embedding
from orthogon.learn.encoders.embedding import with_encoder
from orthogon.learn.encoders.learners import FineTune
from orthogon.learn.encoders.source import find_encoder
from orthogon.learn.encoding import Encoding
from orthogon.learn.saved.folder import files_of, from_files
from orthogon.learn.saved.model import Model

transformers = pytest.importorskip("transformers")

LIKED = ["superb", "lovely", "excellent", "delightful", "wonderful", "great", "perfect", "amazing"]
HATED = ["awful", "horrible", "terrible", "dreadful", "lousy", "bad", "disgusting", "useless"]
THINGS = ["soup", "steak", "salad", "pasta", "phone", "laptop", "printer", "charger"]


def downloaded(name):
    try:
        find_encoder(name)
    except InputError as error:
        is_our_fault = isinstance(error.__cause__, ArithmeticError | TypeError | AttributeError)
        if "could not be downloaded" not in str(error) or is_our_fault:
            raise
        pytest.skip(str(error))
    return name


@pytest.fixture(scope="module")
def minilm():
    return downloaded("sentence-transformers/all-MiniLM-L6-v2")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ORTHOGON_CACHE", str(tmp_path_factory.getbasetemp() / "embeddings"))


def reviews():
    """Dev uses words of praise and blame that train never does."""
    rows = [
        (f"I thought that the {thing} was {word}.", label, "train" if at < 3 else "dev")
        for label, words in (("good", LIKED), ("bad", HATED))
        for at, word in enumerate(words)
        for thing in THINGS
    ]
    return pl.DataFrame(rows, ["text", "label", "split"], orient="row")


def test_text_is_the_mean_of_its_tokens_whatever_shares_its_batch(minilm):
    table = reviews()
    table[0, "text"] = "A far longer review. " * 9
    vectors = with_encoder(load(table), minilm).vectors["text"]
    folder = find_encoder(minilm).folder
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(
        table["text"][5], return_tensors="pt"
    )
    states = transformers.AutoModel.from_pretrained(folder)(**tokens).last_hidden_state
    assert np.allclose(vectors[5], states[0].mean(0).detach(), atol=1e-4)


def test_embedded_text_takes_the_place_of_its_words(minilm):
    rows = with_encoder(load(reviews()), minilm).take(np.arange(9))
    assert Encoding.fit(rows).matrix(rows).shape == (9, 384)


def test_only_new_content_is_embedded_again(minilm, monkeypatch):
    before, asked = with_encoder(load(reviews()), minilm).vectors["text"], []
    run = embedding.run_encoder
    monkeypatch.setattr(
        embedding, "run_encoder", lambda e, cells: asked.extend(cells) or run(e, cells)
    )
    table = reviews().reverse()
    table = table.with_columns(table["text"].scatter([0, 1], None))
    after = with_encoder(load(table), minilm).vectors["text"]
    assert asked == [None]
    assert np.array_equal(after[2:], before[::-1][2:])


def test_a_pretrained_model_knows_words_that_train_lacks(minilm, capsys):
    found = orthogon.study("transfer", reviews(), encoder=minilm, rows=24, out="won", jobs=1)
    assert [arm.name for arm in found.arms] == ["scratch", "probe", "fine-tune"]
    assert found.transfer.recommended
    assert found.arms[0].score.value > 0.35 > 0.2 > found.arms[1].score.value
    said = orthogon.predict("won", reviews().filter(split="dev")).table
    assert (said["prediction"] != said["label"]).mean() == pytest.approx(found.arms[1].score.value)
    assert capsys.readouterr().out == ""


def test_transfer_is_a_measured_remedy_only_when_asked_and_train_delivers_it(minilm):
    table = reviews()
    asked = orthogon.diagnose(table, encoder=minilm, budget="1h", jobs=1)
    (advice,) = (one for one in asked.advice if one.action == "transfer")
    assert (advice.evidence, advice.how.split()[-2:]) == ("measured", ["--encoder", minilm])
    trained = orthogon.train(table, encoder=minilm, out="model")
    assert trained.ladder.dev.value < 0.2
    assert orthogon.predict("model", {"text": ["I thought it was awful."]}).table[0, 1] == "bad"
    unasked = orthogon.diagnose(table, budget=0)
    assert all(one.action != "transfer" for one in unasked.advice)


def test_fine_tuning_moves_a_copy_of_the_top_and_can_be_saved(minilm):
    from orthogon.learn.encoders.body import body_of

    rows = load(reviews().gather_every(4).with_columns(size=pl.Series(["a", "b"] * 16)))
    own = dict(body_of(find_encoder(minilm)).model.named_parameters())
    before = {name: weights.numpy().copy() for name, weights in own.items()}
    tuned = FineTune(minilm).fit(rows, 0)
    assert all(np.array_equal(own[name], weights) for name, weights in before.items())
    last = "encoder.layer.5.output.dense.weight"
    assert not np.allclose(tuned.weights[last], before[last])
    assert not any(name.startswith("embeddings") for name in tuned.weights)
    loaded = from_files(files_of(Model.of(tuned, rows, {"learner": "fine-tune"})))
    assert (loaded.predict(rows.frame) == rows.frame["label"].to_numpy()).mean() > 0.9


def test_a_cluster_of_errors_is_found_and_named_by_example(minilm):
    is_food = pl.col("text").str.contains("|".join(THINGS[:4]))
    table = (
        reviews()
        .drop("split")
        .with_columns(
            text=pl.when(is_food)
            .then(pl.col("text") + " Dinner at the restaurant.")
            .otherwise("text"),
            prediction=pl.when(is_food).then(pl.lit("good")).otherwise("label"),
        )
    )
    table = table.with_columns(pl.col("text").str.pad_end(80, "."))
    (found,) = orthogon.slices(table, encoder=minilm).slices
    assert (found.rows, found.conditions[0].column) == (64, "text cluster")
    assert all("Dinner" in example.cells["text"] for example in found.examples)


def test_images_of_any_size_are_embedded_alike_alone_or_together():
    name, rng = downloaded("facebook/dinov2-small"), np.random.default_rng(0)
    for path, side in {"a/1.png": 20, "a/2.png": 90, "b/3.png": 24}.items():
        Path("pics", path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 255, (side, side), "uint8")).save(f"pics/{path}")
    rows = load("pics")
    together = with_encoder(rows, name).vectors["path"]
    alone = embedding.run_encoder(find_encoder(name), [rows.frame["path"][2]])
    assert together.shape == (3, 768)
    assert np.allclose(together[2], alone[0], atol=1e-3)
    assert not np.allclose(together[0], alone[0], atol=1e-3)


def test_a_sound_is_heard_at_the_rate_of_the_model():
    import soundfile

    name = downloaded("openai/whisper-tiny")
    for path, pitch, rate in (
        ("a/1.wav", 300, 8000),
        ("a/2.wav", 300, 16000),
        ("b/3.wav", 600, 16000),
    ):
        Path("sounds", path).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(
            f"sounds/{path}", np.sin(2 * np.pi * pitch * np.arange(rate) / rate) / 2, rate
        )
    low, same, high = with_encoder(load("sounds"), name).vectors["path"]
    assert np.linalg.norm(low - same) < np.linalg.norm(low - high) / 2


def test_a_changed_folder_is_another_encoder_and_its_code_never_runs(minilm):
    folder = Path(shutil.copytree(find_encoder(minilm).folder, "mine"))
    stamp = find_encoder("mine").stamp
    (folder / "own.py").write_text("open('ran', 'w')\n")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (folder / "config.json").write_text(json.dumps(config))
    assert find_encoder("mine").stamp != stamp
    with pytest.raises(InputError, match="Cannot load the encoder"):
        with_encoder(load(reviews()), "mine")
    assert not Path("ran").exists()


def test_encoders_that_cannot_serve_are_refused(minilm):
    Path("pickled").mkdir()
    Path("pickled/config.json").write_text("{}")
    Path("pickled/pytorch_model.bin").touch()
    with pytest.raises(InputError, match="safetensors"):
        find_encoder("pickled")
    with pytest.raises(InputError, match="is no folder here"):
        find_encoder("./no/such/folder")
    with pytest.raises(InputError, match="reads text, and no input"):
        with_encoder(load({"x": [1.5, 2.5], "label": ["a", "b"]}), minilm)

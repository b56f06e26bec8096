"""Every writer, on a full disk and in a read-only folder: one clear error, and nothing lost."""

import ctypes
import json
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import soundfile
from PIL import Image

import orthogon
from orthogon import InputError
from orthogon.project.ledger import LEDGER

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets limits of Linux")

QUICK = {"jobs": 1, "budget": "10m"}
FORMATS = ("csv", "tsv", "csv.gz", "parquet", "jsonl", "xlsx")


def rows(n=120):
    x = np.random.default_rng(0).normal(size=n)
    return pl.DataFrame({"id": range(n), "x": x, "label": (x > 0).astype(int)})


def scored():
    said = pl.when(pl.col("id") < 8).then(1 - pl.col("label")).otherwise("label")
    return rows().with_columns(prob_1=0.02 + 0.96 * said, split=pl.Series(["train", "dev"] * 60))


def model():
    return orthogon.train(rows(), set="learner=linear").trained


def split_in_its_engine():
    import duckdb

    orthogon.split(duckdb.from_arrow(rows().to_arrow()), hash=True, out="out/a.parquet")


def export_trials():
    """Only a new folder is taken, so each call names one."""
    orthogon.diagnose(scored(), budget=0, export_trials=f"out/{len(list(Path().glob('out/*')))}")


def in_a_project(call):
    def run():
        if not Path("orthogon.toml").exists():
            orthogon.init()
        call()

    return run


WRITERS = {
    "report": lambda: orthogon.diagnose(scored(), budget=0, report="out/report.html"),
    "save": lambda: orthogon.score(scored()).save("out/score.json"),
    **{
        f"split {kind}": lambda k=kind: orthogon.split(rows(), out=f"out/a.{k}") for kind in FORMATS
    },
    "split in an engine": split_in_its_engine,
    "labels": lambda: orthogon.labels(scored(), budget=0, out="out/suspects.csv"),
    "trials": export_trials,
    "train": lambda: orthogon.train(rows(), set="learner=linear", out="out/model"),
    "improve": lambda: orthogon.improve(rows(40), model="linear", out="out/model", **QUICK),
    "predict": lambda: orthogon.predict(model(), rows(), out="out/said.csv"),
    "synthesize table": lambda: orthogon.synthesize(rows(), out="out/made"),
    "synthesize images": lambda: orthogon.synthesize("images", out="out/made"),
    "synthesize audio": lambda: orthogon.synthesize("audio", out="out/made"),
    "init": orthogon.init,
    "ledger run": in_a_project(lambda: orthogon.score(scored())),
    "ledger mark": lambda: orthogon.review(scored(), import_={"id": [1], "tags": ["dark"]}),
    "review export": lambda: orthogon.review(scored(), export="out/sheet.csv"),
}


@pytest.fixture(autouse=True)
def _media(_in_an_empty_folder):
    noise = np.random.default_rng(0).random((64, 64))
    for kind in ("images", "audio"):
        Path(kind).mkdir()
    Image.fromarray((255 * noise).astype("uint8")).save("images/a.png")
    soundfile.write("audio/a.wav", noise.ravel() - 0.5, 8000)


def everything():
    if LEDGER.exists():
        orthogon.history()  # SQLite undoes an unfinished write when it is next opened.
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@contextmanager
def full_disk():
    """There is room for the start of the largest file, so the failure comes while writing."""
    import resource

    written = [*Path().glob("out/**/*")] or [*Path().glob(".orthogon/*"), Path("orthogon.toml")]
    room = max(path.stat().st_size for path in written if path.is_file()) // 2
    limits, writes_bytecode = resource.getrlimit(resource.RLIMIT_FSIZE), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # A late import must not cache half a module.
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        sys.dont_write_bytecode = writes_bytecode


@contextmanager
def read_only():
    """Root ignores modes, so this thread gives up that right for the while."""
    folders = [Path(), *(path for path in Path().rglob("*") if path.is_dir())]
    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0)
    usual = (ctypes.c_uint32 * 6)()
    libc.capget(header, usual)
    override_modes = 1 << 1
    libc.capset(header, (ctypes.c_uint32 * 6)(usual[0] & ~override_modes, *usual[1:]))
    for folder in folders:
        folder.chmod(0o555)
    try:
        yield
    finally:
        libc.capset(header, usual)
        for folder in folders:
            folder.chmod(0o755)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_failed_write_is_one_clear_error_and_changes_nothing(writer):
    WRITERS[writer]()
    before = everything()
    for hardship in (full_disk, read_only):
        with pytest.raises(InputError, match=r"^Cannot write|^The ledger") as caught, hardship():
            WRITERS[writer]()
        assert "room" in str(caught.value) and "\n" not in str(caught.value)
        assert everything() == before


@pytest.mark.parametrize(
    ("command", "option"),
    [("diagnose", "report"), ("train", "out"), ("train", "report"), ("improve", "out")],
)
def test_long_work_checks_its_place_and_its_ledger_before_it_reads_the_data(command, option):
    run = getattr(orthogon, command)
    with pytest.raises(InputError, match=r"Cannot write out\.html"), read_only():
        run("absent.csv", **{option: "out.html"})
    orthogon.init()
    orthogon.score(scored())
    with pytest.raises(InputError, match="The ledger"), read_only():
        run("absent.csv")


def test_a_read_only_file_and_the_working_folder_are_not_replaced(monkeypatch):
    Path("kept.csv").write_text("mine")
    Path("kept.csv").chmod(0o444)
    with pytest.raises(InputError, match="Cannot write kept"), read_only():
        Path().chmod(0o755)
        orthogon.split(rows(), out="kept.csv")
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    with pytest.raises(InputError, match="working folder"):
        orthogon.train(rows(), out=".")


def test_a_truncated_or_newer_model_is_refused_and_never_replaced_by_mistake():
    WRITERS["train"]()
    for file in Path("out/model").iterdir():
        whole = file.read_bytes()
        file.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(InputError, match="out/model"):
            orthogon.predict("out/model", rows())
        file.write_bytes(whole)
    manifest = Path("out/model/model.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    before = everything()
    with pytest.raises(InputError, match="Upgrade orthogon"):
        orthogon.predict("out/model", rows())
    with pytest.raises(InputError, match="out/model"):
        WRITERS["train"]()
    assert everything() == before

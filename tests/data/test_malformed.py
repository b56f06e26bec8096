"""Damaged and oversized input gives an InputError or a table, and never anything else."""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import soundfile

from orthogon.data.load import load
from orthogon.data.media import images
from orthogon.data.tables import write_table
from orthogon.errors import InputError

TABLE = pl.DataFrame(
    {
        "id": ["01", "02", "03", "04"],
        "day": ["2024-01-05", "2024-02-06", None, "2024-03-07"],
        "x": [1.5, None, -2.0, 1e9],
        "split": ["train", "dev", "train", "dev"],
        "prob_yes": [0.1, 0.9, 0.5, 0.4],
        "prediction": ["no", "yes", "yes", "no"],
        "label": ["no", "yes", "no", "yes"],
    }
)
PIECES = [b'"', b",", b";", b"\t", b"\n", b"\r", b"\0", b"\xff", b"NA", b"{", b"[", b"-", b"e999"]
ODD = [
    "",
    " ",
    "NA",
    "?",
    "1",
    "1.0",
    "0",
    "-1",
    "inf",
    "1e400",
    "0.5",
    "yes",
    "No",
    "1,234",
    "007",
    "train",
    "dev",
    "13/01/2024",
    "01/02/2024",
    "99%",
    "true",
    "None",
    "9" * 30,
    "a.png",
    "Total",
]
NAMES = [
    "label",
    "prediction",
    "prob_1",
    "prob_0",
    "prob_yes",
    "split",
    "id",
    "x",
    "",
    "^x.*$",
    "*",
]


def outcome(source, **options):
    try:
        dataset = load(source, **options)
    except InputError as error:
        assert "\n" not in str(error)
        return "refused"
    assert len(dataset) == dataset.frame.height == len(dataset.predicted)
    return "read"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx", "csv.gz"])
def test_damaged_files(suffix, rounds=100):
    write_table(TABLE, f"whole.{suffix}")
    whole, seen = Path(f"whole.{suffix}").read_bytes(), set()
    for seed in range(rounds):
        chance, data = random.Random(seed), whole
        for _ in range(seed % 4):
            at = chance.randrange(len(data) + 1)
            rest = data[at + chance.choice([0, 1, 1, 1, 9, len(data)]) :]
            data = data[:at] + chance.choice([*PIECES, chance.randbytes(1)]) + rest
        Path(f"a.{suffix}").write_bytes(data)
        seen.add(outcome(f"a.{suffix}"))
    assert seen == {"read", "refused"}


def test_odd_cells_in_every_role(rounds=300):
    seen = set()
    for seed in range(rounds):
        chance = random.Random(seed)
        names = list(dict.fromkeys(["label", *chance.sample(NAMES, chance.randint(0, 3))]))
        rows = chance.choice([1, 3, 30])
        frame = pl.DataFrame(
            {name: chance.choices(chance.sample(ODD, 2), k=rows) for name in names}
        )
        roles = chance.sample(["group", "time", "weight", "probability", "ignore"], seed % 2)
        options = {role: chance.choice(names) for role in roles}
        options["task"] = chance.choice([None, None, "regression", "classification"])
        Path("a.csv").write_text(frame.write_csv())
        for source in (frame, "a.csv"):
            seen.add(outcome(source, needs_label=seed % 5 > 0, **options))
    assert seen == {"read", "refused"}


def test_rows_of_every_kind_in_any_order(rounds=200):
    lines = ["id,x,label", "label,x,id", ",,", "", "Total,3,", "Total,,1", ",Sum,2", "Mean,1.5,1"]
    lines += ["Note: see below", "a b c,,", ",cm,class", "1,45292,0", "2,2024-01-05,1", "# x"]
    seen = set()
    for seed in range(rounds):
        chance = random.Random(seed)
        rows = chance.choices([*lines, *["3,1,0", "b,2,1"] * 6], k=chance.randrange(9))
        rows.insert(chance.choice([0, 0, 1]), lines[0])
        Path("a.csv").write_text("\n".join(rows))
        seen.add(outcome("a.csv"))
    assert seen == {"read", "refused"}


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "csv.gz", "jsonl", "png", "jpg", "flac"])
def test_a_file_that_was_cut_short_gets_one_error_and_no_other_output(suffix, capfd):
    path, noise = Path(f"a.{suffix}"), np.random.default_rng(0).random((40, 40))
    if suffix == "flac":
        soundfile.write(path, noise.ravel(), 8000)
    elif suffix in ("png", "jpg"):
        images.from_levels(noise).save(path)
    else:
        write_table(TABLE, path)
    whole = path.read_bytes()
    assert outcome(path, needs_label=False) == "read"
    for share in (0.1, 0.4, 0.9):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(InputError, match=path.name):
            load(path, needs_label=False)
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files as Unix does")
def test_a_disk_that_fills_up_loses_nothing():
    names = ["a.csv", "a.csv.gz", "a.jsonl", "a.parquet", "a.xlsx"]
    for name in names:
        Path(name).write_text("old")
    code = """
import resource, sys, numpy
from orthogon.data.tables import read_table, write_table
from orthogon.errors import InputError
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
for name in sys.argv[1:]:
    try:
        write_table(read_table(numpy.random.default_rng(0).random(5000)), name)
    except InputError as error:
        print(error)
"""
    said = subprocess.check_output([sys.executable, "-B", "-c", code, *names], text=True)
    assert said.count("Nothing there was changed") == len(names), said
    assert {path.name: path.read_text() for path in Path().iterdir()} == dict.fromkeys(names, "old")

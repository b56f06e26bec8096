"""A damaged log, sheet, orthogon.toml or ledger gives a result or one InputError."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

import orthogon
from orthogon.project.ledger import LEDGER

PIECES = [
    *b'" , ; { } [ ] = - . e999 NA null true nan inf 0 -1 1e400 \\ ~ epoch val [1] "x"'.split(),
    *(b"\t", b"\n", b"\r", b"\0", b"\xff", b"9" * 30),
]
RECORDS = [
    {"epoch": k // 2, "step": k, "phase": ["train", "val"][k % 2], "loss": 1 / (k + 1), "lr": 0.1}
    for k in range(12)
]
LOGS = {
    "wide.csv": "epoch,loss,acc,val_loss,fold\n"
    + "".join(
        f"{k % 6},{1 / (k + 1):.3f},0.{k + 40},{2 / (k + 1):.3f},{k // 6}\n" for k in range(12)
    ),
    "long.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "trainer_state.json": json.dumps({"log_history": RECORDS}),
    "history.json": json.dumps({"loss": [0.9, 0.5, 0.4], "val_loss": [0.8, 0.6, 0.7]}),
}
SETTINGS = b"""\
data = "pets.csv"
ignore = ["size"]
metric = "f1"
positive = "cat"
task = "classification"
require = ["recall>=0.5"]
by = "place"
over = "worst"
seed = 1
"""


def damaged(content, seed):
    """The content cut short, or with a few bytes or a value replaced."""
    draw = random.Random(seed)
    if draw.random() < 0.2:
        return content[: draw.randrange(len(content))]
    for _ in range(draw.randint(1, 2)):
        at = draw.randrange(len(content))
        content = content[:at] + draw.choice(PIECES) + content[at + draw.randint(0, 4) :]
    return content


def outcomes(path, content, call):
    found = Counter()
    for seed in range(50):
        Path(path).write_bytes(damaged(content, seed))
        try:
            repr(call())
            found["read"] += 1
        except orthogon.InputError as error:
            assert "\n" not in str(error)
            found["refused"] += 1
    return found.keys()


@pytest.mark.parametrize("name", LOGS)
def test_a_damaged_log(name):
    assert outcomes(name, LOGS[name].encode(), lambda: orthogon.curves(name)) == {"read", "refused"}


@pytest.mark.parametrize("has_keys", [True, False])
def test_a_damaged_sheet(table, has_keys):
    rows, marks = table(30, 4), {"id": [0, 1], "tags": ["a; b", ""], "corrected": ["cat", "dog"]}
    orthogon.review(rows, import_=marks, export="sheet.csv")
    lines = Path("sheet.csv").read_bytes().splitlines()
    sheet = b"\n".join(line if has_keys else line.rpartition(b",")[0] for line in lines)
    found = outcomes("sheet.csv", sheet, lambda: orthogon.review(rows, import_="sheet.csv"))
    assert found == {"read", "refused"}


def test_damaged_settings(table):
    table(60, 6).write_csv("pets.csv")
    assert outcomes("orthogon.toml", SETTINGS, orthogon.score) == {"read", "refused"}


def test_a_truncated_ledger_is_refused_and_left_as_it_is(table):
    orthogon.review(table(), import_={"id": [0], "corrected": ["cat"]})
    orthogon.score(table())
    whole = LEDGER.read_bytes()
    for size in (*range(50, len(whole), 4000), len(whole) - 100):
        LEDGER.write_bytes(whole[:size])
        for call in (orthogon.history, lambda: orthogon.score(table())):
            with pytest.raises(orthogon.InputError, match=r"cannot be used.*backup"):
                call()
        assert LEDGER.read_bytes() == whole[:size]

from pathlib import Path

import pytest

import orthogon
from orthogon.project.settings import find_project

FILE = Path("orthogon.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(encoding):
    FILE.write_bytes("Label = \"größe\"\r\nDATA = 'in\\train.csv'\r\n".encode(encoding))
    assert find_project().options == {"label": "größe", "data": "in/train.csv"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r'data = "in\train.csv"', "/ in place of each backslash"),
        (r'data = "C:\Users\a.csv"', "/ in paths"),
        ('label = "chu', "whole TOML"),
        ("seed = -1", "whole number from 0"),
        ("warp = 9", "newer orthogon"),
    ],
)
def test_a_fault_is_named_and_the_file_is_left_alone(text, message):
    FILE.write_text(text)
    with pytest.raises(orthogon.InputError, match=f"orthogon.toml.*{message}"):
        orthogon.history()
    assert FILE.read_text() == text


def test_a_local_encoder_and_listed_metrics_are_found_from_below(monkeypatch):
    FILE.write_text('encoder = "net"\nmetric = ["f1", "mine.py:hits"]')
    Path("net").mkdir()
    monkeypatch.chdir("net")
    assert find_project().options == {"encoder": "../net", "metric": ["f1", "../mine.py:hits"]}

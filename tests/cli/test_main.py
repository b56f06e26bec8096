import inspect
import json
import subprocess
import sys

import pytest

import orthogon
from orthogon.cli.commands import COMMANDS
from orthogon.cli.main import main


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_explains_itself(name, capsys):
    assert main([name, "--help"]) == 0
    assert "--json" in capsys.readouterr().out


def test_json_stands_alone_and_writes_no_report(capsys, tmp_path):
    (tmp_path / "rows.csv").write_text("label,prediction\n" + "a,a\nb,b\nb,a\n" * 20)
    assert main(["diagnose", "rows.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["ladder"]["dev"]["value"] == pytest.approx(1 / 3)
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


def test_the_demo_fits_a_screen_and_writes_an_offline_report(capsys, tmp_path):
    assert main(["demo", "--budget", "10m", "--jobs", "1"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("Data mismatch costs you most")
    assert lines[1].startswith("Next: add target rows")
    assert len(lines) <= 40
    page = (tmp_path / "orthogon-report.html").read_text()
    assert len(page) < 1_000_000
    assert "Learning curve" in page
    assert "<script" not in page
    assert "https://" not in page


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["diagnose", "rows.csv", "--label", "Chrun"], "Did you mean 'Churn'?"),
        (["diagnose", "absent.csv"], "absent.csv"),
        (["diagnose", "rows.csv", "--label", "Churn", "--budget", "soon"], "not a duration"),
        (["gaps", "--trian", "1%"], "--train"),
        (["diagnoze"], "diagnose"),
    ],
)
def test_bad_input_is_one_message_and_status_2(words, message, capsys, tmp_path):
    (tmp_path / "rows.csv").write_text("age,Churn\n31,yes\n45,no\n")
    assert main(words) == 2
    said = capsys.readouterr()
    assert message in said.err
    assert not said.out


@pytest.mark.parametrize("words", [["--help"], ["gaps", "--train", "1%", "--dev", "2%"]])
def test_the_quick_commands_import_nothing_heavy(words):
    code = (
        f"import sys; from orthogon.cli.main import main; main({words});"
        "sys.exit(sorted({'numpy', 'polars', 'sklearn', 'scipy'} & set(sys.modules)) or 0)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_has_words_in_the_help(name):
    run = getattr(sys.modules[main.__module__], name)
    options = inspect.signature(getattr(orthogon, name)).parameters.keys() - {"y", "columns"}
    assert {option for option in options if f"{option}:" not in run.__doc__.split()} == set()


def test_a_budget_and_a_seed_suit_every_command(capsys, tmp_path):
    (tmp_path / "rows.csv").write_text("label,prediction\na,a\nb,a\n")
    (tmp_path / "log.csv").write_text("loss,val_loss\n0.9,0.7\n0.7,0.6\n")
    for words in (["score", "rows.csv"], ["slices", "rows.csv"], ["curves", "log.csv"]):
        assert main(words) == 0
        plain = capsys.readouterr().out
        assert main([*words, "--budget", "0", "--seed", "3"]) == 0
        assert capsys.readouterr().out == plain

"""The manual's Python runs, and its command lines parse."""

import functools
import inspect
import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from cyclopts import CycloptsError

import orthogon
from orthogon.cli.commands import COMMANDS
from orthogon.cli.main import _app, main

ROOT = Path(__file__).parents[1]
PAGES = {
    page.stem: page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def python_blocks(page):
    return [code for language, code in FENCED.findall(page) if language == "python"]


def command_lines(page):
    """Those in shell blocks and indented blocks, and those after a prompt in a transcript."""
    lines = re.findall(r"^    (.*)", FENCED.sub("", page), re.MULTILINE)
    for language, code in FENCED.findall(page.replace("\\\n", " ")):
        if language in ("sh", "bash", "shell"):
            lines += code.splitlines()
        lines += re.findall(r"^\$ (.*)", code, re.MULTILINE)
    found = (re.search(r"(?:^|&& |/bin/)orthogon (.*?)(?: (?:\||>|&&) .*)?$", n) for n in lines)
    return [shlex.split(line[1], comments=True) for line in found if line]


def parse(words):
    _app(words).parse_args(words, exit_on_error=False, print_error=False)


def run_python(name):
    namespace = {"__name__": "__main__"}
    for code in python_blocks(PAGES[name]):
        exec(compile(code, f"{name}.md", "exec"), namespace)


@pytest.fixture(autouse=True)
def _unhurried(monkeypatch):
    """Whatever trains does so in this process, and to its end."""

    def unhurried(function):
        @functools.wraps(function)
        def run(*data, **options):
            return function(*data, **options | {"budget": "60m", "jobs": 1})

        return run

    for name in COMMANDS:
        function = getattr(orthogon, name)
        if {"budget", "jobs"} <= inspect.signature(function).parameters.keys():
            monkeypatch.setattr(orthogon, name, unhurried(function))


@pytest.mark.parametrize("name", sorted(name for name in PAGES if python_blocks(PAGES[name])))
def test_the_python_of_a_page_runs(name):
    run_python(name)


@pytest.mark.parametrize("name", sorted(name for name in PAGES if command_lines(PAGES[name])))
def test_the_command_lines_of_a_page_parse(name):
    for words in command_lines(PAGES[name]):
        parse(words)


def test_a_wrong_command_line_is_found_in_every_kind_of_block():
    wrong = "orthogon score a.csv --metrik f1"
    lines = command_lines(f"```sh\n{wrong} # x\n```\n\n    {wrong}\n\n```console\n$ {wrong}\n```\n")
    assert lines == [wrong.split()[1:]] * 3
    with pytest.raises(CycloptsError, match="metrik"):
        parse(lines[0])


def test_the_tutorial_ends_with_good_predictions_and_one_look_at_test():
    run_python("tutorial")
    assert {main(words) for words in command_lines(PAGES["tutorial"])} == {0}
    said = pl.read_csv("scored.csv")["prediction"].to_list()
    truth = ["benign"] * 13 + ["malignant"] * 6 + ["benign"]
    assert sum(map(str.__eq__, said, truth, strict=True)) >= 17
    assert orthogon.history().to_dict()["looks"]["test"] == 1

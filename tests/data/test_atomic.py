import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from orthogon.data.atomic import replacing
from orthogon.errors import InputError


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_behind():
    Path("out.txt").write_text("old")
    with pytest.raises(InputError, match=r"out\.txt: No space left"), replacing("out.txt") as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("out.txt", "old")]


def test_a_folder_is_replaced_whole():
    for name in ("first", "second"):
        with replacing("runs/model") as draft:
            draft.mkdir()
            (draft / name).touch()
    assert [str(path) for path in Path("runs").rglob("*")] == ["runs/model", "runs/model/second"]


def test_a_file_does_not_replace_a_folder():
    Path("kept").mkdir()
    with pytest.raises(InputError, match="Cannot write kept"), replacing("kept") as draft:
        draft.write_text("text")
    assert Path("kept").is_dir()


@pytest.mark.parametrize(
    ("out", "source"),
    [
        ("in/a.csv", "in/../in/a.csv"),
        ("in/a.csv", "in/*.csv"),
        ("link.csv", "in/a.csv"),
        ("in", "in/a.csv"),
        ("link.xlsx", "link.xlsx#Sheet2"),
    ],
)
def test_inputs_are_never_overwritten(out, source):
    Path("in").mkdir()
    Path("in/a.csv").write_text("mine")
    for link in ("link.csv", "link.xlsx"):
        Path(link).symlink_to("in/a.csv")
    with pytest.raises(InputError, match="overwrite the input"), replacing(out, [None, source]):
        pass
    assert Path("in/a.csv").read_text() == "mine"


def test_a_place_that_cannot_be_written_is_named():
    Path("file").touch()
    with pytest.raises(InputError, match="Cannot write file/out"), replacing("file/out"):
        pass


def test_a_private_file_stays_private():
    Path("out").touch(mode=0o600)
    with replacing("out") as draft:
        draft.write_text("new")
    assert Path("out").stat().st_mode & 0o777 == 0o600


def test_nothing_heavy_is_imported():
    code = "import sys, orthogon.data.atomic; print({'numpy', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

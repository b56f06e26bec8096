"""Past each stated limit the refusal is clear, and comes in little memory and time."""

import gzip
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import polars as pl
import pytest
import soundfile
from xlsxwriter import Workbook

from orthogon.data import limits
from orthogon.data.load import load
from orthogon.data.media import audio

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))
from scipy.sparse import csr_array
from orthogon.data.load import load
from orthogon.errors import InputError
for name in sys.argv[1:]:
    source = csr_array((10**5, 10**4)) if name == "sparse" else name
    try:
        load(source, needs_label=False, task="classification")
    except InputError as error:
        print(error)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}


def blank_png(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    head = b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(bytes(side * (1 + side // 8)), 1)
    return b"\x89PNG\r\n\x1a\n" + chunk(head) + chunk(pixels) + chunk(b"IEND")


def write_oversized():
    """The words that refuse each file."""
    long = "x" * (limits.MOST_CELL_BYTES + 1)
    Path("wide.csv").write_text("x," * limits.MOST_COLUMNS + "label\n" + "1," * 9 + "1\n")
    Path("long.csv").write_text(f"text,label\n{long},1\n")
    pl.DataFrame({"text": [long]}).write_parquet("long.parquet")
    pl.DataFrame({"label": range(limits.MOST_CLASSES + 1)}).write_csv("many.csv")
    member = gzip.compress(b"0" * 10**7)
    Path("big.csv.gz").write_bytes(member * (limits.MOST_UNPACKED_BYTES // 10**7 + 1))
    with Workbook("far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "label")
        sheet.write("XFD1048576", "stray")
    with zipfile.ZipFile("big.xlsx", "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", "")
        # The size that the archive states spares the test from packing 2 GB.
        book.infolist()[0].file_size = limits.MOST_UNPACKED_BYTES + 1
    for side in (12_000, 20_000):
        Path(f"{side}.png").write_bytes(blank_png(side))
    soundfile.write("long.wav", [0.0] * 100 * (audio.MOST_SECONDS + 1), 100)
    return {
        "wide.csv": "50,000 columns",
        "long.csv": "10,000,000 bytes in a cell",
        "long.parquet": "10,000,000 bytes in a cell",
        "many.csv": "25,000 classes",
        "big.csv.gz": "2,000,000,000 bytes once unpacked",
        "big.xlsx": "2,000,000,000 bytes once unpacked",
        "far.xlsx": "50,000,000 cells",
        "sparse": "250,000,000 cells",
        "12000.png": "125 megapixels",
        "20000.png": "125 megapixels",
        "long.wav": "10 minutes",
    }


def test_every_limit_is_refused_under_a_cap_on_memory_and_time():
    limited = write_oversized()
    command = [sys.executable, "-c", CAPPED, *limited]
    *said, peak = subprocess.check_output(command, text=True, env=ONE_THREAD).splitlines()
    for message, limit in zip(said, limited.values(), strict=True):
        assert f"over {limit}" in message
    assert int(peak) < 400_000


def test_as_many_classes_as_imagenet_21k_are_within_the_limit():
    assert len(load({"label": range(21_843)}, task="classification").classes) == 21_843

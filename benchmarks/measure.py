"""The time and peak memory of a command together with its workers. Linux only."""

import re
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

ORTHOGON = [sys.executable, "-m", "orthogon"]


@dataclass(frozen=True)
class Measured:
    printed: str
    seconds: float
    megabytes: float


def measured(words, folder=None):
    """Memory is the resident size, summed over the processes, so shared pages count in each."""
    with TemporaryFile("w+") as printed, TemporaryFile("w+") as complaints:
        began, peak = time.perf_counter(), 0
        process = subprocess.Popen(words, stdout=printed, stderr=complaints, cwd=folder)
        while process.poll() is None:
            together = sum(_kilobytes(pid, "VmRSS") for pid in _family(process.pid))
            peak = max(peak, together, _kilobytes(process.pid, "VmHWM"))
            time.sleep(0.01)
        seconds = time.perf_counter() - began
        printed.seek(0), complaints.seek(0)
        if process.returncode:
            raise SystemExit(f"{words} failed: {complaints.read()}")
        return Measured(printed.read(), seconds, peak / 1000)


def _family(pid):
    yield pid
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listing.read_text().split():
                yield from _family(child)


def _kilobytes(pid, name):
    with suppress(OSError):
        if found := re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1])
    return 0

"""Noise to mix into sound: recordings, or else generated afresh for each row."""

import os
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from orthogon.data.formats.folders import files_under
from orthogon.data.media import Unreadable, audio, left_out, opened
from orthogon.errors import InputError
from orthogon.stats.outcomes import Array

_OTHER_SPLITS = {"train-dev", "train_dev", "dev", "val", "valid", "validation", "test"}
_HELD_BACK = 5  # One recording in this many.
_SILENT = 1e-6


@dataclass(frozen=True)
class Noise:
    """Recordings with their lengths in seconds, and those that are kept for other splits."""

    paths: tuple[str, ...]
    seconds: tuple[float, ...]
    held_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def read(cls, source: str | os.PathLike[str]) -> Noise:
        """One file, or a folder. What lies under a `dev` or `test` folder is held out."""
        root = Path(source).expanduser()
        files = [root] if root.is_file() else files_under(root, ["audio"])
        if not files:
            raise InputError(f"--noise {source} holds no audio. Give a folder of recordings.")
        found = {file: _seconds(str(file)) for file in files}
        bad = [answer for answer in found.values() if isinstance(answer, Unreadable)]
        good = {file: answer for file, answer in found.items() if isinstance(answer, float)}
        held = [f for f in good if _OTHER_SPLITS & {p.lower() for p in f.relative_to(root).parts}]
        used = {str(file): seconds for file, seconds in good.items() if file not in held}
        notes = (left_out(bad),) if bad else ()
        if not used:
            raise InputError(" ".join([f"--noise {source} has no recording to train on.", *notes]))
        return cls(tuple(used), tuple(used.values()), tuple(map(str, held)), notes)

    def with_some_held_out(self) -> Noise:
        """The choice takes no seed, so that no other run trains on what this one held out."""
        if self.held_out or len(self.paths) < 2:
            return self
        is_held = np.arange(len(self.paths))[::-1] % _HELD_BACK == 0
        paths, seconds = np.array(self.paths), np.array(self.seconds)
        return replace(
            self,
            paths=tuple(paths[~is_held].tolist()),
            seconds=tuple(seconds[~is_held].tolist()),
            held_out=tuple(paths[is_held].tolist()),
        )

    def unheard(self) -> Noise | None:
        return Noise(self.held_out, (1.0,) * len(self.held_out)) if self.held_out else None

    def excerpt(self, length: int, rate: int, rng: Generator) -> tuple[Array, str, float]:
        """Samples that are not silence, their recording, and the second at which they start."""
        path = self.paths[rng.choice(len(self.paths), p=np.divide(self.seconds, sum(self.seconds)))]
        samples = _samples(path, rate)
        start = int(
            rng.integers(len(samples) - length + 1 if len(samples) >= length else len(samples))
        )
        part = samples.take(np.arange(start, start + length), mode="wrap")
        if abs(part).max() < _SILENT:
            start = int(rng.choice(np.flatnonzero(abs(samples) >= abs(samples).max() / 10)))
            part = samples.take(np.arange(start, start + length), mode="wrap")
        return part, path, start / rate


def generated(length: int, rng: Generator) -> Array:
    """Noise of a random colour, from white to a rumble, whose level wanders."""
    size = 1 << max(length, 2).bit_length()
    octaves = np.log2(np.fft.rfftfreq(size) + 0.005)
    bumps = np.interp(octaves, np.linspace(-7, -1, 7), rng.normal(0, 0.7, 7))
    spectrum = np.fft.rfft(rng.standard_normal(size)) * 2 ** (bumps - rng.uniform(0, 1.2) * octaves)
    swell = np.interp(
        np.arange(length), np.linspace(0, length, 8), rng.normal(0, rng.uniform(0, 0.6), 8)
    )
    return np.asarray(np.fft.irfft(spectrum)[:length] * np.exp(swell))


def _seconds(path: str) -> float | Unreadable:
    sound = opened("audio", path)
    if isinstance(sound, Unreadable):
        return sound
    return float(sound.seconds) if sound.rms > _SILENT else Unreadable(path, "silent")


def _samples(path: str, rate: int) -> Array:
    return _resampled(os.path.realpath(path), Path(path).stat().st_mtime_ns, rate)


@lru_cache(maxsize=64)
def _resampled(path: str, modified: int, rate: int) -> Array:
    return audio.read(path).at(rate).samples

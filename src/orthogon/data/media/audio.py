"""Sounds: reading them, their log-mel features, and their readable properties."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from orthogon.stats.outcomes import Array

SUFFIXES = frozenset({".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff"})
MOST_SECONDS = 600

_MOST_SAMPLES = MOST_SECONDS * 2 * 96_000
# A program that writes to a pipe declares a size above this, since it cannot go back.
_UNKNOWN_SIZE = 1 << 30
_RATE = 16_000
_WINDOW = 512
_HOP = 160
_BANDS = 32
_STEPS = 12
_SILENCE = 1e-12
# Detail this far below a clip's peak tells more of the microphone than of the sound.
_DEPTH = 1e-5


@dataclass(frozen=True, eq=False)
class Sound:
    """One channel of samples from -1 to 1."""

    samples: Array
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.square(self.samples, dtype=np.float64).mean()))

    @cached_property
    def mel_power(self) -> Array:
        """Frames by bands. The window follows the sample rate, which spares resampling."""
        window = max(2, _WINDOW * self.rate // _RATE)
        samples = np.pad(self.samples, (0, max(0, window - len(self.samples))))
        frames = sliding_window_view(samples, window)[:: max(1, _HOP * self.rate // _RATE)]
        taper, filters = _analysis(window, self.rate)
        blocks = np.array_split(frames, 1 + len(frames) // 1000)
        return np.vstack([abs(np.fft.rfft(block * taper)) ** 2 @ filters for block in blocks])

    def at(self, rate: int) -> Sound:
        """The same sound at another sample rate."""
        if rate == self.rate:
            return self
        return Sound(soxr.resample(self.samples, self.rate, rate), rate)


def read(path: str) -> Sound:
    """The file's channels, averaged."""
    with soundfile.SoundFile(path) as file:
        too_long = file.frames > MOST_SECONDS * file.samplerate
        if too_long or file.frames * file.channels > _MOST_SAMPLES:
            raise ValueError(f"over {MOST_SECONDS // 60} minutes of sound")
        if _is_cut_short(file.extra_info):
            raise ValueError("the file is cut short")
        sound = Sound(file.read(dtype="float32", always_2d=True).mean(axis=1), file.samplerate)
    if not len(sound.samples) or not np.isfinite(sound.samples).all():
        raise ValueError("no usable samples")
    return sound


def _is_cut_short(log: str) -> bool:
    """libsndfile reads what there is of a WAV or AIFF, and only logs that more was declared."""
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", log)
    return sizes is not None and 1.01 * int(sizes[2]) < int(sizes[1]) < _UNKNOWN_SIZE


def sketch(sound: Sound) -> Array:
    """Mel bands by equal steps of time, from 0 (50 dB below the clip's peak) to 1."""
    power = sound.mel_power
    edges = np.linspace(0, len(power), _STEPS + 1)
    frames = np.arange(len(power))
    shares = np.minimum(edges[1:, None], frames + 1) - np.maximum(edges[:-1, None], frames)
    pooled = shares.clip(0) @ power
    return np.asarray(1 - np.log(pooled / (pooled.max() + _SILENCE) + _DEPTH).T / np.log(_DEPTH))


def vectors(sketches: Sequence[Array]) -> Array:
    """384 numbers a sound, whatever its length, loudness and sample rate.

    >>> vectors([sketch(Sound(np.ones(n, "float32"), 8000)) for n in (1, 9000)]).shape
    (2, 384)
    """
    return np.stack(sketches, dtype=np.float32).reshape(len(sketches), -1)


def grid(vectors: Array) -> Array:
    """The log-mel frames inside `vectors` as rows x 1 x 32 bands x 12 steps."""
    return vectors.reshape(-1, 1, _BANDS, _STEPS)


def properties(sound: Sound) -> dict[str, float]:
    """Seconds, loudness in dB of full scale, and the noise floor in dB of the whole.

    >>> properties(Sound(np.full(4000, 0.1), 8000))["duration"]
    0.5
    """
    power = np.sort(sound.mel_power, axis=0) + _SILENCE
    # Speech leaves each band quiet at some time, even with no pause; noise does not.
    floor = power[len(power) // 10].sum() / power.mean(axis=0).sum()
    return {
        "duration": sound.seconds,
        "loudness": float(10 * np.log10(sound.rms**2 + _SILENCE)),
        "noise_level": float(10 * np.log10(floor)),
        "sample_rate": sound.rate,
    }


@cache
def _analysis(window: int, rate: int) -> tuple[Array, Array]:
    """The taper of a frame, and triangles from its frequencies to the mel bands."""
    mels = np.log1p(np.fft.rfftfreq(window, 1 / rate) / 700)
    centres = np.linspace(np.log1p(60 / 700), np.log1p(_RATE / 2 / 700), _BANDS + 2)
    filters = (1 - abs(mels[:, None] - centres[1:-1]) / (centres[1] - centres[0])).clip(0)
    return np.hanning(window).astype(np.float32), filters.astype(np.float32)

"""Noise at a set signal-to-noise ratio, gain and time shift for audio."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import soundfile
from numpy.random import Generator

from orthogon.data.media.audio import Sound
from orthogon.learn.synthesis.noise import Noise, generated
from orthogon.learn.synthesis.span import Span, drawn, spans_of

USUAL_SNR = Span(0, 20)

_PEAK = 0.99


@dataclass(frozen=True)
class SoundChange:
    """`snr` and `gain` are in dB, and `shift` is a share of the clip's length.

    Without recordings as `noise`, each clip gets noise that is generated for it alone.
    """

    SUFFIX: ClassVar[str] = ".wav"
    LIMITS: ClassVar[dict[str, tuple[float, float]]] = {
        "snr": (-60, 100),
        "gain": (-60, 60),
        "shift": (-0.9, 0.9),
    }

    shift: Span | None = None
    snr: Span | None = None
    gain: Span | None = None
    noise: Noise | None = None

    @classmethod
    def mild(cls) -> SoundChange:
        """An augmentation that leaves nearly any label true."""
        return cls(shift=Span(-0.1, 0.1), snr=Span(15, 40), gain=Span(-6, 6))

    @property
    def settings(self) -> dict[str, str]:
        return {name: str(span) for name, span in spans_of(self).items()}

    def apply(self, sound: Sound, rng: Generator) -> tuple[Sound, dict[str, Any]]:
        """The changed sound, and the values drawn for it. A mix that would clip is turned down.

        >>> clean = Sound(np.full(8000, 0.2), 8000)
        >>> noisy, _ = SoundChange(snr=Span(10, 10)).apply(clean, np.random.default_rng(0))
        >>> round(Sound(noisy.samples - clean.samples, 8000).rms, 4)
        0.0632
        """
        values, length = drawn(self, rng), len(sound.samples)
        delay = int(values.get("shift", 0) * length)
        start = abs(delay) - delay
        samples = np.pad(sound.samples, abs(delay))[start : start + length]
        if self.snr:
            if self.noise:
                noise, values["noise"], values["noise_start"] = self.noise.excerpt(
                    length, sound.rate, rng
                )
            else:
                noise = generated(length, rng)
            wanted = Sound(samples, sound.rate).rms * 10 ** (-values["snr"] / 20)
            samples = samples + noise * (wanted / max(Sound(noise, sound.rate).rms, 1e-12))
        gain = min(10 ** (values.get("gain", 0) / 20), _PEAK / max(abs(samples).max(), 1e-12))
        values |= {"gain": float(20 * np.log10(gain)), "seconds": sound.seconds}
        return Sound((samples * gain).astype(np.float32), sound.rate), values

    def write(self, sound: Sound, path: Path) -> None:
        # soundfile would swallow the error of a full disk.
        soundfile.write(packed := BytesIO(), sound.samples, sound.rate, "PCM_16", format="WAV")
        path.write_bytes(packed.getvalue())

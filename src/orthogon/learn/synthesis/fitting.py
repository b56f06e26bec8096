"""Settings that make source files resemble a sample of the target. No label is read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from orthogon.data.media import Unreadable, audio, images, opened
from orthogon.data.roles import Kind
from orthogon.errors import InputError
from orthogon.learn.synthesis.noise import Noise
from orthogon.learn.synthesis.pictures import ImageChange
from orthogon.learn.synthesis.sounds import SoundChange
from orthogon.learn.synthesis.span import Span
from orthogon.stats.outcomes import Array

LEAST_NOISIER = 1.5  # In dB.

_SOURCE_FILES, _TARGET_FILES = 64, 256
_SNRS = tuple(range(35, -11, -5))
_WORKING_SIDE = 96
_WORTH_IT = 0.97  # A step must shrink the distance to this share.
_USUAL_JPEG_STEP = 57.6  # The mean of the standard table, at quality 50.
# Each setting's neutral value, first step and least value, and how far it then varies by row.
_SEARCH = {
    "scale": (1.0, 0.2, 0.3, 0.07),
    "stretch": (1.0, 0.16, 0.3, 0.07),
    "brightness": (1.0, 0.24, 0.05, 0.1),
    "contrast": (1.0, 0.24, 0.05, 0.1),
    "blur": (0.0, 0.8, 0.0, 0.3),
    "jitter": (0.0, 0.06, 0.0, 0.3),
}


def sounds_like(
    source: Sequence[str], target: Sequence[str], noise: Noise | None, seed: int
) -> SoundChange:
    """The ratios at which the source's noise floor spans that of the target, and its loudness."""
    clips = _sample("audio", source, _SOURCE_FILES, seed, lambda sound: sound)
    wanted = _sample("audio", target, _TARGET_FILES, seed, audio.properties)

    def measured(change: SoundChange, name: str) -> float:
        rng = np.random.default_rng(seed)
        return float(np.median([audio.properties(change.apply(c, rng)[0])[name] for c in clips]))

    quiet, usual, loud = np.quantile([each["noise_level"] for each in wanted], [0.15, 0.5, 0.85])
    change = SoundChange(noise=noise)
    if usual > measured(change, "noise_level") + LEAST_NOISIER:
        floors = [measured(replace(change, snr=Span(s, s)), "noise_level") for s in _SNRS]
        ends = np.interp([loud, quiet], np.maximum.accumulate(floors), _SNRS).round(1)
        change = replace(change, snr=Span(*ends.tolist()))
    gain = np.median([each["loudness"] for each in wanted]) - measured(change, "loudness")
    return replace(change, gain=Span.around(round(gain), 3) if abs(gain) > 3 else None)


def images_like(source: Sequence[str], target: Sequence[str], seed: int) -> ImageChange:
    """Search for the settings under which the features have the target's means and spreads."""
    sizes = _sample("image", target, _SOURCE_FILES, seed, lambda image: image.size)
    width, height = sorted(sizes, key=np.prod)[len(sizes) // 2]
    shrink = max(1, max(width, height) / _WORKING_SIDE)
    small = max(1, round(width / shrink)), max(1, round(height / shrink))
    wanted = _sample("image", target, _TARGET_FILES, seed, lambda image: image.resize(small))
    roomy = 2 * small[0], 2 * small[1]
    given = _sample("image", source, _SOURCE_FILES, seed, lambda image: _within(image, roomy))
    goal = _moments(wanted)

    @cache
    def distance(change: ImageChange) -> float:
        rng = np.random.default_rng(seed)
        return float(
            ((_moments([change.apply(image, rng)[0] for image in given]) - goal) ** 2).sum()
        )

    start = ImageChange(size=small, is_grey=all(image.mode == "L" for image in wanted))
    if distance(inverted := replace(start, is_inverted=True)) < distance(start) / 3:
        start = inverted
    values = _descended(lambda values: distance(replace(start, **_spans(values, 0))))
    # Shrinking narrowed the blur and averaged the noise away, each by its factor.
    values = {n: v * shrink if n in ("blur", "jitter") else v for n, v in values.items()}
    return replace(
        start,
        size=(width, height),
        is_grey=start.is_grey and any(image.mode != "L" for image in given),
        shift=Span(-0.03, 0.03) if values.keys() & {"scale", "stretch"} else None,
        quality=_quality(target),
        **_spans(values, 1),
    )


def _sample(
    kind: Kind, paths: Sequence[str], size: int, seed: int, keep: Callable[[Any], Any]
) -> list[Any]:
    chosen = np.random.default_rng(seed).permutation(len(paths))[:size]
    items = (opened(kind, paths[row]) for row in chosen)
    if kept := [keep(item) for item in items if not isinstance(item, Unreadable)]:
        return kept
    raise InputError(f"{paths[0]} and the files beside it cannot be read. Check the paths.")


def _within(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.resize(size) if image.width > size[0] else image


def _moments(pictures: Sequence[Image.Image]) -> Array:
    # Sharpness and noise are single numbers, weighted to count beside hundreds of features.
    details = np.array([images.detail(picture) for picture in pictures]) * [3, 20]
    features = np.hstack([images.vectors([images.sketch(p) for p in pictures]), details])
    return np.concatenate([features.mean(axis=0), features.std(axis=0)])


def _descended(distance: Callable[[dict[str, float]], float]) -> dict[str, float]:
    """Step each setting while that helps, then again with shorter steps."""
    values: dict[str, float] = {}
    for stride in (1, 0.5):
        for name, (neutral, step, least, _) in _SEARCH.items():
            for move in (step * stride, -step * stride):
                while (value := round(values.get(name, neutral) + move, 3)) >= least:
                    tried = {
                        n: v for n, v in (values | {name: value}).items() if v != _SEARCH[n][0]
                    }
                    if distance(tried) >= _WORTH_IT * distance(values):
                        break
                    values = tried
    return values


def _spans(values: dict[str, float], variety: float) -> dict[str, Any]:
    return {n: Span.around(value, variety * value * _SEARCH[n][3]) for n, value in values.items()}


def _quality(paths: Sequence[str]) -> Span | None:
    """The target's JPEG quality, from the tables in its files, if it is low enough to show."""
    qualities = []
    for path in paths[:: 1 + len(paths) // _SOURCE_FILES]:
        with Image.open(path) as file:
            table = getattr(file, "quantization", {}).get(0, [1])
        coarseness = float(np.mean(table)) / _USUAL_JPEG_STEP
        qualities.append(50 / coarseness if coarseness > 1 else 100 - 50 * coarseness)
    low, usual, high = np.quantile(qualities, [0.1, 0.5, 0.9]).round().tolist()
    return Span(low, high) if usual < 70 else None

"""Images: reading them, their light features, and their readable properties."""

import warnings
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps

from orthogon.stats.outcomes import Array

SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp"})
MOST_PIXELS = 125_000_000

# Pillow picks a decoder by content, and some of its others start outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
_SIDE = 32
_DIRECTIONS = 8
_CELLS = 4
_PATCH = 128


def read(path: str) -> Image.Image:
    """The picture as a viewer shows it: upright, on white, in 8-bit grey or colour."""
    try:
        # Pillow warns from 89 megapixels, which some phones pass.
        quiet = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
        with quiet, Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError as error:
        raise ValueError(f"over {MOST_PIXELS // 10**6} megapixels") from error
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips deep images to white.
        levels = np.nan_to_num(np.asarray(image, dtype=np.float32))
        return from_levels(levels if image.mode == "F" else levels / 65535)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def levels(image: Image.Image) -> Array:
    """Pixels from 0 to 1."""
    return np.asarray(image, dtype=np.float32) / 255


def from_levels(levels: Array) -> Image.Image:
    return Image.fromarray((levels.clip(0, 1) * 255).round().astype(np.uint8))


def sketch(image: Image.Image) -> Array:
    """The little of an image that its features are made from."""
    return np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR).convert("YCbCr"))


def vectors(sketches: Sequence[Array]) -> Array:
    """512 numbers an image: 16x16 of brightness, 8x8 of two colour axes, and edge directions.

    >>> vectors([sketch(Image.new("RGB", (640, 480))), sketch(Image.new("L", (5, 9)))]).shape
    (2, 512)
    """
    planes = np.stack(sketches).transpose(0, 3, 1, 2).astype(np.float32)
    grey, colour = planes[:, 0] / 255, (planes[:, 1:] - 128) / 255
    parts = _pooled(grey, 16), _pooled(colour, 8), _edges(grey)
    return np.hstack([part.reshape(len(planes), -1) for part in parts], dtype=np.float32)


def grid(vectors: Array) -> Array:
    """The pixels inside `vectors` as rows x 3 x 16 x 16: brightness first, then colour."""
    colour = vectors[:, 256:384].reshape(-1, 2, 8, 8).repeat(2, axis=2).repeat(2, axis=3)
    return np.concatenate([vectors[:, :256].reshape(-1, 1, 16, 16), colour], axis=1)


def properties(image: Image.Image) -> dict[str, float]:
    """Readable measures, with light and noise on a scale from 0 to 1.

    >>> properties(Image.new("L", (40, 30), 255))["brightness"]
    1.0
    """
    small = image.reduce(-(-max(image.size) // _PATCH))
    grey = levels(small.convert("L"))
    red, green, blue = np.moveaxis(levels(small.convert("RGB")), 2, 0)
    sharpness, noise = detail(image)
    return {
        "brightness": float(grey.mean()),
        "contrast": float(grey.std()),
        "colourfulness": float((abs(red - green) + abs(green - blue)).mean()),
        "sharpness": sharpness,
        "noise_level": noise,
        "width": image.width,
        "height": image.height,
    }


def detail(image: Image.Image) -> tuple[float, float]:
    """Sharpness and noise, from the centre at full size because shrinking hides both."""
    left, top = (max(0, (side - _PATCH) // 2) for side in image.size)
    grey = levels(image.crop((left, top, image.width - left, image.height - top)).convert("L"))
    if min(grey.shape) < 3:
        return 0.0, 0.0
    down = grey[1:] - grey[:-1]
    across = grey[:, 1:] - grey[:, :-1]
    sharpness = np.sqrt((down**2).mean() + (across**2).mean()) / (grey.std() + 0.01)
    # Edges are few, so the median of the finest diagonal detail sees only the noise.
    noise = np.median(abs(across[1:] - across[:-1])) / (2 * 0.6745)
    return float(sharpness), float(noise)


def _pooled(planes: Array, side: int) -> Array:
    step = _SIDE // side
    corners = (planes[..., y::step, x::step] for y in range(step) for x in range(step))
    return np.asarray(sum(corners) / step**2)


def _edges(grey: Array) -> Array:
    """The strength of the edges of each direction in each cell, whatever the contrast."""
    down, across = np.gradient(grey, axis=(1, 2))
    turn = np.rint(np.arctan2(down, across) * _DIRECTIONS / (2 * np.pi)).astype(int) % _DIRECTIONS
    cell = np.arange(_SIDE) * _CELLS // _SIDE
    width = _CELLS**2 * _DIRECTIONS
    slots = turn + (cell[:, None] * _CELLS + cell) * _DIRECTIONS
    slots += np.arange(len(grey))[:, None, None] * width
    sums = np.bincount(slots.ravel(), np.hypot(down, across).ravel(), len(grey) * width)
    sums = sums.reshape(len(grey), width)
    return np.asarray(4 * np.sqrt(sums / (sums.sum(axis=1, keepdims=True) + 1e-6)))

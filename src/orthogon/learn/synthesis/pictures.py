"""Scale, shift, blur, lighting, noise and compression for images."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter

from orthogon.data.media.images import from_levels, levels
from orthogon.learn.synthesis.span import Span, drawn, spans_of


@dataclass(frozen=True)
class ImageChange:
    """Applied in the order in which a camera would do it.

    Attributes:
        scale: The zoom, about the centre; `stretch` widens as well.
        shift: The move along each axis, as a share of the side.
        size: The width and height to resize to.
        blur: A Gaussian's radius in pixels.
        contrast: A factor on each pixel's distance from the image's mean.
        brightness: A factor on each pixel.
        jitter: The standard deviation of the noise, where white is 1.
        quality: Of JPEG compression.
    """

    SUFFIX: ClassVar[str] = ".png"
    LIMITS: ClassVar[dict[str, tuple[float, float]]] = {
        "scale": (0.1, 10),
        "shift": (-1, 1),
        "blur": (0, 100),
        "contrast": (0, 10),
        "brightness": (0, 10),
        "jitter": (0, 1),
        "quality": (1, 100),
    }

    scale: Span | None = None
    stretch: Span | None = None
    shift: Span | None = None
    size: tuple[int, int] | None = None
    is_grey: bool = False
    is_inverted: bool = False
    blur: Span | None = None
    contrast: Span | None = None
    brightness: Span | None = None
    jitter: Span | None = None
    quality: Span | None = None

    @classmethod
    def mild(cls) -> ImageChange:
        """An augmentation that leaves nearly any label true."""
        return cls(scale=Span(0.9, 1.1), shift=Span(-0.06, 0.06), brightness=Span(0.85, 1.15))

    @property
    def settings(self) -> dict[str, str]:
        words = {name: str(span) for name, span in spans_of(self).items()}
        words |= {"size": f"{self.size[0]}x{self.size[1]}"} if self.size else {}
        switches = {"grey": self.is_grey, "inverted": self.is_inverted}
        return words | {name: "yes" for name, is_on in switches.items() if is_on}

    def apply(self, image: Image.Image, rng: Generator) -> tuple[Image.Image, dict[str, Any]]:
        """The changed image, and the values that were drawn for it.

        >>> change = ImageChange(brightness=Span(0.5, 0.5))
        >>> change.apply(Image.new("L", (2, 2), 200), np.random.default_rng(0))[0].getpixel((0, 0))
        100
        """
        values = drawn(self, rng)
        values |= {"shift_down": self.shift.draw(rng)} if self.shift else {}
        image = image.convert("L") if self.is_grey else image
        if self.scale or self.stretch or self.shift:
            image = _moved(image, values)
        if self.size:
            image = image.resize(self.size, Image.Resampling.BICUBIC)
        if self.blur:
            image = image.filter(ImageFilter.GaussianBlur(values["blur"]))
        if self.is_inverted or self.contrast or self.brightness or self.jitter:
            image = self._lit(image, values, rng)
        if self.quality:
            image.save(packed := BytesIO(), "JPEG", quality=round(values["quality"]))
            image = Image.open(packed).copy()
        return image, values

    def write(self, image: Image.Image, path: Path) -> None:
        image.save(path, "PNG", compress_level=1)

    def _lit(self, image: Image.Image, values: dict[str, Any], rng: Generator) -> Image.Image:
        light = 1 - levels(image) if self.is_inverted else levels(image)
        light += (values.get("contrast", 1) - 1) * (light - light.mean())
        light *= values.get("brightness", 1)
        if self.jitter:
            light += values["jitter"] * rng.standard_normal(light.shape, np.float32)
        return from_levels(light)


def _moved(image: Image.Image, values: dict[str, Any]) -> Image.Image:
    """What comes into the frame takes the colour of its corners."""
    width, height = image.size
    down = 1 / values.get("scale", 1)
    across = down / values.get("stretch", 1)
    left = width * (0.5 - across * (0.5 + values.get("shift", 0)))
    top = height * (0.5 - down * (0.5 + values.get("shift_down", 0)))
    corners = [np.ravel(image.getpixel((x, y)) or 0) for x in (0, -1) for y in (0, -1)]
    return image.transform(
        image.size,
        Image.Transform.AFFINE,
        (across, 0, left, 0, down, top),
        Image.Resampling.BICUBIC,
        fillcolor=tuple((sum(corners, corners[0] * 0) // 4).tolist()),
    )

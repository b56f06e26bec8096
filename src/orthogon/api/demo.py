"""`demo`: a diagnosis of data that needs no download."""

from dataclasses import replace

import numpy as np
import polars as pl

from orthogon.api.command import standalone
from orthogon.api.diagnose import diagnose
from orthogon.api.options import Amount
from orthogon.api.report import Report

_PHONE_SHARE = 0.4
_BLUR, _NOISE = 0.9, 1.0  # In pixels, and in the 16 grey levels of these images.


@standalone
def demo(
    *,
    budget: Amount = "10s",
    jobs: int | None = None,
    seed: int = 0,
) -> Report:
    """Diagnose a model that learns from clean scans of digits and is used on phone photos.

    Args:

    >>> list(demo(budget=0).data.rows)
    ['train', 'train-dev', 'dev', 'test']
    """
    table = _digits(seed)
    result = diagnose(table, target="camera=phone", human="2%", budget=budget, jobs=jobs, seed=seed)
    note = (
        "The photos are scikit-learn's digits, blurred and made noisy; 2% human error is assumed."
    )
    data = replace(result.data, name="the demo digits")
    return replace(result, data=data, notes=[note, *result.notes])


def _digits(seed: int) -> pl.DataFrame:
    from scipy.ndimage import gaussian_filter
    from sklearn.datasets import load_digits

    digits, generator = load_digits(), np.random.default_rng(seed)
    is_phone = generator.random(len(digits.target)) < _PHONE_SHARE
    images = digits.images.copy()
    blurred = gaussian_filter(images[is_phone], _BLUR, axes=(1, 2))
    images[is_phone] = (blurred + generator.normal(0, _NOISE, blurred.shape)).clip(0, 16).round()
    pixels = pl.DataFrame(images.reshape(len(images), -1), schema=list(digits.feature_names))
    camera = np.where(is_phone, "phone", "scanner")
    return pixels.with_columns(camera=pl.Series(camera), label=pl.Series(digits.target))

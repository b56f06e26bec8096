"""`synthesize`: training rows made to look like the target."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

import numpy as np
import polars as pl

from orthogon.analysis.finding import Finding
from orthogon.analysis.mismatch import has_label
from orthogon.analysis.mismatch.memorized import (
    FEWEST_CLIPS,
    NoiseCheck,
    check_noise,
    noise_findings,
)
from orthogon.api.command import command
from orthogon.api.mismatch import with_target_splits
from orthogon.api.result import Result
from orthogon.api.synthesis_target import is_own_dev, target_sample
from orthogon.data.atomic import replacing
from orthogon.data.dataset import Dataset
from orthogon.data.formats.folders import RECORD
from orthogon.data.load import load
from orthogon.data.media import media_columns
from orthogon.data.roles import Columns, Source
from orthogon.errors import InputError
from orthogon.learn.synthesis.choice import chosen_change
from orthogon.learn.synthesis.noise import Noise
from orthogon.learn.synthesis.sounds import SoundChange
from orthogon.learn.synthesis.span import Written
from orthogon.learn.synthesis.writing import Order, needs_table, write_rows
from orthogon.report.page import Page
from orthogon.report.views.synthesize import synthesis_page

_TEXT_STAYS = "Text is written as it was: no setting changes it."


@dataclass(frozen=True, repr=False)
class SynthesizeResult(Result):
    """What was made.

    Attributes:
        train: The folder or table to give as --train.
        noise_reuse: The seconds of noise used over the seconds available.
    """

    rows: int
    out: str | None
    train: str | None
    seed: int
    settings: dict[str, str]
    noise_reuse: float | None
    held_out_noise: list[str]
    noise_check: NoiseCheck | None
    findings: list[Finding]
    notes: list[str]

    def page(self) -> Page:
        return synthesis_page(**{k: v for k, v in vars(self).items() if k != "seed"})


@command
def synthesize(
    data: Source = None,
    y: Source = None,
    *,
    out: str | os.PathLike[str] | None = None,
    like: Source = None,
    noise: str | os.PathLike[str] | None = None,
    snr: Written = None,
    gain: Written = None,
    shift: Written = None,
    scale: Written = None,
    blur: Written = None,
    brightness: Written = None,
    contrast: Written = None,
    quality: Written = None,
    jitter: Written = None,
    missing: Written = None,
    copies: int = 1,
    originals: bool = False,
    jobs: int | None = None,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> SynthesizeResult:
    """Make the training rows look like the target. With no setting, augment them mildly.

    Args:
        data: A table, or a folder of images or audio. Without splits, all rows are changed.
        y: The labels, if `data` holds only features.
        out: The folder to write. Without it, only the settings and findings are given.
        like: A sample of the target, labelled or not, to fit the settings to; or the word dev.
        noise: Audio: a folder of noise recordings. Without it, noise is generated.
        snr: Audio: the signal-to-noise ratio in dB. Each setting is a number or LOW:HIGH.
        gain: Audio: the change of loudness in dB.
        shift: Audio and images: the move, as a share of the length or side.
        scale: Images: the zoom.
        blur: Images: the radius in pixels.
        brightness: Images: a factor.
        contrast: Images: a factor.
        quality: Images: the JPEG quality, from 1 to 100.
        jitter: Gaussian noise: for images where white is 1, for tables in standard deviations.
        missing: Tables: the share of cells to blank.
        copies: How many changed rows to make of each.
        originals: Write each row as it was too.
        jobs: How many processes change files. Default: one for each core.
        seed: The same seed gives the same files.

    >>> table = {"size": [n / 7 for n in range(50)], "label": [0, 1] * 25}
    >>> made = synthesize(table, missing="10%", copies=2, out="more")
    >>> made.rows, made.settings
    (100, {'missing size': '0.1'})
    """
    if copies < 1 or seed < 0:
        raise InputError("--copies must be at least 1, and --seed at least 0.")
    dataset, is_own = load(data, y, needs_label=False, **columns), is_own_dev(like, data)
    if is_own and dataset.splits is None and dataset.is_target is not None:
        dataset = with_target_splits(dataset, seed)
    rows = _training_rows(dataset)
    recordings = None if noise is None else Noise.read(noise)
    if recordings and dataset.splits is not None:
        recordings = recordings.with_some_held_out()
    given = {"snr": snr, "gain": gain, "shift": shift, "scale": scale, "blur": blur}
    given |= {"brightness": brightness, "contrast": contrast, "quality": quality}
    given |= {"jitter": jitter, "missing": missing}
    target = None if like is None else target_sample(like, dataset, is_own)
    change = chosen_change(rows, given, target, recordings, seed)
    files = [path for name in media_columns(dataset) for path in dataset.frame[name]]
    is_parquet = isinstance(data, str | os.PathLike) and Path(data).suffix == ".parquet"
    order = Order(copies, originals, ".parquet" if is_parquet else ".csv", seed, jobs)
    place = None if out is None else str(out)
    train = str(Path(place, f"train{order.suffix}")) if place and needs_table(rows) else place
    with _folder(out, [data, like, noise, *columns.values()], files) as folder:
        manifest = write_rows(rows, change, folder, order)
        notes = [*dataset.notes, *[_TEXT_STAYS] * ("text" in rows.roles.features.values())]
        made = SynthesizeResult(
            len(manifest), place, train, seed, change.settings, None, [], None, [], notes
        )
        if isinstance(change, SoundChange):
            made = _with_noise(made, rows, change, manifest)
        (folder / RECORD).write_text(made.to_json(), "utf-8")
    return made


def _training_rows(dataset: Dataset) -> Dataset:
    rows = np.arange(len(dataset)) if dataset.splits is None else dataset.rows("train")
    if dataset.is_target is not None:
        rows = rows[~dataset.is_target[rows]]
    if not len(rows):
        raise InputError(
            f"{dataset.name} has no source rows in train, and no others may be changed: dev and "
            "test must stay real. Mark some rows as train."
        )
    return dataset.take(rows)


def _with_noise(
    made: SynthesizeResult, rows: Dataset, change: SoundChange, manifest: pl.DataFrame
) -> SynthesizeResult:
    if not change.noise:
        return made
    used = manifest["synthesis_seconds" if "seconds" in rows.frame else "seconds"].sum()
    reuse = float(used) / sum(change.noise.seconds)
    labelled = rows.take(np.flatnonzero(has_label(rows)))
    check = check_noise(labelled, change, made.seed) if len(labelled) >= FEWEST_CLIPS else None
    return replace(
        made,
        noise_reuse=reuse,
        held_out_noise=list(change.noise.held_out),
        noise_check=check,
        findings=noise_findings(change.noise, reuse, check),
        notes=[*made.notes, *change.noise.notes],
    )


@contextmanager
def _folder(
    out: str | os.PathLike[str] | None, inputs: list[Any], files: list[str]
) -> Iterator[Path]:
    if out is None:
        with TemporaryDirectory() as scratch:
            yield Path(scratch)
        return
    place = Path(out).expanduser().resolve()
    if (
        place.exists()
        and not (place / RECORD).is_file()
        and (place.is_file() or any(place.iterdir()))
    ):
        raise InputError(f"{out} exists, and synthesize did not make it. Choose another name.")
    for folder in (Path(each) for each in inputs if isinstance(each, str | os.PathLike)):
        if folder.expanduser().resolve() in place.parents:
            raise InputError(f"{out} lies inside the input {folder}. Choose a place outside it.")
    with replacing(out, [*inputs, *{Path(file).parent for file in files}]) as draft:
        draft.mkdir()
        yield draft

"""`synthesize`: training rows made to look like the target."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from orthogon.analysis.finding import Finding
from orthogon.analysis.mismatch import has_label
from orthogon.analysis.noise_reuse import (
    FEWEST_CLIPS,
    NoiseCheck,
    check_noise,
    noise_findings,
)
from orthogon.api.command import command
from orthogon.api.marks import with_corrections
from orthogon.api.mismatch import with_target_splits
from orthogon.api.options import Place
from orthogon.api.result import Result
from orthogon.api.synthesis_output import next_command, output_folder
from orthogon.api.synthesis_target import is_own_dev, target_sample
from orthogon.data.dataset import Dataset
from orthogon.data.formats.folders import RECORD
from orthogon.data.load import load
from orthogon.data.roles import SPLITS, Columns, Source
from orthogon.errors import InputError
from orthogon.learn.synthesis.choice import chosen_change
from orthogon.learn.synthesis.noise import Noise
from orthogon.learn.synthesis.sounds import SoundChange
from orthogon.learn.synthesis.span import Written
from orthogon.learn.synthesis.writing import Order, needs_table, taken, write_train, write_unchanged
from orthogon.project.settings import SPLIT_FILES
from orthogon.report.page import Page
from orthogon.report.views.synthesize import (
    next_section,
    noise_section,
    settings_section,
    synthesis_page,
)
from orthogon.stats.outcomes import Array
from orthogon.stats.words import count


@dataclass(frozen=True, repr=False)
class SynthesizeResult(Result):
    """What was made.

    Attributes:
        rows: How many were made from source rows, originals included.
        train: The folder or table to give as --train; `dev` and `test` likewise.
        next: The command that judges a model trained on them.
        noise_reuse: The seconds of noise used over the seconds available.
    """

    rows: int
    out: str | None
    train: str | None
    dev: str | None
    test: str | None
    next: str | None
    seed: int
    settings: dict[str, str]
    notes: list[str]
    noise_reuse: float | None = None
    held_out_noise: list[str] = field(default_factory=list)
    noise_check: NoiseCheck | None = None
    findings: list[Finding] = field(default_factory=list)

    def page(self) -> Page:
        noise = noise_section(self.noise_reuse, self.held_out_noise, self.noise_check)
        sections = [next_section(self.next, self.dev), settings_section(self.settings), noise]
        return synthesis_page(self.rows, self.out, self.findings, sections, self.notes)


@command
def synthesize(
    data: Source = None,
    y: Source = None,
    *,
    out: Place | None = None,
    like: Source = None,
    noise: Place | None = None,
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
        out: The folder to write. Dev and test, if there are any, go beside train unchanged.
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

    >>> table = {"size": [n / 7 for n in range(50)], "label": [0, 1] * 25}
    >>> made = synthesize(table, missing="10%", copies=2, out="more")
    >>> made.rows, made.settings
    (100, {'missing size': '0.1'})
    """
    if copies < 1:
        raise InputError(f"--copies is {copies}. Give a whole number from 1.")
    dataset = with_corrections(_with_splits(load(data, y, needs_label=False, **columns), seed))
    source, real = _training_rows(dataset)
    recordings = None if noise is None else Noise.read(noise)
    if recordings and dataset.splits is not None:
        recordings = recordings.with_some_held_out()
    given = {"snr": snr, "gain": gain, "shift": shift, "scale": scale, "blur": blur}
    given |= {"brightness": brightness, "contrast": contrast, "quality": quality}
    given |= {"jitter": jitter, "missing": missing}
    target = None if like is None else target_sample(like, dataset, is_own_dev(like, data))
    change = chosen_change(taken(dataset, source), given, target, recordings, seed)
    inputs = [data, like, noise, *map(columns.get, SPLIT_FILES)]
    paths = [Path(each) for each in inputs if isinstance(each, str | os.PathLike)]
    is_parquet = any(path.suffix == ".parquet" for path in paths)
    order = Order(copies, originals, ".parquet" if is_parquet else ".csv", seed, jobs)
    with output_folder(out, dataset, paths) as folder:
        manifest = write_train(dataset, source, real, change, folder, order)
        names = {"train": f"train{order.suffix}" * needs_table(dataset)}
        names |= _write_others(dataset, folder, order.suffix)
        files = {} if out is None else {split: str(Path(out, names[split])) for split in names}
        made = SynthesizeResult(
            rows=len(manifest) - len(real),
            out=None if out is None else str(out),
            train=files.get("train"),
            dev=files.get("dev"),
            test=files.get("test"),
            next=next_command(files, dataset, columns),
            seed=seed,
            settings=change.settings,
            notes=_notes(dataset, real),
        )
        if isinstance(change, SoundChange):
            made = _with_noise(made, dataset.take(source), change, manifest)
        (folder / RECORD).write_text(made.to_json(), "utf-8")
    return made


def _with_splits(dataset: Dataset, seed: int) -> Dataset:
    """Target rows fall into the dev and test that `diagnose` makes of them."""
    if dataset.splits is not None or dataset.is_target is None:
        return dataset
    dataset = with_target_splits(dataset, seed)
    splits = np.array(dataset.splits)
    splits[dataset.rows("train-dev")] = SPLITS.index("train")
    return replace(dataset, splits=splits)


def _training_rows(dataset: Dataset) -> tuple[Array, Array]:
    """Those to change, and those that are like the target already."""
    rows = np.arange(len(dataset)) if dataset.splits is None else dataset.rows("train")
    is_real = np.zeros(len(rows), bool) if dataset.is_target is None else dataset.is_target[rows]
    if is_real.all():
        raise InputError(
            f"{dataset.name} has no source rows in train, and no others may be changed: dev and "
            "test must stay real. Mark some rows as train."
        )
    return rows[~is_real], rows[is_real]


def _write_others(dataset: Dataset, folder: Path, suffix: str) -> dict[str, str]:
    """Write dev and test where they have labels, and return their files' names."""
    names = {}
    for split in ("dev", "test") if dataset.splits is not None else ():
        if has_label(rows := dataset.take(dataset.rows(split))).any():
            names[split] = f"{split}{suffix}"
            write_unchanged(rows, folder / names[split])
    return names


def _notes(dataset: Dataset, real: Array) -> list[str]:
    notes = list(dataset.notes)
    if "text" in dataset.roles.features.values():
        notes.append("Text is written as it was: no setting changes it.")
    if len(real):
        notes.append(f"Train also holds its {count(len(real), 'target row')}, unchanged.")
    if len(dataset.rows("train-dev")):
        notes.append("Train-dev is left out, since it is no longer drawn like train.")
    return notes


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

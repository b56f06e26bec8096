"""A trained model's diagnosis with its training curves, and the summary of `predict`."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from orthogon.learn.nets.history import Epoch
from orthogon.report.page import Line, Lines, Page, Section, Table, Text
from orthogon.stats.scale import Scale
from orthogon.stats.words import count, number

_LOSS = Scale("loss", higher_is_better=False, perfect=0.0, is_rate=False)
_ROWS_SHOWN, _COLUMNS_SHOWN = 5, 6


def train_page(
    diagnosis: Page, rows: int, out: str | None, history: Sequence[Epoch], kept_epoch: int | None
) -> Page:
    words = f"Trained on {count(rows, 'row')}"
    words += f" for {count(len(history), 'epoch')}, keeping epoch {kept_epoch}" if history else ""
    words += f". Saved in {out}." if out else ". Not saved: give --out."
    epochs = [epoch.epoch for epoch in history]
    lines = [Line("during training", epochs, [epoch.loss for epoch in history])]
    if inner := [epoch.val_loss for epoch in history if epoch.val_loss is not None]:
        lines.append(Line("inner split", epochs, inner))
    curves = Section("Training", [Lines(lines, "epoch", _LOSS)] if history else [], "html")
    return replace(
        diagnosis, lead=[*diagnosis.lead, Text(words)], sections=[*diagnosis.sections, curves]
    )


def predict_page(added: pl.LazyFrame, out: str | None, notes: Sequence[str]) -> Page:
    answered = added.select(pl.col("prediction").count()).collect().item()
    headline = f"Predicted {count(answered, 'row')}"
    headline += f", and wrote them to {out}." if out else ". Give --out FILE to write them."
    first = added.head(_ROWS_SHOWN).collect()
    if first.width > _COLUMNS_SHOWN:
        likeliest = pl.max_horizontal(pl.exclude("prediction")).alias("highest probability")
        first = first.select("prediction", likeliest)
    rows = [[_cell(value) for value in row] for row in first.rows()]
    sections = [Section("The first rows", [Table(first.columns, rows)])]
    return Page("Predictions", headline, [Text(note, "bad") for note in notes], sections)


def _cell(value: object) -> str:
    return number(value) if isinstance(value, float) else "" if value is None else str(value)

"""A Dataset whose text, images or audio stand as a pretrained model's embeddings."""

import hashlib
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.data.media import Unreadable, left_out, opened
from orthogon.data.roles import Kind
from orthogon.errors import InputError
from orthogon.learn.encoders.embedded import Embedded, encoder_of
from orthogon.learn.encoders.source import Encoder, find_encoder
from orthogon.learn.encoders.store import store, stored
from orthogon.learn.progress import WATCHER
from orthogon.stats.outcomes import Array

BATCH = 16


def with_encoder(dataset: Dataset, name: str | os.PathLike[str] | None) -> Dataset:
    """The dataset with each column that the encoder reads embedded; as it is, without one.

    Args:
        name: A Hugging Face name, or a folder that `save_pretrained` wrote.
    """
    if name is None or encoder_of(dataset) == name:
        return dataset
    encoder = find_encoder(name)
    columns = encoder.columns(dataset)
    vectors = {column: _embedded(encoder, dataset.frame[column].to_list()) for column in columns}
    fields: dict[str, Any] = {**vars(dataset), "encoder": encoder.name}
    return replace(Embedded(**fields), vectors={**dataset.vectors, **vectors})


def items_of(kind: Kind, cells: Sequence[Any]) -> list[Any]:
    """The texts, images or sounds that these cells stand for."""
    items = [
        _made_up(kind, cell) if isinstance(cell, list) else _read(kind, cell) for cell in cells
    ]
    if bad := [item for item in items if isinstance(item, Unreadable)]:
        raise InputError(f"Files changed while they were in use. {left_out(bad)}")
    return items


def _read(kind: Kind, cell: str | None) -> Any:
    return cell or "" if kind == "text" else opened(kind, cell)


def _made_up(kind: Kind, numbers: list[float]) -> Any:
    """A saved model's check rows hold numbers and no files, so the numbers are the content."""
    from orthogon.data.media.audio import Sound
    from orthogon.data.media.images import from_levels

    levels = np.resize(np.array(numbers, np.float32) % 1, (16, 16))
    if kind == "text":
        return " ".join(f"{level:.2f}" for level in levels[0])
    return from_levels(levels) if kind == "image" else Sound(levels.ravel(), 8000)


def _key(kind: Kind, cell: Any) -> bytes:
    is_file = kind != "text" and isinstance(cell, str) and Path(cell).is_file()
    return hashlib.sha256(Path(cell).read_bytes() if is_file else repr(cell).encode()).digest()


def _embedded(encoder: Encoder, cells: list[Any]) -> Array:
    keys = [_key(encoder.kind, cell) for cell in cells]
    vectors = stored(encoder.stamp, keys)
    new = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in vectors}
    waiting, step = list(new), max(16 * BATCH, len(new) // 20)
    for start in range(0, len(waiting), step):
        part = waiting[start : start + step]
        WATCHER.get()(f"Embedding, {start:,} of {len(waiting):,} done", math.inf, math.inf)
        made = dict(zip(part, run_encoder(encoder, [new[key] for key in part]), strict=True))
        store(encoder.stamp, made)
        vectors |= made
    return np.stack([vectors[key] for key in keys])


def run_encoder(
    encoder: Encoder, cells: Sequence[Any], tuned: Mapping[str, Array] | None = None
) -> Array:
    """Embed these cells afresh, with any `tuned` weights in the place of the encoder's own."""
    import torch

    from orthogon.learn.encoders.body import body_of

    body = body_of(encoder)
    weights = {name: torch.tensor(one).to(body.model.device) for name, one in (tuned or {}).items()}
    # Texts of like length share a batch, which spares padding.
    order, vectors = np.argsort([len(cell or "") for cell in cells], kind="stable"), []
    for start in range(0, len(cells), BATCH):
        items = items_of(encoder.kind, [cells[row] for row in order[start : start + BATCH]])
        try:
            vectors.append(body(items, weights).cpu().numpy())
        except (TypeError, ValueError, RuntimeError, AttributeError, KeyError) as error:
            raise InputError(
                f"{encoder.name} does not run as an encoder of {encoder.kind}: {error}. "
                "Name another."
            ) from error
    return np.concatenate(vectors)[order.argsort()]

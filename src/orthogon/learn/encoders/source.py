"""Where a pretrained model's files are, and what kind of input they take."""

import hashlib
import math
import os
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from orthogon.data.dataset import Dataset
from orthogon.data.roles import Kind
from orthogon.errors import InputError
from orthogon.learn.progress import WATCHER

# Settings, vocabularies and weights. Code and pickles are never fetched.
_FETCHED = ["*.json", "*.txt", "*.model", "model*.safetensors"]
_PLURALS = {"text": "text", "image": "images", "audio": "audio"}


@dataclass(frozen=True)
class Encoder:
    """A pretrained model on disk. `stamp` changes when any of its files does."""

    name: str
    folder: Path
    kind: Kind
    stamp: str

    def columns(self, rows: Dataset) -> list[str]:
        """The features that it can read."""
        names = [name for name, kind in rows.roles.features.items() if kind == self.kind]
        if not names:
            raise InputError(
                f"The encoder {self.name} reads {_PLURALS[self.kind]}, and no input of {rows.name} "
                "is of that kind. Name an encoder for its inputs, or leave out --encoder."
            )
        return names


def find_encoder(given: str | os.PathLike[str]) -> Encoder:
    """The model in this folder, or else the one of this name on Hugging Face, downloaded once."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError('An encoder needs PyTorch and transformers. Run: pip install ".[nets]"')
    name, local = str(given), Path(given).expanduser()
    name, folder = (str(local.resolve()), local) if local.is_dir() else (name, _downloaded(name))
    if not ((folder / "config.json").is_file() and any(folder.glob("*.safetensors"))):
        raise InputError(
            f"The encoder {given} has no config.json with safetensors weights, and other formats "
            "can run code. Name another, or convert it with save_pretrained."
        )
    files = sorted(file.resolve() for file in folder.iterdir() if file.is_file())
    facts = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return Encoder(name, folder, _kind(folder), hashlib.sha256(repr(facts).encode()).hexdigest())


@cache
def _downloaded(name: str) -> Path:
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    # A huge timeout is how a mirror's users ask for none, but over 24 days it overflows select().
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    WATCHER.get()(f"Fetching {name}", math.inf, math.inf)
    try:
        with disable_progress_bars():
            return Path(snapshot_download(name, allow_patterns=_FETCHED, ignore_patterns=["*/*"]))
    except Exception as error:  # The client raises errors of its own and of its HTTP library.
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"The encoder {name} is no folder here, and could not be downloaded: {reason}. "
            "Check the name on Hugging Face, or give a folder."
        ) from error


def _kind(folder: Path) -> Kind:
    files = folder.glob("*processor_config.json")
    settings = "".join(file.read_text("utf-8", "replace") for file in files)
    if "sampling_rate" in settings:
        return "audio"
    return "image" if "image" in settings else "text"

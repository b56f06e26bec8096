"""A call's options as the words of a command line, for advice that can be pasted."""

import os
import shlex

from orthogon.api.loading import OneLabel
from orthogon.data.dataset import Dataset
from orthogon.data.roles import Columns, Source
from orthogon.learn.encoders.embedded import encoder_of


def reading_words(data: Source, dataset: Dataset, columns: Columns) -> str:
    """The words of a command line that read the same data in the same way."""
    data = data.source if isinstance(data, OneLabel) else data
    is_path = isinstance(data, str | os.PathLike)
    words = [] if data is None else [str(data) if is_path else "DATA"]
    options = {"label": dataset.roles.label, **columns}
    options |= {"encoder": encoder_of(dataset)} if encoder_of(dataset) else {}
    for name in options.keys() & {"prediction", "probability"}:
        options["ignore"] = [*_several(options.get("ignore", ())), options.pop(name)]
    for name, given in options.items():
        for value in _several(given):
            is_plain = isinstance(value, str | int | float | os.PathLike)
            words += [f"--{name.replace('_', '-')}", str(value) if is_plain else "FILE"]
    return shlex.join(words)


def goal_words(metric: object, cost: object, by: str | None, over: str | None) -> str:
    """The words of a command line that set the same metric, as far as it has a name."""
    options = {"--metric": metric, "--cost": cost, "--by": by, "--over": over}
    pairs = ((name, value) for name, given in options.items() for value in _several(given))
    return shlex.join(f"{name}={value}" for name, value in pairs if isinstance(value, str))


def _several(given: object) -> list[object]:
    is_several = isinstance(given, list | tuple) and all(isinstance(item, str) for item in given)
    return list(given) if isinstance(given, list | tuple) and is_several else [given]

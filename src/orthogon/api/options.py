"""The options that several commands share, each worded once."""

import inspect
import os
import re
from collections.abc import Callable, Sequence
from typing import Literal

type Amount = str | float  # Such as "20s" or "1%".
type Levels = Amount | Sequence[Amount]
type Texts = str | Sequence[str]
type Over = Literal["mean", "worst"]
type Place = str | os.PathLike[str]

SHARED = {
    "y": "The labels, if `data` holds only features.",
    "model": "FILE.py:NAME of an estimator or a function train(X, y); or a built-in learner.",
    "encoder": "A pretrained model, by Hugging Face name or folder, that embeds the inputs.",
    "metric": "The metric to optimize: a name, or FILE.py:NAME. Default: error, or rmse.",
    "require": "A limit such as 'recall>=0.9' or 'latency_ms<1000'. Repeatable.",
    "facts": "A table with a 'model' column and numbers measured elsewhere.",
    "cost": "What a mistake costs: TRUTH:PREDICTED=5, fp=1 or fn=10. Repeatable.",
    "by": "A column of regions. The metric is taken in every region.",
    "over": "How regions, or several labels, are combined. Default: mean.",
    "human": "A human level in the metric. Repeat it for several; the best is the floor.",
    "human_target": "The human level on the target, if it is not that on the source.",
    "budget": "The wall-clock limit for training, such as 20s.",
    "min_gain": "The least gain worth working for, such as 0.5%.",
    "open_test": "Score a model that is trained or run here on test too.",
    "jobs": "How many trials run at once. 1 trains in this process.",
    "scheduler": "The address of a Dask scheduler, on whose workers the trials run.",
    "seed": "The same seed gives the same result, unless a budget cuts it short.",
    "report": "A file to write the result to: a page if it ends in .html, JSON if in .json.",
}


def documented(function: Callable[..., object]) -> str:
    """Its docstring, with a line under Args for each shared option that it does not word itself.

    >>> def roll(sides: int, seed: int) -> None:
    ...     '''Roll a die.
    ...
    ...     Args:
    ...         sides: How many it has.
    ...     '''
    >>> [line.split()[0] for line in documented(roll).splitlines()[3:]]
    ['sides:', 'seed:', 'report:']
    """
    text, start, examples = inspect.cleandoc(function.__doc__ or "").partition("\n\n>>>")
    summary, _, own = text.partition("\n\nArgs:\n")
    worded = set(re.findall(r"^    (\w+):", own, re.MULTILINE))
    names = [*inspect.signature(function).parameters, "report"]
    lines = [f"    {name}: {SHARED[name]}" for name in names if name in SHARED.keys() - worded]
    return f"{summary}\n\nArgs:\n" + "\n".join([*own.splitlines(), *lines]) + start + examples

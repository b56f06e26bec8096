"""What mends a finding: options to add, a new split, or work by hand."""

import shlex
from dataclasses import dataclass
from typing import Literal

from orthogon.data.dataset import Dataset


@dataclass(frozen=True)
class Fix:
    """`text` is for people. `options` go to `command`, which is None if no command can mend it."""

    text: str
    command: Literal["split", "diagnose"] | None = None
    options: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


def by_options(option: str, *columns: str) -> Fix:
    """The same run with this option for each column.

    >>> by_options("--ignore", "paid", "paid on").text
    "--ignore paid --ignore 'paid on'"
    """
    options = tuple(shlex.join([option, column]) for column in columns)
    return Fix(" ".join(options), "diagnose", options)


def by_new_split(*options: str) -> Fix:
    return Fix(" ".join(["orthogon split DATA", *options, "--out FILE"]), "split", options)


def by_role(dataset: Dataset, option: str, column: str) -> Fix:
    """Naming a column is enough where orthogon makes the split. The user's own must be remade."""
    fix = by_options(option, column)
    return by_new_split(*fix.options) if dataset.roles.split else fix

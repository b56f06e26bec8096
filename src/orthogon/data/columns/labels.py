"""Labels to classes: 1, 1.0 and "1" are one class, and so are "Yes" and "yes "."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from orthogon.data.columns.cells import BLANKS, DOUBTFUL
from orthogon.errors import InputError, suggestion
from orthogon.stats.outcomes import Array

_NUMBER = re.compile(r"[-+]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})(e[-+]?\d{1,2})?")
_CASED_LETTERS = 10
# Full-width letters and digits, as East Asian keyboards type them.
_NARROW = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_PAIRS = (("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"))


def class_key(value: object) -> str:
    """What all spellings of one value have in common.

    >>> class_key(1.0), class_key("1"), class_key("Yes ")
    ('1', '1', 'yes')
    """
    text = unicodedata.normalize("NFC", str(value)).translate(_NARROW)
    text = " ".join(text.casefold().split())
    if not _NUMBER.fullmatch(text):
        return text.removesuffix(".") if text[-3:-1].isalpha() else text
    number = Decimal(text)
    return str(int(number)) if number == int(number) else f"{number:f}".rstrip("0")


def is_number(key: str) -> bool:
    return _NUMBER.fullmatch(key) is not None


def truth_value(key: str) -> bool | None:
    """Whether a class says yes or no, if it says either."""
    return next((key == yes for no, yes in _PAIRS if key in (no, yes)), None)


def opposite(key: str) -> str | None:
    """The other half of 0 and 1, false and true, or no and yes."""
    return next((no if key == yes else yes for no, yes in _PAIRS if key in (no, yes)), None)


def are_bits(cells: pl.Series) -> bool:
    """Whether a column holds both 0 and 1 and nothing else, so that it needs no hashing."""
    is_whole = cells.dtype == pl.Boolean or cells.dtype.is_integer()
    return is_whole and not cells.has_nulls() and (cells.min(), cells.max()) == (0, 1)


def spellings(cells: pl.Series) -> list[Any]:
    """The distinct values of a column, the most frequent first."""
    if are_bits(cells):
        return [cells.min(), cells.max()][:: -1 if 2 * cells.sum() > len(cells) else 1]
    counts = cells.rename("value").drop_nulls().value_counts()
    return counts.sort(["count", "value"], descending=[True, False])["value"].to_list()


@dataclass(frozen=True)
class Classes:
    """Classes in order, each as the user's data most often holds it.

    >>> classes = Classes.of([pl.Series(["Yes", "no", "yes ", "Yes", "?"])])
    >>> classes.names, classes.codes(pl.Series(["YES", "no", None])).tolist()
    (('no', 'Yes'), [1, 0, -1])
    """

    values: tuple[Any, ...]

    @classmethod
    def of(cls, columns: Sequence[pl.Series]) -> Classes:
        """The classes in these columns, spelled as in the first that has them."""
        return cls.spelled(value for cells in columns for value in spellings(cells))

    @classmethod
    def spelled(cls, ways: Iterable[Any]) -> Classes:
        """The classes that these values spell, each in the way that comes first."""
        values = [value for value in ways if str(value).strip() not in BLANKS]
        sure = [class_key(value) for value in values if str(value).strip() not in DOUBTFUL]
        says = {truth_value(key) for key in sure}
        # Among numbers, or beside yes and no, NA marks a gap. Among other names it is a name,
        # and None is a third answer beside yes and no.
        if sure and (all(map(is_number, sure)) or says == {True, False}):
            third = "none" if "yes" in sure else None
            values = [v for v in values if str(v).strip() not in DOUBTFUL or class_key(v) == third]
        if says == {True, False} and len(values) == len(sure):
            values = [v for v in values if sure[0] in (class_key(v), opposite(class_key(v)))]
            values += [opposite(sure[0])]
        return cls._ordered(values)

    @classmethod
    def _ordered(cls, values: Sequence[Any]) -> Classes:
        key, found = _key_for(values), dict[str, Any]()
        for value in values:
            found.setdefault(key(value), _like(value, values[0]))
        numeric = all(map(is_number, found))
        return cls(tuple(found[name] for name in sorted(found, key=Decimal if numeric else str)))

    def adding(self, values: Iterable[Any]) -> Classes:
        """These classes and any new ones among `values`, held in the same type."""
        return self._ordered([*self.values, *(value for value in values if self.code(value) < 0)])

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def key(self) -> Callable[[object], str]:
        return _key_for(self.values)

    @cached_property
    def keys(self) -> dict[str, int]:
        return {self.key(value): code for code, value in enumerate(self.values)}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(
            value.strip() if isinstance(value, str) else class_key(value) for value in self.values
        )

    def code(self, value: object) -> int:
        """The class that a value means, or -1. Against no and yes, 0 and 1 mean just that."""
        key = self.key(value)
        if key in self.keys:
            return self.keys[key]
        says = truth_value(key)
        if says is None or len(self) > 2:
            return -1
        pair = next((pair for pair in _PAIRS if set(self.keys) <= set(pair)), None)
        return -1 if pair is None else self.keys.get(pair[says], -1)

    def codes(self, cells: pl.Series) -> Array:
        """Each cell's class, or -1."""
        if are_bits(cells) and (self.code(cells.min()), self.code(cells.max())) == (0, 1):
            return cells.to_numpy().astype(np.int64)
        values = cells.drop_nulls().unique()
        if values.is_empty():
            return np.full(len(cells), -1)
        codes = [self.code(value) for value in values]
        if cells.dtype.is_integer() and not cells.has_nulls() and values.to_list() == codes:
            return cells.to_numpy().astype(np.int64)
        return cells.replace_strict(values, codes, default=-1, return_dtype=pl.Int64).to_numpy(
            writable=True
        )

    def positive(self, given: object, truth: Array) -> int | None:
        """The positive of two classes: the one given, else true, 1 or yes, else the rarer."""
        if given is not None:
            if self.code(given) < 0:
                hint = suggestion(str(given), self.names)
                raise InputError(f"The positive class {given!r} is not among the labels. {hint}")
            if len(self) > 2:
                raise InputError(f"--positive is for two classes, not {len(self)}. Leave it out.")
            return self.code(given)
        if len(self) != 2:
            return None
        if self.says_yes is not None:
            return self.says_yes
        return int(np.count_nonzero(truth == 1) <= np.count_nonzero(truth == 0))

    @property
    def says_yes(self) -> int | None:
        """The class called true, 1 or yes, if there is one."""
        return next((code for key, code in self.keys.items() if truth_value(key)), None)


def _key_for(values: Sequence[Any]) -> Callable[[object], str]:
    """Case tells classes apart only in an alphabet, where many letters come in both cases."""
    letters = {value for value in values if isinstance(value, str) and len(value) == 1}
    if sum(letter.islower() and letter.upper() in letters for letter in letters) < _CASED_LETTERS:
        return class_key
    return lambda value: str(value).strip()


def _like(value: Any, model: Any) -> Any:
    key = class_key(value)
    if isinstance(model, bool):
        return value if truth_value(key) is None else truth_value(key)
    if isinstance(model, int | float) and is_number(key):
        return float(key) if "." in key else type(model)(key)
    return key if isinstance(model, str) and not isinstance(value, str) else value

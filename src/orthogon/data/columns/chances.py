"""Probability columns to a matrix with a column for each class."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from orthogon.data.columns.cells import numbers, refuse_cells
from orthogon.data.columns.labels import Classes, class_key, opposite
from orthogon.data.names import folded
from orthogon.data.roles import Roles
from orthogon.errors import InputError, listing
from orthogon.stats.outcomes import Array

_PREFIXED = re.compile(r"\s*prob[_ ](.+)", re.IGNORECASE)
SLACK = 1e-4
_BLOCK_CELLS = 50_000
_ROUNDING = 0.02
_LONG_ROW = 32


def class_columns(
    frame: pl.DataFrame, roles: Roles, label: pl.Series, where: str
) -> dict[str, str]:
    """The class of each prob_<class> column. If none names a label, they are ordinary columns."""
    taken = roles.taken
    matches = (_PREFIXED.fullmatch(name) for name in frame.columns if name not in taken)
    named = {match[0]: match[1].strip() for match in matches if match}
    if not named or not label.count():
        lone = len(named) == 1 and opposite(class_key(*named.values()))
        return named if lone or _add_up(frame, named) else {}
    classes = Classes.of([label.unique().head(100_000)])
    # A header's case and spaces may have been changed since it was written.
    spelling = {folded(name): name for name in classes.names}
    named = {
        column: name if classes.code(name) >= 0 else spelling.get(folded(name), name)
        for column, name in named.items()
    }
    other = opposite(next(iter(classes.keys))) if len(classes) == 1 else None
    classes = classes.adding([other] if other else [])
    if any(classes.code(name) >= 0 for name in named.values()):
        return named
    if _add_up(frame, named):
        raise InputError(
            f"{where} has probabilities in {listing(named)}, but its labels are "
            f"{listing(classes.names)}. Name each column prob_<label>, or --ignore them."
        )
    return {}


def _add_up(frame: pl.DataFrame, named: Mapping[str, str]) -> bool:
    if len(named) < 2 or not all(frame[column].dtype.is_numeric() for column in named):
        return False
    miss = abs(np.sum([frame[column].cast(pl.Float64).to_numpy() for column in named], axis=0) - 1)
    return bool((miss < _ROUNDING).any() and not (miss >= _ROUNDING).any())


def from_probability(
    cells: pl.Series,
    classes: Classes,
    positive: int | None,
    is_sure: bool,
    codes: tuple[Array, Array],
    where: str,
) -> Array:
    """The matrix for a --probability column, checked against the true and predicted `codes`.

    The column is the positive class's unless it is called prob_<class>. If the positive class
    is only the rarer one, it is not sure, and the truth must bear the guess out.
    """
    match = _PREFIXED.fullmatch(cells.name)
    if match and classes.code(match[1]) >= 0:
        return _from_one_column(cells, classes, classes.code(match[1]), where)
    chances = _from_one_column(cells, classes, positive, where)
    code = positive or 0
    chance, known = chances[:, code], ~np.isnan(chances[:, code])
    (yes, no), (said_yes, said_no) = (
        (chance[known & (held == code)], chance[known & (held == 1 - code)]) for held in codes
    )
    if len(said_yes) and len(said_no):
        is_wrong = np.median(said_no) > np.quantile(said_yes, 0.1, method="higher")
    elif not is_sure and len(yes) and len(no):
        noise = chance[known].std() * np.sqrt(1 / len(yes) + 1 / len(no))
        is_wrong = no.mean() - yes.mean() > 3 * noise + SLACK
    else:
        is_wrong = False
    if is_wrong:
        raise InputError(
            f"Column {cells.name!r} of {where} does not rise with the positive class, "
            f"{classes.names[code]!r}. If it is the chance of {classes.names[1 - code]!r}, name "
            "that with --positive. The confidence in whichever class was predicted is of no use."
        )
    return chances


def _from_one_column(cells: pl.Series, classes: Classes, code: int | None, where: str) -> Array:
    """Both classes' probabilities, from those of the class with this code."""
    if len(classes) != 2 or code is None:
        raise InputError(
            f"Column {cells.name!r} gives one probability, which is for two classes, but {where} "
            f"has {len(classes)}. Give a column prob_<class> for each class."
        )
    chance = _probabilities(cells, where)
    return np.column_stack([1 - chance, chance] if code else [chance, 1 - chance])


def from_class_columns(
    frame: pl.DataFrame, named: Mapping[str, str], classes: Classes, where: str
) -> Array:
    """Probabilities by class, scaled to add up to 1. A class with no column has none."""
    codes = {column: classes.code(name) for column, name in named.items()}
    if len(set(codes.values())) < len(codes):
        raise InputError(f"In {where}, two of {listing(codes)} name one class. Remove one.")
    if len(codes) == 1 and len(classes) == 2:
        [(column, code)] = codes.items()
        return _from_one_column(frame[column], classes, code, where)
    if (
        len(codes) == len(classes)
        and (clean := _clean(frame, sorted(codes, key=codes.__getitem__))) is not None
    ):
        return clean
    given = np.array([_probabilities(frame[column], where) for column in codes])
    blank = np.isnan(given)
    # Files for different splits may each know only some of the classes.
    given[blank] = 0
    totals = np.where(blank.all(axis=0), np.nan, given.sum(axis=0))
    wrong = abs(totals - 1) > allowed_miss(len(codes))
    if wrong.any():
        row = int(wrong.argmax())
        bare = [name for code, name in enumerate(classes.names) if code not in codes.values()]
        fix = (
            f"The labels or predictions hold {listing(bare)}, with no column. Mend any that is "
            "misspelt, or give a probability for every class."
            if bare
            else "Give probabilities, and --ignore other columns called prob_..."
        )
        raise InputError(
            f"In {where}, row {row + 1:,} of {listing(codes)} adds up to {totals[row]:.3g}, not 1. "
            f"{fix}"
        )
    chances = np.zeros((len(classes), frame.height))
    chances[list(codes.values())] = given
    chances /= totals
    return np.ascontiguousarray(chances.T)


def most_probable(chances: Array, positive: int | None) -> Array:
    """Each row's likeliest class, or -1 if it is blank. Of two, a tie goes to the positive."""
    if positive is not None and chances.shape[1] == 2:
        best = np.where(chances[:, positive] >= 0.5, positive, 1 - positive)
        return np.where(np.isnan(chances[:, 0]), -1, best)
    if chances.shape[1] >= _LONG_ROW:
        return np.where(np.isnan(chances[:, 0]), -1, chances.argmax(axis=1))
    # argmax is slow on short rows. A blank row equals no maximum, and so gets -1.
    best, ranks = np.empty(len(chances), np.intp), np.arange(chances.shape[1], 0, -1).astype("i1")
    codes = np.append([-1], ranks - 1)
    for start in range(0, len(chances), 4096):
        block = chances[start : start + 4096].T.copy()
        first = ((block == block.max(axis=0)).view("i1") * ranks[:, None]).max(axis=0)
        best[start : start + 4096] = codes.take(first)
    return best


def allowed_miss(columns: int) -> float:
    """How far from 1 a row of rounded probabilities may add up."""
    return min(max(_ROUNDING, 0.005 * columns), 0.1)


def _clean(frame: pl.DataFrame, names: list[str]) -> Array | None:
    """The usual case, in blocks that stay in the cache; None if any cell needs a closer look."""
    if not all(frame[name].dtype.is_float() for name in names):
        return None
    columns = [frame[name].to_numpy() for name in names]
    chances = np.empty((frame.height, len(names)))
    size = max(_BLOCK_CELLS // len(names), 2048)
    for start in range(0, frame.height, size):
        block = np.array([column[start : start + size] for column in columns], float)
        totals = block.sum(axis=0)
        if not (block.min() >= 0 and 1 - SLACK < totals.min() <= totals.max() < 1 + SLACK):
            return None
        block /= totals
        chances[start : start + size] = block.T
    return chances


def _probabilities(cells: pl.Series, where: str) -> Array:
    values = numbers(cells, where)
    outside = (values < -SLACK) | (values > 1 + SLACK)
    refuse_cells(
        cells,
        outside,
        where,
        "A probability is from 0 to 1. Divide a percentage by 100; take the sigmoid of a logit.",
    )
    return np.clip(values, 0, 1, out=values)

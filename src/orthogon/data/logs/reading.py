"""A run's table to its curves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal

import numpy as np
import polars as pl

from orthogon.data.columns.cells import numbers
from orthogon.data.logs import columns as named
from orthogon.data.logs.curves import Curve, Log
from orthogon.data.logs.files import log_tables
from orthogon.data.names import find_column
from orthogon.data.roles import Source
from orthogon.errors import InputError, listing
from orthogon.stats.outcomes import Array

_FEWEST_EPOCHS = 3
# Unnumbered losses may be those of batches if they are this many, with ten to each validation.
_MANY_ROWS = 50


def read_logs(source: Source, loss: str | None = None, val_loss: str | None = None) -> list[Log]:
    """The runs in a log. `loss` and `val_loss` name columns that would not be found unaided.

    >>> (log,) = read_logs({"epoch": [1, 1, 2, 2], "train_loss": [0.9, 0.7, 0.6, 0.4]})
    >>> log.train.x, log.train.y
    (array([1., 2.]), array([0.8, 0.5]))
    """
    return [_Rows.of(name, frame).log(loss, val_loss) for name, frame in log_tables(source)]


@dataclass(frozen=True, eq=False)
class _Rows:
    """The rows of one run, in order, each with its epoch or step in `x`."""

    name: str
    frame: pl.DataFrame
    x: Array
    unit: Literal["epoch", "step"]
    notes: list[str]

    @classmethod
    def of(cls, name: str, frame: pl.DataFrame) -> _Rows:
        filled = [cells.name for cells in frame if cells.null_count() < len(cells)]
        epoch, step = named.counter(filled, named.EPOCH), named.counter(filled, named.STEP)
        if epoch and step and frame[epoch].drop_nulls().n_unique() < _FEWEST_EPOCHS:
            is_running = frame[step].drop_nulls().is_sorted()
            epoch = None if is_running else epoch
        column = epoch or step
        if column is None:
            note = "There is no epoch column, so rows are counted as epochs from 0."
            return cls(name, frame, np.arange(float(frame.height)), "epoch", [note])
        x = pl.Series(numbers(frame[column], name)).fill_nan(None)
        # Lightning leaves the epoch blank on the rows that hold only the learning rate.
        rows = cls(name, frame, x.backward_fill().to_numpy(), "epoch" if epoch else "step", [])
        return rows._take(np.flatnonzero(~np.isnan(rows.x)))._in_order()

    def _take(self, rows: Array) -> _Rows:
        return replace(self, frame=self.frame[rows], x=self.x[rows])

    def _in_order(self) -> _Rows:
        """Where the count goes back, a restart or a resumed checkpoint replaces earlier rows."""
        restarts = np.flatnonzero(np.diff(self.x) < 0) + 1
        if not len(restarts):
            return self
        series = self.frame.select(pl.all().is_null()).with_columns(pl.Series("\0", self.x))
        if not series.is_duplicated().any():
            return self._take(np.argsort(self.x, kind="stable"))
        resumed_at = np.full(len(self.x), np.inf)
        resumed_at[restarts - 1] = self.x[restarts]
        kept = self.x < np.minimum.accumulate(resumed_at[::-1])[::-1]
        note = (
            f"The log goes back to {self.unit} {self.x[restarts[-1]]:g}. "
            f"The {(~kept).sum():,} rows that later ones replace are left out."
        )
        return replace(self._take(np.flatnonzero(kept)), notes=[note])

    def log(self, loss: str | None, val_loss: str | None) -> Log:
        train_names, held_names, notes = self._columns(loss, val_loss)
        train = _mean([self._loss(name) for name in train_names])
        parts = [self._loss(name) for name in held_names]
        validation = _mean(parts)
        if train is None and validation is None:
            train = Curve((train_names + held_names)[0], self.x[:1], np.array([np.nan]))
        if train and validation and len(validation) > 1 and self._is_afterword(train, validation):
            note = "The validation after the last epoch of training is left out."
            trained = self._take(np.flatnonzero(self.x <= train.x[-1]))
            return replace(trained, notes=[*self.notes, note]).log(loss, val_loss)
        if train and validation and self._is_unfinished(train, validation):
            notes.append(f"The last {self.unit} has no validation loss: it is unfinished, or NaN.")
            validation = replace(validation, x=validation.x[:-1], y=validation.y[:-1])
        names = self.frame.columns
        is_unnumbered = not named.counter(names, named.EPOCH | named.STEP)
        if train and is_unnumbered and len(train) > max(_MANY_ROWS, 10 * len(validation or ())):
            train = replace(train, is_sampled=True)
        accuracies = {
            side: _fraction(curve)
            for side in ("train", "validation")
            if len(found := named.measures(names, named.ACCURACY, side)) == 1
            and (curve := self._curve(found[0]))
        }
        epochs = named.counter(names, named.EPOCH) if self.unit == "step" else None
        return Log(
            self.name,
            self.unit,
            train,
            validation,
            [part for part in parts if part and len(parts) > 1],
            accuracies,
            self._curve(named.learning_rate(names)),
            self._curve(epochs),
            self.notes + notes,
        )

    def _is_afterword(self, train: Curve, validation: Curve) -> bool:
        """Lightning's `validate` after `fit` adds an epoch, perhaps on other rows or weights."""
        is_whole = self.unit == "epoch" and (self.x % 1 == 0).all()
        return bool(is_whole and validation.x[-2] == train.x[-1] and np.isfinite(train.y[-1]))

    def _is_unfinished(self, train: Curve, validation: Curve) -> bool:
        """A log that is cut short or still being written can end between the two losses."""
        is_last = np.isnan(validation.y[-1]) and validation.x[-1] == self.x[-1]
        return bool(is_last and np.isfinite(train.y[-1]))

    def _columns(
        self, loss: str | None, val_loss: str | None
    ) -> tuple[list[str], list[str], list[str]]:
        """The columns of the training and validation losses, and notes on the choice."""
        given = [name and find_column(self.frame, name, self.name) for name in (loss, val_loss)]
        names = [name for name in self.frame.columns if name not in given]
        # With nothing to count epochs, a `capital_loss` is more likely a dataset's than a log's.
        if not named.counter(names, named.EPOCH | named.STEP):
            names = [name for name in names if named.is_plain(name)]
        for quantity in named.QUANTITIES:
            train = [given[0]] if given[0] else named.measures(names, quantity, "train")
            held = [given[1]] if given[1] else named.measures(names, quantity, "validation")
            notes = []
            tests = named.measures(names, quantity, "test")
            if not held and tests and len(self._curve(tests[0]) or ()) > 1:
                held = tests
                notes.append(f"{listing(tests)} stands in for validation, so it is no fair test.")
            if (train or held) and quantity is not named.LOSS and not any(given):
                judged = "1 - accuracy" if quantity is named.ACCURACY else listing([*train, *held])
                notes.append(f"No loss is logged, so {judged} stands in for it.")
            if train or held:
                several = [columns for columns in (train, held) if len(columns) > 1]
                return train, held, notes + [f"{listing(each)} are averaged." for each in several]
        raise InputError(
            f"{self.name} has no column that reads as a loss, only {listing(self.frame.columns)}. "
            "Name the columns with --loss and --val-loss."
        )

    def _curve(self, name: str | None) -> Curve | None:
        """The mean of a column's values in each epoch or step, if it has any."""
        if name is None:
            return None
        cells = self.frame[name]
        y = cells.to_numpy().astype(float) if cells.dtype.is_float() else numbers(cells, self.name)
        known = np.isfinite(y)
        if not known.any():
            return None
        x, at, counts = np.unique(self.x[known], return_inverse=True, return_counts=True)
        # Beside a step count, even one value an epoch may be that of a single batch.
        has_steps = named.counter(self.frame.columns, named.STEP)
        is_batch = has_steps and not named.words_of(name) & named.EPOCH
        is_sampled = is_batch or counts.max() > 1 or (x % 1).any()
        return Curve(name, x, np.bincount(at, y[known] / counts[at]), bool(is_sampled))

    def _loss(self, name: str) -> Curve | None:
        """A curve on which lower is better, ending in NaN if its values gave out.

        Writers spell NaN as a blank, and sparse logs are full of harmless blanks. A loss gave
        out if a row like those that held it comes when its next value is due, without it.
        """
        curve = self._curve(name)
        if curve is None:
            return None
        if named.words_of(name) & named.ACCURACY:
            curve = replace(curve, name=f"1 - {name}", y=1 - _fraction(curve).y)
        filled = self.frame.select(pl.all().is_not_null()).to_numpy()
        never_beside = ~filled[self.frame[name].is_not_null().to_numpy()].any(axis=0)
        due = curve.x[-1] + np.diff(curve.x).max(initial=0)
        late = self.x[
            (self.x >= due) & (self.x > curve.x[-1]) & ~filled[:, never_beside].any(axis=1)
        ]
        if len(late) and (len(curve) > 1 or curve.x[0] == self.x[0]):
            return replace(curve, x=np.append(curve.x, late[0]), y=np.append(curve.y, np.nan))
        return curve


def _fraction(accuracy: Curve) -> Curve:
    return replace(accuracy, y=accuracy.y / 100) if accuracy.y.max() > 1 else accuracy


def _mean(curves: Sequence[Curve | None]) -> Curve | None:
    """The mean of several curves, wherever all of them have a value."""
    known = [curve for curve in curves if curve]
    if len(known) < 2:
        return known[0] if known else None
    x = reduce(np.intersect1d, (curve.x for curve in known))
    y = np.mean([curve.y[np.isin(curve.x, x)] for curve in known], axis=0)
    return Curve(f"mean of {len(known)}", x, y, known[0].is_sampled) if len(x) else known[0]

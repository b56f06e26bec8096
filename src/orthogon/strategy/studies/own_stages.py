"""The user's own pipeline, given as a function for each stage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from orthogon.data.dataset import Dataset
from orthogon.errors import InputError, listing
from orthogon.learn.handover import UserPredictor, features_of
from orthogon.learn.stages import has_inputs
from orthogon.learn.tasks import is_known
from orthogon.learn.user import from_file
from orthogon.stats.outcomes import Array, Predictions
from orthogon.strategy.studies.setting import Setting


@dataclass(frozen=True, eq=False)
class OwnStages:
    """Each function takes a pandas frame: the inputs for the first, then the columns `between`."""

    functions: list[Callable[[Any], Any]]
    names: list[str]
    between: list[list[str]]

    @classmethod
    def of(cls, given: Sequence[object], via: Sequence[str]) -> OwnStages:
        """Two stages have all of `via` between them. More stages have one column between each."""
        if len(given) not in (2, len(via) + 1):
            raise InputError(
                f"{len(given)} stages do not fit the --via columns {listing(via)}. Give two "
                "stages, or one more than there are columns, in their order."
            )
        found = [from_file(one, "--stage") if isinstance(one, str) else one for one in given]
        functions: list[Any] = [getattr(one, "predict", one) for one in found]
        for number, function in enumerate(functions, start=1):
            if not callable(function):
                raise InputError(f"Stage {number} is neither a function nor a trained model.")
        names = [getattr(one, "__name__", type(one).__name__) for one in found]
        if len(set(names)) < len(names) or "<lambda>" in names:
            names = [f"stage {number}" for number in range(1, len(names) + 1)]
        return cls(functions, names, [list(via)] if len(given) == 2 else [[one] for one in via])

    def from_each_stage(self, setting: Setting) -> list[Predictions]:
        """The final answers on dev when each stage in turn is handed its true input."""
        tasks = {str(task.roles.label): task.take(setting.dev) for task in setting.tasks}
        dev = setting.dataset.take(setting.dev)
        usable = has_inputs(dev)
        answers = [self._from(0, features_of(dev), dev, usable)]
        usable = usable & np.all([is_known(task) for task in tasks.values()], axis=0)
        for start, columns in enumerate(self.between, start=1):
            truth = _frame({name: _spelled(tasks[name]) for name in columns})
            answers.append(self._from(start, truth, dev, usable))
        return answers

    def _from(self, start: int, table: Any, dev: Dataset, usable: Array) -> Predictions:
        rows, at = np.flatnonzero(usable), start
        if not len(rows):
            return Predictions(np.zeros(len(dev), dev.truth.dtype))
        table = table.iloc[rows].reset_index(drop=True)
        try:
            for at in range(start, len(self.between)):
                table = _passed_on(self.functions[at](table), self.between[at], len(rows))
            at = len(self.between)
            last = UserPredictor.as_it_is(lambda _: self.functions[-1](table), dev)
            said = last.predict(dev.take(rows))
        except Exception as error:  # The user's code can fail in any way.
            handed = " when the pipeline was handed true values" if start else ""
            raise InputError(
                f"The stage {self.names[at]} failed{handed}: {type(error).__name__}: {error}"
            ) from error
        # Rows that could not be run are never judged, so any answer may hold their places.
        return said.take((np.cumsum(usable) - 1).clip(0))


def _spelled(task: Dataset) -> Array:
    return np.array(task.class_values)[task.truth] if task.classes else task.truth


def _frame(columns: dict[str, Any]) -> Any:
    import pandas as pd

    return pd.DataFrame(columns)


def _passed_on(output: Any, names: list[str], n_rows: int) -> Any:
    """Named columns are taken by name, and those of an array in the order of `names`."""
    if hasattr(output, "columns") or isinstance(output, dict):
        columns = [np.asarray(output[name]) for name in names]
    else:
        array = np.atleast_1d(output)
        columns = [array] if array.ndim == 1 else list(array.T)
    if len(columns) != len(names) or any(column.shape != (n_rows,) for column in columns):
        raise ValueError(f"it must return {listing(names)} for each of {n_rows} rows")
    return _frame(dict(zip(names, columns, strict=True)))

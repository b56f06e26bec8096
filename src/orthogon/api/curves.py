"""`curves`: what training logs say went wrong, and which knob to turn."""

import math
from dataclasses import dataclass, replace

from orthogon.analysis.curves import Run, judge_run
from orthogon.api.command import command
from orthogon.api.result import Result
from orthogon.data.logs import read_logs
from orthogon.data.roles import Source
from orthogon.errors import InputError
from orthogon.report.page import Page
from orthogon.report.views.curves import curves_page
from orthogon.strategy.advice import Advice
from orthogon.strategy.curves import advice_for


@dataclass(frozen=True, repr=False)
class CurvesResult(Result):
    """The first four fields are of the run with the lowest validation loss; `runs` has them all."""

    log: str
    verdict: list[str]
    best_epoch: float | None
    advice: list[Advice]
    runs: list[Run]

    def page(self) -> Page:
        return curves_page(_best(self.runs), [(run, advice_for(run)) for run in self.runs])


@command
def curves(
    *logs: Source,
    loss: str | None = None,
    val_loss: str | None = None,
) -> CurvesResult:
    """Read training logs, and name the fault and its knob.

    Args:
        logs: Logs of Keras, Lightning, Hugging Face Trainer or orthogon, or any table of losses.
        loss: The column with the training loss, if its name does not say so.
        val_loss: The column with the validation loss, such as one of several evaluation sets.

    >>> result = curves({"epoch": [1, 2, 3], "loss": [0.9, 0.7, 0.6], "val_loss": [0.7, 0.6, 0.55]})
    >>> result.verdict, result.best_epoch, result.advice[0].action
    (['still-improving'], 3, 'train-longer')
    """
    sources = [source for given in logs for source in _each(given)]
    if not sources:
        raise InputError("There is no log to read. Name one or more, such as history.csv.")
    runs = [judge_run(log) for source in sources for log in read_logs(source, loss, val_loss)]
    if len({run.log for run in runs}) < len(runs):
        runs = [replace(run, log=f"{run.log} {place}") for place, run in enumerate(runs, 1)]
    best = _best(runs)
    return CurvesResult(best.log, best.verdict, best.best_epoch, advice_for(best), runs)


def _each(given: Source) -> list[Source]:
    """A list holds several logs, unless it is the records of one."""
    if not isinstance(given, list | tuple):
        return [given]
    values = [value for item in given[:1] if isinstance(item, dict) for value in item.values()]
    return [given] if any(isinstance(value, int | float) for value in values) else list(given)


def _best(runs: list[Run]) -> Run:
    return min(runs, key=lambda run: math.inf if run.best_loss is None else run.best_loss)

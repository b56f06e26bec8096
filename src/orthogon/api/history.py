"""`history`: the project's runs, and its looks at dev and test."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from orthogon.api.command import command, current_project
from orthogon.api.result import Result
from orthogon.errors import InputError
from orthogon.report.page import Page

if TYPE_CHECKING:
    from orthogon.project.progress import Looks, Series
    from orthogon.project.runs import Run


@dataclass(frozen=True, repr=False)
class HistoryResult(Result):
    """Every run, oldest first, and the series in which runs can be ranked, latest first."""

    looks: Looks
    series: list[Series]
    runs: list[Run]

    def page(self) -> Page:
        from orthogon.report.views.history import history_page

        return history_page(self.looks, self.series, self.runs)


@command
def history() -> HistoryResult:
    """Show the project's runs, its progress, and how often it has looked at dev and test.

    Runs are ranked only against those with the same metric and the same dev rows and labels.

    >>> import contextlib, orthogon, tempfile
    >>> with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    ...     _ = orthogon.init()
    ...     _ = orthogon.score({"label": [0, 1, 1], "prediction": [0, 1, 0]})
    ...     orthogon.history().looks
    Looks(dev=1, test=0)
    """
    from orthogon.project.progress import Looks, series_of
    from orthogon.project.runs import read_runs

    project = current_project()
    if project is None:
        raise InputError(
            "There is no orthogon.toml in this folder or above it, so no runs were kept. "
            "Start a project with `orthogon init`."
        )
    runs = read_runs(project.root)
    return HistoryResult(Looks.of(runs), series_of(project.root, runs), runs)

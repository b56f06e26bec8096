"""A bar on standard error that follows the training budget."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from orthogon.learn.progress import WATCHER

if TYPE_CHECKING:
    from rich.console import RenderableType


class _Bar:
    """On a terminal, a bar that goes when the work ends; in a log, a line for each stage."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.doing, self.deadline, self.budget = "", 0.0, 0.0

    def watch(self, doing: str, deadline: float, budget: float) -> None:
        was_doing = self.doing
        self.doing, self.deadline, self.budget = doing, deadline, budget
        if not sys.stderr.isatty():
            sys.stderr.write("" if doing == was_doing else f"{doing}...\n")
        elif not was_doing:
            from rich.console import Console
            from rich.live import Live

            console = Console(stderr=True)
            self.stack.enter_context(
                Live(console=console, transient=True, get_renderable=self.draw)
            )

    def draw(self) -> RenderableType:
        from rich.columns import Columns
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        if not math.isfinite(self.budget):
            return Columns([ProgressBar(None, width=30), Text(self.doing)])
        spent = self.budget - (self.deadline - time.time())
        words = Text(f"{spent:.0f} of {self.budget:g} s  {self.doing}")
        return Columns([ProgressBar(self.budget, spent, width=30), words])


@contextmanager
def showing_progress() -> Iterator[None]:
    with ExitStack() as stack:
        stack.callback(WATCHER.reset, WATCHER.set(_Bar(stack).watch))
        yield

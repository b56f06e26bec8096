"""How training tells whoever is watching what it is doing. By default nobody is."""

from collections.abc import Callable
from contextvars import ContextVar

# What is being done, when the budget ends (as `time.time()`), and the whole budget in seconds.
type Watcher = Callable[[str, float, float], None]

WATCHER: ContextVar[Watcher] = ContextVar("watcher", default=lambda doing, deadline, budget: None)

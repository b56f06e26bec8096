"""Keeps the best model so far, and the trials behind it, in the output folder."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from orthogon.data.atomic import replacing
from orthogon.learn.saved import folder
from orthogon.learn.saved.model import Model
from orthogon.strategy.improve.memory import Memory, to_bytes


@dataclass(eq=False)
class Keeper:
    """Writes on a thread of its own, in order, so that the workers need not wait for the disk.

    Attributes:
        mark: The fingerprint of the search.
        refusal: Why the model last offered could not be stored, if it could not.
    """

    out: Path | None
    mark: str
    refusal: str | None = None
    _thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    _writes: list[Future[Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.out:
            # skops is slow to import. Left until the last write, that could outlast the budget.
            self._writes.append(self._thread.submit(import_module, "skops.io"))

    def keep(self, model: Model | None, memory: Memory, *, is_foreign: bool = False) -> None:
        """Store a new best model with the memory, or the memory alone."""
        for write in self._writes if model else []:
            write.cancel()
        if self.out:
            self._writes.append(
                self._thread.submit(self._write, self.out, model, memory, is_foreign)
            )

    def wait(self) -> None:
        """Return once everything is on disk; raise if it could not be written."""
        while self._writes:
            if not (write := self._writes.pop(0)).cancelled():
                write.result()

    def _write(self, out: Path, model: Model | None, memory: Memory, is_foreign: bool) -> None:
        trials = to_bytes(memory, self.mark)
        if model:
            self.refusal = refusal(model) if is_foreign else None
        if model and not self.refusal:
            folder.write({**folder.files_of(model), folder.SEARCH: trials}, out)
        elif (out / folder.SEARCH).exists():
            with replacing(out / folder.SEARCH) as draft:
                draft.write_bytes(trials)


def refusal(model: Model) -> str | None:
    """Why a model with a user's own parts cannot be stored as data and read back, if so."""
    try:
        folder.from_files(folder.files_of(model))
    except Exception as error:  # It is the user's code that runs here.
        return str(error).partition("\n")[0] or type(error).__name__
    return None

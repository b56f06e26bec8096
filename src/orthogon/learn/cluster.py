"""A Dask cluster as a joblib backend.

joblib's own Dask backend never reports a task whose workers died, so the round would wait out
its budget. This one reports it as a broken process, which the runner knows how to isolate.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any

from joblib import ParallelBackendBase, parallel_config

from orthogon.errors import InputError


class _Dask(ParallelBackendBase):  # type: ignore[misc]
    supports_retrieve_callback = True

    def __init__(self, client: Any, slots: int) -> None:
        super().__init__()
        self.client, self.slots, self.futures = client, slots, set[Any]()

    def effective_n_jobs(self, n_jobs: int) -> int:
        # With one job, joblib would train in this process.
        return max(self.slots if n_jobs < 0 else n_jobs, 2)

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Any:
        future = self.client.submit(func, pure=False)
        self.futures.add(future)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        from distributed import KilledWorker

        self.futures.discard(out)
        try:
            return out.result()
        except KilledWorker as error:
            raise BrokenExecutor from error

    def abort_everything(self, ensure_ready: bool = True) -> None:
        self.client.cancel(list(self.futures))
        self.futures.clear()


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Run the trials that start in this block on the Dask scheduler at this address."""
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError as error:
        raise InputError("--scheduler needs Dask. In a checkout: pip install '.[dask]'") from error
    try:
        get_address_host_port(address)  # A client that is given a malformed one cannot be closed.
        client = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check --scheduler.") from error
    with client:
        if not (slots := sum(client.nthreads().values())):  # type: ignore[no-untyped-call]
            raise InputError(f"The Dask cluster at {address} has no workers. Start some.")
        with parallel_config(_Dask(client, slots), n_jobs=max(slots, 2)):
            yield

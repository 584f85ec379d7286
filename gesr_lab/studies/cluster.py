"""joblib's Dask backend, made to end when a run keeps killing its workers."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from dask.distributed import Client, KilledWorker
from joblib._dask import DaskDistributedBackend

from gesr_lab.studies.jobs import crashed


@contextmanager
def connected(cluster: Any) -> Iterator[Client]:
    """The caller's own client stays open."""
    if isinstance(cluster, Client):
        yield cluster
        return
    if not (cluster and isinstance(cluster, str)) and not hasattr(cluster, "scheduler_address"):
        raise TypeError(f"cluster must be a Dask client or a scheduler's address, not {cluster!r}.")
    with Client(cluster, set_as_default=False) as client:
        yield client


class ClusterBackend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        # At 1, joblib would run everything in the calling process. At 0, the cluster's workers
        # may still be waiting in a batch queue.
        return max(2, sum(self.client.nthreads().values()))

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        # joblib does not hear of a task that Dask itself has failed, and would wait for ever.
        def report(future: Future[Any]) -> None:
            error = future.exception()
            if isinstance(error, KilledWorker):
                callback([crashed(*arguments) for _, arguments, _ in func.items])
            elif error is not None:
                callback(error)

        future = super().submit(func, callback)
        future.add_done_callback(report)
        return future

    def abort_everything(self, ensure_ready: bool = True) -> None:
        super().abort_everything(ensure_ready)
        # Otherwise the cluster would work through the queue, for results that nobody collects.
        for future in list(self._results):
            future.release()

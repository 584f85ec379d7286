"""Hands jobs to joblib, and yields each outcome as it arrives."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from numbers import Integral
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky.process_executor import BrokenProcessPool, ShutdownExecutorError

from gesr_lab.studies.jobs import Job, Outcome, carry_out, crashed

Outcomes = Generator[Outcome, None, None]
Workers = Callable[[Sequence[Job]], Outcomes]

# Enough to keep busy the workers that join a cluster after the study has started.
_LEAST_QUEUED = 256


class _Abandoned(Exception):
    pass


def check_n_jobs(n_jobs: Any) -> None:
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(
            f"n_jobs must be a number of processes, or -1 for all cores, not {n_jobs!r}."
        )


@contextmanager
def workers(n_jobs: int, cluster: Any) -> Iterator[Workers]:
    if cluster is None:
        yield partial(_on_this_machine, effective_n_jobs(int(n_jobs)))
        return
    try:
        from gesr_lab.studies.cluster import ClusterBackend, connected
    except ImportError as error:
        raise ImportError(
            "A cluster needs Dask: install gesr-lab's cluster extra, or dask[distributed]."
        ) from error
    with connected(cluster) as client:

        def on_cluster(jobs: Sequence[Job]) -> Outcomes:
            backend = ClusterBackend(client=client)
            queued = max(_LEAST_QUEUED, 4 * sum(client.nthreads().values()))
            yield from _outcomes(jobs, backend=backend, n_jobs=-1, pre_dispatch=queued)

        yield on_cluster


def _outcomes(jobs: Iterable[Job], **options: Any) -> Outcomes:
    # In a batch, a finished run would wait for the others before it could be stored.
    parallel = Parallel(batch_size=1, return_as="generator_unordered", max_nbytes=None, **options)
    results = parallel(delayed(carry_out)(job) for job in jobs)
    for outcome in results:
        try:
            yield outcome
        except GeneratorExit:
            # joblib cancels the rest either way, but warns if it is merely closed.
            with suppress(_Abandoned):
                results.throw(_Abandoned())
            raise


def _on_this_machine(processes: int, jobs: Sequence[Job]) -> Outcomes:
    """A process that dies takes joblib's pool along, so the jobs under way are then tried alone."""
    waiting = {job.key: job for job in jobs}

    def in_pool(batch: Sequence[Job]) -> Generator[Outcome, None, bool]:
        outcomes = _outcomes(batch, backend="loky", n_jobs=processes)
        try:
            for outcome in outcomes:
                del waiting[outcome.key]
                yield outcome
        except (BrokenProcessPool, ShutdownExecutorError):
            return False
        finally:
            outcomes.close()
        return True

    while waiting and not (yield from in_pool(list(waiting.values()))):
        # Jobs start in order, so those that were under way are the first still waiting.
        for job in list(waiting.values())[:processes]:
            if not (yield from in_pool([job])):
                yield crashed(waiting.pop(job.key))

"""One run, as a worker carries it out. A worker needs no access to the study's folder."""

import io
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import scipy.linalg  # noqa: F401  (numba calls this BLAS, and only a loaded one can be limited)
from threadpoolctl import threadpool_limits

from gesr_lab.runs.run import Run
from gesr_lab.runs.saving import write_run
from gesr_lab.studies.records import Record
from gesr_lab.studies.samples import Sample
from gesr_lab.studies.variants import Candidate


# Slots rule out weak references. That keeps joblib from scattering a job to one Dask worker,
# whose death would lose it.
@dataclass(frozen=True, slots=True)
class Job:
    key: str
    sample: Sample
    method: str
    candidate: Candidate

    @property
    def is_trial(self) -> bool:
        """True for a run that only serves to tune settings."""
        return self.sample.inner_fold is not None

    @property
    def identity(self) -> dict[str, Any]:
        settings = self.candidate.settings
        return {"sample": self.sample.identity, "method": self.method, "settings": settings}


class Outcome(NamedTuple):
    key: str
    record: Record
    saved_run: bytes | None = None


class _OneThread:
    """The limit is the whole process's, so it holds until the last of its jobs has ended."""

    def __init__(self) -> None:
        self._lock, self._jobs, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._jobs:
                self._limit.enter_context(threadpool_limits(1))
            self._jobs += 1
        try:
            yield
        finally:
            with self._lock:
                self._jobs -= 1
                if not self._jobs:
                    self._limit.close()


_one_thread = _OneThread()


def carry_out(job: Job) -> Outcome:
    try:
        with _one_thread():
            return _search(job)
    except Exception as error:
        return failed(job, f"{type(error).__name__}: {error}")


def failed(job: Job, cause: str) -> Outcome:
    return Outcome(job.key, Record(cause, tuned=job.candidate.tuned))


def crashed(job: Job) -> Outcome:
    return failed(job, "Its worker died each time it was tried, perhaps for lack of memory.")


def _search(job: Job) -> Outcome:
    (data, test_size), (preset, settings, tuned) = job.sample.arranged(), job.candidate
    seed = job.sample.seed
    run = Run(data, job.method, preset=preset, random_state=seed, test_size=test_size, **settings)
    while not run.done:
        run.step()
    record = Record.of(run, tuned)
    if job.is_trial:
        return Outcome(job.key, record)
    file = io.BytesIO()
    write_run(file, run._contents(run.generation), compact=True)
    return Outcome(job.key, record, file.getvalue())

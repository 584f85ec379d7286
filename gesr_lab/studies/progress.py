"""Works through what a study lacks: first the trials that tune settings, then the runs."""

import sys
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from gesr_lab.studies.jobs import Job
from gesr_lab.studies.plan import Cell
from gesr_lab.studies.store import Store
from gesr_lab.studies.workers import check_n_jobs, workers


class Progress(NamedTuple):
    """Of the work that was missing at the start, trials included."""

    done: int
    total: int
    failed: int


Steps = Generator[Progress, None, None]


def complete(
    cells: Sequence[Cell], store: Store, n_jobs: int, cluster: Any, retry_failed: bool
) -> Steps:
    """Yields at the start, and after each run is stored. Closing it cancels the rest."""

    def finished(keys: Iterable[str], trials: bool) -> set[str]:
        records = store.records(keys, trials=trials)
        return {key for key, each in records.items() if each.error is None or not retry_failed}

    check_n_jobs(n_jobs)
    store.begin([cell.labels for cell in cells])
    stored = finished((cell.key for cell in cells), False)
    missing = {cell.key: cell for cell in cells if cell.key not in stored}
    trials = {job.key: job for cell in missing.values() for jobs in cell.trials for job in jobs}
    tried = finished(trials, True)
    done, total, failed = 0, len(missing) + len(trials) - len(tried), 0
    yield Progress(done, total, failed)
    if not missing:
        return

    def stages() -> Iterable[dict[str, Job]]:
        yield {key: job for key, job in trials.items() if key not in tried}
        records = store.records(trials, trials=True)
        yield {key: cell.job(records) for key, cell in missing.items()}

    with workers(n_jobs, cluster) as carry_out:
        for jobs in filter(None, stages()):
            with closing(carry_out(list(jobs.values()))) as outcomes:
                for outcome in outcomes:
                    store.add(jobs[outcome.key], outcome)
                    done, failed = done + 1, failed + (outcome.record.error is not None)
                    yield Progress(done, total, failed)


def follow(steps: Steps, *, show: bool) -> None:
    from tqdm.auto import tqdm

    total = next(steps).total
    # A log gets a line now and then, where a terminal or a notebook redraws one.
    interval = 0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 5.0
    with tqdm(total=total, unit="run", mininterval=interval, disable=not (show and total)) as bar:
        for progress in steps:
            if progress.failed:
                bar.set_postfix_str(f"{progress.failed} failed", refresh=False)
            bar.update()

"""Runs solvers on the protocol's problems, and keeps each result so that a stop loses nothing."""

import argparse
import json
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from protocol import Task, make_task, score
from tqdm import tqdm

import gesr_lab as gl

SECONDS = 10
RESULTS = Path(__file__).with_name("results")


class Job(NamedTuple):
    solver: str
    suite: str
    problem: str
    seed: int


Solve = Callable[[Job, Task], dict[str, Any]]


@cache
def _warm_up(preset: str) -> None:
    list(gl.Run(gl.load_problem("nguyen-7"), preset=preset, generations=21))


def start(preset: str, task: Task, seed: int, **settings: Any) -> gl.Run:
    _warm_up(preset)
    return gl.Run(task.train, preset=preset, random_state=seed, test_size=0, **settings)


def _last_within(run: gl.Run, seconds: float) -> Any:
    """A generation that ends after the limit does not count."""
    return [run.events[0], *(event for event in run.events if event.seconds <= seconds)][-1]


def within_time_limit(job: Job, task: Task) -> dict[str, Any]:
    if job.solver == "operon":
        from operon_peer import fit_operon

        return score(fit_operon(task.train, SECONDS, job.seed), task)
    run = start(job.solver, task, job.seed, max_time=SECONDS)
    list(run)
    early, last = _last_within(run, 1), _last_within(run, SECONDS)
    result = score(last.best, task)
    at_first = result if early is last else score(early.best, task)
    found_at = next(event.seconds for event in run.events if event.best == last.best)
    return result | {"found_at": found_at, "recovered_in_1s": at_first["recovered"]}


def _work(solve: Solve, job: Job, folder: Path | None) -> dict[str, Any]:
    return job._asdict() | solve(job, make_task(job.suite, job.problem, job.seed, folder))


def _stored(path: Path) -> dict[Job, dict[str, Any]]:
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    whole = text[: text.rfind("\n") + 1]
    if whole != text:
        path.write_text(whole, encoding="utf-8")  # A stop in mid-write left half a line.
    rows = map(json.loads, whole.splitlines())
    return {Job(*(row[field] for field in Job._fields)): row for row in rows}


def results_of(
    solve: Solve, jobs: Iterable[Job], path: Path, folder: Path | None, workers: int
) -> pd.DataFrame:
    """Run the jobs that `path` does not hold yet, and return a row for every job."""
    jobs, rows = list(jobs), _stored(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    pool = ProcessPoolExecutor(workers, get_context("spawn"))
    try:
        pending = {pool.submit(_work, solve, job, folder): job for job in jobs if job not in rows}
        for future in tqdm(as_completed(pending), total=len(pending), unit="run", mininterval=5):
            row = rows[pending[future]] = future.result()
            with path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(row) + "\n")
    finally:
        pool.shutdown(cancel_futures=True)
    return pd.DataFrame([rows[job] for job in jobs])


def command_line(description: str | None, seed: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="the folder that holds strogatz/ and real/")
    parser.add_argument("--seed", type=int, default=seed)
    parser.add_argument("--workers", type=int, default=1, help="at most one for each core")
    parser.add_argument("--results", type=Path, default=RESULTS, help="empty it to start afresh")
    parser.add_argument("--write-docs", action="store_true", help="replace the docs' figures")
    return parser

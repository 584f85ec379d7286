"""Runs a study in the background, and watches its folder for results from any source."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

import pandas as pd

from gesr_lab.studies.progress import Progress
from gesr_lab.studies.records import Record
from gesr_lab.studies.study import Study
from gesr_lab.studies.table import run_table
from gesr_lab.widgets.worker import Worker

_SHORTEST_REST = 1.0
# Reading a large study takes a while, and must leave most of a core to its runs.
_REST_PER_SECOND_READ = 10


class Results(NamedTuple):
    """`serial` rises whenever they change."""

    serial: int
    records: dict[str, Record]
    table: pd.DataFrame


class StudyRunner:
    """It touches no widget. `on_change` is called from its threads."""

    def __init__(
        self, study: Study, n_jobs: int, cluster: Any, on_change: Callable[[], None]
    ) -> None:
        self._study, self._where, self._on_change = study, (n_jobs, cluster), on_change
        self._stop, self._reading = threading.Event(), threading.Lock()
        self._watcher = Worker("study watcher", self._watch)
        records = study._records()
        self.results = Results(0, records, run_table(study._rows, records))
        self.progress: Progress | None = None
        self.error: Exception | None = None
        self.running = False

    @property
    def stopping(self) -> bool:
        return self.running and self._stop.is_set()

    def watch(self) -> None:
        self._watcher.wake()

    def start(self, *, retry_failed: bool) -> None:
        if not self.running:
            self._stop.clear()
            self.running, self.progress, self.error = True, None, None
            name, arguments = "gesr-lab study", (retry_failed,)
            threading.Thread(target=self._run, args=arguments, name=name, daemon=True).start()
            self.watch()

    def stop(self) -> None:
        """joblib can be cancelled only between results, so it takes effect after the next."""
        self._stop.set()

    def close(self) -> None:
        self.stop()
        self._watcher.stop()

    def _run(self, retry_failed: bool) -> None:
        try:
            with closing(self._study._steps(*self._where, retry_failed)) as steps:
                for progress in steps:
                    self.progress = progress
                    self._on_change()
                    if self._stop.is_set():
                        break
        except Exception as error:
            self.error = error
        finally:
            self._read()
            self.running = False
            self._on_change()

    def _watch(self) -> float | None:
        started = time.monotonic()
        self._read()
        if len(self.results.table) == len(self._study) and not self.running:
            return None
        return max(_SHORTEST_REST, _REST_PER_SECOND_READ * (time.monotonic() - started))

    def _read(self) -> None:
        with self._reading:
            try:
                records = self._study._records()
            except OSError as error:
                self.error = error
            else:
                if records == self.results.records:
                    return
                table = run_table(self._study._rows, records)
                self.results = Results(self.results.serial + 1, records, table)
        self._on_change()

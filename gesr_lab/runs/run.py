"""A search on one table, a generation at a time."""

import bisect
import os
import secrets
import time
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.expr.formula import Formula
from gesr_lab.kernels.jit import loading_seconds
from gesr_lab.methods.registry import method_named, settings_for
from gesr_lab.runs.events import Event
from gesr_lab.runs.population import Population
from gesr_lab.runs.records import RecordKeeper, Records
from gesr_lab.runs.snapshots import Snapshots
from gesr_lab.runs.split import Part, checked_weights, split_rows
from gesr_lab.runs.tables import front_table, history_table
from gesr_lab.search.method import State
from gesr_lab.search.rows import TrainingRows
from gesr_lab.search.settings import Settings, describe


def _checked_seed(random_state: Any) -> int:
    if random_state is None:
        return secrets.randbits(31)
    if (
        isinstance(random_state, bool)
        or not isinstance(random_state, Integral)
        or not 0 <= int(random_state) < 2**32
    ):
        raise ValueError(
            f"random_state must be None or an integer from 0 to 2**32 - 1, not {random_state!r}."
        )
    return int(random_state)


def _thread_count(n_jobs: Any) -> int:
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(
            f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}."
        )
    cores = os.cpu_count() or 1
    return int(n_jobs) if int(n_jobs) > 0 else max(1, cores + 1 + int(n_jobs))


class Run:
    """A search on `data`. Call `step`, or iterate, for one event a generation.

    `test_size` of the rows are held out and never reach the search. Any other keyword is one of the
    method's settings. A seed gives the same run however it is stepped, on any number of threads.
    """

    def __init__(
        self,
        data: Dataset,
        method: str = "gesr",
        *,
        preset: str | None = None,
        random_state: int | None = 0,
        n_jobs: int = 1,
        test_size: float = 0.25,
        sample_weight: Any = None,
        **settings: Any,
    ) -> None:
        if not isinstance(data, Dataset):
            raise TypeError(
                f"data must be a Dataset, such as Dataset(X, y), not {type(data).__name__}."
            )
        self.data, self.method, self.preset = data, method, preset or "default"
        self.settings = settings_for(method, preset, settings)
        self.random_state, self.n_jobs, self.test_size = (
            _checked_seed(random_state),
            n_jobs,
            test_size,
        )
        self.train_rows, self.test_rows = split_rows(len(data), test_size, self.random_state)
        self._weights = checked_weights(sample_weight, len(data))
        self.train = Part(data.X, data.y, self._weights, self.train_rows)
        self.test = Part(data.X, data.y, self._weights, self.test_rows)
        if not self.train.weights.any():
            raise ValueError("sample_weight is zero on every training row.")
        training = TrainingRows(
            self.train.X,
            self.train.y,
            self.train.weights,
            data.feature_names,
            self.settings,
            self.random_state,
        )
        self._search = method_named(method)(training, self.random_state, _thread_count(n_jobs))
        self._keeper = RecordKeeper(self._search, self.train, self.test)
        self.events: list[Event] = []
        self._records: list[Records] = []
        self._snapshots = Snapshots()
        # The settings in force from each of these generations on.
        self._schedule: list[tuple[int, Settings]] = [(0, self.settings)]
        self._replayed: tuple[int, State] | None = None

    @property
    def generation(self) -> int:
        """The newest generation, or -1 before the first step."""
        return len(self.events) - 1

    @property
    def stop_reason(self) -> str | None:
        """Why iteration ends here, or None if it goes on."""
        if not self.events:
            return None
        event, settings = self.events[-1], self.settings
        nothing_to_fit = self._records[event.generation].rank[0] == -np.inf
        if settings.stop_when_exact and (
            nothing_to_fit or self._snapshots.latest_until(event.generation)[1].exact
        ):
            return "The formula fits exactly."
        if settings.generations is not None and event.generation >= settings.generations:
            return f"Reached generation {settings.generations}."
        if settings.max_time is not None and event.seconds >= settings.max_time:
            return f"Used its {settings.max_time:g} seconds."
        return None

    @property
    def done(self) -> bool:
        return self.stop_reason is not None

    @property
    def best(self) -> Formula:
        """The best formula of any generation so far."""
        return self._newest().best

    @property
    def front(self) -> pd.DataFrame:
        """The Pareto front of training error against size."""
        return front_table(self._newest())

    @property
    def history(self) -> pd.DataFrame:
        """A row for each generation."""
        return history_table(self.events[:])

    def step(self) -> Event:
        """Make the next generation, even past the limits. An interrupted step changes nothing."""
        started = time.perf_counter() - loading_seconds()
        generation, settings = len(self.events), self.settings
        last = self.events[-1] if self.events else None
        if last is None:
            state, records = self._search.start(settings), self._keeper.first()
        else:
            state = self._search.step(self._state_at(generation - 1), settings, generation)
            records = self._records[generation - 1]
        records, improved = self._keeper.updated(records, state)
        median = np.argsort(state.errors[: state.members], kind="stable")[(state.members - 1) // 2]
        before = self._settings_at(generation - 1) if last else settings
        event = Event(
            generation=generation,
            evaluations=state.evaluations + (last.evaluations if last else 0),
            improved_by=None if improved is None else self._search.origins[state.origins[improved]],
            marks=state.marks,
            median_size=float(np.median(state.sizes[: state.members])),
            changes={
                name: value
                for name, value in vars(settings).items()
                if value != getattr(before, name)
            },
            _best=records.best,
            _median=self._keeper.scored(state, int(median)),
            _archive=records.archive,
            seconds=time.perf_counter()
            - loading_seconds()
            - started
            + (last.seconds if last else 0.0),
        )
        self._records[generation:] = [records]
        self._snapshots.add(generation, state)
        self.events.append(event)
        return event

    def __iter__(self) -> Iterator[Event]:
        while not self.done:
            yield self.step()

    def update(self, **settings: Any) -> None:
        """Change settings from the next generation on."""
        changed = self.settings.changed(**settings)
        for row in describe(changed):
            if row.restart and row.value != getattr(self.settings, row.name):
                raise ValueError(f"{row.name} cannot change during a run: start a new one with it.")
        earlier = [entry for entry in self._schedule if entry[0] <= self.generation]
        self._schedule = [*earlier, (self.generation + 1, changed)]
        self.settings = changed

    def population(self, generation: int) -> Population:
        """Look into any generation so far."""
        generation = self._checked_generation(generation)
        return Population(
            self._search, self._state_at(generation), self._settings_at(generation + 1), generation
        )

    def __repr__(self) -> str:
        progress = (
            f"generation {self.generation}, training R² {self.events[-1].train_r2:.6g}"
            if self.events
            else "not started"
        )
        return f"Run({self.data.name!r}, method={self.method!r}: {progress})"

    def _newest(self) -> Event:
        if not self.events:
            raise RuntimeError("The run has not started: call step(), or iterate over it.")
        return self.events[-1]

    def _checked_generation(self, generation: int) -> int:
        newest = self._newest().generation
        if not isinstance(generation, Integral) or not 0 <= generation <= newest:
            raise ValueError(f"generation must be from 0 to {newest}, not {generation!r}.")
        return int(generation)

    def _settings_at(self, generation: int) -> Settings:
        schedule = self._schedule
        return schedule[bisect.bisect_right(schedule, generation, key=lambda entry: entry[0]) - 1][
            1
        ]

    def _state_at(self, generation: int) -> State:
        reached, state = self._snapshots.latest_until(generation)
        replayed = self._replayed
        if replayed is not None and reached < replayed[0] <= generation:
            reached, state = replayed
        for following in range(reached + 1, generation + 1):
            state = self._search.step(state, self._settings_at(following), following)
            self._replayed = following, state
        return state

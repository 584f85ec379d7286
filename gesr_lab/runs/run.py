"""A search on one table, a generation at a time."""

import io
import os
from collections.abc import Iterable, Iterator
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import pandas as pd

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.expr.formula import Formula
from gesr_lab.methods.registry import settings_for
from gesr_lab.runs.checkpoint import Checkpoint
from gesr_lab.runs.container import Location
from gesr_lab.runs.contents import Contents
from gesr_lab.runs.events import Event
from gesr_lab.runs.experiment import Experiment, checked_seed
from gesr_lab.runs.explain import input_importance, input_response
from gesr_lab.runs.guesses import fitted_guess, seed_trees
from gesr_lab.runs.loading import read_run
from gesr_lab.runs.past import Past
from gesr_lab.runs.population import Population
from gesr_lab.runs.records import RecordKeeper
from gesr_lab.runs.saving import write_run
from gesr_lab.runs.schedule import Schedule
from gesr_lab.runs.split import checked_weights, held_out_rows
from gesr_lab.runs.stepping import next_generation, reason_to_stop
from gesr_lab.runs.tables import front_table, guess_table, history_table, latex_table
from gesr_lab.search.settings import Settings

FilePath = str | os.PathLike[str]


class Run:
    """A search on `data`. Call `step`, or iterate, for one event a generation.

    `test_size` of the rows are held out and never reach the search. `guesses` are typed formulas
    to fit and to start from. With `checkpoint`, the run saves itself there every so often. Any
    other keyword is one of the method's settings. A seed gives the same run however it is stepped,
    on any number of threads.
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
        guesses: Iterable[str] | None = None,
        checkpoint: FilePath | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(data, Dataset):
            raise TypeError(
                f"data must be a Dataset, such as Dataset(X, y), not {type(data).__name__}."
            )
        chosen, seed = settings_for(method, preset, settings), checked_seed(random_state)
        held = held_out_rows(len(data), test_size, seed)
        weights = checked_weights(sample_weight, len(data))
        experiment = Experiment(
            data, weights, held, test_size, method, preset or "default", seed, chosen
        )
        self._take_up(Contents(experiment, Schedule(((0, chosen),)), (), [], {}), n_jobs)
        self.checkpoint = checkpoint
        for text in [guesses] if isinstance(guesses, str) else () if guesses is None else guesses:
            self.add_guess(text)

    def _take_up(self, contents: Contents, n_jobs: int) -> Self:
        experiment = self._experiment = contents.experiment
        self.data, self.method, self.preset = experiment.data, experiment.method, experiment.preset
        self.random_state, self.test_size = experiment.seed, experiment.test_size
        self.train, self.train_rows = experiment.train, experiment.train_rows
        self.test, self.test_rows = experiment.test, experiment.test_rows
        self.n_jobs, self._search = n_jobs, experiment.new_search(n_jobs)
        self._keeper = RecordKeeper(self._search, self.train, self.test)
        self._past = Past(self._search, contents.events, contents.states)
        self.events = self._past.events
        self._schedule, self._guesses = contents.schedule, contents.guesses
        self._checkpoint: Checkpoint | None = None
        return self

    @property
    def generation(self) -> int:
        """The newest generation, or -1 before the first step."""
        return len(self.events) - 1

    @property
    def settings(self) -> Settings:
        """The settings for the next generation."""
        return self._schedule.at(len(self.events))

    @property
    def stop_reason(self) -> str | None:
        """Why iteration ends here, or None if it goes on."""
        return reason_to_stop(self.events[-1], self.settings) if self.events else None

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

    @property
    def guesses(self) -> pd.DataFrame:
        """A row for each guess, with its fitted constants and its scores."""
        return guess_table(self._guesses)

    @property
    def checkpoint(self) -> Path | None:
        """Where the run saves itself every so often, and when it is done. It can be set."""
        return self._checkpoint.path if self._checkpoint else None

    @checkpoint.setter
    def checkpoint(self, path: FilePath | None) -> None:
        self._checkpoint = None if path is None else Checkpoint(path)

    def step(self) -> Event:
        """Make the next generation, even past the limits. An interrupted step changes nothing."""
        was_done = self.done
        if not self.events:
            self._search.seeds = seed_trees(self._guesses, self._experiment.training)
        event, state = next_generation(self._search, self._keeper, self._past, self.settings)
        self._past.add(event, state)
        if self._checkpoint:
            self._checkpoint.offer(self.save, final=self.done and not was_done)
        return event

    def __iter__(self) -> Iterator[Event]:
        while not self.done:
            yield self.step()

    def update(self, **settings: Any) -> None:
        """Change settings from the next generation on."""
        self._schedule = self._schedule.since(len(self.events)).changed(settings)

    def add_guess(self, text: str) -> Formula:
        """Fit a typed formula's constants. Before the first step, it also seeds the search."""
        guess = fitted_guess(text, self._experiment)
        self._guesses = (*(each for each in self._guesses if each.text != text), guess)
        return guess.formula

    def population(self, generation: int) -> Population:
        """Look into any generation so far.

        A loaded run that cannot replay a generation gives the nearest before it, and the result's
        `generation` says which.
        """
        generation, state = self._past.state_near(self._checked_generation(generation))
        following = self.events[generation + 1 : generation + 2]
        settings = following[0]._settings if following else self.settings
        return Population(self._search, state, settings, generation)

    def importance(self, formula: Formula | None = None) -> pd.DataFrame:
        """How much each input matters to a formula, by default the best."""
        return input_importance(self.best if formula is None else formula, self.train)

    def response(self, name: str, formula: Formula | None = None) -> pd.DataFrame:
        """A formula's prediction along one input, with the others at their medians."""
        return input_response(self.best if formula is None else formula, self.train, name)

    def latex_table(self, *, digits: int | None = 4) -> str:
        """The front as a LaTeX table. `digits` rounds the constants."""
        return latex_table(self.front, digits)

    def fork(self, generation: int | None = None, **settings: Any) -> Self:
        """Return an independent run with this one's past up to `generation`.

        It repeats this run, later changes of settings included, but for the `settings` given.
        """
        reached = self.generation if generation is None else self._checked_generation(generation)
        fork = type(self).__new__(type(self))._take_up(self._contents(reached), self.n_jobs)
        fork.update(**settings)
        return fork

    def save(self, path: Location) -> None:
        """Write one self-contained file. If that fails, an earlier file is left as it was."""
        write_run(path, self._contents(self.generation))

    @classmethod
    def load(cls, path: Location, *, n_jobs: int = 1) -> Self:
        """Open a saved run, from a path or a binary file."""
        return cls.__new__(cls)._take_up(read_run(path), n_jobs)

    def __getstate__(self) -> tuple[bytes, int]:
        file = io.BytesIO()
        write_run(file, self._contents(self.generation), compact=True)
        return file.getvalue(), self.n_jobs

    def __setstate__(self, state: tuple[bytes, int]) -> None:
        self._take_up(read_run(io.BytesIO(state[0])), state[1])

    def __repr__(self) -> str:
        progress = (
            f"generation {self.generation}, training R² {self.events[-1].train_r2:.6g}"
            if self.events
            else "not started"
        )
        return f"Run({self.data.name!r}, method={self.method!r}: {progress})"

    def _contents(self, generation: int) -> Contents:
        events = self.events[:]
        past, later = events[: generation + 1], events[generation + 1 :]
        repeats = ((e.generation, e._settings) for e in later if e.changes or e is later[0])
        schedule = Schedule((*repeats, *self._schedule.since(len(events)).entries))
        states = self._past.states_until(generation)
        return Contents(self._experiment, schedule, self._guesses, past, states)

    def _newest(self) -> Event:
        if not self.events:
            raise RuntimeError("The run has not started: call step(), or iterate over it.")
        return self.events[-1]

    def _checked_generation(self, generation: int) -> int:
        newest = self._newest().generation
        if not isinstance(generation, Integral) or not 0 <= generation <= newest:
            raise ValueError(f"generation must be from 0 to {newest}, not {generation!r}.")
        return int(generation)

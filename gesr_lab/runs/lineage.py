"""Follows an individual back through its parents, its copies and the archive."""

from typing import NamedTuple

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.runs.run import Run
from gesr_lab.search.method import State
from gesr_lab.search.selection import fittest


class Place(NamedTuple):
    """An individual. Places past the population's size hold those kept only for the front."""

    generation: int
    individual: int


class Ancestor(NamedTuple):
    """`archived` if a restart later took it from the archive. `error` is 1 - R² in the search."""

    place: Place
    origin: str
    formula: Formula
    error: float
    archived: bool


class Ancestry(NamedTuple):
    """The ancestors that differ from their parents, oldest first, ending with the individual's own.

    It is `cut` if a loaded run cannot repeat a generation that it did not save.
    """

    ancestors: tuple[Ancestor, ...]
    cut: bool


class Lineage:
    """Reads a run backwards. Dropped generations replay only forwards, so it keeps some."""

    def __init__(self, run: Run) -> None:
        self.run, self._search, self._past = run, run._search, run._past
        self._stretch: dict[int, State] = {}

    def state(self, generation: int) -> State:
        start, kept = self._past.snapshots.latest_until(generation)
        if start == generation:
            return kept
        if generation not in self._stretch:
            self._stretch = {g: self._past.state(g) for g in range(start + 1, generation + 1)}
        return self._stretch[generation]

    def formula(self, state: State, index: int) -> Formula:
        return self._search.training.in_caller_units(self._search.formula(state, index))[0]

    def leader(self, generation: int) -> Place:
        """The best individual of one generation."""
        state = self.state(generation)
        return Place(
            generation, fittest(state.costs[: state.members], state.sizes[: state.members])
        )

    def best(self, generation: int) -> Place:
        """Where the best formula so far came in. It may have died out since."""
        events = self.run.events[: generation + 1]
        born = next((event for event in reversed(events) if event.improved_by), None)
        found = born and self._holder(born.generation, born.best, born._best.search_error)
        return found or self.leader(generation)

    def of_front(self, generation: int, rank: int) -> Place:
        """Where a formula of a generation's front came in."""
        scored = self.run.events[generation].front[rank]
        for event in self.run.events[: generation + 1]:
            if all(scored.packed != each.packed for each in (*event._records.archive, event._best)):
                continue
            if found := self._holder(event.generation, scored.formula, scored.search_error):
                return found
        raise ValueError("That formula is the mean of the target, which no mutation made.")

    def birth(self, place: Place) -> tuple[Place, bool]:
        """Go back through copies to where it was made, and say if that led through the archive."""
        archived = False
        while True:
            generation, index = place
            state = self.state(generation)
            if self._search.origins[state.origins[index]] != "copy":
                return place, archived
            if state.parents[index] >= 0:
                place = Place(generation - 1, int(state.parents[index]))
            elif source := self._before_archive(generation, self.formula(state, index)):
                place, archived = source, True
            else:
                return place, True

    def ancestry(self, place: Place) -> Ancestry:
        ancestors: list[Ancestor] = []
        try:
            while place.individual >= 0:
                (generation, index), archived = self.birth(place)
                state, place = self.state(generation), Place(generation, index)
                origin, formula = (
                    self._search.origins[state.origins[index]],
                    self.formula(state, index),
                )
                ancestors.append(Ancestor(place, origin, formula, state.errors[index], archived))
                place = Place(generation - 1, int(state.parents[index]))
        except ValueError:
            if not ancestors:
                raise
        return Ancestry(tuple(ancestors[::-1]), place.individual >= 0)

    def _before_archive(self, generation: int, formula: Formula) -> Place | None:
        """The archive takes in individuals only from the last generation before a restart."""
        restarts = (e.generation for e in self.run.events[generation:0:-1] if "restart" in e.marks)
        return next(filter(None, (self._holder(g - 1, formula) for g in restarts)), None)

    def _holder(
        self, generation: int, formula: Formula, error: float | None = None
    ) -> Place | None:
        state = self.state(generation)
        places = (
            range(len(state.errors)) if error is None else np.flatnonzero(state.errors == error)
        )
        found = (int(index) for index in places if self.formula(state, int(index)) == formula)
        return next((Place(generation, index) for index in found), None)

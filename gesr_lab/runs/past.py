"""A run's generations so far: an event for each, and a population for those that fit in memory."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from gesr_lab.runs.events import Event
from gesr_lab.runs.snapshots import Snapshots
from gesr_lab.search.method import Method, State


def fingerprint(state: State) -> int:
    return zlib.crc32(state.errors.astype("<f8").tobytes() + state.sizes.astype("<i8").tobytes())


class Past:
    def __init__(
        self, search: Method[Any], events: Sequence[Event], states: Mapping[int, State]
    ) -> None:
        self._search = search
        self.events = list(events)
        self.snapshots = Snapshots()
        for generation in sorted(states):
            self.snapshots.add(generation, states[generation])
        self._replayed: tuple[int, State] | None = None

    def add(self, event: Event, state: State) -> None:
        # The event goes last, so that an interruption leaves the run where it was.
        self.snapshots.add(event.generation, state)
        self.events.append(event)

    def state_near(self, generation: int) -> tuple[int, State]:
        """Return this generation, or else the latest one before it that can be had.

        A dropped generation is replayed. That fails if another version or another kind of
        processor made it, and a population that never was must not be shown.
        """
        reached, state = self.snapshots.latest_until(generation)
        replayed = self._replayed
        if replayed is not None and reached < replayed[0] <= generation:
            reached, state = replayed
        for event in self.events[reached + 1 : generation + 1]:
            following = self._search.step(state, event._settings, event.generation)
            if fingerprint(following) != event._fingerprint:
                break
            reached, state = self._replayed = event.generation, following
        return reached, state

    def state(self, generation: int) -> State:
        reached, state = self.state_near(generation)
        if reached != generation:
            raise ValueError(
                f"The population of generation {generation} was not saved, and this version or "
                f"processor does not repeat it. The nearest before it is generation {reached}."
            )
        return state

    def states_until(self, generation: int) -> dict[int, State]:
        """Return this generation, and those before it that are in memory."""
        kept = {g: state for g, state in self.snapshots.states.copy().items() if g < generation}
        return kept | {generation: self.state(generation)} if generation >= 0 else {}

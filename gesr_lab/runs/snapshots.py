"""Holds past generations within a memory budget. A run can replay the ones that were dropped."""

from collections import Counter

import numpy as np

from gesr_lab.search.method import State

BUDGET_BYTES = 200 * 2**20


def _arrays(state: State) -> list[np.ndarray]:
    return [
        *state.arrays.values(),
        state.errors,
        state.costs,
        state.sizes,
        state.origins,
        state.parents,
    ]


class Snapshots:
    """Keeps every `stride`th generation and the newest, and doubles the stride when full."""

    def __init__(self) -> None:
        self.states: dict[int, State] = {}
        self.bytes = 0
        self._stride = 1
        # Generations share the arrays that did not change, such as the library.
        self._holders: Counter[int] = Counter()

    def add(self, generation: int, state: State) -> None:
        self.states[generation] = state
        for array in _arrays(state):
            self._holders[id(array)] += 1
            self.bytes += array.nbytes if self._holders[id(array)] == 1 else 0
        if generation - 1 in self.states and (generation - 1) % self._stride:
            self._drop(generation - 1)
        while self.bytes > BUDGET_BYTES and self._stride <= generation:
            self._stride *= 2
            for old in [g for g in self.states if g % self._stride and g != generation]:
                self._drop(old)

    def latest_until(self, generation: int) -> tuple[int, State]:
        states = self.states.copy()
        found = generation if generation in states else max(g for g in states if g <= generation)
        return found, states[found]

    def _drop(self, generation: int) -> None:
        for array in _arrays(self.states.pop(generation)):
            self._holders[id(array)] -= 1
            if not self._holders[id(array)]:
                del self._holders[id(array)]
                self.bytes -= array.nbytes

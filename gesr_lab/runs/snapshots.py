"""Holds past generations within a memory budget. A run can replay the ones that were dropped."""

from collections import Counter

import numpy as np

from gesr_lab.search.method import State

BUDGET_BYTES = 200 * 2**20
# Small states cost more as Python objects than as arrays.
_MOST_STATES = 4096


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

    def __init__(self, budget: int | None = None, most: int = _MOST_STATES) -> None:
        self._budget, self._most = BUDGET_BYTES if budget is None else budget, most
        self.states: dict[int, State] = {}
        self.bytes = 0
        self._stride, self._newest = 1, 0
        # Generations share the arrays that did not change, such as the library.
        self._holders: Counter[int] = Counter()

    def add(self, generation: int, state: State) -> None:
        if generation in self.states:
            self._drop(generation)
        self.states[generation] = state
        for array in _arrays(state):
            self._holders[id(array)] += 1
            self.bytes += array.nbytes if self._holders[id(array)] == 1 else 0
        previous, self._newest = self._newest, generation
        if previous < generation and previous % self._stride and previous in self.states:
            self._drop(previous)
        while self._is_full() and self._stride <= generation:
            self._stride *= 2
            for old in [g for g in self.states if g % self._stride and g != generation]:
                self._drop(old)

    def latest_until(self, generation: int) -> tuple[int, State]:
        states = self.states.copy()
        found = generation if generation in states else max(g for g in states if g <= generation)
        return found, states[found]

    def _is_full(self) -> bool:
        return self.bytes > self._budget or len(self.states) > self._most

    def _drop(self, generation: int) -> None:
        for array in _arrays(self.states.pop(generation)):
            self._holders[id(array)] -= 1
            if not self._holders[id(array)]:
                del self._holders[id(array)]
                self.bytes -= array.nbytes

"""Keeps the best formula and the Pareto front over all generations, whatever selection drops."""

from typing import Any, NamedTuple

import numpy as np

from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.operators import CONSTANT
from gesr_lab.runs.scored import Scored
from gesr_lab.runs.split import Part
from gesr_lab.search.method import EXACT_ERROR, Method, State
from gesr_lab.search.selection import pareto_front

# How many of a generation's best are checked on the rows that the search does not see.
_MOST_CHECKED = 5


class Records(NamedTuple):
    """`rank` is the best's cost and size. `sizes` are the archive's, as the method counts them."""

    best: Scored
    rank: tuple[float, int]
    archive: tuple[Scored, ...]
    sizes: tuple[int, ...]


class RecordKeeper:
    def __init__(self, method: Method[Any], train: Part, test: Part) -> None:
        self._method, self._train, self._test = method, train, test

    def scored(self, state: State, index: int) -> Scored:
        formula = self._method.training.in_caller_units(self._method.formula(state, index))[0]
        return Scored.of(formula, float(state.errors[index]), self._train, self._test)

    def first(self) -> Records:
        """Start from the mean, so that there is always an answer."""
        y = self._train.y[self._train.weights > 0]
        is_constant = y.min() == y.max()
        value = y[0] if is_constant else np.average(self._train.y, weights=self._train.weights)
        formula = Formula([Step(CONSTANT, (), float(value))], self._method.training.feature_names)
        mean = Scored.of(formula, 0.0 if is_constant else 1.0, self._train, self._test)
        return Records(mean, (-np.inf if is_constant else np.inf, 1), (mean,), (1,))

    def updated(self, records: Records, state: State) -> tuple[Records, int | None]:
        """Take in a generation. Also returns the index of the new best, if there is one."""
        known = len(records.archive)
        errors = np.concatenate([[each.search_error for each in records.archive], state.errors])
        sizes = np.concatenate([records.sizes, state.sizes])
        front = pareto_front(np.maximum(errors, EXACT_ERROR), sizes)
        archive = tuple(
            records.archive[i] if i < known else self.scored(state, i - known) for i in front
        )
        if archive != records.archive:
            records = records._replace(archive=archive, sizes=tuple(sizes[front].tolist()))
        for index in np.lexsort((state.sizes, state.costs))[:_MOST_CHECKED]:
            rank = float(state.costs[index]), int(state.sizes[index])
            if not (rank < records.rank and np.isfinite(rank[0])):
                break
            candidate = self.scored(state, index)
            if np.isfinite(candidate.train_error):
                return records._replace(best=candidate, rank=rank), int(index)
        return records, None

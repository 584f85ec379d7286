"""What a run reports after each generation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.runs.records import Records
from gesr_lab.runs.scored import Scored
from gesr_lab.search.settings import Settings


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Event:
    """One generation. `seconds` and `evaluations` count from the start of the run."""

    generation: int
    seconds: float
    evaluations: int
    improved_by: str | None
    marks: tuple[str, ...]
    median_size: float
    changes: Mapping[str, Any] = field(default_factory=dict)
    _records: Records
    _median: Scored
    _settings: Settings
    _exact: bool
    _fingerprint: int

    @property
    def _best(self) -> Scored:
        return self._records.best

    @property
    def best(self) -> Formula:
        """The best formula so far."""
        return self._best.formula

    @property
    def train_error(self) -> float:
        return self._best.train_error

    @property
    def test_error(self) -> float:
        return self._best.test_error

    @property
    def train_r2(self) -> float:
        return 1.0 - self.train_error

    @property
    def test_r2(self) -> float:
        return 1.0 - self.test_error

    @property
    def median_train_error(self) -> float:
        return self._median.train_error

    @property
    def median_test_error(self) -> float:
        """The held-out error of the individual whose training error is the median."""
        return self._median.test_error

    @cached_property
    def front(self) -> tuple[Scored, ...]:
        """By size, each formula so far that beats all smaller ones in training, and the best."""
        front, to_beat = [], np.inf
        rivals = [each for each in self._records.archive if each.packed != self._best.packed]
        for each in sorted([self._best, *rivals], key=lambda each: (each.size, each.train_error)):
            if each.train_error < to_beat or each is self._best:
                front.append(each)
                to_beat = min(to_beat, each.train_error)
        return tuple(front)

    def __repr__(self) -> str:
        scores = f"train_r2={self.train_r2:.6g}, test_r2={self.test_r2:.6g}"
        return f"Event(generation={self.generation}, {scores}, size={self.best.size})"

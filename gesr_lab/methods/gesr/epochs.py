"""Restarts. Each epoch weighs the rows its own way, and ends when it stops making progress."""

from typing import NamedTuple

import numpy as np

from gesr_lab.methods.gesr.judging import COMPLEXITY, LOSS
from gesr_lab.methods.gesr.settings import GESRSettings

# For each epoch in turn: the judge's weighting, and whether it starts from the archive.
_CYCLE = ((1, False), (0, True), (2, False), (1, False), (2, True), (0, False))
_PRESSURE = 0.01
_LEAST_PROGRESS = 0.05


class Epoch(NamedTuple):
    """`record` is the best log loss so far, with a charge for complexity."""

    number: int = 0
    idle: int = 0
    record: float = np.inf

    @classmethod
    def of(cls, array: np.ndarray) -> "Epoch":
        return cls(int(array[0]), int(array[1]), float(array[2]))

    def weighting(self, settings: GESRSettings) -> int:
        return _CYCLE[self.number % len(_CYCLE)][0] if settings.relative_rows else 0

    def resumes(self) -> bool:
        return _CYCLE[self.number % len(_CYCLE)][1]

    def has_stalled(self, settings: GESRSettings) -> bool:
        return settings.restarts and self.idle >= settings.patience

    def has_settled(self, complexity: float) -> bool:
        """Whether an exact formula has had its chance to get shorter. A long one gets more."""
        return self.idle >= complexity // 8

    def after(self, scores: np.ndarray, floor: float) -> "Epoch":
        losses = np.maximum(scores[:, LOSS], floor + 1e-300)
        pressure = _PRESSURE if losses.min() > 100 * floor else 1.0
        record = float(np.min(np.log(losses) + pressure * scores[:, COMPLEXITY]))
        if record < self.record - _LEAST_PROGRESS:
            return Epoch(self.number, 0, record)
        return self._replace(idle=self.idle + 1)

"""Splits a table into training and held-out rows, and scores formulas on each."""

import math
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.expr.formula import Formula
from gesr_lab.search.rows import shuffled, spread

# With fewer rows than this, a held-out score means nothing and every row is needed for the fit.
_FEWEST_ROWS_TO_SPLIT = 8


class Part:
    """Some rows of a table."""

    def __init__(self, data: Dataset, weights: np.ndarray, rows: np.ndarray) -> None:
        self.feature_names = data.feature_names
        whole, arrays = len(rows) == len(data), (data.X, data.y, weights)
        self.X, self.y, self.weights = (each if whole else each[rows] for each in arrays)

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def _unit_and_spread(self) -> tuple[float, float]:
        unit = float(np.abs(self.y).max()) or 1.0
        return unit, spread(self.y / unit, self.weights)

    def error(self, formula: Formula) -> float:
        """Return 1 - R²: infinite if the formula is undefined on a row, NaN without rows."""
        if not self.weights.any():
            return math.nan
        unit, total = self._unit_and_spread
        with np.errstate(all="ignore"):
            squares = ((formula.predict(self.X) - self.y) / unit) ** 2
            error = float(np.sum(self.weights * squares, where=self.weights > 0)) / total
        return error if math.isfinite(error) else math.inf


def held_out_rows(count: int, test_size: float, seed: int) -> np.ndarray:
    """Return the row numbers, which do not depend on the values."""
    if isinstance(test_size, bool) or not isinstance(test_size, Real) or not 0 <= test_size < 1:
        raise ValueError(f"test_size must be a share from 0 up to but not 1, not {test_size!r}.")
    held = 0
    if test_size > 0 and count >= _FEWEST_ROWS_TO_SPLIT:
        held = min(max(2, round(count * test_size)), count - 2)
    return np.sort(shuffled(count, seed, 0)[:held])


def checked_weights(sample_weight: Any, count: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(count)
    weights = np.array(sample_weight, np.float64)
    if weights.shape != (count,):
        raise ValueError(
            f"sample_weight needs one number for each of {count} rows, not shape {weights.shape}."
        )
    if not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise ValueError(
            "sample_weight must be finite and not negative, and not every weight can be zero."
        )
    return weights

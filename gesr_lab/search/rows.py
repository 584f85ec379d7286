"""The training rows as a search sees them: sampled, rescaled and weighted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.operators import CONSTANT, MUL, VARIABLE
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.search.settings import Settings


class Rows(NamedTuple):
    """Rows for a kernel. A model's error on them is Σ weights·(model - target)²."""

    columns: Matrix
    target: Vector
    weights: Vector


def rows_of(columns: np.ndarray, target: np.ndarray, weights: np.ndarray) -> Rows:
    return Rows(*(np.array(each, np.float64, order="C") for each in (columns, target, weights)))


def spread(target: np.ndarray, weights: np.ndarray) -> float:
    """Return what divides a squared error to give 1 - R². A constant target counts as spread 1."""
    if target.min() == target.max():
        return float(weights.sum()) * (float(target[0]) ** 2 or 1.0)
    return float(np.sum(weights * (target - np.average(target, weights=weights)) ** 2))


def shuffled(count: int, *keys: int) -> np.ndarray:
    # RandomState, because NumPy promises that its streams never change.
    return np.random.RandomState(keys).permutation(count)


def _decade(values: np.ndarray, beyond: int) -> int:
    magnitudes = np.abs(values[values != 0])
    if not len(magnitudes):
        return 0
    # The second term keeps squares finite where a few values dwarf the rest.
    decade = max(np.log10(np.median(magnitudes)), np.log10(magnitudes.max()) - 100)
    return int(np.clip(np.round(decade), -300, 300)) if abs(decade) >= beyond else 0


class TrainingRows:
    """`rows` are in search units, and weighted so that an error on them is 1 - R²."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        feature_names: Sequence[str],
        settings: Settings,
        seed: int,
    ) -> None:
        self.feature_names = tuple(feature_names)
        self._seed = seed
        kept = np.flatnonzero(weights > 0)
        if len(kept) > settings.max_rows:
            kept = kept[np.sort(shuffled(len(kept), seed, 1)[: settings.max_rows])]
        self.indices = kept
        X, y, weights = X[kept], y[kept], weights[kept]
        decades = [_decade(column, settings.rescale_beyond) for column in X.T]
        self._input_factors = np.array([float(f"1e{-decade}") for decade in decades])
        self.target_unit = float(f"1e{_decade(y, settings.rescale_beyond)}")
        target = y / self.target_unit
        self.rows = rows_of((X * self._input_factors).T, target, weights / spread(target, weights))
        self.ranges = np.column_stack(
            [self.rows.columns.min(axis=1), self.rows.columns.max(axis=1)]
        )

    def __len__(self) -> int:
        return len(self.indices)

    def sample(self, count: int, draw: int, rows: Rows | None = None) -> Rows:
        """Return the `draw`th random sample, weighted to stand for all. `rows` may reweigh them."""
        rows = self.rows if rows is None else rows
        if count >= len(self):
            return rows
        chosen = shuffled(len(self), self._seed, 2, draw)[:count]
        columns, target, weights = rows
        return rows_of(columns[:, chosen], target[chosen], weights[chosen] * (len(self) / count))

    def in_caller_units(self, formula: Formula) -> tuple[Formula, list[int]]:
        """Undo the rescaling. Also returns where each step of the given formula went."""
        steps: list[Step] = []
        places: list[int] = []

        def multiply_last(factor: float) -> None:
            if factor != 1.0:
                steps.append(Step(CONSTANT, (), float(factor)))
                steps.append(Step(MUL, (len(steps) - 2, len(steps) - 1)))

        for step in formula.steps:
            steps.append(Step(step.op, tuple([places[each] for each in step.operands]), step.value))
            if step.op == VARIABLE:
                multiply_last(self._input_factors[int(step.value)])
            places.append(len(steps) - 1)
        multiply_last(self.target_unit)
        return Formula(steps, self.feature_names), places

"""Scores trees three ways: 1 - R², the loss that steers the search, and their cost as answers."""

import math
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.complexity import complexity, count_free_numbers
from gesr_lab.expr.evaluate import evaluate
from gesr_lab.expr.tree import Forest, member
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.kernels.elementary import vector_log
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import weighted_distance
from gesr_lab.kernels.threads import run_slots
from gesr_lab.search.fitness import squared_error
from gesr_lab.search.method import EXACT_ERROR
from gesr_lab.search.rows import Rows, TrainingRows, rows_of

ERROR, LOSS, RELATIVE, COMPLEXITY, NUMBERS = range(5)

# The length of the code for one unit of complexity, in nats.
_NATS_PER_UNIT = 2.0
# A loss this far below the target's own weighted square is rounding error.
_ROUNDING = 1e-25


class Squashed(NamedTuple):
    """The target under asinh(y/width), which is linear near zero and logarithmic far from it."""

    width: float
    target: Vector


@kernel(allocates=True)
def squash(values: Vector, width: float) -> Vector:
    grown, out = np.empty(len(values)), np.empty(len(values))
    for row in range(len(values)):
        size = abs(values[row]) / width
        grown[row] = size + math.sqrt(1.0 + size * size)
    vector_log(grown, out)
    for row in range(len(values)):
        out[row] = math.copysign(out[row], values[row])
    return out


@kernel(allocates=True)
def _score(
    first: int,
    last: int,
    trees: Forest,
    rows: Rows,
    steering: Rows,
    squashed: Squashed,
    out: Matrix,
) -> None:
    values = np.empty(len(rows.target))
    for index in range(first, last):
        tree, scores = member(trees, index), out[index]
        scores[ERROR] = scores[LOSS] = scores[RELATIVE] = np.inf
        scores[COMPLEXITY], scores[NUMBERS] = complexity(tree), count_free_numbers(tree)
        if len(tree):
            evaluate(tree, rows.columns, values)
            scores[ERROR] = squared_error(values, rows)
        if scores[ERROR] < np.inf:
            scores[LOSS] = squared_error(values, steering)
            if squashed.width > 0.0:
                scores[RELATIVE] = weighted_distance(
                    squash(values, squashed.width), squashed.target, rows.weights
                )


class Judge:
    """Holds the training rows under each weighting. Weighting 0 is plain least squares.

    The others divide each residual by sqrt(y² + width²), so that a few huge targets do not hide
    the rest.
    """

    def __init__(self, training: TrainingRows, by_description: bool, threads: int) -> None:
        self._plain, self._by_description, self._threads = training.rows, by_description, threads
        columns, target, weights = training.rows
        magnitudes = np.abs(target[target != 0]) if target.any() else np.ones(1)
        widths = np.maximum(np.quantile(magnitudes, [0.5, 0.1]), 1e-60 * magnitudes.max())
        self.weightings = [training.rows]
        for width in widths:
            relative = weights / weights.sum() / (target**2 + width**2)
            self.weightings.append(rows_of(columns, target, relative))
        self.floors = [
            _ROUNDING * float(np.sum(rows.weights * target**2)) for rows in self.weightings
        ]
        width = float(widths[-1])
        self._squashed = (
            Squashed(width, squash(target, width)) if by_description else Squashed(0.0, target)
        )
        # Puts an error in asinh units on the scale of 1 - R², by the Jacobian of the change.
        self._relative_unit = float(
            np.exp(np.average(np.log(target**2 + width**2), weights=weights))
        )
        self._relative_floor = _ROUNDING * float(weights.sum()) * self._relative_unit

    def scores(self, trees: Forest, weighting: int) -> Matrix:
        """Return a row for each tree, with the columns named above. An empty tree is invalid."""
        out = np.empty((len(trees.starts) - 1, 5))
        run_slots(
            _score,
            len(out),
            self._threads,
            trees,
            self._plain,
            self.weightings[weighting],
            self._squashed,
            out,
        )
        return out

    def misfits(self, scores: Matrix) -> Vector:
        """Return each error under the likelier kind of noise: even, or in proportion to y."""
        relative = np.maximum(scores[:, RELATIVE] * self._relative_unit, self._relative_floor)
        return np.fmin(
            np.maximum(scores[:, ERROR], max(self.floors[0], self._relative_floor)), relative
        )

    def costs(self, scores: Matrix) -> Vector:
        """Return each tree's description length in nats, or else its error."""
        if not self._by_description:
            return np.maximum(scores[:, ERROR], EXACT_ERROR)
        # Each fitted number uses up a row, so that a formula cannot gain by passing through all.
        spare_rows = np.maximum(len(self._plain.target) - 1 - scores[:, NUMBERS], 1e-9)
        with np.errstate(divide="ignore"):
            return (
                0.5 * spare_rows * np.log(self.misfits(scores))
                + _NATS_PER_UNIT * scores[:, COMPLEXITY]
            )

    def is_exact(self, scores: Matrix) -> np.ndarray:
        if not self._by_description:
            return scores[:, ERROR] <= EXACT_ERROR
        return self.misfits(scores) <= 100 * self._relative_floor

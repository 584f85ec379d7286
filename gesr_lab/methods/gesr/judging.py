"""Scores trees three ways: 1 - R², the loss that steers the search, and their cost as answers."""

import math
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.complexity import complexity, count_free_numbers
from gesr_lab.expr.evaluate import evaluate
from gesr_lab.expr.intervals import is_bounded
from gesr_lab.expr.operators import CONSTANT
from gesr_lab.expr.tree import Forest, member
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.kernels.elementary import vector_log
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import total
from gesr_lab.kernels.threads import run_slots
from gesr_lab.methods.gesr.prices import NATS_PER_UNIT
from gesr_lab.search.fitness import squared_error
from gesr_lab.search.method import EXACT_ERROR
from gesr_lab.search.rows import Rows, TrainingRows, rows_of, spread

COLUMNS = ERROR, LOSS, RELATIVE, COMPLEXITY, NUMBERS, RISKY = range(6)

# A loss this far below the target's own weighted square is rounding error.
_ROUNDING = 1e-25
# What multiplies the error of a formula that may be undefined a little beyond the rows it has seen.
_RISK_HANDICAP = 1.15
# Turns a squared mean deviation into the variance of equal likelihood (Laplace against normal),
# then doubles it: R² is what users read, so relative errors decide only when they clearly win.
_RELATIVE_HANDICAP = 2 * (2 * math.e / math.pi)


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
    ranges: Matrix,
    out: Matrix,
) -> None:
    values = np.empty(len(rows.target))
    for index in range(first, last):
        tree, scores = member(trees, index), out[index]
        scores[ERROR] = scores[LOSS] = scores[RELATIVE] = np.inf
        scores[COMPLEXITY], scores[NUMBERS] = complexity(tree), count_free_numbers(tree)
        scores[RISKY] = 0.0
        if len(tree):
            evaluate(tree, rows.columns, values)
            scores[ERROR] = squared_error(values, rows)
        if scores[ERROR] < np.inf:
            scores[LOSS] = squared_error(values, steering)
            if squashed.width > 0.0:
                scores[RISKY] = not is_bounded(tree, ranges)
                # Of two exact spellings of one length, that with fewer numbers reads better.
                for node in range(len(tree) if scores[ERROR] < 1e-20 else 0):
                    scores[COMPLEXITY] += 0.01 * (tree[node].op == CONSTANT)
                gaps, deviation = squash(values, squashed.width), 0.0
                for row in range(len(gaps)):
                    deviation += rows.weights[row] * abs(gaps[row] - squashed.target[row])
                scores[RELATIVE] = deviation * deviation / total(rows.weights)


def _widened(ranges: Matrix) -> Matrix:
    """Stretch each input's range by a twentieth at both ends, but not across zero."""
    (low, high), margin = ranges.T, 0.05 * np.ptp(ranges, axis=1)
    low = np.where(low >= 0, np.maximum(low - margin, 0.8 * low), low - margin)
    high = np.where(high <= 0, np.minimum(high + margin, 0.8 * high), high + margin)
    return np.column_stack([low, high])


def _handicaps(scores: Matrix) -> Vector:
    return np.where(scores[:, RISKY] > 0, _RISK_HANDICAP, 1.0)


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
            self.weightings.append(rows_of(columns, target, relative / spread(target, relative)))
        self.floors = [
            _ROUNDING * float(np.sum(rows.weights * target**2)) for rows in self.weightings
        ]
        self._ranges = _widened(training.ranges)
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
        out = np.empty((len(trees.starts) - 1, len(COLUMNS)))
        run_slots(
            _score,
            len(out),
            self._threads,
            trees,
            self._plain,
            self.weightings[weighting],
            self._squashed,
            self._ranges,
            out,
        )
        if self._by_description:
            out[:, LOSS] = np.maximum(out[:, LOSS], self.floors[weighting]) * _handicaps(out)
        return out

    def misfits(self, scores: Matrix) -> Vector:
        """Return each error under the likelier kind of noise: even, or in proportion to y."""
        return np.fmin(*self._both_misfits(scores)) * _handicaps(scores)

    def has_even_noise(self, scores: Matrix) -> bool:
        """Whether the best answer's errors are no larger where y is larger."""
        even, relative = self._both_misfits(scores)
        best = np.argmin(self.costs(scores))
        return bool(even[best] <= relative[best])

    def costs(self, scores: Matrix) -> Vector:
        """Return each tree's description length in nats, or else its error."""
        if not self._by_description:
            return np.maximum(scores[:, ERROR], EXACT_ERROR)
        # Each fitted number uses up a row, so that a formula cannot gain by passing through all.
        spare_rows = np.maximum(len(self._plain.target) - 1 - scores[:, NUMBERS], 1e-9)
        with np.errstate(divide="ignore"):
            return (
                0.5 * spare_rows * np.log(self.misfits(scores))
                + NATS_PER_UNIT * scores[:, COMPLEXITY]
            )

    def is_exact(self, scores: Matrix) -> np.ndarray:
        if not self._by_description:
            return scores[:, ERROR] <= EXACT_ERROR
        return self.misfits(scores) <= 300 * self._relative_floor

    def _both_misfits(self, scores: Matrix) -> tuple[Vector, Vector]:
        relative = _RELATIVE_HANDICAP * self._relative_unit * scores[:, RELATIVE]
        even = np.maximum(scores[:, ERROR], max(self.floors[0], self._relative_floor))
        return even, np.maximum(relative, self._relative_floor)

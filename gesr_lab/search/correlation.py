"""Weighted correlations, and the line that gives a correlated output its sign and scale."""

import math

import numpy as np

from gesr_lab.kernels.arrays import Indices, Vector
from gesr_lab.kernels.jit import kernel

# Values whose variance is below this share of their squared mean differ only by rounding.
_FLAT = 1e-18


@kernel()
def best_line(values: Vector, target: Vector, weights: Vector) -> tuple[float, float, float]:
    """Return the slope and intercept that fit `values` to `target`, and the weighted error left.

    The error is summed from the residuals, since 1 - r² would lose all below 1e-16. It is infinite
    if a value is not finite.
    """
    mass = mean = target_mean = 0.0
    for i in range(len(values)):
        mass += weights[i]
        mean += weights[i] * values[i]
        target_mean += weights[i] * target[i]
    mean, target_mean = mean / mass, target_mean / mass
    variance = covariance = 0.0
    for i in range(len(values)):
        offset = values[i] - mean
        variance += weights[i] * offset * offset
        covariance += weights[i] * offset * (target[i] - target_mean)
    slope = covariance / variance if variance > _FLAT * mass * mean * mean + 1e-290 else 0.0
    intercept = target_mean - slope * mean
    error = 0.0
    for i in range(len(values)):
        residual = slope * values[i] + intercept - target[i]
        error += weights[i] * residual * residual
    if not (math.isfinite(variance) and math.isfinite(error)):
        return 1.0, 0.0, np.inf
    return slope, intercept, error


@kernel(allocates=True)
def _sorted_order(values: Vector) -> Indices:
    """A bottom-up merge sort, which compiles in a fraction of the time of numba's argsort."""
    count = len(values)
    order, merged = np.empty(count, np.int64), np.empty(count, np.int64)
    for i in range(count):
        order[i] = i
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle, stop = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for place in range(start, stop):
                if right == stop or (left < middle and values[order[left]] <= values[order[right]]):
                    merged[place] = order[left]
                    left += 1
                else:
                    merged[place] = order[right]
                    right += 1
        order, merged = merged, order
        width *= 2
    return order


@kernel(allocates=True)
def standard_ranks(values: Vector, weights: Vector) -> Vector:
    """Return ranks with Σ w·rank = 0 and Σ w·rank² = 1, or zeros if all values are tied.

    Ties share their mean rank, and a row of weight 2 ranks as two rows would.
    """
    order, ranks = _sorted_order(values), np.empty(len(values))
    mass = 0.0
    for weight in weights:
        mass += weight
    below = squares = 0.0
    first = 0
    while first < len(order):
        last, tied = first + 1, weights[order[first]]
        while last < len(order) and values[order[last]] == values[order[first]]:
            tied += weights[order[last]]
            last += 1
        rank = (below + 0.5 * tied) / mass - 0.5 if last - first < len(order) else 0.0
        for place in range(first, last):
            ranks[order[place]] = rank
        below += tied
        squares += tied * rank * rank
        first = last
    factor = 1.0 / math.sqrt(squares) if squares > 0.0 else 0.0
    for i in range(len(ranks)):
        ranks[i] *= factor
    return ranks


@kernel(allocates=True)
def spearman(values: Vector, target_ranks: Vector, weights: Vector) -> float:
    """Return ρ against the target's `standard_ranks`, or 0 if either side is constant."""
    ranks = standard_ranks(values, weights)
    rho = 0.0
    for i in range(len(ranks)):
        rho += weights[i] * ranks[i] * target_ranks[i]
    return rho

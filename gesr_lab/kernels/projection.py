"""Least squares that grows a column at a time, and can rank a batch of next columns at once."""

import math
from typing import NamedTuple

import numpy as np

from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import add_scaled, dot, fill, multiply, normalise, scale


class Projection(NamedTuple):
    """An orthonormal `basis` of the `used[0]` columns so far, and what they leave of a target.

    Row j of `triangle` is column j in the basis, and `reached` is the target in it.
    """

    basis: Matrix
    triangle: Matrix
    reached: Vector
    residual: Vector
    used: Indices


@kernel(allocates=True)
def projection_of(target: Vector, capacity: int) -> Projection:
    residual, count = np.empty(len(target)), np.empty(1, np.int64)
    scale(1.0, target, residual)
    count[0] = 0
    basis, triangle = np.empty((capacity, len(target))), np.empty((capacity, capacity))
    return Projection(basis, triangle, np.empty(capacity), residual, count)


@kernel()
def extend(projection: Projection, column: Vector) -> bool:
    """Add a column, unless there is no room or the others already span it."""
    basis, triangle, reached, residual, count = projection
    k = count[0]
    if k == len(reached):
        return False
    fresh = basis[k]
    scale(1.0, column, fresh)
    length = normalise(fresh)
    fill(triangle[k], 0.0)
    left = 1.0
    for _ in range(2):
        for j in range(k):
            along = dot(basis[j], fresh)
            add_scaled(-along, basis[j], fresh)
            triangle[k, j] += along * length * left
        kept = normalise(fresh)
        left *= kept
        # Rounding spoils orthogonality only when most of the column has cancelled.
        if kept > 0.01:
            break
    if not (left > 1e-9 and length > 0.0):
        return False
    triangle[k, k] = left * length
    reached[k] = dot(fresh, residual)
    add_scaled(-reached[k], fresh, residual)
    count[0] = k + 1
    return True


@kernel(allocates=True)
def coefficients(projection: Projection) -> Vector:
    count = projection.used[0]
    out = np.empty(count)
    for j in range(count - 1, -1, -1):
        value = projection.reached[j]
        for later in range(j + 1, count):
            value -= projection.triangle[later, j] * out[later]
        out[j] = value / projection.triangle[j, j]
    return out


@kernel(allocates=True)
def probes_of(projection: Projection, ignored: Vector) -> Matrix:
    """Stack the unit residual on the basis, for `rank_columns`.

    If `ignored` is not empty, candidates are ranked without their part along that unit vector.
    """
    count = projection.used[0]
    probes = np.empty((count + 1 + (len(ignored) > 0), len(projection.residual)))
    for j in range(count + 1):
        scale(1.0, projection.basis[j - 1] if j else projection.residual, probes[j])
        if j == 0:
            normalise(probes[0])
        if len(ignored):
            add_scaled(-dot(ignored, probes[j]), ignored, probes[j])
    if len(ignored):
        scale(1.0, ignored, probes[count + 1])
    return probes


@kernel()
def _rank(carried: Matrix, table: Matrix, candidates: Indices, shares: Vector) -> None:
    squares, residual = carried[0], carried[1]
    for k in range(len(candidates)):
        values = table[candidates[k]]
        length = along = first = second = 0.0
        a, b = carried[2], carried[3]
        for row in range(len(values)):
            length += squares[row] * values[row] * values[row]
            along += residual[row] * values[row]
            first += a[row] * values[row]
            second += b[row] * values[row]
        spanned = first * first + second * second
        for j in range(4, len(carried), 4):
            first = second = third = fourth = 0.0
            a, b, c, d = carried[j], carried[j + 1], carried[j + 2], carried[j + 3]
            for row in range(len(values)):
                first += a[row] * values[row]
                second += b[row] * values[row]
                third += c[row] * values[row]
                fourth += d[row] * values[row]
            spanned += first * first + second * second + third * third + fourth * fourth
        share = along * along / (max(length - spanned, 0.0) + 1e-14 * length)
        shares[k] = min(share, 1.0) if math.isfinite(share) and length > 1e-290 else 0.0


@kernel(allocates=True)
def rank_columns(probes: Matrix, carrier: Vector, table: Matrix, candidates: Indices) -> Vector:
    """Return the share of the squared residual that each column carrier·table[c] would remove."""
    # The rows are padded to a multiple of four, which `_rank` takes in one pass.
    carried = np.empty(((len(probes) + 4) // 4 * 4, len(carrier)))
    unit = carried[0]
    scale(1.0, carrier, unit)
    normalise(unit)
    for j in range(1, len(carried)):
        if j <= len(probes):
            multiply(unit, probes[j - 1], carried[j])
        else:
            fill(carried[j], 0.0)
    for row in range(len(unit)):
        unit[row] *= unit[row]
    shares = np.empty(len(candidates))
    _rank(carried, table, candidates, shares)
    return shares

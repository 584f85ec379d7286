"""Small dense linear algebra. BLAS would bring threads of its own, and results that vary."""

import math

from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel


@kernel()
def fill(out: Vector, value: float) -> None:
    for i in range(len(out)):
        out[i] = value


@kernel()
def scale(factor: float, x: Vector, out: Vector) -> None:
    for i in range(len(out)):
        out[i] = factor * x[i]


@kernel()
def add_scaled(factor: float, x: Vector, out: Vector) -> None:
    for i in range(len(out)):
        out[i] += factor * x[i]


@kernel()
def multiply(a: Vector, b: Vector, out: Vector) -> None:
    for i in range(len(out)):
        out[i] = a[i] * b[i]


@kernel()
def total(x: Vector) -> float:
    result = 0.0
    for i in range(len(x)):
        result += x[i]
    return result


@kernel()
def dot(a: Vector, b: Vector) -> float:
    result = 0.0
    for i in range(len(a)):
        result += a[i] * b[i]
    return result


@kernel()
def normalise(x: Vector) -> float:
    """Scale to length 1 and return the old length. What has no usable length becomes zero."""
    length = math.sqrt(dot(x, x))
    if not 0.0 < length < math.inf:
        length = 0.0
        for i in range(len(x)):
            x[i] = 0.0
    else:
        inverse = 1.0 / length
        for i in range(len(x)):
            x[i] *= inverse
    return length


@kernel()
def weighted_distance(a: Vector, b: Vector, weights: Vector) -> float:
    """Return Σ w·(a - b)²."""
    result = 0.0
    for i in range(len(a)):
        result += weights[i] * (a[i] - b[i]) * (a[i] - b[i])
    return result


@kernel()
def cholesky_solve(matrix: Matrix, vector: Vector) -> bool:
    """Solve in place from the lower triangle. False if that is not positive definite."""
    n = len(vector)
    for i in range(n):
        for j in range(i + 1):
            value = matrix[i, j]
            for k in range(j):
                value -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = value / matrix[j, j]
            elif value > 0.0:
                matrix[i, i] = math.sqrt(value)
            else:
                return False
        for k in range(i):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] /= matrix[i, i]
    for i in range(n - 1, -1, -1):
        vector[i] /= matrix[i, i]
        for k in range(i):
            vector[k] -= matrix[i, k] * vector[i]
    return True


@kernel()
def lowest(scores: Vector, out: Indices) -> int:
    """Fill `out` with the indices of the lowest finite scores, in order, and return how many."""
    found = 0
    for i in range(len(scores)):
        if not math.isfinite(scores[i]):
            continue
        if found < len(out):
            found += 1
        elif found == 0 or scores[i] >= scores[out[found - 1]]:
            continue
        place = found - 1
        while place > 0 and scores[out[place - 1]] > scores[i]:
            out[place] = out[place - 1]
            place -= 1
        out[place] = i
    return found


@kernel()
def sweep(matrix: Matrix, k: int) -> None:
    """Sweep a symmetric matrix on pivot k. Sweeping every pivot gives minus its inverse."""
    inverse = 1.0 / matrix[k, k]
    for i in range(len(matrix)):
        if i != k:
            ratio = matrix[i, k] * inverse
            add_scaled(-ratio, matrix[k], matrix[i])
            matrix[i, k] = ratio
    for j in range(len(matrix)):
        matrix[k, j] = matrix[j, k]
    matrix[k, k] = -inverse

"""Fits a tree's constants by Levenberg-Marquardt with a penalty (Eq. 12 and 13)."""

import math
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.evaluate import forward, node_values
from gesr_lab.expr.jacobian import backward, free_parameters, jacobian
from gesr_lab.expr.operators import CONSTANT
from gesr_lab.expr.tree import Tree
from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import cholesky_solve, dot, normalise, scale
from gesr_lab.search.fitness import squared_error
from gesr_lab.search.rows import Rows

_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-6, 1e-15, 1e4
# A weight whose whole term is this small beside the residual has reached zero.
_NEGLIGIBLE = 1e-3


class Fit(NamedTuple):
    """Minimise error + l2·Σθ² + 2·l1·Σ|θ|, until a step gains less than `tolerance` of it."""

    iterations: int
    tolerance: float
    l1: float
    l2: float


def fit_of(iterations: int, tolerance: float, l1: float = 0.0, l2: float = 0.0) -> Fit:
    return Fit(int(iterations), float(tolerance), float(l1), float(l2))


@kernel()
def _penalty(tree: Tree, parameters: Indices, fit: Fit) -> float:
    penalty = 0.0
    for node in parameters:
        penalty += abs(tree[node].value) * (fit.l2 * abs(tree[node].value) + 2.0 * fit.l1)
    return penalty


@kernel()
def _normal_equations(
    columns: Matrix, residual: Vector, current: Vector, fit: Fit, units: Vector, system: Matrix
) -> None:
    """Fill `system` with JᵀJ and, in its last row, the descent direction.

    Parameters are measured in `units` that give the matrix a diagonal of ones, so that the damping
    does not depend on their magnitudes.
    """
    count = len(current)
    for i in range(count):
        length = normalise(columns[i])
        # The L1 penalty is replaced by the parabola that touches it at the current value.
        ridge = fit.l2 + fit.l1 / (abs(current[i]) + 1e-100)
        units[i] = 1.0 / math.hypot(length, math.sqrt(ridge)) if length + ridge > 0.0 else 0.0
        if ridge > 0.0:
            scale(length * units[i], columns[i], columns[i])
        for j in range(i):
            system[i, j] = dot(columns[i], columns[j])
        system[i, i] = 1.0
        system[count, i] = dot(columns[i], residual) - ridge * current[i] * units[i]


@kernel()
def _damped_step(system: Matrix, damping: float, factor: Matrix, step: Vector) -> bool:
    for i in range(len(step)):
        step[i] = system[len(step), i]
        for j in range(i):
            factor[i, j] = system[i, j]
        factor[i, i] = 1.0 + damping
    return cholesky_solve(factor, step)


@kernel(allocates=True)
def root_weights(rows: Rows) -> Vector:
    roots = np.empty(len(rows.weights))
    for row in range(len(roots)):
        roots[row] = math.sqrt(rows.weights[row])
    return roots


@kernel()
def weighted_residual(values: Vector, rows: Rows, roots: Vector, out: Vector) -> None:
    for row in range(len(out)):
        out[row] = roots[row] * (rows.target[row] - values[row])


@kernel(allocates=True)
def fit_constants(tree: Tree, rows: Rows, fit: Fit) -> float:
    """Fit in place, and return the error without the penalty. The objective never rises."""
    values = node_values(tree, rows.columns)
    output, length = values[len(tree) - 1], len(rows.target)
    error = squared_error(output, rows)
    parameters = free_parameters(tree, values)
    count = len(parameters)
    if count == 0 or error == np.inf:
        return error
    slopes, columns = np.empty((len(tree), length)), np.empty((count, length))
    system, factor = np.empty((count + 1, count)), np.empty((count, count))
    current, units, step = np.empty(count), np.empty(count), np.empty(count)
    roots, residual = root_weights(rows), np.empty(length)
    objective, damping = error + _penalty(tree, parameters, fit), _FIRST_DAMPING
    for _ in range(fit.iterations):
        for k in range(count):
            current[k] = tree[parameters[k]].value
        backward(tree, values, roots, slopes, False)
        jacobian(tree, values, slopes, parameters, columns)
        weighted_residual(output, rows, roots, residual)
        _normal_equations(columns, residual, current, fit, units, system)
        before = objective
        while objective == before and damping < _MOST_DAMPING:
            if _damped_step(system, damping, factor, step):
                if dot(step, system[count]) < 0.01 * fit.tolerance * objective:
                    break
                for k in range(count):
                    tree[parameters[k]].value = current[k] + step[k] * units[k]
                forward(tree, rows.columns, 0, length, values)
                trial = squared_error(output, rows)
                penalised = trial + _penalty(tree, parameters, fit)
                if penalised < objective:
                    error, objective = trial, penalised
                    break
            damping = max(30.0 * damping, 1e-7)
        if objective == before:
            for k in range(count):
                tree[parameters[k]].value = current[k]
        if before - objective <= fit.tolerance * before:
            break
        damping = max(0.03 * damping, _LEAST_DAMPING)
    return error


@kernel(allocates=True)
def zero_idle_constants(tree: Tree, rows: Rows) -> None:
    """Set to zero each constant that the fit has all but switched off."""
    values = node_values(tree, rows.columns)
    slopes = np.empty((len(tree), len(rows.target)))
    backward(tree, values, root_weights(rows), slopes, False)
    threshold = _NEGLIGIBLE**2 * squared_error(values[len(tree) - 1], rows) + 1e-28
    for i in range(len(tree)):
        if tree[i].op == CONSTANT:
            effect = tree[i].value * tree[i].value * dot(slopes[i], slopes[i])
            if effect < threshold:
                tree[i].value = 0.0

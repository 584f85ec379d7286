"""Fits a program's constants by Levenberg-Marquardt.

Slopes are finite differences, which pass through branches and reused values as they are.
"""

import math

import numpy as np

from gesr_lab.expr.operators import CONSTANT
from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import add_scaled, cholesky_solve, dot, fill, multiply, scale
from gesr_lab.search.correlation import best_line
from gesr_lab.search.fitness import squared_error
from gesr_lab.search.fitting import normalise, root_weights
from gesr_lab.search.method import EXACT_ERROR
from gesr_lab.search.programs import Program, run_program
from gesr_lab.search.scoring import EVALUATIONS, SQUARED_ERROR, Judge, assess

_ITERATIONS, _TOLERANCE, _NUDGE = 8, 1e-2, 1e-7
_FIRST_DAMPING, _MOST_DAMPING = 1e-4, 10.0


@kernel(allocates=True)
def _try(program: Program, judge: Judge, values: Vector) -> tuple[float, float, float]:
    """Run a program, and return the slope and intercept that its fitness allows, and the error."""
    if not run_program(program, judge.rows.columns, values):
        return 1.0, 0.0, np.inf
    if judge.fitness == SQUARED_ERROR:
        return 1.0, 0.0, squared_error(values, judge.rows)
    return best_line(values, judge.rows.target, judge.rows.weights)


@kernel()
def _differentiate(
    program: Program, constants: Indices, judge: Judge, values: Vector, slope: float, out: Matrix
) -> None:
    """Set a row of `out` for each constant, then one for the slope and one for the intercept."""
    for k in range(len(constants)):
        value = program[constants[k]].value
        nudge = _NUDGE * (abs(value) + 1e-3)
        program[constants[k]].value = value + nudge
        run_program(program, judge.rows.columns, out[k])
        program[constants[k]].value = value
        add_scaled(-1.0, values, out[k])
        scale(slope / nudge, out[k], out[k])
    has_line = 0.0 if judge.fitness == SQUARED_ERROR else 1.0
    scale(has_line, values, out[len(constants)])
    fill(out[len(constants) + 1], has_line)


@kernel()
def _solve(
    jacobian: Matrix, residual: Vector, damping: float, system: Matrix, step: Vector
) -> bool:
    for i in range(len(step)):
        step[i] = dot(jacobian[i], residual)
        for j in range(i):
            system[i, j] = dot(jacobian[i], jacobian[j])
        system[i, i] = 1.0 + damping
    return cholesky_solve(system, step)


@kernel()
def _round_constants(program: Program, constants: Indices, judge: Judge, values: Vector) -> None:
    """Turn 0.9999999999999998 into 1 wherever an exact fit stays exact."""
    for i in constants:
        value = program[i].value
        program[i].value = np.rint(value * 1e4) / 1e4
        if _try(program, judge, values)[2] > EXACT_ERROR:
            program[i].value = value


@kernel(allocates=True)
def fit_program(program: Program, judge: Judge, score: Vector) -> bool:
    """Fit in place and fill in the score. Does nothing and is False if there is no constant."""
    constants, count = np.empty(len(program), np.int64), 0
    for i in range(len(program)):
        if program[i].op == CONSTANT:
            constants[count] = i
            count += 1
    if count == 0:
        return False
    rows, length, width = judge.rows, len(judge.rows.target), count + 2
    values, residual, roots = np.empty(length), np.empty(length), root_weights(rows)
    jacobian, system = np.empty((width, length)), np.empty((width, width))
    lengths, step, current = np.empty(width), np.empty(width), np.empty(count)
    slope, intercept, error = _try(program, judge, values)
    passes, damping = 1, _FIRST_DAMPING
    for _ in range(_ITERATIONS if math.isfinite(error) else 0):
        _differentiate(program, constants[:count], judge, values, slope, jacobian)
        passes += count
        for k in range(width):
            multiply(jacobian[k], roots, jacobian[k])
            lengths[k] = normalise(jacobian[k])
        for row in range(length):
            residual[row] = roots[row] * (rows.target[row] - slope * values[row] - intercept)
        for k in range(count):
            current[k] = program[constants[k]].value
        before = error
        while error == before and damping < _MOST_DAMPING:
            if _solve(jacobian, residual, damping, system, step):
                for k in range(count):
                    move = step[k] / lengths[k] if lengths[k] > 0.0 else 0.0
                    program[constants[k]].value = current[k] + move
                slope, intercept, trial = _try(program, judge, values)
                passes += 1
                error = min(error, trial)
            damping = damping * 30.0 if error == before else max(damping * 0.01, 1e-12)
        if error == before:
            for k in range(count):
                program[constants[k]].value = current[k]
        if before - error <= _TOLERANCE * before:
            break
    if error <= EXACT_ERROR:
        _round_constants(program, constants[:count], judge, values)
        passes += count
    assess(program, judge, score)
    score[EVALUATIONS] += passes
    return True

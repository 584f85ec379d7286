"""What a tree, an instruction list and a grid all decode to: steps that read earlier steps.

The last step is the output. Every step is needed for it.
"""

from collections.abc import Sequence
from typing import Annotated

import numba
import numpy as np

from gesr_lab.expr.formula import Step
from gesr_lab.expr.operators import (
    ADD,
    CONSTANT,
    DIV,
    IF_LESS,
    OPERATORS,
    POWER,
    SAFE_DIV,
    SUB,
    VARIABLE,
    apply,
    arity,
)
from gesr_lab.expr.random_trees import Grammar, grammar_of
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.kernels.jit import inline, kernel
from gesr_lab.kernels.linear import fill, scale

# IF_LESS is `c` where a < b, and otherwise `d`. `gene` is where the genome keeps a constant.
STEP = np.dtype([*((name, "<i4") for name in ("op", "a", "b", "c", "d", "gene")), ("value", "<f8")])
Program = Annotated[np.ndarray, numba.from_dtype(STEP)[::1]]

# Few enough rows that a step's operands are still in the first-level cache.
_BLOCK = 256
_CANCELLED = 1e-13


def protected_grammar(operators: Sequence[str], variables: int, constant_chance: float) -> Grammar:
    names = ["safe_div" if name == "div" else name for name in operators]
    return grammar_of(names, variables, constant_chance)


@kernel(allocates=True)
def blank_program(size: int) -> Program:
    return np.empty(size, STEP)


@kernel()
def emit(program: Program, at: int, op: int, a: int, b: int, value: float, gene: int) -> int:
    """Write a step, and return the next free place."""
    step = program[at]
    step.op, step.a, step.b, step.c, step.d = op, a, b, 0, 0
    step.gene, step.value = gene, value
    return at + 1


@kernel()
def program_size(program: Program) -> int:
    """Count the output and each operand: a tree's nodes, plus one for each reuse of a value."""
    size = 1
    for i in range(len(program)):
        size += 4 if program[i].op == IF_LESS else arity(program[i].op)
    return size


@inline
def _is_rounding_noise(operand: Vector, result: Vector) -> bool:
    """Whether a sum has cancelled on every row, and left only its rounding errors."""
    left_over = False
    for row in range(len(result)):
        if not abs(result[row]) <= _CANCELLED * abs(operand[row]):
            return False
        left_over |= result[row] != 0.0
    return left_over


@kernel()
def forward(program: Program, columns: Matrix, start: int, count: int, values: Matrix) -> bool:
    """Write each step's values on `count` rows. Returns whether one of them is rounding noise."""
    noisy = False
    for i in range(len(program)):
        step, out = program[i], values[i, :count]
        if step.op == CONSTANT:
            fill(out, step.value)
        elif step.op == VARIABLE:
            scale(1.0, columns[int(step.value), start : start + count], out)
        elif step.op == IF_LESS:
            a, b, then, otherwise = values[step.a], values[step.b], values[step.c], values[step.d]
            for row in range(count):
                out[row] = then[row] if a[row] < b[row] else otherwise[row]
        else:
            apply(step.op, values[step.a], values[step.b], step.value, out)
            if step.op in (ADD, SUB):
                noisy |= _is_rounding_noise(values[step.a], out)
    return noisy


@kernel(allocates=True)
def run_program(program: Program, columns: Matrix, out: Vector) -> bool:
    """Write the output. Returns False if it rests on rounding noise, as (x + y) - y - x does.

    A correlation would scale that noise up, into a model that no printed formula reproduces.
    """
    rows = columns.shape[1]
    values = np.empty((len(program), min(rows, _BLOCK)))
    noisy = False
    for start in range(0, rows, _BLOCK):
        count = min(_BLOCK, rows - start)
        noisy |= forward(program, columns, start, count, values) and start == 0
        scale(1.0, values[len(program) - 1], out[start : start + count])
    return not noisy


def steps_of(program: Program, columns: Matrix) -> tuple[list[Step], Vector]:
    """Return a formula's steps and their output. Division keeps its guard if these rows need it."""
    values = np.empty((len(program), columns.shape[1]))
    forward(program, columns, 0, columns.shape[1], values)
    steps = []
    for op, *operands, _, value in program.tolist():
        if op in (CONSTANT, VARIABLE):
            steps.append(Step(op, (), value))
            continue
        if op == SAFE_DIV and values[operands[1]].all():
            op = DIV
        steps.append(
            Step(op, tuple(operands[: OPERATORS[op].arity]), value if op == POWER else 0.0)
        )
    return steps, values[-1]

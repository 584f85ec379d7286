"""Moves constants to zero or to simple numbers where the error can afford it.

The cost of each move, with the other constants refitted, is read from the inverse of JᵀJ, as in
Hassibi and Stork's "Second Order Derivatives for Network Pruning: Optimal Brain Surgeon".
"""

import math

import numpy as np

from gesr_lab.expr.evaluate import node_values
from gesr_lab.expr.jacobian import backward, free_parameters, jacobian
from gesr_lab.expr.numbers import SIMPLE_KINDS, shortest_number, simple_number_near
from gesr_lab.expr.operators import ADD, CONSTANT, POWER
from gesr_lab.expr.tree import Tree, first_operand, subtree_start
from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import dot, normalise, sweep
from gesr_lab.search.fitness import squared_error
from gesr_lab.search.fitting import root_weights
from gesr_lab.search.rows import Rows

# What may change: weights to zero and exponents to simple numbers; any constant to a simple
# number; or any constant to the fewest digits that its precision supports.
PRUNE, SIMPLIFY, ROUND = range(3)

# A constant is simplified only if its standard error is below this share of it: the first for
# integers and halves, the second for the rest. Any vague number is near some multiple of π.
_DOUBTS = 0.03, 0.002
_MOST_DIGITS, _FEW_DIGITS = 10, 4


@kernel(allocates=True)
def hold_scales(tree: Tree, columns: Matrix) -> None:
    """In each sum that is marked as having a redundant scale, fix the largest term's weight."""
    values = node_values(tree, columns)
    for root in range(len(tree)):
        if tree[root].op != ADD or not tree[root].fixed:
            continue
        node, largest, held = root, -1.0, root
        while node >= 0:
            is_sum = tree[node].op == ADD
            term = node - 1 if is_sum else node
            weight = subtree_start(tree, term)
            tree[weight].fixed = False
            size = dot(values[term], values[term])
            if size > largest:
                largest, held = size, weight
            node = first_operand(tree, node) if is_sum else -1
        tree[held].fixed = True


@kernel()
def _term_size(tree: Tree, weight: int) -> int:
    for above in range(weight + 1, len(tree)):
        if subtree_start(tree, above) <= weight:
            return 1 if tree[above].op == ADD else tree[above].size
    return 1


@kernel()
def _offer(tree: Tree, node: int, mode: int, kind: int, slack: float) -> tuple[float, float]:
    """Return a value that a parameter could take, and the complexity that it would save."""
    value, is_exponent = tree[node].value, tree[node].op == POWER
    if mode == ROUND:
        return (shortest_number(value, slack, _MOST_DIGITS), 0.1) if kind == 0 else (np.nan, 0.0)
    if kind == SIMPLE_KINDS:
        if mode != PRUNE:
            return np.nan, 0.0
        return 0.0, 3.0 + (tree[node].size if is_exponent else _term_size(tree, node))
    if (mode == PRUNE and not is_exponent) or (is_exponent and kind > 2):
        return np.nan, 0.0
    near = simple_number_near(value, kind)
    return near, 4.0 if abs(near) == 1.0 else 2.0 if kind == 0 else 1.5 if kind == 1 else 1.0


@kernel(allocates=True)
def _covariance(tree: Tree, rows: Rows) -> tuple[Indices, Matrix, Vector, float]:
    """Return the parameters, -(JᵀJ)⁻¹ for unit columns, the columns' lengths, and the error."""
    values = node_values(tree, rows.columns)
    parameters = free_parameters(tree, values)
    count = len(parameters)
    slopes, columns = np.empty(values.shape), np.empty((count, len(rows.target)))
    backward(tree, values, root_weights(rows), slopes, False)
    jacobian(tree, values, slopes, parameters, columns)
    matrix, lengths = np.empty((count, count)), np.empty(count)
    for i in range(count):
        lengths[i] = normalise(columns[i]) + 1e-300
        for j in range(i):
            matrix[i, j] = matrix[j, i] = dot(columns[i], columns[j])
        matrix[i, i] = 1.0 + 1e-13
    for i in range(count):
        sweep(matrix, i)
    return parameters, matrix, lengths, squared_error(values[len(tree) - 1], rows)


@kernel(allocates=True)
def snap(
    tree: Tree, rows: Rows, mode: int, pressure: float, floor: float, most: int
) -> tuple[int, float]:
    """Fix up to `most` parameters in place, each if log(error) rises less than pressure·saving.

    Returns how many were fixed, and the complexity that they save.
    """
    parameters, matrix, lengths, error = _covariance(tree, rows)
    error, saved = max(error, floor), 0.0
    for done in range(most):
        best, best_value, best_saving, best_rise, least = -1, 0.0, 0.0, 0.0, pressure
        for k in range(len(parameters)):
            node, variance = parameters[k], -matrix[k, k]
            if tree[node].fixed or not variance > 0.0:
                continue
            slack = math.sqrt(0.1 * pressure * error * variance) / lengths[k]
            doubt = math.sqrt(error * variance / len(rows.target)) / lengths[k]
            for kind in range(SIMPLE_KINDS + 1):
                value, saving = _offer(tree, node, mode, kind, slack)
                if mode == SIMPLIFY and not doubt < _DOUBTS[int(kind >= 2)] * abs(value):
                    continue
                move = (value - tree[node].value) * lengths[k]
                rise = move * move / variance
                if (
                    saving > 0.0
                    and rise < 1e3 * error
                    and math.log1p(rise / error) < least * saving
                ):
                    best, best_value, best_saving, best_rise = k, value, saving, rise
                    least = math.log1p(rise / error) / saving
        if best < 0:
            return done, saved
        move = (best_value - tree[parameters[best]].value) * lengths[best] / matrix[best, best]
        for k in range(len(parameters)):
            if not tree[parameters[k]].fixed:
                tree[parameters[k]].value += move * matrix[k, best] / lengths[k]
        tree[parameters[best]].value, tree[parameters[best]].fixed = best_value, True
        sweep(matrix, best)
        error, saved = error + best_rise, saved + best_saving
    return most, saved


@kernel()
def mark_short_numbers(tree: Tree) -> None:
    """Clear the last bits that respelling left on rounded numbers, and mark short ones as simple.

    Of two exact spellings, the one with 0.0552 then beats the one with 818.99109792.
    """
    for node in range(len(tree)):
        value = tree[node].value
        if tree[node].op in (CONSTANT, POWER) and not tree[node].fixed:
            for digits in (_MOST_DIGITS, _FEW_DIGITS):
                near = shortest_number(value, 2e-15 * abs(value), digits)
                if not math.isnan(near):
                    tree[node].value, tree[node].fixed = near, digits == _FEW_DIGITS

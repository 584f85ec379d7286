"""Evaluates trees. `columns` is always the transposed table: a row of it for each input."""

import numpy as np

from gesr_lab.expr.operators import CONSTANT, VARIABLE, apply
from gesr_lab.expr.tree import Forest, Tree, first_operand, member
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import fill, scale

# Few enough rows that a node's operands are still in the first-level cache.
_BLOCK = 256


@kernel()
def forward(tree: Tree, columns: Matrix, start: int, count: int, values: Matrix) -> None:
    """Write each node's values on `count` rows into its row of `values`."""
    last_variable = -1
    for i in range(len(tree)):
        op, out = tree[i].op, values[i, :count]
        if op == CONSTANT:
            fill(out, tree[i].value)
        elif op == VARIABLE:
            scale(1.0, columns[int(tree[i].value), start : start + count], out)
            last_variable = i
        else:
            # A branch without inputs is the same on every row.
            varies = last_variable > i - tree[i].size or count == 0
            first, second = values[first_operand(tree, i)], values[i - 1]
            apply(op, first, second, tree[i].value, out if varies else out[:1])
            if not varies:
                fill(out, out[0])


@kernel(allocates=True)
def node_values(tree: Tree, columns: Matrix) -> Matrix:
    """Return the semantics of every subtree."""
    values = np.empty((len(tree), columns.shape[1]))
    forward(tree, columns, 0, columns.shape[1], values)
    return values


@kernel(allocates=True)
def evaluate(tree: Tree, columns: Matrix, out: Vector) -> None:
    rows = columns.shape[1]
    values = np.empty((len(tree), min(rows, _BLOCK)))
    root = values[len(tree) - 1]
    for start in range(0, rows, _BLOCK):
        count = min(_BLOCK, rows - start)
        forward(tree, columns, start, count, values)
        scale(1.0, root, out[start : start + count])


@kernel(allocates=True)
def evaluate_forest(first: int, last: int, forest: Forest, columns: Matrix, out: Matrix) -> None:
    for index in range(first, last):
        evaluate(member(forest, index), columns, out[index])


def semantics_of(forest: Forest, columns: Matrix) -> Matrix:
    """Return a row of values for each tree."""
    out = np.empty((len(forest.starts) - 1, columns.shape[1]))
    evaluate_forest(0, len(out), forest, columns, out)
    return out

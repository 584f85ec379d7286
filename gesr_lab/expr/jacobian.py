"""Exact derivatives of a tree, by one reverse pass over the values of its forward pass."""

import math

import numpy as np

from gesr_lab.expr.operators import CONSTANT, LOG, POWER, VARIABLE, apply, arity, chain
from gesr_lab.expr.tree import Tree, first_operand
from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import scale


@kernel(allocates=True)
def free_parameters(tree: Tree, values: Matrix) -> Indices:
    """List the nodes to fit: constants, and exponents whose base is nowhere negative."""
    nodes = np.empty(len(tree), np.int64)
    count = 0
    for i in range(len(tree)):
        free = not tree[i].fixed and tree[i].op in (CONSTANT, POWER)
        if free and tree[i].op == POWER:
            for row in range(values.shape[1]):
                free &= values[i - 1, row] >= 0.0
        if free:
            nodes[count] = i
            count += 1
    return nodes[:count]


@kernel()
def backward(tree: Tree, values: Matrix, seed: Vector, slopes: Matrix, to_inputs: bool) -> None:
    """Set each row of `slopes` to seed · ∂root/∂node. Variables get one only with `to_inputs`."""
    scale(1.0, seed, slopes[len(tree) - 1])
    for i in range(len(tree) - 1, 0, -1):
        op = tree[i].op
        for side in range(arity(op)):
            first = first_operand(tree, i)
            operand = i - 1 if side == 1 else first
            if to_inputs or tree[operand].op != VARIABLE:
                a, b = values[first], values[i - 1]
                chain(op, side, a, b, tree[i].value, values[i], slopes[i], slopes[operand])


@kernel()
def jacobian(tree: Tree, values: Matrix, slopes: Matrix, parameters: Indices, out: Matrix) -> None:
    """Set a row of `out` for each parameter, from the slopes of a backward pass."""
    for k in range(len(parameters)):
        node, column = parameters[k], out[k]
        if tree[node].op == CONSTANT:
            scale(1.0, slopes[node], column)
        else:
            apply(LOG, values[node - 1], values[node - 1], 0.0, column)
            for row in range(len(column)):
                slope = column[row] * values[node, row] * slopes[node, row]
                column[row] = slope if math.isfinite(slope) else 0.0

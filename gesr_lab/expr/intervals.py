"""Interval protection (Keijzer, "Improving Symbolic Regression with Interval Arithmetic...")."""

import math

import numpy as np

from gesr_lab.expr.operators import CONSTANT, VARIABLE, interval
from gesr_lab.expr.tree import Tree, first_operand
from gesr_lab.kernels.arrays import Matrix
from gesr_lab.kernels.jit import kernel


@kernel(allocates=True)
def is_bounded(tree: Tree, ranges: Matrix) -> bool:
    """Tell whether a tree is finite wherever each input lies in its (low, high) row of ranges."""
    low, high = np.empty(len(tree)), np.empty(len(tree))
    for i in range(len(tree)):
        op, value = tree[i].op, tree[i].value
        if op == CONSTANT:
            low[i] = high[i] = value
        elif op == VARIABLE:
            low[i], high[i] = ranges[int(value), 0], ranges[int(value), 1]
        else:
            a = first_operand(tree, i)
            low[i], high[i] = interval(op, low[a], high[a], low[i - 1], high[i - 1], value)
        if not (math.isfinite(low[i]) and math.isfinite(high[i])):
            return False
    return True

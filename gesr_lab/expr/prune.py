"""Removes what constants have made idle: a zero weight takes its branch with it."""

import numpy as np

from gesr_lab.expr.operators import ADD, CONSTANT, DIV, MUL, SUB, apply, arity
from gesr_lab.expr.tree import Tree, blank, first_operand, paste, put, subtree_start
from gesr_lab.kernels.jit import inline, kernel


@inline
def _equals(tree: Tree, node: int, value: float) -> bool:
    return tree[node].op == CONSTANT and tree[node].value == value


@kernel(allocates=True)
def apply_to_numbers(op: int, a: float, b: float, exponent: float) -> float:
    scratch = np.empty(3)
    scratch[0], scratch[1] = a, b
    apply(op, scratch[:1], scratch[1:2], exponent, scratch[2:])
    return scratch[2]


@kernel(allocates=True)
def prune(tree: Tree) -> Tree:
    """Fold constant branches, and drop the terms of 0·t, 0/t, t + 0, t - 0, 1·t and t/1."""
    out = blank(len(tree))
    end = 0
    for i in range(len(tree)):
        op = tree[i].op
        end = put(out, end, op, tree[i].value, tree[i].fixed != 0)
        if arity(op) == 0:
            continue
        a, b, start = first_operand(out, end - 1), end - 2, subtree_start(out, end - 1)
        neutral = 0.0 if op in (ADD, SUB) else 1.0
        if out[a].op == CONSTANT and out[b].op == CONSTANT:
            value = apply_to_numbers(op, out[a].value, out[b].value, tree[i].value)
            end = put(out, start, CONSTANT, value, False)
        elif (op in (MUL, DIV) and _equals(out, a, 0.0)) or (op == MUL and _equals(out, b, 0.0)):
            end = put(out, start, CONSTANT, 0.0, False)
        elif op in (ADD, SUB, MUL, DIV) and _equals(out, b, neutral):
            end = a + 1
        elif op in (ADD, MUL) and _equals(out, a, neutral):
            end = paste(out[a + 1 : b + 1], out, start)
    return out[:end]

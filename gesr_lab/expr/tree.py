"""Flat postfix trees. A node knows the size of its subtree, so a splice is three copies.

A node's last operand is the node before it. Kernels return new trees, and never change the shape
of one that they were given.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numba
import numpy as np

from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.operators import CONSTANT, OPERATORS, POWER, SQUARE, VARIABLE, arity
from gesr_lab.kernels.arrays import Indices
from gesr_lab.kernels.jit import inline, kernel

# `value` is a constant, a column or an exponent. Fitting leaves a `fixed` value alone.
NODE = np.dtype([("op", "<i2"), ("fixed", "<i2"), ("size", "<i4"), ("value", "<f8")], align=True)

Tree = Annotated[np.ndarray, numba.from_dtype(NODE)[::1]]
# A row for each slot, holding a tree and then padding.
TreeTable = Annotated[np.ndarray, numba.from_dtype(NODE)[:, ::1]]


class Forest(NamedTuple):
    """Trees end to end: tree i is nodes[starts[i]:starts[i + 1]]."""

    nodes: Tree
    starts: Indices

    def tree(self, index: int) -> Tree:
        return self.nodes[self.starts[index] : self.starts[index + 1]]

    def take(self, indices: np.ndarray) -> "Forest":
        sizes = np.diff(self.starts)[indices]
        starts = _starts(sizes)
        sources = np.repeat(self.starts[indices] - starts[:-1], sizes) + np.arange(starts[-1])
        return Forest(self.nodes.take(sources), starts)

    def extended(self, other: "Forest") -> "Forest":
        starts = np.concatenate([self.starts, other.starts[1:] + self.starts[-1]])
        # As bytes, because numpy would copy the records a field at a time.
        joined = np.concatenate([self.nodes.view(np.uint8), other.nodes.view(np.uint8)])
        return Forest(joined.view(NODE), starts)


def _starts(sizes: np.ndarray) -> Indices:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def forest_of(trees: Sequence[Tree]) -> Forest:
    nodes = np.concatenate([np.empty(0, NODE), *trees], dtype=NODE)
    return Forest(nodes, _starts(np.array([len(tree) for tree in trees], np.int64)))


def pack(table: TreeTable, sizes: Indices) -> Forest:
    """Drop a table's padding."""
    used = np.flatnonzero(np.arange(table.shape[1]) < sizes[:, None])
    return Forest(table.take(used), _starts(sizes))


def to_formula(tree: Tree, feature_names: Sequence[str]) -> Formula:
    nodes = tree.tolist()
    steps = []
    for i, (op, _, _, value) in enumerate(nodes):
        if op in (CONSTANT, VARIABLE):
            steps.append(Step(op, (), value))
        elif OPERATORS[op].arity == 1:
            steps.append(Step(op, (i - 1,), value if op == POWER else 0.0))
        else:
            steps.append(Step(op, (i - 1 - nodes[i - 1][2], i - 1)))
    return Formula(tuple(steps), tuple(feature_names))


def from_formula(formula: Formula) -> Tree:
    """Unfold a formula, whose operators kernels must know, into a tree."""
    trees: list[list[tuple[int, int, int, float]]] = []
    for op, operands, value in formula.steps:
        below = [node for operand in operands for node in trees[operand]]
        if op == POWER and value == 2:
            op = SQUARE
        trees.append([*below, (op, 0, len(below) + 1, value)])
    return np.array(trees[-1], NODE)


@inline
def first_operand(tree: Tree, node: int) -> int:
    return node - 1 - tree[node - 1].size if arity(tree[node].op) == 2 else node - 1


@inline
def subtree_start(tree: Tree, node: int) -> int:
    return node + 1 - tree[node].size


@kernel()
def put(tree: Tree, node: int, op: int, value: float, fixed: bool) -> int:
    """Write a node above the operands that precede it, and return the next free place."""
    size = 1
    for _ in range(arity(op)):
        size += tree[node - size].size
    tree[node].op = op
    tree[node].fixed = fixed
    tree[node].size = size
    tree[node].value = value
    return node + 1


@kernel()
def paste(source: Tree, out: Tree, at: int) -> int:
    """Copy nodes into `out`, and return the next free place."""
    for i in range(len(source)):
        out[at + i] = source[i]
    return at + len(source)


@kernel(allocates=True)
def blank(size: int) -> Tree:
    return np.empty(size, NODE)


@kernel(allocates=True)
def copy(tree: Tree) -> Tree:
    out = blank(len(tree))
    paste(tree, out, 0)
    return out


@kernel(allocates=True)
def subtree(tree: Tree, node: int) -> Tree:
    """Return a view of the subtree under a node."""
    return tree[subtree_start(tree, node) : node + 1]


@kernel(allocates=True)
def member(forest: Forest, index: int) -> Tree:
    """Return a view of one tree."""
    return forest.nodes[forest.starts[index] : forest.starts[index + 1]]


@kernel(allocates=True)
def leaf(op: int, value: float) -> Tree:
    out = blank(1)
    put(out, 0, op, value, False)
    return out


@kernel(allocates=True)
def wrap(op: int, operand: Tree, exponent: float) -> Tree:
    out = blank(len(operand) + 1)
    put(out, paste(operand, out, 0), op, exponent, False)
    return out


@kernel(allocates=True)
def join(op: int, left: Tree, right: Tree) -> Tree:
    out = blank(len(left) + len(right) + 1)
    put(out, paste(right, out, paste(left, out, 0)), op, 0.0, False)
    return out


@kernel(allocates=True)
def splice(tree: Tree, node: int, replacement: Tree) -> Tree:
    """Return the tree with the subtree under a node replaced."""
    start = subtree_start(tree, node)
    growth = len(replacement) - tree[node].size
    out = blank(len(tree) + growth)
    paste(tree[node + 1 :], out, paste(replacement, out, paste(tree[:start], out, 0)))
    for above in range(node + 1, len(tree)):
        if subtree_start(tree, above) <= start:
            out[above + growth].size += growth
    return out


@kernel()
def depth_of(tree: Tree, node: int) -> int:
    """Count the edges from the root down to a node."""
    depth = 0
    for above in range(node + 1, len(tree)):
        depth += subtree_start(tree, above) <= node
    return depth


@kernel(allocates=True)
def height(tree: Tree) -> int:
    """Count the edges on the longest path from the root to a leaf."""
    heights = np.empty(len(tree), np.int64)
    for i in range(len(tree)):
        is_leaf = arity(tree[i].op) == 0
        heights[i] = 0 if is_leaf else 1 + max(heights[i - 1], heights[first_operand(tree, i)])
    return heights[len(tree) - 1]


@kernel()
def count_functions(tree: Tree) -> int:
    count = 0
    for i in range(len(tree)):
        count += arity(tree[i].op) > 0
    return count

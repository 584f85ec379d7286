"""Semantic backpropagation, the semantic gradient (Eq. 2, 3) and the choice of a node (Eq. 11)."""

import math
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.evaluate import node_values
from gesr_lab.expr.operators import arity, chain, invert
from gesr_lab.expr.tree import Tree, first_operand
from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import fill, scale, weighted_distance
from gesr_lab.kernels.random import Stream, below, uniform
from gesr_lab.search.rows import Rows


class Backpropagation(NamedTuple):
    """A row for each node: its values, its sub-target, and ∂root/∂node at the sub-targets."""

    values: Matrix
    targets: Matrix
    gradients: Matrix


@kernel()
def _pass_down(tree: Tree, values: Matrix, targets: Matrix, gradients: Matrix) -> None:
    for i in range(len(tree) - 1, 0, -1):
        op, p, first = tree[i].op, tree[i].value, first_operand(tree, i)
        for side in range(arity(op)):
            operand = i - 1 if side == 1 else first
            invert(op, side, values[first], values[i - 1], p, targets[i], targets[operand])
            a = targets[first] if side == 0 else values[first]
            b = targets[i - 1] if side == 1 else values[i - 1]
            chain(op, side, a, b, p, targets[i], gradients[i], gradients[operand])


@kernel(allocates=True)
def backpropagate(tree: Tree, rows: Rows) -> Backpropagation:
    values = node_values(tree, rows.columns)
    targets, gradients = np.empty(values.shape), np.empty(values.shape)
    scale(1.0, rows.target, targets[len(tree) - 1])
    fill(gradients[len(tree) - 1], 1.0)
    _pass_down(tree, values, targets, gradients)
    return Backpropagation(values, targets, gradients)


@kernel()
def sub_problem(
    passed: Backpropagation,
    node: int,
    rows: Rows,
    use_gradient: bool,
    target: Vector,
    weights: Vector,
) -> None:
    """Write a node's sub-target and row weights: |gradient|, normalised to sum to 1.

    A row with no inverse gets zero for both.
    """
    wanted, gradient, given = passed.targets[node], passed.gradients[node], rows.weights
    total = 0.0
    for row in range(len(target)):
        usable = (abs(wanted[row]) < 1e150) & (abs(gradient[row]) < 1e150)
        weight = given[row] * (abs(gradient[row]) if use_gradient else 1.0)
        target[row] = wanted[row] if usable else 0.0
        weights[row] = weight if usable else 0.0
        total += weight if usable else 0.0
    inverse = 1.0 / total if total > 1e-300 else 0.0
    for row in range(len(target)):
        weights[row] *= inverse


@kernel(allocates=True)
def node_potentials(passed: Backpropagation, rows: Rows, use_gradient: bool) -> Vector:
    """Return Eq. 11's weighted distance of each node from its sub-target."""
    target, weights = np.empty(len(rows.target)), np.empty(len(rows.target))
    potentials = np.empty(len(passed.values))
    for node in range(len(potentials)):
        sub_problem(passed, node, rows, use_gradient, target, weights)
        distance = weighted_distance(passed.values[node], target, weights)
        potentials[node] = distance if distance < np.inf else 0.0
    return potentials


@kernel()
def softmax(potentials: Vector, temperature: float, out: Vector) -> None:
    """Eq. 11, on potentials divided by the largest."""
    largest, total = 1e-300, 0.0
    for potential in potentials:
        largest = max(largest, potential)
    for i in range(len(out)):
        out[i] = math.exp((potentials[i] / largest - 1.0) / temperature) + 1e-300
        total += out[i]
    for i in range(len(out)):
        out[i] /= total


@kernel()
def draw_node(chances: Vector, stream: Stream, drawn: Indices) -> int:
    """Draw a few candidates evenly, and return one of them in proportion to its chance."""
    chosen, total = 0, 0.0
    for k in range(len(drawn)):
        drawn[k] = below(stream, len(chances))
        total += chances[drawn[k]]
        if uniform(stream) * total < chances[drawn[k]] or k == 0:
            chosen = drawn[k]
    return chosen

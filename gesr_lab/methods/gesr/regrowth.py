"""Opens a hole at a node, passes the target back to it, and fills it by least squares.

The hole replaces the node, multiplies it or adds to it, under a link such as a square root. So a
law that is a sum, a ratio or a product only after some function is undone is found in one step.
"""

import math

import numpy as np

from gesr_lab.expr.evaluate import node_values
from gesr_lab.expr.operators import ADD, CONSTANT, DIV, MUL, POWER, SQRT
from gesr_lab.expr.tree import Tree, blank, join, leaf, splice, subtree, subtree_start, wrap
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import dot, multiply, normalise
from gesr_lab.kernels.projection import coefficients, extend, probes_of, projection_of
from gesr_lab.kernels.random import Stream, below, uniform
from gesr_lab.methods.gesr.backprop import backpropagate
from gesr_lab.methods.gesr.new_terms import next_term
from gesr_lab.methods.gesr.origins import POWER_LAW, REGROWN_RATIO
from gesr_lab.methods.gesr.power_law import power_law, scaled_to
from gesr_lab.methods.gesr.products import Parts, parts_of, values_of
from gesr_lab.methods.gesr.toolkit import Toolkit
from gesr_lab.search.rows import Rows

_MOST_TERMS = 10
_LEAST_MERIT = 0.03


@kernel(allocates=True)
def _frame(tree: Tree, node: int, link: int, joint: int, sign: float, inverted: bool) -> Tree:
    """Put a hole where the node's subtree starts. A `joint` of CONSTANT drops that subtree."""
    graft = leaf(CONSTANT, 1.0)
    if link != ADD:
        graft = wrap(POWER, graft, -1.0) if link == DIV else wrap(link, graft, 0.0)
    if inverted:
        graft = wrap(POWER, graft, -1.0)
    graft = join(MUL, graft, leaf(CONSTANT, sign))
    return splice(
        tree, node, graft if joint == CONSTANT else join(joint, graft, subtree(tree, node))
    )


@kernel(allocates=True)
def _hole_problem(
    frame: Tree, hole: int, rows: Rows, use_gradient: bool
) -> tuple[Vector, Vector, int]:
    """Return the hole's sub-target, its root weights, and how many rows have one."""
    passed = backpropagate(frame, rows)
    target, roots, count = np.empty(len(rows.target)), np.empty(len(rows.target)), 0
    for row in range(len(target)):
        wanted, gradient = passed.targets[hole, row], abs(passed.gradients[hole, row])
        usable = abs(wanted) < 1e150 and gradient < 1e150
        target[row] = wanted if usable else 0.0
        roots[row] = (
            math.sqrt(rows.weights[row]) * (gradient if use_gradient else 1.0) if usable else 0.0
        )
        count += usable
    normalise(roots)
    return target, roots, count


@kernel(allocates=True)
def fit_sum(
    target: Vector,
    roots: Vector,
    rational: bool,
    columns: Matrix,
    kit: Toolkit,
    parts: Parts,
    stream: Stream,
) -> Tree:
    """Pick terms one at a time. A ratio t = P/(1 - Q) is linear too, written as t = P + t·Q."""
    weighted, column = np.empty(len(target)), np.empty(len(target))
    multiply(roots, target, weighted)
    steps = min(2 + below(stream, _MOST_TERMS - 1), max(1, len(target) // 4))
    projection, whole = projection_of(weighted, steps + 1), dot(weighted, weighted)
    direction = np.empty(len(target))
    multiply(roots, target, direction)
    normalise(direction)
    extend(projection, roots)
    terms, means = [leaf(CONSTANT, 1.0)], np.empty(steps + 1)
    means[0] = np.nan
    for _ in range(steps):
        if dot(projection.residual, projection.residual) < 1e-27 * whole:
            break
        probes = probes_of(projection, column[:0])
        term, rating = next_term(projection, probes, roots, columns, kit, parts, stream)
        below_line = False
        if rational:
            # Q is kept off the target itself, or Q = 1 would explain everything.
            probes = probes_of(projection, direction)
            divisor, other = next_term(projection, probes, weighted, columns, kit, parts, stream)
            if other > rating:
                term, rating, below_line = divisor, other, True
        values, mean = values_of(term, columns), np.nan
        multiply(weighted if below_line else roots, values, column)
        if below_line:
            mean = dot(column, weighted) / whole
            for row in range(len(column)):
                column[row] -= mean * weighted[row]
        if rating > _LEAST_MERIT and extend(projection, column):
            means[len(terms)] = mean
            terms.append(term)
    weights = coefficients(projection)
    numerator, denominator = leaf(CONSTANT, 0.0), leaf(CONSTANT, 1.0)
    for k in range(len(weights)):
        if math.isnan(means[k]):
            numerator = join(ADD, numerator, join(MUL, leaf(CONSTANT, weights[k]), terms[k]))
        else:
            centred = join(ADD, terms[k], leaf(CONSTANT, -means[k]))
            denominator = join(ADD, denominator, join(MUL, leaf(CONSTANT, -weights[k]), centred))
    return join(DIV, numerator, denominator)


@kernel(allocates=True)
def regrow(
    tree: Tree,
    node: int,
    operator: int,
    rows: Rows,
    use_gradient: bool,
    kit: Toolkit,
    stream: Stream,
) -> Tree:
    plain = uniform(stream) < (0.6 if operator in (POWER_LAW, REGROWN_RATIO) else 0.0)
    link = ADD if plain else kit.links[below(stream, len(kit.links))]
    joint = (CONSTANT, CONSTANT, MUL, MUL, ADD)[below(stream, 5)]
    inverted, hole = link == SQRT and uniform(stream) < 0.4, subtree_start(tree, node)
    frame = _frame(tree, node, link, joint, 1.0, inverted)
    target, roots, count = _hole_problem(frame, hole, rows, use_gradient)
    if 2 * count < len(target):
        frame = _frame(tree, node, link, joint, -1.0, inverted)
        target, roots, count = _hole_problem(frame, hole, rows, use_gradient)
    if 3 * count < 2 * len(target):
        return blank(0)
    parts = parts_of(tree, node_values(tree, rows.columns))
    if operator == POWER_LAW:
        term = power_law(target, roots, rows.columns, kit, parts, below(stream, 4), stream)
        return splice(frame, hole, scaled_to(term, target, roots, rows.columns))
    return splice(
        frame,
        hole,
        fit_sum(target, roots, operator == REGROWN_RATIO, rows.columns, kit, parts, stream),
    )

"""Adds to a node the term that helps most once every constant in the tree has been refitted.

Refitting moves the tree's semantics within the span of its Jacobian, so candidates are ranked by
what they add outside that span.
"""

import numpy as np

from gesr_lab.expr.evaluate import node_values
from gesr_lab.expr.jacobian import backward, free_parameters, jacobian
from gesr_lab.expr.operators import ADD, CONSTANT, EXP, MUL, POWER
from gesr_lab.expr.spelling import FREE_EXPONENTS, FREE_WEIGHTS
from gesr_lab.expr.tree import Tree, blank, join, leaf, splice, subtree, subtree_start, wrap
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import multiply
from gesr_lab.kernels.projection import Projection, coefficients, extend, probes_of, projection_of
from gesr_lab.kernels.random import Stream, below, uniform
from gesr_lab.methods.gesr.polish import Polish, respelled
from gesr_lab.methods.gesr.power_law import power_law
from gesr_lab.methods.gesr.products import (
    Parts,
    best_entry,
    climb,
    first_indices,
    is_in_sum,
    parts_of,
    values_of,
)
from gesr_lab.methods.gesr.shapes import draw_family, family_member
from gesr_lab.methods.gesr.toolkit import Toolkit
from gesr_lab.search.fitness import tree_error
from gesr_lab.search.fitting import root_weights, weighted_residual
from gesr_lab.search.rows import Rows

_REPLACE_CHANCE = 0.3
_BRACKET_POWERS = (1.0, 1.0, 1.0, -1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 0.0, 0.0)


@kernel(allocates=True)
def _outside_tangent(
    tree: Tree, rows: Rows, roots: Vector, polish: Polish, style: int
) -> Projection:
    """Project the residual off every direction that refitting could follow."""
    loose = respelled(tree, polish, style)
    values = node_values(loose, rows.columns)
    parameters = free_parameters(loose, values)
    slopes, columns = np.empty(values.shape), np.empty((len(parameters), len(roots)))
    backward(loose, values, roots, slopes, False)
    jacobian(loose, values, slopes, parameters, columns)
    residual = np.empty(len(roots))
    weighted_residual(values[len(loose) - 1], rows, roots, residual)
    projection = projection_of(residual, len(parameters) + 2)
    for k in range(len(columns)):
        extend(projection, columns[k])
    return projection


@kernel(allocates=True)
def next_term(
    projection: Projection,
    probes: Matrix,
    carrier: Vector,
    columns: Matrix,
    kit: Toolkit,
    parts: Parts,
    stream: Stream,
) -> tuple[Tree, float]:
    """Climb to a term from the library, from a branch of the parent, or from a power law."""
    start, kind = leaf(CONSTANT, 1.0), uniform(stream)
    if kind < 0.25:
        branch = subtree(parts.tree, below(stream, len(parts.tree)))
        start = branch if len(branch) < 14 else start
    elif kind < 0.5:
        wanted, roots = np.empty(len(carrier)), np.empty(len(carrier))
        for row in range(len(carrier)):
            wanted[row], roots[row] = projection.residual[row] / carrier[row], abs(carrier[row])
        start = power_law(wanted, roots, columns, kit, parts, 0, stream)
    return climb(start, probes, carrier, columns, kit, parts, len(start) == 1, stream)


@kernel(allocates=True)
def _next_shape(
    probes: Matrix, carrier: Vector, columns: Matrix, kit: Toolkit, parts: Parts, stream: Stream
) -> Tree:
    start, most = leaf(CONSTANT, 1.0), 0.0
    for _ in range(1 + below(stream, 3)):
        family = draw_family(parts.tree, columns, kit, stream)
        every = first_indices(len(family.values))
        size = len(family.shape) + len(family.argument)
        index, rating = best_entry(probes, carrier, family.values, every, every[:0], size)
        if rating > most:
            start, most = family_member(family, index), rating
    if uniform(stream) < 0.5:
        return start
    return climb(start, probes, carrier, columns, kit, parts, False, stream)[0]


@kernel(allocates=True)
def _bracketed(branch: Tree, term: Tree, weight: float, power: float) -> Tree:
    """Multiply a branch by what is 1 + weight·term to first order. Power 0 is the exponential."""
    if power == 0.0:
        return join(MUL, branch, wrap(EXP, join(MUL, leaf(CONSTANT, weight), term), 0.0))
    inside = join(ADD, leaf(CONSTANT, 1.0), join(MUL, leaf(CONSTANT, weight / power), term))
    return join(MUL, branch, wrap(POWER, inside, power))


@kernel(allocates=True)
def add_term(
    parent: Tree, node: int, shaped: bool, rows: Rows, kit: Toolkit, polish: Polish, stream: Stream
) -> Tree:
    tree, values = parent, node_values(parent, rows.columns)
    parts, relative = parts_of(parent, values), uniform(stream) < 0.5
    if uniform(stream) < _REPLACE_CHANCE:
        relative = not is_in_sum(parent, node)
        stand_in = values[node, below(stream, len(rows.target))] if relative else 0.0
        tree, node = splice(parent, node, leaf(CONSTANT, stand_in)), subtree_start(parent, node)
        values = node_values(tree, rows.columns)
    roots, slopes = root_weights(rows), np.empty(values.shape)
    backward(tree, values, roots, slopes, True)
    carrier = slopes[node]
    if relative:
        multiply(carrier, values[node], carrier)
    style = FREE_EXPONENTS if uniform(stream) < 0.3 else FREE_WEIGHTS
    projection = _outside_tangent(tree, rows, roots, polish, style)
    shifted = (relative or uniform(stream) < 0.5) and extend(projection, carrier)
    probes = probes_of(projection, carrier[:0])
    if shaped and len(kit.shapes.nodes):
        term = _next_shape(probes, carrier, rows.columns, kit, parts, stream)
    else:
        term = next_term(projection, probes, carrier, rows.columns, kit, parts, stream)[0]
    column = values_of(term, rows.columns)
    multiply(column, carrier, column)
    if not extend(projection, column):
        return tree
    weights = coefficients(projection)
    weight, shift = weights[len(weights) - 1], weights[len(weights) - 2] if shifted else 0.0
    power = 1.0 if shaped else _BRACKET_POWERS[below(stream, len(_BRACKET_POWERS))]
    branch, before = subtree(tree, node), tree_error(tree, rows)
    # The other constants have not moved yet, so a full step can leave the tree's domain.
    for step in (1.0, 0.1, 1e-3, 1e-6):
        if relative:
            graft = _bracketed(branch, term, step * weight, power)
        else:
            graft = join(ADD, branch, join(MUL, leaf(CONSTANT, step * weight), term))
            graft = join(ADD, graft, leaf(CONSTANT, step * shift))
        child = splice(tree, node, graft)
        if tree_error(child, rows) < 10.0 * before + 1e-3:
            return child
    return blank(0)

"""The paper's ways to make a child: geometric mutation, random mutation and constant fitting."""

from typing import NamedTuple

import numpy as np

from gesr_lab.expr.operators import ADD, CONSTANT, MUL
from gesr_lab.expr.prune import prune
from gesr_lab.expr.random_trees import Grammar, replace_node, replace_subtree
from gesr_lab.expr.tree import (
    Tree,
    copy,
    count_functions,
    depth_of,
    join,
    leaf,
    member,
    splice,
    subtree,
)
from gesr_lab.kernels.arrays import Indices, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import scale, total
from gesr_lab.kernels.random import Stream, below, open_stream, weighted
from gesr_lab.methods.gesr.backprop import (
    Backpropagation,
    backpropagate,
    draw_node,
    node_potentials,
    softmax,
    sub_problem,
)
from gesr_lab.methods.gesr.brood import Brood, Limits, deliver
from gesr_lab.methods.gesr.geometry import Geometry, SubProblem, best_combination
from gesr_lab.methods.gesr.library import Library
from gesr_lab.methods.gesr.origins import CONSTANT_FIT, GEOMETRIC, RANDOM_NODE, RANDOM_SUBTREE
from gesr_lab.methods.gesr.streams import MUTATION, NODE_CHOICE, OPERATOR
from gesr_lab.search.fitting import Fit, fit_constants, zero_idle_constants
from gesr_lab.search.rows import Rows


class Guidance(NamedTuple):
    """How a node is chosen, and its rows weighted."""

    use_gradient: bool
    guided: bool
    draws: int
    temperature: float
    branch_bias: float


@kernel(allocates=True)
def draw_operators(seed: int, generation: int, rates: Vector, out: Indices) -> None:
    for slot in range(len(out)):
        out[slot] = weighted(open_stream(seed, generation, slot, OPERATOR), rates)


@kernel(allocates=True)
def choose_node(
    tree: Tree, passed: Backpropagation, rows: Rows, guidance: Guidance, stream: Stream
) -> tuple[int, Vector, Indices]:
    """Return the chosen node, every node's chance, and the candidates that were drawn."""
    potentials = node_potentials(passed, rows, guidance.use_gradient)
    chances, drawn = np.empty(len(potentials)), np.empty(guidance.draws, np.int64)
    softmax(potentials, guidance.temperature if guidance.guided else np.inf, chances)
    if guidance.branch_bias > 0.0:
        for i in range(len(tree)):
            chances[i] *= float(tree[i].size) ** guidance.branch_bias
        scale(1.0 / total(chances), chances, chances)
    node = draw_node(chances, stream, drawn)
    return node, chances, drawn


@kernel(allocates=True)
def sub_problem_at(
    passed: Backpropagation, node: int, rows: Rows, use_gradient: bool
) -> SubProblem:
    count = len(rows.target)
    target, weights, usable = np.empty(count), np.empty(count), np.empty(count)
    sub_problem(passed, node, rows, use_gradient, target, weights)
    for row in range(count):
        usable[row] = 1.0 if weights[row] > 0.0 else 0.0
        target[row] *= usable[row]
    return SubProblem(target, weights, usable)


@kernel(allocates=True)
def draw_candidates(heights: Indices, tallest: int, count: int, stream: Stream) -> Indices:
    """Draw library entries that fit under the depth limit, after the constant 1."""
    candidates, found = np.empty(count + 1, np.int64), 1
    candidates[0] = 0
    for _ in range(10 * count if tallest >= 0 else 0):
        candidates[found] = below(stream, len(heights))
        found += candidates[found] > 0 and heights[candidates[found]] <= tallest
        if found > count:
            break
    return candidates[:found]


@kernel(allocates=True)
def weighted_entry(library: Library, index: int, weight: float) -> Tree:
    constant = leaf(CONSTANT, weight)
    return constant if index == 0 else join(MUL, constant, member(library.trees, index))


@kernel(allocates=True)
def mutate_geometrically(
    first: int,
    last: int,
    brood: Brood,
    rows: Rows,
    limits: Limits,
    library: Library,
    guidance: Guidance,
    candidate_count: int,
    geometry: Geometry,
) -> None:
    for slot in range(first, last):
        if brood.operators[slot] != GEOMETRIC:
            continue
        tree = member(brood.parents, slot)
        passed = backpropagate(tree, rows)
        stream = open_stream(brood.seed, brood.generation, slot, NODE_CHOICE)
        node = choose_node(tree, passed, rows, guidance, stream)[0]
        stream = open_stream(brood.seed, brood.generation, slot, MUTATION)
        tallest = limits.depth - depth_of(tree, node) - 2
        best = best_combination(
            library.semantics,
            library.sizes,
            library.functions,
            draw_candidates(library.heights, tallest, candidate_count, stream),
            sub_problem_at(passed, node, rows, guidance.use_gradient),
            passed.values[node],
            count_functions(subtree(tree, node)),
            limits.size - len(tree) + tree[node].size,
            geometry,
        )
        if best.first >= 0:
            graft = weighted_entry(library, best.first, best.first_weight)
            if best.second >= 0:
                graft = join(ADD, graft, weighted_entry(library, best.second, best.second_weight))
            deliver(prune(splice(tree, node, graft)), brood, slot, limits)


@kernel(allocates=True)
def mutate_randomly(first: int, last: int, brood: Brood, limits: Limits, grammar: Grammar) -> None:
    for slot in range(first, last):
        if brood.operators[slot] in (RANDOM_SUBTREE, RANDOM_NODE):
            tree = member(brood.parents, slot)
            stream = open_stream(brood.seed, brood.generation, slot, MUTATION)
            node = below(stream, len(tree))
            if brood.operators[slot] == RANDOM_SUBTREE:
                child = replace_subtree(tree, node, grammar, stream)
            else:
                child = replace_node(tree, node, grammar, stream)
            deliver(prune(child), brood, slot, limits)


@kernel(allocates=True)
def fit_parents(first: int, last: int, brood: Brood, rows: Rows, limits: Limits, fit: Fit) -> None:
    for slot in range(first, last):
        if brood.operators[slot] == CONSTANT_FIT:
            child = copy(member(brood.parents, slot))
            fit_constants(child, rows, fit)
            zero_idle_constants(child, rows)
            child = prune(child)
            # The penalty has picked the terms; this takes away its pull on those that are left.
            fit_constants(child, rows, Fit(3, fit.tolerance, 0.0, 0.0))
            deliver(child, brood, slot, limits)

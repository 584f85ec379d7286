"""Finds the product of factors that best explains a residual, by climbing a factor at a time."""

import math
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.evaluate import evaluate
from gesr_lab.expr.operators import ADD, DIV, MUL, SUB, apply, arity
from gesr_lab.expr.tree import Tree, join, member, subtree, subtree_start
from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import fill, multiply, scale
from gesr_lab.kernels.projection import rank_columns
from gesr_lab.kernels.random import Stream, uniform
from gesr_lab.methods.gesr.toolkit import Toolkit

_MOST_FACTORS = 7
_MOST_MOVES = 64
_NODE_CHARGE = 0.02


class Parts(NamedTuple):
    """A parent's own functions and bracketed sums. Row 2k is `nodes[k]`, row 2k + 1 its inverse."""

    tree: Tree
    nodes: Indices
    values: Matrix


@kernel()
def is_in_sum(tree: Tree, node: int) -> bool:
    for above in range(node + 1, len(tree)):
        if subtree_start(tree, above) <= node:
            return tree[above].op in (ADD, SUB)
    return False


@kernel(allocates=True)
def parts_of(tree: Tree, values: Matrix) -> Parts:
    nodes, count = np.empty(len(tree), np.int64), 0
    for i in range(len(tree) - 1):
        is_bracket = tree[i].op in (ADD, SUB) and not is_in_sum(tree, i)
        if is_bracket or (arity(tree[i].op) == 1 and tree[i].size > 2):
            nodes[count] = i
            count += 1
    table, ones = np.empty((2 * count, values.shape[1])), np.empty(values.shape[1])
    fill(ones, 1.0)
    for k in range(count):
        scale(1.0, values[nodes[k]], table[2 * k])
        apply(DIV, ones, values[nodes[k]], 0.0, table[2 * k + 1])
    return Parts(tree, nodes[:count], table)


@kernel(allocates=True)
def first_indices(count: int) -> Indices:
    out = np.empty(count, np.int64)
    for i in range(count):
        out[i] = i
    return out


@kernel(allocates=True)
def draw_small_first(available: int, count: int, stream: Stream) -> Indices:
    """Draw indices, most from the start, where a library keeps its smallest trees."""
    out = first_indices(min(count, available))
    if count < available:
        for i in range(1, count):
            share = uniform(stream)
            out[i] = int(available * share * share)
    return out


@kernel()
def merit(share: float, nodes: int) -> float:
    """Rate removing a share of the squared error with this many nodes."""
    return -math.log(1.0 - share + 1e-13) / (1.0 + _NODE_CHARGE * nodes)


@kernel(allocates=True)
def best_entry(
    probes: Matrix, carrier: Vector, table: Matrix, candidates: Indices, sizes: Indices, nodes: int
) -> tuple[int, float]:
    """Return the candidate of most merit and that merit. With no `sizes`, all count as equal."""
    shares = rank_columns(probes, carrier, table, candidates)
    best, most, best_share = 0, 0.0, 0.0
    for k in range(len(candidates)):
        if shares[k] > 0.5 * best_share:
            rating = merit(shares[k], nodes + (sizes[candidates[k]] if len(sizes) else 0))
            if rating > most:
                best, most, best_share = candidates[k], rating, shares[k]
    return best, most


@kernel(allocates=True)
def values_of(tree: Tree, columns: Matrix) -> Vector:
    out = np.empty(columns.shape[1])
    evaluate(tree, columns, out)
    return out


@kernel(allocates=True)
def _draw_moves(kit: Toolkit, variables: int, stream: Stream) -> Indices:
    """Draw core factors: the constant, the inputs and their inverses first."""
    moves = first_indices(min(kit.core, _MOST_MOVES))
    if kit.core > _MOST_MOVES:
        for k in range(1 + 2 * variables if 3 * variables < _MOST_MOVES else 1, _MOST_MOVES):
            moves[k] = draw_small_first(kit.core, 2, stream)[1]
    return moves


@kernel(allocates=True)
def climb(
    start: Tree,
    probes: Matrix,
    carrier: Vector,
    columns: Matrix,
    kit: Toolkit,
    parts: Parts,
    scan: bool,
    stream: Stream,
) -> tuple[Tree, float]:
    """Multiply `start` by the best factor until none helps. With `scan`, the first is any entry."""
    current = values_of(start, columns)
    multiply(current, carrier, current)
    term, own = start, first_indices(len(parts.values))
    moves = _draw_moves(kit, len(columns), stream)
    reached = merit(rank_columns(probes, current, kit.semantics, moves[:1])[0], len(term))
    for step in range(_MOST_FACTORS):
        candidates = (
            draw_small_first(len(kit.sizes), kit.candidates, stream)
            if scan and step == 0
            else moves
        )
        entry, rating = best_entry(probes, current, kit.semantics, candidates, kit.sizes, len(term))
        part, own_rating = best_entry(probes, current, parts.values, own, own[:0], len(term) + 6)
        if max(rating, own_rating) <= 1.01 * reached:
            if scan and step == 0:
                continue
            break
        if rating >= own_rating:
            term, factor = join(MUL, term, member(kit.trees, entry)), kit.semantics[entry]
        else:
            term = join(DIV if part % 2 else MUL, term, subtree(parts.tree, parts.nodes[part // 2]))
            factor = parts.values[part]
        multiply(current, factor, current)
        reached = max(rating, own_rating)
    return term, reached

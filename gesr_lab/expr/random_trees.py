"""Draws random trees, and the two classic mutations that use them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.operators import CONSTANT, OPCODES, POWER, VARIABLE, arity
from gesr_lab.expr.tree import Tree, blank, copy, height, put, splice, subtree
from gesr_lab.kernels.arrays import Indices
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import Stream, below, uniform

_EXPONENTS = (-2.0, -1.0, -0.5, 0.5, 2.0, 3.0)


class Grammar(NamedTuple):
    operators: Indices
    variables: int
    constant_chance: float


def grammar_of(operators: Sequence[str], variables: int, constant_chance: float) -> Grammar:
    codes = np.array([OPCODES[name] for name in operators], np.int64)
    return Grammar(codes, int(variables), float(constant_chance))


@kernel()
def put_random(tree: Tree, at: int, op: int, grammar: Grammar, stream: Stream) -> int:
    """Write `op` with a random exponent if it needs one; for a leaf's opcode, any random leaf."""
    if arity(op) > 0:
        exponent = _EXPONENTS[below(stream, len(_EXPONENTS))] if op == POWER else 0.0
        return put(tree, at, op, exponent, False)
    if uniform(stream) < grammar.constant_chance:
        return put(tree, at, CONSTANT, 2.0 * uniform(stream) - 1.0, False)
    return put(tree, at, VARIABLE, float(below(stream, grammar.variables)), False)


@kernel(allocates=True)
def random_tree(grammar: Grammar, depth: int, leaf_chance: float, stream: Stream) -> Tree:
    """Grow a tree at most `depth` deep. Below the root, a branch ends early with `leaf_chance`."""
    out = blank((2 << depth) - 1)
    waiting, missing = np.empty(depth + 1, np.int64), np.empty(depth + 1, np.int64)
    level = end = 0
    while True:
        if level < depth and (level == 0 or uniform(stream) >= leaf_chance):
            waiting[level] = grammar.operators[below(stream, len(grammar.operators))]
            missing[level] = arity(waiting[level])
            level += 1
            continue
        end = put_random(out, end, VARIABLE, grammar, stream)
        while level > 0 and missing[level - 1] == 1:
            level -= 1
            end = put_random(out, end, waiting[level], grammar, stream)
        if level == 0:
            return out[:end]
        missing[level - 1] -= 1


@kernel(allocates=True)
def replace_subtree(tree: Tree, node: int, grammar: Grammar, stream: Stream) -> Tree:
    """Put a random subtree at a node, no deeper than the one that it replaces."""
    depth = below(stream, min(height(subtree(tree, node)), 4) + 1)
    return splice(tree, node, random_tree(grammar, depth, 0.3, stream))


@kernel(allocates=True)
def replace_node(tree: Tree, node: int, grammar: Grammar, stream: Stream) -> Tree:
    """Give a node a random symbol that takes as many operands."""
    op, seen = int(tree[node].op), 0
    for other in grammar.operators:
        if arity(other) == arity(tree[node].op) and other != tree[node].op:
            seen += 1
            if below(stream, seen) == 0:
                op = other
    out = copy(tree)
    put_random(out, node, op, grammar, stream)
    return out

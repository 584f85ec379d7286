"""Makes and scores a generation of trees."""

from typing import NamedTuple

import numpy as np

from gesr_lab.expr.operators import VARIABLE, arity
from gesr_lab.expr.random_trees import Grammar, random_tree, replace_node
from gesr_lab.expr.tree import (
    Forest,
    Tree,
    TreeTable,
    copy,
    count_functions,
    first_operand,
    leaf,
    member,
    paste,
    splice,
    subtree,
    subtree_start,
)
from gesr_lab.kernels.arrays import IndexMatrix, Indices, Matrix
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import Stream, below, open_stream, uniform
from gesr_lab.search.mating import CONSTANT_FIT, COPY, SHARED_ORIGINS, VARIATION, Plan, admit
from gesr_lab.search.program_fitting import fit_program
from gesr_lab.search.programs import Program, blank_program, emit
from gesr_lab.search.scoring import SCORE_WIDTH, Judge, assess

ORIGINS = (*SHARED_ORIGINS, "crossover", "subtree mutation", "hoist mutation", "point mutation")
CROSSOVER, SUBTREE, HOIST, POINT = range(len(SHARED_ORIGINS), len(ORIGINS))

# Koza's bias: without it most crossovers would only swap leaves.
_FUNCTION_CHANCE = 0.9
_LEAF_CHANCE, _MUTATION_DEPTH = 0.3, 3


class Litter(NamedTuple):
    """A row for each slot. `spans` holds the range of the nodes that an operator put in."""

    trees: TreeTable
    sizes: Indices
    spans: IndexMatrix


@kernel(allocates=True)
def decode(tree: Tree) -> Program:
    program = blank_program(len(tree))
    for i in range(len(tree)):
        a, b = (first_operand(tree, i), i - 1) if arity(tree[i].op) else (0, 0)
        emit(program, i, tree[i].op, a, b, tree[i].value, i)
    return program


@kernel()
def _pick_node(tree: Tree, stream: Stream) -> int:
    functions = count_functions(tree)
    wants_function = functions > 0 and uniform(stream) < _FUNCTION_CHANCE
    left = below(stream, functions if wants_function else len(tree) - functions)
    for node in range(len(tree)):
        left -= (arity(tree[node].op) > 0) == wants_function
        if left < 0:
            return node
    return 0


@kernel(allocates=True)
def vary(
    origin: int, tree: Tree, mate: Tree, grammar: Grammar, stream: Stream, span: Indices
) -> Tree:
    """Return the child, and write the range of its new nodes into `span`."""
    if origin == POINT:
        span[0] = below(stream, len(tree))
        span[1] = span[0] + 1
        return replace_node(tree, span[0], grammar, stream)
    # Crossing over at the root would only copy a part of the mate, and a population that has
    # settled on one small tree would never grow.
    below_root = origin == CROSSOVER and len(tree) > 1
    node = _pick_node(tree[: len(tree) - below_root], stream)
    if origin == SUBTREE:
        graft = random_tree(grammar, below(stream, _MUTATION_DEPTH + 1), _LEAF_CHANCE, stream)
    elif origin == HOIST:
        graft = subtree(
            tree, subtree_start(tree, node) + below(stream, max(1, tree[node].size - 1))
        )
    else:
        graft = subtree(mate, _pick_node(mate, stream))
    span[0] = subtree_start(tree, node)
    span[1] = span[0] + len(graft)
    return splice(tree, node, graft)


@kernel(allocates=True)
def plant(
    first: int, last: int, plan: Plan, grammar: Grammar, depth: int, judge: Judge, litter: Litter
) -> None:
    """Ramped half-and-half. A tree that is too large is drawn again, one level less deep."""
    for slot in range(first, last):
        stream = open_stream(plan.seed, plan.generation, slot, VARIATION)
        tree = leaf(VARIABLE, float(below(stream, grammar.variables)))
        for allowed in range(depth - below(stream, max(1, depth - 1)), 0, -1):
            drawn = random_tree(grammar, allowed, _LEAF_CHANCE * (slot % 2), stream)
            if len(drawn) <= judge.max_size:
                tree = drawn
                break
        assess(decode(tree), judge, plan.scores[slot])
        litter.sizes[slot] = paste(tree, litter.trees[slot], 0)


@kernel(allocates=True)
def breed(
    first: int, last: int, plan: Plan, trees: Forest, grammar: Grammar, judge: Judge, litter: Litter
) -> None:
    score = np.empty(SCORE_WIDTH)
    for slot in range(first, last):
        origin, parent = plan.origins[slot], member(trees, plan.parents[slot])
        child = parent
        if origin == CONSTANT_FIT:
            program = decode(parent)
            if fit_program(program, judge, score) and admit(plan, slot, score):
                child = copy(parent)
                for i in range(len(child)):
                    child[i].value = program[i].value
            else:
                plan.origins[slot] = COPY
        elif origin != COPY:
            stream = open_stream(plan.seed, plan.generation, slot, VARIATION)
            mate = member(trees, plan.mates[slot])
            varied = vary(origin, parent, mate, grammar, stream, litter.spans[slot])
            assess(decode(varied), judge, score)
            if admit(plan, slot, score):
                child = varied
        litter.sizes[slot] = paste(child, litter.trees[slot], 0)


@kernel(allocates=True)
def rescore(first: int, last: int, trees: Forest, judge: Judge, scores: Matrix) -> None:
    for slot in range(first, last):
        assess(decode(member(trees, slot)), judge, scores[slot])

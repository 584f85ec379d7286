"""Builds the flat trees that kernels take, for tests."""

import numpy as np

from gesr_lab.expr.operators import CONSTANT, MUL, NEG, VARIABLE
from gesr_lab.expr.parser import parse_formula
from gesr_lab.expr.random_trees import grammar_of, random_tree
from gesr_lab.expr.tree import join, leaf, to_formula, wrap
from gesr_lab.kernels.random import open_stream
from gesr_lab.search.rows import rows_of
from gesr_lab.search.settings import OPERATOR_NAMES

NAMES = ("x", "y", "z")


def tree_of(text):
    trees = []
    for op, operands, value in parse_formula(text, NAMES).steps:
        parts = [trees[operand] for operand in operands]
        if op in (CONSTANT, VARIABLE):
            trees.append(leaf(op, value))
        elif op == NEG:
            trees.append(join(MUL, leaf(CONSTANT, -1.0), parts[0]))
        else:
            trees.append(join(op, *parts) if len(parts) == 2 else wrap(op, parts[0], value))
    return trees[-1]


def values_of(tree, columns):
    """The slow reference: plain NumPy, a node at a time."""
    return to_formula(tree, NAMES[: len(columns)]).predict(np.transpose(columns))


def random_trees(count, depth=4, operators=OPERATOR_NAMES):
    grammar = grammar_of(operators, len(NAMES), 0.3)
    return [random_tree(grammar, depth, 0.25, open_stream(7, 0, i, 0)) for i in range(count)]


def rows_for(law, count=120, low=0.5, high=3.0, noise=0.0):
    rng = np.random.default_rng(0)
    columns = rng.uniform(low, high, (len(NAMES), count))
    target = parse_formula(law, NAMES).predict(columns.T) + noise * rng.normal(size=count)
    return rows_of(columns, target, np.ones(count))

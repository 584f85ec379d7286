import numpy as np
import pytest

from gesr_lab.expr import tree as trees
from gesr_lab.expr.evaluate import node_values, semantics_of
from gesr_lab.expr.intervals import is_bounded
from gesr_lab.expr.jacobian import backward, free_parameters, jacobian
from gesr_lab.expr.operators import CONSTANT, OPERATORS
from gesr_lab.expr.prune import prune
from gesr_lab.expr.random_trees import grammar_of, replace_node, replace_subtree
from gesr_lab.kernels.random import open_stream
from tests.trees import NAMES, random_trees, tree_of, values_of

COLUMNS = np.random.default_rng(0).uniform(0.2, 2, (3, 600))


def recounted_sizes(tree):
    stack, sizes = [], []
    for op in tree["op"]:
        operands = OPERATORS[op].arity if op in OPERATORS else 0
        stack.append(1 + sum(stack.pop() for _ in range(operands)))
        sizes.append(stack[-1])
    assert len(stack) == 1
    return sizes


def test_random_trees_evaluate_as_numpy_does_across_blocks():
    forest = random_trees(300, depth=3)
    for tree, values in zip(forest, semantics_of(trees.forest_of(forest), COLUMNS), strict=True):
        np.testing.assert_allclose(values, values_of(tree, COLUMNS), rtol=1e-7, atol=1e-9)


def test_splices_and_mutations_keep_sizes_right():
    forest, grammar = random_trees(60), grammar_of(["add", "mul", "sin", "exp"], 3, 0.3)
    stream = open_stream(0, 0, 0, 0)
    for tree, graft in zip(forest, reversed(forest), strict=True):
        for node in range(len(tree)):
            spliced = trees.splice(tree, node, graft)
            assert len(spliced) == len(tree) - tree["size"][node] + len(graft)
            regrown = replace_subtree(tree, node, grammar, stream)
            assert trees.height(regrown) <= trees.height(tree)
            renamed = replace_node(tree, node, grammar, stream)
            assert set(np.flatnonzero(renamed != tree)) <= {node}
            for child in (spliced, regrown, renamed):
                assert child["size"].tolist() == recounted_sizes(child)


def test_a_forest_takes_and_extends():
    some = random_trees(6)
    forest = trees.forest_of(some[:2]).extended(trees.forest_of(some[2:])).take(np.array([5, 0, 5]))
    for index, source in enumerate([5, 0, 5]):
        np.testing.assert_array_equal(forest.tree(index), some[source])


def test_the_jacobian_equals_finite_differences():
    tree = tree_of("0.7*sin(1.3*x + 0.2)/(2.5 + y^1.7) - exp(0.4*z)*sqrt(x + 0.9)")
    values = node_values(tree, COLUMNS)
    parameters, slopes = free_parameters(tree, values), np.empty_like(values)
    assert len(parameters) == 7
    exact = np.empty((7, 600))
    backward(tree, values, np.ones(600), slopes, False)
    jacobian(tree, values, slopes, parameters, exact)
    for node, column in zip(parameters, exact, strict=True):
        above, under = tree.copy(), tree.copy()
        above["value"][node] += 1e-6
        under["value"][node] -= 1e-6
        estimate = (values_of(above, COLUMNS) - values_of(under, COLUMNS)) / 2e-6
        np.testing.assert_allclose(column, estimate, atol=1e-7)


def test_an_exponent_of_a_negative_base_is_not_fitted():
    tree = tree_of("(x - y)^3")
    assert len(free_parameters(tree, node_values(tree, COLUMNS))) == 0


@pytest.mark.parametrize(
    ("text", "bounded"),
    [
        ("1/x", True),
        ("1/(x - y)", False),
        ("log(x)", True),
        ("log(sin(3*x))", False),
        ("exp(900*x)", False),
    ],
)
def test_interval_protection(text, bounded):
    assert is_bounded(tree_of(text), np.array([[0.2, 2.0]] * 3)) == bounded


def test_pruning_drops_a_branch_whose_weight_is_zero():
    pruned = prune(tree_of("0*sin(x) + (2 - 1)*y/1 + 0/z"))
    np.testing.assert_array_equal(pruned, tree_of("y"))
    assert trees.to_formula(pruned, NAMES).size == 1


def test_pruning_keeps_values():
    rng = np.random.default_rng(0)
    for tree in random_trees(200, operators=["add", "sub", "mul", "sin"]):
        constants = tree["op"] == CONSTANT
        tree["value"][constants] = rng.choice([0.0, 1.0, 2.5], constants.sum())
        pruned = prune(tree)
        assert pruned["size"].tolist() == recounted_sizes(pruned)
        np.testing.assert_allclose(values_of(pruned, COLUMNS), values_of(tree, COLUMNS), atol=1e-12)

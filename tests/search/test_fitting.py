import numpy as np
import pytest
from scipy.optimize import least_squares

from gesr_lab.expr.operators import CONSTANT, SIN
from gesr_lab.expr.prune import prune
from gesr_lab.search.fitting import fit_constants, fit_of, zero_idle_constants
from tests.trees import rows_for, tree_of, values_of


def constants(tree):
    return tree["value"][tree["op"] == CONSTANT]


def test_finds_the_optimum_that_scipy_finds():
    rows = rows_for("2.5*exp(0.7*x)/(1.2 + y)", noise=0.05)
    tree, (x, y, _) = tree_of("1.5*exp(0.2*x)/(3 + y)"), rows.columns
    peer = least_squares(
        lambda c: c[0] * np.exp(c[1] * x) / (c[2] + y) - rows.target, constants(tree)
    )
    error = fit_constants(tree, rows, fit_of(100, 1e-12))
    np.testing.assert_allclose(constants(tree), peer.x, rtol=1e-5)
    assert error == pytest.approx(np.sum((values_of(tree, rows.columns) - rows.target) ** 2))


def test_the_l2_penalty_gives_the_ridge_solution():
    rows, tree = rows_for("3*x - 2*y"), tree_of("0.5*x + 0.5*y")
    fit_constants(tree, rows, fit_of(100, 1e-14, l2=20.0))
    X = rows.columns[:2].T
    ridge = np.linalg.solve(X.T @ X + 20.0 * np.eye(2), X.T @ rows.target)
    np.testing.assert_allclose(constants(tree), ridge, rtol=1e-6)


def test_the_l1_penalty_gives_the_soft_threshold():
    rows, tree = rows_for("3*x"), tree_of("0.5*x")
    fit_constants(tree, rows, fit_of(100, 1e-14, l1=40.0))
    assert constants(tree)[0] == pytest.approx(3 - 40.0 / np.sum(rows.columns[0] ** 2))


def test_l1_switches_off_a_branch_and_pruning_removes_it():
    rows, tree = rows_for("3*x", noise=0.01), tree_of("2*x + 0.5*sin(5*y)")
    tree["fixed"][tree["value"] == 5] = 1
    fit_constants(tree, rows, fit_of(100, 1e-12, l1=2.0))
    zero_idle_constants(tree, rows)
    assert SIN not in prune(tree)["op"]
    assert constants(prune(tree)) == pytest.approx([3], abs=0.02)


def test_constants_of_very_different_sizes_converge_together():
    rows, tree = rows_for("6.6e-34*x + 2e-35*y^1.5"), tree_of("1e-33*x + 1e-35*y^1.2")
    fit_constants(tree, rows, fit_of(100, 1e-6))
    np.testing.assert_allclose(constants(tree), [6.6e-34, 2e-35], rtol=1e-10)


def test_an_undefined_tree_is_left_alone():
    tree = tree_of("log(x - 9)")
    assert fit_constants(tree, rows_for("x"), fit_of(10, 1e-6)) == np.inf
    assert constants(tree) == [9]

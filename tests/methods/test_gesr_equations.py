"""The paper's equations, on cases small enough to work out on paper."""

import numpy as np
import pytest

from gesr_lab.expr.evaluate import semantics_of
from gesr_lab.expr.random_trees import grammar_of
from gesr_lab.expr.tree import forest_of
from gesr_lab.kernels.random import open_stream
from gesr_lab.methods.gesr import backprop, geometry, library
from gesr_lab.methods.gesr.mutation import sub_problem_at
from gesr_lab.search.rows import rows_of
from tests.trees import NAMES, random_trees, rows_for, tree_of


def problem_of(target, weights=None):
    target = np.array(target, float)
    weights = np.ones(len(target)) if weights is None else np.array(weights, float)
    return geometry.SubProblem(target, weights / weights.sum(), np.ones(len(target)))


def test_backpropagation_and_the_gradient_at_the_sub_target():
    # f = y·x². For f = (8, 27, -1) and y = (2, 3, 1), x should be (2, -3, impossible).
    rows = rows_of([[1, -1, 1], [2, 3, 1]], [8, 27, -1], np.ones(3))
    tree = tree_of("y*x^2")
    passed = backprop.backpropagate(tree, rows)
    np.testing.assert_allclose(passed.targets[1], [2, -3, np.nan])
    # Eq. 3: 2·y·x at the sub-target, and not (4, -6) at the current values.
    np.testing.assert_allclose(passed.gradients[1][:2], [8, -18])
    np.testing.assert_allclose(sub_problem_at(passed, 1, rows, True).weights, [8 / 26, 18 / 26, 0])
    np.testing.assert_allclose(sub_problem_at(passed, 1, rows, False).weights, [0.5, 0.5, 0])


def test_eq_5_scales_and_the_variance_ranks():
    semantics = np.array([[1.0, 1, 1], [1, 2, 2], [2, 4, 6]])
    scales, scores = np.empty(3), np.empty(3)
    geometry.rank_candidates(semantics, np.array([1, 2, 0]), problem_of([1, 2, 3]), scales, scores)
    np.testing.assert_allclose(scales, [11 / 9, 1 / 2, 2])
    # The first residual is (-2, -4, 5)/9, with mean -1/27.
    np.testing.assert_allclose(scores, [45 / 81 - 3 / 729, 0, 2], atol=1e-12)


def test_eq_7_finds_the_foot_on_the_weighted_line():
    # From (2, 0) to (0, 3), for the target (2, 3): k = 9·w2 / (4·w1 + 9·w2).
    first, second = np.array([1.0, 0]), np.array([0.0, 1])
    assert geometry.line_position(first, 2, second, 3, problem_of([2, 3])) == pytest.approx(9 / 13)
    weighted = problem_of([2, 3], [9, 4])
    assert geometry.line_position(first, 2, second, 3, weighted) == pytest.approx(0.5)


def test_eq_8_9_and_10():
    problem = problem_of([3, 5], [1, 3])
    # The residual of 1·(1, 1) + 2·(1, 0) is (0, 4).
    assert geometry.misfit(np.ones(2), 1, np.array([1.0, 0]), 2, problem) == pytest.approx((12, 8))
    assert geometry.reward(9.0, 2, 0.9) == pytest.approx(0.81 / 4)


def combine(semantics, problem, current, current_functions=9, room=99, slack=0.01, partners=99):
    count = len(semantics)
    sizes, functions = np.full(count, 3), np.ones(count, np.int64)
    rules = geometry.Geometry(1, partners, slack, 0.99)
    return geometry.best_combination(
        semantics,
        sizes,
        functions,
        np.arange(count),
        problem,
        current,
        current_functions,
        room,
        rules,
    )


def slow_combination(semantics, problem, current):
    t, w = problem.target, problem.weights
    scaled = [s * (s @ t) / (s @ s) for s in semantics]
    leader = min(range(1, len(scaled)), key=lambda i: np.var(t - scaled[i]))
    options = [(scaled[0], 0), (scaled[leader], 2)]
    for partner in set(range(len(scaled))) - {leader}:
        direction = scaled[partner] - scaled[leader]
        k = (w * direction) @ (t - scaled[leader]) / ((w * direction) @ direction)
        options.append((scaled[leader] + k * direction, 5 if partner else 3))

    def loss(s):
        return w @ (t - s) ** 2

    passing = [
        (s, size)
        for s, size in options
        if loss(s) <= 1.01 * loss(current) and np.var(t - s) <= 1.01 * np.var(t - current)
    ]
    rewards = [
        (0.99**size / (1 + np.sqrt(loss(s) / (w @ t**2))), s)
        for s, size in [(current, 9), *passing]
    ]
    return max(rewards, key=lambda pair: pair[0])


@pytest.mark.parametrize("seed", range(20))
def test_the_whole_operator_equals_a_slow_version(seed):
    rng = np.random.default_rng(seed)
    semantics = np.vstack([np.ones(8), rng.normal(size=(30, 8))])
    problem = problem_of(rng.normal(size=8) + seed % 3, rng.random(8))
    current = problem.target + rng.normal(size=8) * 0.7
    best = combine(semantics, problem, current)
    reward, expected = slow_combination(semantics, problem, current)
    made = best.first_weight * semantics[best.first] + best.second_weight * semantics[best.second]
    assert best.reward == pytest.approx(reward)
    np.testing.assert_allclose(made if best.first >= 0 else current, expected)


def test_slack_room_and_the_single_scaling_ablation():
    semantics = np.array([[1.0, 1, 1, 1], [1, 2, 3, 4.2], [1, 0, 0, 1]])
    problem = problem_of([1, 2, 3, 4])
    same_as_scaled = semantics[1] * (semantics[1] @ problem.target) / (semantics[1] @ semantics[1])
    assert combine(semantics, problem, same_as_scaled).first == 1
    assert combine(semantics, problem, same_as_scaled, slack=-0.99).first == -1
    assert combine(semantics, problem, same_as_scaled, room=4).first == -1
    mixed = problem_of(semantics[1] + 2 * semantics[2])
    assert combine(semantics, mixed, np.zeros(4)).second == 2
    assert combine(semantics, mixed, np.zeros(4), partners=0).second in (-1, 0)


def test_eq_11():
    # In x·y with x = 1, y = 3 and target 6: x wants 2, y wants 6, the root has 3.
    rows = rows_of([[1], [3]], [6], [1])
    potentials = backprop.node_potentials(backprop.backpropagate(tree_of("x*y"), rows), rows, True)
    np.testing.assert_allclose(potentials, [1, 9, 9])
    chances, drawn, stream = np.empty(3), np.empty(2, np.int64), open_stream(0, 0, 0, 0)
    backprop.softmax(np.array([8.0, 4.0, 0.0]), 0.5, chances)
    np.testing.assert_allclose(chances, np.exp([2, 1, 0]) / np.exp([2, 1, 0]).sum())
    # Of the nine pairs of candidates, the first node has one to itself and shares four.
    chosen = [backprop.draw_node(chances, stream, drawn) for _ in range(4000)]
    expected = (1 + 2 / (1 + np.exp(-1)) + 2 / (1 + np.exp(-2))) / 9
    assert chosen.count(0) / 4000 == pytest.approx(expected, abs=0.02)
    assert chosen[-1] in drawn
    backprop.softmax(potentials, np.inf, chances)
    np.testing.assert_allclose(chances, 1 / 3)


def test_the_library_has_no_twins_and_updates_keep_its_size_and_its_constant():
    columns, ranges = rows_for("x").columns, np.array([[0.5, 3.0]] * 3)
    grammar = grammar_of(["add", "sub", "mul", "div", "sin"], len(NAMES), 0.0)
    core, stream = forest_of([tree_of("1")]), open_stream(0, 0, 0, 0)
    trees = library.random_library(core, grammar, 300, columns, ranges, True, False, stream)
    semantics = semantics_of(trees, columns)
    units = semantics / np.linalg.norm(semantics, axis=1, keepdims=True)
    assert len(units) == 300
    assert np.abs(units @ units.T - np.eye(300)).max() < 1 - 1e-12
    donors = forest_of(random_trees(5, operators=["exp", "log"]))
    updated = library.with_donations(trees, donors, 20, 300, 1, stream)
    changed = [i for i in range(300) if updated.tree(i).tolist() != trees.tree(i).tolist()]
    assert len(updated.starts) == 301
    assert 15 <= len(changed) <= 20 and 0 not in changed

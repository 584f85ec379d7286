import numpy as np
from scipy import stats

from gesr_lab.kernels.linear import cholesky_solve, lowest
from gesr_lab.kernels.random import normal, open_stream, uniform, weighted


def test_a_stream_depends_on_every_key_and_nothing_else():
    keys = [(1, 2, 3, 4), (0, 2, 3, 4), (1, 3, 2, 4), (1, 2, 4, 4), (1, 2, 3, 5), (1, 2, 3, 4)]
    draws = [uniform(open_stream(*key)) for key in keys]
    assert draws[0] == draws[-1]
    assert len(set(draws)) == 5


def test_draws_follow_their_distributions():
    across_slots = [uniform(open_stream(0, 0, slot, 0)) for slot in range(3000)]
    assert stats.kstest(across_slots, "uniform").pvalue > 0.01
    stream = open_stream(0, 0, 0, 0)
    assert stats.kstest([normal(stream) for _ in range(3000)], "norm").pvalue > 0.01
    counts = np.bincount([weighted(stream, np.array([1.0, 0.0, 3.0, 0.0])) for _ in range(4000)])
    assert len(counts) == 3 and counts[1] == 0
    assert abs(counts[0] - 1000) < 100


def test_cholesky_solves_and_refuses_what_is_not_positive_definite():
    rng = np.random.default_rng(0)
    root, right = rng.normal(size=(9, 6)), rng.normal(size=6)
    solution = right.copy()
    assert cholesky_solve(root.T @ root, solution)
    np.testing.assert_allclose(solution, np.linalg.solve(root.T @ root, right))
    assert not cholesky_solve(np.array([[1.0, 2.0], [2.0, 1.0]]), np.ones(2))


def test_lowest_is_a_partial_sort_of_the_finite_scores():
    scores = np.random.default_rng(0).normal(size=50)
    scores[[3, 7]] = np.nan, np.inf
    for wanted in (1, 10, 60):
        out = np.empty(wanted, np.int64)
        found = lowest(scores, out)
        assert found == min(wanted, 48)
        np.testing.assert_array_equal(out[:found], np.argsort(scores)[:found])

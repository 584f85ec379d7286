import numpy as np
import pytest
from scipy import stats

from gesr_lab.expr.formula import Formula
from gesr_lab.expr.operators import ADD, CONSTANT, DIV, MUL, SAFE_DIV, SIN, SUB, VARIABLE
from gesr_lab.search.correlation import best_line, spearman, standard_ranks
from gesr_lab.search.program_fitting import fit_program
from gesr_lab.search.programs import STEP, steps_of
from gesr_lab.search.rows import rows_of
from gesr_lab.search.scoring import COST, ERROR, MISFIT, SCORE_WIDTH, assess, judge_of

X0, X1 = (VARIABLE, 0, 0, 0.0), (VARIABLE, 0, 0, 1.0)


def program(*steps):
    return np.array([(op, a, b, 0, 0, 0, value) for op, a, b, value in steps], STEP)


def judge(columns, target, fitness="pearson"):
    return judge_of(rows_of(columns, target, np.ones(len(target))), fitness, 50, 2.0, 0.0)


def score_of(steps, *terms):
    score = np.empty(SCORE_WIDTH)
    assess(program(*steps), judge(*terms), score)
    return score


@pytest.mark.parametrize("rows", [4, 31, 200])
def test_correlations_equal_scipy_with_ties_and_weights_as_repeats(rows):
    random = np.random.RandomState(rows)
    a, b = random.randint(0, 6, (2, rows)).astype(float)
    counts = random.randint(1, 4, rows)
    weights, repeated = counts.astype(float), (np.repeat(a, counts), np.repeat(b, counts))
    rho = spearman(a, standard_ranks(b, weights), weights)
    assert rho == pytest.approx(stats.spearmanr(*repeated)[0], abs=1e-13)
    line = stats.linregress(*repeated)
    error = np.var(repeated[1]) * counts.sum() * (1 - line.rvalue**2)
    assert best_line(a, b, weights) == pytest.approx((line.slope, line.intercept, error))


def test_each_fitness_has_its_own_misfit_and_the_same_error():
    columns = np.random.RandomState(0).normal(size=(2, 40))
    y = -3 * columns[0] + columns[1]
    r, rho = stats.pearsonr(columns[0], y)[0], stats.spearmanr(columns[0], y)[0]
    unscaled = np.mean((columns[0] - y) ** 2) / y.var()
    for fitness, misfit in {
        "pearson": 1 + r,
        "spearman": 1 + rho,
        "squared_error": unscaled,
    }.items():
        score = score_of([X0], columns, y, fitness)
        assert (score[MISFIT], score[ERROR]) == pytest.approx((misfit, 1 - r**2))


def test_rounding_noise_is_not_scaled_up_into_a_model():
    columns = np.random.RandomState(0).normal(size=(2, 40))
    noise = (columns[0] + columns[1]) - columns[1] - columns[0]
    steps = [X0, X1, (ADD, 0, 1, 0), (SUB, 2, 1, 0), (SUB, 3, 0, 0)]
    assert noise.any() and score_of(steps, columns, noise)[COST] == np.inf


@pytest.mark.parametrize(("divisor", "op"), [(0.0, SAFE_DIV), (4.0, DIV)])
def test_division_shows_its_guard_only_if_a_row_needed_it(divisor, op):
    columns = np.array([[3.0, 8.0], [2.0, divisor]])
    steps, values = steps_of(program(X0, X1, (SAFE_DIV, 0, 1, 0)), columns)
    assert steps[-1].op == op
    assert values.tolist() == Formula(steps, "ab").predict(columns.T).tolist()


@pytest.mark.parametrize(("fitness", "scale"), [("pearson", -7.0), ("squared_error", 1.0)])
def test_fitting_recovers_a_constant(fitness, scale):
    x, score = np.linspace(-2, 2, 50), np.empty(SCORE_WIDTH)
    wave = program(X0, (CONSTANT, 0, 0, 1.0), (MUL, 0, 1, 0), (SIN, 2, 2, 0))
    assert fit_program(wave, judge([x], scale * np.sin(1.3 * x), fitness), score)
    assert wave["value"][1] == 1.3 and score[ERROR] < 1e-22

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

import gesr_lab as gl
from gesr_lab.search.settings import OPERATOR_NAMES

SMALL = {
    "tgp": {"population_size": 60},
    "lgp": {"population_size": 60},
    "cgp": {"rounds": 20},
    "lr": {},
    "gesr": {"population_size": 20},
}
paradigms = pytest.mark.parametrize("method", ["tgp", "lgp", "cgp"])
with_baseline = pytest.mark.parametrize("method", ["tgp", "lgp", "cgp", "lr"])
pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.RandomState(0)
X = RANDOM.uniform(-2, 2, (60, 3)).round(1)
Y = 5 - X[:, 0] * np.exp(X[:, 1]) + RANDOM.normal(0, 0.3, 60)


def finished(method, X=X, y=Y, **options):
    run = gl.Run(
        gl.Dataset(X, y), method, **SMALL[method] | {"generations": 10, "test_size": 0} | options
    )
    list(run)
    return run


@paradigms
@pytest.mark.parametrize("problem", ["nguyen-1", "nguyen-10"])
def test_defaults_find_a_law(method, problem):
    *_, last = gl.Run(gl.load_problem(problem, rows=200), method)
    assert last.test_r2 > 0.999


@paradigms
@pytest.mark.parametrize("fitness", ["pearson", "spearman", "squared_error"])
def test_every_error_is_that_of_the_formula(method, fitness):
    weights = np.random.RandomState(1).uniform(0.2, 2, 60)
    run = finished(method, fitness=fitness, sample_weight=weights, operators=OPERATOR_NAMES)
    for population in (run.population(0), run.population(10)):
        semantics = population.semantics()
        for index in np.flatnonzero(np.isfinite(population.errors)):
            formula = population.formula(index)
            assert run.train.error(formula) == pytest.approx(population.errors[index], rel=1e-6)
            np.testing.assert_allclose(semantics[index], formula.predict(X), rtol=1e-6, atol=1e-6)
    assert stats.pearsonr(run.best.predict(X), Y)[0] > 0.5


@paradigms
def test_a_run_does_not_depend_on_threads(method):
    one, three = (finished(method, n_jobs=jobs).population(10).state for jobs in (1, 3))
    for name, array in one.arrays.items():
        assert array.tobytes() == three.arrays[name].tobytes()


@paradigms
def test_operators_and_size_are_respected_and_the_best_is_kept(method):
    run = finished(method, operators="add sin", max_size=7, size_cost=0, generations=20)
    last = run.population(20).state
    assert last.sizes[np.isfinite(last.errors)].max() <= 7
    assert run.best.size <= 7 + 4 and "cos" not in str(run.best)
    least = min(run.population(each).state.errors.min() for each in range(21))
    assert run.events[-1].train_error == pytest.approx(least)


@with_baseline
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_awkward_tables(method, preset):
    assert (
        finished(method, y=np.full(60, 2.5), preset=preset).best.predict(X).tolist() == [2.5] * 60
    )
    flat = finished(method, X=np.full((60, 2), 0.1), preset=preset)
    assert flat.best.predict([[7.0, -7.0]]) == pytest.approx(Y.mean())
    assert finished(method, X=X[:3], y=Y[:3], preset=preset).events[-1].train_r2 > 0
    x = np.linspace(0, 100, 80)
    assert finished(method, X=x[:, None], y=np.exp(x), preset=preset).events[-1].train_r2 > 0


@paradigms
def test_the_smallest_settings_work(method):
    least = {
        "tgp": {"population_size": 2, "row_share": 0.001},
        "lgp": {"population_size": 2, "registers": 1, "max_instructions": 1},
        "cgp": {"offspring": 1, "grid_columns": 1, "mutation_rate": 1.0, "patience": 1},
    }
    run = finished(method, max_size=3, **least[method])
    assert run.generation == 10 and np.isfinite(run.events[-1].train_r2)


@paradigms
def test_the_cost_of_size_resists_noise(method):
    random = np.random.RandomState(2)
    hidden = random.uniform(size=2025)
    signals = hidden[:, None] + random.normal(0, 0.02, (2025, 5))
    y = hidden + random.normal(0, 0.25, 2025)

    def held_out_error(method, **options):
        best = finished(method, signals[:25], y[:25], generations=50, **options).best
        return np.mean((best.predict(signals[25:]) - y[25:]) ** 2)

    assert held_out_error(method) < min(held_out_error(method, size_cost=0), held_out_error("lr"))


@paradigms
def test_a_stalled_search_starts_afresh_and_keeps_its_answer(method):
    run = finished(method, patience=1, generations=30)
    fresh = [event for event in run.events if "fresh start" in event.marks]
    assert fresh and set(run.population(fresh[0].generation).origins) == {"random start"}
    costs = [run.population(each).state.costs.min() for each in range(31)]
    assert run.best == run.events[int(np.argmin(costs))].best


def test_tree_gp_stops_at_its_threshold_and_counts_sampled_evaluations():
    run = finished("tgp", stopping_threshold=0.2, generations=None, max_time=20)
    assert run.events[-1].marks == ("stopping threshold",) and run.events[-1].train_r2 > 0.8**2
    idle = dict.fromkeys(["crossover_rate", "subtree_rate", "hoist_rate", "point_rate"], 0.0)
    for share, evaluations in ((1.0, 60), (0.5, 660)):
        run = finished("tgp", row_share=share, constant_fitting=False, **idle)
        assert run.events[-1].evaluations == evaluations


def test_least_squares_equals_scikit_learn_and_ignores_a_budget():
    weights = np.random.RandomState(1).uniform(0.2, 2, 60)
    table = np.column_stack([X, X[:, 0], np.ones(60)])
    run = finished("lr", X=table, sample_weight=weights, generations=None, max_time=60)
    expected = LinearRegression().fit(X, Y, sample_weight=weights).predict(X)
    assert run.generation == 0
    np.testing.assert_allclose(run.best.predict(table), expected)
    assert run.step().best == run.events[0].best


@pytest.mark.parametrize("name", ["TreeGPRegressor", "LinearGPRegressor", "CartesianGPRegressor"])
def test_estimators(name):
    y = 3 - 2 * X[:, 0] * X[:, 1]
    np.testing.assert_allclose(getattr(gl, name)(random_state=0).fit(X, y).predict(X), y, atol=1e-9)


def damaged(arrays):
    for name, array in arrays.items():
        yield {key: value for key, value in arrays.items() if key != name}
        yield {**arrays, name: array[:-1]}
        yield {**arrays, name: np.zeros(array.shape, np.float32)}
        for field in set(array.dtype.names or ()) & {"op", "size", "target", "a", "b"}:
            for value in (-2, 999) if field != "target" or array.ndim == 1 else ():
                copy = array.copy()
                copy[field].flat[1] = value
                yield {**arrays, name: copy}
        if array.dtype.names and "size" in array.dtype.names:
            copy = array.copy()
            copy["value"] = np.nan
            yield {**arrays, name: copy}
            copy = array.copy()
            copy["op"] = 2
            yield {**arrays, name: copy}


@pytest.mark.parametrize("method", list(SMALL))
def test_check_accepts_a_real_state_and_rejects_damage(method):
    run = finished(method, generations=3)
    population = run.population(run.generation)
    search, state = population.method, population.state
    search.check(state, run.settings)
    for arrays in damaged(state.arrays):
        with pytest.raises(ValueError, match="damaged"):
            search.check(replace(state, arrays=arrays), run.settings)

import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import gesr_lab as gl

SMALL = {
    gl.GESRRegressor: {"population_size": 12, "library_size": 100},
    gl.TreeGPRegressor: {"population_size": 60},
    gl.LinearGPRegressor: {"population_size": 200},
    gl.CartesianGPRegressor: {"rounds": 30},
}
each_kind = pytest.mark.parametrize("kind", SMALL)

X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (60, 2)), columns=["mass", "speed"])
y = X["mass"] * X["speed"] ** 2 + np.random.default_rng(1).normal(0, 0.3, 60)


def small(kind=gl.TreeGPRegressor, **parameters):
    return kind(**({"generations": 3, "random_state": 0} | SMALL[kind] | parameters))


@each_kind
def test_scikit_learns_own_checks(kind):
    results = check_estimator(small(kind, generations=2), on_skip=None)
    passed = {each["check_name"] for each in results if each["status"] == "passed"}
    assert "check_sample_weight_equivalence_on_dense_data" in passed


def test_pipelines_and_grid_search():
    pipeline = make_pipeline(StandardScaler(), small(generations=10))
    search = GridSearchCV(pipeline, {"treegpregressor__max_size": [3, 30]}, cv=2).fit(X, y)
    assert search.best_params_ == {"treegpregressor__max_size": 30} and search.score(X, y) > 0.9


@each_kind
def test_a_warm_start_equals_one_longer_fit_even_after_pickling(kind):
    model = pickle.loads(pickle.dumps(small(kind, warm_start=True).fit(X, y)))
    model.set_params(generations=6).fit(X, y)
    straight = small(kind, generations=6).fit(X, y)
    pd.testing.assert_frame_equal(model.pareto_front_, straight.pareto_front_, check_exact=True)
    assert model.run_.generation == 6


def test_a_warm_start_says_when_it_cannot_go_on():
    model = small(warm_start=True).fit(X, y)
    with pytest.warns(UserWarning, match="nothing to do"):
        model.fit(X, y)
    with pytest.raises(ValueError, match="needs the same X, y"):
        model.fit(X, y + 1)
    assert model.score(X, y) > 0.5


def test_a_pickle_is_small():
    model = gl.TreeGPRegressor(generations=100, random_state=0).fit(X, y)
    assert len(pickle.dumps(model)) < 200_000 < model.run_._past.snapshots.bytes // 10


@each_kind
def test_operators_and_max_size_bound_the_formula(kind):
    model = small(kind, operators=["+", "*"], max_size=7).fit(X, np.sin(y))
    assert all(model.sympy(index=i).is_polynomial() for i in model.pareto_front_.index)
    assert model.run_.population(3).sizes[model.run_.population(3).best_index] <= 7


@each_kind
def test_rows_of_no_weight_are_ignored(kind):
    spoiled = np.where(np.arange(60) < 20, 1e6, y)
    model = small(kind).fit(X, spoiled, sample_weight=np.arange(60) >= 20)
    assert model.formula_ == small(kind).fit(X[20:], y[20:]).formula_


def test_any_model_on_the_front_can_be_used():
    model = small().fit(X, y)
    assert len(model.pareto_front_) > 1
    for index, row in model.pareto_front_.iterrows():
        function = sympy.lambdify(sympy.symbols("mass speed"), model.sympy(index=index))
        assert model.predict(X, index=index) == pytest.approx(function(*X.to_numpy().T))
        assert model.latex(index=index) == row["formula"].latex()
    with pytest.raises(ValueError, match="index must be a row"):
        model.predict(X, index=99)


def test_progress_is_shown_only_on_request(capsys):
    small().fit(X, y)
    assert capsys.readouterr() == ("", "")
    small(verbose=True).fit(X, y)
    out, err = capsys.readouterr()
    assert out == "" and "100%" in err and "generation 3" in err


def test_max_time_alone_sets_no_limit_on_generations():
    run = small(generations=None, max_time=0.05).fit(X, y).run_
    assert run.settings.generations is None and run.stop_reason == "Used its 0.05 seconds."


def test_the_stopping_threshold_is_not_called_an_exact_fit():
    run = small(generations=None, stopping_threshold=0.1).fit(X, y).run_
    assert run.stop_reason == "The fitness reached the stopping threshold."


def test_a_column_of_text_is_named():
    with pytest.raises(ValueError, match="'site' must hold numbers, but has 'north'"):
        small().fit(X.assign(site="north"), y)

"""Faults that users of other symbolic regression tools report, each tried on every method."""

import io
import itertools
import json
import pickle
import subprocess
import sys
import threading
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
import sympy

import gesr_lab as gl
from gesr_lab.methods.cartesian_gp.evolver import CartesianGP
from gesr_lab.methods.linear_gp.evolver import LinearGP
from gesr_lab.runs import container, snapshots, stepping

SEARCHES = {
    "gesr": {"method": "gesr", "population_size": 40},
    "paper": {"method": "gesr", "preset": "paper", "population_size": 60, "library_size": 300},
    "tgp": {"method": "tgp", "population_size": 200},
    "lgp": {"method": "lgp", "population_size": 200},
    "cgp": {"method": "cgp", "rounds": 100},
    "lr": {"method": "lr"},
}
ESTIMATORS = {
    "gesr": gl.GESRRegressor,
    "tgp": gl.TreeGPRegressor,
    "lgp": gl.LinearGPRegressor,
    "cgp": gl.CartesianGPRegressor,
}
EVOLVING = [name for name in SEARCHES if name != "lr"]
each_method = pytest.mark.parametrize("name", SEARCHES)
each_evolving = pytest.mark.parametrize("name", EVOLVING)

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(RANDOM.uniform(1, 3, (80, 2)), columns=["p", "q"])
TARGET = FRAME["p"] * np.sin(2 * FRAME["q"]) + RANDOM.normal(0, 0.05, 80)
NOISY = gl.Dataset(FRAME, TARGET)


def new_run(name, data=NOISY, **options):
    return gl.Run(data, **(SEARCHES[name] | options))


def finished(name, data=NOISY, **options):
    run = new_run(name, data, **({"generations": 8} | options))
    list(run)
    return run


def estimator(name, **options):
    options = SEARCHES[name] | {"generations": 4, "random_state": 0} | options
    return ESTIMATORS[options.pop("method")](**options)


def trace(run):
    rows = run.history.drop(columns="seconds").to_csv()
    return [rows, [each.export("numpy") for each in run.front["formula"]]]


def exported_predictions(formula, X):
    """What each export that Python can run makes of X, in plain NumPy."""
    exec(formula.export("numpy"), module := {})
    symbols = [sympy.Symbol(name) for name in formula.feature_names]
    with np.errstate(all="ignore"):
        yield module["predict"](X)
        for expression in (formula.sympy(), sympy.sympify(formula.export("sympy"))):
            yield sympy.lambdify(symbols, expression, "numpy", dummify=True)(*X.T) + 0 * X[:, 0]


@each_method
@pytest.mark.parametrize("law", [lambda x: np.log(np.abs(x)), lambda x: 1 / x], ids=["log", "1/x"])
def test_the_printed_formula_is_the_model(name, law):
    x = np.linspace(-2, 2, 60)
    run = finished(name, gl.Dataset(x, law(x)))
    for row in run.front.iloc[[0, -1]].itertuples():
        for part, shown in ((run.train, row.train_r2), (run.test, row.test_r2)):
            for values in exported_predictions(row.formula, part.X):
                assert values == pytest.approx(row.formula.predict(part.X), rel=1e-7, abs=1e-9)
                assert 1 - np.mean((values - part.y) ** 2) / np.var(part.y) == pytest.approx(shown)


@each_method
def test_exports_keep_every_digit(name):
    x = np.linspace(1, 1e6, 50)
    best = finished(name, gl.Dataset(x, 1.00004 * x)).best
    for values in exported_predictions(best, x[:, None]):
        assert values == pytest.approx(1.00004 * x, rel=1e-12, abs=1e-6)


@each_method
@pytest.mark.parametrize(
    "columns",
    [["I", "E", "N", "lambda", "gamma"], ["wind speed", "wind_speed", "T (°C)", "a<b>", "cost $"]],
    ids=["sympy's", "signs"],
)
def test_any_name_is_a_plain_variable(name, columns):
    frame = pd.DataFrame(np.random.default_rng(1).uniform(1, 3, (60, 5)), columns=columns)
    guess = "+".join(f"k{i}*`{column}`" for i, column in enumerate(columns))
    y = frame.to_numpy() @ [1, 2, 3, 4, 5]
    best = finished(name, gl.Dataset(frame, y), generations=1, guesses=[guess]).best
    assert best.sympy().free_symbols == set(map(sympy.Symbol, columns))
    for values in (
        *exported_predictions(best, frame.to_numpy()),
        best.predict(frame.iloc[:, ::-1]),
    ):
        assert values == pytest.approx(y)
    assert "$" not in best.latex().replace(r"\$", "")
    with pytest.raises(ValueError, match=columns[1]):
        best.predict(frame.drop(columns=columns[1]))


@each_evolving
def test_an_estimator_names_a_missing_column(name):
    with pytest.raises(ValueError, match="missing:\n- q"):
        estimator(name).fit(FRAME, TARGET).predict(FRAME[["p"]])


@each_method
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")
def test_every_form_of_y_gives_the_same_model(name):
    y = (10 * TARGET).round()
    forms = y, y.to_frame("y"), y.tolist(), y.to_numpy().astype(int)
    assert len({finished(name, gl.Dataset(FRAME, each), generations=2).best for each in forms}) == 1
    if name != "lr":
        assert len({estimator(name).fit(FRAME, each).formula_ for each in forms}) == 1


@each_method
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("x", "y", "answer"),
    [
        (np.arange(20.0), np.full(20, 7.5), 7.5),
        (np.arange(20.0), np.zeros(20), 0.0),
        (np.array([1.0, 2.0, 3.0]), np.array([2.0, 4.0, 6.0]), [2.0, 4.0, 6.0]),
    ],
    ids=["constant target", "zero target", "three rows"],
)
def test_nothing_to_fit(name, x, y, answer):
    best = finished(name, gl.Dataset(x, y), test_size=0).best
    assert best.predict(x).shape == x.shape and best.predict(x) == pytest.approx(answer)
    if np.ndim(answer) == 0:
        assert best.size == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["gesr", "paper", "tgp", "lgp", "cgp", "lr"])
def test_a_constant_column_gives_the_mean(name):
    best = finished(name, gl.Dataset(np.full(20, 2.0), np.arange(20.0)), test_size=0).best
    assert best.size == 1 and best.predict(np.array([2.0, 5.0])) == pytest.approx([9.5, 9.5])


def test_the_reader_says_which_rows_it_dropped():
    data = gl.read_table(b"x,y\n1,2\n,3\n2,inf\n3,n/a\n4,8\n5,10\n6,12\n", "y")
    assert data.y.tolist() == [2, 8, 10, 12]
    for cause in ("'x' has no number in line 3", "infinite in line 4", "no number in line 5"):
        assert cause in " ".join(data.notes)


@each_evolving
@pytest.mark.parametrize("gap", [np.nan, np.inf, None, "n/a"])
def test_an_estimator_names_the_column_with_a_gap(name, gap):
    broken = FRAME.assign(q=[gap, *FRAME["q"][1:]])
    with pytest.raises(ValueError, match="Column 'q'"):
        estimator(name).fit(broken, TARGET)
    with pytest.raises(ValueError, match="Column 'q'"):
        estimator(name, generations=0).fit(FRAME, TARGET).predict(broken)


@each_method
@pytest.mark.filterwarnings("error")
def test_overflow_gives_a_finite_best_and_no_warning(name):
    x = np.linspace(0, 100, 200)
    run = finished(name, gl.Dataset(x, np.exp(x)))
    assert np.isfinite(run.best.predict(run.train.X)).all() and run.history["train_r2"].iloc[-1] > 0


@each_evolving
@pytest.mark.parametrize("unit", [1.0, 6.6e-34, 1e23])
def test_the_same_law_in_any_units(name, unit):
    x, far = np.linspace(1, 5, 60), np.array([-30.0, 0.1, 100.0])
    best = finished(name, gl.Dataset(x, unit * x**2), generations=20).best
    assert best.predict(far) / unit == pytest.approx(far**2, rel=1e-9)


@pytest.mark.parametrize("unit", [1.0, 6.6e-34, 1e23])
def test_the_same_line_in_any_units(unit):
    x = np.linspace(1, 5, 60)
    best = finished("lr", gl.Dataset(x, unit * x**2), test_size=0).best
    assert best.predict(x) / unit == pytest.approx(np.polyval(np.polyfit(x, x**2, 1), x))


def stepped(run, steps):
    for _ in range(steps):
        run.step()
    return run


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory, pytestconfig):
    """From another process: each search run afresh, and each resumed from a file saved here."""
    folder = tmp_path_factory.mktemp("runs")
    for name in SEARCHES:
        stepped(new_run(name), 11).save(folder / name)
    script = f"""
import json, runpy
cases = runpy.run_path({__file__!r})
new_run, stepped, trace, gl = map(cases.get, ("new_run", "stepped", "trace", "gl"))
print(json.dumps({{
    name: [trace(stepped(new_run(name), 9)), trace(stepped(gl.Run.load({str(folder)!r} + "/" + name), 10))]
    for name in cases["SEARCHES"]
}}))
"""  # noqa: E501
    command = [sys.executable, "-c", script]
    return json.loads(subprocess.check_output(command, cwd=pytestconfig.rootpath))


@each_method
def test_a_seed_gives_one_history(name, elsewhere):
    history = trace(stepped(new_run(name), 9))
    assert trace(stepped(new_run(name, n_jobs=2), 9)) == history == elsewhere[name][0]
    assert name == "lr" or trace(finished(name, generations=8)) == history


@each_method
def test_ten_generations_saved_and_ten_more_equal_twenty(name, elsewhere):
    assert elsewhere[name][1] == trace(stepped(new_run(name), 21))


@each_evolving
def test_an_interrupted_fit_keeps_the_best_so_far(name, monkeypatch):
    expected, calls, real = estimator(name).fit(FRAME, TARGET), itertools.count(), stepping.Event

    def interrupted(**fields):
        if next(calls) == 5:
            raise KeyboardInterrupt
        return real(**fields)

    monkeypatch.setattr(stepping, "Event", interrupted)
    with pytest.warns(UserWarning, match="Interrupted at generation 4"):
        model = estimator(name, generations=10**6).fit(FRAME, TARGET)
    assert np.array_equal(model.predict(FRAME), expected.predict(FRAME))
    assert model.run_.step().best == expected.run_.step().best


@each_evolving
def test_a_pickled_estimator_predicts_the_same(name):
    model = estimator(name).fit(FRAME, TARGET)
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict(FRAME), model.predict(FRAME))
    assert copy.run_.history.equals(model.run_.history)


@each_method
def test_a_failed_save_keeps_the_old_file_and_a_cut_one_is_refused(name, tmp_path, monkeypatch):
    run, path = stepped(new_run(name), 2), tmp_path / "run.gesr"
    run.save(path)
    old, calls, real = path.read_bytes(), itertools.count(), container.npy.write_array

    def filling(*arguments, **options):
        if next(calls) == 6:
            raise OSError("No space left on device")
        real(*arguments, **options)

    monkeypatch.setattr(container.npy, "write_array", filling)
    with pytest.raises(OSError, match="No space"):
        stepped(run, 1).save(path)
    assert path.read_bytes() == old and list(tmp_path.iterdir()) == [path]
    for length in (0, 10, len(old) // 2, len(old) - 1):
        with pytest.raises(ValueError, match="not a saved run, or it was cut short"):
            gl.Run.load(io.BytesIO(old[:length]))


@each_evolving
def test_the_best_ever_found_is_returned(name):
    heavy = {
        "tgp": {"crossover_rate": 0.0, "subtree_rate": 1.0, "hoist_rate": 0.0, "point_rate": 0.0},
        "lgp": {"crossover_rate": 0.0, "macro_rate": 1.0, "micro_rate": 0.0},
    }
    tiny = {"population_size": 3, "tournament_size": 1, **heavy.get(name, {})}
    options = {"rounds": 1, "mutation_rate": 0.5} if name == "cgp" else tiny
    restarts = {} if name == "paper" else {"patience": 3}
    run = finished(name, generations=30, **options, **restarts)
    populations = [run.population(event.generation) for event in run.events]
    best = min(populations, key=lambda each: each.state.costs.min()).state
    assert run.train.error(run.best) == pytest.approx(best.errors[best.costs.argmin()])
    least = min(each.state.errors.min() for each in populations)
    assert run.front["train_r2"].max() == pytest.approx(1 - least)


@each_method
def test_history_takes_little_memory(name, monkeypatch):
    monkeypatch.setattr(snapshots, "BUDGET_BYTES", 600_000)
    tiny = {"lr": {}, "cgp": {"rounds": 2}}.get(name, {"population_size": 4})
    library = {"library_size": 100} if SEARCHES[name]["method"] == "gesr" else {}
    # GESR's default preset would take ten seconds over 2,000 generations.
    run = stepped(new_run(name, **tiny, **library), 250 if name == "gesr" else 1850)
    tracemalloc.start()
    for _ in range(150):
        event = run.step()
        assert np.isfinite(event.front[-1].train_error)
    growth = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert run._past.snapshots.bytes <= 600_000 and growth < 150 * 6000
    assert run.population(101).generation == 101


@pytest.mark.parametrize("kind", [LinearGP, CartesianGP])
def test_a_value_reused_thirty_times_stays_short(kind):
    name = "lgp" if kind is LinearGP else "cgp"
    run = stepped(new_run(name, max_size=200), 1)
    population = run.population(0)
    genes, add = population.state.arrays["genes"].copy(), 2
    if kind is LinearGP:  # thirty times r0 = r0 + r0
        genes[:30] = add, 0, 0, 0, 0, 0.0
        own = {"genes": genes, "starts": np.array([0, 30])}
    else:  # each node adds the one before it to itself
        genes[0, :30] = [(add, 0, 0, i + 1, i + 1, 0.0) for i in range(30)]
        genes["a"][0, -1], own = 31, {"genes": genes}
    population.state.arrays.update(own)
    formula = population.formula(0)
    assert formula.size > 30
    languages = "sympy", "latex", "numpy", "c", "spreadsheet"
    assert max(len(str(formula)), *(len(formula.export(each)) for each in languages)) < 3000
    exec(formula.export("numpy"), module := {})
    assert module["predict"](NOISY.X) == pytest.approx(formula.predict(NOISY.X))


@each_method
def test_two_runs_are_independent_and_leave_no_thread(name):
    alone, threads = trace(stepped(new_run(name), 4)), threading.active_count()
    first, second = new_run(name, n_jobs=2), new_run(name, n_jobs=2, random_state=1)
    for _ in range(4):
        first.step(), second.step()
    assert trace(first) == alone != trace(second) and threading.active_count() == threads


@each_evolving
def test_the_time_limit_stops_the_search_with_a_result(name, monkeypatch):
    monkeypatch.setattr(stepping, "_search_clock", itertools.count(step=0.3).__next__)
    x = np.linspace(1, 3, 200_000)
    data = gl.Dataset(x, x + np.random.default_rng(0).normal(0, 0.05, len(x)))
    run = finished(name, data, generations=None, max_time=1)
    assert (run.generation, run.stop_reason) == (3, "Used its 1 seconds.")
    assert run.events[-1].test_r2 > 0.98 and len(run._search.training) < 10_000


@each_method
def test_a_hundred_nested_functions_print_and_save(name):
    text = "sin(cos(" * 49 + "p" + "))" * 49
    run = finished(name, generations=1, guesses=[f"a*{text}"])
    run.save(file := io.BytesIO())
    formula = gl.Run.load(file).guesses["formula"][0]
    assert formula.size == 101 and str(formula).count("sin(") == formula.latex().count("sin") == 49


@each_method
def test_held_out_targets_do_not_leak(name):
    run = finished(name, guesses=["a*p/(b+q)"])
    y = NOISY.y.copy()
    y[run.test_rows] = 1e9 * np.arange(len(run.test_rows))
    other = finished(name, gl.Dataset(FRAME, y), guesses=["a*p/(b+q)"])
    assert other.best == run.best and other.front["formula"].equals(run.front["formula"])
    assert other.guesses["constants"].equals(run.guesses["constants"])


@each_method
def test_my_own_formula_is_fitted_and_scored(name):
    x = np.linspace(0.1, 10, 60)
    with warnings.catch_warnings(action="error"):
        run = finished(name, gl.Dataset({"x": x}, 3 * x / (0.7 + x)), guesses=["a*x/(b+x)"])
    guess = run.guesses.iloc[0]
    assert guess["constants"] == pytest.approx({"a": 3, "b": 0.7})
    assert (guess["size"], guess["test_r2"]) == (7, pytest.approx(1))
    assert name == "lr" or run.events[0].test_r2 == pytest.approx(1)

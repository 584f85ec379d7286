import io

import numpy as np
import pytest

import gesr_lab as gl

SMALL = {
    "gesr": {"population_size": 30},
    "tgp": {"population_size": 30},
    "lgp": {"population_size": 30},
    "cgp": {"rounds": 10},
}
X = np.random.default_rng(0).uniform(0.2, 1.2, (60, 2))
x, z = X.T
LAWS = {
    "a*x/(b+x)": 3 * x / (0.7 + x),
    "-tan(a*x) + z^b": -np.tan(0.9 * x) + z**1.7,
    "a*x^z*exp(-z)": 2 * x**z * np.exp(-z),
    "(x+z)*(x-a) - sinh(z)/(x*z+b)": (x + z) * (x - 2) - np.sinh(z) / (x * z + 3),
    "z": z,
}


def table(y, X=X):
    return gl.Dataset(X, y, feature_names=["x", "z"])


def seeded_errors(run):
    population = run.population(run.step().generation)
    return [e for e, o in zip(population.errors, population.origins, strict=True) if "guess" in o]


@pytest.mark.parametrize("text", LAWS)
@pytest.mark.parametrize("method", SMALL)
def test_a_guess_seeds_the_first_generation(method, text):
    run = gl.Run(table(LAWS[text]), method, guesses=[text], **SMALL[method])
    assert min(seeded_errors(run)) < 1e-18
    assert run.best.predict(X) == pytest.approx(LAWS[text])
    run.step()
    run.save(file := io.BytesIO())
    assert gl.Run.load(file).guesses.equals(run.guesses)


@pytest.mark.parametrize("method", SMALL)
def test_a_seed_is_rescaled_with_the_rows(method):
    data = table(6.6e-34 * LAWS["a*x/(b+x)"], X * [1e-9, 1e12])
    run = gl.Run(data, method, guesses="a*x/(b+x)", **SMALL[method])
    assert run.guesses["constants"][0] == pytest.approx(
        {"a": 1.98e-33, "b": 7e-10}, abs=0, rel=1e-6
    )
    assert min(seeded_errors(run)) < 1e-18


@pytest.mark.parametrize(
    ("method", "text", "settings"),
    [
        ("tgp", "a*atan(x)", {}),
        ("tgp", "a*x/(b+x)", {"max_size": 5}),
        ("lgp", "(x+z)*(x-a)", {"registers": 1}),
        ("cgp", "a*x/(b+x)", {"grid_columns": 4}),
        ("lr", "a*x/(b+x)", {}),
    ],
)
def test_a_guess_that_the_encoding_cannot_hold_is_still_scored(method, text, settings):
    run = gl.Run(table(LAWS["a*x/(b+x)"]), method, guesses=[text], **settings)
    assert seeded_errors(run) == [] and np.isfinite(run.guesses["test_r2"][0])


def test_a_guess_added_later_leaves_the_search_alone():
    plain, told = (gl.Run(table(LAWS["a*x/(b+x)"]), "tgp", patience=1, generations=8) for _ in "ab")
    told.step()
    assert told.add_guess("a*x/(b+x)").predict(X) == pytest.approx(LAWS["a*x/(b+x)"])
    assert [event.best for event in plain][1:] == [event.best for event in told]
    assert plain.guesses.empty and told.guesses["test_r2"][0] == pytest.approx(1)


def test_constants_are_fitted_on_weighted_training_rows_only():
    weights, y = np.linspace(0, 3, 60), x + z**2
    rows = gl.Run(table(y), "lr").train_rows
    y[np.setdiff1d(np.arange(60), rows)] = 1e9
    run = gl.Run(table(y), "lr", sample_weight=weights, guesses=["a*x + b"])
    a, b = np.polyfit(x[rows], y[rows], 1, w=np.sqrt(weights[rows]))
    assert run.guesses["constants"][0] == pytest.approx({"a": a, "b": b})


def test_a_bad_guess_is_named():
    with pytest.raises(ValueError, match=r"guess 'log\(-x\)'.*undefined"):
        gl.Run(table(z), "lr", guesses=["log(-x)"])

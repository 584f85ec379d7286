import numpy as np
import pandas as pd
import pytest

from gesr_lab.expr.guess import fit_guess

LAWS = [
    ("a*x/(b+x)", (0, 4e-8), {"a": 6.6e23, "b": 3e-9}, lambda x, a, b: a * x / (b + x)),
    ("a*x/(b+x)", (1e5, 1e9), {"a": 2e-30, "b": 4e7}, lambda x, a, b: a * x / (b + x)),
    ("a*exp(-b*x)", (0, 3e12), {"a": 5e-20, "b": 2e-12}, lambda x, a, b: a * np.exp(-b * x)),
    ("a*exp(-b*x)", (0, 100), {"a": 1.0, "b": -1.0}, lambda x, a, b: a * np.exp(-b * x)),
    ("a*x^b", (1e-9, 1e-7), {"a": 3e5, "b": -2.5}, lambda x, a, b: a * x**b),
    ("a*log(x-b)", (1000, 1010), {"a": 3.0, "b": 999.5}, lambda x, a, b: a * np.log(x - b)),
    (
        "a+b*x+c*x^2",
        (0, 1e6),
        {"a": 2, "b": 3e-6, "c": -1e-12},
        lambda x, a, b, c: a + b * x + c * x**2,
    ),
    (
        "a*exp(-(x-m)^2/s^2)",
        (5000, 5010),
        {"a": 7e9, "m": 5003, "s": 0.8},
        lambda x, a, m, s: a * np.exp(-((x - m) ** 2) / s**2),
    ),
    (
        "a/(1+exp(-k*(x-m)))",
        (1950, 2020),
        {"a": 8e9, "k": 0.1, "m": 1990},
        lambda x, a, k, m: a / (1 + np.exp(-k * (x - m))),
    ),
]


@pytest.mark.parametrize(("text", "span", "truth", "law"), LAWS)
def test_recovers_constants_at_awkward_scales(text, span, truth, law):
    x = np.random.default_rng(1).uniform(*span, 200)
    y = law(x, **truth)
    formula, values = fit_guess(text, ["x"], x[:, None], y)
    assert values == pytest.approx(truth, rel=1e-5, abs=0)
    np.testing.assert_allclose(formula.predict(x), y, atol=1e-7 * np.abs(y).max())


@pytest.mark.parametrize(("end", "cycles"), [(1e-6, 0.7), (1e-6, 6), (3e9, 25)])
def test_finds_the_frequency_of_a_noisy_wave_and_not_an_alias(end, cycles):
    x = np.linspace(0, end, 300)
    frequency = 2 * np.pi * cycles / end
    wave = 4e-7 * np.sin(frequency * x + 0.9)
    y = wave + np.random.default_rng(0).normal(0, 2e-8, 300)
    formula, values = fit_guess("a*sin(b*x+c)", ["x"], x[:, None], y)
    assert abs(values["b"]) == pytest.approx(frequency, rel=0.02)
    assert abs(values["c"]) <= np.pi
    np.testing.assert_allclose(formula.predict(x), wave, atol=1.5e-8)


def test_reads_a_frame_by_name_and_repeats_exactly():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"wind speed": rng.uniform(1, 9, 50), "unused": np.nan})
    y = 2 * X["wind speed"] ** 1.5 + rng.normal(0, 0.01, 50)
    first = fit_guess("k*`wind speed`^n", ["unused", "wind speed"], X, y)
    assert first[1] == pytest.approx({"k": 2, "n": 1.5}, rel=0.01)
    assert first == fit_guess("k*`wind speed`^n", ["unused", "wind speed"], X, y.to_frame())


def test_guesses_with_no_unknown_no_variable_or_a_flat_target():
    x = np.arange(1.0, 5.0)
    formula, values = fit_guess("2*x", ["x"], x, x)
    assert (str(formula), values) == ("2*x", {})
    assert fit_guess("a", ["x"], x, x)[1] == pytest.approx({"a": 2.5})
    formula, _ = fit_guess("a*exp(b*x)", ["x"], x, np.zeros(4))
    np.testing.assert_array_equal(formula.predict(x), 0)


@pytest.mark.parametrize(
    ("text", "x", "y", "message"),
    [
        ("a*log(x)", [-1, 1, 2], [1, 2, 3], "undefined on 1 of 3 rows"),
        ("sqrt(-1-(a*x)^2)", [1, 2, 3], [1, 2, 3], "undefined on 3 of 3 rows"),
        ("a*x", [1, np.nan, 2], [1, 2, 3], "Column 'x' has missing"),
        ("a*x", [1, 2, 3], [1, np.inf, 3], "y has missing"),
        ("a*x", [1, 2, 3], [1, 2], "X has 3 rows"),
        ("a*x+b", [1], [1], "too few"),
        ("+".join(f"a{i}" for i in range(31)), [1], [1], "the limit is 30"),
    ],
)
def test_says_why_a_guess_cannot_be_fitted(text, x, y, message):
    with pytest.raises(ValueError, match=message):
        fit_guess(text, ["x"], x, y)

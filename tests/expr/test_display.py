import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

import numpy as np
import pytest
import sympy

from gesr_lab.expr import operators as op
from gesr_lab.expr import simplify
from gesr_lab.expr.display import raw_latex, raw_text, simplified, simplified_latex
from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.names import latex_names
from gesr_lab.expr.parser import parse_formula

X = np.random.default_rng(0).uniform(0.5, 2, (40, 2))


def read(text):
    return parse_formula(text, ["x", "y"])


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("1.0*x + 0", "x"),
        ("1.00004*x", "1.00004*x"),
        ("0.99999*x^2.0000001", "0.99999*x**2.0000001"),
        ("0.50001*x + 1234.56", "0.5000*x + 1234.6"),
        ("1.23456789*x - 6.62607015e-34", "1.235*x - 6.626e-34"),
        ("299792458*x + 3e8*y", "299792458*x + 3e8*y"),
        ("0.75*x + -2*y", "3*x/4 - 2*y"),
        ("6.283185307179586*x^1.5", "2*pi*x**(3/2)"),
        ("0.07957747154594767*x/y^2", "x/(4*pi*y**2)"),
        ("3.14159*x", "3.142*x"),
        ("x*y*x + x + x", "x**2*y + 2*x"),
        ("x/x + sqrt(y)^2", "x/x + sqrt(y)**2"),
    ],
)
def test_str(typed, shown):
    assert str(read(typed)) == shown


@pytest.mark.parametrize(
    "text",
    [
        "x**3 + x*y - 1",
        "2*pi*x/(3*y**2)",
        "sin(x**2)*cos(x) - 1",
        "x/sqrt(y)",
        "exp(-x/2)",
        "x**(3/2) - Abs(y)",
    ],
)
def test_ordinary_formulas_equal_what_sympy_would_build(text):
    assert read(text.lower()).sympy() == sympy.sympify(text)


def test_only_the_display_rounds():
    formula = read("1.23456789e-9*x/(y + 1)^2 - sin(x)^2")
    assert (
        formula.latex()
        == r"\frac{1.23456789 \times 10^{-9} \, x}{\left(y + 1\right)^{2}} - \sin^{2}\left(x\right)"
    )
    assert formula.export("latex") == formula.latex()
    assert r"{1.2 \times" in formula.latex(digits=2)
    assert r"{1.235 \times" in formula._repr_latex_()
    with pytest.raises(ValueError, match="digits"):
        formula.latex(digits=0)


def test_the_raw_form_keeps_every_step():
    formula = read("1*(x*x) + 0 - 2*3")
    assert raw_text(formula) == "1*(x*x) + 0 - 2*3"
    assert raw_latex(formula) == r"1 \, x \, x + 0 - 2 \cdot 3"


def test_latex_names():
    expected = {
        "x1": "x_{1}",
        "lambda": r"\lambda",
        "θ2": r"\theta_{2}",
        "pi": r"\text{pi}",
        "wind speed": r"\text{wind speed}",
        "wind_speed": r"{\text{wind}{\_}\text{speed}}",
        "cost $": r"{\text{cost }{\$}}",
        r"\alpha{": r"{{\backslash}\text{alpha}{\{}}",
        "y2": r"\text{y2}",
        "y_2": r"{\text{y}{\_}\text{2}}",
    }
    assert latex_names(list(expected)) == tuple(expected.values())


def test_names_in_latex_are_not_html():
    names = ["a<b>", "</div>", "&amp;", "<!-- c"]
    latex = raw_latex(parse_formula("+".join(f"`{name}`" for name in names), names))
    parser, text = HTMLParser(), []
    parser.handle_data = text.append
    parser.feed(latex)
    parser.close()
    assert "".join(text) == latex


def test_intermediates_avoid_the_names_of_columns():
    steps = [Step(op.VARIABLE)] + [Step(op.RAISE, (index, index)) for index in range(7)]
    assert str(Formula(steps, ["t_1"])).startswith("u6**u6 where u1 = t_1**t_1; u2 = u1**u1;")


@pytest.mark.parametrize(
    ("typed", "shorter"),
    [
        ("(x + 1)^2 - x^2 - 1", "2*x"),
        ("sin(x)^2 + cos(x)^2 + y", "y + 1"),
        ("(x*y + x)/x", "y + 1"),
    ],
)
def test_simplifies_on_a_background_thread(typed, shorter):
    with ThreadPoolExecutor(1) as pool:
        latex = pool.submit(simplified_latex, read(typed), X, seconds=30).result()
    assert latex == raw_latex(read(shorter))


def test_a_form_that_differs_on_the_rows_is_refused():
    formula = read("exp(log(x))")
    assert raw_text(simplified(formula, X, seconds=30)) == "x"
    assert raw_text(simplified(formula, X - 1, seconds=30)) == "exp(log(x))"


def test_sympy_is_stopped_and_nothing_is_left_behind(monkeypatch):
    def endless(expression):
        while True:
            sympy.expand(expression)

    monkeypatch.setattr(simplify, "_REWRITES", (endless,))
    formula, before = read("sin(x + y)"), (threading.enumerate(), sys.gettrace())
    assert simplified_latex(formula, X, seconds=0.05) == raw_latex(formula)
    assert (threading.enumerate(), sys.gettrace()) == before


@pytest.mark.parametrize(
    "text",
    [
        "sin(cos(" * 50 + "x" + "))" * 50,
        "sin(y + cos(x*" * 7 + "x" + "))" * 7,
        "((x + y + sin(x) + cos(y) + 1)^16/1e12 + 1)^16",
        "x + tanh(sin(exp(exp(exp(3.1*(sin(x)^2 + cos(x)^2) - 2)))))",
        "1/(x + exp(exp(exp(exp(x/x + 4.5)))))",
    ],
    ids=["deep", "nested", "expansion", "hidden constant", "huge constant"],
)
def test_hard_cases_end_with_an_equal_formula(text):
    formula = read(text)
    shorter = simplified(formula, X, seconds=0.1)
    np.testing.assert_allclose(shorter.predict(X), formula.predict(X), rtol=1e-8)
    assert len(raw_latex(shorter)) <= len(raw_latex(formula))

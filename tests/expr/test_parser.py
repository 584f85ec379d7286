import math

import numpy as np
import pytest

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Step
from gesr_lab.expr.parser import MAX_DEPTH, MAX_LENGTH, free_names, parse_formula, parse_guess

x, y = 0.7, 1.9


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x - y - 2", x - y - 2),
        ("x / y / 2 * 3", x / y / 2 * 3),
        ("-x^2", -(x**2)),
        ("-2^2", -4),
        ("(-2)^2", 4),
        ("2^-x", 2**-x),
        ("y^x^2", y ** (x**2)),
        ("y**(1/3) * -x", y ** (1 / 3) * -x),
        ("--x + +y", x + y),
        ("1e-3*x + .5 + 2. + 1E+2", 1e-3 * x + 102.5),
        ("2×π·x − y÷4\n", 2 * math.pi * x - y / 4),
        ("ln(x) + log(y) + sqrt(abs(-y))", math.log(x * y) + math.sqrt(y)),
        ("sin(x) + 2*cos(x) + 3*tan(x)", math.sin(x) + 2 * math.cos(x) + 3 * math.tan(x)),
        ("asin(x) + 2*acos(x) + 3*atan(x)", math.asin(x) + 2 * math.acos(x) + 3 * math.atan(x)),
        ("sinh(x) + 2*cosh(y) + 3*tanh(x)", math.sinh(x) + 2 * math.cosh(y) + 3 * math.tanh(x)),
    ],
)
def test_values_and_precedence(text, expected):
    assert parse_formula(text, ["x", "y"]).predict([[x, y]]) == pytest.approx([expected], rel=1e-14)


def test_a_constant_exponent_is_part_of_the_power():
    assert parse_formula("x^(-3/2)", ["x"]).steps == (Step(op.VARIABLE), Step(op.POWER, (0,), -1.5))


def test_columns_win_over_constants_and_functions():
    names = ["pi", "I", "E", "lambda", "gamma", "sin", "T (°C)", "a`b"]
    formula = parse_formula("pi + I + E + lambda + gamma + sin(sin) + `T (°C)` * `a``b`", names)
    assert formula.predict([np.arange(1.0, 9.0)]) == pytest.approx([15 + math.sin(6) + 56])


def test_free_names_come_in_order_of_appearance():
    assert free_names("b*sin(pi*a) + b/`wind speed` + E") == ["b", "a", "wind speed", "E"]


def test_a_guess_has_one_step_for_each_unknown():
    formula, unknowns = parse_guess("-a*x^b + x^(2*a) + a", ["x"])
    assert list(unknowns) == ["a", "b"]
    steps = list(formula.steps)
    assert all(steps[index] == Step(op.CONSTANT, (), 1.0) for index in unknowns.values())
    steps[unknowns["a"]], steps[unknowns["b"]] = Step(op.CONSTANT, (), 2), Step(op.CONSTANT, (), 3)
    assert type(formula)(steps, ["x"]).predict([3.0]) == [-2 * 27 + 81 + 2]
    with pytest.raises(ValueError, match="'wind sped' is not a column"):
        parse_guess("a*`wind sped`", ["wind speed"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("  ", "empty"),
        ("x +", "character 4.*found the end"),
        ("2x", "character 2.*missing before 'x'"),
        ("(x + 1", "character 1.*never closed"),
        ("x + 1)", "character 6.*closes nothing"),
        ("`x", "backtick is never closed"),
        ("sped", "'sped' is not a column; the closest is 'speed'"),
        ("x(1)", "'x' is not a function"),
        ("sin x", "in brackets"),
        ("1,5*x", "decimals take a point"),
        ("y = x", "right-hand side"),
        ("x²", r"x\^2"),
        ("1e999", "too large"),
        ("x^(9^9^9^9)", "not a finite number"),
        ("x.real", "unexpected '.'"),
        ("x[0]", r"unexpected '\['"),
        ("print(x)", "'print' is not a function"),
        pytest.param("(" * 5000 + "x" + ")" * 5000, "100 levels", id="brackets"),
        pytest.param("-" * 5000 + "x", "100 levels", id="signs"),
        pytest.param("x^" * 5000 + "x", "100 levels", id="powers"),
        pytest.param("x+" * MAX_LENGTH + "x", "the limit is 20,000", id="length"),
    ],
)
def test_errors_name_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_formula(text, ["x", "speed"])


def test_formulas_at_the_limits_are_read():
    assert parse_formula("abs(" * MAX_DEPTH + "x" + ")" * MAX_DEPTH, ["x"]).predict([-2]) == [2]
    assert parse_formula("+".join("x" * (MAX_LENGTH // 2)), ["x"]).predict([1]) == [MAX_LENGTH // 2]

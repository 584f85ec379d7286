"""Every operator: its table row, value, derivative, inverse and interval."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

# Saved runs hold these numbers, so the list only ever grows at its end.
CONSTANT, VARIABLE, ADD, SUB, MUL, DIV, SAFE_DIV = range(7)
SIN, COS, EXP, LOG, SQRT, SQUARE, POWER, TANH, ABS = range(7, 16)
NEG, RAISE, TAN, ASIN, ACOS, ATAN, IF_LESS = range(16, 23)


class Operator(NamedTuple):
    """A row of the table. Templates take the operands as {0}, {1}, ... and an exponent as {p}."""

    name: str
    arity: int
    label: str
    numpy: Callable[..., Any]
    python: str
    c: str
    spreadsheet: str


def _safe_divide(a: Any, b: Any) -> Any:
    return np.where(b == 0, a, a / np.where(b == 0, 1.0, b))


def _if_less(a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return np.where(a < b, then, otherwise)


def _infix(name: str, label: str, function: Callable[..., Any], sign: str) -> Operator:
    text = f"({{0}} {sign} {{1}})"
    return Operator(name, 2, label, function, text, text, text)


def _call(name: str, function: Any, c: str = "", spreadsheet: str = "") -> Operator:
    names = f"np.{function.__name__}", c or name, spreadsheet or name.upper()
    return Operator(name, 1, name, function, *(f"{each}({{0}})" for each in names))


OPERATORS: dict[int, Operator] = {
    ADD: _infix("add", "+", np.add, "+"),
    SUB: _infix("sub", "−", np.subtract, "-"),
    MUL: _infix("mul", "×", np.multiply, "*"),
    DIV: _infix("div", "÷", np.divide, "/"),
    SAFE_DIV: Operator(
        "safe_div",
        2,
        "÷",
        _safe_divide,
        "({0} / np.where({1} == 0, 1.0, {1}))",
        "({1} == 0 ? {0} : {0} / {1})",
        "IF({1} = 0, {0}, {0} / {1})",
    ),
    SIN: _call("sin", np.sin),
    COS: _call("cos", np.cos),
    EXP: _call("exp", np.exp),
    LOG: _call("log", np.log, spreadsheet="LN"),
    SQRT: _call("sqrt", np.sqrt),
    SQUARE: Operator("square", 1, "^2", np.square, "np.square({0})", "pow({0}, 2)", "({0}^2)"),
    # The exponent is the node's own value, and is passed to numpy as a second argument.
    POWER: Operator("power", 1, "^", np.power, "np.power({0}, {p})", "pow({0}, {p})", "({0}^{p})"),
    TANH: _call("tanh", np.tanh),
    ABS: _call("abs", np.abs, c="fabs"),
    # The rest appear in formulas only: no kernel evaluates them.
    NEG: Operator("neg", 1, "−", np.negative, "(-{0})", "(-{0})", "(-{0})"),
    RAISE: Operator("raise", 2, "^", np.power, "np.power({0}, {1})", "pow({0}, {1})", "({0}^{1})"),
    TAN: _call("tan", np.tan),
    ASIN: _call("asin", np.arcsin),
    ACOS: _call("acos", np.arccos),
    ATAN: _call("atan", np.arctan),
    IF_LESS: Operator(
        "if_less",
        4,
        "if <",
        _if_less,
        "np.where({0} < {1}, {2}, {3})",
        "({0} < {1} ? {2} : {3})",
        "IF({0} < {1}, {2}, {3})",
    ),
}

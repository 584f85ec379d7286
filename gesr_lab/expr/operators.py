"""Every operator: its table row, value, derivative, inverse and interval."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gesr_lab.kernels.arrays import Vector
from gesr_lab.kernels.elementary import (
    vector_cos,
    vector_exp,
    vector_log,
    vector_power,
    vector_sin,
    vector_tanh,
)
from gesr_lab.kernels.jit import inline, kernel
from gesr_lab.kernels.linear import fill, multiply, scale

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

OPCODES = {operator.name: code for code, operator in OPERATORS.items()}


@inline
def arity(op: int) -> int:
    """Count the operands of an opcode that kernels evaluate."""
    return 0 if op <= VARIABLE else 2 if op <= SAFE_DIV else 1


@kernel(exact=True)
def _power(a: Vector, p: float, out: Vector) -> None:
    n = len(out)
    if 2.0 * p == math.floor(2.0 * p) and abs(p) <= 16.0:
        if p == math.floor(p):
            fill(out, 1.0)
        else:
            for i in range(n):
                out[i] = math.sqrt(a[i])
        for _ in range(int(abs(p))):
            for i in range(n):
                out[i] *= a[i]
        if p < 0.0:
            for i in range(n):
                out[i] = 1.0 / out[i]
    elif p == math.floor(p):
        for i in range(n):
            out[i] = math.pow(a[i], p)
    else:
        vector_power(a, p, out)


@kernel(exact=True)
def apply(op: int, a: Vector, b: Vector, p: float, out: Vector) -> None:
    """Set out = op(a, b), where p is a power's exponent. `out` must be neither operand."""
    n = len(out)
    if op == ADD:
        for i in range(n):
            out[i] = a[i] + b[i]
    elif op == SUB:
        for i in range(n):
            out[i] = a[i] - b[i]
    elif op == MUL:
        for i in range(n):
            out[i] = a[i] * b[i]
    elif op == DIV:
        for i in range(n):
            out[i] = a[i] / b[i]
    elif op == SAFE_DIV:
        for i in range(n):
            out[i] = a[i] / (1.0 if b[i] == 0.0 else b[i])
    elif op == SIN:
        vector_sin(a, out)
    elif op == COS:
        vector_cos(a, out)
    elif op == EXP:
        vector_exp(a, out)
    elif op == LOG:
        vector_log(a, out)
    elif op == SQRT:
        _power(a, 0.5, out)
    elif op == SQUARE:
        multiply(a, a, out)
    elif op == POWER:
        _power(a, p, out)
    elif op == TANH:
        vector_tanh(a, out)
    else:
        for i in range(n):
            out[i] = abs(a[i])


@kernel()
def chain(
    op: int, side: int, a: Vector, b: Vector, p: float, y: Vector, upstream: Vector, out: Vector
) -> None:
    """Set out = upstream · ∂y/∂a (side 0) or ∂y/∂b (side 1), where y = op(a, b)."""
    n = len(out)
    if op in (ADD, SUB):
        scale(-1.0 if op == SUB and side == 1 else 1.0, upstream, out)
    elif op == MUL:
        multiply(upstream, a if side == 1 else b, out)
    elif op in (DIV, SAFE_DIV):
        for i in range(n):
            guarded = (op == SAFE_DIV) & (b[i] == 0.0)
            slope = (-y[i] if side == 1 else 1.0) / b[i]
            out[i] = upstream[i] * (1.0 - side if guarded else slope)
    elif op in (SIN, COS):
        apply(SIN + COS - op, a, a, p, out)
        sign = 1.0 if op == SIN else -1.0
        for i in range(n):
            out[i] *= sign * upstream[i]
    elif op == EXP:
        multiply(upstream, y, out)
    elif op == LOG:
        apply(DIV, upstream, a, p, out)
    elif op == TANH:
        for i in range(n):
            out[i] = upstream[i] * (1.0 - y[i] * y[i])
    else:
        # The rest are powers of a or |a|. At a = 0 the slope is taken as 0, to stay finite.
        exponent = 0.5 if op == SQRT else 2.0 if op == SQUARE else 1.0 if op == ABS else p
        for i in range(n):
            slope = exponent * y[i] / a[i]
            out[i] = upstream[i] * (0.0 if a[i] == 0.0 else slope)


@inline
def _nearest_turn(angle: float, current: float) -> float:
    return angle + 2.0 * math.pi * np.rint((current - angle) * (0.5 / math.pi))


@kernel(exact=True)
def invert(op: int, side: int, a: Vector, b: Vector, p: float, y: Vector, out: Vector) -> None:
    """Set `out` to the value of a (side 0) or b (side 1) that makes op(a, b) = y.

    It is not finite where there is none. Of several, it is the nearest to the current value.
    """
    n = len(out)
    other = a if side == 1 else b
    if op in (ADD, MUL):
        apply(SUB if op == ADD else DIV, y, other, p, out)
    elif op in (SUB, DIV, SAFE_DIV):
        if side == 1:
            apply(SUB if op == SUB else DIV, a, y, p, out)
        else:
            apply(ADD if op == SUB else MUL, y, b, p, out)
        if op == SAFE_DIV and side == 0:
            for i in range(n):
                out[i] = y[i] if b[i] == 0.0 else out[i]
    elif op in (SIN, COS):
        shift = 0.0 if op == SIN else 0.5 * math.pi
        for i in range(n):
            angle = math.asin(y[i]) if abs(y[i]) <= 1.0 else np.nan
            rising = _nearest_turn(angle - shift, a[i])
            falling = _nearest_turn(math.pi - angle - shift, a[i])
            out[i] = rising if abs(rising - a[i]) <= abs(falling - a[i]) else falling
    elif op in (EXP, LOG):
        apply(EXP + LOG - op, y, y, p, out)
    elif op == TANH:
        for i in range(n):
            out[i] = math.atanh(y[i]) if abs(y[i]) < 1.0 else np.nan
    else:
        exponent = 0.5 if op == SQRT else 2.0 if op == SQUARE else 1.0 if op == ABS else p
        even = op == ABS or exponent % 2.0 == 0.0
        odd = not even and exponent % 2.0 == 1.0
        if exponent == 0.0:
            fill(out, np.nan)
            return
        _power(y, 1.0 / exponent, out)
        for i in range(n):
            if y[i] < 0.0:
                out[i] = -math.pow(-y[i], 1.0 / exponent) if odd else np.nan
            elif even and a[i] < 0.0:
                out[i] = -out[i]


@kernel(exact=True)
def interval(
    op: int, a_low: float, a_high: float, b_low: float, b_high: float, p: float
) -> tuple[float, float]:
    """Bound op(a, b) over two intervals. The bounds are NaN if it can be undefined there."""
    if op == ADD:
        return a_low + b_low, a_high + b_high
    if op == SUB:
        return a_low - b_high, a_high - b_low
    if op in (MUL, DIV, SAFE_DIV):
        if op != MUL:
            if b_low <= 0.0 <= b_high:
                return np.nan, np.nan
            b_low, b_high = 1.0 / b_high, 1.0 / b_low
        corners = a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high
        return min(corners), max(corners)
    if op in (SIN, COS):
        shift = 0.0 if op == SIN else 0.5 * math.pi
        first, last = math.sin(a_low + shift), math.sin(a_high + shift)
        start, stop = (a_low + shift) / (2.0 * math.pi), (a_high + shift) / (2.0 * math.pi)
        low = -1.0 if np.ceil(start - 0.75) <= stop - 0.75 else min(first, last)
        high = 1.0 if np.ceil(start - 0.25) <= stop - 0.25 else max(first, last)
        return low, high
    if op == EXP:
        return math.exp(a_low), math.exp(a_high)
    if op == LOG:
        return (math.log(a_low), math.log(a_high)) if a_low > 0.0 else (np.nan, np.nan)
    if op == TANH:
        return math.tanh(a_low), math.tanh(a_high)
    if op == ABS:
        first, last = abs(a_low), abs(a_high)
    else:
        exponent = 0.5 if op == SQRT else 2.0 if op == SQUARE else p
        has_pole = exponent < 0.0 and a_low <= 0.0 <= a_high
        if has_pole or (a_low < 0.0 and exponent != math.floor(exponent)):
            return np.nan, np.nan
        first, last = math.pow(a_low, exponent), math.pow(a_high, exponent)
    low = min(first, last)
    return (min(low, 0.0) if a_low < 0.0 < a_high else low), max(first, last)

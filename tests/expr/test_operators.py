"""Each operator's value, derivative, inverse and interval, against sympy and brute force."""

import numpy as np
import pytest
import sympy

from gesr_lab.expr import operators as ops

A, B = sympy.symbols("a b", real=True)
CASES = [
    (ops.ADD, 0, A + B),
    (ops.SUB, 0, A - B),
    (ops.MUL, 0, A * B),
    (ops.DIV, 0, A / B),
    (ops.SAFE_DIV, 0, A / B),
    (ops.SIN, 0, sympy.sin(A)),
    (ops.COS, 0, sympy.cos(A)),
    (ops.EXP, 0, sympy.exp(A)),
    (ops.LOG, 0, sympy.log(A)),
    (ops.SQRT, 0, sympy.sqrt(A)),
    (ops.SQUARE, 0, A**2),
    (ops.TANH, 0, sympy.tanh(A)),
    (ops.ABS, 0, sympy.Abs(A)),
    *((ops.POWER, p, A**p) for p in (3, -2, -1, 4, 19, 1.5, -0.5, 0.37)),
]
each_operator = pytest.mark.parametrize(("op", "p", "expression"), CASES, ids=lambda v: str(v))


def applied(op, a, b, p):
    out = np.empty_like(a)
    ops.apply(op, a, b, p, out)
    return out


def reference(expression, a, b):
    with np.errstate(all="ignore"):
        return sympy.lambdify([A, B], expression)(a, b) + 0 * a


@pytest.fixture
def points():
    return np.random.default_rng(0).uniform(-5, 5, (2, 200))


def test_every_operator_that_kernels_know_has_a_case():
    assert {op for op, _, _ in CASES} == set(range(ops.ADD, ops.ABS + 1))


@each_operator
def test_value(op, p, expression, points):
    expected = reference(expression, *points)
    np.testing.assert_allclose(applied(op, *points, p), expected, rtol=1e-14)
    row = ops.OPERATORS[op]
    with np.errstate(all="ignore"):
        from_table = row.numpy(*points[: row.arity], *([float(p)] if op == ops.POWER else []))
    np.testing.assert_allclose(from_table, expected, rtol=1e-14)


@each_operator
def test_derivative(op, p, expression, points):
    y, out = applied(op, *points, p), np.empty(200)
    defined = np.isfinite(y)
    for side in range(ops.OPERATORS[op].arity):
        ops.chain(op, side, *points, p, y, np.full(200, 2.0), out)
        exact = reference(expression.diff((A, B)[side]), *points)
        np.testing.assert_allclose(out[defined], 2 * exact[defined], rtol=1e-10)
        nudge = np.zeros_like(points)
        nudge[side] = 1e-6 * np.abs(points[side])
        rise = applied(op, *(points + nudge), p) - applied(op, *(points - nudge), p)
        np.testing.assert_allclose(
            out[defined], (rise / nudge[side])[defined], rtol=1e-4, atol=1e-6
        )


@each_operator
def test_inverse_returns_the_nearest_branch(op, p, expression, points):
    y, out = applied(op, *points, p), np.empty(200)
    defined = np.isfinite(y)
    for side in range(ops.OPERATORS[op].arity):
        ops.invert(op, side, *points, p, y, out)
        np.testing.assert_allclose(out[defined], points[side][defined], rtol=1e-9)


@pytest.mark.parametrize(
    ("op", "target"),
    [(ops.SIN, 1.5), (ops.EXP, -1), (ops.SQUARE, -1), (ops.SQRT, -1), (ops.TANH, 2)],
)
def test_an_unreachable_target_has_no_inverse(op, target):
    out = np.empty(1)
    ops.invert(op, 0, np.ones(1), np.ones(1), 0.0, np.full(1, float(target)), out)
    assert np.isnan(out[0])


@each_operator
def test_interval_is_tight_or_undefined(op, p, expression):
    rng = np.random.default_rng(1)
    for _ in range(60):
        (a_low, a_high), (b_low, b_high) = np.sort(rng.uniform(-5, 5, (2, 2)))
        a = np.append(np.linspace(a_low, a_high, 2001), np.clip(0, a_low, a_high))
        a, b = (grid.ravel() for grid in np.meshgrid(a, [b_low, np.clip(0, b_low, b_high), b_high]))
        values = applied(ops.DIV if op == ops.SAFE_DIV else op, a, b, p)
        bounds = ops.interval(op, a_low, a_high, b_low, b_high, p)
        if np.isfinite(values).all():
            np.testing.assert_allclose(bounds, [values.min(), values.max()], atol=1e-4, rtol=1e-9)
        else:
            assert np.isnan(bounds).all()


def test_protected_division_returns_the_numerator_at_zero():
    assert applied(ops.SAFE_DIV, np.array([3.0]), np.zeros(1), 0.0) == 3.0

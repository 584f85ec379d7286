"""Formulas as sympy expressions."""

from typing import Any

import sympy

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Formula, use_counts

_BUILDERS: dict[int, Any] = {
    op.ADD: lambda a, b: a + b,
    op.SUB: lambda a, b: a - b,
    op.MUL: lambda a, b: a * b,
    op.DIV: lambda a, b: a / b,
    op.SAFE_DIV: lambda a, b: sympy.Piecewise((a, sympy.Eq(b, 0)), (a / b, True)),
    op.SIN: sympy.sin,
    op.COS: sympy.cos,
    op.EXP: sympy.exp,
    op.LOG: sympy.log,
    op.SQRT: sympy.sqrt,
    op.SQUARE: lambda a: a**2,
    op.TANH: sympy.tanh,
    op.ABS: sympy.Abs,
    op.NEG: lambda a: -a,
    op.RAISE: sympy.Pow,
    op.TAN: sympy.tan,
    op.ASIN: sympy.asin,
    op.ACOS: sympy.acos,
    op.ATAN: sympy.atan,
    op.IF_LESS: lambda a, b, c, d: sympy.Piecewise((c, a < b), (d, True)),
}


def _number(value: float) -> sympy.Expr:
    whole = float(value).is_integer() and abs(value) < 1e15
    return sympy.Integer(int(value)) if whole else sympy.Float(value, 17)


def to_sympy(formula: Formula) -> sympy.Expr:
    values: list[Any] = []
    for step, uses in zip(formula.steps, use_counts(formula.steps), strict=True):
        if not uses:
            values.append(None)
        elif step.op == op.CONSTANT:
            values.append(_number(step.value))
        elif step.op == op.VARIABLE:
            values.append(sympy.Symbol(formula.feature_names[int(step.value)]))
        elif step.op == op.POWER:
            values.append(values[step.operands[0]] ** _number(step.value))
        else:
            values.append(_BUILDERS[step.op](*(values[index] for index in step.operands)))
    return values[-1]

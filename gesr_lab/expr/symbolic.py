"""Formulas as sympy expressions, built so that sympy rewrites nothing on the way.

Left to itself sympy turns sqrt(x)**2 into x, |exp(x)| into exp(re(x)) and exp(x + 800.5) into
an overflow, and it compares and folds nested expressions recursively.
"""

import math
import warnings
from collections.abc import Collection
from functools import cmp_to_key
from typing import Any

import numpy as np
import sympy
from sympy.functions.elementary.piecewise import ExprCondPair

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.names import spare_prefix
from gesr_lab.expr.numerals import MAX_EXACT_EXPONENT, exact_form
from gesr_lab.expr.sharing import named_steps, too_large_for_sympy
from gesr_lab.expr.tidy import tidy

FUNCTIONS: dict[int, Any] = {
    op.SIN: sympy.sin,
    op.COS: sympy.cos,
    op.TAN: sympy.tan,
    op.EXP: sympy.exp,
    op.LOG: sympy.log,
    op.TANH: sympy.tanh,
    op.ABS: sympy.Abs,
    op.ASIN: sympy.asin,
    op.ACOS: sympy.acos,
    op.ATAN: sympy.atan,
}


def _float(value: float) -> sympy.Expr:
    if not math.isfinite(value):
        return sympy.Float(value)
    # sympy prints, and so lambdifies, only 15 digits of an ordinary Float.
    short = sympy.Float(repr(value), 17)
    return short if float(short) == value == float(str(short)) else sympy.Float(value, 17)


def number(value: float) -> sympy.Expr:
    exact = exact_form(value)
    if exact is None:
        return _float(value)
    return sympy.Rational(exact.numerator, exact.denominator) * sympy.pi**exact.pi_power


def _node(kind: Any, *arguments: Any) -> Any:
    """kind(*arguments), past the constructor: even evaluate=False folds and compares subtrees."""
    node = sympy.Basic.__new__(kind, *arguments)
    if kind in (sympy.Add, sympy.Mul, sympy.Pow):
        node.is_commutative = True
    elif issubclass(kind, sympy.Function):
        node.nargs = kind.nargs
    hash(node)  # Cached from the leaves up, so that hashing the whole never recurses.
    return node


class _Builder:
    """With `canonical`, terms and factors take sympy's order, so that == works as expected."""

    def __init__(self, canonical: bool) -> None:
        self.canonical = canonical

    def _join(self, kind: Any, numbers: list[Any], rest: list[Any]) -> Any:
        if self.canonical:
            rest.sort(key=cmp_to_key(sympy.Basic.compare))
        parts = numbers + rest or [kind.identity]
        return parts[0] if len(parts) == 1 else _node(kind, *parts)

    def _parts(self, kind: Any, operands: tuple[Any, ...]) -> tuple[list[Any], list[Any]]:
        # A shared sum or product that was opened at every use would double each time.
        parts = [
            part
            for operand in operands
            for part in (operand.args if self.canonical and type(operand) is kind else [operand])
        ]
        return [p for p in parts if p.is_Number], [p for p in parts if not p.is_Number]

    def add(self, *terms: Any) -> Any:
        return self._join(sympy.Add, *self._parts(sympy.Add, terms))

    def multiply(self, *factors: Any) -> Any:
        numbers, rest = self._parts(sympy.Mul, factors)
        if sum(not each.is_Rational for each in numbers) > 1:
            return _node(sympy.Mul, *factors)  # Their product is outside the range of floats.
        coefficient = sympy.Mul(*numbers)
        return self._join(sympy.Mul, [] if coefficient is sympy.S.One else [coefficient], rest)

    def inverse(self, value: Any) -> Any:
        if value.is_Rational and value.p:
            return 1 / value
        if value.is_Pow and value.exp.is_Number:
            base, exponent = value.base, -value.exp
            return base if exponent is sympy.S.One else _node(sympy.Pow, base, exponent)
        if self.canonical and value.is_Mul and value.args[0] is not sympy.S.Zero:
            return self.multiply(*map(self.inverse, value.args))
        return _node(sympy.Pow, value, sympy.S.NegativeOne)

    def power(self, base: Any, exponent: Any) -> Any:
        if self.canonical and base.is_Piecewise:  # sympy cannot typeset a power of a Piecewise.
            (then, condition), (otherwise, _) = base.args
            return self.choice(
                condition, self.power(then, exponent), self.power(otherwise, exponent)
            )
        if self.canonical and base.is_number and exponent.is_number:
            with np.errstate(all="ignore"):
                return number(float(np.power(float(base), float(exponent))))
        return _node(sympy.Pow, base, exponent)

    def choice(self, condition: Any, then: Any, otherwise: Any) -> Any:
        cases = _node(ExprCondPair, then, condition), _node(ExprCondPair, otherwise, sympy.true)
        return _node(sympy.Piecewise, *cases)

    def apply(self, step: Step, operands: list[Any]) -> Any:
        a, b = operands[0], operands[-1]
        match step.op:
            case op.ADD:
                return self.add(a, b)
            case op.SUB:
                return self.add(a, self.multiply(sympy.S.NegativeOne, b))
            case op.NEG:
                return self.multiply(sympy.S.NegativeOne, a)
            case op.MUL:
                return self.multiply(a, b)
            case op.DIV:
                return self.multiply(a, self.inverse(b))
            case op.SAFE_DIV:
                quotient = self.multiply(a, self.inverse(b))
                return self.choice(_node(sympy.Eq, b, sympy.S.Zero), a, quotient)
            case op.IF_LESS:
                return self.choice(_node(sympy.StrictLessThan, *operands[:2]), *operands[2:])
            case op.SQRT:
                return _node(sympy.Pow, a, sympy.S.Half)
            case op.POWER:
                small = abs(step.value) <= MAX_EXACT_EXPONENT
                return self.power(a, number(step.value) if small else _float(step.value))
            case op.RAISE:
                return self.power(a, b)
        return _node(FUNCTIONS[step.op], a)


def _build(
    formula: Formula, named: Collection[int], canonical: bool
) -> tuple[list[tuple[sympy.Symbol, sympy.Expr]], sympy.Expr]:
    builder, prefix = _Builder(canonical), spare_prefix(formula.feature_names)
    definitions: list[tuple[sympy.Symbol, sympy.Expr]] = []
    values: list[Any] = []
    for index, step in enumerate(formula.steps):
        if step.op == op.CONSTANT:
            value = number(step.value)
        elif step.op == op.VARIABLE:
            value = sympy.Symbol(formula.feature_names[int(step.value)])
        else:
            value = builder.apply(step, [values[operand] for operand in step.operands])
        if index in named:
            definitions.append((sympy.Symbol(f"{prefix}{len(definitions) + 1}"), value))
            value = definitions[-1][0]
        values.append(value)
    return definitions, values[-1]


def to_sympy(formula: Formula) -> sympy.Expr:
    tidied = tidy(formula)
    too_large = too_large_for_sympy(tidied.steps)
    if too_large:
        warnings.warn(
            "This formula is too large or too deep as one expression: printing it or working on "
            "it in sympy may not finish. Use sympy_steps(), which names its parts.",
            stacklevel=3,
        )
    return _build(tidied, (), canonical=not too_large)[1]


def to_sympy_steps(formula: Formula) -> tuple[list[tuple[sympy.Symbol, sympy.Expr]], sympy.Expr]:
    tidied = tidy(formula)
    return _build(tidied, set(named_steps(tidied.steps)), canonical=True)

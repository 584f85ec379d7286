"""Asks sympy for shorter forms of a formula, and stops it when the time is up."""

import inspect
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial, reduce
from types import FrameType
from typing import Any

import sympy

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.sharing import named_steps
from gesr_lab.expr.symbolic import FUNCTIONS, number
from gesr_lab.expr.tidy import tidy

_MAX_STEPS = 300
# sympy's polynomials are dense, so exp(n*x) or x**n takes memory in proportion to n.
_MAX_INTEGER, _MAX_EXPONENT = 1000, 16
_MAX_BITS = 5000
_OPERATIONS: dict[int, Any] = {
    **FUNCTIONS,
    op.ADD: sympy.Add,
    op.SUB: lambda a, b: a - b,
    op.MUL: sympy.Mul,
    op.DIV: lambda a, b: a / b,
    op.NEG: lambda a: -a,
    op.SQRT: sympy.sqrt,
    op.RAISE: sympy.Pow,
}
_CODES = {function: code for code, function in FUNCTIONS.items()}
_REWRITES = (sympy.expand, sympy.factor_terms, sympy.together, sympy.factor, sympy.trigsimp)


class _Stop(BaseException):
    """Not an Exception, so that sympy's own handlers let it through."""


def _must_finish(frame: FrameType | None) -> bool:
    """Whether an import or a clean-up is under way."""
    while frame is not None and frame.f_code is not shorter_forms.__code__:
        if frame.f_code.co_name in ("<module>", "__exit__"):
            return True
        frame = frame.f_back
    return False


def _has_huge_argument(frame: FrameType) -> bool:
    """mpmath would meet sin(1e1000000) with one long integer operation, holding the GIL."""
    return frame.f_locals.get("prec", 0) > _MAX_BITS or any(
        type(value) is tuple and len(value) == 4 and value[2] + value[3] > _MAX_BITS
        for value in frame.f_locals.values()
    )


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Ends the block at sympy's first call after the deadline. It affects this thread only.

    A signal reaches only the main thread, and a second thread could not be stopped.
    """
    deadline = time.monotonic() + seconds

    def watch(frame: FrameType, event: str, argument: Any) -> Any:
        module = frame.f_globals.get("__name__") or ""
        late = time.monotonic() > deadline and module.startswith(("sympy.", "mpmath.libmp."))
        if late or (module == "mpmath.libmp.libelefun" and _has_huge_argument(frame)):
            # An exception is lost in a generator that is closing.
            in_generator = frame.f_code.co_flags & inspect.CO_GENERATOR
            if not in_generator and not _must_finish(frame):
                raise _Stop
        # Number theory has long loops without calls, so it is watched line by line.
        return watch if module.startswith("sympy.ntheory") else None

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        with suppress(_Stop):
            yield
    finally:
        sys.settrace(previous)


def _modest(value: sympy.Expr) -> sympy.Expr:
    """The value with large fractions as floats. Stops if a number is outside the float range."""
    if value.is_number and not math.isfinite(float(value)):
        raise _Stop
    floats = {}
    for atom in value.atoms(sympy.Number):
        if not math.isfinite(float(atom)):
            raise _Stop
        if atom.is_Rational and max(abs(atom.p), atom.q) > _MAX_INTEGER:
            floats[atom] = sympy.Float(float(atom), 17)
    return value.xreplace(floats)


def _evaluated(formula: Formula, leaves: dict[sympy.Symbol, int]) -> sympy.Expr:
    """The formula with sympy's automatic rewrites. `leaves` learns the step of each symbol."""
    values: list[Any] = []
    for index, step in enumerate(formula.steps):
        operands = [values[operand] for operand in step.operands]
        if step.op == op.CONSTANT:
            value = number(step.value)
        elif step.op == op.POWER and abs(step.value) <= _MAX_EXPONENT:
            value = operands[0] ** number(step.value)
        elif step.op in _OPERATIONS:
            value = _OPERATIONS[step.op](*operands)
        else:  # A variable, or a guard or high power, which is kept as it is.
            value = sympy.Symbol(f"s{index:03}", real=True)
            leaves[value] = index
        values.append(_modest(value))
    return values[-1]


def _read_back(expression: sympy.Expr, source: Formula, leaves: dict[sympy.Symbol, int]) -> Formula:
    steps = list(source.steps)

    def add(code: int, *operands: int, value: float = 0.0) -> int:
        steps.append(Step(code, operands, value))
        return len(steps) - 1

    def read(node: Any) -> int:
        if node in leaves:
            return leaves[node]
        if node.is_Number or node.is_NumberSymbol:
            return add(op.CONSTANT, value=float(node))
        if node.is_Add:
            return reduce(partial(add, op.ADD), map(read, node.as_ordered_terms()))
        if node.is_Mul:
            return reduce(partial(add, op.MUL), map(read, node.args))
        if node.is_Pow and node.exp == -sympy.S.Half:
            return add(op.POWER, add(op.SQRT, read(node.base)), value=-1.0)
        return add(op.RAISE if node.is_Pow else _CODES[node.func], *map(read, node.args))

    output = read(expression)
    return tidy(Formula(steps[: output + 1], source.feature_names))


def shorter_forms(formula: Formula, seconds: float) -> list[Formula]:
    """Other forms of a tidied formula, as many as there was time for. They are not checked."""
    forms: list[Formula] = []
    if len(formula.steps) > _MAX_STEPS or named_steps(formula.steps):
        return forms
    leaves: dict[sympy.Symbol, int] = {}
    # sympy fails in many ways on odd input, and may answer with functions that have no step.
    with _time_limit(seconds), suppress(Exception):
        expression = _evaluated(formula, leaves)
        forms.append(_read_back(expression, formula, leaves))
        exponents = [power.exp for power in expression.atoms(sympy.Pow) if power.exp.is_Number]
        if all(abs(exponent) <= _MAX_EXPONENT for exponent in exponents):
            for rewrite in _REWRITES:
                with suppress(Exception):
                    forms.append(_read_back(rewrite(expression), formula, leaves))
    return forms

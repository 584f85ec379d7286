"""Rewrites a formula as a person would write it, without changing where it is defined.

Constants are multiplied out, like terms merge and x*x becomes x**2. Unlike in sympy, x/x and
sqrt(x)**2 stay, and nothing is distributed over a sum. Values change by rounding only.
"""

import math
from collections.abc import Sequence

import numpy as np

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Formula, Step, apply_step, use_counts
from gesr_lab.expr.numerals import exact_form, short_divisor
from gesr_lab.expr.sharing import named_steps

# A product is its (step, whole exponent) pairs, and a sum maps products to their coefficients.
_Product = tuple[tuple[int, int], ...]
_Sum = dict[_Product, float]
_MAX_MERGED_EXPONENT = 64
_ARITHMETIC = (op.ADD, op.SUB, op.MUL, op.DIV)


def without_unused(steps: Sequence[Step]) -> list[Step]:
    """Only the steps that the output needs."""
    kept: list[Step] = []
    moved = {}
    for index, uses in enumerate(use_counts(steps)):
        if uses:
            moved[index] = len(kept)
            code, operands, value = steps[index]
            kept.append(Step(int(code), tuple(moved[each] for each in operands), float(value)))
    return kept


def _constant_result(step: Step, operands: Sequence[float]) -> float:
    with np.errstate(all="ignore"):
        return float(apply_step(step, [np.float64(value) for value in operands]))


def fold_constants(formula: Formula) -> Formula:
    """Works out every part that has no variable, to the same bits as `predict`."""
    steps = without_unused(formula.steps)
    for index, step in enumerate(steps):
        if step.operands and all(steps[each].op == op.CONSTANT for each in step.operands):
            value = _constant_result(step, [steps[each].value for each in step.operands])
            steps[index] = Step(op.CONSTANT, (), value)
    return Formula(without_unused(steps), formula.feature_names)


def _in_range(coefficient: float) -> bool:
    return 1e-290 < abs(coefficient) < 1e290


def _constant(total: _Sum) -> float | None:
    return total.get(()) if len(total) == 1 else None


class _Writer:
    """Collects the new steps, each distinct one once."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._known: dict[Step, int] = {}

    def add(self, code: int, *operands: int, value: float = 0.0) -> int:
        step = Step(code, operands, float(value))
        if step not in self._known:
            self._known[step] = len(self.steps)
            self.steps.append(step)
        return self._known[step]

    def whole(self, index: int) -> _Sum:
        """A step as a sum of one term, which nothing looks into."""
        return {((index, 1),): 1.0}

    def write(self, total: _Sum) -> int:
        result = None
        for product, coefficient in total.items():
            if result is None:
                result = self._write_term(product, coefficient)
            else:
                term = self._write_term(product, abs(coefficient))
                result = self.add(op.SUB if coefficient < 0 else op.ADD, result, term)
        assert result is not None
        return result

    def _write_term(self, product: _Product, coefficient: float) -> int:
        if not product:
            return self.add(op.CONSTANT, value=coefficient)
        exact = exact_form(coefficient)
        divisor = None if exact else short_divisor(coefficient)
        over_divisor = (math.copysign(1, divisor), abs(divisor), 0) if divisor else None
        number, denominator, pi_power = exact or over_divisor or (coefficient, 1, 0)
        above: list[int] = []
        below: list[int] = []
        if denominator != 1:
            below.append(self.add(op.CONSTANT, value=denominator))
        if pi_power:
            (above if pi_power > 0 else below).append(self.add(op.CONSTANT, value=math.pi))
        for base, power in product:
            factor = base if abs(power) == 1 else self.add(op.POWER, base, value=abs(power))
            (above if power > 0 else below).append(factor)
        if abs(number) != 1 or not above:
            above.insert(0, self.add(op.CONSTANT, value=abs(number)))
        result = self._write_product(above)
        if below:
            result = self.add(op.DIV, result, self._write_product(below))
        return self.add(op.NEG, result) if number < 0 else result

    def _write_product(self, factors: list[int]) -> int:
        result = factors[0]
        for factor in factors[1:]:
            result = self.add(op.MUL, result, factor)
        return result

    def _settled(self, total: _Sum) -> _Sum:
        """Drops zero terms, except those such as 0*log(x) that may be undefined."""
        if any(map(math.isnan, total.values())):
            return {(): math.nan}
        kept = {
            product: coefficient
            for product, coefficient in total.items()
            if coefficient != 0
            or any(power < 0 or self.steps[base].op != op.VARIABLE for base, power in product)
        }
        return kept or {(): 0.0}

    def plus(self, left: _Sum, right: _Sum, sign: float) -> _Sum:
        total = dict(left)
        for product, coefficient in right.items():
            total[product] = total.get(product, 0.0) + sign * coefficient
        return self._settled(total)

    def _term(self, total: _Sum) -> tuple[_Product, float]:
        return next(iter(total.items())) if len(total) == 1 else (((self.write(total), 1),), 1.0)

    def times(self, left: _Sum, right: _Sum, direction: int) -> _Sum:
        """left * right**direction, for a direction of 1 or -1."""
        if direction < 0 and _constant(right) == 0:
            return self.times(left, {(): math.copysign(math.inf, right[()])}, 1)
        if _constant(right) == 1:
            return left
        if _constant(left) == 1 and direction > 0:
            return right
        (first, a), (second, b) = self._term(left), self._term(right)
        code = op.MUL if direction > 0 else op.DIV
        coefficient = _constant_result(Step(code), [a, b])
        if not (_in_range(coefficient) or (coefficient == 0 and 0 in (a, b))):
            return self.whole(self.add(code, self.write(left), self.write(right)))
        # Powers above and below the line are kept apart, because x/x is undefined at 0.
        powers: dict[tuple[int, bool], int] = {}
        for base, power in (*first, *((base, direction * power) for base, power in second)):
            powers[base, power < 0] = powers.get((base, power < 0), 0) + power
        if any(abs(power) > _MAX_MERGED_EXPONENT for power in powers.values()):
            return self.whole(self.add(code, self.write(left), self.write(right)))
        product = tuple((base, power) for (base, _), power in sorted(powers.items()))
        return self._settled({product: coefficient})

    def power(self, base: _Sum, exponent: float) -> _Sum:
        if exponent in (0, 1):
            return base if exponent else {(): 1.0}
        if exponent == 0.5:
            return self.whole(self.add(op.SQRT, self.write(base)))
        if exponent.is_integer() and abs(exponent) <= _MAX_MERGED_EXPONENT:
            product, coefficient = self._term(base)
            merged = product[0][1] * int(exponent) if len(product) == 1 else math.inf
            if coefficient == 1 and abs(merged) <= _MAX_MERGED_EXPONENT:
                return {((product[0][0], int(merged)),): 1.0}
            return {((self.write(base), int(exponent)),): 1.0}
        return self.whole(self.add(op.POWER, self.write(base), value=exponent))

    def apply(self, step: Step, operands: list[_Sum]) -> _Sum:
        code = step.op
        constants = [_constant(operand) for operand in operands]
        known = [value for value in constants if value is not None]
        if len(known) == len(operands):
            return {(): _constant_result(step, known)}
        if code in _ARITHMETIC and any(map(math.isnan, known)):
            return {(): math.nan}
        if code in (op.DIV, op.SAFE_DIV) and constants[1] is None and not any(operands[1].values()):
            # The divisor is 0 wherever it is defined, so adding it keeps just its gaps.
            return self.plus(self.apply(step, [operands[0], {(): 0.0}]), operands[1], 1.0)
        if code == op.SAFE_DIV and constants[1] is not None:
            return self.apply(Step(op.DIV), operands) if constants[1] else operands[0]
        if code == op.IF_LESS:
            a, b = constants[:2]
            if a is not None and b is not None:
                return operands[2 if a < b else 3]
            if any(value is not None and math.isnan(value) for value in (a, b)):
                return operands[3]
        if code in (op.ADD, op.SUB):
            return self.plus(operands[0], operands[1], 1.0 if code == op.ADD else -1.0)
        if code == op.NEG:
            return self.plus({}, operands[0], -1.0)
        if code in (op.MUL, op.DIV):
            return self.times(operands[0], operands[1], 1 if code == op.MUL else -1)
        if code in (op.SQUARE, op.POWER):
            return self.power(operands[0], 2.0 if code == op.SQUARE else step.value)
        if code == op.RAISE and constants[0] == 1:
            return operands[0]
        if code == op.RAISE and constants[1] is not None:
            return self.power(operands[0], constants[1])
        return self.whole(self.add(code, *map(self.write, operands)))


def tidy(formula: Formula) -> Formula:
    steps = without_unused(formula.steps)
    writer = _Writer()
    # Factors are ordered by step, so this puts the variables first, in the columns' order.
    for column in sorted({step.value for step in steps if step.op == op.VARIABLE}):
        writer.add(op.VARIABLE, value=column)
    named = set(named_steps(steps))
    sums: list[_Sum] = []
    for index, step in enumerate(steps):
        total: _Sum
        if step.op == op.CONSTANT:
            total = {(): step.value}
        elif step.op == op.VARIABLE:
            total = writer.whole(writer.add(op.VARIABLE, value=step.value))
        else:
            total = writer.apply(step, [sums[operand] for operand in step.operands])
        if index in named and _constant(total) is None:
            total = writer.whole(writer.write(total))
        sums.append(total)
    output = writer.write(sums[-1])
    return Formula(without_unused(writer.steps[: output + 1]), formula.feature_names)

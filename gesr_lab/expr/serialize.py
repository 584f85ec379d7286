"""Steps as plain JSON data, for saved runs: a list of [op, [operands], value]."""

import math
from collections.abc import Sequence
from typing import Any

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Formula, Step

MAX_STEPS = 100_000
# JSON has no such numbers, so they are saved as text.
_NOT_FINITE = ("inf", "-inf", "nan")


def to_json(formula: Formula) -> list[list[Any]]:
    """The steps as lists and numbers, ready for json.dumps. The names are saved by the caller."""
    return [
        [int(code), [int(each) for each in operands], _json_number(float(value))]
        for code, operands, value in formula.steps
    ]


def _json_number(value: float) -> float | str:
    return value if math.isfinite(value) else str(value)


def _read_step(row: Any, index: int, feature_count: int) -> Step:
    if not isinstance(row, list) or len(row) != 3:
        raise ValueError("it is not a list of an operator, its operands and a value")
    code, operands, value = row
    if type(code) is not int or not (code in op.OPERATORS or code in (op.CONSTANT, op.VARIABLE)):
        raise ValueError("its operator is unknown; a newer version may have saved it")
    arity = op.OPERATORS[code].arity if code in op.OPERATORS else 0
    if not isinstance(operands, list) or len(operands) != arity:
        raise ValueError(f"it must have a list of {arity} operands")
    if not all(type(operand) is int and 0 <= operand < index for operand in operands):
        raise ValueError("its operands must be earlier steps")
    if type(value) not in (int, float) and value not in _NOT_FINITE:
        raise ValueError("its value is not a number")
    number = float(value)
    if code == op.VARIABLE and not (number.is_integer() and 0 <= number < feature_count):
        raise ValueError(f"it reads column {number:g}, but there are {feature_count} columns")
    return Step(code, tuple(operands), number)


def from_json(rows: Any, feature_names: Sequence[str]) -> Formula:
    """The formula that `to_json` saved. Anything else raises a ValueError that says why."""
    if not isinstance(rows, list) or not 0 < len(rows) <= MAX_STEPS:
        raise ValueError(f"A saved formula must be a list of 1 to {MAX_STEPS:,} steps.")
    if not all(isinstance(name, str) for name in feature_names):
        raise ValueError("The feature names of a saved formula must be text.")
    steps = []
    for index, row in enumerate(rows):
        try:
            steps.append(_read_step(row, index, len(feature_names)))
        except (ValueError, OverflowError) as error:
            raise ValueError(f"Step {index} of a saved formula is not valid: {error}.") from None
    return Formula(steps, feature_names)

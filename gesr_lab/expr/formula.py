"""The Formula that every method returns: a list of steps that can be run, printed and exported."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gesr_lab.expr.numerals import DISPLAY_DIGITS
from gesr_lab.expr.operators import CONSTANT, OPERATORS, POWER, VARIABLE

if TYPE_CHECKING:
    from sympy import Expr, Symbol


class Step(NamedTuple):
    """One operation on earlier steps, which `operands` index.

    `value` is the number of a CONSTANT, the column of a VARIABLE and the exponent of a POWER.
    """

    op: int
    operands: tuple[int, ...] = ()
    value: float = 0.0


def use_counts(steps: Sequence[Step]) -> list[int]:
    """How often each step is read on the way to the output; 0 if the output does not need it."""
    uses = [0] * len(steps)
    uses[-1] = 1
    for index in range(len(steps) - 1, -1, -1):
        if uses[index]:
            for operand in steps[index].operands:
                uses[operand] += 1
    return uses


def apply_step(step: Step, operands: Sequence[Any]) -> Any:
    """The value of an operator's step, given the values of its operands."""
    if step.op == POWER:
        return OPERATORS[POWER].numpy(operands[0], float(step.value))
    return OPERATORS[step.op].numpy(*operands)


def run_steps(steps: Sequence[Step], column: Callable[[int], Any]) -> Any:
    """The output of the steps. Each intermediate value is freed after its last use."""
    uses = use_counts(steps)
    values: list[Any] = [None] * len(steps)
    with np.errstate(all="ignore"):
        for index, step in enumerate(steps):
            if not uses[index]:
                continue
            if step.op == CONSTANT:
                values[index] = np.float64(step.value)
            elif step.op == VARIABLE:
                values[index] = column(int(step.value))
            else:
                values[index] = apply_step(step, [values[operand] for operand in step.operands])
                for operand in step.operands:
                    uses[operand] -= 1
                    if not uses[operand]:
                        values[operand] = None
    return values[-1]


def _as_floats(values: Any, name: str) -> np.ndarray:
    try:
        if hasattr(values, "to_numpy"):
            if values.dtype.kind in "cmM":
                raise TypeError(f"its type is {values.dtype}")
            return values.to_numpy(dtype=np.float64, na_value=np.nan)
        return values.astype(
            np.float64, casting="unsafe" if values.dtype == object else "same_kind", copy=False
        )
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name!r} does not hold real numbers: {error}") from None


def column_reader(X: Any, names: Sequence[str]) -> tuple[Callable[[int], np.ndarray], int]:
    """A function from a feature's index to its float64 column in X, and the number of rows."""
    if hasattr(X, "columns") and hasattr(X, "iloc"):
        labels = [str(label) for label in X.columns]

        def by_name(index: int) -> np.ndarray:
            name = names[index]
            if name not in labels:
                found = ", ".join(map(repr, labels[:20])) + (", …" if len(labels) > 20 else "")
                raise ValueError(f"The formula needs the column {name!r}, but X has only {found}.")
            if labels.count(name) > 1:
                raise ValueError(f"X has more than one column named {name!r}.")
            return _as_floats(X.iloc[:, labels.index(name)], name)

        return by_name, len(X)

    table = np.asarray(X)
    if table.ndim == 1 and len(names) == 1:
        table = table[:, None]
    if table.ndim != 2 or table.shape[1] != len(names):
        raise ValueError(
            f"X must have shape (rows, {len(names)}), a column for each feature, "
            f"but its shape is {table.shape}."
        )
    return (lambda index: _as_floats(table[:, index], names[index])), len(table)


@dataclass(frozen=True, init=False, repr=False)
class Formula:
    """A model that can be evaluated, printed and exported. It never changes."""

    steps: tuple[Step, ...]
    feature_names: tuple[str, ...]

    def __init__(self, steps: Iterable[Step], feature_names: Iterable[str]) -> None:
        object.__setattr__(self, "steps", tuple(steps))
        object.__setattr__(self, "feature_names", tuple(feature_names))
        if not self.steps:
            raise ValueError("A formula needs at least one step.")

    @property
    def size(self) -> int:
        """The number of operators, variables and constants. A reused value counts once."""
        return len(self.steps) - use_counts(self.steps).count(0)

    def predict(self, X: Any) -> np.ndarray:
        """The value on each row: NaN or infinity where the formula is undefined.

        An array is read by position and a DataFrame by column name.
        """
        column, rows = column_reader(X, self.feature_names)
        result = np.empty(rows)
        result[:] = run_steps(self.steps, column)
        return result

    # The modules that print a formula import this one, and sympy is slow to load, so the
    # methods below import what they need when they are called.

    def sympy(self) -> "Expr":
        """The formula at full precision, with symbols named exactly as the columns."""
        from gesr_lab.expr.symbolic import to_sympy

        return to_sympy(self)

    def sympy_steps(self) -> "tuple[list[tuple[Symbol, Expr]], Expr]":
        """The (symbol, value) pairs of the named intermediates, and the output written in them."""
        from gesr_lab.expr.symbolic import to_sympy_steps

        return to_sympy_steps(self)

    def latex(self, *, digits: int | None = None) -> str:
        """LaTeX for maths mode. `digits` rounds the constants; None keeps full precision."""
        from gesr_lab.expr.printing import to_latex
        from gesr_lab.expr.tidy import tidy

        if digits is not None and not (isinstance(digits, int | np.integer) and digits >= 1):
            raise ValueError(f"digits must be None or a whole number from 1 up, not {digits!r}.")
        return to_latex(tidy(self), digits)

    def export(self, language: str) -> str:
        """The formula at full precision as "sympy", "latex", "numpy", "c" or "spreadsheet"."""
        from gesr_lab.expr.export import export

        return export(self, language)

    def __str__(self) -> str:
        from gesr_lab.expr.printing import to_text
        from gesr_lab.expr.tidy import tidy

        return to_text(tidy(self), DISPLAY_DIGITS)

    def __repr__(self) -> str:
        return f"Formula({self})"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex(digits=DISPLAY_DIGITS)}$"

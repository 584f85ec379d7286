"""A formula with its scores, held compactly: a long run keeps many thousands of them."""

import weakref
from functools import cached_property

import numpy as np

from gesr_lab.expr.formula import Formula, Step
from gesr_lab.runs.split import Part

# Unused operands are -1. Saved runs hold these rows.
PACKED_STEP = np.dtype([("op", "u1"), *((name, "<i4") for name in "abcd"), ("value", "<f8")])
_NO_OPERANDS = (-1, -1, -1, -1)


class Scored:
    """A formula whose errors (1 - R²) are worked out when first asked for.

    `search_error` is the search's own figure, on the rows that it sees.
    """

    def __init__(self, packed: bytes, search_error: float, train: Part, test: Part) -> None:
        self.packed, self.search_error = packed, search_error
        self._train, self._test = train, test
        self._unpacked: weakref.ref[Formula] | None = None

    @classmethod
    def of(cls, formula: Formula, search_error: float, train: Part, test: Part) -> "Scored":
        rows = [(op, *(*each, *_NO_OPERANDS)[:4], value) for op, each, value in formula.steps]
        return cls(np.array(rows, PACKED_STEP).tobytes(), search_error, train, test)

    @property
    def formula(self) -> Formula:
        """The same object for as long as anyone holds it."""
        formula = self._unpacked() if self._unpacked else None
        if formula is None:
            steps = [
                Step(row[0], row[1 : 5 - row[1:5].count(-1)], row[5])
                for row in np.frombuffer(self.packed, PACKED_STEP).tolist()
            ]
            formula = Formula(steps, self._train.feature_names)
            self._unpacked = weakref.ref(formula)
        return formula

    @cached_property
    def size(self) -> int:
        return self.formula.size

    @cached_property
    def train_error(self) -> float:
        return self._train.error(self.formula)

    @cached_property
    def test_error(self) -> float:
        return self._test.error(self.formula)

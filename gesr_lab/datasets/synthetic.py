"""Rows of a typed formula."""

import math
import re
from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from gesr_lab.datasets import sampling
from gesr_lab.datasets.limits import check_shape
from gesr_lab.datasets.wording import quoted
from gesr_lab.expr.parser import free_names

# Positive and away from zero, where logarithms, roots and quotients are all defined.
DEFAULT_RANGE = (1.0, 5.0)

Ranges = Mapping[str, tuple[float, float] | float]

_NAME = re.compile(r"`((?:[^`]|``)*)`|(?<![\w.])([^\W\d]\w*)")


def sample_formula(
    text: str, ranges: Ranges | None, rows: int, noise: float, random_state: Any
) -> tuple[np.ndarray, np.ndarray, list[str], str]:
    """Return X, y, the inputs' names, and the law with the fixed values written in."""
    used = free_names(text)
    if ranges is None:
        ranges = dict.fromkeys(used or ["x"], DEFAULT_RANGE)
    if not isinstance(ranges, Mapping):
        raise TypeError("ranges must be a dict such as {'x': (0, 10), 'a': 2.5}.")
    if missing := [name for name in used if name not in ranges]:
        raise ValueError(f"ranges needs (low, high) or a fixed number for {quoted(missing)}.")
    given: dict[str, Any] = dict(ranges)
    fixed = {name: float(value) for name, value in given.items() if _is_finite(value)}
    variables = [_variable(name, bounds) for name, bounds in ranges.items() if name not in fixed]
    if not variables:
        raise ValueError("ranges must give (low, high) for at least one name.")
    check_shape(sampling.whole_number(rows, "rows", 1), len(variables))

    law = _NAME.sub(partial(_with_value, fixed), text).strip()
    names = [variable.name for variable in variables]
    rng = sampling.generator(random_state)
    X, y = sampling.sample_law(
        law, names, partial(sampling.sample_inputs, variables, rng=rng), rows
    )
    return X, sampling.add_noise(y, noise, rng), names, law


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _variable(name: str, bounds: Any) -> sampling.Variable:
    pair = list(bounds) if np.iterable(bounds) else []
    if len(pair) != 2 or not all(map(_is_finite, pair)) or not 0 < pair[1] - pair[0] < math.inf:
        raise ValueError(
            f"The range of {name!r} must be finite (low, high) with low < high, not {bounds!r}."
        )
    return sampling.Variable(str(name), "uniform", *pair)


def _with_value(fixed: Mapping[str, Any], match: re.Match[str]) -> str:
    name = match[2] or match[1].replace("``", "`")
    if name not in fixed:
        return match[0]
    number = repr(fixed[name]).removesuffix(".0")
    return f"({number})" if number.startswith("-") else number

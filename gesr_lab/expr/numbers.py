"""The numbers that a person would write: small integers, simple fractions and multiples of π."""

import math

import numpy as np

from gesr_lab.kernels.jit import kernel

_DENOMINATORS = (1.0, 2.0, 3.0, 4.0)
_LARGEST_NUMERATOR = 20.0


@kernel(exact=True)
def simple_number_near(value: float, kind: int) -> float:
    """Return the nearest simple number of a kind, or NaN if it has none near.

    The kinds are integers, halves, thirds, quarters, then halves of π, then quarters of 1/π.
    """
    unit = _DENOMINATORS[kind] if kind < 4 else 2.0 / math.pi if kind == 4 else 4.0 * math.pi
    count = np.rint(value * unit)
    if not 0.0 < abs(count) <= (_LARGEST_NUMERATOR if kind == 0 else 8.0):
        return np.nan
    return count * (0.5 * math.pi) if kind == 4 else count / unit


SIMPLE_KINDS = 6


@kernel(exact=True)
def simplified(value: float, tolerance: float) -> float:
    """Return the simple number within a relative tolerance of a value, or NaN."""
    for kind in range(SIMPLE_KINDS):
        near = simple_number_near(value, kind)
        if abs(near - value) <= tolerance * abs(value):
            return near
    return np.nan


@kernel(exact=True)
def _rounded(value: float, digits: int) -> float:
    shift = digits - 1 - math.floor(math.log10(abs(value)))
    # Powers of ten are exact only when positive, so divide or multiply to suit.
    power = math.pow(10.0, float(abs(shift)))
    return np.rint(value * power) / power if shift > 0 else np.rint(value / power) * power


@kernel(exact=True)
def shortest_number(value: float, tolerance: float, most_digits: int) -> float:
    """Return the decimal, or one over a decimal, of fewest digits within a tolerance, or NaN."""
    if abs(value) <= tolerance:
        return 0.0
    for digits in range(1, 1 + most_digits if 1e-280 < abs(value) < 1e280 else 0):
        for near in (_rounded(value, digits), 1.0 / _rounded(1.0 / value, digits)):
            if abs(near - value) <= tolerance:
                return near
    return np.nan

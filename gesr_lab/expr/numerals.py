"""How a constant is written: as an integer, a small fraction, a multiple of pi, or a decimal."""

import math
from functools import cache
from typing import NamedTuple

DISPLAY_DIGITS = 4
MAX_NUMERATOR, MAX_DENOMINATOR = 32, 16
# Whole numbers beyond this are easier to read with an exponent.
_MAX_INTEGER = 10**7
# sympy raises integers to integer powers exactly, which takes for ever when the power is large.
MAX_EXACT_EXPONENT = 1000


class Exact(NamedTuple):
    """numerator / denominator * pi**pi_power."""

    numerator: int
    denominator: int = 1
    pi_power: int = 0


@cache
def _fractions() -> dict[float, Exact]:
    table = {}
    for p in range(1, MAX_NUMERATOR + 1):
        for q in range(1, MAX_DENOMINATOR + 1):
            if math.gcd(p, q) == 1:
                # Nobody writes 2.4 as 12/5, or 8.5 as 17/2.
                if 10**4 % q or (p <= 5 and q % 5):
                    table[p / q] = Exact(p, q)
                # The last bit depends on the order in which the product was worked out.
                for value in (p * math.pi / q, p / q * math.pi):
                    table[value] = Exact(p, q, 1)
                for value in (p / (q * math.pi), p / q / math.pi, p / q * (1 / math.pi)):
                    table[value] = Exact(p, q, -1)
    return table


def exact_form(value: float) -> Exact | None:
    """The simple number whose float is `value`. A value that is merely close has none."""
    if float(value).is_integer():
        return Exact(int(value)) if abs(value) < _MAX_INTEGER or _is_count(value) else None
    found = _fractions().get(abs(value))
    return found._replace(numerator=-found.numerator) if found and value < 0 else found


def short_divisor(value: float) -> float | None:
    """The short decimal that a long one is the reciprocal of: 8.314 for 0.12027904738994467."""
    if not 1e-280 < abs(value) < 1e280 or float(f"{value:.10g}") == value:
        return None
    divisor = float(f"{1 / value:.10g}")
    return divisor if 1 / divisor == value else None


def _is_count(value: float) -> bool:
    """True of 299792458, which an exponent would not shorten, and false of 3e8."""
    return abs(value) < 1e15 and value % 10**4 != 0


def decimal(value: float, digits: int | None) -> tuple[str, int]:
    """The digits and the power of ten of a finite value. None keeps every digit needed.

    Rounding never makes a constant look exact: 1.00004 gets the digits that tell it from 1,
    and 0.50001 keeps its zeros, as 0.5000.
    """
    value = float(value)
    shortest = repr(value)
    needed = len(shortest.partition("e")[0].replace(".", "").strip("-0")) or 1
    count = needed if digits is None else min(digits, needed)
    while True:
        mantissa, _, exponent = f"{value:.{count - 1}e}".partition("e")
        power = int(exponent)
        plain = -4 <= power < 6
        rounded = float(f"{mantissa}e{exponent}")
        if rounded == value or (count != needed and not (plain and rounded.is_integer())):
            break
        count += 1
    if plain:
        return f"{rounded:.{max(0, count - 1 - power)}f}", 0
    return mantissa, power

"""Elementary functions over a vector, without branches so that the loops vectorise.

Each reduces its argument and sums a Taylor series. Values outside the range where that is accurate
are redone with libm. The output must not be the input.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from gesr_lab.kernels.arrays import Vector
from gesr_lab.kernels.jit import inline, kernel

# Adding this rounds to an integer, and leaves that integer in the low bits.
_ROUNDER = 1.5 * 2.0**52
# Split so that a multiple of the leading parts is exact.
_PI_PARTS = (3.1415926534682512, 1.2154201012607932e-10, 4.044532497591901e-21)
_LN2_PARTS = (0.6931471803691238, 1.9082149292705877e-10)
_LARGEST_ANGLE = 1e6
_LARGEST_EXPONENT = 708.0
_SMALLEST_NORMAL = 2.2250738585072014e-308
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD

_SIN_SERIES = tuple((-1.0) ** k / math.factorial(2 * k + 1) for k in range(10, 0, -1))
_EXP_SERIES = tuple(1.0 / math.factorial(k) for k in range(13, 1, -1))
_LOG_SERIES = tuple(2.0 / (2 * k + 1) for k in range(10, 0, -1))


def _bitcast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@intrinsic
def _bits(typing_context: Any, value: Any) -> Any:
    return types.int64(types.float64), _bitcast


@intrinsic
def _from_bits(typing_context: Any, value: Any) -> Any:
    return types.float64(types.int64), _bitcast


@intrinsic
def _polynomial(typing_context: Any, coefficients: Any, x: Any) -> Any:
    """Horner's rule, unrolled, in two interleaved chains to hide the latency of each step."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        terms = [builder.extract_value(arguments[0], k) for k in range(len(coefficients))]
        square = builder.fmul(arguments[1], arguments[1])

        def step(total: Any, factor: Any, term: Any) -> Any:
            product = builder.fmul(total, factor, flags=("contract",))
            return builder.fadd(product, term, flags=("contract",))

        odd, even = terms[:2]
        for k in range(2, len(terms), 2):
            odd, even = step(odd, square, terms[k]), step(even, square, terms[k + 1])
        return step(odd, arguments[1], even)

    return types.float64(coefficients, types.float64), build


@inline
def _shifted_sine(x: float, half_turns: float) -> float:
    rounded = (x * (1.0 / math.pi) + half_turns) + _ROUNDER
    k = (rounded - _ROUNDER) - half_turns
    r = ((x - k * _PI_PARTS[0]) - k * _PI_PARTS[1]) - k * _PI_PARTS[2]
    value = r + r * (r * r) * _polynomial(_SIN_SERIES, r * r)
    return _from_bits(_bits(value) ^ (_bits(rounded) << 63))


@inline
def _is_far_angle(x: float) -> bool:
    """An infinite one gives NaN without libm."""
    return (abs(x) > _LARGEST_ANGLE) & (abs(x) < np.inf)


@inline
def _split_exponential(x: float) -> tuple[float, float]:
    """Return (s, q) with exp(x) = s·(1 + q), where s is a power of two."""
    rounded = x * 1.4426950408889634 + _ROUNDER
    k = rounded - _ROUNDER
    r = (x - k * _LN2_PARTS[0]) - k * _LN2_PARTS[1]
    scale = _from_bits((_bits(rounded) + 1023) << 52)
    return scale, r + r * r * _polynomial(_EXP_SERIES, r)


@kernel(exact=True)
def vector_sin(x: Vector, out: Vector) -> None:
    special = 0
    for i in range(len(out)):
        special += _is_far_angle(x[i])
        out[i] = _shifted_sine(x[i], 0.0)
    if special:
        for i in range(len(out)):
            if _is_far_angle(x[i]):
                out[i] = math.sin(x[i])


@kernel(exact=True)
def vector_cos(x: Vector, out: Vector) -> None:
    special = 0
    for i in range(len(out)):
        special += _is_far_angle(x[i])
        out[i] = _shifted_sine(x[i], 0.5)
    if special:
        for i in range(len(out)):
            if _is_far_angle(x[i]):
                out[i] = math.cos(x[i])


@kernel(exact=True)
def vector_exp(x: Vector, out: Vector) -> None:
    special = 0
    for i in range(len(out)):
        special += abs(x[i]) > _LARGEST_EXPONENT
        scale, rest = _split_exponential(x[i])
        out[i] = scale + scale * rest
    if special:
        for i in range(len(out)):
            if abs(x[i]) > 746.0:
                out[i] = np.inf if x[i] > 0.0 else 0.0
            elif abs(x[i]) > _LARGEST_EXPONENT:
                out[i] = math.exp(x[i])


@kernel(exact=True)
def vector_log(x: Vector, out: Vector) -> None:
    special = 0
    for i in range(len(out)):
        value = x[i]
        special += (abs(value) < _SMALLEST_NORMAL) | (value == np.inf)
        exponent_bits = (_bits(value) - _SQRT_HALF_BITS) & -(1 << 52)
        mantissa = _from_bits(_bits(value) - exponent_bits)
        biased = np.uint64(exponent_bits + (1023 << 52)) >> np.uint64(52)
        k = _from_bits(np.int64(biased) + _bits(_ROUNDER)) - (_ROUNDER + 1023.0)
        s = (mantissa - 1.0) / (mantissa + 1.0)
        series = s * (s * s) * _polynomial(_LOG_SERIES, s * s) + k * _LN2_PARTS[1]
        out[i] = k * _LN2_PARTS[0] + (2.0 * s + series) if value > 0.0 else np.nan
    if special:
        for i in range(len(out)):
            if x[i] == 0.0 or x[i] == np.inf:
                out[i] = np.inf if x[i] else -np.inf
            elif abs(x[i]) < _SMALLEST_NORMAL:
                out[i] = np.log(x[i])


@kernel(exact=True)
def vector_tanh(x: Vector, out: Vector) -> None:
    for i in range(len(out)):
        magnitude = abs(x[i])
        scale, rest = _split_exponential(40.0 if magnitude > 20.0 else 2.0 * magnitude)
        grown = scale * rest + (scale - 1.0)
        out[i] = math.copysign(grown / (grown + 2.0), x[i])


@kernel(exact=True)
def vector_power(x: Vector, p: float, out: Vector) -> None:
    """Raise to a power that is not an integer, as exp(p·log x)."""
    vector_log(x, out)
    special = 0
    for i in range(len(out)):
        exponent = p * out[i]
        special += abs(exponent) > _LARGEST_EXPONENT
        scale, rest = _split_exponential(exponent)
        out[i] = scale + scale * rest
    if special:
        for i in range(len(out)):
            out[i] = math.pow(x[i], p)

"""Random streams (SplitMix64), one for each seed, generation, slot and purpose.

A slot's draws depend on nothing else, so a run is the same on any number of threads and any one
mutation can be replayed.
"""

import math
from typing import Annotated

import numpy as np
from numba import types

from gesr_lab.kernels.arrays import Vector
from gesr_lab.kernels.jit import inline, kernel

Stream = Annotated[np.ndarray, types.uint64[::1]]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inline
def _mix(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel(allocates=True)
def open_stream(seed: int, generation: int, slot: int, purpose: int) -> Stream:
    state = np.uint64(0)
    for key in (seed, generation, slot, purpose):
        state = _mix(state + _GOLDEN + np.uint64(key))
    stream = np.empty(1, np.uint64)
    stream[0] = state
    return stream


@kernel()
def uniform(stream: Stream) -> float:
    """Draw from [0, 1)."""
    stream[0] += _GOLDEN
    return float(_mix(stream[0]) >> np.uint64(11)) * 2.0**-53


@kernel()
def below(stream: Stream, limit: int) -> int:
    """Draw an integer from 0 to limit - 1."""
    return int(uniform(stream) * limit)


@kernel()
def normal(stream: Stream) -> float:
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(stream)))
    return radius * math.cos(2.0 * math.pi * uniform(stream))


@kernel()
def weighted(stream: Stream, weights: Vector) -> int:
    """Draw an index with a chance in proportion to its weight."""
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    remaining = uniform(stream) * total
    chosen = 0
    for i in range(len(weights)):
        if weights[i] > 0.0:
            chosen = i
            remaining -= weights[i]
            if remaining < 0.0:
                break
    return chosen

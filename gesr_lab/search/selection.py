"""Tournaments and the Pareto front."""

import numpy as np

from gesr_lab.kernels.arrays import Indices, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import Stream, below


@kernel()
def tournament(losses: Vector, sizes: Indices, entrants: int, stream: Stream) -> int:
    """Draw entrants with replacement, and return the one of least loss; the smaller wins a tie."""
    winner = below(stream, len(losses))
    for _ in range(entrants - 1):
        rival = below(stream, len(losses))
        tied = losses[rival] == losses[winner]
        if losses[rival] < losses[winner] or (tied and sizes[rival] < sizes[winner]):
            winner = rival
    return winner


@kernel()
def tournaments(
    losses: Vector, sizes: Indices, entrants: int, stream: Stream, out: Indices
) -> None:
    for place in range(len(out)):
        out[place] = tournament(losses, sizes, entrants, stream)


def fittest(losses: np.ndarray, sizes: np.ndarray) -> int:
    tied = np.flatnonzero(losses == losses.min())
    return int(tied[np.argmin(sizes[tied])])


def pareto_front(losses: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return, by size, the indices whose loss is below that of everything as small or smaller."""
    order = np.lexsort((losses, sizes))
    best_before = np.minimum.accumulate(np.concatenate([[np.inf], losses[order]]))[:-1]
    return order[losses[order] < best_before]

"""Chooses the next generation from a pool of children and the generation before."""

import math

import numpy as np

from gesr_lab.kernels.arrays import Indices, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import Stream, below, uniform
from gesr_lab.search.selection import fittest, pareto_front, tournaments

_PRICES = 0.001, 0.4


def by_tournament(
    errors: np.ndarray,
    sizes: np.ndarray,
    entrants: np.ndarray,
    tournament_size: int,
    stream: Stream,
) -> np.ndarray:
    """The paper's rule: tournaments on error among the entrants, with the pool's best first."""
    winners = np.empty(len(entrants), np.int64)
    tournaments(errors[entrants], sizes[entrants], tournament_size, stream, winners)
    kept = entrants[winners]
    kept[0] = fittest(errors, np.where(sizes > 0, sizes, np.inf))
    return kept


def pareto_survivors(losses: np.ndarray, complexities: np.ndarray, wanted: int) -> np.ndarray:
    """Peel off fronts until they hold `wanted` individuals.

    Individuals of nearly the same loss are one formula written several ways, and count once.
    """
    valid = np.flatnonzero(losses < np.inf)
    valid = valid[np.lexsort((losses[valid], complexities[valid]))]
    left = valid[np.unique(np.round(np.log(losses[valid] + 1e-300) * 500), return_index=True)[1]]
    left = np.union1d(left, pareto_front(losses, complexities))
    fronts: list[np.ndarray] = []
    while len(left) and sum(map(len, fronts)) < wanted:
        front = pareto_front(losses[left], complexities[left])
        fronts.append(left[front])
        left = np.delete(left, front)
    return np.concatenate(fronts)


@kernel()
def priced_tournaments(
    losses: Vector, complexities: Vector, entrants: int, stream: Stream, out: Indices
) -> None:
    """Each tournament draws its own price for complexity, so every bend of the front wins some."""
    for place in range(len(out)):
        price = _PRICES[0] * (_PRICES[1] / _PRICES[0]) ** uniform(stream)
        least = np.inf
        for _ in range(entrants):
            rival = below(stream, len(losses))
            rating = math.log(losses[rival] + 1e-300) + price * complexities[rival]
            if rating < least:
                out[place], least = rival, rating


def by_pareto_front(
    losses: np.ndarray,
    complexities: np.ndarray,
    costs: np.ndarray,
    count: int,
    tournament_size: int,
    stream: Stream,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the members, with the best answer first, and the survivors they were drawn from."""
    survivors, winners = pareto_survivors(losses, complexities, count), np.empty(count, np.int64)
    priced_tournaments(losses[survivors], complexities[survivors], tournament_size, stream, winners)
    members = survivors[winners]
    members[0] = fittest(costs, complexities)
    return members, survivors

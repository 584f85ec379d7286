"""Chooses the next generation from a pool of children and the generation before."""

import numpy as np

from gesr_lab.kernels.random import Stream
from gesr_lab.search.selection import fittest, pareto_front, tournaments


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


def pareto_ranks(
    losses: np.ndarray, complexities: np.ndarray, wanted: int
) -> tuple[np.ndarray, np.ndarray]:
    """Peel fronts until there are `wanted` individuals; return them and their fronts' numbers.

    Of individuals with nearly the same loss, which are one formula written several ways, only the
    simplest counts.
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
    ranks = np.repeat(np.arange(len(fronts)), [len(front) for front in fronts])
    return np.concatenate(fronts), ranks


def by_pareto_rank(
    losses: np.ndarray,
    complexities: np.ndarray,
    costs: np.ndarray,
    count: int,
    tournament_size: int,
    stream: Stream,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the members, with the best answer first, and the survivors they were drawn from."""
    survivors, ranks = pareto_ranks(losses, complexities, count)
    winners = np.empty(count, np.int64)
    tournaments(
        ranks.astype(float), np.zeros(len(ranks), np.int64), tournament_size, stream, winners
    )
    members = survivors[winners]
    members[0] = fittest(costs, complexities)
    return members, survivors

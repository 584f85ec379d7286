"""Plans a generation of tree or linear GP: each slot's operator, parent and mate."""

from typing import NamedTuple

import numpy as np

from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import open_stream, weighted
from gesr_lab.search.method import State
from gesr_lab.search.scoring import EVALUATIONS, MISFIT, SCORE_WIDTH
from gesr_lab.search.selection import fittest, tournament

# Every list of origins starts with these. Saved runs hold their numbers.
SHARED_ORIGINS = ("random start", "copy", "constant fitting")
RANDOM_START, COPY, CONSTANT_FIT = range(len(SHARED_ORIGINS))
# What random numbers are drawn for. Each has its own stream in each slot.
SELECTION, VARIATION = range(2)

_FIT_RATE = 0.02


class Plan(NamedTuple):
    """Slot i is made by `origins[i]` from `parents[i]`, with `mates[i]` if it is a crossover.

    `scores` start as the parents'. A slot whose child is invalid becomes a COPY.
    """

    seed: int
    generation: int
    origins: Indices
    parents: Indices
    mates: Indices
    scores: Matrix


@kernel(allocates=True)
def _draw(plan: Plan, rates: Vector, losses: Vector, sizes: Indices, entrants: int) -> None:
    for slot in range(len(plan.origins)):
        stream = open_stream(plan.seed, plan.generation, slot, SELECTION)
        plan.origins[slot] = weighted(stream, rates)
        plan.parents[slot] = tournament(losses, sizes, entrants, stream)
        plan.mates[slot] = tournament(losses, sizes, entrants, stream)


def first_plan(seed: int, generation: int, count: int) -> Plan:
    origins, parents, mates = (np.full(count, each, np.int64) for each in (RANDOM_START, -1, -1))
    return Plan(seed, generation, origins, parents, mates, np.zeros((count, SCORE_WIDTH)))


def next_plan(
    seed: int,
    generation: int,
    state: State,
    losses: Vector,
    entrants: int,
    rates: list[float],
    fitting: bool,
) -> Plan:
    """`rates` are those of the method's own operators. What they leave of 1 is copied."""
    plan = first_plan(seed, generation, state.members)
    chances = np.array([0.0, max(0.0, 1.0 - sum(rates)), _FIT_RATE * fitting, *rates])
    sizes = np.array(state.sizes, np.int64)
    _draw(plan, chances, losses, sizes, entrants)
    # The fittest and the best answer always survive, if that leaves a slot to vary.
    elite = [fittest(losses, sizes), fittest(state.costs, sizes)][: state.members - 1]
    plan.origins[: len(elite)], plan.parents[: len(elite)] = COPY, elite
    plan.scores[:] = state.arrays["scores"][plan.parents]
    plan.scores[:, EVALUATIONS] = 0.0
    return plan


@kernel()
def admit(plan: Plan, slot: int, score: Vector) -> bool:
    """Give a slot its child's score if that is valid, and otherwise make it a copy."""
    plan.scores[slot, EVALUATIONS] += score[EVALUATIONS]
    if score[MISFIT] == np.inf:
        plan.origins[slot] = COPY
        return False
    for column in range(EVALUATIONS):
        plan.scores[slot, column] = score[column]
    return True

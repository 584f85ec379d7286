"""The (1+λ) strategy with neutral drift. A round takes microseconds, so one call runs many."""

from typing import NamedTuple

import numpy as np

from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import scale
from gesr_lab.kernels.random import Stream
from gesr_lab.methods.cartesian_gp.grid import Layout, decode, mark_active, mutate, randomise
from gesr_lab.search.genes import Genes, GeneTable, paste_genes, store_constants
from gesr_lab.search.mating import CONSTANT_FIT, COPY, RANDOM_START, SHARED_ORIGINS
from gesr_lab.search.program_fitting import fit_program
from gesr_lab.search.scoring import (
    COST,
    ERROR,
    EVALUATIONS,
    SCORE_WIDTH,
    SIZE,
    Judge,
    assess,
    loss_of,
)

ORIGINS = (*SHARED_ORIGINS, "mutation", "neutral mutation")
MUTATION, NEUTRAL = range(len(SHARED_ORIGINS), len(ORIGINS))

_FIRST_DRAWS = 20


class Pool(NamedTuple):
    """Row 0 is the parent, and the rest of the `members` are the latest round's offspring.

    The next row is the best answer met on the way, and row `members + s` the best of size s.
    """

    genes: GeneTable
    scores: Matrix
    origins: Indices
    members: int


@kernel()
def _copy_row(pool: Pool, source: int, row: int) -> None:
    paste_genes(pool.genes[source], pool.genes[row], 0, False)
    scale(1.0, pool.scores[source], pool.scores[row])
    pool.origins[row] = pool.origins[source]


@kernel()
def _remember(pool: Pool, row: int) -> None:
    score = pool.scores[row]
    if score[COST] < pool.scores[pool.members, COST]:
        _copy_row(pool, row, pool.members)
    # Only a program within the size limit has a finite error.
    place = pool.members + int(score[SIZE])
    if score[ERROR] < np.inf and score[ERROR] < pool.scores[place, ERROR]:
        _copy_row(pool, row, place)


@kernel()
def _promote(pool: Pool, judge: Judge) -> None:
    """Let the best child replace the parent if it is no worse, so that neutral changes drift."""
    best, least = 0, loss_of(pool.scores[0], judge)
    for row in range(1, pool.members):
        loss = loss_of(pool.scores[row], judge)
        if loss <= least:
            best, least = row, loss
    # A real gain keeps the credit, however much drift follows it.
    origin = pool.origins[0]
    _copy_row(pool, best, 0)
    if pool.origins[0] == NEUTRAL and origin != COPY:
        pool.origins[0] = origin


@kernel(allocates=True)
def _score(genes: Genes, layout: Layout, judge: Judge, score: Vector) -> float:
    assess(decode(genes, layout.grammar.variables), judge, score)
    return score[EVALUATIONS]


@kernel()
def admit_child(
    pool: Pool, row: int, genes: Genes, origin: int, layout: Layout, judge: Judge
) -> float:
    """Put a genome among the offspring, to compete with the parent. Returns the evaluations."""
    paste_genes(genes, pool.genes[row], 0, False)
    pool.origins[row] = origin
    evaluations = _score(pool.genes[row], layout, judge, pool.scores[row])
    _remember(pool, row)
    _promote(pool, judge)
    return evaluations


@kernel()
def start_afresh(pool: Pool, layout: Layout, judge: Judge, stream: Stream) -> float:
    """Draw every member at random, and make the best the parent. Returns the evaluations."""
    evaluations = 0.0
    for row in range(pool.members):
        genes, pool.origins[row] = pool.genes[row], RANDOM_START
        for draw in range(_FIRST_DRAWS + 1):
            randomise(genes, layout, stream)
            if draw == _FIRST_DRAWS:
                genes[len(genes) - 1].a = 0
            evaluations += _score(genes, layout, judge, pool.scores[row])
            if pool.scores[row, ERROR] < np.inf:
                break
        _remember(pool, row)
    _promote(pool, judge)
    return evaluations


@kernel(allocates=True)
def run_rounds(
    pool: Pool, rounds: int, rate: float, layout: Layout, judge: Judge, stream: Stream
) -> float:
    """Return the evaluations. A child whose active genes did not change needs none."""
    active, evaluations = np.empty(pool.genes.shape[1], np.int64), 0.0
    for _ in range(rounds):
        mark_active(pool.genes[0], layout.grammar.variables, active)
        for row in range(1, pool.members):
            _copy_row(pool, 0, row)
            pool.origins[row] = NEUTRAL
            if mutate(pool.genes[row], active, rate, layout, stream):
                pool.origins[row] = MUTATION
                evaluations += _score(pool.genes[row], layout, judge, pool.scores[row])
                _remember(pool, row)
        _promote(pool, judge)
    return evaluations


@kernel(allocates=True)
def fit_parent(pool: Pool, layout: Layout, judge: Judge) -> float:
    """Fit the parent's constants, and keep them if they are better. Returns the evaluations."""
    program, score = decode(pool.genes[0], layout.grammar.variables), np.empty(SCORE_WIDTH)
    if not fit_program(program, judge, score):
        return 0.0
    if loss_of(score, judge) < loss_of(pool.scores[0], judge):
        store_constants(program, pool.genes[0])
        scale(1.0, score, pool.scores[0])
        pool.origins[0] = CONSTANT_FIT
        _remember(pool, 0)
    return score[EVALUATIONS]

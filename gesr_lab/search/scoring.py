"""Scores a program: how well it fits, how selection ranks it, and what it costs as an answer."""

import math
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.operators import CONSTANT
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.search.correlation import best_line, spearman, standard_ranks
from gesr_lab.search.fitness import squared_error
from gesr_lab.search.method import EXACT_ERROR
from gesr_lab.search.programs import Program, program_size, run_program
from gesr_lab.search.rows import Rows, rows_of, spread

FITNESSES = ("pearson", "spearman", "squared_error")
PEARSON, SPEARMAN, SQUARED_ERROR = range(3)

# A score's columns. ERROR is 1 - R² after sign and scale. MISFIT is 1 - |r|, 1 - |ρ| or the
# unscaled error. EVALUATIONS counts the passes over the rows that making the individual took.
ERROR, MISFIT, COST, SIZE, EVALUATIONS = range(5)
SCORE_WIDTH = 5

# On a few rows the full charge for size would stop programs from growing towards an exact law.
_MOST_PRESSURE = 0.01
# Among equal rank correlations, the better fit of the values is the better answer.
_RANK_TIE_BREAK = 1e-6


class Judge(NamedTuple):
    """Each node multiplies a cost by exp(`charge`), and a loss by exp(`pressure`)."""

    rows: Rows
    target_ranks: Vector
    fitness: int
    max_size: int
    charge: float
    pressure: float
    parsimony: float


def judge_of(rows: Rows, fitness: str, max_size: int, size_cost: float, parsimony: float) -> Judge:
    rows = rows_of(rows.columns, rows.target, rows.weights / spread(rows.target, rows.weights))
    kind = FITNESSES.index(fitness)
    ranks = standard_ranks(rows.target, rows.weights) if kind == SPEARMAN else rows.target
    # Describing n residuals takes n/2·log(error) nats, and a node takes `size_cost` more.
    shares = rows.weights / rows.weights.sum()
    charge = 2.0 * size_cost * float(shares @ shares)
    return Judge(rows, ranks, kind, max_size, charge, min(charge, _MOST_PRESSURE), parsimony)


@kernel(allocates=True)
def assess(program: Program, judge: Judge, score: Vector) -> None:
    """Fill in a score. A program that is too large, or not finite on a row, scores infinity."""
    rows, size = judge.rows, program_size(program)
    score[ERROR] = score[MISFIT] = score[COST] = np.inf
    score[SIZE], score[EVALUATIONS] = size, size <= judge.max_size
    values = np.empty(len(rows.target))
    if size > judge.max_size or not run_program(program, rows.columns, values):
        return
    slope, _, error = best_line(values, rows.target, rows.weights)
    if error == np.inf:
        return
    unexplained = error
    if judge.fitness == SQUARED_ERROR:
        misfit = squared_error(values, rows)
    elif judge.fitness == PEARSON:
        misfit = error / (1.0 + math.sqrt(max(1.0 - error, 0.0)))
    else:
        # The formula takes the line's sign, so ρ counts only if it agrees.
        rho = spearman(values, judge.target_ranks, rows.weights) * np.sign(slope)
        misfit = 1.0 - rho if rho < 1.0 - 1e-12 else 0.0
        unexplained = (misfit * (2.0 - misfit) if rho > 0.0 else 1.0) + _RANK_TIE_BREAK * error
    # A constant takes about twice as long to describe as any other node.
    length = size
    for i in range(len(program)):
        length += program[i].op == CONSTANT
    score[ERROR], score[MISFIT] = error, misfit
    score[COST] = max(unexplained, EXACT_ERROR) * math.exp(min(judge.charge * length, 600.0))


@kernel()
def loss_of(score: Vector, judge: Judge) -> float:
    """Return what selection minimises."""
    misfit = max(score[MISFIT], EXACT_ERROR)
    return misfit * math.exp(judge.pressure * score[SIZE]) + judge.parsimony * score[SIZE]


def losses_of(scores: np.ndarray, judge: Judge) -> Vector:
    losses = np.empty(len(scores))
    _fill_losses(scores, judge, losses)
    return losses


@kernel()
def _fill_losses(scores: Matrix, judge: Judge, losses: Vector) -> None:
    for i in range(len(losses)):
        losses[i] = loss_of(scores[i], judge)

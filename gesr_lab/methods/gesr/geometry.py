"""The geometric operator (Eq. 4 to 10): the best point on a line between two scaled subtrees."""

import math
from typing import NamedTuple

import numpy as np

from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import lowest, weighted_distance


class SubProblem(NamedTuple):
    """What a node should be. `usable` is 1 on rows that have a sub-target, and 0 on the rest."""

    target: Vector
    weights: Vector
    usable: Vector


class Geometry(NamedTuple):
    firsts: int
    partners: int
    slack: float
    discount: float


class Combination(NamedTuple):
    """first_weight·first + second_weight·second, by library index. An index of -1 is absent."""

    first: int
    second: int
    first_weight: float
    second_weight: float
    reward: float


@kernel()
def rank_candidates(
    semantics: Matrix, candidates: Indices, problem: SubProblem, scales: Vector, scores: Vector
) -> None:
    """For a batch of candidates, set α (Eq. 5) and var(st - α·s), in one pass over their rows."""
    target, usable = problem.target, problem.usable
    count = target_sum = target_square = 0.0
    for row in range(len(target)):
        count += usable[row]
        target_sum += target[row]
        target_square += target[row] * target[row]
    for k in range(len(candidates)):
        values = semantics[candidates[k]]
        plain = square = cross = 0.0
        for row in range(len(target)):
            value = usable[row] * values[row]
            plain += value
            square += value * value
            cross += value * target[row]
        scales[k] = cross / square
        offset = target_sum - scales[k] * plain
        scores[k] = target_square - scales[k] * cross - offset * offset / count


@kernel()
def line_position(
    first: Vector, first_scale: float, second: Vector, second_scale: float, problem: SubProblem
) -> float:
    """Eq. 7: k, where the sub-target's foot lies on the line between the scaled points."""
    target, weights = problem.target, problem.weights
    along = length = 0.0
    for row in range(len(target)):
        start = first_scale * first[row]
        direction = second_scale * second[row] - start
        along += weights[row] * direction * (target[row] - start)
        length += weights[row] * direction * direction
    return along / length


@kernel()
def misfit(
    first: Vector, first_weight: float, second: Vector, second_weight: float, problem: SubProblem
) -> tuple[float, float]:
    """Return a combination's weighted loss (Eq. 8) and the variance of its residual (Eq. 9)."""
    target, weights, usable = problem
    loss = plain = square = count = 0.0
    for row in range(len(target)):
        gap = usable[row] * (target[row] - first_weight * first[row] - second_weight * second[row])
        loss += weights[row] * gap * gap
        plain += gap
        square += gap * gap
        count += usable[row]
    return loss, max(square - plain * plain / count, 0.0)


@kernel()
def reward(relative_loss: float, functions: int, discount: float) -> float:
    """Eq. 10."""
    return math.pow(discount, float(functions)) / (1.0 + math.sqrt(relative_loss))


@kernel(allocates=True)
def best_combination(
    semantics: Matrix,
    sizes: Indices,
    functions: Indices,
    candidates: Indices,
    problem: SubProblem,
    current: Vector,
    current_functions: int,
    room: int,
    geometry: Geometry,
) -> Combination:
    """Find the replacement of highest reward that passes both filters and has at most `room` nodes.

    The first candidate is the constant 1. It is tried alone and as everyone's partner.
    """
    scales, scores = np.empty(len(candidates)), np.empty(len(candidates))
    rank_candidates(semantics, candidates, problem, scales, scores)
    scores[0] = np.inf
    order = np.empty(geometry.firsts + geometry.partners, np.int64)
    ranked = lowest(scores, order)
    zero = np.zeros(len(current))
    unit = weighted_distance(problem.target, zero, problem.weights) + 1e-300
    old_loss, old_variance = misfit(current, 1.0, zero, 0.0, problem)
    if not math.isfinite(old_loss):
        old_loss = old_variance = np.inf
    best = Combination(
        -1, -1, 0.0, 0.0, reward(old_loss / unit, current_functions, geometry.discount)
    )
    # Place -1 is the constant; a candidate paired with its own place stands alone.
    for i in range(-1, min(geometry.firsts, ranked)):
        a = 0 if i < 0 else order[i]
        last = 0 if i < 0 else i + 1 if geometry.partners == 0 else i + 1 + geometry.partners
        for j in range(-1, min(last, ranked)):
            if 0 <= j < i:
                continue
            b = 0 if j < 0 else order[j]
            first, second = candidates[a], -1 if i == j else candidates[b]
            size = count = 0
            for part in (first, second):
                if part >= 0:
                    bare = part == candidates[0]
                    size += 1 if bare else sizes[part] + 2
                    count += 0 if bare else functions[part] + 1
            if size + (second >= 0) > room:
                continue
            x, y = semantics[first], semantics[candidates[b]]
            k = 0.0 if i == j else line_position(x, scales[a], y, scales[b], problem)
            first_weight, second_weight = scales[a] * (1.0 - k), scales[b] * k
            loss, variance = misfit(x, first_weight, y, second_weight, problem)
            allowed = 1.0 + geometry.slack
            if loss <= allowed * old_loss and variance <= allowed * old_variance:
                score = reward(loss / unit, count + (second >= 0), geometry.discount)
                if score > best.reward:
                    best = Combination(first, second, first_weight, second_weight, score)
    return best

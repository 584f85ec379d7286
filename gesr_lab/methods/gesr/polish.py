"""Finishes a child: merge like terms, fit, drop what does not pay, and prefer simple numbers."""

import math
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.canonical import canonical
from gesr_lab.expr.complexity import complexity
from gesr_lab.expr.operators import CONSTANT, VARIABLE
from gesr_lab.expr.regroup import over_a_divisor
from gesr_lab.expr.spelling import BRIEF, FREE_EXPONENTS, FREE_WEIGHTS, spell
from gesr_lab.expr.tree import Tree, blank, copy
from gesr_lab.kernels.arrays import Indices, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import Stream, uniform
from gesr_lab.methods.gesr.prices import NATS_PER_UNIT, node_price
from gesr_lab.search.fitness import tree_error
from gesr_lab.search.fitting import Fit, fit_constants
from gesr_lab.search.rows import Rows
from gesr_lab.search.snapping import PRUNE, ROUND, SIMPLIFY, hold_scales, mark_short_numbers, snap

_TOLERANCE = 0.01
# A child within this factor of the front is worth fitting on every row.
_PROMISING = 1.3


class Polish(NamedTuple):
    """`floor` is the loss of rounding error, and `front[c]` the least loss at complexity c."""

    positive: Indices
    may_swap: bool
    iterations: int
    free_exponents: bool
    prune: bool
    simplify: bool
    floor: float
    front: Vector


@kernel(allocates=True)
def respelled(tree: Tree, polish: Polish, style: int) -> Tree:
    return spell(canonical(tree, len(tree) - 1, polish.positive, polish.may_swap), 1.0, style)


@kernel(allocates=True)
def _fitted(
    tree: Tree, rows: Rows, polish: Polish, style: int, iterations: int
) -> tuple[Tree, float]:
    out = respelled(tree, polish, style)
    if style != BRIEF:
        hold_scales(out, rows.columns)
    return out, max(fit_constants(out, rows, Fit(iterations, _TOLERANCE, 0.0, 0.0)), polish.floor)


@kernel(allocates=True)
def _snapped(
    tree: Tree, error: float, rows: Rows, polish: Polish, mode: int, pressure: float
) -> tuple[Tree, float]:
    """Snap in batches. A batch stands only if the refitted error bears out the estimate."""
    most, failures = len(tree), 0
    for _ in range(6):
        trial = copy(tree)
        count, saved = snap(trial, rows, mode, pressure, polish.floor, most)
        if count == 0:
            break
        if mode == PRUNE:
            trial, trial_error = _fitted(trial, rows, polish, FREE_WEIGHTS, polish.iterations)
        else:
            trial_error = fit_constants(trial, rows, Fit(4, _TOLERANCE, 0.0, 0.0))
        if trial_error <= error * math.exp(pressure * saved):
            tree, error = trial, max(trial_error, polish.floor)
            if count < most and mode != PRUNE:
                break
        else:
            most, failures = count // 2, failures + 1
            if most == 0 or failures == 3:
                break
    return tree, error


@kernel(allocates=True)
def _without_idle_inputs(tree: Tree, rows: Rows, tolerated: float) -> Tree:
    """Freeze each input that changes nothing, such as d in tanh(d)/d where d is tiny."""
    for node in range(len(tree)):
        if tree[node].op == VARIABLE:
            trial, column = copy(tree), tree[node].value
            for other in range(node, len(tree)):
                if tree[other].op == VARIABLE and tree[other].value == column:
                    trial[other].op, trial[other].value = CONSTANT, rows.columns[int(column), 0]
            if tree_error(trial, rows) <= tolerated:
                tree = trial
    return tree


@kernel(allocates=True)
def _as_one_fraction(tree: Tree, rows: Rows, polish: Polish) -> Tree:
    """Turn an exact 6 - 12/(2 + x) into 6·x/(2 + x), where that is no more complex."""
    terms = canonical(tree, len(tree) - 1, polish.positive, polish.may_swap)
    joined = over_a_divisor(terms)
    if len(joined) == 0:
        return tree
    trial = spell(joined, 1.0, BRIEF)
    mark_short_numbers(trial)
    is_exact = tree_error(trial, rows) <= polish.floor
    return trial if is_exact and complexity(trial) <= complexity(tree) else tree


@kernel(allocates=True)
def polished(tree: Tree, sample: Rows, rows: Rows, polish: Polish, stream: Stream) -> Tree:
    """Return the finished child, or no tree if it is hopeless."""
    loosened = polish.free_exponents and uniform(stream) < 0.3
    child, error = _fitted(
        tree, sample, polish, FREE_EXPONENTS if loosened else FREE_WEIGHTS, polish.iterations
    )
    last = len(polish.front) - 1
    if not error < 30.0 * polish.front[min(complexity(child) // 2, last)] or error == np.inf:
        return blank(0)
    if polish.prune:
        pressure = min(0.5 * node_price(error) * 20.0 ** uniform(stream), 0.25)
        child, error = _snapped(child, error, sample, polish, PRUNE, pressure)
    child = respelled(child, polish, BRIEF)
    rival = polish.front[min(max(complexity(child) - 3, 0), last)]
    if not (error < 3.0 * rival and tree_error(child, rows) < _PROMISING * rival):
        return child
    child, error = _fitted(child, rows, polish, FREE_WEIGHTS, 6)
    pressure = 2.0 * NATS_PER_UNIT / min(len(rows.target), 1000)
    if polish.prune:
        child, error = _snapped(child, error, rows, polish, PRUNE, pressure)
        if error < 1e6 * polish.floor:
            child = _without_idle_inputs(child, rows, 2.0 * error)
    child = respelled(child, polish, BRIEF)
    if polish.simplify:
        child, error = _snapped(child, error, rows, polish, SIMPLIFY, pressure)
        child = respelled(child, polish, BRIEF)
        if error <= polish.floor:
            child = respelled(_snapped(child, error, rows, polish, ROUND, 1.0)[0], polish, BRIEF)
            mark_short_numbers(child)
            child = _as_one_fraction(child, rows, polish)
    return child

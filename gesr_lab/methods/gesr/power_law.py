"""The geometric projection in log space, where a product of powers is a linear combination."""

import math

import numpy as np

from gesr_lab.expr.operators import ABS, CONSTANT, EXP, LOG, MUL, POWER, apply
from gesr_lab.expr.tree import Tree, blank, join, leaf, member, wrap
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import dot, multiply
from gesr_lab.kernels.projection import coefficients, extend, probes_of, projection_of
from gesr_lab.kernels.random import Stream, below, uniform
from gesr_lab.methods.gesr.products import (
    Parts,
    best_entry,
    climb,
    draw_small_first,
    first_indices,
    values_of,
)
from gesr_lab.methods.gesr.shapes import draw_family, family_member
from gesr_lab.methods.gesr.toolkit import Toolkit

_MOST_INPUTS_AT_ONCE = 12


@kernel(allocates=True)
def log_magnitudes(values: Vector, out: Vector) -> None:
    magnitudes = np.empty(len(values))
    apply(ABS, values, values, 0.0, magnitudes)
    apply(LOG, magnitudes, magnitudes, 0.0, out)


@kernel(allocates=True)
def _log_problem(target: Vector, roots: Vector, stream: Stream) -> tuple[Vector, Vector]:
    """Return the weighted log|target| and its root weights, capped so that no few rows rule."""
    logs, weights = np.empty(len(target)), np.empty(len(target))
    log_magnitudes(target, logs)
    cap = 0.0
    for _ in range(1 + below(stream, 6)):
        row = below(stream, len(target))
        cap = max(cap, abs(roots[row] * target[row]))
    for row in range(len(target)):
        usable = math.isfinite(logs[row]) and roots[row] > 0.0
        weights[row] = min(abs(roots[row] * target[row]) / (cap + 1e-300), 1.0) if usable else 0.0
        logs[row] = logs[row] * weights[row] if usable else 0.0
    return logs, weights


@kernel(allocates=True)
def _times_power(term: Tree, base: Tree, exponent: float, columns: Matrix, grain: float) -> Tree:
    """Multiply by a power, rounded to the grain. With no grain, only a near miss is rounded."""
    if base[len(base) - 1].op != EXP:
        values, lowest, highest = values_of(base, columns), np.inf, -np.inf
        for value in values:
            lowest, highest = min(lowest, value), max(highest, value)
        if lowest < 0.0 and highest <= 0.0:
            base = join(MUL, leaf(CONSTANT, -1.0), base)
        elif lowest < 0.0:
            grain = 1.0
        if grain > 0.0 or abs(exponent - np.rint(exponent)) < 0.03:
            step = grain if grain > 0.0 else 1.0
            exponent = step * np.rint(exponent / step)
    return join(MUL, term, wrap(POWER, base, exponent)) if exponent != 0.0 else term


@kernel(allocates=True)
def _tamed(term: Tree, columns: Matrix) -> Tree:
    """Scale a term so that its exponential neither overflows nor rounds to 1."""
    values = values_of(term, columns)
    return join(MUL, leaf(CONSTANT, 1.0 / math.sqrt(dot(values, values))), term)


@kernel(allocates=True)
def power_law(
    target: Vector,
    roots: Vector,
    columns: Matrix,
    kit: Toolkit,
    parts: Parts,
    extras: int,
    stream: Stream,
) -> Tree:
    """Fit |target| by powers of the inputs and of up to `extras` other factors, with no weight."""
    logs, weights = _log_problem(target, roots, stream)
    variables, column = len(columns), np.empty(len(target))
    at_once = variables if variables <= min(_MOST_INPUTS_AT_ONCE, len(target) // 4) else 0
    steps = extras + (0 if at_once else 1 + below(stream, 4))
    projection, bases = projection_of(logs, 1 + at_once + steps), [blank(0)]
    extend(projection, weights)
    for entry in range(1, 1 + at_once):
        multiply(weights, kit.logs[entry], column)
        if extend(projection, column):
            bases.append(member(kit.trees, entry))
    for _ in range(steps):
        if dot(projection.residual, projection.residual) < 1e-22 * dot(weights, weights):
            break
        probes = probes_of(projection, column[:0])
        candidates = draw_small_first(len(kit.sizes), kit.candidates, stream)
        entry, rating = best_entry(probes, weights, kit.logs, candidates, kit.sizes, 0)
        base = member(kit.trees, entry)
        if uniform(stream) < 0.3:
            # The logarithm of exp(term) is the term itself.
            term, other = climb(
                leaf(CONSTANT, 1.0), probes, weights, columns, kit, parts, True, stream
            )
            if other > rating:
                base, rating = wrap(EXP, _tamed(term, columns), 0.0), other
        for _ in range(below(stream, 4) if len(kit.shapes.nodes) else 0):
            family, raised = draw_family(parts.tree, columns, kit, stream), uniform(stream) < 0.25
            for k in range(0 if raised else len(family.values)):
                log_magnitudes(family.values[k], family.values[k])
            every = first_indices(len(family.values))
            index, other = best_entry(probes, weights, family.values, every, every[:0], 8)
            if other > rating:
                base, rating = family_member(family, index), other
                base = wrap(EXP, _tamed(base, columns), 0.0) if raised else base
        log_magnitudes(values_of(base, columns), column)
        multiply(weights, column, column)
        if rating < 0.05 or not extend(projection, column):
            break
        bases.append(base)
    exponents, term = coefficients(projection), leaf(CONSTANT, 1.0)
    grain = 0.5 * below(stream, 3) if extras else 1.0
    for k in range(1, len(exponents)):
        term = _times_power(term, bases[k], exponents[k], columns, grain)
    return term


@kernel(allocates=True)
def scaled_to(term: Tree, target: Vector, roots: Vector, columns: Matrix) -> Tree:
    """Give a term the typical ratio of the target to it, with the sign that most rows agree on."""
    values = values_of(term, columns)
    total = votes = count = 0.0
    for row in range(len(target)):
        ratio = target[row] / values[row]
        if roots[row] > 0.0 and 0.0 < abs(ratio) < np.inf:
            total += math.log(abs(ratio))
            votes += math.copysign(1.0, ratio)
            count += 1.0
    return join(MUL, leaf(CONSTANT, math.copysign(math.exp(total / count), votes)), term)

"""Scans a curve such as sin(c·A) or 1/(1 + c·A) over its scale c, which fitting cannot find."""

import math
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.evaluate import evaluate
from gesr_lab.expr.operators import ADD, CONSTANT, COS, DIV, MUL, SIN, VARIABLE
from gesr_lab.expr.tree import Tree, join, leaf, member, splice, subtree
from gesr_lab.kernels.arrays import Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import Stream, below, normal, uniform
from gesr_lab.methods.gesr.products import values_of
from gesr_lab.methods.gesr.toolkit import Toolkit

_WAVES, _SCALES = 64, 24
_SMALL_ENTRIES_PER_INPUT = 40


class Family(NamedTuple):
    """Row k of `values` is shape(slopes[k]·argument + offsets[k])."""

    shape: Tree
    argument: Tree
    slopes: Vector
    offsets: Vector
    values: Matrix


@kernel(allocates=True)
def _draw_input(tree: Tree, variables: int, stream: Stream) -> Tree:
    """Draw an input, more often one that the tree already uses."""
    for _ in range(3):
        node = below(stream, len(tree))
        if tree[node].op == VARIABLE and uniform(stream) < 0.7:
            return subtree(tree, node)
    return leaf(VARIABLE, float(below(stream, variables)))


@kernel(allocates=True)
def draw_argument(tree: Tree, kit: Toolkit, columns: Matrix, stream: Stream) -> Tree:
    kind, variables = uniform(stream), len(columns)
    if kind < 0.2:
        node = below(stream, len(tree))
        if 1 < tree[node].size < 12:
            return subtree(tree, node)
    if kind < 0.4:
        small = min(len(kit.sizes) - 1, _SMALL_ENTRIES_PER_INPUT * variables)
        return member(kit.trees, 1 + below(stream, small))
    argument = _draw_input(tree, variables, stream)
    if kind < 0.5 and variables > 1:
        other, row = _draw_input(tree, variables, stream), below(stream, columns.shape[1])
        ratio = columns[int(argument[0].value), row] / columns[int(other[0].value), row]
        return join(ADD, argument, join(MUL, leaf(CONSTANT, ratio * normal(stream)), other))
    for _ in range(3):
        if uniform(stream) < (0.55 if variables > 1 else 0.15):
            argument = join(
                MUL if uniform(stream) < 0.6 else DIV,
                argument,
                _draw_input(tree, variables, stream),
            )
        else:
            break
    return argument


@kernel(allocates=True)
def draw_family(tree: Tree, columns: Matrix, kit: Toolkit, stream: Stream) -> Family:
    shape = member(kit.shapes, below(stream, len(kit.shapes.starts) - 1))
    argument = draw_argument(tree, kit, columns, stream)
    values = values_of(argument, columns)
    rows, is_wave = len(values), shape[len(shape) - 1].op in (SIN, COS)
    centre = values[below(stream, rows)] if not is_wave and uniform(stream) < 0.3 else 0.0
    reference = values[below(stream, rows)] if is_wave else centre
    width = 0.0
    for _ in range(4):
        width += 0.25 * abs(values[below(stream, rows)] - reference)
    count, jitter = _WAVES if is_wave else _SCALES, uniform(stream)
    slopes, offsets, inputs = np.empty(count), np.empty(count), np.empty((1, rows))
    table = np.empty((count, rows))
    # A wave's frequencies are evenly spaced, in two phases; other scales double, with both signs.
    spacing = 0.1 * 10.0 ** uniform(stream)
    for k in range(count):
        if is_wave:
            slopes[k] = (k // 2 + jitter) * spacing / width
            offsets[k] = 0.01 + 0.5 * math.pi * (k % 2)
        else:
            slopes[k] = (1 - 2 * (k % 2)) * 2.0 ** (k // 2 - 7 + jitter) / width
            offsets[k] = -slopes[k] * centre
        slope, offset, out = slopes[k], offsets[k], inputs[0]
        for row in range(rows):
            value = slope * values[row] + offset
            out[row] = value if abs(value) < 1e5 else np.nan
        evaluate(shape, inputs, table[k])
    return Family(shape, argument, slopes, offsets, table)


@kernel(allocates=True)
def family_member(family: Family, index: int) -> Tree:
    inside = join(MUL, leaf(CONSTANT, family.slopes[index]), family.argument)
    inside = join(ADD, inside, leaf(CONSTANT, family.offsets[index]))
    hole = 0
    while family.shape[hole].op != VARIABLE:
        hole += 1
    return splice(family.shape, hole, inside)

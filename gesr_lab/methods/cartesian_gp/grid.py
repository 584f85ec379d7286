"""The grid: its active path, the program that this amounts to, and its mutation.

A genome is a gene for each node, column by column, and a last one whose `a` is the output. An
address counts the inputs first and then the nodes. A CONSTANT node reads nothing.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.operators import CONSTANT, OPERATORS, POWER, VARIABLE, arity
from gesr_lab.expr.random_trees import Grammar
from gesr_lab.kernels.arrays import Indices
from gesr_lab.kernels.jit import inline, kernel
from gesr_lab.kernels.random import Stream, below, uniform
from gesr_lab.search.genes import Genes, random_value
from gesr_lab.search.genomes import GridGenome, GridNode, label_of
from gesr_lab.search.programs import Program, blank_program, emit

# Drawn evenly over all addresses, a late node would hardly ever read an input.
_INPUT_CHANCE = 0.3


class Layout(NamedTuple):
    grammar: Grammar
    rows: int
    levels_back: int


@kernel()
def mark_active(genes: Genes, variables: int, active: Indices) -> None:
    """Set 1 for each gene that the output depends on, and 0 for the others."""
    last = len(genes) - 1
    for i in range(len(genes)):
        active[i] = i == last
    for i in range(last, -1, -1):
        if active[i]:
            for side in range(1 if i == last else arity(genes[i].op)):
                address = genes[i].b if side else genes[i].a
                if address >= variables:
                    active[address - variables] = 1


@inline
def _read(
    address: int, variables: int, places: Indices, program: Program, end: int
) -> tuple[int, int]:
    if address >= variables:
        return places[address - variables], end
    return end, emit(program, end, VARIABLE, 0, 0, float(address), 0)


@kernel(allocates=True)
def decode(genes: Genes, variables: int) -> Program:
    places = np.empty(len(genes), np.int64)
    mark_active(genes, variables, places)
    program, end = blank_program(3 * len(genes)), 0
    for i in range(len(genes) - 1):
        if places[i]:
            a = b = 0
            if arity(genes[i].op) > 0:
                a, end = _read(genes[i].a, variables, places, program, end)
                b = a
            if arity(genes[i].op) == 2:
                b, end = _read(genes[i].b, variables, places, program, end)
            places[i] = end
            end = emit(program, end, genes[i].op, a, b, genes[i].value, i)
    _, end = _read(genes[len(genes) - 1].a, variables, places, program, end)
    return program[:end]


@kernel()
def _redraw(genes: Genes, i: int, part: int, layout: Layout, stream: Stream) -> None:
    """Draw a node's new operator (part 0) or input (1 or 2). The output has part 1 only."""
    gene, grammar = genes[i], layout.grammar
    if part == 0:
        is_constant = uniform(stream) < grammar.constant_chance
        gene.op = (
            CONSTANT if is_constant else grammar.operators[below(stream, len(grammar.operators))]
        )
        gene.value = random_value(gene.op == POWER, stream) if gene.op in (CONSTANT, POWER) else 0.0
        return
    is_output, column = i == len(genes) - 1, i // layout.rows
    first = 0 if is_output else max(0, column - layout.levels_back) * layout.rows
    nodes = column * layout.rows - first
    if not is_output and uniform(stream) < _INPUT_CHANCE:
        nodes = 0
    address = below(stream, grammar.variables + nodes)
    address += first if address >= grammar.variables else 0
    if part == 1:
        gene.a = address
    else:
        gene.b = address


@kernel()
def randomise(genes: Genes, layout: Layout, stream: Stream) -> None:
    for i in range(len(genes)):
        gene = genes[i]
        gene.op, gene.changed, gene.target, gene.b, gene.value = CONSTANT, 0, 0, 0, 0.0
        for part in range(3):
            if part == 1 or i < len(genes) - 1:
                _redraw(genes, i, part, layout, stream)


@kernel()
def mutate(genes: Genes, active: Indices, rate: float, layout: Layout, stream: Stream) -> bool:
    """Redraw each gene with chance `rate`, and at least one. True if the program has changed."""
    count, effective = 3 * (len(genes) - 1) + 1, False
    # The gaps between mutated genes are geometric, which saves a draw for each of the others.
    per_gap = 1.0 / math.log1p(-max(rate, 1e-12))
    place = int(math.log(1.0 - uniform(stream)) * per_gap)
    only_one = place >= count
    if only_one:
        place = below(stream, count)
    while place < count:
        i, part = place // 3, 1 if place == count - 1 else place % 3
        op, a, b, value = genes[i].op, genes[i].a, genes[i].b, genes[i].value
        _redraw(genes, i, part, layout, stream)
        differs = op != genes[i].op or a != genes[i].a or b != genes[i].b or value != genes[i].value
        effective |= differs and active[i] == 1 and (place == count - 1 or part <= arity(op))
        place += count if only_one else 1 + int(math.log(1.0 - uniform(stream)) * per_gap)
    return effective


def drawing(genes: Genes, rows: int, feature_names: Sequence[str]) -> GridGenome:
    active = np.empty(len(genes), np.int64)
    mark_active(genes, len(feature_names), active)
    *cells, (_, output_changed, _, output, _, _) = genes.tolist()
    nodes = tuple(
        GridNode(
            label_of(op, value, ()),
            (a, b)[: 0 if op == CONSTANT else OPERATORS[op].arity],
            bool(active[i]),
            bool(changed),
        )
        for i, (op, changed, _, a, b, value) in enumerate(cells)
    )
    inputs = tuple(feature_names)
    return GridGenome(rows, len(nodes) // rows, inputs, nodes, output, bool(output_changed))

"""Makes and scores a generation of instruction lists."""

from typing import NamedTuple

import numpy as np

from gesr_lab.expr.operators import IF_LESS, POWER
from gesr_lab.expr.random_trees import Grammar
from gesr_lab.kernels.arrays import Indices
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import Stream, below, open_stream, uniform
from gesr_lab.methods.linear_gp.machine import LITERAL, decode, effective, operand_count
from gesr_lab.search.genes import GENE, Genes, GeneTable, paste_genes, random_value, store_constants
from gesr_lab.search.mating import CONSTANT_FIT, COPY, SHARED_ORIGINS, VARIATION, Plan, admit
from gesr_lab.search.program_fitting import fit_program
from gesr_lab.search.programs import program_size
from gesr_lab.search.scoring import SCORE_WIDTH, Judge, assess

ORIGINS = (*SHARED_ORIGINS, "crossover", "macro mutation", "micro mutation")
CROSSOVER, MACRO, MICRO = range(len(SHARED_ORIGINS), len(ORIGINS))

_FIRST_LENGTH, _LONGEST_SEGMENT = 12, 6
_REGISTER_CHANCE, _INSERTION_CHANCE = 0.6, 0.6
# A mutation is drawn again this often while it misses the effective instructions.
_AIMS = 3


class Machine(NamedTuple):
    grammar: Grammar
    registers: int
    branch_rate: float


class Listings(NamedTuple):
    """Instruction lists end to end: list i is genes[starts[i]:starts[i + 1]]."""

    genes: Genes
    starts: Indices


@kernel()
def _random_address(machine: Machine, stream: Stream) -> int:
    if uniform(stream) < _REGISTER_CHANCE:
        return below(stream, machine.registers)
    return machine.registers + below(stream, machine.grammar.variables)


@kernel()
def _redraw(genes: Genes, i: int, part: int, machine: Machine, stream: Stream) -> None:
    """Draw a new operator (part 0), target (1) or operand (2 or 3)."""
    gene, operators = genes[i], machine.grammar.operators
    gene.changed = True
    if part == 0:
        is_branch = uniform(stream) < machine.branch_rate
        gene.op = IF_LESS if is_branch else operators[below(stream, len(operators))]
    elif part == 1:
        gene.target = below(stream, machine.registers)
    else:
        operand = _random_address(machine, stream)
        if uniform(stream) < machine.grammar.constant_chance:
            operand, gene.value = LITERAL, random_value(False, stream)
        if part == 2:
            gene.a = operand
        else:
            gene.b = operand
    # A gene has one value, and an instruction on constants alone would be a constant.
    if gene.a == LITERAL and (gene.b == LITERAL or operand_count(gene.op) == 1):
        gene.a = _random_address(machine, stream)
    if gene.op == POWER:
        gene.value = random_value(True, stream)


@kernel()
def _randomise(genes: Genes, i: int, machine: Machine, stream: Stream) -> None:
    genes[i].a, genes[i].b, genes[i].value = 0, 0, 1.0
    for part in range(4):
        _redraw(genes, i, part, machine, stream)


@kernel(allocates=True)
def _aim(genes: Genes, registers: int, stream: Stream) -> int:
    flags, i = effective(genes, registers), below(stream, len(genes))
    for _ in range(_AIMS):
        i = i if flags[i] else below(stream, len(genes))
    return i


@kernel(allocates=True)
def vary(
    origin: int, genes: Genes, mate: Genes, machine: Machine, stream: Stream, out: Genes
) -> int:
    """Write the child into `out`, whose length limits it, and return the child's length."""
    length = len(genes)
    if origin == CROSSOVER:
        cut, start = below(stream, length), below(stream, len(mate))
        removed = 1 + below(stream, min(length - cut, _LONGEST_SEGMENT))
        room = min(len(mate) - start, _LONGEST_SEGMENT, len(out) - length + removed)
        end = paste_genes(genes[:cut], out, 0, False)
        end = paste_genes(mate[start : start + 1 + below(stream, room)], out, end, True)
        return paste_genes(genes[cut + removed :], out, end, False)
    if (
        origin == MACRO
        and length < len(out)
        and (length == 1 or uniform(stream) < _INSERTION_CHANCE)
    ):
        at = below(stream, length + 1)
        paste_genes(genes[at:], out, paste_genes(genes[:at], out, 0, False) + 1, False)
        for _ in range(_AIMS + 1):
            _randomise(out, at, machine, stream)
            if effective(out[: length + 1], machine.registers)[at]:
                break
        return length + 1
    at = _aim(genes, machine.registers, stream)
    if origin == MACRO and length > 1:
        return paste_genes(genes[at + 1 :], out, paste_genes(genes[:at], out, 0, False), False)
    paste_genes(genes, out, 0, False)
    _redraw(out, at, below(stream, 2 + operand_count(genes[at].op)), machine, stream)
    return length


@kernel(allocates=True)
def write_first(
    first: int,
    last: int,
    plan: Plan,
    machine: Machine,
    judge: Judge,
    table: GeneTable,
    lengths: Indices,
) -> None:
    registers, variables = machine.registers, machine.grammar.variables
    for slot in range(first, last):
        stream, genes = open_stream(plan.seed, plan.generation, slot, VARIATION), table[slot]
        length = 1 + below(stream, min(_FIRST_LENGTH, len(genes)))
        for i in range(length):
            _randomise(genes, i, machine, stream)
            genes[i].changed = False
        while (
            length > 1
            and program_size(decode(genes[:length], registers, variables)) > judge.max_size
        ):
            length -= 1
        lengths[slot] = length
        assess(decode(genes[:length], registers, variables), judge, plan.scores[slot])


@kernel(allocates=True)
def breed(
    first: int,
    last: int,
    plan: Plan,
    before: Listings,
    machine: Machine,
    judge: Judge,
    table: GeneTable,
    lengths: Indices,
) -> None:
    registers, variables = machine.registers, machine.grammar.variables
    score, child, starts = np.empty(SCORE_WIDTH), np.empty(table.shape[1], GENE), before.starts
    for slot in range(first, last):
        origin = plan.origins[slot]
        parent = before.genes[starts[plan.parents[slot]] : starts[plan.parents[slot] + 1]]
        lengths[slot] = paste_genes(parent, table[slot], 0, False)
        if origin == CONSTANT_FIT:
            program = decode(parent, registers, variables)
            if fit_program(program, judge, score) and admit(plan, slot, score):
                store_constants(program, table[slot])
            else:
                plan.origins[slot] = COPY
        elif origin != COPY:
            stream = open_stream(plan.seed, plan.generation, slot, VARIATION)
            mate = before.genes[starts[plan.mates[slot]] : starts[plan.mates[slot] + 1]]
            length = vary(origin, parent, mate, machine, stream, child)
            assess(decode(child[:length], registers, variables), judge, score)
            if admit(plan, slot, score):
                lengths[slot] = length
                for i in range(length):
                    table[slot, i] = child[i]

"""The register machine: which instructions matter, and the program that they amount to.

An operand is a register, then an input, or LITERAL for the gene's own value. Register k starts as
input k (wrapping round), and register 0 is the output. A branch skips the next instruction unless
a < b, so branches in a row must all hold.
"""

from collections.abc import Sequence

import numpy as np

from gesr_lab.expr.operators import CONSTANT, IF_LESS, OPERATORS, VARIABLE, arity
from gesr_lab.kernels.arrays import Indices
from gesr_lab.kernels.jit import inline, kernel
from gesr_lab.search.genes import Genes
from gesr_lab.search.genomes import Instruction, LinearGenome, label_of
from gesr_lab.search.programs import Program, blank_program, emit

LITERAL = -1


@inline
def operand_count(op: int) -> int:
    return 2 if op == IF_LESS else arity(op)


@kernel(allocates=True)
def effective(genes: Genes, registers: int) -> Indices:
    """Return 1 for each instruction that can reach the output, and 0 for each intron."""
    flags, needed = np.empty(len(genes), np.int64), np.empty(registers, np.int64)
    for register in range(registers):
        needed[register] = register == 0
    for i in range(len(genes) - 1, -1, -1):
        gene = genes[i]
        if gene.op == IF_LESS:
            flags[i] = flags[i + 1] if i + 1 < len(genes) else 0
        else:
            flags[i] = needed[gene.target]
            # Where a branch skips it, the register keeps its earlier value.
            if i == 0 or genes[i - 1].op != IF_LESS:
                needed[gene.target] = 0
        for side in range(operand_count(gene.op) * flags[i]):
            operand = gene.b if side else gene.a
            if 0 <= operand < registers:
                needed[operand] = 1
    return flags


@kernel()
def _read(
    genes: Genes, i: int, side: int, variables: int, holders: Indices, program: Program, end: int
) -> tuple[int, int]:
    """Return the step that holds an operand, written now if a leaf, and the next free place."""
    operand = int(genes[i].target if side == 2 else genes[i].b if side == 1 else genes[i].a)
    if operand == LITERAL:
        return end, emit(program, end, CONSTANT, 0, 0, genes[i].value, i)
    if operand < len(holders) and holders[operand] >= 0:
        return holders[operand], end
    column = operand % variables if operand < len(holders) else operand - len(holders)
    return end, emit(program, end, VARIABLE, 0, 0, float(column), i)


@kernel(allocates=True)
def decode(genes: Genes, registers: int, variables: int) -> Program:
    """Drop the introns, and give each value that a register holds a step of its own."""
    flags, holders = effective(genes, registers), np.empty(registers, np.int64)
    for register in range(registers):
        holders[register] = -1
    program, end = blank_program(4 * len(genes) + 1), 0
    for i in range(len(genes)):
        if not flags[i] or genes[i].op == IF_LESS:
            continue
        a, end = _read(genes, i, 0, variables, holders, program, end)
        b = a
        if arity(genes[i].op) == 2:
            b, end = _read(genes, i, 1, variables, holders, program, end)
        end = emit(program, end, genes[i].op, a, b, genes[i].value, i)
        branch = i - 1
        while branch >= 0 and genes[branch].op == IF_LESS:
            then = end - 1
            otherwise, end = _read(genes, i, 2, variables, holders, program, end)
            a, end = _read(genes, branch, 0, variables, holders, program, end)
            b, end = _read(genes, branch, 1, variables, holders, program, end)
            end = emit(program, end, IF_LESS, a, b, 0.0, branch)
            program[end - 1].c, program[end - 1].d = then, otherwise
            branch -= 1
        holders[genes[i].target] = end - 1
    if end == 0:
        end = emit(program, 0, VARIABLE, 0, 0, 0.0, 0)
    return program[:end]


def listing(genes: Genes, registers: int, feature_names: Sequence[str]) -> LinearGenome:
    prefix = "r"
    while any(f"{prefix}{k}" in feature_names for k in range(registers)):
        prefix += "_"
    names = [*(f"{prefix}{k}" for k in range(registers)), *feature_names]
    flags, lines, guarded = effective(genes, registers), [], False
    for flag, (op, changed, target, *operands, value) in zip(flags, genes.tolist(), strict=True):
        a, b = (f"{value:.4g}" if each == LITERAL else names[each] for each in operands)
        label = label_of(op, value, ())
        if op == IF_LESS:
            text = f"if {a} < {b}"
        elif OPERATORS[op].arity == 2:
            text = f"{names[target]} = {a} {label} {b}"
        else:
            text = f"{names[target]} = " + (f"{a}{label}" if label[0] == "^" else f"{label}({a})")
        lines.append(Instruction(text, not flag, bool(changed), guarded))
        guarded = op == IF_LESS
    starts = tuple((names[k], feature_names[k % len(feature_names)]) for k in range(registers))
    return LinearGenome(starts, tuple(lines), names[0])

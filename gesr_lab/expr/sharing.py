"""Decides which steps are written once under a name, so that text grows only linearly."""

from collections.abc import Sequence

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Step, use_counts

# Repeating this many nodes is easier on the reader than a list of names.
_TOLERATED_REPEATS = 40
# Compilers, spreadsheets, TeX and sympy's printers all limit nesting.
_MAX_NESTING = 30.0
# One more term of a sum, or factor of a product, opens no bracket.
_CHAIN_NESTING = 0.1
_CHAINS = {op.ADD: "sum", op.SUB: "sum", op.MUL: "product", op.DIV: "product"}
_SYMPY_MAX_NODES, _SYMPY_MAX_NESTING = 2000, 60.0


def _mentions(step: Step) -> tuple[int, ...]:
    """A guarded division spells out each of its operands twice."""
    return step.operands * 2 if step.op == op.SAFE_DIV else step.operands


def _nesting(steps: Sequence[Step], step: Step, depths: Sequence[float]) -> float:
    costs = [depths[operand] + 1 for operand in step.operands]
    if step.op in _CHAINS and _CHAINS.get(steps[step.operands[0]].op) == _CHAINS[step.op]:
        costs[0] += _CHAIN_NESTING - 1
    return max(costs, default=0.0)


def _written_size(steps: Sequence[Step]) -> float:
    sizes: list[float] = []
    for step in steps:
        sizes.append(1.0 + sum(sizes[operand] for operand in _mentions(step)))
    return sizes[-1]


def named_steps(steps: Sequence[Step]) -> list[int]:
    """The steps to name, in order. Empty for a formula that reads well as one expression."""
    live = [index for index, uses in enumerate(use_counts(steps)) if uses]
    mentions = [0] * len(steps)
    for index in live:
        for operand in _mentions(steps[index]):
            mentions[operand] += 1
    name_shared = _written_size(steps) > 1 + sum(mentions) + _TOLERATED_REPEATS
    named, depths = [], [0.0] * len(steps)
    for index in live[:-1]:
        depth = _nesting(steps, steps[index], depths)
        if depth >= _MAX_NESTING or (name_shared and depth and mentions[index] > 1):
            named.append(index)
        else:
            depths[index] = depth
    return named


def too_large_for_sympy(steps: Sequence[Step]) -> bool:
    """Whether sympy, which walks an expression as a tree and recursively, would struggle."""
    depths: list[float] = []
    for step in steps:
        depths.append(_nesting(steps, step, depths))
    return depths[-1] > _SYMPY_MAX_NESTING or _written_size(steps) > _SYMPY_MAX_NODES

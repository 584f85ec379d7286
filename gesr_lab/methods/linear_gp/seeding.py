"""Writes a guess as instructions."""

import numpy as np

from gesr_lab.expr.operators import CONSTANT, MUL, VARIABLE
from gesr_lab.expr.tree import Tree, to_formula
from gesr_lab.methods.linear_gp.machine import LITERAL
from gesr_lab.search.genes import GENE, Genes


def instructions_of(tree: Tree, registers: int) -> Genes | None:
    """Return None if the registers are too few. No operator may have only constant operands."""
    steps = to_formula(tree, ()).steps
    if steps[-1].op == CONSTANT:
        return None
    if steps[-1].op == VARIABLE:
        return np.array([(MUL, 0, 0, registers + int(steps[-1].value), LITERAL, 1.0)], GENE)
    # Sethi and Ullman's order: the operand that needs more registers goes first.
    needs: list[int] = []
    for step in steps:
        below = [needs[each] for each in step.operands]
        needs.append(max(below) + (below.count(max(below)) == 2 or not any(below)) if below else 0)
    if needs[-1] > registers:
        return None
    backwards, waiting = [], [(len(steps) - 1, 0)]
    while waiting:
        index, target = waiting.pop()
        op, operands, value = steps[index]
        inner = sorted((each for each in operands if needs[each]), key=lambda each: -needs[each])
        addresses = {each: target + order for order, each in enumerate(inner)}
        waiting += addresses.items()
        for each in operands:
            if steps[each].op == CONSTANT:
                addresses[each], value = LITERAL, steps[each].value
            elif steps[each].op == VARIABLE:
                addresses[each] = registers + int(steps[each].value)
        backwards.append((op, 0, target, addresses[operands[0]], addresses[operands[-1]], value))
    return np.array(backwards[::-1], GENE)

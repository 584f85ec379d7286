"""How hard a tree is to write down and to read."""

from gesr_lab.expr.operators import CONSTANT, COS, EXP, LOG, POWER, SIN, TANH
from gesr_lab.expr.tree import Tree, subtree_start
from gesr_lab.kernels.jit import kernel


@kernel()
def count_free_numbers(tree: Tree) -> int:
    """Count the constants and exponents that are not marked as simple."""
    count = 0
    for i in range(len(tree)):
        count += tree[i].op in (CONSTANT, POWER) and not tree[i].fixed
    return count


@kernel()
def complexity(tree: Tree) -> int:
    """Count nodes, 2 more for a number that is not simple, 1 for a function, 2 for nesting one."""
    if len(tree) == 1:
        return 1
    total, last_function = len(tree) + 2 * count_free_numbers(tree), -1
    for i in range(len(tree)):
        if tree[i].op in (SIN, COS, EXP, LOG, TANH):
            total += 3 if last_function >= subtree_start(tree, i) else 1
            last_function = i
    return total

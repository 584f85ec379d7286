"""What a generation's mutations read from and write to."""

from typing import NamedTuple

import numpy as np

from gesr_lab.expr.intervals import is_bounded
from gesr_lab.expr.operators import MUL, POWER, SQRT
from gesr_lab.expr.tree import NODE, Forest, Tree, TreeTable, count_functions, height, paste
from gesr_lab.kernels.arrays import Indices, Matrix
from gesr_lab.kernels.jit import kernel


class Limits(NamedTuple):
    """`operators` has a bit for each opcode that is allowed."""

    size: int
    functions: int
    depth: int
    protect: bool
    ranges: Matrix
    operators: int


class Brood(NamedTuple):
    """Slot i turns parent i into child i by operator i. A child of size 0 was not accepted."""

    seed: int
    generation: int
    parents: Forest
    operators: Indices
    children: TreeTable
    sizes: Indices


def brood_of(
    seed: int, generation: int, parents: Forest, operators: np.ndarray, max_size: int
) -> Brood:
    children = np.empty((len(operators), max_size), NODE)
    sizes = np.zeros(len(operators), np.int64)
    return Brood(int(seed), int(generation), parents, operators.astype(np.int64), children, sizes)


@kernel()
def is_allowed(tree: Tree, limits: Limits) -> bool:
    if len(tree) > limits.size or count_functions(tree) > limits.functions:
        return False
    for i in range(len(tree)):
        # A whole power is a product, and half of one a root.
        op, exponent = int(tree[i].op), tree[i].value
        if op == POWER and exponent > 0.0 and exponent % 0.5 == 0.0:
            op = MUL if exponent % 1.0 == 0.0 else SQRT
        if not limits.operators >> op & 1:
            return False
    return height(tree) <= limits.depth and (not limits.protect or is_bounded(tree, limits.ranges))


@kernel()
def deliver(child: Tree, brood: Brood, slot: int, limits: Limits) -> None:
    if is_allowed(child, limits):
        brood.sizes[slot] = paste(child, brood.children[slot], 0)

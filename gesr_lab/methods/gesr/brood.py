"""What a generation's mutations read from and write to."""

from typing import NamedTuple

import numpy as np

from gesr_lab.expr.intervals import is_bounded
from gesr_lab.expr.tree import NODE, Forest, Tree, TreeTable, count_functions, height, paste
from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.search.fitness import tree_error
from gesr_lab.search.rows import Rows


class Limits(NamedTuple):
    size: int
    functions: int
    depth: int
    protect: bool
    ranges: Matrix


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
    return height(tree) <= limits.depth and (not limits.protect or is_bounded(tree, limits.ranges))


@kernel()
def deliver(child: Tree, brood: Brood, slot: int, limits: Limits) -> None:
    if is_allowed(child, limits):
        brood.sizes[slot] = paste(child, brood.children[slot], 0)


@kernel()
def score_children(first: int, last: int, brood: Brood, rows: Rows, errors: Vector) -> None:
    for slot in range(first, last):
        size = brood.sizes[slot]
        errors[slot] = tree_error(brood.children[slot, :size], rows) if size else np.inf

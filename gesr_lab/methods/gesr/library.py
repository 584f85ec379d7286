"""The library of subtrees that mutations draw on. Entry 0 is always the constant 1."""

from typing import NamedTuple

import numpy as np

from gesr_lab.expr.complexity import complexity
from gesr_lab.expr.evaluate import node_values, semantics_of
from gesr_lab.expr.intervals import is_bounded
from gesr_lab.expr.operators import CONSTANT, COS, SIN, VARIABLE
from gesr_lab.expr.random_trees import Grammar, random_tree
from gesr_lab.expr.tree import (
    NODE,
    Forest,
    TreeTable,
    forest_of,
    height,
    leaf,
    member,
    pack,
    paste,
    subtree,
)
from gesr_lab.kernels.arrays import Indices, Matrix, Vector
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.linear import dot
from gesr_lab.kernels.random import Stream, below

_DEPTH = 3
_DRAWS_PER_ENTRY = 6
_LARGEST_DONATION = 31


class Library(NamedTuple):
    """Subtrees with their sizes, counts of function nodes, heights and values on a row sample."""

    trees: Forest
    sizes: Indices
    functions: Indices
    heights: Indices
    semantics: Matrix


@kernel()
def _measure(trees: Forest, heights: Indices) -> None:
    for index in range(len(heights)):
        heights[index] = height(trees.nodes[trees.starts[index] : trees.starts[index + 1]])


def library_of(trees: Forest, columns: Matrix) -> Library:
    functions = np.add.reduceat((trees.nodes["op"] > VARIABLE).astype(np.int64), trees.starts[:-1])
    heights = np.empty(len(functions), np.int64)
    _measure(trees, heights)
    return Library(trees, np.diff(trees.starts), functions, heights, semantics_of(trees, columns))


@kernel(allocates=True)
def grow_trees(
    grammar: Grammar,
    depth: int,
    ranges: Matrix,
    protect: bool,
    stream: Stream,
    table: TreeTable,
    sizes: Indices,
) -> None:
    """Fill a table with random trees from 1 to `depth` deep that fit its rows."""
    for slot in range(len(sizes)):
        tree = leaf(VARIABLE, float(below(stream, grammar.variables)))
        for _ in range(20):
            drawn = random_tree(grammar, 1 + below(stream, depth), 0.25, stream)
            if len(drawn) <= table.shape[1] and (not protect or is_bounded(drawn, ranges)):
                tree = drawn
                break
        sizes[slot] = paste(tree, table[slot], 0)


def distinct(semantics: Matrix) -> np.ndarray:
    """Return the first of each set of finite rows that are multiples of one another, in order."""
    with np.errstate(all="ignore"):
        directions = semantics / np.abs(semantics).max(axis=1, keepdims=True)
        keys = np.abs(np.sum(directions * np.sin(np.arange(1.0, semantics.shape[1] + 1)), axis=1))
    usable = np.flatnonzero(np.isfinite(keys))
    return usable[np.sort(np.unique(np.round(keys[usable], 11), return_index=True)[1])]


def _readable_first(trees: Forest, columns: Matrix) -> np.ndarray:
    """Order trees by complexity, less those with a wave too fast for the rows to show."""
    ratings = np.empty(len(trees.starts) - 1)
    _rate(trees, columns, ratings)
    return np.argsort(ratings, kind="stable")[: np.isfinite(ratings).sum()]


@kernel(allocates=True)
def _rate(trees: Forest, columns: Matrix, out: Vector) -> None:
    for index in range(len(out)):
        tree = member(trees, index)
        out[index], values = complexity(tree), node_values(tree, columns)
        for i in range(len(tree)):
            if (
                tree[i].op in (SIN, COS)
                and not dot(values[i - 1], values[i - 1]) < 1e6 * columns.shape[1]
            ):
                out[index] = np.inf


def random_library(
    core: Forest,
    grammar: Grammar,
    size: int,
    columns: Matrix,
    ranges: Matrix,
    protect: bool,
    curated: bool,
    stream: Stream,
) -> Forest:
    """Fill up the core with small trees, no two of which point the same way in semantic space.

    A `curated` library keeps its whole core, has no constant but 1, and prefers readable trees.
    """
    draws = _DRAWS_PER_ENTRY * size
    table, sizes = np.empty((draws, (2 << _DEPTH) - 1), NODE), np.empty(draws, np.int64)
    grow_trees(grammar, _DEPTH, ranges, protect, stream, table, sizes)
    drawn, few_columns = pack(table, sizes), np.ascontiguousarray(columns[:, :32])
    if curated:
        drawn.nodes["value"][drawn.nodes["op"] == CONSTANT] = 1.0
        drawn.nodes["fixed"] = 1
    order = (
        _readable_first(drawn, few_columns[:, :8].copy())
        if curated
        else np.argsort(sizes, kind="stable")
    )
    trees, reserved = core.extended(drawn.take(order)), len(core.starts) - 1 if curated else 0
    kept = np.union1d(np.arange(reserved), distinct(semantics_of(trees, few_columns)))
    return trees.take(kept[: max(size, reserved)])


def with_donations(
    library: Forest, donors: Forest, count: int, capacity: int, reserved: int, stream: Stream
) -> Forest:
    """Add random subtrees of the donors. In a full library each ousts an unreserved entry."""
    entries = list(range(len(library.starts) - 1))
    gifts: list[np.ndarray] = []
    for _ in range(count):
        donor = donors.tree(below(stream, len(donors.starts) - 1))
        nodes = np.flatnonzero((donor["size"] > 1) & (donor["size"] <= _LARGEST_DONATION))
        if len(nodes):
            index = len(library.starts) - 1 + len(gifts)
            gifts.append(subtree(donor, nodes[below(stream, len(nodes))]))
            if len(entries) < capacity or len(entries) == reserved:
                entries.append(index)
            else:
                entries[reserved + below(stream, len(entries) - reserved)] = index
    return library.extended(forest_of(gifts)).take(np.array(entries))

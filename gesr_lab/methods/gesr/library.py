"""The library of subtrees that mutations draw on. Entry 0 is always the constant 1."""

from typing import NamedTuple

import numpy as np

from gesr_lab.expr.evaluate import semantics_of
from gesr_lab.expr.intervals import is_bounded
from gesr_lab.expr.operators import CONSTANT, VARIABLE
from gesr_lab.expr.random_trees import Grammar, random_tree
from gesr_lab.expr.tree import NODE, Forest, TreeTable, forest_of, leaf, pack, paste, subtree
from gesr_lab.kernels.arrays import Indices, Matrix
from gesr_lab.kernels.jit import kernel
from gesr_lab.kernels.random import Stream, below, open_stream
from gesr_lab.methods.gesr.streams import LIBRARY

_DEPTH = 3
_DRAWS_PER_ENTRY = 6
_LARGEST_DONATION = 31


class Library(NamedTuple):
    """Subtrees with their sizes, counts of function nodes and values on a row sample."""

    trees: Forest
    sizes: Indices
    functions: Indices
    semantics: Matrix


def library_of(trees: Forest, columns: Matrix) -> Library:
    functions = np.add.reduceat((trees.nodes["op"] > VARIABLE).astype(np.int64), trees.starts[:-1])
    return Library(trees, np.diff(trees.starts), functions, semantics_of(trees, columns))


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


def random_library(
    grammar: Grammar, size: int, columns: Matrix, ranges: Matrix, protect: bool, seed: int
) -> Forest:
    """Draw up to `size` small trees, no two of which point the same way in semantic space."""
    draws = _DRAWS_PER_ENTRY * size
    table, sizes = np.empty((draws, (2 << _DEPTH) - 1), NODE), np.empty(draws, np.int64)
    grow_trees(grammar, _DEPTH, ranges, protect, open_stream(seed, 0, 0, LIBRARY), table, sizes)
    leaves = [leaf(CONSTANT, 1.0), *(leaf(VARIABLE, i) for i in range(grammar.variables))]
    trees = forest_of(leaves).extended(pack(table, sizes).take(np.argsort(sizes, kind="stable")))
    few_columns = np.ascontiguousarray(columns[:, :32])
    return trees.take(distinct(semantics_of(trees, few_columns))[:size])


def with_donations(
    library: Forest, donors: Forest, count: int, capacity: int, stream: Stream
) -> Forest:
    """Add random subtrees of the donors. In a full library each takes a random entry's place."""
    entries = list(range(len(library.starts) - 1))
    gifts: list[np.ndarray] = []
    for _ in range(count):
        donor = donors.tree(below(stream, len(donors.starts) - 1))
        nodes = np.flatnonzero((donor["size"] > 1) & (donor["size"] <= _LARGEST_DONATION))
        if len(nodes):
            index = len(library.starts) - 1 + len(gifts)
            gifts.append(subtree(donor, nodes[below(stream, len(nodes))]))
            if len(entries) < capacity:
                entries.append(index)
            else:
                entries[1 + below(stream, len(entries) - 1)] = index
    return library.extended(forest_of(gifts)).take(np.array(entries))

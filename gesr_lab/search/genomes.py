"""Each encoding as plain data, for display. Values are in search units, before sign and scale.

`changed` compares an element with the individual's parent, whether or not the output moved.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gesr_lab.expr.formula import Formula
from gesr_lab.expr.operators import CONSTANT, OPERATORS, POWER, VARIABLE


@dataclass(frozen=True)
class TreeNode:
    label: str
    children: tuple[int, ...]
    changed: bool


@dataclass(frozen=True)
class TreeGenome:
    """Children come before their parent, so the root is the last node."""

    nodes: tuple[TreeNode, ...]


@dataclass(frozen=True)
class Instruction:
    """`text` reads "r0 = r1 + x" or "if r1 < 3". A `guarded` one runs if the line above holds."""

    text: str
    intron: bool
    changed: bool
    guarded: bool


@dataclass(frozen=True)
class LinearGenome:
    """`registers` pairs each register's name with the input that it starts from."""

    registers: tuple[tuple[str, str], ...]
    instructions: tuple[Instruction, ...]
    output: str


@dataclass(frozen=True)
class GridNode:
    label: str
    inputs: tuple[int, ...]
    active: bool
    changed: bool


@dataclass(frozen=True)
class GridGenome:
    """Node k is in column k // rows and row k % rows.

    A node's `inputs` and the `output` are addresses: first the grid's `inputs`, then its nodes.
    """

    rows: int
    columns: int
    inputs: tuple[str, ...]
    nodes: tuple[GridNode, ...]
    output: int
    output_changed: bool


@dataclass(frozen=True)
class Coefficient:
    name: str
    value: float
    changed: bool


@dataclass(frozen=True)
class CoefficientGenome:
    """A linear model, in the caller's units."""

    coefficients: tuple[Coefficient, ...]
    intercept: float


Genome = TreeGenome | LinearGenome | GridGenome | CoefficientGenome


def label_of(op: int, value: float, feature_names: Sequence[str]) -> str:
    if op == CONSTANT:
        return f"{value:.4g}"
    if op == VARIABLE:
        return feature_names[int(value)]
    return f"^{value:.4g}" if op == POWER else OPERATORS[op].label


def tree_genome(formula: Formula, changed: range = range(0)) -> TreeGenome:
    return TreeGenome(
        tuple(
            TreeNode(label_of(op, value, formula.feature_names), tuple(operands), i in changed)
            for i, (op, operands, value) in enumerate(formula.steps)
        )
    )


def marked_against(child: TreeGenome, parent: TreeGenome) -> TreeGenome:
    """Flag the nodes that differ from the parent's node on the same path from the root."""
    unchanged = set()
    pairs = [(len(child.nodes) - 1, len(parent.nodes) - 1)]
    while pairs:
        mine, theirs = pairs.pop()
        node, other = child.nodes[mine], parent.nodes[theirs]
        if node.label == other.label:
            unchanged.add(mine)
        if len(node.children) == len(other.children):
            pairs.extend(zip(node.children, other.children, strict=True))
    return TreeGenome(
        tuple(replace(node, changed=i not in unchanged) for i, node in enumerate(child.nodes))
    )

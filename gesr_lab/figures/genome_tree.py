"""A tree genome as SVG."""

from collections.abc import Sequence
from typing import NamedTuple

from gesr_lab.expr.formula import Step
from gesr_lab.figures import svg
from gesr_lab.figures.tree_layout import extent, nodes_to_open, subtree_totals, tidy_positions
from gesr_lab.search.genomes import TreeGenome

_LEVEL, _GAP = 25.0, 3.0
_LEAST_ZOOM, _MOST_ZOOM = 0.75, 1.5
# A panel this wide has been enlarged, so it shows every node and scrolls if it must.
_NEVER_FOLDED = 640


class TreePlan(NamedTuple):
    """`at` has the centre of each node that is drawn. `sizes` and `changes` count subtrees."""

    at: dict[int, tuple[float, float]]
    opened: set[int]
    labels: list[str]
    sizes: list[float]
    changes: list[float]
    width: float
    height: float


def tree_plan(genome: TreeGenome, size: tuple[float, float], names: Sequence[str]) -> TreePlan:
    """Where the tree does not fit, the branches with least change fold into one node each."""
    nodes, root = genome.nodes, len(genome.nodes) - 1
    shape = [Step(0, node.children) for node in nodes]
    labels = [
        (svg.short_label if node.label in names else svg.gene_label)(node.label) for node in nodes
    ]
    widths = [
        max(svg.node_width(label), 24.0 * bool(node.children)) + _GAP
        for label, node in zip(labels, nodes, strict=True)
    ]
    sizes = subtree_totals(shape, [1] * len(nodes))
    changes = subtree_totals(shape, [node.changed for node in nodes])
    opened = set(range(len(nodes)))
    if size[0] < _NEVER_FOLDED:
        interest = [1000 * changed + count for changed, count in zip(changes, sizes, strict=True)]
        room, levels = size[0] / _LEAST_ZOOM - 6, max(2, int(size[1] / _LEAST_ZOOM // _LEVEL))
        opened = nodes_to_open(shape, root, interest, widths, width=room, levels=levels)
    positions = tidy_positions(shape, root, opened, widths)
    left, right, levels = extent(positions, widths)
    at = {index: (x - left + 3, (depth + 0.5) * _LEVEL) for index, (x, depth) in positions.items()}
    return TreePlan(at, opened, labels, sizes, changes, right - left + 6, levels * _LEVEL)


def tree_markup(genome: TreeGenome, size: tuple[float, float], names: Sequence[str]) -> str:
    at, opened, labels, sizes, changes, width, height = tree_plan(genome, size, names)
    edges, genes = [], []
    for index, (x, y) in at.items():
        node = genome.nodes[index]
        if node.children and index not in opened:
            tip = f"A folded branch of {sizes[index]:.0f} nodes. Enlarge the panel to see it."
            classes = svg.flags(folded=True, changed=changes[index] > 0)
            genes.append(svg.node(x, y, f"+{sizes[index]:.0f}", tip, classes))
            continue
        classes = svg.flags(changed=node.changed, input=not node.children)
        genes.append(svg.node(x, y, labels[index], node.label, classes))
        edges += [
            f"M{x:.1f} {y:.1f}L{at[child][0]:.1f} {at[child][1]:.1f}" for child in node.children
        ]
    zoom = max(_LEAST_ZOOM, min(_MOST_ZOOM, size[0] / width, size[1] / height))
    return svg.picture([f'<path d="{"".join(edges)}"/>', *genes], width, height, "Tree", zoom)

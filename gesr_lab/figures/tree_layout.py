"""Where the nodes of an expression tree go, and which branches fold when it does not fit."""

import heapq
from collections.abc import Callable, Sequence

from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.operators import VARIABLE

Positions = dict[int, tuple[float, int]]


def unshared(formula: Formula, root: int, most_nodes: int = 300) -> tuple[Formula, list[int]]:
    """A tree for a formula that reuses values, and the step that each of its nodes stands for.

    Copies can grow exponentially, so past `most_nodes` a reused value is a leaf labelled "…".
    """
    sources, children, seen = [root], [], set()
    for source in sources:
        cut = source in seen and len(sources) > most_nodes
        operands = () if cut else formula.steps[source].operands
        children.append(range(len(sources), len(sources) + len(operands)))
        sources.extend(operands)
        seen.add(source)
    last, stub = len(sources) - 1, Step(VARIABLE, (), len(formula.feature_names))
    steps = [
        step._replace(operands=tuple(last - child for child in below))
        if len(below) == len(step.operands)
        else stub
        for step, below in zip((formula.steps[s] for s in sources), children, strict=True)
    ]
    return Formula(steps[::-1], (*formula.feature_names, "…")), sources[::-1]


def tidy_positions(
    steps: Sequence[Step], root: int, opened: set[int], widths: Sequence[float]
) -> Positions:
    """The centre and depth of each node whose ancestors are all open, with the root at 0.

    As in Reingold and Tilford's "Tidier Drawings of Trees", neighbouring subtrees are pushed
    together until their outlines touch, and a parent is centred over its children.
    """
    children = {node: steps[node].operands for node in opened}
    order = [root]
    for node in order:
        order.extend(children.get(node, ()))

    outlines: dict[int, list[tuple[float, float]]] = {}
    offsets: dict[int, float] = {}
    for node in reversed(order):
        below: list[tuple[float, float]] = []
        shifts = []
        for child in children.get(node, ()):
            outline = outlines.pop(child)
            shift = max((a[1] - b[0] for a, b in zip(below, outline, strict=False)), default=0.0)
            moved = [(left + shift, right + shift) for left, right in outline]
            joined = [(a[0], b[1]) for a, b in zip(below, moved, strict=False)]
            below = joined + below[len(joined) :] + moved[len(joined) :]
            shifts.append(shift)
        middle = shifts[-1] / 2 if shifts else 0.0
        for child, shift in zip(children.get(node, ()), shifts, strict=True):
            offsets[child] = shift - middle
        half = widths[node] / 2
        outlines[node] = [(-half, half)] + [(a - middle, b - middle) for a, b in below]

    positions: Positions = {root: (0.0, 0)}
    for node in order:
        x, depth = positions[node]
        for child in children.get(node, ()):
            positions[child] = x + offsets[child], depth + 1
    return positions


def extent(positions: Positions, widths: Sequence[float]) -> tuple[float, float, int]:
    """The left edge, the right edge and the number of levels."""
    return (
        min(x - widths[node] / 2 for node, (x, _) in positions.items()),
        max(x + widths[node] / 2 for node, (x, _) in positions.items()),
        1 + max(depth for _, depth in positions.values()),
    )


def nodes_to_open(
    steps: Sequence[Step],
    root: int,
    interest: Sequence[float],
    widths: Sequence[float],
    *,
    width: float,
    levels: int,
) -> set[int]:
    """Opens nodes, most interesting first, for as long as the drawing fits."""
    opened: set[int] = set()
    waiting = [(0.0, 0, root)]
    while waiting:
        _, depth, node = heapq.heappop(waiting)
        if not steps[node].operands or depth + 2 > levels:
            continue
        left, right, _ = extent(tidy_positions(steps, root, opened | {node}, widths), widths)
        if right - left <= width or node == root:
            opened.add(node)
            for child in steps[node].operands:
                heapq.heappush(waiting, (-interest[child], depth + 1, child))
    return opened


def subtree_totals(
    steps: Sequence[Step], values: Sequence[float], total: Callable[[list[float]], float] = sum
) -> list[float]:
    """For each node, the total of the values in the subtree that it heads."""
    totals: list[float] = []
    for step, value in zip(steps, values, strict=True):
        totals.append(total([value, *(totals[operand] for operand in step.operands)]))
    return totals

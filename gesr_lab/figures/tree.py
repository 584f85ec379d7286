"""An individual's tree, coloured by each node's chance of being drawn for mutation."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gesr_lab.expr.display import raw_text
from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.operators import CONSTANT, OPERATORS, POWER, VARIABLE
from gesr_lab.figures import style
from gesr_lab.figures.style import Figure, numbers, trace
from gesr_lab.figures.tree_layout import (
    extent,
    nodes_to_open,
    subtree_totals,
    tidy_positions,
    unshared,
)

if TYPE_CHECKING:
    from gesr_lab.search.method import NodeChoice

# In pixels.
_NODE, _LEVEL, _WIDEST_LEVEL, _LETTER = 22, 25, 48, 5.0
# Light enough throughout for dark labels, in either theme.
_HEAT = np.array([(238, 241, 245), (253, 227, 167), (251, 180, 84), (244, 116, 59)])
_LABEL = "#20242c"


class Node(NamedTuple):
    """A drawn node. A folded one has the summed probability and the highest heat of its subtree."""

    step: int
    x: float
    depth: int
    label: str
    folded: bool
    probability: float | None
    heat: float
    candidate: bool
    chosen: bool


def node_label(step: Step, names: tuple[str, ...]) -> str:
    if step.op == CONSTANT:
        size = abs(step.value)
        digits = 3 if 1 <= size < 1000 else 2 if 0.1 <= size < 1 else 1
        text = f"{step.value:.0e}" if 0 < size < 0.01 else f"{step.value:.{digits}g}"
        text = text.replace("e+0", "e").replace("e-0", "e-")
        return text.replace("e+", "e").replace("-", "−")
    if step.op == VARIABLE:
        return _short_name(int(step.value), names)
    return f"^{step.value:.2g}" if step.op == POWER else OPERATORS[step.op].label


def _short_name(column: int, names: tuple[str, ...]) -> str:
    """A name that fits in a node and is no other column's. Hovering gives it in full."""
    name = names[column]
    if len(name) <= 4:
        return name
    letters = ["".join(filter(str.isalnum, other)) for other in names]
    for short in ([text[:4] for text in letters], [text[:2] + text[-2:] for text in letters]):
        if short[column] and short.count(short[column]) == 1 and short[column] not in names:
            return short[column]
    return f"#{column + 1}"


def subtree_text(formula: Formula, node: int, choice: "NodeChoice | None" = None) -> str:
    subtree = Formula(formula.steps[: node + 1], formula.feature_names)
    facts = [f"{subtree.size} node{'s' * (subtree.size > 1)}"]
    if choice is not None:
        facts.append(f"chance of this node {choice.probabilities[node]:.1%}")
        if subtree.size > 1:
            total = subtree_totals(formula.steps, choice.probabilities.tolist())[node]
            facts.append(f"of any node in this subtree {total:.1%}")
    return f"{style.clipped(raw_text(subtree), 220)}\n{' · '.join(facts)}"


def tree_nodes(
    formula: Formula,
    choice: "NodeChoice | None" = None,
    *,
    root: int | None = None,
    fit_into: tuple[float, float] | None = None,
) -> list[Node]:
    """The nodes from `root` down, in pixels. With `fit_into`, unlikely branches fold away."""
    steps = formula.steps
    root = len(steps) - 1 if root is None else root
    labels = [node_label(step, formula.feature_names) for step in steps]
    widths = [max(_NODE + 4, _LETTER * len(label) + 6) for label in labels]
    indices = np.arange(len(steps))
    chances = np.zeros(len(steps)) if choice is None else np.asarray(choice.probabilities, float)
    drawn = np.isin(indices, [] if choice is None else list(choice.candidates))
    chosen = indices == (-1 if choice is None else choice.chosen)
    sizes, chance_below, drawn_below, chosen_below = (
        subtree_totals(steps, values.tolist())
        for values in (np.ones(len(steps)), chances, drawn, chosen)
    )

    hottest_below = subtree_totals(steps, chances.tolist(), max)

    if fit_into is None:
        opened = set(range(len(steps)))
    else:
        interest = np.dot([1, 1, 3], [chance_below, drawn_below, chosen_below])
        levels = max(2, int(fit_into[1] // _LEVEL))
        opened = nodes_to_open(
            steps, root, interest.tolist(), widths, width=fit_into[0], levels=levels
        )
    positions = tidy_positions(steps, root, opened, widths)
    left, right, _ = extent(positions, widths)

    nodes = []
    for index, (x, depth) in positions.items():
        folded = bool(steps[index].operands) and index not in opened
        chance = chance_below[index] if folded else float(chances[index])
        nodes.append(
            Node(
                index,
                x - (left + right) / 2,
                depth,
                f"+{sizes[index]:.0f}" if folded else labels[index],
                folded,
                None if choice is None else chance,
                hottest_below[index] if folded else chance,
                bool((drawn_below if folded else drawn)[index]),
                bool((chosen_below if folded else chosen)[index]),
            )
        )
    return nodes


def tree_figure(
    formula: Formula,
    choice: "NodeChoice | None" = None,
    *,
    size: tuple[float, float] = (430, 230),
    root: int | None = None,
    fold: bool = True,
) -> Figure:
    """Each point's `customdata` is its step. Unfolded, `meta` has the size that it needs."""
    sources = list(range(len(formula.steps)))
    if choice is None:
        formula, sources = unshared(formula, sources[-1] if root is None else root)
        root = None
    nodes = tree_nodes(formula, choice, root=root, fit_into=size if fold else None)
    needed = 2 * max(abs(node.x) + max(_NODE, _LETTER * len(node.label)) / 2 + 3 for node in nodes)
    levels = 1 + max(node.depth for node in nodes)
    width, height = size if fold else (max(size[0], needed), max(size[1], levels * _LEVEL))
    stretch = min(2.5, width / needed)
    level = min(_WIDEST_LEVEL, (height - 6) / levels)
    zoom = max(1.0, min(1.45, stretch, level / _LEVEL / 1.15))
    top = (height - (levels - 1) * level) / 2
    at = {node.step: (round(node.x * stretch, 1), top + node.depth * level) for node in nodes}

    def points(some: list[Node], mode: str, name: str = "", **options: Any) -> dict[str, Any]:
        x, y = ([at[node.step][side] for node in some] for side in (0, 1))
        return trace(x, y, mode, name, **options)

    edges = np.array(
        [
            end
            for node in nodes
            for child in formula.steps[node.step].operands
            if not node.folded
            for end in (at[node.step], at[child], (np.nan, np.nan))
        ]
    ).reshape(-1, 2)
    line = {"color": style.GREY, "width": 1}
    traces = [trace(numbers(edges[:, 0]), numbers(edges[:, 1]), "lines", line=line)]
    for name, colour, extra in (("candidate", style.GREY, 6), ("chosen", style.BLUE, 9)):
        ringed = [node for node in nodes if getattr(node, name)]
        if ringed:
            marker = {"size": zoom * _NODE + extra, "color": colour, "symbol": _symbols(ringed)}
            traces.append(points(ringed, "markers", name, marker=marker))

    peak = max(node.heat for node in nodes)
    traces.append(
        points(
            nodes,
            "markers+text",
            text=[style.plain(node.label) for node in nodes],
            textfont={"color": _LABEL, "size": [_font_size(node, zoom) for node in nodes]},
            customdata=[sources[node.step] for node in nodes],
            hoverinfo="none",
            marker={
                "size": zoom * _NODE,
                "symbol": _symbols(nodes),
                "color": [_heat(node.heat / (peak or 1)) for node in nodes],
                "line": {"color": style.GREY, "width": 0.6},
            },
        )
    )
    meta: dict[str, Any] = {"note": _note(choice, any(node.folded for node in nodes))}
    if choice is not None:
        colours = [_heat(share) for share in np.linspace(0, 1, len(_HEAT))]
        meta["scale"] = {"label": "chance", "colours": colours, "top": f"{peak:.1%}"}
    if not fold:
        centre = at[next((node for node in nodes if node.chosen), nodes[0]).step]
        meta["scroll"] = {"size": [width, height], "to": [width / 2 + centre[0], centre[1]]}
    return style.figure(
        traces,
        meta=meta,
        xaxis=style.hidden_axis([-width / 2, width / 2]),
        yaxis=style.hidden_axis([height, 0]),
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
    )


def _heat(share: float) -> str:
    stops = np.linspace(0, 1, len(_HEAT))
    return "#" + "".join(f"{round(np.interp(share, stops, channel)):02x}" for channel in _HEAT.T)


def _symbols(nodes: list[Node]) -> list[str]:
    return ["square" if node.folded else "circle" for node in nodes]


def _font_size(node: Node, zoom: float) -> float:
    is_wide_number = len(node.label) > 4 and "e−" in node.label
    return round(zoom * {1: 13, 2: 11, 3: 10}.get(len(node.label), 7 if is_wide_number else 8.5), 1)


def _note(choice: "NodeChoice | None", folded: bool) -> str:
    if choice is None:
        note = "Hover over a node to read its subtree."
    elif choice.used:
        note = f"Next, {choice.operator} works on the chosen node."
    else:
        note = f"This draw goes unused: next comes {choice.operator}."
    return note + " Click a square to unfold it." * folded

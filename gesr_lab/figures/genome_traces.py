"""A genome as plotly traces, for where the lab's style sheet is not there to paint its markup."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gesr_lab.figures import style, svg
from gesr_lab.figures.genome import Specimen, genome_note
from gesr_lab.figures.genome_grid import Point, grid_plan
from gesr_lab.figures.genome_tree import tree_plan
from gesr_lab.figures.style import Figure, plain, trace
from gesr_lab.search.genomes import CoefficientGenome, GridGenome, LinearGenome, TreeGenome

_CHANGED, _IDLE, _INTRON = "#fbb454", "#e4e6ea", "#9aa0ab"
_WIDTH, _ZOOM, _LINE = 700.0, 1.4, 19.0
_MONOSPACE = 'ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace'


class Gene(NamedTuple):
    at: Point
    label: str
    tip: str
    changed: bool = False
    active: bool = True


def genome_traces_figure(specimen: Specimen) -> Figure:
    """`meta` has the size in pixels that the drawing needs, as that of an unfolded tree does."""
    genome, colour = specimen.genome, style.method_colour(specimen.run.method)
    match genome:
        case TreeGenome():
            figure = _tree(genome, specimen.run.data.feature_names, colour)
        case GridGenome():
            figure = _grid(genome, colour)
        case LinearGenome():
            figure = _listing(genome)
        case CoefficientGenome():
            figure = _coefficients(genome, colour)
    figure["layout"]["meta"]["note"] = genome_note(specimen).replace("\n", " ")
    return figure


def _tree(genome: TreeGenome, names: Sequence[str], colour: str) -> Figure:
    plan = tree_plan(genome, (_WIDTH, 0), names)
    genes = [
        Gene(at, plan.labels[index], genome.nodes[index].label, genome.nodes[index].changed)
        for index, at in plan.at.items()
    ]
    wires = [(plan.at[i], plan.at[child]) for i in plan.at for child in genome.nodes[i].children]
    return _graph(genes, wires, colour, plan.width, plan.height)


def _grid(genome: GridGenome, colour: str) -> Figure:
    plan, _ = grid_plan(genome, (_WIDTH, float("inf")))
    at, first = plan.at, len(genome.inputs)
    genes = [Gene(at[k], svg.short_label(n), n) for k, n in enumerate(genome.inputs) if k in at]
    wires = [(at[genome.output], plan.output)]
    for address, node in enumerate(genome.nodes, first):
        tip = f"node {address - first + 1} = {node.label}"
        genes.append(Gene(at[address], svg.gene_label(node.label), tip, node.changed, node.active))
        wires += [(at[source], at[address]) for source in node.inputs if node.active]
    genes.append(Gene(plan.output, "out", "output", genome.output_changed))
    return _graph(genes, wires, colour, plan.width, plan.height, bow=True)


def _graph(
    genes: list[Gene],
    wires: list[tuple[Point, Point]],
    colour: str,
    width: float,
    height: float,
    *,
    bow: bool = False,
) -> Figure:
    """With `bow`, a wire within a row bends to clear the nodes between its ends."""
    x: list[float | None] = []
    y: list[float | None] = []
    for (x0, y0), (x1, y1) in wires:
        x += [x0, (x0 + x1) / 2, x1, None]
        y += [y0, (y0 + y1) / 2 - 16 * (bow and y0 == y1), y1, None]
    traces = [trace(x, y, "lines", line={"color": colour, "width": 1.3, "shape": "spline"})]
    for name, fill, outline, some in (
        ("inactive", _IDLE, _IDLE, [g for g in genes if not g.active and not g.changed]),
        ("inactive, changed", "#fbe3bd", _IDLE, [g for g in genes if not g.active and g.changed]),
        ("unchanged", style.PAPER, colour, [g for g in genes if g.active and not g.changed]),
        ("changed", _CHANGED, colour, [g for g in genes if g.active and g.changed]),
    ):
        if some:
            marker = {"color": fill, "size": _ZOOM * 20, "line": {"color": outline, "width": 1.3}}
            traces.append(
                trace(
                    [gene.at[0] for gene in some],
                    [gene.at[1] for gene in some],
                    "markers+text",
                    name,
                    marker=marker,
                    text=[plain(gene.label) for gene in some],
                    textfont={
                        "size": [12 if len(gene.label) < 4 else 9 for gene in some],
                        "color": style.INK if some[0].active else _INTRON,
                    },
                    hovertext=[plain(gene.tip) for gene in some],
                )
            )
    spare = max(4.0, (_WIDTH / _ZOOM - width) / 2)
    return _on_paper(traces, [-spare, width + spare], [height + 4, -4], _ZOOM)


def _listing(genome: LinearGenome) -> Figure:
    starts = ", ".join(f"{register} = {source}" for register, source in genome.registers)
    lines = [(style.clipped(starts, 85), False, False)]
    for number, line in enumerate(genome.instructions, 1):
        lines.append((f"{number:3} {'    ' * line.guarded}{line.text}", line.intron, line.changed))
    lines.append((f"return {genome.output}", False, False))
    rows = [_LINE * (row + 0.5) for row in range(len(lines))]
    text = trace(
        [16] * len(lines),
        rows,
        "text",
        text=[plain(text).replace(" ", "\N{NO-BREAK SPACE}") for text, _, _ in lines],
        textposition="middle right",
        textfont={
            "family": _MONOSPACE,
            "size": 13,
            "color": [_INTRON if intron else style.INK for _, intron, _ in lines],
        },
    )
    changed = [row for row, (_, _, is_changed) in zip(rows, lines, strict=True) if is_changed]
    marker = {"color": _CHANGED, "size": 11, "symbol": "square"}
    marks = trace([8] * len(changed), changed, "markers", "changed", marker=marker)
    return _on_paper([text, marks], [0, _WIDTH], [_LINE * len(lines), 0], 1)


def _coefficients(genome: CoefficientGenome, colour: str) -> Figure:
    names = [each.name for each in genome.coefficients] + ["intercept"]
    values = [each.value for each in genome.coefficients] + [genome.intercept]
    places = list(range(len(names)))
    bars = {"type": "bar", "orientation": "h", "x": values, "y": places, "showlegend": False}
    bars |= {"marker": {"color": colour}, "text": [f"{value:.4g}" for value in values]}
    labels = [plain(style.clipped(name, 30)) for name in names]
    return style.figure(
        [bars | {"hoverinfo": "x", "cliponaxis": False}],
        meta={"scroll": {"size": [_WIDTH, 80 + 26 * len(names)]}},
        xaxis={"title": {"text": "coefficient"}, "gridcolor": style.FAINT},
        yaxis=style.axis("", [len(names) - 0.5, -0.5], tickvals=places, ticktext=labels),
    )


def _on_paper(traces: list[dict[str, Any]], x: list[float], y: list[float], zoom: float) -> Figure:
    return style.figure(
        traces,
        meta={"scroll": {"size": [zoom * (x[1] - x[0]), zoom * (y[0] - y[1])]}},
        xaxis=style.hidden_axis(x),
        yaxis=style.hidden_axis(y),
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
    )

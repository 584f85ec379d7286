"""A Cartesian genome as SVG. Its columns wrap like lines of text, and idle nodes shrink to fit."""

import html
import math
from typing import NamedTuple

from gesr_lab.figures import svg
from gesr_lab.search.genomes import GridGenome

Point = tuple[float, float]

_ACTIVE = svg.NODE_HEIGHT + 4
# The room for an idle node. At the first of these it has its label.
_IDLE_PITCHES = (26.0, 18.0, 13.0, 10.0, 8.0, 6.0, 4.5, 3.5)
_LEAST_ZOOM, _MOST_ZOOM = 0.8, 1.5
# Beyond this many inputs, only those on the active path are drawn.
_MOST_INPUTS = 6


class Plan(NamedTuple):
    """`at` maps addresses to centres. `bands` are the top, width and height of each line."""

    at: dict[int, Point]
    output: Point
    bands: list[tuple[float, float, float]]
    pitch: float
    width: float
    height: float


def grid_plan(genome: GridGenome, size: tuple[float, float]) -> tuple[Plan, float]:
    """The roomiest layout that fits, or else the tightest, and its zoom."""
    tries = [(_IDLE_PITCHES[0], zoom) for zoom in (_MOST_ZOOM, 1.25)]
    tries += [(pitch, 1.0) for pitch in _IDLE_PITCHES[:4]]
    tries += [(pitch, _LEAST_ZOOM) for pitch in _IDLE_PITCHES[3:]]
    for pitch, zoom in tries:
        # The margin leaves room for a scroll bar.
        plan = _plan(genome, (size[0] - 10) / zoom, pitch)
        if plan.height * zoom <= size[1]:
            break
    return plan, zoom


def grid_markup(genome: GridGenome, size: tuple[float, float]) -> str:
    plan, zoom = grid_plan(genome, size)
    first, at = len(genome.inputs), plan.at

    def name(address: int) -> str:
        return genome.inputs[address] if address < first else f"node {address - first + 1}"

    def wires(sources: tuple[int, ...], end: Point) -> str:
        return "".join(_wire(at[source], end, side) for side, source in enumerate(sources))

    bands = [
        f'<rect class="gesr-band" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}"/>'
        for top, width, height in plan.bands
    ]
    idle, active, wiring = [], [], []
    for address, node in enumerate(genome.nodes, first):
        (x, y), classes = at[address], svg.flags(idle=not node.active, changed=node.changed)
        operands = f"({', '.join(map(name, node.inputs))})" * bool(node.inputs)
        tip = f"{name(address)} = {node.label}{operands}" + "\nInactive." * (not node.active)
        if node.active:
            wiring.append(wires(node.inputs, (x, y)))
            text = svg.gene_label(node.label)
            active.append(svg.node(x, y, text, tip, classes, edges=wiring[-1]))
        elif plan.pitch == _IDLE_PITCHES[0]:
            idle.append(svg.node(x, y, svg.gene_label(node.label), tip, classes))
        else:
            idle.append(
                f'<circle class="{classes}" cx="{x:.1f}" cy="{y:.1f}" r="{0.3 * plan.pitch:.1f}">'
                f"<title>{html.escape(tip)}</title></circle>"
            )
    wiring.append(wires((genome.output,), plan.output))
    classes = svg.flags(output=True, changed=genome.output_changed)
    active.append(svg.node(*plan.output, "out", f"output = {name(genome.output)}", classes))
    used = _used_inputs(genome)
    active += [
        svg.node(
            *at[k], svg.short_label(name(k)), name(k), svg.flags(input=True, idle=k not in used)
        )
        for k in range(first)
        if k in at
    ]
    parts = [*bands, *idle, f'<g class="gesr-wires">{"".join(wiring)}</g>', *active]
    return svg.picture(parts, plan.width, plan.height, "Grid", zoom)


def _used_inputs(genome: GridGenome) -> set[int]:
    read = {genome.output, *(k for node in genome.nodes if node.active for k in node.inputs)}
    return {address for address in read if address < len(genome.inputs)}


def _lines(widths: list[float], room: float) -> tuple[list[list[tuple[int, float]]], list[float]]:
    """Wraps items. Returns each line's items with their centres, and each line's length."""
    lines: list[list[tuple[int, float]]] = []
    lengths: list[float] = []
    for index, width in enumerate(widths):
        if not lines or lengths[-1] + width > room:
            lines.append([])
            lengths.append(0.0)
        lines[-1].append((index, lengths[-1] + width / 2))
        lengths[-1] += width
    return lines, lengths


def _plan(genome: GridGenome, width: float, pitch: float) -> Plan:
    first, rows, labelled = len(genome.inputs), genome.rows, pitch == _IDLE_PITCHES[0]
    inputs = list(range(first)) if first <= _MOST_INPUTS else sorted(_used_inputs(genome))
    at: dict[int, Point] = {}
    top = 0.0
    input_widths = [svg.node_width(svg.short_label(genome.inputs[k])) + 4 for k in inputs]
    for line, length in zip(*_lines(input_widths, width), strict=True):
        at.update({inputs[k]: (x + (width - length) / 2, top + _ACTIVE / 2) for k, x in line})
        top += _ACTIVE

    columns = [genome.nodes[start : start + rows] for start in range(0, len(genome.nodes), rows)]
    widths = [
        max(
            [pitch]
            + [svg.node_width(svg.gene_label(n.label)) + 4 for n in column if n.active or labelled]
        )
        for column in columns
    ]
    bands, gap = [], min(12.0, max(4.0, 0.8 * pitch))
    for line, length in zip(*_lines(widths, width), strict=True):
        top = start = top + gap
        for row in range(rows):
            is_tall = labelled or any(columns[column][row].active for column, _ in line)
            height = _ACTIVE if is_tall else pitch
            at.update({first + column * rows + row: (x, top + height / 2) for column, x in line})
            top += height
        bands.append((start, length, top - start))
    return Plan(at, (width / 2, top + gap + _ACTIVE / 2), bands, pitch, width, top + gap + _ACTIVE)


def _wire(start: Point, end: Point, side: int) -> str:
    """A curve. Within a row the two operands bow opposite ways, to clear the nodes between."""
    (x0, y0), (x1, y1) = start, end
    if y0 == y1:
        bow = min(26.0, 2.6 * math.sqrt(abs(x1 - x0))) * (1 if side else -1)
        bends = x0, y0 + bow, x1, y1 + bow
    else:
        bends = x0, (y0 + y1) / 2, x1 + 10 * side, (y0 + y1) / 2
    numbers = " ".join(f"{value:.1f}" for value in (*bends, x1, y1))
    return f'<path d="M{x0:.1f} {y0:.1f}C{numbers}"/>'

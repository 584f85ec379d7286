"""An individual as it is encoded, with what its operator changed. genome.css styles the markup."""

import html
from typing import NamedTuple

import numpy as np

from gesr_lab.datasets.wording import counted
from gesr_lab.figures import style
from gesr_lab.figures.genome_grid import grid_markup
from gesr_lab.figures.genome_tree import tree_markup
from gesr_lab.runs.run import Run
from gesr_lab.search.genomes import CoefficientGenome, Genome, GridGenome, LinearGenome, TreeGenome

_TREE_HELP = (
    "The tree as the search holds it. A square is a folded branch: enlarge the panel to open it."
)
_HELP = {
    "lgp": "The registers' first values, then the instructions in order. Grey lines are introns: "
    "they cannot affect the output. An indented line runs only if the test above it holds.",
    "cgp": "The grid's columns run left to right, and wrap like text. Only the wired nodes are "
    "active; the faint ones drift unseen. Point at a node to trace its inputs.",
    "lr": "The weight of each input, in the table's own units.",
}


class Specimen(NamedTuple):
    """A genome, and the run, generation and operator that it comes from."""

    genome: Genome
    run: Run
    generation: int
    origin: str


def genome_help(method: str) -> str:
    changes = " Orange differs from the parent. The formula may add a fitted scale and offset."
    return _HELP.get(method, _TREE_HELP) + changes * (method != "lr")


def specimen_of(run: Run, generation: int, index: int | None = None) -> Specimen:
    """One individual of a generation, by default its best."""
    population = run.population(generation)
    index = population.best_index if index is None else index
    origin = population.origins[index]
    before = run.population(generation - 1) if generation and origin != "copy" else None
    return Specimen(population.genome(index, before), run, generation, origin)


def best_specimen(run: Run, generation: int) -> Specimen:
    """The genome of the best formula so far, as it last changed. It may have died out since."""
    best, now = run.events[generation].best, run.population(generation)
    if now.formula(now.best_index) == best:
        drifted = specimen_of(run, generation)
        if change_count(drifted.genome):
            return drifted
    born = next((e.generation for e in run.events[generation::-1] if e.improved_by), 0)
    then = run.population(born)
    method, state = then.method, then.state
    for index in np.lexsort((state.sizes, state.costs)).tolist():
        if method.training.in_caller_units(method.formula(state, index))[0] != best:
            continue
        if index < len(then):
            return specimen_of(run, born, index)
        # CGP also keeps the best grid of the rounds within a generation.
        return Specimen(
            method.genome(state, index), run, born, method.origins[state.origins[index]]
        )
    return specimen_of(run, generation)


def change_count(genome: Genome) -> int:
    match genome:
        case TreeGenome():
            return sum(node.changed for node in genome.nodes)
        case GridGenome():
            return sum(node.changed for node in genome.nodes) + genome.output_changed
        case LinearGenome():
            return sum(line.changed for line in genome.instructions)
    # Coefficients are solved for, and have no parent to differ from.
    return 0


def genome_note(specimen: Specimen) -> str:
    genome, drifted = specimen.genome, 0
    match genome:
        case TreeGenome():
            facts = counted(len(genome.nodes), "node")
        case GridGenome():
            active = sum(node.active for node in genome.nodes)
            facts = f"{active} of {genome.columns} × {genome.rows} nodes active"
            drifted = sum(node.changed and not node.active for node in genome.nodes)
        case LinearGenome():
            introns = sum(line.intron for line in genome.instructions)
            facts = f"{counted(len(genome.instructions), 'line')}, {counted(introns, 'intron')}"
        case CoefficientGenome():
            facts = counted(len(genome.coefficients), "coefficient")
    changes = change_count(genome) - drifted
    facts += f", {changes} changed" * bool(changes) + f"; {drifted:,} drifted" * bool(drifted)
    return f"{facts}.\nGeneration {specimen.generation}: {specimen.origin}."


def genome_figure(specimen: Specimen, *, size: tuple[float, float] = (430, 230)) -> style.Figure:
    """A figure without traces, whose `meta` holds HTML for an area of `size` pixels."""
    match genome := specimen.genome:
        case TreeGenome():
            markup = tree_markup(genome, size, specimen.run.data.feature_names)
        case GridGenome():
            markup = grid_markup(genome, size)
        case LinearGenome():
            markup = _listing(genome)
        case CoefficientGenome():
            markup = _coefficients(genome)
    colour = style.method_colour(specimen.run.method)
    return style.figure(
        [], meta={"markup": markup, "note": genome_note(specimen), "colour": colour}
    )


def _listing(genome: LinearGenome) -> str:
    starts = ", ".join(
        f"<span>{html.escape(register)} = {html.escape(source)}</span>"
        for register, source in genome.registers
    )
    lines = []
    for line in genome.instructions:
        flags = [flag for flag in ("intron", "changed", "guarded") if getattr(line, flag)]
        text = html.escape(line.text)
        tip = text + "\nAn intron: it cannot affect the output." * line.intron
        classes = " ".join(f"is-{flag}" for flag in flags)
        lines.append(f'<li class="{classes}" title="{tip}">{text}</li>')
    return (
        f'<div class="gesr-listing"><p>{starts}</p><ol>{"".join(lines)}</ol>'
        f"<p>return {html.escape(genome.output)}</p></div>"
    )


def _coefficients(genome: CoefficientGenome) -> str:
    peak = max((abs(each.value) for each in genome.coefficients), default=0.0) or 1.0

    def row(name: str, value: float, bar: str = "") -> str:
        number = f"{value:.4g}".replace("-", "−")
        return f'<span title="{name}">{name}</span><span>{bar}</span><b>{number}</b>'

    rows = []
    for each in genome.coefficients:
        half = abs(each.value) / peak / 2
        bar = f'<i style="left: {0.5 - half * (each.value < 0):.1%}; width: {half:.1%}"></i>'
        rows.append(row(html.escape(each.name), each.value, bar))
    return f'<div class="gesr-weights">{"".join(rows)}{row("intercept", genome.intercept)}</div>'

"""The operators that make individuals: how each is drawn and explained, and what it achieved."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gesr_lab.figures import style
from gesr_lab.figures.style import Figure, trace

if TYPE_CHECKING:
    from gesr_lab.runs.events import Event

_MEANINGS = {
    "random start": "a new formula, made without a parent.",
    "copy": "a parent that was kept as it was.",
    "geometric mutation": "replaces a branch by the mix of two subtrees nearest its target.",
    "subtree mutation": "replaces a branch by a random one.",
    "node mutation": "changes one node at random.",
    "constant fitting": "keeps the formula's form, and tunes its numbers to the data.",
    "new term": "adds the term that helps most once all constants are refitted.",
    "new shape": "adds a wave, peak, step or bend, and scans for its scale.",
    "regrown sum": "replaces a branch by a sum of terms, fitted to what the branch should give.",
    "regrown ratio": "replaces a branch by a ratio of sums, fitted to what the branch should give.",
    "power law": "fits a product of powers, such as a²·b/√c, to what a branch should give.",
    "regrouping": "factorises, expands or cuts a branch.",
    "your guess": "a formula that you typed, with its constants fitted.",
    "crossover": "joins parts of two parents.",
    "hoist mutation": "replaces a branch by one of its own branches, which shrinks the tree.",
    "point mutation": "changes single nodes at random, and keeps the tree's shape.",
    "macro mutation": "inserts or deletes an instruction.",
    "micro mutation": "changes one part of an instruction.",
    "mutation": "changes genes at random, some of which the output depends on.",
    "neutral mutation": "changes only genes that the output does not depend on.",
    "least squares": "the best weighted sum of the inputs.",
}
# No dozen colours suit every eye, so the operators that would be confused differ in shape too.
_SYMBOLS = {
    "new shape": "diamond",
    "regrown sum": "square",
    "regrown ratio": "triangle-down",
    "power law": "triangle-up",
    "regrouping": "diamond",
    "your guess": "square",
}


def operator_meaning(name: str) -> str:
    return f"{name.capitalize()}: {_MEANINGS[name]}" if name in _MEANINGS else ""


def operator_symbol(name: str) -> str:
    return _SYMBOLS.get(name, "circle")


def operator_marker(name: str, size: float) -> dict[str, Any]:
    symbol = operator_symbol(name)
    # Plotly's triangles look smaller than its circles of the same size.
    size *= 1.35 if symbol.startswith("triangle") else 1
    return {"color": style.operator_colour(name), "symbol": symbol, "size": size}


def improvement(events: Sequence["Event"], generation: int) -> str:
    """What a generation with a new best did, in words that start with its operator."""
    earlier, event = events[generation - 1], events[generation]
    before, after = style.r2_text(earlier.train_error), style.r2_text(event.train_error)
    if event.train_error < earlier.train_error and before != after:
        effect = f"raised R² from {before} to {after}"
    elif event.best.size < earlier.best.size:
        effect = f"cut the best from {earlier.best.size} to {event.best.size} nodes"
    else:
        effect = "improved the best slightly"
    return f"{event.improved_by} {effect}"


def operators_figure(events: Sequence["Event"], generation: int) -> Figure:
    """A row for each operator, with a mark at each new best. `customdata` is the generation."""
    made: dict[str, list[int]] = {}
    for event in events[1:]:
        if event.improved_by:
            made.setdefault(event.improved_by, []).append(event.generation)
    places = [-place for place in range(len(made))]
    limits = [0.4 - max(len(made), 3), 0.6]
    traces = [
        trace(
            generations,
            [place] * len(generations),
            "markers",
            name,
            marker=operator_marker(name, 9),
            hovertext=[style.plain(improvement(events, each)) for each in generations],
            customdata=generations,
            meta=operator_meaning(name),
        )
        for place, (name, generations) in zip(places, made.items(), strict=True)
    ]
    if generation < len(events) - 1:
        traces.append(trace([generation] * 2, limits, "lines", line={"color": style.INK}))
    note = "Each mark is a new best. Point at a name above for what the operator does."
    labels = [style.plain(f"{name} ×{len(generations)}") for name, generations in made.items()]
    return style.figure(
        traces,
        meta={"note": note if made else "No operator has beaten the starting population yet."},
        xaxis=style.generation_axis(len(events) - 1),
        yaxis=style.axis("", limits, tickvals=places, ticktext=labels),
        margin={"l": 136, "r": 14, "t": 6, "b": 34},
    )

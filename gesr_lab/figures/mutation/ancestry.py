"""A formula's line of descent: how its fit and its size changed, and by which operators."""

from collections import Counter
from typing import Any

import numpy as np

from gesr_lab.datasets.wording import counted
from gesr_lab.figures import style
from gesr_lab.figures.mutation.pictures import dot, stroke
from gesr_lab.figures.mutation.scenes import Picture, Scene, Size, formula_text, r2_change
from gesr_lab.figures.style import Figure, numbers, plain, trace
from gesr_lab.runs.lineage import Ancestry


def _picture(title: str, ancestry: Ancestry, heights: np.ndarray, y_axis: Any) -> Picture:
    """Each point's `customdata` is its place in the line."""

    def draw(_: Size) -> Figure:
        line = ancestry.ancestors
        x = np.array([each.place.generation for each in line])
        steps = stroke(style.GREY) | {"shape": "hv"}
        traces = [trace(x.tolist(), numbers(heights), "lines", line=steps)]
        for origin in dict.fromkeys(each.origin for each in line):
            some = [place for place, each in enumerate(line) if each.origin == origin]
            tips = [
                f"Generation {x[i]}: {origin}<br>{plain(formula_text(line[i].formula))}"
                for i in some
            ]
            marker = dot(style.operator_colour(origin), 10)
            points = numbers(x[some]), numbers(heights[some])
            traces.append(
                trace(*points, "markers", origin, marker=marker, customdata=some, hovertext=tips)
            )
        ticks = {"dtick": 1} if np.ptp(x) < 8 else {}
        x_axis = style.axis("generation", style.padded_range(np.append(x, x[0] + 1)), **ticks)
        meta = {"note": "Each dot is an ancestor. Click one to open its mutation."}
        return style.figure(traces, meta=meta, xaxis=x_axis, yaxis=y_axis)

    return Picture(title, draw)


def ancestry_scene(ancestry: Ancestry) -> Scene:
    line = ancestry.ancestors
    first, last = line[0], line[-1]
    start = f"{first.origin} in generation {first.place.generation}"
    if ancestry.cut:
        sentence = (
            f"The line can be followed back only to generation {first.place.generation}: earlier "
            "ones were not saved, and this version or processor does not repeat them."
        )
    elif len(line) == 1:
        sentence = f"No mutation has changed this formula since it came in, as {_a(start)}."
    else:
        sentence = f"This formula descends from {_a(start)}, in {counted(len(line) - 1, 'step')}."
        sentence += " Generations in which it was only copied are left out."
    if first.place.generation and not ancestry.cut:
        sentence += " The search started afresh there, so the line goes no further back."
    if any(each.archived for each in line):
        sentence += " On the way it waited in the archive, until a restart took it up again."
    if any(each.origin == "crossover" for each in line):
        sentence += " At a crossover the line follows the parent, not the mate."
    operators = Counter(each.origin for each in line[1:]).most_common()
    facts = [
        ("R²", r2_change(first.error, last.error)),
        ("Size", f"{first.formula.size} → {last.formula.size}"),
        ("Steps", ", ".join(f"{count} × {name}" for name, count in operators) or "none"),
    ]
    nines = style.nines([each.error for each in line])
    fit_axis = style.nines_axis(float(nines.max()))
    sizes = np.array([each.formula.size for each in line], float)
    size_axis = style.axis("nodes", [0, 1.12 * sizes.max()])
    pictures = [
        _picture("R² along the line", ancestry, nines.clip(0.7 * fit_axis["range"][0]), fit_axis),
        _picture("Size along the line", ancestry, sizes, size_axis),
    ]
    return Scene(sentence, facts, pictures)


def _a(start: str) -> str:
    return f"a {start}" if start.startswith("random") else start

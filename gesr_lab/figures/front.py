"""The Pareto front: the most accurate formula found at each size."""

import math
from typing import TYPE_CHECKING

import numpy as np

from gesr_lab.expr.display import raw_text
from gesr_lab.expr.formula import Formula
from gesr_lab.figures import style
from gesr_lab.figures.style import Figure, numbers, trace

if TYPE_CHECKING:
    from gesr_lab.runs.events import Event


def front_figure(event: "Event", *, selected: Formula | None = None) -> Figure:
    """Each point's `customdata` is its index in `event.front`."""
    front = event.front
    sizes = [scored.size for scored in front]
    training = style.nines([scored.train_error for scored in front])
    y_axis = style.nines_axis(float(training.max(initial=0)))
    floor = 0.6 * y_axis["range"][0]
    heights = numbers(np.maximum(training, floor), 3)
    tips = [
        f"{style.plain(style.clipped(raw_text(scored.formula), 60))}<br>{scored.size} nodes · "
        f"R² {style.r2_text(scored.train_error)} · held-out {style.r2_text(scored.test_error)}"
        for scored in front
    ]
    traces = [
        trace(
            sizes,
            heights,
            "lines+markers",
            "training",
            line={"color": style.TRAINING, "width": 1.5, "shape": "hv"},
            marker={"color": style.TRAINING, "size": 8},
            hovertext=tips,
            customdata=list(range(len(front))),
        )
    ]
    if not math.isnan(event.test_error):
        held_out = np.maximum(style.nines([scored.test_error for scored in front]), floor)
        marker = {"color": style.HELD_OUT, "size": 5}
        traces.append(trace(sizes, numbers(held_out, 3), "markers", "held-out", marker=marker))
    for index, scored in enumerate(front):
        if scored.formula == selected:
            ring = {"symbol": "circle-open", "size": 15, "color": style.INK, "line": {"width": 2}}
            traces.append(trace([sizes[index]], [heights[index]], "markers", "shown", marker=ring))
    end = style.round_up(max([10, *sizes]))
    note = "The best formula found at each size. Click one to see it."
    return style.figure(
        traces,
        meta={"note": note, "generation": event.generation},
        xaxis=style.axis("nodes", [0, 1.04 * end]),
        yaxis=y_axis,
    )

"""Each variant's median R² over its runs, with the band that holds the middle half of them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gesr_lab.figures import style
from gesr_lab.figures.study_style import Look, R2Scale
from gesr_lab.figures.style import Figure, numbers, trace

_POINTS, _MOST_KEYS = 80, 10
# As in a study's summary, an R² below −1 or undefined counts as −1.
_WORST_ERROR = 2.0


class Band(NamedTuple):
    """Quartiles of 1 − R² at each cost."""

    costs: np.ndarray
    better: np.ndarray
    median: np.ndarray
    worse: np.ndarray


def band(curves: Sequence[np.ndarray]) -> Band:
    """A curve's rows are a cost and the error from then on. A run that has ended keeps its last.

    The band starts where every run has a formula, so each of its points is of the same runs.
    """
    start, end = (max(curve[row, 0] for curve in curves) for row in (0, -1))
    steps = np.unique(np.concatenate([curve[:, 0] for curve in curves]))
    costs = steps[steps >= start]
    if len(costs) > _POINTS:
        costs = np.linspace(start, end, _POINTS)
    errors = [curve[np.searchsorted(curve[:, 0], costs, "right") - 1, 1] for curve in curves]
    return Band(costs, *np.quantile(np.fmin(errors, _WORST_ERROR), [0.25, 0.5, 0.75], axis=0))


def _stairs(x: np.ndarray, y: np.ndarray) -> list[str]:
    corners = zip(np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1], strict=True)
    return [f"{across:.6f},{up:.4f}" for across, up in corners]


def _shade(each: Band, scale: R2Scale, colour: str) -> dict[str, Any]:
    """A shape, since the sketch of a panel in motion cannot fill a trace."""
    top, bottom = (_stairs(each.costs, scale.heights(side)) for side in (each.better, each.worse))
    path = "M" + "L".join(top + bottom[::-1]) + "Z"
    paint = {"fillcolor": colour, "opacity": 0.13, "line": {"width": 0}}
    return {"type": "path", "path": path, "layer": "below", **paint}


def curves_figure(
    curves: Mapping[str, Sequence[np.ndarray]], looks: Mapping[str, Look], unit: str
) -> Figure:
    """`curves` are by variant. `unit` names their costs."""
    bands = {name: band(each) for name, each in curves.items() if len(each)}
    medians = np.concatenate([[], *(each.median for each in bands.values())])
    scale = R2Scale(medians)
    end = max((each.costs[-1] for each in bands.values()), default=0.0) or 1.0
    traces, shades = [], []
    for name, each in bands.items():
        # A variant that has ended keeps its level, for the others to be read against.
        each = Band(np.append(each.costs, end), *(np.append(side, side[-1]) for side in each[1:]))
        look, label = looks[name], style.clipped(name, 40)
        tips = [
            f"{style.plain(label)}, {len(curves[name])} runs<br>median R² {style.r2_text(error)}"
            for error in each.median
        ]
        traces.append(
            trace(
                numbers(each.costs, 6),
                numbers(scale.heights(each.median), 4),
                "lines",
                style.clipped(name, 28) if len(looks) <= _MOST_KEYS else "",
                line={"color": look.colour, "dash": look.dash, "width": 2, "shape": "hv"},
                hovertext=tips,
            )
        )
        shades.append(_shade(each, scale, look.colour))
    return style.figure(
        traces,
        meta={"note": "A line is the median run, and its band holds the middle half."},
        xaxis=style.axis(unit, [0, 1.01 * end], exponentformat="SI"),
        yaxis=scale.axis,
        shapes=shades,
    )

"""What a formula makes of its inputs: how much each matters, and its response to one."""

from typing import TYPE_CHECKING

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.figures import style
from gesr_lab.figures.fit import samples
from gesr_lab.figures.style import Figure, numbers, trace

if TYPE_CHECKING:
    from gesr_lab.runs.run import Run

_MOST_BARS = 12


def importance_figure(run: "Run", formula: Formula) -> Figure:
    """Each point's `customdata` is its input's column."""
    table = run.importance(formula)
    shown = table.head(_MOST_BARS)
    names, scores = shown["input"].tolist(), np.nan_to_num(shown["importance"], posinf=1e9)
    end = 1.0 if scores.max() <= 1.05 else style.round_up(float(scores.max()))
    places = list(range(len(names), 0, -1))
    stems = trace(
        [x for score in scores.tolist() for x in (0, score, None)],
        [y for place in places for y in (place, place, None)],
        "lines",
        line={"color": style.TRAINING, "width": 4},
    )
    heads = trace(
        numbers(scores),
        places,
        "markers",
        marker={"color": style.TRAINING, "size": 10},
        hovertext=[
            f"{style.plain(n)}: {score:.3g}" for n, score in zip(names, scores, strict=True)
        ],
        customdata=[run.data.feature_names.index(name) for name in names],
    )
    note = "0 is no effect. Click a dot to see the response."
    if len(table) > len(shown):
        note = f"The top {len(shown)} of {len(table):,}. {note}"
    labels = [style.clipped(name, 18) for name in names]
    return style.figure(
        [stems, heads],
        meta={"note": note},
        xaxis=style.axis("share of the prediction's variance", [-0.03 * end, 1.08 * end]),
        yaxis=style.axis(
            "",
            [0.4, len(names) + 0.6],
            tickvals=places,
            ticktext=[style.plain(label) for label in labels],
            showgrid=False,
        ),
        margin={"l": 20 + 6.5 * max(map(len, labels)), "r": 14, "t": 6, "b": 34},
    )


def response_figure(run: "Run", formula: Formula, name: str) -> Figure:
    """The prediction along one input. The shaded band is the range of the training rows."""
    curve = run.response(name, formula)
    x, y, inside = (curve[key].to_numpy() for key in ("value", "prediction", "in_range"))
    low, high = float(x[inside].min()), float(x[inside].max())
    rows, column = samples(run)[0], run.data.feature_names.index(name)
    # Extrapolation may leave the picture, so that it does not flatten the part with data.
    tame = y[inside & np.isfinite(y)].clip(*style.padded_range(rows.y, 2))
    y_range = style.padded_range(np.concatenate([rows.y, tame]), 0.2)
    y = np.where(np.isfinite(y), y.clip(*style.padded_range(np.array(y_range), 10)), np.nan)
    beyond = np.where((x <= low) | (x >= high), y, np.nan)
    dots = {"color": style.TRAINING, "size": 4, "opacity": 0.35}
    solid = {"color": style.INK, "width": 1.8}
    dashed = {"color": style.VERMILION, "width": 1.8, "dash": "dash"}
    band = {"type": "rect", "x0": low, "x1": high, "yref": "paper", "y0": 0, "y1": 1}
    band |= {"fillcolor": "rgba(21,131,201,0.09)", "line": {"width": 0}, "layer": "below"}
    others = " Other inputs are at their medians." if len(run.data.feature_names) > 1 else ""
    return style.figure(
        [
            trace(numbers(rows.X[:, column]), numbers(rows.y), "markers", "data", marker=dots),
            trace(numbers(x[inside]), numbers(y[inside]), "lines", "formula", line=solid),
            trace(numbers(x), numbers(beyond), "lines", "extrapolated", line=dashed),
        ],
        meta={"note": "Shaded: the data's range." + others},
        xaxis=style.axis(style.plain(style.clipped(name, 30)), style.padded_range(x, 0.01)),
        yaxis=style.axis(style.plain(style.clipped(run.data.target_name, 30)), y_range),
        shapes=[band],
    )

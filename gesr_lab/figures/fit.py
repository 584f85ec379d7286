"""One formula against the data: its fit and its residuals."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.figures import style
from gesr_lab.figures.style import Figure, numbers, trace

if TYPE_CHECKING:
    from gesr_lab.runs.run import Run

_MOST_TRAINING_ROWS, _MOST_HELD_OUT_ROWS = 300, 100


class Sample(NamedTuple):
    """The rows of one side of the split that are drawn."""

    name: str
    colour: str
    X: np.ndarray
    y: np.ndarray


def samples(run: "Run") -> list[Sample]:
    parts = [
        ("training", style.TRAINING, run.train, _MOST_TRAINING_ROWS),
        ("held-out", style.HELD_OUT, run.test, _MOST_HELD_OUT_ROWS),
    ]
    drawn = []
    for name, colour, part, most in parts:
        if len(part.y):
            rows = np.linspace(0, len(part.y) - 1, min(most, len(part.y))).round().astype(int)
            drawn.append(Sample(name, colour, part.X[rows], part.y[rows]))
    return drawn


def data_figure(run: "Run") -> Figure:
    """The target against the first input, for while there is no formula yet."""
    parts = samples(run)
    x, y = np.concatenate([p.X[:, 0] for p in parts]), np.concatenate([p.y for p in parts])
    return style.figure(
        [_dots(part, part.X[:, 0], part.y) for part in parts],
        meta={"note": "The data that the search will try to explain." + _sampling_note(run, parts)},
        xaxis=style.axis(_label(run.data.feature_names[0]), style.padded_range(x, 0.03)),
        yaxis=style.axis(_label(run.data.target_name), style.padded_range(y, 0.12)),
    )


def fit_figure(run: "Run", formula: Formula) -> Figure:
    """The formula's curve through the data for one input; for more, predicted against actual."""
    parts = samples(run)
    target = _label(run.data.target_name)
    y_range = style.padded_range(np.concatenate([part.y for part in parts]), 0.12)
    if len(run.data.feature_names) == 1:
        x_range = style.padded_range(np.concatenate([part.X[:, 0] for part in parts]), 0.03)
        traces = [_dots(part, part.X[:, 0], part.y) for part in parts]
        traces.append(_curve(formula, x_range, y_range))
        x_axis = style.axis(_label(run.data.feature_names[0]), x_range)
        y_axis = style.axis(target, y_range)
        note = "The dots are data; the line is the formula."
    else:
        line = {"color": style.INK, "width": 1, "dash": "dash"}
        traces = [_dots(part, part.y, _near(formula.predict(part.X), y_range)) for part in parts]
        traces.append(trace(y_range, y_range, "lines", "perfect fit", line=line))
        x_axis = style.axis(f"actual {target}", y_range)
        y_axis = style.axis(f"predicted {target}", y_range)
        note = "A perfect formula puts every row on the diagonal."
    meta = {"note": note + _sampling_note(run, parts)}
    return style.figure(traces, meta=meta, xaxis=x_axis, yaxis=y_axis)


def drawing_figure(
    points: np.ndarray,
    formula: Formula | None,
    names: tuple[str, str],
    ranges: tuple[list[float], list[float]],
    note: str,
) -> Figure:
    """Points to edit, as the first trace, on axes that do not follow them."""
    marker = {"color": style.TRAINING, "size": 7}
    x, y = map(numbers, points.T)
    traces = [trace(x, y, "markers", "your points", marker=marker)]
    return style.figure(
        traces if formula is None else [*traces, _curve(formula, *ranges)],
        meta={"note": note, "drawing": True},
        xaxis=style.axis(_label(names[0]), ranges[0]),
        yaxis=style.axis(_label(names[1]), ranges[1]),
    )


def residuals_figure(run: "Run", formula: Formula) -> Figure:
    parts = samples(run)
    one_input = len(run.data.feature_names) == 1
    positions = [part.X[:, 0] if one_input else part.y for part in parts]
    with np.errstate(all="ignore"):
        residuals = [part.y - formula.predict(part.X) for part in parts]
    sizes = np.abs(np.concatenate(residuals))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    # One wild row must not flatten all the others.
    largest = min(sizes.max(), 10 * np.quantile(sizes, 0.9), 1e300) if len(sizes) else 1.0
    edge = style.round_up(max(float(largest), 1e-300))
    residuals, reach = [each.clip(-edge, edge) for each in residuals], 1.08 * edge
    x_range = style.padded_range(np.concatenate(positions), 0.03)
    x_name = run.data.feature_names[0] if one_input else f"actual {run.data.target_name}"
    note = "A pattern here is something the formula has missed."
    if beyond := np.count_nonzero(sizes > edge):
        note = f"Drawn on the edge: {beyond} far off, by up to {sizes.max():.3g}."
    return style.figure(
        [_dots(*each) for each in zip(parts, positions, residuals, strict=True)],
        meta={"note": note + _sampling_note(run, parts)},
        xaxis=style.axis(_label(x_name), x_range),
        yaxis=style.axis(
            "actual − predicted", [-reach, reach], zeroline=True, zerolinecolor=style.GREY
        ),
    )


def _curve(formula: Formula, x_range: list[float], y_range: list[float]) -> dict[str, Any]:
    grid = np.linspace(x_range[0], x_range[1], 700)
    curve = _near(formula.predict(grid[:, None]), y_range)
    line = {"color": style.INK, "width": 1.4}
    return trace(numbers(grid), numbers(curve), "lines", "formula", line=line)


def _label(name: str) -> str:
    return style.plain(style.clipped(name, 30))


def _near(values: np.ndarray, limits: list[float]) -> np.ndarray:
    """Pulls in values far off the axes, which browsers draw badly."""
    span = limits[1] - limits[0]
    pulled = values.clip(limits[0] - 10 * span, limits[1] + 10 * span)
    return np.where(np.isfinite(values), pulled, np.nan)


def _dots(part: Sample, x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    marker = {"color": part.colour, "size": 7 if len(x) < 50 else 5, "opacity": 0.7}
    return trace(numbers(x), numbers(y), "markers", part.name, marker=marker, hoverinfo="x+y")


def _sampling_note(run: "Run", parts: list[Sample]) -> str:
    drawn, rows = sum(len(part.y) for part in parts), len(run.data.y)
    return f" {drawn} rows are drawn." if drawn < rows else ""

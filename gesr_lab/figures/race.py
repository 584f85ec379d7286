"""Several methods in one picture: R² against what each has spent, and their trails."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.figures import style
from gesr_lab.figures.progress import thinned
from gesr_lab.figures.semantic_space import main_plane, radius, ring_traces, spiral
from gesr_lab.figures.standings import Lane, Unit, started
from gesr_lab.figures.style import Figure, numbers, trace
from gesr_lab.runs.events import Event

_SEMANTIC_ROWS, _LONGEST_TRAIL = 256, 12
# Below this R² a log scale would press all the curves together.
_LOG_FROM = 0.95
_COST_NOTES = {
    "evaluations": "One GESR evaluation includes fitting its constants, so it is more work.",
    "seconds": "Seconds of search on this machine, without compilation or pauses.",
}


def _records(lane: Lane) -> list[Event]:
    """The first event, and each that brought a new best."""
    events = lane.run.events[: lane.generation + 1]
    return [events[0], *(event for event in events[1:] if event.improved_by)]


def _head(lane: Lane, x: Any, y: Any, rank: int) -> dict[str, Any]:
    """Earlier methods get larger dots, so that none is hidden when they meet."""
    event = lane.event
    tip = (
        f"{lane.label}, generation {event.generation}<br>R² {style.r2_text(event.train_error)}, "
        f"held-out {style.r2_text(event.test_error)}<br>"
        f"{event.evaluations:,} evaluations, {event.seconds:.3g} s"
    )
    marker = {"color": lane.colour, "size": max(7, 17 - 2.5 * rank)}
    marker["line"] = {"color": style.PAPER, "width": 0.8}
    return trace(numbers(x, 4), numbers(y, 4), "markers", lane.label, marker=marker, hovertext=tip)


def _key(name: str, dash: str) -> dict[str, Any]:
    return trace([None], [None], "lines", name, line={"color": style.INK, "dash": dash, "width": 2})


def _most_nines(lanes: Sequence[Lane]) -> float:
    """The most nines in any R² so far that is short of exact."""
    nines = style.nines([event.train_error for lane in lanes for event in _records(lane)])
    return float(max(nines[nines < style.MOST_NINES], default=0))


def _nines_axis(lanes: Sequence[Lane]) -> dict[str, Any]:
    """An exact fit gets the next tick, since at its true height it would flatten the others."""
    axis = style.nines_axis(_most_nines(lanes))
    ticks = axis["tickvals"]
    is_exact = any(style.nines(lane.event.train_error) >= style.MOST_NINES for lane in lanes)
    if is_exact and ticks[-1] < style.MOST_NINES:
        top = ticks[-1] + ticks[1]
        axis.update(tickvals=[*ticks, top], ticktext=[*axis["ticktext"], "exact"])
        axis["range"][1] = 1.08 * top
    return axis


def suits_log_scale(lanes: Sequence[Lane]) -> bool:
    return any(lane.event.train_r2 > _LOG_FROM for lane in started(lanes))


def curves_figure(
    lanes: Sequence[Lane], unit: Unit, *, budget: float = 0.0, linear: bool = False
) -> Figure:
    """Each method's best R² so far against the logarithm of its evaluations or seconds."""
    lanes = started(lanes)
    is_log = suits_log_scale(lanes) and not linear
    if is_log:
        y_axis = _nines_axis(lanes)
    else:
        errors = [e for lane in lanes for e in (lane.event.train_error, lane.event.test_error)]
        top = math.ceil(5 * (1.05 - min([0.9, *filter(math.isfinite, errors)]))) / 5
        y_axis = style.axis("R²", [-0.13 * min(top, 1), 1.06 * min(top, 1)])
    floor, ceiling = y_axis["range"][0] / 2, y_axis["tickvals"][-1] if is_log else 1

    def cost(event: Event) -> float:
        return math.log10(max(getattr(event, unit), 1e-4))

    # Least squares and CGP's first grid cost next to nothing, and would stretch the axis.
    firsts = [cost(lane.run.events[0]) for lane in lanes]
    lasts = [cost(lane.event) for lane in lanes] + ([math.log10(budget)] if budget else [])
    left = math.floor(max(firsts, default=0) - 0.5)
    left = max(left, 0) if unit == "evaluations" else left
    right = max(left + 1, math.ceil(4 * max(lasts, default=0) + 0.2) / 4)

    lines, heads = [], []
    for rank, lane in enumerate(lanes):
        events = [*thinned(_records(lane)), lane.event]
        x = np.maximum([cost(event) for event in events], left)
        # A method that has ended keeps its level, for the others to be read against.
        reach = right if lane.ending else x[-1]
        for field, dash, width in (("test_error", "dot", 1.5), ("train_error", "solid", 2.2)):
            errors = [getattr(event, field) for event in events]
            y = np.clip(style.nines(errors) if is_log else 1 - np.array(errors), floor, ceiling)
            line = {"color": lane.colour, "dash": dash, "width": width, "shape": "hv"}
            lines.append(
                trace(numbers([*x, reach], 4), numbers([*y, y[-1]], 4), "lines", line=line)
            )
        heads.append(_head(lane, x[-1:], y[-1:], rank))
    keys = [_key("training", "solid")]
    keys += [_key("held-out", "dot")] * any(len(lane.run.test) for lane in lanes)
    ticks = list(range(left, math.floor(right) + 1))
    x_axis = style.axis(
        f"{unit}, log scale",
        [left - 0.04 * (right - left), right],
        tickvals=ticks,
        ticktext=["≤ " * (tick == left) + f"{10.0**tick:,.10g}" for tick in ticks],
    )
    meta = {"note": _COST_NOTES[unit]}
    return style.figure(lines + heads + keys, meta=meta, xaxis=x_axis, yaxis=y_axis)


class SharedSpace:
    """One semantic space for runs on the same split, with the target at its centre."""

    def __init__(self, lanes: Sequence[Lane]) -> None:
        train = lanes[0].run.train
        stride = math.ceil(len(train) / _SEMANTIC_ROWS)
        self._X, self._y = train.X[::stride], train.y[::stride]
        self._angles: dict[Event, float] = {}
        firsts = [each.formula for lane in started(lanes) for each in lane.run.events[0].front]
        directions = np.array(list(map(self._direction, firsts))).reshape(-1, len(self._y))
        plane, _ = main_plane(directions)
        self._compass = plane / np.maximum(np.linalg.norm(directions @ plane, axis=0), 1e-6)

    def trail(self, lane: Lane, innermost_ring: int) -> np.ndarray:
        """The best so far at some of its improvements, the first and the newest among them."""
        records = _records(lane)
        stride = 2 ** (len(records) // _LONGEST_TRAIL).bit_length()
        stops = [*records[:-1:stride], records[-1]]
        angles = np.array(list(map(self._angle, stops)))
        radii = radius(np.array([event.train_error for event in stops]), innermost_ring)
        return radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]

    def figure(self, lanes: Sequence[Lane]) -> Figure:
        lanes = started(lanes)
        most = _most_nines(lanes)
        rings = (0, 1) if most < 0.9 else tuple(style.nines_ticks(most))
        circles, labels = ring_traces(rings)
        lines, heads = [], []
        for rank, lane in enumerate(lanes):
            stops = self.trail(lane, rings[-1])
            (x, y), line = spiral(stops).T, {"color": lane.colour, "width": 1.8}
            lines.append(trace(numbers(x, 3), numbers(y, 3), "lines", line=line, opacity=0.75))
            x, y = stops[:-1].T
            marker = {"color": lane.colour, "size": 4.5}
            lines.append(trace(numbers(x, 3), numbers(y, 3), "markers", marker=marker))
            heads.append(_head(lane, stops[-1:, 0], stops[-1:, 1], rank))
        star = {"symbol": "star", "size": 11, "color": style.ORANGE}
        return style.figure(
            [circles, *lines, labels, *heads, trace([0], [0], "markers", "target", marker=star)],
            meta={
                "note": "Each trail is a method's best; nearer the star is better.",
                "legend": "side",
            },
            xaxis=style.hidden_axis([-1.02, 1.02]),
            yaxis=style.hidden_axis([-1.02, 1.02], scaleanchor="x"),
            margin={"l": 2, "r": 2, "t": 2, "b": 2},
        )

    def _direction(self, formula: Formula) -> np.ndarray:
        with np.errstate(all="ignore"):
            residuals = formula.predict(self._X) - self._y
            residuals = residuals / np.abs(residuals).max()
            return np.nan_to_num(residuals / np.linalg.norm(residuals))

    def _angle(self, event: Event) -> float:
        if event not in self._angles:
            across, up = self._direction(event.best) @ self._compass
            self._angles[event] = math.atan2(up, across)
        return self._angles[event]

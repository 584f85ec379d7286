"""R² and size by generation, with what caused each improvement."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from gesr_lab.figures import style
from gesr_lab.figures.branches import Branch, last_shared
from gesr_lab.figures.origins import improvement, operator_symbol
from gesr_lab.figures.style import Figure, numbers, trace

if TYPE_CHECKING:
    from gesr_lab.runs.events import Event

Scale = Literal["log", "linear", "size"]

# A panel is a few hundred pixels wide, so more points would only slow it.
_MOST_POINTS = 300
_MARK_SYMBOLS = {"constant fitting": "triangle-up", "library update": "line-ns-open"}


def thinned(events: Sequence["Event"]) -> list["Event"]:
    """At most about `_MOST_POINTS` evenly spread events, with the first and the last."""
    stride = 1 + len(events) // _MOST_POINTS
    return [*events[:-1:stride], *events[-1:]]


def changes_text(event: "Event") -> str:
    return ", ".join(
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in event.changes.items()
    )


def story(events: Sequence["Event"]) -> str:
    """The latest improvement in words."""
    for event in reversed(events[1:]):
        if event.improved_by:
            return f"Generation {event.generation}: {improvement(events, event.generation)}."
    return "The best so far is from generation 0, the starting population."


def progress_figure(
    events: Sequence["Event"],
    *,
    generation: int | None = None,
    scale: Scale = "log",
    others: Sequence[Branch] = (),
) -> Figure:
    """All the events, with a cursor at `generation`. A point's `customdata` is its generation."""
    last = len(events) - 1
    generation = last if generation is None else generation
    histories = [branch.run.events[:] for branch in others]
    y_axis = _y_axis([*events, *chain(*histories)], scale)
    low, high = y_axis["range"]
    floor = low + 0.06 * (high - low)

    def heights(errors: list[float]) -> list[float | None]:
        values = style.nines(errors) if scale == "log" else 1 - np.array(errors)
        return numbers(np.maximum(values, floor), 4)

    shown = thinned(events)
    if scale == "size":
        traces = [
            _curve(shown, [event.best.size for event in shown], "best", style.TRAINING),
            _curve(shown, [event.median_size for event in shown], "median", style.GREY, "dot"),
        ]
        tips = [
            f"Generation {event.generation}<br>best {event.best.size} nodes, "
            f"median {event.median_size:g}"
            for event in shown
        ]
    else:
        curves = [
            ("train_error", "best, training", style.TRAINING, "solid"),
            ("test_error", "held-out", style.HELD_OUT, "solid"),
            ("median_train_error", "median", style.TRAINING, "dot"),
            ("median_test_error", "", style.HELD_OUT, "dot"),
        ]
        traces = [
            _curve(shown, heights([getattr(event, field) for event in shown]), *look)
            for field, *look in curves
            if "test" not in field or not np.isnan(events[-1].test_error)
        ]
        tips = list(map(_tip, shown))
        traces += _improvements(events, heights)
    traces[0].update(hovertext=tips, hoverinfo="text", customdata=traces[0]["x"])
    traces[0]["line"]["width"] = 3
    for branch, history in zip(others, histories, strict=True):
        own = thinned(history[last_shared(events, history) :])
        errors, sizes = [event.train_error for event in own], [event._best.size for event in own]
        traces += _branch(branch, own, sizes if scale == "size" else heights(errors))
    traces += _marks(events, low + 0.025 * (high - low)) + _changes(events, low, high)
    if generation < last:
        cursor = {"color": style.INK, "width": 1.5}
        traces.append(trace([generation] * 2, [low, high], "lines", line=cursor))

    return style.figure(
        traces,
        meta={"note": story(events[: generation + 1])},
        xaxis=style.generation_axis(max(map(len, [events, *histories])) - 1),
        yaxis=y_axis,
    )


def _y_axis(events: Sequence["Event"], scale: Scale) -> dict[str, Any]:
    if scale == "linear":
        return style.axis("R²", [-0.13, 1.06])
    if scale == "size":
        sizes = (max(event.best.size, event.median_size) for event in thinned(events))
        top = style.round_up(max(10, *sizes))
        return style.axis("nodes", [-0.08 * top, 1.06 * top])
    return style.nines_axis(float(style.nines(min(event.train_error for event in events))))


def _curve(
    events: list["Event"], y: list[Any], name: str, colour: str, dash: str = "solid"
) -> dict[str, Any]:
    line = {"color": colour, "dash": dash, "width": 1.6}
    x = [event.generation for event in events]
    # A line through one point would be invisible.
    mode = "lines" if len(x) > 1 else "lines+markers"
    return trace(x, y, mode, name, line=line, opacity=1 if dash == "solid" else 0.6)


def _branch(branch: Branch, events: list["Event"], y: list[Any]) -> list[dict[str, Any]]:
    """Another branch's best, from a ring at the generation where it parts from this one."""
    x = [event.generation for event in events]
    tips = [f"{branch.name}<br>{_tip(event)}" for event in events]
    line = {"color": branch.colour, "dash": "dash", "width": 2}
    ring = {"symbol": "circle-open", "size": 13, "color": branch.colour, "line": {"width": 2}}
    return [
        trace(x, y, "lines", branch.name, line=line, hovertext=tips),
        trace(x[:1], y[:1], "markers", marker=ring),
    ]


def _tip(event: "Event") -> str:
    lines = [
        f"Generation {event.generation}",
        f"R² {style.r2_text(event.train_error)}, held-out {style.r2_text(event.test_error)}",
    ]
    if event.improved_by:
        lines.append(f"improved by {style.plain(event.improved_by)}")
    return "<br>".join(lines)


def _improvements(events: Sequence["Event"], heights: Any) -> list[dict[str, Any]]:
    improved = thinned([event for event in events[1:] if event.improved_by])
    if not improved:
        return []
    generations = [event.generation for event in improved]
    marker = {
        "size": 8 if len(events) <= 50 else 6,
        "color": [style.operator_colour(event.improved_by or "") for event in improved],
        "symbol": [operator_symbol(event.improved_by or "") for event in improved],
    }
    y = heights([event.train_error for event in improved])
    tips = list(map(_tip, improved))
    return [trace(generations, y, "markers", marker=marker, hovertext=tips, customdata=generations)]


def _marks(events: Sequence["Event"], height: float) -> list[dict[str, Any]]:
    traces = []
    for mark in sorted({mark for event in events for mark in event.marks}):
        x = [event.generation for event in thinned([e for e in events if mark in e.marks])]
        marker = {
            "symbol": _MARK_SYMBOLS.get(mark, "diamond"),
            "size": 7,
            "color": style.GREY if mark == "library update" else style.operator_colour(mark),
        }
        tip = style.plain(mark)
        traces.append(
            trace(x, [height] * len(x), "markers", mark, marker=marker, hovertext=tip, customdata=x)
        )
    return traces


def _changes(events: Sequence["Event"], low: float, high: float) -> list[dict[str, Any]]:
    changed = [event for event in events if event.changes]
    if not changed:
        return []
    x = [event.generation for event in changed]
    top = high - 0.03 * (high - low)
    tips = [f"From generation {e.generation}<br>{style.plain(changes_text(e))}" for e in changed]
    return [
        trace(
            [value for generation in x for value in (generation, generation, None)],
            [low, top, None] * len(x),
            "lines",
            line={"color": style.GREY, "width": 1, "dash": "dash"},
        ),
        trace(
            x,
            [top] * len(x),
            "markers",
            "setting changed",
            marker={"symbol": "triangle-down", "size": 10, "color": style.INK},
            hovertext=tips,
            customdata=x,
        ),
    ]

"""The colours, layout and axis rules that all figures share.

A figure is a plain dict that `plotly.graph_objects.Figure` accepts. Building the validated
objects for every frame would cost more than drawing them.
"""

import html
import math
from typing import Any

import numpy as np

Figure = dict[str, Any]

# The lab swaps these two for the page's own text and background colours.
INK = "#1f2933"
PAPER = "#fffffe"
_FONT = '-apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif'
FAINT = "rgba(128,134,145,0.22)"
GREY, PALE = "#8a919e", "rgba(138,145,158,0.55)"

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK = "#1583c9", "#e69f00", "#009e73", "#cc79a7"
SKY, VERMILION, OLIVE = "#56b4e9", "#d55e00", "#a39b1c"
TRAINING, HELD_OUT = BLUE, ORANGE
_METHOD_COLOURS = {"gesr": BLUE, "tgp": GREEN, "lgp": VERMILION, "cgp": PINK}

# By words in an operator's name, so that like operators of different methods look alike.
_OPERATOR_WORDS = {
    SKY: ("geometric", "crossover"),
    GREEN: ("subtree", "macro"),
    OLIVE: ("node", "point", "micro", "neutral"),
    PINK: ("constant",),
    GREY: ("random",),
    PALE: ("copy",),
    "#3f5efb": ("new term",),
    "#a445ed": ("new shape",),
    "#00c2b8": ("regrown sum",),
    "#9c6644": ("regrown ratio",),
    "#e5256f": ("power law",),
    "#6cc417": ("regrouping",),
    INK: ("your guess",),
}

# 1 − R² below 10 to the minus this power is drawn as an exact fit.
MOST_NINES = 16


def method_colour(method: str) -> str:
    return _METHOD_COLOURS.get(method, GREY)


def operator_colour(name: str) -> str:
    matches = (colour for colour, words in _OPERATOR_WORDS.items() if any(w in name for w in words))
    return next(matches, VERMILION)


def plain(text: str) -> str:
    """Text that plotly shows as it is, not as markup, TeX or a template."""
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%", "&#37;")


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def nines(errors: Any) -> np.ndarray:
    """−log10(1 − R²), which is the number of nines in R²: 3 for 0.999."""
    with np.errstate(invalid="ignore"):
        return -np.log10(np.clip(np.asarray(errors, dtype=float), 10.0**-MOST_NINES, 1e300))


def nines_label(count: int) -> str:
    if count >= MOST_NINES:
        return "exact"
    if count > 4:
        return "1−10⁻" + str(count).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return "0." + "9" * count if count > 0 else str(1 - 10**-count).replace("-", "−")


def nines_ticks(most: float) -> list[int]:
    """Ticks from R² = 0 to a round end beyond `most`. The end moves rarely, so axes hold still."""
    end = next((end for end in (2, 4, 6, 8, 12) if most < end - 0.1), MOST_NINES)
    return list(range(0, end + 1, math.ceil(end / 4)))


def r2_text(error: float) -> str:
    """R² from 1 − R², with enough digits that a near miss never reads as 1."""
    if math.isnan(error):
        return "–"
    if math.isinf(error):
        return "undefined"
    if error <= 10.0**-MOST_NINES:
        return "1"
    if error < 1e-6:
        return f"1 − {error:.0e}".replace("e-0", "e-")
    if error > 100:
        return f"{1 - error:.3g}".replace("-", "−", 1)
    return f"{1 - error:.{max(4, 2 - math.ceil(math.log10(error)))}f}".replace("-", "−")


def round_up(value: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on that is not below a positive value."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value)


def padded_range(values: np.ndarray, margin: float = 0.06) -> list[float]:
    low, high = float(values.min()), float(values.max())
    pad = margin * (high - low) or 0.5 * abs(high) or 1.0
    return [low - pad, high + pad]


def numbers(values: Any, decimals: int | None = None) -> list[float | None]:
    """A list fit for JSON, with a gap wherever a value is not finite."""
    array = np.asarray(values, dtype=float)
    if decimals is not None:
        array = array.round(decimals)
    return [value if math.isfinite(value) else None for value in array.tolist()]


def axis(title: str, limits: list[float], **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 4},
        "range": limits,
        "fixedrange": True,
        "gridcolor": FAINT,
        "zeroline": False,
        "exponentformat": "power",
        **options,
    }


def hidden_axis(limits: list[float], **options: Any) -> dict[str, Any]:
    return {"range": limits, "visible": False, "fixedrange": True, **options}


def generation_axis(last: int) -> dict[str, Any]:
    end = round_up(max(10, last))
    return axis("generation", [-0.02 * end, 1.02 * end], showgrid=False)


def nines_axis(most: float) -> dict[str, Any]:
    ticks = nines_ticks(most)
    limits = [-0.13 * ticks[-1], 1.06 * ticks[-1]]
    return axis("R², log scale", limits, tickvals=ticks, ticktext=list(map(nines_label, ticks)))


def trace(x: Any, y: Any, mode: str, name: str = "", **options: Any) -> dict[str, Any]:
    """A scatter trace. It is in the legend if it has a name, and hoverable if it has text."""
    return {
        "type": "scatter",
        "x": x,
        "y": y,
        "mode": mode,
        "name": plain(name),
        "showlegend": bool(name),
        "hoverinfo": "text" if "hovertext" in options else "skip",
        **options,
    }


def figure(traces: list[dict[str, Any]], *, meta: dict[str, Any], **layout: Any) -> Figure:
    """`meta` holds what the lab needs beside the picture, such as the `note` below it."""
    return {
        "data": traces,
        "layout": {
            "font": {"size": 11, "color": INK, "family": _FONT},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "margin": {"l": 62, "r": 14, "t": 6, "b": 34},
            "hovermode": "closest",
            "hoverlabel": {"bgcolor": PAPER, "bordercolor": GREY, "font": {"color": INK}},
            "dragmode": False,
            "meta": meta,
            **layout,
        },
    }

"""The kinds of picture that stages share: marked trees, values row by row, bars and tables."""

import html
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.figures import style
from gesr_lab.figures.mutation.scenes import Context, Picture, Size, formula_text
from gesr_lab.figures.style import Figure, numbers, plain, trace
from gesr_lab.figures.tree import tree_figure
from gesr_lab.figures.tree_layout import subtree_totals
from gesr_lab.search.method import NodeChoice

WANTED, NOW, NEW, OTHER = style.ORANGE, style.BLUE, style.GREEN, style.PINK
# Fills of nodes, light enough for dark labels in either theme.
PLAIN_NODE, PATH_NODE, LOST_NODE, NEW_NODE = "#eef1f5", "#a9d6f5", "#f7a88a", "#86dcbd"
_MOST_ROWS = 160
_DOT_SIZES = 3, 5, 7.5, 10, 13


class Marks(NamedTuple):
    name: str
    colour: str
    nodes: Collection[int]


class Series(NamedTuple):
    """A value for each row of the replay."""

    name: str
    colour: str
    values: np.ndarray


class Bar(NamedTuple):
    label: str
    value: float
    reading: str
    picked: bool = False


def dot(colour: str, size: float, symbol: str = "circle") -> dict[str, Any]:
    marker = {"color": colour, "size": size, "symbol": symbol}
    return marker | {"line": {"color": colour, "width": 1.6}} if "open" in symbol else marker


def stroke(colour: str, width: float = 1.5, dash: str = "solid") -> dict[str, Any]:
    return {"color": colour, "width": width, "dash": dash}


def label(x: float, y: float, text: str, colour: str = style.INK, **options: Any) -> dict[str, Any]:
    font = {"color": colour, "size": 12}
    return {"x": x, "y": y, "text": plain(text), "showarrow": False, "font": font, **options}


def segments(starts: Any, ends: Any) -> list[float | None]:
    """One coordinate of many separate lines, for a single trace."""
    starts, ends = np.broadcast_arrays(starts, ends)
    return numbers(np.column_stack([starts, ends, np.full(len(starts), np.nan)]).ravel())


def log_axis(title: str, logs: np.ndarray) -> dict[str, Any]:
    """An axis for values given as powers of ten. The lab's canvas has linear axes only."""
    low, high = limits = style.padded_range(logs, 0.08)
    if high - low < 0.7:
        digits = int(np.clip(2 - np.log10(high - low), 2, 8))
        ticks = np.log10([float(f"{v:.{digits}g}") for v in np.logspace(low, high, 7)[1::2]])
    else:
        steps = [1, 2, 5] if high - low < 2.2 else [1]
        stride, digits = int((high - low) // 6) + 1, 1
        powers = np.arange(np.floor(low / stride) * stride, high + 1, stride)
        ticks = (powers[:, None] + np.log10(steps)).ravel()
    with np.errstate(over="ignore"):
        values = (10.0**ticks).tolist()
    words = [f"{v:.{digits + 3 * (1 <= v < 1e4 and digits == 1)}g}" for v in values]
    words = [word.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-") for word in words]
    return style.axis(title, limits, tickvals=ticks.tolist(), ticktext=words)


def logs_of(values: Any, least: float = 1e-30) -> np.ndarray:
    return np.log10(np.clip(np.nan_to_num(np.abs(values), nan=1e300), least, 1e300))


def with_branch_tips(figure: Figure, formula: Formula, note: str) -> Figure:
    """Makes the lab's tree stand alone: it names each branch without asking the kernel."""
    nodes = figure["data"][-1]
    branches = (
        Formula(formula.steps[: step + 1], formula.feature_names) for step in nodes["customdata"]
    )
    nodes.update(hoverinfo="text", hovertext=[plain(formula_text(each)) for each in branches])
    del nodes["customdata"]
    # Dark letters that spill out of a node are lost on dark paper.
    room, fonts = 1.55 * nodes["marker"]["size"], nodes["textfont"]
    pairs = zip(fonts["size"], nodes["text"], strict=True)
    fonts["size"] = [min(size, room / len(html.unescape(text))) for size, text in pairs]
    is_folded = "square" in nodes["marker"]["symbol"]
    figure["layout"]["meta"]["note"] = note + " A square is a folded branch." * is_folded
    return figure


def marked_tree(
    title: str,
    formula: Formula,
    marks: Sequence[Marks],
    note: str,
    ring: tuple[str, int] = ("", -1),
) -> Picture:
    """Where the tree does not fit, unmarked branches fold first. `ring` names and rings a node."""

    def draw(size: Size) -> Figure:
        ranks = np.zeros(len(formula.steps))
        for rank, each in enumerate(marks, 1):
            ranks[list(each.nodes)] = rank
        interest = NodeChoice(formula, np.sign(ranks), (), ring[1], "", False)
        figure = tree_figure(formula, interest, size=size)
        *behind, nodes = figure["data"]
        hidden = subtree_totals(formula.steps, ranks.tolist(), max)
        fills = [PLAIN_NODE, *(each.colour for each in marks)]
        nodes["marker"]["color"] = [
            fills[int(hidden[step] if symbol == "square" else ranks[step])]
            for step, symbol in zip(nodes["customdata"], nodes["marker"]["symbol"], strict=True)
        ]
        for ringed in behind[1:]:
            ringed["name"] = ring[0]
        keys = [
            trace([None], [None], "markers", each.name, marker=dot(each.colour, 10))
            for each in marks
            if len(each.nodes)
        ]
        figure["data"] = [*behind, *keys, nodes]
        del figure["layout"]["meta"]["scale"]
        return with_branch_tips(figure, formula, note)

    return Picture(title, draw)


def row_places(context: Context, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
    """The rows to draw, their places across the picture, and that axis."""
    names, count = context.run.data.feature_names, len(reference)
    order = np.argsort(context.columns[0] if len(names) == 1 else reference, kind="stable")
    ranks = np.linspace(0, count - 1, min(count, _MOST_ROWS)).round().astype(int)
    x = context.columns[0][order[ranks]] if len(names) == 1 else ranks + 1.0
    title = style.clipped(names[0], 30) if len(names) == 1 else "rows, in order of what is wanted"
    return order[ranks], x, style.axis(plain(title), style.padded_range(x, 0.03))


def steady_range(*arrays: np.ndarray) -> list[float]:
    """A range for the bulk of each array, so that a few wild rows do not flatten the rest."""
    ends = [0.0] if not any((np.abs(each) < 1e150).any() for each in arrays) else []
    for each in arrays:
        if len(finite := each[np.abs(each) < 1e150]):
            low, high = np.quantile(finite, [0.1, 0.9])
            ends += [max(finite.min(), 2 * low - high), min(finite.max(), 2 * high - low)]
    if np.ptp(ends) < 1e-9 * np.abs(ends).max():
        ends = ends[:1]
    return style.padded_range(np.array(ends), 0.08)


def row_values(
    title: str,
    context: Context,
    wanted: Series,
    offers: Sequence[Series],
    note: str,
    *,
    weights: np.ndarray | None = None,
    limits: list[float] | None = None,
) -> Picture:
    """What is wanted on each row, and offers. Lines join the first offer to what is wanted."""

    def draw(_: Size) -> Figure:
        rows, x, x_axis = row_places(context, wanted.values)
        low, high = limits or steady_range(wanted.values, *(each.values for each in offers))

        def heights(series: Series) -> np.ndarray:
            values = series.values[rows]
            near = values.clip(2 * low - high, 2 * high - low)
            return np.where(np.isfinite(values), near, np.nan)

        traces, y = [], heights(wanted)
        if offers:
            gaps = segments(x, x), segments(y, heights(offers[0]))
            traces.append(trace(*gaps, "lines", line=stroke(style.GREY, 0.7), opacity=0.55))
        grades = np.full(len(rows), 2)
        if weights is not None and np.nanmax(weights, initial=0) > 1.01 * np.min(weights):
            relative = np.nan_to_num(weights[rows] / np.nanmax(weights))
            grades = np.rint(np.sqrt(relative) * (len(_DOT_SIZES) - 1))
        for grade in np.unique(grades):
            some, marker = grades == grade, dot(wanted.colour, _DOT_SIZES[int(grade)])
            name = wanted.name if grade == grades.max() else ""
            traces.append(trace(numbers(x[some]), numbers(y[some]), "markers", name, marker=marker))
        traces += [
            trace(numbers(x), numbers(heights(each)), "markers", each.name, marker=marker)
            for each in offers
            for marker in [dot(each.colour, 4.5)]
        ]
        off = np.count_nonzero((y < low) | (y > high))
        meta = {"note": note + f" Off the scale: {off}." * bool(off)}
        return style.figure(traces, meta=meta, xaxis=x_axis, yaxis=style.axis("value", [low, high]))

    return Picture(title, draw)


def bar_chart(title: str, bars: Sequence[Bar], measure: str, note: str = "") -> Picture:
    """Bars of shares. Each lies under its label, which leaves room for a formula."""

    def draw(size: Size) -> Figure:
        lengths = np.nan_to_num([bar.value for bar in bars], posinf=0).clip(0)
        end, letters = (
            1.0 if lengths.max(initial=0) > 0.1 else 0.1,
            max(8, int(size[0] / 6.6)),
        )
        traces, words = [], []
        for place, (bar, length) in enumerate(zip(bars, lengths.tolist(), strict=True)):
            line, y = stroke(NEW if bar.picked else style.GREY, 5), place + 0.82
            traces.append(trace([0, end], [y, y], "lines", line=stroke(style.FAINT, 5)))
            traces.append(trace([0, length], [y, y], "lines", line=line))
            text = style.clipped(bar.label, max(6, letters - len(bar.reading) - 2))
            for x, side, said in ((0, "left", text), (end, "right", bar.reading)):
                word = label(x, y, said, xanchor=side, yanchor="bottom", yshift=1, borderpad=0)
                words.append(word | {"text": f"<b>{word['text']}</b>"} if bar.picked else word)
        return style.figure(
            traces,
            meta={"note": f"Bars: {measure}. {note}".strip()},
            xaxis=style.hidden_axis([0, end]),
            yaxis=style.hidden_axis([max(len(bars), 5) + 0.1, -0.1]),
            margin={"l": 4, "r": 4, "t": 0, "b": 0},
            annotations=words,
        )

    return Picture(title, draw)


def table(
    title: str, heads: Sequence[str], rows: Sequence[tuple[str, Sequence[str]]], note: str
) -> Picture:
    """Each row is a CSS flag, such as "passed", and its cells."""

    def line(tag: str, cells: Sequence[str]) -> str:
        return "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells)

    body = "".join(f'<tr class="is-{flag}">{line("td", cells)}</tr>' for flag, cells in rows)
    markup = f'<table class="gesr-ledger"><tr>{line("th", heads)}</tr>{body}</table>'
    return Picture(title, lambda _: style.figure([], meta={"markup": markup, "note": note}))

"""Each run's held-out R² against the size of its formula."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from gesr_lab.figures import style
from gesr_lab.figures.study_style import Look, R2Scale
from gesr_lab.figures.style import Figure, numbers, trace

_MOST_DOTS = 2000


def run_label(row: Mapping[Any, Any]) -> str:
    fold = f", fold {row['fold']}" if "fold" in row else ""
    return f"{row['variant']} on {row['problem']}, seed {row['seed']}{fold}"


def _tip(row: Mapping[Any, Any]) -> str:
    label = style.plain(style.clipped(run_label(row), 70))
    return f"{label}<br>{row['size']} nodes · held-out R² {style.r2_text(1 - row['test_r2'])}"


def sizes_figure(table: pd.DataFrame, looks: Mapping[str, Look]) -> Figure:
    """Each dot's `customdata` is its run's key."""
    runs = table[table["error"].isna()]
    scale = R2Scale(1 - runs["test_r2"])
    stride = max(1, math.ceil(len(runs) / _MOST_DOTS))
    dots, medians = [], []
    for name, own in runs.groupby("variant", sort=False):
        look, shown = looks[str(name)], own.iloc[::stride]
        dots.append(
            trace(
                numbers(shown["size"]),
                numbers(scale.heights(1 - shown["test_r2"]), 4),
                "markers",
                marker={"color": look.colour, "symbol": look.symbol, "size": 7, "opacity": 0.65},
                hovertext=list(map(_tip, shown.to_dict("records"))),
                customdata=list(shown["key"]),
            )
        )
        middle = numbers(scale.heights([1 - own["test_r2"].clip(lower=-1).median()]), 4)
        marker = {"color": look.colour, "symbol": "diamond", "size": 11}
        marker["line"] = {"color": style.INK, "width": 1.2}
        medians.append(trace(numbers([own["size"].median()]), middle, "markers", marker=marker))
    keys = [
        trace([None], [None], "markers", name, marker={"color": style.GREY, "symbol": symbol})
        for name, symbol in (("one run", "circle"), ("a variant's median", "diamond"))
    ]
    note = "Click a dot to open that run in the lab."
    if stride > 1:
        note += f" One run in {stride} is drawn; choose a problem for more."
    end = 10 * math.ceil(max([10, *runs["size"]]) / 10)
    return style.figure(
        dots + medians + keys,
        meta={"note": note},
        xaxis=style.axis("nodes", [0, 1.04 * end]),
        yaxis=scale.axis,
    )

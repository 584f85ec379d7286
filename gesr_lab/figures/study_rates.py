"""Each variant's solution rate, with its interval."""

from collections.abc import Mapping

import pandas as pd

from gesr_lab.figures import style
from gesr_lab.figures.study_style import Look
from gesr_lab.figures.style import Figure, trace

_LONGEST_NAME, _LETTER_WIDTH, _MOST_NAMES = 28, 6.3, 20


def rates_figure(summary: pd.DataFrame, looks: Mapping[str, Look]) -> Figure:
    """Every variant of `looks` has its row from the start, so that none moves as runs arrive."""
    places = {name: -place for place, name in enumerate(looks)}
    traces = []
    for row in summary.to_dict("records"):
        look, y = looks[row["variant"]], places[row["variant"]]
        rate, low, high = (100 * row[name] for name in ("solved", "solved_low", "solved_high"))
        tip = (
            f"{style.plain(style.clipped(row['variant'], 60))}<br>"
            f"{round(row['solved'] * row['runs'])} of {row['runs']} solved "
            f"({low:.0f} to {high:.0f}&#37;)"
        )
        line = {"color": look.colour, "width": 2.5}
        marker = {"color": look.colour, "size": 10, "symbol": look.symbol}
        traces.append(trace([low, high], [y, y], "lines", line=line))
        traces.append(trace([rate], [y], "markers", marker=marker, hovertext=tip))
    named = list(looks) if len(looks) <= _MOST_NAMES else []
    labels = [style.clipped(name, _LONGEST_NAME) for name in named]
    left = 14 + round(_LETTER_WIDTH * max(map(len, labels), default=0))
    return style.figure(
        traces,
        meta={"note": "Solved means a held-out R² above 0.999. Lines are 95% intervals."},
        xaxis=style.axis("runs solved", [-4, 104], ticksuffix="%", dtick=25),
        yaxis=style.axis(
            "",
            [0.4 - len(looks), 0.6],
            tickvals=[places[name] for name in named],
            ticktext=list(map(style.plain, labels)),
            showgrid=False,
        ),
        margin={"l": left, "r": 14, "t": 6, "b": 34},
    )

"""A run's history, front and guesses as DataFrames, and its front as LaTeX."""

import math
from collections.abc import Sequence

import pandas as pd

from gesr_lab.runs.events import Event
from gesr_lab.runs.guesses import Guess

_HISTORY_COLUMNS = (
    *("generation", "seconds", "evaluations", "train_r2", "test_r2", "size"),
    *("median_train_r2", "median_test_r2", "median_size", "improved_by"),
)


def history_table(events: Sequence[Event]) -> pd.DataFrame:
    rows = [
        (
            *(event.generation, event.seconds, event.evaluations),
            *(event.train_r2, event.test_r2, event._best.size),
            *(1.0 - event.median_train_error, 1.0 - event.median_test_error, event.median_size),
            event.improved_by,
        )
        for event in events
    ]
    return pd.DataFrame(rows, columns=list(_HISTORY_COLUMNS))


def front_table(event: Event) -> pd.DataFrame:
    rows = [
        (
            each.size,
            1.0 - each.train_error,
            1.0 - each.test_error,
            each.formula,
            each is event._best,
        )
        for each in event.front
    ]
    return pd.DataFrame(rows, columns=["size", "train_r2", "test_r2", "formula", "chosen"])


def guess_table(guesses: Sequence[Guess]) -> pd.DataFrame:
    rows = [
        (text, each.size, 1.0 - each.train_error, 1.0 - each.test_error, formula, dict(constants))
        for text, formula, constants, each in guesses
    ]
    columns = ["guess", "size", "train_r2", "test_r2", "formula", "constants"]
    return pd.DataFrame(rows, columns=columns)


def r2_text(value: float) -> str:
    """Four decimals, or as many more as it takes for an inexact fit not to read as 1."""
    if math.isnan(value):
        return ""
    if value < -999:
        return "-inf" if math.isinf(value) else "< -999"
    decimals = next((n for n in range(4, 13) if round(value, n) < 1), 4)
    return f"{round(value, decimals) + 0.0:.{decimals}f}"


def latex_table(front: pd.DataFrame, digits: int | None = 4) -> str:
    """Return a `tabular` of a front, with the chosen formula's size in bold."""
    scores = {"train_r2": "Training $R^2$", "test_r2": "Held-out $R^2$"}
    if front["test_r2"].isna().all():
        del scores["test_r2"]
    lines = [" & ".join(["Size", *scores.values(), "Formula"]) + r" \\", r"\hline"]
    for row in front.to_dict("records"):
        size = rf"\textbf{{{row['size']}}}" if row["chosen"] else str(row["size"])
        numbers = [r2_text(row[name]).replace("inf", r"\infty") for name in scores]
        formula = r"\displaystyle " + row["formula"].latex(digits=digits)
        lines.append(" & ".join([size, *(f"${each}$" for each in (*numbers, formula))]) + r" \\")
    opening = rf"\begin{{tabular}}{{r{'r' * len(scores)}l}}"
    return "\n".join([opening, r"\hline", *lines, r"\hline", r"\end{tabular}"])

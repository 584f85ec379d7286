"""A study's tables as CSV and LaTeX. Labels stay text in both."""

import csv
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gesr_lab.expr.formula import Formula
from gesr_lab.expr.names import latex_text
from gesr_lab.runs.tables import r2_text

LANGUAGES = {"csv": "csv", "latex": "tex"}


def exported(table: pd.DataFrame, language: str) -> str:
    if language not in list(LANGUAGES):
        raise ValueError(f"language must be 'csv' or 'latex', not {language!r}.")
    if any(name is not None for name in table.index.names):
        table = table.reset_index()
    return _csv(table) if language == "csv" else _latex(table)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, Formula):
        value = value.export("sympy")
        # Brackets keep the formula readable by sympy, where an apostrophe would not.
        return f"({value})" if value.startswith("-") else value
    if isinstance(value, Mapping):
        return json.dumps(value)
    runs_in_spreadsheet = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
    return "'" + value if runs_in_spreadsheet else value


def _csv(table: pd.DataFrame) -> str:
    cells = table.astype(object).map(_csv_cell).rename(columns=_csv_cell)
    # With this terminator, csv also quotes a cell that has a lone carriage return.
    return cells.to_csv(index=False, lineterminator="\r\n", quoting=csv.QUOTE_MINIMAL)


def number_text(column: str, value: float) -> str:
    """Rounded for reading. An R² keeps the digits that tell it from 1."""
    if math.isnan(value):
        return ""
    if "r2" in column.split("_"):
        return r2_text(value)
    return f"{value:.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def _latex_cell(column: str, value: Any) -> str:
    if isinstance(value, Formula):
        return f"${value.latex(digits=4)}$"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | float | np.number):
        mantissa, _, power = number_text(column, float(value)).partition("e")
        text = mantissa.replace("inf", r"\infty") + (power and rf" \times 10^{{{int(power)}}}")
        return text and f"${text}$"
    if isinstance(value, Mapping):
        value = ", ".join(f"{name}={each}" for name, each in value.items())
    return "" if value is None or value is pd.NA or value == "" else f"${latex_text(str(value))}$"


def _latex(table: pd.DataFrame) -> str:
    names = [str(name) for name in table.columns]
    sides = "".join("r" if kind.kind in "iuf" else "l" for kind in table.dtypes)
    header, *rows = (
        " & ".join(map(_latex_cell, names, row)) + r" \\"
        for row in [names, *table.itertuples(index=False, name=None)]
    )
    lines = [rf"\begin{{tabular}}{{{sides}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])

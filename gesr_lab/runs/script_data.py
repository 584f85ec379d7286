"""The lines of Python that make a run's table again."""

import math
import re
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from gesr_lab.datasets.catalogue import load_problem, problems
from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.sampling import DEFAULT_ROWS

LINE = 96
# A notebook cell with more numbers than this is slow to paste and to scroll past.
MOST_NUMBERS = 20_000


def literal(value: Any) -> str:
    """Python that evaluates to the value. Text is only ever a string."""
    if isinstance(value, str):
        text = repr(str(value))
        return text if '"' in value or "'" in value else f'"{text[1:-1]}"'
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, np.generic):
        return literal(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return repr(value)


def keywords(values: dict[str, Any]) -> list[str]:
    return [f"{name}={literal(value)}" for name, value in values.items()]


def call(head: str, arguments: Iterable[str]) -> str:
    arguments = list(arguments)
    line = f"{head}({', '.join(arguments)})"
    if len(line) <= LINE:
        return line
    return f"{head}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"


def data_lines(data: Dataset, weights: np.ndarray, seed: int) -> list[str]:
    """Defines `data`, and `weights` unless they are all 1."""
    is_weighted = bool((weights != 1).any())
    problem = _problem_arguments(data, seed)
    numbers = (problem is None) * (data.X.size + len(data)) + is_weighted * len(data)
    if numbers > MOST_NUMBERS:
        return _from_saved_run(data, is_weighted)
    if problem is None:
        lines = _written_out(data)
    else:
        lines = [call("data = gl.load_problem", [literal(data.name), *keywords(problem)])]
    if is_weighted:
        wrapped = textwrap.indent(textwrap.fill(literal(weights.tolist())[1:-1], LINE - 4), "    ")
        lines.append(f"weights = [\n{wrapped},\n]")
    return lines


def _problem_arguments(data: Dataset, seed: int) -> dict[str, Any] | None:
    """Arguments of `load_problem` that give exactly this table, if any can be found.

    Neither a table nor a saved run records them, so they are worked out and then tried.
    """
    if data.name not in problems():
        return None
    is_law = problems()[data.name].law is not None
    usual_rows = DEFAULT_ROWS if is_law else len(load_problem(data.name))
    dummies = sum(bool(re.fullmatch(r"dummy\d+", name)) for name in data.feature_names)
    for random_state in dict.fromkeys([seed, 0]):
        found: dict[str, Any] = {"rows": len(data)} if len(data) != usual_rows else {}
        found |= {"dummies": dummies} if dummies else {}
        found["random_state"] = random_state
        clean = load_problem(data.name, **found)
        names = [(each.feature_names, each.target_name) for each in (clean, data)]
        if names[0] != names[1] or not np.array_equal(clean.X, data.X):
            continue
        if np.array_equal(clean.y, data.y):
            return found
        unit = load_problem(data.name, noise=1.0, **found).y - clean.y
        row = np.abs(unit).argmax()
        with np.errstate(all="ignore"):
            noise = float(f"{(data.y - clean.y)[row] / unit[row]:.6g}")
        if 0 < noise < math.inf and np.array_equal(
            load_problem(data.name, noise=noise, **found).y, data.y
        ):
            return {"noise": noise, **found}
    return None


def _written_out(data: Dataset) -> list[str]:
    rows = "".join(f"    {literal(row)},\n" for row in np.c_[data.X, data.y].tolist())
    names = {name: getattr(data, name) for name in ("feature_names", "target_name", "name")}
    return [
        f"table = np.array([\n{rows}])",
        call("data = gl.Dataset", ["table[:, :-1]", "table[:, -1]", *keywords(names)]),
    ]


def _from_saved_run(data: Dataset, is_weighted: bool) -> list[str]:
    lines = [
        f"# The {len(data):,} rows are too many to write out. First save the run as this file.",
        'saved = gl.Run.load("run.gesr")',
        "data = saved.data",
    ]
    if is_weighted:
        lines += [
            "weights = np.empty(len(data))",
            "weights[saved.train_rows] = saved.train.weights",
            "weights[saved.test_rows] = saved.test.weights",
        ]
    return lines

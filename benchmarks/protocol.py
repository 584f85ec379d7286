"""The problems of the law-finding benchmark, and how an answer is scored."""

import csv
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sympy

import gesr_lab as gl
from gesr_lab.datasets import catalogue, sampling
from gesr_lab.expr.parser import parse_formula

ROWS = 1000
SYNTHETIC_SUITES = ("srsd", "classic", "textbook", "unseen")
FILE_SUITES = ("strogatz", "strogatz-noisy", "measured")
MEASURED = {
    "airfoil": ("AirfoilSelfNoise.csv", "Y"),
    "concrete": ("Concrete.csv", "Y"),
    "nikuradse-1": ("Nikuradse_1.csv", "target"),
    "nikuradse-2": ("Nikuradse_2.csv", "target"),
    "battery": ("NasaBattery-1_10min.csv", "target"),
    "chemical": ("Chemical-II.csv", "target"),
}


class Task(NamedTuple):
    train: gl.Dataset
    test_X: np.ndarray
    test_y: np.ndarray
    law: str | None


@cache
def problems() -> dict[str, catalogue.Problem]:
    with Path(__file__).with_name("textbook_laws.csv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    return catalogue.problems() | {
        name: catalogue.Problem(name, suite, about, "", law, catalogue._variables(inputs))
        for name, suite, about, law, inputs in rows
    }


def names_in(suite: str) -> list[str]:
    if suite == "measured":
        return list(MEASURED)
    prefix = suite.removesuffix("-noisy")
    return [name for name, problem in problems().items() if problem.suite.startswith(prefix)]


def make_task(suite: str, name: str, seed: int, folder: Path | None) -> Task:
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    law = None if suite == "measured" else problems()[name].law
    if suite in FILE_SUITES:
        assert folder is not None
        if suite == "measured":
            data = gl.read_table(folder / "real" / MEASURED[name][0], target=MEASURED[name][1])
        else:
            file = f"d_{name.removeprefix('strogatz-')}.txt"
            data = gl.read_table(folder / "strogatz" / file, target="label")
        train, test = np.split(rng.permutation(len(data)), [round(0.75 * len(data))])
    else:
        dummies = int(rng.integers(1, 4)) if suite == "srsd" else 0
        data = catalogue.draw_rows(problems()[name], 2 * ROWS, rng, dummies=dummies)
        train, test = np.split(np.arange(2 * ROWS), 2)
    y = sampling.add_noise(data.y[train], 0.01 if suite.endswith("-noisy") else 0.0, rng)
    training = gl.Dataset(data.X[train], y, feature_names=data.feature_names)
    return Task(training, data.X[test], data.y[test], law)


def count_nodes(expression: sympy.Expr) -> int:
    return sum(1 for _ in sympy.preorder_traversal(expression.evalf()))


def score(formula: gl.Formula, task: Task) -> dict:
    """Score the printed formula, which is its sympy form, on the test rows."""
    names, expression, y = task.train.feature_names, formula.sympy(), task.test_y
    # Names are replaced by positions, so that no text from a file is run as code.
    inputs = sympy.symbols(f"v:{len(names)}")
    renamed = expression.xreplace({s: inputs[names.index(s.name)] for s in expression.free_symbols})
    unit = np.abs(y).max()
    with np.errstate(all="ignore"):
        gaps = np.abs(sympy.lambdify(inputs, renamed.evalf(17), "numpy")(*task.test_X.T) - y)
        error = float(np.mean((gaps / unit) ** 2) / np.var(y / unit))
    error = error if np.isfinite(error) else float("inf")
    nodes = count_nodes(expression)
    close = np.mean(gaps <= 1e-4 * (np.abs(y) + 0.01 * np.median(np.abs(y)))) >= 0.99
    law_nodes = count_nodes(parse_formula(task.law, names).sympy()) if task.law else 0
    return {
        "error": error,
        "nodes": nodes,
        "accurate": error < 1e-3,
        "recovered": bool(task.law and close and nodes <= 2 * law_nodes + 5),
        "formula": str(expression.evalf(6)),
    }

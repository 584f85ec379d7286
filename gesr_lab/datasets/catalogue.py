"""The ready-made problems, defined by the tables in data/."""

import csv
import re
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from gesr_lab.datasets import sampling
from gesr_lab.datasets.bundled import bundled_folder
from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.limits import check_shape
from gesr_lab.datasets.sampling import Variable
from gesr_lab.datasets.wording import suggestion

_CREDITS = {
    "nguyen": "Uy and others, 2011, as set in the GESR paper",
    "livermore": "Mundhenk and others, 2021, as set in the GESR paper",
    "feynman": "Matsubara and others, 2022, after Udrescu and Tegmark, 2020",
    "friedman": "Friedman, 1991",
    "strogatz": "Strogatz, 1994, as chosen by La Cava, Danai and Spector, 2016",
}


class Problem(NamedTuple):
    name: str
    suite: str
    description: str
    credit: str
    law: str | None = None  # None for a measured table
    variables: tuple[Variable, ...] = ()
    rates: tuple[str, ...] = ()  # with rates, `variables` give the starts of trajectories


def list_problems() -> pd.DataFrame:
    """One row for each name that `load_problem` takes."""
    rows = [
        (p.name, p.suite, p.law, _input_count(p), p.description, p.credit)
        for p in problems().values()
    ]
    return pd.DataFrame(rows, columns=["name", "suite", "law", "inputs", "description", "credit"])


def load_problem(
    name: str,
    *,
    rows: int | None = None,
    noise: float = 0.0,
    dummies: int = 0,
    random_state: int | np.random.Generator | None = 0,
) -> Dataset:
    """A problem of `list_problems()`.

    `rows` defaults to 1,000 for a law and to all of a measured table. `noise` adds Gaussian noise
    of that share of the target's root mean square. `dummies` adds that many irrelevant inputs.
    """
    rng = sampling.generator(random_state)
    # Noise has its own stream, so that changing `dummies` leaves the target as it was.
    noise_rng = rng.spawn(1)[0]
    data = draw_rows(find_problem(name), rows, rng, dummies=dummies)
    data.y = sampling.add_noise(data.y, noise, noise_rng)
    return data


def draw_rows(
    problem: Problem, rows: int | None, rng: np.random.Generator, *, dummies: int = 0
) -> Dataset:
    """Clean rows of a problem. A law's rows come in random order, so they split anywhere."""
    dummies = sampling.whole_number(dummies, "dummies", 0)
    count = sampling.DEFAULT_ROWS if rows is None else sampling.whole_number(rows, "rows", 1)
    check_shape(count, _input_count(problem) + dummies)
    notes = []
    if problem.law is None:
        table = _measured_table(problem.name)
        *names, target = table.columns
        if count < len(table):
            table = table.iloc[np.sort(rng.choice(len(table), count, replace=False))]
        elif rows is not None and count > len(table):
            notes.append(f"This table has only {len(table)} measured rows, not {count:,}.")
        X, y = table[names].to_numpy(), table[target].to_numpy()
    else:
        names = [variable.name for variable in problem.variables]
        target = f"d{names[problem.rates.index(problem.law)]}/dt" if problem.rates else "y"
        sampler = (
            partial(sampling.sample_trajectories, problem.variables, problem.rates, rng=rng)
            if problem.rates
            else partial(sampling.sample_inputs, problem.variables, rng=rng)
        )
        X, y = sampling.sample_law(problem.law, names, sampler, count, sampling.SINGLE_PRECISION)
    X, names = sampling.add_dummies(X, names, dummies, rng)
    data = Dataset(X, y, feature_names=names, target_name=target, name=problem.name)
    data.law, data.notes = problem.law, tuple(notes)
    return data


def find_problem(name: str) -> Problem:
    for problem in problems().values():
        if _spelling(problem.name) == _spelling(str(name)):
            return problem
    hint = suggestion(str(name), problems())
    raise ValueError(f"There is no problem {name!r}.{hint} list_problems() shows them all.")


def _spelling(name: str) -> list[str]:
    """'Nguyen 5', 'nguyen_5' and 'nguyen5' are all 'nguyen-5'."""
    return re.findall(r"[^\W\d_]+|\d+", name.casefold())


@cache
def problems() -> dict[str, Problem]:
    found = [
        Problem(
            row["name"],
            row["suite"],
            row["description"],
            _CREDITS[row["name"].partition("-")[0]],
            row["law"],
            _variables(row["inputs"]),
        )
        for row in _rows("laws.csv")
    ]
    for row in _rows("systems.csv"):
        starts = _variables(row["starts"])
        rates = tuple(row[f"d{start.name}/dt"] for start in starts)
        for i, start in enumerate(starts):
            name, text = f"{row['name']}{i + 1}", f"{row['description']}: d{start.name}/dt"
            credit = _CREDITS["strogatz"]
            found.append(Problem(name, "strogatz", text, credit, rates[i], starts, rates))
    for row in _rows("measured.csv"):
        found.append(Problem(row["name"], "measured", row["description"], row["credit"]))
    return {problem.name: problem for problem in found}


def _rows(filename: str) -> list[dict[str, str]]:
    with (bundled_folder("data") / filename).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _variables(text: str) -> tuple[Variable, ...]:
    """Read 'x0 +-log 0.1 10; x1 uniform 0 1'."""
    variables = []
    for entry in text.split(";"):
        name, signed_draw, low, high = entry.split()
        draw = signed_draw.lstrip("+-")
        sign = signed_draw.removesuffix(draw)
        variables.append(Variable(name, draw, float(low), float(high), sign))
    return tuple(variables)


@cache
def _measured_table(name: str) -> pd.DataFrame:
    path = bundled_folder("data") / "measured" / f"{name}.csv"
    return pd.read_csv(path)


def _input_count(problem: Problem) -> int:
    return len(problem.variables) or _measured_table(problem.name).shape[1] - 1

"""Draw rows from a law: inputs, trajectories, dummy columns and noise."""

import math
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from gesr_lab.expr.parser import parse_formula

DEFAULT_ROWS = 1000
# The SRSD protocol keeps the targets that single precision can hold.
SINGLE_PRECISION = (1.2e-38, 3.4e38)
SAMPLE_TIMES = np.arange(100) * 0.1

Sampler = Callable[[int], np.ndarray]


class Variable(NamedTuple):
    """How one input is drawn: `uniform`, `log` or `integer`, then given a sign."""

    name: str
    draw: str
    low: float
    high: float
    sign: str = ""  # "" leaves the draw as it is, "-" negates it, "+-" does so at random

    def sample(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        if self.draw == "log":
            values = 10.0 ** rng.uniform(math.log10(self.low), math.log10(self.high), rows)
        elif self.draw == "integer":
            values = rng.integers(int(self.low), int(self.high), rows).astype(np.float64)
        else:
            values = rng.uniform(self.low, self.high, rows)
        if self.sign == "+-":
            return values * rng.choice([-1.0, 1.0], rows)
        return -values if self.sign == "-" else values


def sample_inputs(variables: Sequence[Variable], rows: int, rng: np.random.Generator) -> np.ndarray:
    return np.column_stack([variable.sample(rows, rng) for variable in variables])


def sample_trajectories(
    starts: Sequence[Variable], rates: Sequence[str], rows: int, rng: np.random.Generator
) -> np.ndarray:
    """States visited by a system of differential equations from random starts, shuffled."""
    from scipy.integrate import solve_ivp  # slow to import, and only needed here

    formulas = [parse_formula(rate, [start.name for start in starts]) for rate in rates]

    def velocity(_: float, flat: np.ndarray) -> np.ndarray:
        states = flat.reshape(-1, len(starts))
        return np.column_stack([formula.predict(states) for formula in formulas]).ravel()

    first = sample_inputs(starts, math.ceil(rows / len(SAMPLE_TIMES)), rng)
    solution = solve_ivp(
        velocity, (0, SAMPLE_TIMES[-1]), first.ravel(), t_eval=SAMPLE_TIMES, rtol=1e-6, atol=1e-9
    )
    return rng.permutation(solution.y.T.reshape(-1, len(starts)))[:rows]


def sample_law(
    law: str,
    names: Sequence[str],
    sampler: Sampler,
    rows: int,
    magnitudes: tuple[float, float] = (0.0, float(np.finfo(np.float64).max)),
) -> tuple[np.ndarray, np.ndarray]:
    """Exactly `rows` rows whose target lies within `magnitudes`, drawing again for the rest."""
    formula = parse_formula(law, names)
    inputs, targets = [], []
    kept = drawn = 0
    while kept < rows:
        if drawn >= 100_000 and kept < drawn / 1000:
            raise ValueError(
                f"{law} has a finite value on only {kept:,} of {drawn:,} random rows. "
                "Choose ranges on which it is defined."
            )
        X = sampler(rows if drawn == 0 else max(rows, 1000))
        with np.errstate(all="ignore"):
            y = formula.predict(X)
        usable = (np.abs(y) >= magnitudes[0]) & (np.abs(y) <= magnitudes[1])
        inputs.append(X[usable])
        targets.append(y[usable])
        kept += int(usable.sum())
        drawn += len(X)
    return np.concatenate(inputs)[:rows], np.concatenate(targets)[:rows]


def add_dummies(
    X: np.ndarray, names: Sequence[str], count: int, rng: np.random.Generator
) -> tuple[np.ndarray, list[str]]:
    """Put `count` irrelevant columns at random places, each two decades around a random 10^k."""
    width = len(names) + count
    is_dummy = np.zeros(width, dtype=bool)
    is_dummy[rng.choice(width, count, replace=False)] = True
    wider = np.empty((len(X), width))
    wider[:, ~is_dummy] = X
    all_names = list(names)
    for number, place in enumerate(np.flatnonzero(is_dummy), start=1):
        wider[:, place] = 10.0 ** (rng.integers(-32, 33) + rng.uniform(-1, 1, len(X)))
        all_names.insert(place, f"dummy{number}")
    return wider, all_names


def add_noise(y: np.ndarray, level: float, rng: np.random.Generator) -> np.ndarray:
    """Gaussian noise whose deviation is `level` times the root mean square of `y`."""
    if not isinstance(level, Real) or not 0 <= level < math.inf:
        raise ValueError(f"noise must be a finite number, 0 or more, not {level!r}.")
    largest = np.abs(y).max()
    if level == 0 or largest == 0:
        return y
    root_mean_square = largest * np.sqrt(np.mean((y / largest) ** 2))  # y**2 could overflow
    return y + level * root_mean_square * rng.standard_normal(len(y))


def whole_number(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def generator(random_state: Any) -> np.random.Generator:
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(whole_number(random_state, "random_state", 0))

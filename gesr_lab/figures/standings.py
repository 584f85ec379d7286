"""How methods compare at one moment of a race: scores, and which formulas are one function."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gesr_lab.expr.formula import Formula
from gesr_lab.figures import style
from gesr_lab.methods.registry import method_named
from gesr_lab.runs.events import Event
from gesr_lab.runs.run import Run
from gesr_lab.runs.split import Part

Unit = Literal["evaluations", "seconds"]

# Two formulas are one function if they never differ by this share of the target's spread.
_SAME = 1e-6
_PROBED_ROWS = 1000


class Lane(NamedTuple):
    """One method at one moment. `generation` is -1 if it could not start."""

    run: Run
    generation: int
    ending: str | None = None
    failed: bool = False

    @property
    def event(self) -> Event:
        return self.run.events[self.generation]

    @property
    def label(self) -> str:
        return method_named(self.run.method).label

    @property
    def colour(self) -> str:
        return style.method_colour(self.run.method)


def started(lanes: Sequence[Lane]) -> list[Lane]:
    return [lane for lane in lanes if lane.generation >= 0]


def correlations(formula: Formula, part: Part) -> tuple[float, float]:
    """Pearson's r and Spearman's ρ, with their signs. NaN if a side is constant or undefined."""
    if len(part) < 2:
        return math.nan, math.nan
    sides = formula.predict(part.X), part.y
    if not all(np.isfinite(side).all() and side.min() < side.max() for side in sides):
        return math.nan, math.nan
    scaled = [side / np.abs(side).max() for side in sides]
    ranks = [pd.Series(side).rank().to_numpy() for side in sides]
    return float(np.corrcoef(scaled)[0, 1]), float(np.corrcoef(ranks)[0, 1])


def same_functions(
    formulas: Mapping[str, Formula], X: np.ndarray, y: np.ndarray
) -> list[list[str]]:
    """Groups of two or more formulas that agree on rows of X and at points between them.

    The points between tell apart formulas that only pass through the same few rows.
    """
    random = np.random.default_rng(0)
    rows = X[:: math.ceil(len(X) / _PROBED_ROWS)]
    starts, ends = X[random.integers(len(X), size=(2, _PROBED_ROWS))]
    shares = random.random((_PROBED_ROWS, 1))
    probes = np.concatenate([rows, shares * starts + (1 - shares) * ends])
    peak = float(np.abs(y).max()) or 1.0
    slack = _SAME * peak * (float(np.std(y / peak)) or 1.0)
    values = {name: formula.predict(probes) for name, formula in formulas.items()}
    groups: list[list[str]] = []
    for name, mine in values.items():
        for group in groups:
            if all(np.allclose(mine, values[other], 0, slack, equal_nan=True) for other in group):
                group.append(name)
                break
        else:
            groups.append([name])
    return [group for group in groups if len(group) > 1]


def twins(lanes: Sequence[Lane]) -> list[list[str]]:
    """The methods, by label, whose best formulas are numerically the same function."""
    data = lanes[0].run.data
    return same_functions({lane.label: lane.event.best for lane in started(lanes)}, data.X, data.y)


def standings_table(lanes: Sequence[Lane]) -> pd.DataFrame:
    rows: dict[str, dict[str, object]] = {}
    for lane in lanes:
        row = rows[lane.run.method] = {}
        if lane.generation >= 0:
            event = lane.event
            row.update(size=event.best.size, train_r2=event.train_r2, test_r2=event.test_r2)
            for name, part in (("train", lane.run.train), ("test", lane.run.test)):
                row[f"{name}_pearson"], row[f"{name}_spearman"] = correlations(event.best, part)
            row.update(generation=event.generation, evaluations=event.evaluations)
            row.update(seconds=event.seconds, formula=event.best)
        row["status"] = lane.ending or "Searching."
    return pd.DataFrame(rows.values(), index=pd.Index(list(rows), name="method"))

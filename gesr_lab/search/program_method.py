"""What tree, linear and Cartesian GP share: settings, scores and the way to a formula."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.operators import ADD, CONSTANT, MUL
from gesr_lab.expr.random_trees import Grammar
from gesr_lab.expr.validate import checked_array, require
from gesr_lab.kernels.arrays import Matrix
from gesr_lab.search.correlation import best_line
from gesr_lab.search.method import EXACT_ERROR, Method, State
from gesr_lab.search.programs import Program, protected_grammar, run_program, steps_of
from gesr_lab.search.rows import Rows
from gesr_lab.search.scoring import (
    COST,
    ERROR,
    FITNESSES,
    MISFIT,
    SCORE_WIDTH,
    SIZE,
    Judge,
    judge_of,
)
from gesr_lab.search.selection import fittest
from gesr_lab.search.settings import Settings, max_size_setting, operators_setting, setting

# A change to the predictions that adds less than this to 1 - R² is rounding.
_ROUNDING = 1e-25
# A misfit has to fall below this share of what it was to count as progress.
_PROGRESS = 0.99


def rate_setting(default: float, label: str, help: str) -> Any:
    return setting(default, label, help, (0.0, 1.0), group="Variation")


@dataclass(frozen=True, kw_only=True)
class ProgramSettings(Settings):
    operators: tuple[str, ...] = operators_setting(("add", "sub", "mul", "div", "sin", "cos"))
    max_size: int = max_size_setting(60)
    fitness: str = setting(
        "pearson",
        "Fitness",
        "What selection rewards. The formula's sign and scale are fitted afterwards.",
        choices=FITNESSES,
        group="Fitness",
        restart=True,
    )
    size_cost: float = setting(
        2.0,
        "Cost of a node",
        "The nats of description length that a node must save. It never outweighs an exact fit.",
        (0.0, 6.0),
        limits=(0.0, 100.0),
        group="Fitness",
        restart=True,
    )
    parsimony: float = setting(
        0.0,
        "Parsimony",
        "Fitness that each node gives up in selection.",
        (0.0, 0.02),
        limits=(0.0, 1e6),
        group="Fitness",
    )
    patience: int | None = setting(
        50,
        "Patience",
        "Generations without a gain of 1% before a fresh start. None never starts afresh.",
        (5, 500),
        limits=(1, 1e9),
        optional=True,
        log=True,
        group="Population",
    )
    constant_fitting: bool = setting(
        True,
        "Fit constants",
        "Now and then, fit a program's constants by Levenberg-Marquardt.",
        group="Variation",
    )


# The paper fits no constants, never restarts, and answers with the fittest program of any size.
AS_PUBLISHED: dict[str, Any] = {"size_cost": 0.0, "constant_fitting": False, "patience": None}

OwnSettings = TypeVar("OwnSettings", bound=ProgramSettings)


def _shortened(value: float, effect: float) -> float:
    for short in (0.0, float(f"{value:.8g}")):
        if abs(short - value) * effect < math.sqrt(_ROUNDING):
            return short
    return value


def _with_line(steps: list[Step], values: np.ndarray, rows: Rows) -> list[Step]:
    """Append the fitted sign, scale and offset, leaving out what is only rounding."""
    slope, intercept, _ = best_line(values, rows.target, rows.weights)
    unit = math.sqrt(rows.weights.sum())
    slope = _shortened(slope, unit * float(np.abs(values).max()))
    intercept = _shortened(intercept, unit)
    if slope == 0.0:
        return [Step(CONSTANT, (), intercept)]
    if slope != 1.0:
        steps = [*steps, Step(CONSTANT, (), slope), Step(MUL, (len(steps), len(steps) - 1))]
    if intercept != 0.0:
        steps = [*steps, Step(CONSTANT, (), intercept), Step(ADD, (len(steps) - 1, len(steps)))]
    return steps


def _with_progress(state: State, mark: float, stalled: float) -> State:
    least = state.arrays["scores"][: state.members, MISFIT].min()
    progress = [least, 0.0] if least < _PROGRESS * mark else [mark, stalled]
    return replace(state, arrays={**state.arrays, "progress": np.array(progress, np.float64)})


class ProgramMethod(Method[OwnSettings]):
    """A method whose genomes decode to programs. Its arrays hold a row of `scores` for each.

    `progress` holds the least misfit at the last real gain, and the generations since then.
    """

    _judged: tuple[OwnSettings, Judge] | None = None

    @abstractmethod
    def populate(self, settings: OwnSettings, generation: int) -> State:
        """Make a random population."""

    @abstractmethod
    def evolve(self, state: State, settings: OwnSettings, generation: int) -> State:
        """Make `generation` from the one before it."""

    @abstractmethod
    def program(self, state: State, index: int) -> Program:
        """Decode an individual."""

    def start(self, settings: OwnSettings) -> State:
        return _with_progress(self.populate(settings, 0), np.inf, 0)

    def step(self, state: State, settings: OwnSettings, generation: int) -> State:
        mark, stalled = state.arrays["progress"].tolist()
        if settings.patience is None or stalled < settings.patience or state.exact:
            return _with_progress(self.evolve(state, settings, generation), mark, stalled + 1)
        fresh = self.populate(settings, generation)
        return _with_progress(replace(fresh, marks=("fresh start", *fresh.marks)), np.inf, 0)

    def formula(self, state: State, index: int) -> Formula:
        rows = self.training.rows
        steps, values = steps_of(self.program(state, index), rows.columns)
        return Formula(_with_line(steps, values, rows), self.training.feature_names)

    def semantics(self, state: State, columns: Matrix) -> Matrix:
        rows, columns = self.training.rows, np.array(columns, np.float64, order="C")
        out, values = np.empty((state.members, columns.shape[1])), np.empty(len(rows.target))
        for index, predictions in enumerate(out):
            program = self.program(state, index)
            run_program(program, rows.columns, values)
            slope, intercept, _ = best_line(values, rows.target, rows.weights)
            run_program(program, columns, predictions)
            predictions[:] = slope * predictions + intercept if slope else intercept
        return out

    def check(self, state: State, settings: OwnSettings) -> None:
        """Raise ValueError if arrays from a file could make a kernel read out of bounds."""
        checked_array(state.arrays, "scores", np.float64, len(state.errors), SCORE_WIDTH)
        checked_array(state.arrays, "progress", np.float64, 2)
        require(2 <= state.members <= len(state.errors), "it has the wrong number of members")

    def _grammar(self, settings: OwnSettings, constant_chance: float) -> Grammar:
        variables = len(self.training.feature_names)
        return protected_grammar(settings.operators, variables, constant_chance)

    def _judge(self, settings: OwnSettings, rows: Rows | None = None) -> Judge:
        terms = settings.fitness, settings.max_size, settings.size_cost, settings.parsimony
        if rows is not None:
            return judge_of(rows, *terms)
        judged = self._judged
        if judged is None or judged[0] is not settings:
            judged = self._judged = settings, judge_of(self.training.rows, *terms)
        return judged[1]

    def _state(
        self,
        arrays: Mapping[str, np.ndarray],
        scores: np.ndarray,
        origins: np.ndarray,
        parents: np.ndarray,
        members: int,
        evaluations: float,
    ) -> State:
        errors, costs = scores[:, ERROR].copy(), scores[:, COST].copy()
        sizes = scores[:, SIZE].astype(np.int64)
        return State(
            arrays={**arrays, "scores": scores},
            errors=errors,
            costs=costs,
            sizes=sizes,
            origins=origins,
            parents=parents,
            members=members,
            evaluations=int(evaluations),
            exact=bool(errors[fittest(costs, sizes)] <= EXACT_ERROR),
        )

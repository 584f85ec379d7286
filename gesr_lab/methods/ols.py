"""Ordinary least squares: the baseline that every evolved formula has to beat."""

from dataclasses import dataclass, replace

import numpy as np

from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.operators import ADD, CONSTANT, MUL, VARIABLE
from gesr_lab.expr.validate import checked_array, require
from gesr_lab.kernels.arrays import Matrix
from gesr_lab.search.genomes import Coefficient, CoefficientGenome
from gesr_lab.search.method import EXACT_ERROR, Method, State
from gesr_lab.search.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class OLSSettings(Settings):
    """Any budget is accepted, so that one can be given to all methods, but none is used."""

    generations: int | None = setting(
        0,
        "Generations",
        "Always 0: least squares needs no search.",
        (0, 1),
        limits=(0, 1e9),
        optional=True,
        group="Stopping",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "generations", 0)


PRESETS = dict.fromkeys(("default", "paper"), OLSSettings(max_rows=100_000))


class OLS(Method[OLSSettings]):
    label = "LR"
    presets = PRESETS
    origins = ("least squares", "copy")

    def start(self, settings: OLSSettings) -> State:
        columns, target, weights = self.training.rows
        shares = weights / weights.sum()
        means, mean = columns @ shares, target @ shares
        slopes = np.zeros(len(columns))
        varies = np.ptp(columns, axis=1) > 0
        if varies.any() and np.ptp(target) > 0:
            design = (columns[varies].T - means[varies]) * np.sqrt(shares)[:, None]
            # On columns of one length, the cut-off for collinear ones does not depend on units.
            lengths = np.maximum(np.linalg.norm(design, axis=0), 1e-300)
            solved = np.linalg.lstsq(design / lengths, (target - mean) * np.sqrt(shares), 1e-12)
            slopes[varies] = solved[0] / lengths
        intercept = mean - means @ slopes
        errors = np.array([weights @ (slopes @ columns + intercept - target) ** 2])
        return State(
            arrays={"coefficients": np.append(slopes, intercept)},
            errors=errors,
            costs=np.maximum(errors, EXACT_ERROR),
            sizes=np.array([1 + 4 * np.count_nonzero(slopes)]),
            origins=np.array([0]),
            parents=np.array([-1]),
            members=1,
            evaluations=1,
            exact=bool(errors[0] <= EXACT_ERROR),
        )

    def step(self, state: State, settings: OLSSettings, generation: int) -> State:
        return replace(state, origins=np.array([1]), parents=np.array([0]), evaluations=0)

    def formula(self, state: State, index: int) -> Formula:
        *slopes, intercept = state.arrays["coefficients"].tolist()
        steps = [Step(CONSTANT, (), intercept)]
        for column in np.flatnonzero(slopes).tolist():
            total = len(steps) - 1
            steps += [Step(CONSTANT, (), slopes[column]), Step(VARIABLE, (), float(column))]
            steps += [Step(MUL, (total + 1, total + 2)), Step(ADD, (total, total + 3))]
        return Formula(steps, self.training.feature_names)

    def semantics(self, state: State, columns: Matrix) -> Matrix:
        coefficients = state.arrays["coefficients"]
        return (coefficients[:-1] @ columns + coefficients[-1])[None]

    def genome(self, state: State, index: int) -> CoefficientGenome:
        training, (*slopes, intercept) = self.training, state.arrays["coefficients"].tolist()
        is_new = bool(state.parents[0] < 0)
        coefficients = []
        for column, name in enumerate(training.feature_names):
            alone = Formula([Step(VARIABLE, (), float(column))], training.feature_names)
            unit = training.in_caller_units(alone)[0].predict(np.ones((1, len(slopes))))[0]
            coefficients.append(Coefficient(name, float(slopes[column] * unit), is_new))
        return CoefficientGenome(tuple(coefficients), intercept * training.target_unit)

    def check(self, state: State, settings: OLSSettings) -> None:
        count = len(self.training.feature_names) + 1
        checked_array(state.arrays, "coefficients", np.float64, count)
        require(state.members == len(state.errors) == 1, "least squares has one model")

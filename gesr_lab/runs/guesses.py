"""The caller's own formulas: fitted on the training rows, and rewritten to seed a search."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.parser import parse_guess
from gesr_lab.expr.tidy import fold_constants, tidy, without_unused
from gesr_lab.expr.tree import from_formula
from gesr_lab.runs.experiment import Experiment
from gesr_lab.runs.scored import Scored
from gesr_lab.search.rows import TrainingRows

# No method's max_size can be larger.
_LARGEST_TREE = 1000


class Guess(NamedTuple):
    text: str
    formula: Formula
    constants: dict[str, float]
    scored: Scored

    @classmethod
    def of(
        cls, text: str, formula: Formula, constants: Mapping[str, float], experiment: Experiment
    ) -> "Guess":
        scored = Scored.of(formula, math.nan, experiment.train, experiment.test)
        return cls(text, formula, dict(constants), scored)


def fitted_guess(text: str, experiment: Experiment) -> Guess:
    from gesr_lab.expr.guess import fit_guess  # scipy is slow to import

    if not isinstance(text, str):
        raise TypeError(f"A guess must be text such as 'a*x/(b+x)', not {type(text).__name__}.")
    train = experiment.train
    X, y, weights = (each[train.weights > 0] for each in (train.X, train.y, train.weights))
    try:
        formula, constants = fit_guess(text, train.feature_names, X, y)
    except ValueError as error:
        raise ValueError(f"Cannot use the guess {text[:80]!r}. {error}") from None
    if constants and weights.min() < weights.max():
        formula, constants = _weighted(text, formula, X, y, weights)
    return Guess.of(text, formula, constants, experiment)


def _weighted(
    text: str, formula: Formula, X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[Formula, dict[str, float]]:
    """Go on from the unweighted fit to the weighted one."""
    from scipy.optimize import least_squares

    unknowns = parse_guess(text, formula.feature_names)[1]
    start = np.array([formula.steps[index].value for index in unknowns.values()])
    units = np.where(start == 0, 1.0, np.abs(start))
    scale = np.sqrt(weights / weights.max()) / (np.abs(y).max() or 1.0)

    def with_values(scaled: np.ndarray) -> Formula:
        steps = list(formula.steps)
        for index, value in zip(unknowns.values(), (scaled * units).tolist(), strict=True):
            steps[index] = Step(op.CONSTANT, (), value)
        return Formula(steps, formula.feature_names)

    def residuals(scaled: np.ndarray) -> np.ndarray:
        values = (with_values(scaled).predict(X) - y) * scale
        return np.where(np.isfinite(values), values, 1e6)

    with np.errstate(all="ignore"):
        fit = least_squares(residuals, start / units, x_scale="jac", ftol=1e-13, gtol=None)
    return with_values(fit.x), dict(zip(unknowns, (fit.x * units).tolist(), strict=True))


def _append(steps: list[Step], code: int, *operands: int, value: float = 0.0) -> int:
    steps.append(Step(code, operands, value))
    return len(steps) - 1


def _times(steps: list[Step], factor: float, operand: int) -> int:
    if factor == 1.0:
        return operand
    return _append(steps, op.MUL, _append(steps, op.CONSTANT, value=factor), operand)


def _in_search_units(formula: Formula, training: TrainingRows) -> Formula:
    steps: list[Step] = []
    places: list[int] = []
    for code, operands, value in formula.steps:
        place = _append(steps, code, *(places[each] for each in operands), value=value)
        if code == op.VARIABLE:
            place = _times(steps, 1.0 / float(training._input_factors[int(value)]), place)
        places.append(place)
    _times(steps, 1.0 / training.target_unit, places[-1])
    return Formula(steps, formula.feature_names)


def _in_kernel_operators(formula: Formula) -> Formula | None:
    steps: list[Step] = []
    places: list[int] = []
    for code, operands, value in formula.steps:
        args = [places[each] for each in operands]
        if code <= op.ABS:
            _append(steps, code, *args, value=value)
        elif code == op.NEG:
            _times(steps, -1.0, args[0])
        elif code == op.TAN:
            _append(steps, op.DIV, _append(steps, op.SIN, *args), _append(steps, op.COS, *args))
        elif code == op.RAISE and steps[args[1]].op == op.CONSTANT:
            _append(steps, op.POWER, args[0], value=steps[args[1]].value)
        elif code == op.RAISE:
            exponent = _append(steps, op.MUL, args[1], _append(steps, op.LOG, args[0]))
            _append(steps, op.EXP, exponent)
        else:
            return None
        places.append(len(steps) - 1)
    return Formula(without_unused(fold_constants(Formula(steps, ())).steps), formula.feature_names)


def _unfolded_size(steps: Sequence[Step]) -> int:
    sizes: list[int] = []
    for step in steps:
        sizes.append(1 + sum(sizes[each] for each in step.operands))
    return sizes[-1]


def seed_trees(guesses: Iterable[Guess], training: TrainingRows) -> tuple[np.ndarray, ...]:
    """Return, in search units, the guesses that kernels can evaluate."""
    trees = []
    for guess in guesses:
        formula = _in_kernel_operators(tidy(_in_search_units(guess.formula, training)))
        if (
            formula is not None
            and _unfolded_size(formula.steps) <= _LARGEST_TREE
            and np.isfinite(formula.predict(training.rows.columns.T)).all()
        ):
            trees.append(from_formula(formula))
    return tuple(trees)

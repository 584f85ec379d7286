"""Fits the unknown constants of a typed formula, whatever the units of the data."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from gesr_lab.expr import operators as op
from gesr_lab.expr.formula import Formula, Step, column_reader, run_steps
from gesr_lab.expr.parser import parse_guess

MAX_UNKNOWNS = 30
# Starting values are drawn in rounds, ever more powers of ten away from their natural sizes.
_SPREADS = (0.4, 0.8, 1.5, 1.5, 3.0)
_DRAWS, _BATCH, _STARTS = 2000, 250, 4
_SCREENING_ROWS, _FITTING_ROWS = 128, 2000
# Errors are in units of the largest target.
_EXACT, _UNDEFINED = 1e-26, 1e6


def _size(values: np.ndarray) -> float:
    """The logarithm of a typical magnitude."""
    nonzero = np.abs(values[values != 0])
    return float(np.log(np.median(nonzero))) if nonzero.size else 0.0


def _natural_sizes(
    steps: Sequence[Step], unknowns: list[int], columns: dict[int, np.ndarray], y: np.ndarray
) -> np.ndarray:
    """Dimensional analysis: terms are of one size, a function's argument is near 1, and the
    output is the size of y. Each logarithm of a size is linear in those of the unknowns."""
    basis = np.eye(len(unknowns) + 1)
    known = basis[-1]
    sizes: list[np.ndarray] = []
    balances = []
    for index, step in enumerate(steps):
        operands = [sizes[operand] for operand in step.operands]
        if index in unknowns:
            size = basis[unknowns.index(index)]
        elif step.op == op.CONSTANT:
            size = known * math.log(abs(step.value) or 1.0)
        elif step.op == op.VARIABLE:
            size = known * _size(columns[int(step.value)])
        elif step.op in (op.ADD, op.SUB):
            balances.append(operands[0] - operands[1])
            size = (operands[0] + operands[1]) / 2
        elif step.op in (op.MUL, op.DIV):
            size = operands[0] + (operands[1] if step.op == op.MUL else -operands[1])
        elif step.op in (op.POWER, op.SQRT, op.NEG, op.ABS):
            size = operands[0] * {op.POWER: step.value, op.SQRT: 0.5}.get(step.op, 1.0)
        elif step.op == op.RAISE:
            balances.append(operands[1])
            size = operands[0]
        else:
            # A logarithm is at ease with an argument of any size.
            balances.append(operands[0] * (0.01 if step.op == op.LOG else 1.0))
            size = known * 0
        sizes.append(size)
    system = np.array([*balances, sizes[-1] - known * _size(y)])
    system = np.nan_to_num(system, nan=0.0, posinf=0.0, neginf=0.0)
    return np.exp(np.clip(np.linalg.lstsq(system[:, :-1], -system[:, -1])[0], -650, 650))


def _is_linear(steps: Sequence[Step], unknowns: list[int]) -> bool:
    """Whether the output is a linear function of these steps together."""
    degrees: list[int] = []
    for index, step in enumerate(steps):
        operands = [degrees[operand] for operand in step.operands]
        if step.op in (op.ADD, op.SUB, op.NEG):
            degrees.append(max(operands))
        elif step.op == op.MUL or (step.op == op.DIV and not operands[1]):
            degrees.append(min(sum(operands), 2))
        else:
            degrees.append(2 if any(operands) else int(index in unknowns))
    return degrees[-1] <= 1


class _Problem:
    """Unknowns that enter linearly are solved exactly, so only the others are searched for."""

    def __init__(
        self, formula: Formula, unknowns: list[int], columns: dict[int, np.ndarray], y: np.ndarray
    ) -> None:
        self.columns, self.y, self.unit = columns, y, float(np.max(np.abs(y))) or 1.0
        self.sizes = _natural_sizes(formula.steps, unknowns, columns, y)
        self.linear: list[int] = []
        for k in range(len(unknowns)):
            if _is_linear(formula.steps, [unknowns[j] for j in (*self.linear, k)]):
                self.linear.append(k)
        self.searched = [k for k in range(len(unknowns)) if k not in self.linear]
        # The unknowns become columns -1, -2, ..., so that many trials run in one pass.
        self.steps = list(formula.steps)
        for k, index in enumerate(unknowns):
            self.steps[index] = Step(op.VARIABLE, (), -1 - k)

    def _predict(self, values: np.ndarray, rows: Any) -> np.ndarray:
        def column(index: int) -> np.ndarray:
            return self.columns[index][rows] if index >= 0 else values[:, -1 - index, None]

        return run_steps(self.steps, column) / self.unit + np.zeros(len(self.y[rows]))

    def solve(self, trials: np.ndarray, rows: Any) -> tuple[np.ndarray, np.ndarray]:
        """All the unknowns, and the residuals, for each trial of the searched unknowns."""
        values = np.zeros((len(trials), len(self.sizes)))
        values[:, self.searched] = trials
        offset = self._predict(values, rows)
        residuals = offset - self.y[rows] / self.unit
        if self.linear:
            nudges = np.diag(self.sizes)[self.linear]
            terms = np.stack([self._predict(values + each, rows) - offset for each in nudges], -1)
            residuals[~np.isfinite(terms).all(axis=-1)] = np.nan
            terms[~np.isfinite(residuals)] = 0.0
            lengths = np.maximum(np.abs(terms).max(axis=1, keepdims=True), 1e-300)
            terms /= lengths
            weights = -np.linalg.pinv(terms) @ np.nan_to_num(residuals)[..., None]
            residuals += (terms @ weights)[..., 0]
            values[:, self.linear] = weights[..., 0] / lengths[:, 0] * self.sizes[self.linear]
        residuals[~np.isfinite(values).all(axis=1)] = np.nan
        return values, np.clip(np.nan_to_num(residuals, nan=_UNDEFINED), -_UNDEFINED, _UNDEFINED)

    def errors(self, trials: np.ndarray, rows: Any) -> np.ndarray:
        batches = (trials[start : start + _BATCH] for start in range(0, len(trials), _BATCH))
        return np.concatenate([np.mean(self.solve(b, rows)[1] ** 2, axis=1) for b in batches])

    def refine(self, start: np.ndarray, rows: Any) -> np.ndarray:
        unit = np.where(start == 0, self.sizes[self.searched], np.abs(start))
        fit = least_squares(
            lambda scaled: self.solve((scaled * unit)[None], rows)[1][0],
            start / unit,
            x_scale="jac",
            ftol=1e-13,
            xtol=1e-15,
            gtol=None,
            max_nfev=60,
        )
        return fit.x * unit

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random rows, and each column's extremes, which is where a formula tends to fail."""
        ends = [end(column) for column in self.columns.values() for end in (np.argmin, np.argmax)]
        drawn = rng.choice(len(self.y), min(count, len(self.y)), replace=False)
        return np.union1d(drawn, np.array(ends, dtype=int))

    def draw(self, spread: float, rng: np.random.Generator) -> np.ndarray:
        shape = (_DRAWS, len(self.sizes))
        trials = self.sizes * 10 ** rng.normal(0, spread, shape) * rng.choice([1, 1, -1], shape)
        # In x - b, the unknown is often a place among the data, however narrow their range.
        for step in self.steps:
            pair = [self.steps[operand] for operand in step.operands]
            if step.op in (op.ADD, op.SUB) and all(each.op == op.VARIABLE for each in pair):
                unknown, column = sorted(int(each.value) for each in pair)
                if unknown < 0 <= column:
                    low, high = self.columns[column].min(), self.columns[column].max()
                    places = low + (high - low) * rng.normal(0.5, 0.5, _DRAWS)
                    chosen = rng.random(_DRAWS) < 0.5
                    trials[chosen, -1 - unknown] = places[chosen] * (1 if step.op == op.SUB else -1)
        return trials[:, self.searched]

    def plainest(self, fits: np.ndarray, rows: Any) -> np.ndarray:
        """Of fits that are equally good, the one with positive constants of natural size."""
        errors = self.errors(fits, rows)
        tied = fits[errors <= errors.min() * (1 + 1e-7) + _EXACT]
        values = self.solve(tied, rows)[0]
        excess = np.log1p(np.abs(values) / self.sizes) + 0.5 * (values < 0)
        return tied[np.argmin(excess.sum(axis=1))]


def _search(problem: _Problem, rng: np.random.Generator) -> np.ndarray:
    few, many = problem.sample(_SCREENING_ROWS, rng), problem.sample(_FITTING_ROWS, rng)
    fits = []
    for spread in _SPREADS:
        trials = problem.draw(spread, rng)
        for start in trials[np.argsort(problem.errors(trials, few))[:_STARTS]]:
            fits.append(problem.refine(start, many))
        if problem.errors(np.array(fits), many).min() < _EXACT:
            break
    best = problem.plainest(np.array(fits), many)
    # A phase fits as well after whole turns, and a width as well with either sign.
    for alone in np.eye(len(best), dtype=bool):
        wrapped = (best + math.pi) % math.tau - math.pi
        twins = [best, np.where(alone, wrapped, best), np.where(alone, -best, best)]
        best = problem.plainest(np.array(twins), many)
    return problem.refine(best, slice(None))


def fit_guess(
    text: str, feature_names: Iterable[str], X: Any, y: Any
) -> tuple[Formula, dict[str, float]]:
    """The formula with its unknown names fitted by least squares, and their values.

    The starts are seeded, so the same data give the same answer.
    """
    formula, unknowns = parse_guess(text, feature_names)
    names = formula.feature_names
    if len(unknowns) > MAX_UNKNOWNS:
        raise ValueError(f"The guess has {len(unknowns)} unknowns; the limit is {MAX_UNKNOWNS}.")
    read, row_count = column_reader(X, names)
    used = sorted({int(step.value) for step in formula.steps if step.op == op.VARIABLE})
    columns = {index: read(index) for index in used}
    target = np.asarray(y, dtype=np.float64)
    if target.shape not in ((row_count,), (row_count, 1)):
        raise ValueError(f"X has {row_count} rows, but y has shape {target.shape}.")
    target = target.ravel()
    for label, column in (("y", target), *((f"Column {names[i]!r}", columns[i]) for i in used)):
        if not np.isfinite(column).all():
            raise ValueError(f"{label} has missing or infinite values.")
    if row_count < len(unknowns):
        raise ValueError(f"{row_count} rows are too few to fit {len(unknowns)} unknowns.")

    fitted: dict[str, float] = {}
    if unknowns:
        with np.errstate(all="ignore"):
            problem = _Problem(formula, list(unknowns.values()), columns, target)
            best = _search(problem, np.random.default_rng(0)) if problem.searched else np.empty(0)
            values = problem.solve(best[None], slice(None))[0][0]
        fitted = dict(zip(unknowns, map(float, values), strict=True))
    steps = list(formula.steps)
    for name, value in fitted.items():
        steps[unknowns[name]] = Step(op.CONSTANT, (), value)
    formula = Formula(steps, names)
    undefined = int(np.sum(~np.isfinite(formula.predict(X))))
    if undefined:
        tried = f", with the best values found for {', '.join(fitted)}" if fitted else ""
        raise ValueError(f"The guess is undefined on {undefined:,} of {row_count:,} rows{tried}.")
    return formula, fitted

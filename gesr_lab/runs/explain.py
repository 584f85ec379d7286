"""What a formula makes of its inputs: how much each matters, and how it responds to one."""

import numpy as np
import pandas as pd

from gesr_lab.datasets.columns import find_column
from gesr_lab.expr.formula import Formula, use_counts
from gesr_lab.expr.operators import VARIABLE
from gesr_lab.runs.split import Part
from gesr_lab.search.rows import shuffled

_ROWS, _SHUFFLES = 5000, 5
_POINTS, _MARGIN = 201, 0.25


def used_columns(formula: Formula) -> list[int]:
    steps = zip(formula.steps, use_counts(formula.steps), strict=True)
    return sorted({int(step.value) for step, uses in steps if uses and step.op == VARIABLE})


def _check_formula(formula: Formula, part: Part) -> None:
    if not isinstance(formula, Formula):
        raise TypeError(f"formula must be a Formula, not {type(formula).__name__}.")
    if formula.feature_names != part.feature_names:
        raise ValueError("The formula is for a table with other columns.")


def input_importance(formula: Formula, part: Part) -> pd.DataFrame:
    """Return how far shuffling each input moves the predictions, largest first.

    `importance` is half the mean squared move over the variance of the predictions, which for
    independent inputs is Sobol's total index. Moves to an undefined value are left out.
    """
    _check_formula(formula, part)
    rows = np.flatnonzero(part.weights > 0)
    rows = rows[shuffled(len(rows), 0)[:_ROWS]]
    X, weights = part.X[rows], part.weights[rows] / part.weights.max()
    scores = np.zeros(X.shape[1])
    with np.errstate(all="ignore"):
        plain = formula.predict(X)
        defined = np.isfinite(plain)
        X, weights, plain = X[defined], weights[defined], plain[defined]
        if len(plain) and plain.min() < plain.max():
            unit = np.abs(plain).max()
            centred = plain / unit - np.average(plain / unit, weights=weights)
            variance = np.average(centred**2, weights=weights)
            for column in used_columns(formula):
                move = _mean_squared_move(formula, X, weights, column, plain, unit)
                scores[column] = move / (2 * variance)
    table = pd.DataFrame({"input": part.feature_names, "importance": scores})
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _mean_squared_move(
    formula: Formula,
    X: np.ndarray,
    weights: np.ndarray,
    column: int,
    plain: np.ndarray,
    unit: float,
) -> float:
    mixed, total, weight = X.copy(), np.float64(0), np.float64(0)
    # A small table takes more shuffles, so that its figure is as steady as a large one's.
    for draw in range(min(100, max(_SHUFFLES, _ROWS // len(X)))):
        order = shuffled(len(X), 1, draw)
        mixed[:, column] = X[order, column]
        squares = ((formula.predict(mixed) - plain) / unit) ** 2
        pairs, defined = weights * weights[order], np.isfinite(squares)
        total += pairs[defined] @ squares[defined]
        weight += pairs[defined].sum()
    return float(total / weight)


def input_response(formula: Formula, part: Part, name: str) -> pd.DataFrame:
    """Return the prediction along one input, with the others at their medians.

    The values go a quarter of the data's range past each end of it, but not across zero.
    """
    _check_formula(formula, part)
    column = find_column(name, part.feature_names)
    X = part.X if part.weights.all() else part.X[part.weights > 0]
    low, high = float(X[:, column].min()), float(X[:, column].max())
    margin = _MARGIN * ((high - low) or abs(low) or 1.0)
    start = max(low - margin, 0.0) if low >= 0 else low - margin
    stop = min(high + margin, 0.0) if high < 0 else high + margin
    beyond = _POINTS // 4
    spans = (start, low, beyond), (low, high, _POINTS), (high, stop, beyond)
    values = np.unique(np.concatenate([np.linspace(*span) for span in spans]))
    grid = np.zeros((len(values), X.shape[1]))
    for other in used_columns(formula):
        grid[:, other] = np.median(X[:, other])
    grid[:, column] = values
    inside = (low <= values) & (values <= high)
    return pd.DataFrame({"value": values, "prediction": formula.predict(grid), "in_range": inside})

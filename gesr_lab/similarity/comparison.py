"""Compares methods on pairs that they were not fitted to."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.sampling import whole_number
from gesr_lab.expr.formula import Formula
from gesr_lab.similarity.learners import (
    BEST_SIGNAL,
    Methods,
    best_signal,
    cautious_settings,
    checked_methods,
    finished_run,
    on_scale,
)
from gesr_lab.similarity.statistics import corrected_t_test, correlations, fold_numbers

_FEWEST_ROWS = 10

Learner = Callable[[Dataset, int], Formula]


def compare(
    data: Dataset,
    methods: Methods = ("gesr", "tgp", "lgp", "cgp"),
    *,
    folds: int = 5,
    repeats: int = 10,
    random_state: int = 0,
) -> pd.DataFrame:
    """Repeated k-fold cross-validation: a row for each method, for LR and for the best signal.

    `methods` is a list of names, or a dict from names to their settings. The columns are held-out
    `r` and `rho` with 95% bootstrap intervals, `r2`, `p_vs_lr` from a paired test of squared
    errors, and the formulas' median `size`.
    """
    _check(data)
    folds, repeats = whole_number(folds, "folds", 2), whole_number(repeats, "repeats", 1)
    rng = np.random.default_rng(whole_number(random_state, "random_state", 0))
    learners: dict[str, Learner] = {
        name: partial(_search, name, cautious_settings(name, given))
        for name, given in checked_methods(methods).items()
    }
    learners[BEST_SIGNAL] = lambda training, seed: best_signal(training)

    resampling_seed = int(rng.integers(2**31))
    seeds = rng.integers(2**31, size=(repeats, folds))
    fold_of = np.array([fold_numbers(data.X, folds, rng) for _ in range(repeats)])
    in_fold = fold_of[:, None, :] == np.arange(folds)[:, None]

    rows, fold_errors = {}, {}
    for name, learner in learners.items():
        predictions, size = _held_out(learner, data, in_fold, seeds)
        squares = (predictions - data.y) ** 2
        fold_errors[name] = (squares[:, None, :] * in_fold).sum(axis=2) / in_fold.sum(axis=2)
        rows[name] = correlations(predictions, data.y, resampling_seed)
        rows[name] |= {"r2": 1.0 - squares.mean() / data.y.var(), "p_vs_lr": np.nan, "size": size}
    for name in rows.keys() - {"lr"}:
        differences = (fold_errors[name] - fold_errors["lr"]) / data.y.var()
        # Two ways to the same formula differ by rounding, which a test could find significant.
        rows[name]["p_vs_lr"] = corrected_t_test(differences.round(9))
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")


def _check(data: Dataset) -> None:
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be RatedPairs or another Dataset, not {type(data).__name__}.")
    if len(data) < _FEWEST_ROWS:
        raise ValueError(f"A comparison needs at least {_FEWEST_ROWS} rows, not {len(data)}.")
    if np.ptp(data.y) == 0:
        raise ValueError("Every rating is the same, so nothing can correlate with them.")


def _search(method: str, settings: dict[str, Any], training: Dataset, seed: int) -> Formula:
    return finished_run(training, method, seed, settings).best


def _held_out(
    learner: Learner, data: Dataset, in_fold: np.ndarray, seeds: np.ndarray
) -> tuple[np.ndarray, float]:
    """Every row's prediction in each repeat, and the median size of the formulas."""
    predictions, sizes = np.empty((len(seeds), len(data))), []
    for (repeat, fold), seed in np.ndenumerate(seeds):
        held = in_fold[repeat, fold]
        training = Dataset(data.X[~held], data.y[~held], feature_names=data.feature_names)
        formula = learner(training, int(seed))
        predictions[repeat, held] = on_scale(formula.predict(data.X[held]), training.y)
        sizes.append(formula.size)
    return predictions, float(np.median(sizes))

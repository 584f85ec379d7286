"""Folds, signed correlations, their intervals, and a paired test for repeated cross-validation."""

import numpy as np
from scipy import stats

_RESAMPLES = 2000
# Resampled values held in memory at once.
_BLOCK = 500_000


def fold_numbers(X: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """A fold for each row. Equal rows, such as a pair listed twice or reversed, share theirs."""
    distinct, groups = np.unique(X, axis=0, return_inverse=True)
    if len(distinct) < folds:
        raise ValueError(
            f"{folds} folds need as many distinct rows, but there are {len(distinct)}."
        )
    return (rng.permutation(len(distinct)) % folds)[groups.reshape(-1)]


def pearson(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Along the last axis, with its sign. A constant correlates with nothing, so it gives 0."""
    varies = (np.ptp(a, axis=-1) != 0) & (np.ptp(b, axis=-1) != 0)
    a, b = a - a.mean(axis=-1, keepdims=True), b - b.mean(axis=-1, keepdims=True)
    lengths = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return np.where(varies, np.sum(a * b, axis=-1) / np.where(varies, lengths, 1.0), 0.0)


def spearman(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return pearson(stats.rankdata(a, axis=-1), stats.rankdata(b, axis=-1))


def correlations(predictions: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    """Mean r and ρ over the repeats (rows of `predictions`), with 95% percentile intervals.

    A resample draws the same pairs in every repeat, so more repeats do not count as more data.
    """
    scores: dict[str, float] = {}
    for name, correlation in (("r", pearson), ("rho", spearman)):
        rng, block = np.random.default_rng(seed), max(1, _BLOCK // predictions.size)
        resampled = []
        for done in range(0, _RESAMPLES, block):
            rows = rng.integers(len(y), size=(min(block, _RESAMPLES - done), len(y)))
            resampled.append(correlation(predictions[:, rows], y[rows]).mean(axis=0))
        low, high = np.quantile(np.concatenate(resampled), [0.025, 0.975]).tolist()
        estimate = float(correlation(predictions, y).mean())
        scores |= {name: estimate, f"{name}_low": low, f"{name}_high": high}
    return scores


def corrected_t_test(differences: np.ndarray) -> float:
    """The two-sided p of paired differences, shaped (repeats, folds).

    Training sets overlap, so the variance of the mean has Nadeau and Bengio's extra term: the ratio
    of held-out to training rows. A plain t-test would find any difference, given enough repeats.
    """
    count, folds = differences.size, differences.shape[1]
    variance = differences.var(ddof=1) * (1 / count + 1 / (folds - 1))
    if variance == 0:
        return 1.0 if differences.mean() == 0 else 0.0
    return float(2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), count - 1))

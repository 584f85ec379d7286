"""Gives weighted rows one form, so that their order does not matter and a repeat is a weight."""

import numpy as np
import pandas as pd

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def merged_rows(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Drop rows of no weight, merge equal ones, and order the rest by a hash of their values."""
    # Sorting on one hash is many times quicker than sorting on every column.
    keys = np.zeros(len(y), np.uint64)
    for column in (*X.T, y):
        keys = pd.util.hash_array(keys * _MULTIPLIER + (column + 0.0).view(np.uint64))
    order = np.flatnonzero(weights > 0)
    order = order[np.argsort(keys[order], kind="stable")]
    X, y = X[order], y[order]
    is_new = np.concatenate([[True], (y[1:] != y[:-1]) | (X[1:] != X[:-1]).any(axis=1)])
    if is_new.all():
        return X, y, weights[order]
    return X[is_new], y[is_new], np.add.reduceat(weights[order], np.flatnonzero(is_new))

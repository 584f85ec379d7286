"""All that stays the same throughout a run: the table, its split, the method and the seed."""

import os
import secrets
from numbers import Integral
from typing import Any

import numpy as np

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.methods.registry import method_named
from gesr_lab.runs.split import Part
from gesr_lab.search.method import Method
from gesr_lab.search.rows import TrainingRows
from gesr_lab.search.settings import Settings


def checked_seed(random_state: Any) -> int:
    if random_state is None:
        return secrets.randbits(31)
    if (
        isinstance(random_state, bool)
        or not isinstance(random_state, Integral)
        or not 0 <= int(random_state) < 2**32
    ):
        raise ValueError(
            f"random_state must be None or an integer from 0 to 2**32 - 1, not {random_state!r}."
        )
    return int(random_state)


def thread_count(n_jobs: Any) -> int:
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(
            f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}."
        )
    cores = os.cpu_count() or 1
    return int(n_jobs) if int(n_jobs) > 0 else max(1, cores + 1 + int(n_jobs))


class Experiment:
    """Of the `settings`, it reads only those that cannot change during a run."""

    def __init__(
        self,
        data: Dataset,
        weights: np.ndarray,
        test_rows: np.ndarray,
        test_size: float,
        method: str,
        preset: str,
        seed: int,
        settings: Settings,
    ) -> None:
        self.data, self.weights, self.test_rows = data, weights, test_rows
        self.test_size, self.method, self.preset, self.seed = test_size, method, preset, seed
        self.train_rows = np.delete(np.arange(len(data)), test_rows)
        self.train = train = Part(data, weights, self.train_rows)
        self.test = Part(data, weights, test_rows)
        if not train.weights.any():
            raise ValueError("sample_weight is zero on every training row.")
        self.training = TrainingRows(
            train.X, train.y, train.weights, data.feature_names, settings, seed
        )

    def new_search(self, n_jobs: int) -> Method[Any]:
        return method_named(self.method)(self.training, self.seed, thread_count(n_jobs))

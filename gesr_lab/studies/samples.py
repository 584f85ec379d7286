"""The rows that one run trains on and is scored on. Every method gets the same ones."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from gesr_lab.datasets.catalogue import find_problem, load_problem
from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.sampling import add_noise
from gesr_lab.runs.split import held_out_rows

Source = str | Dataset

# Each use of a seed has a random stream of its own.
_FOLDS, _NOISE, _INNER_FOLDS = 1, 2, 3


def sources(problems: Any) -> dict[str, Source]:
    """Each problem by its label: a name in the catalogue, or a table."""
    if isinstance(problems, Mapping):
        labelled = [(str(label), _source(each)) for label, each in problems.items()]
    else:
        single = isinstance(problems, str) or hasattr(problems, "shape")
        several = isinstance(problems, Iterable) and (
            not single or getattr(problems, "ndim", 0) == 1
        )
        listed = map(_source, problems if several else [problems])
        labelled = [(each if isinstance(each, str) else each.name, each) for each in listed]
    labels = [label for label, _ in labelled]
    if not labels:
        raise ValueError("A study needs at least one problem.")
    for label in labels:
        if labels.count(label) > 1:
            raise ValueError(f"Two problems are called {label!r}; pass a dict that names each.")
    return dict(labelled)


def _source(problem: Any) -> Source:
    if isinstance(problem, str):
        # Not at the top: it brings scipy.stats, which would slow the start of every worker.
        from gesr_lab.similarity.pairs import SHIPPED, load_pairs

        return _source(load_pairs(problem)) if problem in SHIPPED else find_problem(problem).name
    if not isinstance(problem, Dataset):
        raise TypeError(
            "A problem must be a Dataset or a name from list_problems(), "
            f"not {type(problem).__name__}."
        )
    # A copy, so that a later edit of the caller's arrays cannot part a key from its data.
    return _with_rows(problem, problem.X, problem.y)


def _with_rows(data: Dataset, X: np.ndarray, y: np.ndarray) -> Dataset:
    names, target = data.feature_names, data.target_name
    copy = Dataset(X, y, feature_names=names, target_name=target, name=data.name)
    copy.law, copy.notes = data.law, data.notes
    return copy


def drawn(source: Source, seed: int, rows: int | None, dummies: int) -> Dataset:
    if isinstance(source, str):
        return load_problem(source, rows=rows, dummies=dummies, random_state=seed)
    if rows is not None or dummies:
        raise ValueError("rows and dummies apply only to the problems of list_problems().")
    return source


def digest(data: Dataset) -> str:
    summary = hashlib.sha256(json.dumps([data.feature_names, len(data)]).encode())
    for array in (data.X, data.y):
        summary.update(np.ascontiguousarray(array, "<f8").data)
    return summary.hexdigest()


@dataclass(frozen=True)
class Sample:
    """A split of `data`. With an `inner_fold`, it is a split of the outer training rows alone."""

    data: Dataset
    digest: str
    seed: int
    noise: float
    test_size: float | None
    folds: int | None
    fold: int | None
    inner_folds: int | None = None
    inner_fold: int | None = None

    @property
    def identity(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def _random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])

    def _fold_numbers(self, X: np.ndarray, folds: int, stream: int) -> np.ndarray:
        from gesr_lab.similarity.statistics import fold_numbers

        return fold_numbers(X, folds, self._random(stream))

    def _rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """X, y, and which of their rows are held out. Only training rows get noise."""
        X, y = self.data.X, self.data.y.copy()
        if self.folds:
            held = self._fold_numbers(X, self.folds, _FOLDS) == self.fold
        else:
            held = np.zeros(len(y), bool)
            held[held_out_rows(len(y), self.test_size or 0.0, self.seed)] = True
        y[~held] = add_noise(y[~held], self.noise, self._random(_NOISE))
        if self.inner_folds:
            X, y = X[~held], y[~held]
            held = self._fold_numbers(X, self.inner_folds, _INNER_FOLDS) == self.inner_fold
        return X, y, held

    def _places(self, held: np.ndarray) -> np.ndarray:
        places = held_out_rows(len(held), float(held.mean()), self.seed)
        if len(places) != held.sum() or not held.any():
            raise ValueError(
                f"A split needs 8 rows or more, with at least 2 on each side, but one holds out "
                f"{held.sum()} of {len(held)}."
            )
        return places

    def check(self) -> None:
        self._places(self._rows()[2])

    def arranged(self) -> tuple[Dataset, float]:
        """A table and a `test_size` from which a Run with this seed makes this split.

        The held-out rows move to the places that the seed picks, so the lab's Reset repeats it.
        """
        X, y, held = self._rows()
        places, order = self._places(held), np.empty(len(y), np.int64)
        order[places] = np.flatnonzero(held)
        order[np.delete(np.arange(len(y)), places)] = np.flatnonzero(~held)
        return _with_rows(self.data, X[order], y[order]), float(held.mean())

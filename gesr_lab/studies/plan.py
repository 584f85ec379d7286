"""Lists a study's runs, and gives each the key under which it is stored."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from numbers import Real
from typing import Any

import numpy as np

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.sampling import add_noise, whole_number
from gesr_lab.runs.experiment import checked_seed
from gesr_lab.studies.jobs import Job
from gesr_lab.studies.records import Record, plain
from gesr_lab.studies.samples import Sample, Source, digest, drawn
from gesr_lab.studies.variants import Variant

_MOST_RUNS = 1_000_000
_TOO_MANY = f"A study can have at most {_MOST_RUNS:,} runs; split this one."


def _key(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(plain(parts), sort_keys=True).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Cell:
    """A row of the study's table: one variant on one sample."""

    key: str
    problem: str
    variant: Variant
    sample: Sample
    inner_folds: int

    @property
    def labels(self) -> dict[str, Any]:
        fold = {} if self.sample.fold is None else {"fold": self.sample.fold}
        names = {"problem": self.problem, "variant": self.variant.name}
        names["method"] = self.variant.label
        return names | self.variant.point | {"seed": self.sample.seed} | fold | {"key": self.key}

    @cached_property
    def inner_samples(self) -> list[Sample]:
        count = self.inner_folds if len(self.variant.candidates) > 1 else 0
        return [replace(self.sample, inner_folds=count, inner_fold=fold) for fold in range(count)]

    @cached_property
    def trials(self) -> list[list[Job]]:
        """For each candidate, its runs within the training rows. Without tuning, there are none."""
        method = self.variant.method
        return [
            [
                Job(_key(sample.identity, method, each.settings), sample, method, each)
                for sample in self.inner_samples
            ]
            for each in self.variant.candidates
        ]

    def job(self, trials: Mapping[str, Record]) -> Job:
        """The run of the first candidate with the least squared error over the inner folds."""

        def error(jobs: list[Job]) -> float:
            scores = [trials[job.key].scores for job in jobs]
            total = math.hypot(*(each["test_rmse"] * each["test_rows"] ** 0.5 for each in scores))
            return math.inf if math.isnan(total) else total

        best = int(np.argmin([error(jobs) for jobs in self.trials]))
        return Job(self.key, self.sample, self.variant.method, self.variant.candidates[best])


def _seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        seeds = range(whole_number(seeds, "seeds", 1))
    listed = list(itertools.islice(seeds, _MOST_RUNS + 1))
    if len(listed) > _MOST_RUNS:
        raise ValueError(_TOO_MANY)
    listed = [checked_seed(whole_number(seed, "Each seed", 0)) for seed in listed]
    if not listed or len(set(listed)) < len(listed):
        raise ValueError("seeds must be a count, or a list of seeds with each once.")
    return listed


def _split(folds: Any, test_size: Any) -> tuple[int | None, float | None]:
    if folds is not None:
        if test_size is not None:
            raise ValueError("Give folds or test_size, not both.")
        return whole_number(folds, "folds", 2), None
    test_size = 0.25 if test_size is None else test_size
    if not isinstance(test_size, Real) or not 0 < float(test_size) < 1:
        raise ValueError(f"test_size must be a share between 0 and 1, not {test_size!r}.")
    return None, float(test_size)


def plan(
    problems: Mapping[str, Source],
    variants: list[Variant],
    seeds: Any,
    folds: Any,
    test_size: Any,
    inner_folds: Any,
) -> list[Cell]:
    """Seeds vary slowest and variants fastest, so that a part of a study is already paired."""
    seeds, (folds, test_size) = _seeds(seeds), _split(folds, test_size)
    inner_folds = whole_number(inner_folds, "inner_folds", 2)
    tuned = sum(len(each.candidates) for each in variants if len(each.candidates) > 1)
    count = len(seeds) * len(problems) * (folds or 1) * (len(variants) + tuned * inner_folds)
    if count > _MOST_RUNS:
        raise ValueError(_TOO_MANY)
    searches = [
        _key(each.method, [candidate.settings for candidate in each.candidates])
        for each in variants
    ]

    @cache
    def table(problem: str, seed: int, rows: int | None, dummies: int) -> tuple[Dataset, str]:
        data = drawn(problems[problem], seed, rows, dummies)
        return data, digest(data)

    checked = cache(Sample.check)
    cells = []
    fold_numbers: Iterable[int | None] = range(folds) if folds else [None]
    for seed, problem, fold, (variant, search) in itertools.product(
        seeds, problems, fold_numbers, zip(variants, searches, strict=True)
    ):
        rows, noise, dummies = _data_options(**variant.data_options)
        inner = inner_folds if len(variant.candidates) > 1 else None
        try:
            data = table(problem, seed, rows, dummies)
            sample = Sample(*data, seed, noise, test_size, folds, fold)
            cell = Cell(_key(sample.identity, search, inner), problem, variant, sample, inner_folds)
            for each in (sample, *cell.inner_samples):
                checked(each)
        except ValueError as error:
            raise ValueError(f"In the problem {problem!r}: {error}") from None
        cells.append(cell)
    return cells


def _data_options(
    rows: Any = None, noise: Any = 0.0, dummies: Any = 0
) -> tuple[int | None, float, int]:
    add_noise(np.zeros(1), noise, np.random.default_rng(0))  # raises if the level is not valid
    rows = None if rows is None else whole_number(rows, "rows", 1)
    return rows, float(noise), whole_number(dummies, "dummies", 0)

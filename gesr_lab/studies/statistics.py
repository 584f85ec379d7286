"""Summaries of a study's table, and paired tests between its variants."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from gesr_lab.datasets.wording import quoted
from gesr_lab.similarity.statistics import corrected_t_test
from gesr_lab.studies.table import grid_columns, sample_columns

# One wild or undefined formula must not decide a mean, so a lower R² counts as this.
_LOWEST_R2 = -1.0
# Two ways to the same formula differ by rounding, which a test could find significant.
_DECIMALS = 10
_MOST_EXACT_PAIRS = 50
_TESTED = (
    *("test_r2", "train_r2", "test_pearson", "test_spearman"),
    *("solved", "size", "evaluations", "seconds"),
)
_SUMMARY = (
    *("variant", "runs", "failed", "solved", "solved_low", "solved_high"),
    *("mean_r2", "median_r2", "r2_q1", "r2_q3", "mean_pearson", "rank", "mean_size", "seconds"),
)
_TESTS = ("problem", "a", "b", "pairs", "wins", "losses", "difference", "test", "p", "p_holm")


def _values(table: pd.DataFrame, score: str) -> pd.Series:
    """NaN only where the run failed. A constant or undefined formula correlates with nothing."""
    values = table[score].astype(float).fillna(0.0)
    values = values.clip(lower=_LOWEST_R2) if score.endswith("r2") else values
    return values.where(table["error"].isna())


def _side_by_side(table: pd.DataFrame, score: str) -> pd.DataFrame:
    """A row for each sample, and a column for each variant."""
    scored = table.assign(value=_values(table, score))
    return scored.pivot(index=sample_columns(table), columns="variant", values="value")


def summary_table(table: pd.DataFrame) -> pd.DataFrame:
    ranks = _side_by_side(table, "test_r2").dropna().round(_DECIMALS)
    ranks = ranks.rank(axis=1, ascending=False).mean()
    rows = []
    for name, runs in table.groupby("variant", sort=False):
        solved, r2 = int(runs["solved"].sum()), _values(runs, "test_r2")
        interval = stats.binomtest(solved, len(runs)).proportion_ci(method="wilson")
        rows.append(
            (
                *(name, len(runs), int(runs["error"].notna().sum()), solved / len(runs), *interval),
                *(r2.mean(), *r2.quantile([0.5, 0.25, 0.75]), _values(runs, "test_pearson").mean()),
                *(ranks[name], _values(runs, "size").mean(), runs["seconds"].mean()),
            )
        )
    return pd.DataFrame(rows, columns=list(_SUMMARY))


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Holm's step-down adjustment, which bounds the chance of any false finding."""
    p = np.asarray(p_values, float)
    order, adjusted = np.argsort(p, kind="stable"), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)


def _rivals(table: pd.DataFrame, baseline: str | None) -> list[tuple[str, str]]:
    """Without a baseline, the pairs that differ in the method or in one axis of the grid."""
    factors = table.drop_duplicates("variant").set_index("variant")[
        ["method", *grid_columns(table)]
    ]
    if baseline is not None:
        if baseline not in list(factors.index):
            known = quoted(factors.index)
            raise ValueError(f"baseline must be a variant with runs ({known}), not {baseline!r}.")
        return [(name, baseline) for name in factors.index if name != baseline]
    points = {name: row.dropna().to_dict() for name, row in factors.iterrows()}
    return [
        (a, b)
        for (a, mine), (b, theirs) in itertools.combinations(points.items(), 2)
        if sum(mine[name] != theirs[name] for name in mine.keys() & theirs.keys()) == 1
    ]


def _mcnemar(gaps: pd.Series) -> float:
    gaps = gaps[gaps != 0]
    return float(stats.binomtest(int((gaps > 0).sum()), len(gaps)).pvalue) if len(gaps) else 1.0


def _wilcoxon(gaps: pd.Series) -> float:
    gaps = gaps[gaps != 0]
    if len(gaps) > _MOST_EXACT_PAIRS:
        return float(stats.wilcoxon(gaps.to_numpy(), method="asymptotic").pvalue)
    # Sizes tie often. scipy's exact method ignores ties, and its permutations take seconds.
    ranks = (2 * gaps.abs().rank()).astype(int)
    chances = np.ones(1)
    for rank in ranks:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    smaller_sum = min(ranks[gaps > 0].sum(), ranks[gaps < 0].sum())
    return min(1.0, 2 * float(chances[: smaller_sum + 1].sum()))


def _corrected_t(gaps: pd.Series, folds: int) -> float:
    """Only the seeds whose folds are all finished count."""
    repeats = gaps.unstack("fold").reindex(columns=range(folds)).dropna()
    return corrected_t_test(repeats.to_numpy()) if len(repeats) else math.nan


def paired_tests(
    table: pd.DataFrame, score: str = "test_r2", baseline: str | None = None, folds: int = 0
) -> pd.DataFrame:
    """Independent samples are pooled over the problems. Folds overlap, so each problem is apart."""
    if score not in _TESTED:
        raise ValueError(f"score must be one of {', '.join(_TESTED)}, not {score!r}.")
    rivals, values = _rivals(table, baseline), _side_by_side(table, score)
    problems = list(table["problem"].unique())
    whole = problems[0] if len(problems) == 1 else "all"
    parts = {name: values.loc[[name]] for name in problems} if folds else {whole: values}
    rows = []
    for (problem, part), (a, b) in itertools.product(parts.items(), rivals):
        gaps = (part[a] - part[b]).dropna().round(_DECIMALS)
        if gaps.empty:
            continue
        if folds:
            test = gaps.mean(), "corrected t", _corrected_t(gaps, folds)
        elif score == "solved":
            test = gaps.mean(), "McNemar", _mcnemar(gaps)
        else:
            test = gaps.median(), "Wilcoxon", _wilcoxon(gaps)
        counts = len(gaps), int((gaps > 0).sum()), int((gaps < 0).sum())
        rows.append((problem, a, b, *counts, *test, math.nan))
    tests = pd.DataFrame(rows, columns=list(_TESTS))
    tested = tests["p"].notna()
    tests.loc[tested, "p_holm"] = holm(tests.loc[tested, "p"])
    return tests

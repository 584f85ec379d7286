import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gesr_lab.studies.statistics import holm, paired_tests, summary_table


def table_of(score="test_r2", **values):
    """A study's table, with a variant for each keyword and a seed for each of its values."""
    plain = {"test_r2": 0.5, "test_pearson": 0.5, "solved": False, "size": 5, "seconds": 1.0}
    return pd.DataFrame(
        {"problem": "p", "variant": name, "method": name, "seed": seed, "error": None}
        | plain
        | {score: value}
        for name, each in values.items()
        for seed, value in enumerate(each)
    )


def test_holm_on_a_worked_case():
    # Sorted, they are multiplied by 5, 4, 3, 2 and 1, and none may fall below an earlier one.
    assert holm([0.01, 0.04, 0.03, 0.005, 0.7]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.7])
    assert holm([0.6, 0.9]).tolist() == [1, 1]


@pytest.mark.parametrize("pairs", [6, 30, 80])
def test_wilcoxon_agrees_with_scipy(pairs):
    a, b = np.random.default_rng(pairs).uniform(0, 0.9, (2, pairs))
    row = paired_tests(table_of(a=a + 0.1, b=b)).iloc[0]
    assert row.p == pytest.approx(stats.wilcoxon(a + 0.1, b).pvalue)
    assert row.difference == pytest.approx(np.median(a + 0.1 - b))
    assert (row.pairs, row.wins, row.losses) == (pairs, sum(a + 0.1 > b), sum(a + 0.1 < b))


def test_wilcoxon_with_ties_agrees_with_every_permutation():
    gaps = np.array([2, 2, 2, -2, 4, 4, 0, 6, -1])
    row = paired_tests(table_of("size", a=10 + gaps, b=[10] * 9), "size").iloc[0]
    exact = stats.wilcoxon(gaps[gaps != 0], method=stats.PermutationMethod()).pvalue
    assert row.p == pytest.approx(exact)


def test_rounding_is_no_difference():
    row = paired_tests(table_of(a=[0.9 + 1e-14] * 20, b=[0.9] * 20)).iloc[0]
    assert (row.wins, row.p) == (0, 1)


def test_mcnemar_counts_only_the_pairs_that_disagree():
    a, b = [True] * 8 + [False] + [True] * 5, [False] * 8 + [True] + [True] * 5
    row = paired_tests(table_of("solved", a=a, b=b), "solved").iloc[0]
    assert (row.test, row.wins, row.losses) == ("McNemar", 8, 1)
    assert row.p == pytest.approx(2 * (1 + 9) / 2**9)


def test_folds_get_the_corrected_t_test_over_whole_repeats():
    gaps = np.random.default_rng(0).normal(0.02, 0.02, 12)
    table = table_of(a=0.5 + gaps, b=[0.5] * 12)
    table = table.assign(seed=table["seed"] // 5, fold=table["seed"] % 5)
    t = stats.ttest_1samp(gaps[:10], 0).statistic * np.sqrt((1 / 10) / (1 / 10 + 1 / 4))
    assert paired_tests(table, folds=5)["p"][0] == pytest.approx(2 * stats.t.sf(abs(t), 9))


def test_the_correction_covers_just_the_tests_that_were_asked_for():
    base = np.linspace(0.1, 0.5, 7)
    table = table_of(a=base, b=1.1 * base, c=1.2 * base)
    assert paired_tests(table)["p_holm"].tolist() == pytest.approx([3 * 2 / 2**7] * 3)
    against = paired_tests(table, baseline="a")
    assert against[["a", "b"]].to_numpy().tolist() == [["b", "a"], ["c", "a"]]
    assert against["p_holm"].tolist() == pytest.approx([2 * 2 / 2**7] * 2)
    with pytest.raises(ValueError, match="not 'd'"):
        paired_tests(table, baseline="d")


def test_a_grid_is_tested_along_one_axis_at_a_time():
    table = table_of(a0=[0.1], a1=[0.2], b0=[0.3], b1=[0.4]).assign(method=list("aabb"))
    table.insert(3, "noise", [0, 1, 0, 1])
    tests = paired_tests(table)
    assert (tests["a"] + tests["b"]).tolist() == ["a0a1", "a0b0", "a1b1", "b0b1"]


def test_wilsons_interval_on_worked_cases():
    table = table_of("solved", some=[True] * 8 + [False] * 2, none=[False] * 10)
    found = summary_table(table)[["solved", "solved_low", "solved_high"]].to_numpy()
    assert found == pytest.approx(np.array([[0.8, 0.4902, 0.9433], [0, 0, 0.2775]]), abs=1e-4)


def test_a_wild_formula_does_not_decide_a_mean():
    summary = summary_table(table_of(a=[0.9, 0.8, -np.inf, 0.5], b=[0.6, 0.7, 0.6, 0.5]))
    assert summary["mean_r2"].tolist() == pytest.approx([(0.9 + 0.8 - 1 + 0.5) / 4, 0.6])
    assert summary["rank"].tolist() == [(1 + 1 + 2 + 1.5) / 4, (2 + 2 + 1 + 1.5) / 4]

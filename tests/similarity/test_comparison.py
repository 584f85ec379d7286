import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import gesr_lab as gl
from gesr_lab.similarity import compare
from gesr_lab.similarity.learners import on_scale
from gesr_lab.similarity.statistics import (
    corrected_t_test,
    correlations,
    fold_numbers,
    pearson,
    spearman,
)


@pytest.fixture(scope="module")
def mc30():
    return gl.similarity.load_pairs("mc30")


def test_leave_one_out_equals_scikit_learns(mc30):
    X, y = mc30.X, mc30.y
    others = np.array([np.delete(y, row) for row in range(30)])
    expected = cross_val_predict(LinearRegression(), X, y, cv=LeaveOneOut())
    expected = expected.clip(others.min(axis=1), others.max(axis=1))
    lr = compare(mc30, [], folds=30, repeats=1).loc["lr"]
    assert lr.r == pytest.approx(stats.pearsonr(expected, y)[0])
    assert lr.rho == pytest.approx(stats.spearmanr(expected, y)[0])
    assert lr.r2 == pytest.approx(1 - np.mean((expected - y) ** 2) / y.var())


def test_every_method_is_compared_and_a_seed_repeats_it(mc30):
    table = compare(mc30, repeats=1)
    assert list(table.index) == ["gesr", "tgp", "lgp", "cgp", "lr", "best signal"]
    assert ((table.r_low < table.r) & (table.r < table.r_high) & (table.r > 0.4)).all()
    assert table.p_vs_lr.drop("lr").between(0, 1).all()
    assert (table["size"].drop("lr") < table["size"]["lr"]).all()
    fewer = compare(mc30, ["cgp", "gesr"], repeats=1)
    pd.testing.assert_frame_equal(fewer, table.loc[fewer.index])
    assert compare(mc30, [], repeats=1, random_state=1).r["lr"] != table.r["lr"]


def test_a_real_gain_over_lr_is_found():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (80, 3))
    table = compare(gl.Dataset(X, X[:, 0] * X[:, 1] + rng.normal(0, 0.05, 80)), "tgp", repeats=2)
    assert table.r_low["tgp"] > 0.9 > table.r_high["lr"]
    assert table.p_vs_lr["tgp"] < 0.01


def test_the_best_signal_is_chosen_without_the_held_out_rows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 200)), rng.normal(size=30)
    assert np.abs(pearson(X.T, y)).max() > 0.45
    assert compare(gl.Dataset(X, y), [], repeats=4).r["best signal"] < 0.2


def test_a_negative_held_out_correlation_stays_negative():
    # With no relation, leaving a high rating out lowers its own prediction.
    x = np.arange(-10.0, 11.0)
    table = compare(gl.Dataset(x, x**2), [], folds=21, repeats=1)
    assert (table[["r", "rho", "r2"]] < -0.1).all(axis=None)
    assert table.p_vs_lr["best signal"] == 1


def test_equal_rows_share_a_fold():
    X = np.tile(np.random.default_rng(0).normal(size=(20, 2)), (2, 1))
    folds = fold_numbers(X, 5, np.random.default_rng(1))
    assert folds[:20].tolist() == folds[20:].tolist()
    assert np.bincount(folds).tolist() == [8] * 5


def test_correlations_equal_scipys_with_ties():
    a, b = np.random.default_rng(0).integers(5, size=(2, 40)).astype(float)
    assert pearson(a, b) == pytest.approx(stats.pearsonr(a, b)[0])
    assert spearman(a, b) == pytest.approx(stats.spearmanr(a, b)[0])
    assert pearson(np.full(40, 0.1), b) == 0
    assert np.isnan(pearson(np.append(a[1:], np.nan), b))


def test_the_interval_is_near_fishers_and_repeats_do_not_narrow_it():
    y, noise = np.random.default_rng(0).normal(size=(2, 200))
    once, thrice = (correlations(np.tile(y + noise, (count, 1)), y, 0) for count in (1, 3))
    fisher = stats.pearsonr(y + noise, y).confidence_interval()
    assert [once["r_low"], once["r_high"]] == pytest.approx(list(fisher), abs=0.02)
    assert thrice == pytest.approx(once, abs=0.005)


def test_the_paired_test_holds_its_level_where_a_plain_one_does_not():
    """Two equally good predictors, on 300 tables of 30 rows that are each split 10 times."""
    rng = np.random.default_rng(0)
    corrected, plain = [], []
    for gaps in rng.normal(size=(300, 30)):
        differences = np.array(
            [rng.permutation(gaps).reshape(5, 6).mean(axis=1) for _ in range(10)]
        )
        corrected.append(corrected_t_test(differences))
        plain.append(stats.ttest_1samp(differences.ravel(), 0).pvalue)
    assert 0.02 < np.mean(np.array(corrected) < 0.05) < 0.1
    assert np.mean(np.array(plain) < 0.05) > 0.4


def test_predictions_stay_on_the_rating_scale():
    wild = np.array([-np.inf, -1, 2.5, 9, np.inf, np.nan])
    assert on_scale(wild, np.array([0.0, 2, 4])).tolist() == [0, 0, 2.5, 4, 4, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["svm"]}, "method must be one of"),
        ({"methods": {"tgp": {"max_time": 1}}}, "no max_time"),
        ({"methods": {"tgp": {"generations": None}}}, "number of generations"),
        ({"methods": {"tgp": {"populaton_size": 9}}}, "Did you mean 'population_size'"),
        ({"folds": 1}, "folds must be"),
        ({"folds": 31}, "31 folds need"),
        ({"repeats": 0}, "repeats must be"),
    ],
)
def test_bad_arguments_are_named(mc30, arguments, message):
    with pytest.raises(ValueError, match=message):
        compare(mc30, **arguments)


def test_bad_data_is_named(mc30):
    with pytest.raises(TypeError, match="not DataFrame"):
        compare(mc30.table)
    with pytest.raises(ValueError, match="at least 10 rows"):
        compare(gl.Dataset(mc30.X[:9], mc30.y[:9]))
    with pytest.raises(ValueError, match="Every rating is the same"):
        compare(gl.Dataset(mc30.X, np.ones(30)))

import json

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import gesr_lab as gl
from gesr_lab.figures import study_tests, style
from gesr_lab.figures.study_curves import band, curves_figure
from gesr_lab.figures.study_rates import rates_figure
from gesr_lab.figures.study_sizes import sizes_figure
from gesr_lab.figures.study_style import looks

LABELS = ["<u>$a$", "50% <i>"]


@pytest.fixture(scope="module")
def study():
    line = gl.Dataset(np.arange(20.0), 2 * np.arange(20.0))
    methods = {label: {"method": "lr"} for label in LABELS}
    study = gl.Study({"<s>line": line, "curve": "nguyen-1"}, methods, seeds=1, folds=3)
    study.run(n_jobs=1, progress=False)
    return study


def test_a_band_holds_each_runs_last_value_and_starts_when_all_have_one():
    curves = [[[1, 0.9], [5, 0.1]], [[2, 0.5], [3, 0.3]], [[1, np.inf], [4, 0.2]]]
    found = band(list(map(np.array, curves)))
    assert found.costs.tolist() == [2, 3, 4, 5]
    assert found.median.tolist() == [0.9, 0.9, 0.3, 0.2]
    assert found.better == pytest.approx([0.7, 0.6, 0.25, 0.15])
    assert found.worse == pytest.approx([1.45, 1.45, 0.6, 0.25])


def test_a_long_curve_is_thinned_and_keeps_its_end():
    found = band([np.c_[np.arange(1000), 1 / np.arange(1, 1001)]])
    assert len(found.costs) < 100 and (found.costs[-1], found.median[-1]) == (999, 1e-3)


def test_a_rate_is_drawn_with_its_interval(study):
    interval, rate, *_ = rates_figure(study.summary(), looks(LABELS))["data"]
    assert rate["x"] == [50] and "3 of 6 solved" in rate["hovertext"]
    assert interval["x"] == pytest.approx([18.76, 81.24], abs=0.01)


def test_each_dot_stands_for_its_run(study):
    table = study.table.assign(size=range(12), test_r2=np.linspace(0.1, 0.8, 12))
    table = table.assign(key=list("abcdefghijkl")).set_index("key")
    for trace in sizes_figure(table.reset_index(), looks(LABELS))["data"][:2]:
        runs = table.loc[trace["customdata"]]
        assert len(runs) == 6 and trace["x"] == runs["size"].tolist()
        assert trace["y"] == pytest.approx(runs["test_r2"].tolist(), abs=1e-4)


def test_only_the_corrected_p_marks_a_row(study):
    tests = study.compare().assign(p=0.01, p_holm=[0.049, 0.051])
    meta = study_tests.tests_figure(tests, provisional=False)["layout"]["meta"]
    assert meta["markup"].count("is-significant") == 1 and "1 of 2" in meta["note"]


def test_figures_are_valid_and_labels_stay_text(study):
    curves = {label: [np.array([[0, 0.5], [3, np.inf]])] for label in LABELS}
    wild = study.table.assign(test_r2=pd.Series([-np.inf] * 11 + [1.0]))
    for figure in (
        curves_figure(curves, looks(LABELS), "generation"),
        rates_figure(study.summary(), looks(LABELS)),
        sizes_figure(wild, looks(LABELS)),
        study_tests.tests_figure(study.compare(), provisional=False),
    ):
        go.Figure(figure)
        text = json.dumps(figure, allow_nan=False)
        assert "&lt;u&gt;" in text and not any(tag in text for tag in ("<u>", "<i>", "<s>"))


def test_methods_keep_their_colours_and_many_variants_stay_distinct():
    assert looks(["LR", "tgp"])["tgp"].colour == style.method_colour("tgp")
    assert len(set(looks([f"v{n}" for n in range(24)]).values())) == 24

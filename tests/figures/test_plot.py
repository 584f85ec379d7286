import json

import numpy as np
import plotly.graph_objects as go
import pytest

import gesr_lab as gl
from gesr_lab.figures.plot import PANELS, RACE_PANELS

X = np.linspace(-2, 2, 40)
DATA = gl.Dataset(X, np.exp(np.sin(3 * X)) + np.cos(X**3), feature_names=["<b>$x$"])


@pytest.fixture(scope="module")
def runs():
    runs = {method: gl.Run(DATA, method) for method in ("cgp", "lr")}
    runs |= {method: gl.Run(DATA, method, population_size=20) for method in ("gesr", "tgp", "lgp")}
    for run in runs.values():
        for _ in range(3):
            run.step()
    return runs


def named(figure, name):
    return next(trace for trace in figure.data if trace.name == name)


@pytest.mark.parametrize("method", ["gesr", "tgp", "lgp", "cgp", "lr"])
def test_every_panel_is_a_figure_in_which_names_stay_text(runs, method):
    for panel in PANELS:
        figure = gl.plot(runs[method], panel)
        assert type(figure) is go.Figure
        assert any(len(trace.x) for trace in figure.data)
        text = json.dumps(json.loads(figure.to_json()))
        assert not any(word in text for word in ("<b>", "$", "Click")), panel


def test_a_figure_shows_the_generation_and_individual_asked_for(runs):
    run = runs["tgp"]
    curve = named(gl.plot(run, "fit", generation=1, individual=7), "formula")
    expected = run.population(1).formula(7).predict(np.array(curve.x)[:, None])
    near = np.abs(expected) < 10
    assert near.any()
    np.testing.assert_allclose(np.array(curve.y, float)[near], expected[near])
    best = named(gl.plot(run, linear=True), "best, training")
    np.testing.assert_allclose(best.y, run.history["train_r2"], atol=1e-4)


def test_a_genome_has_every_gene_and_marks_the_changed_ones(runs):
    for method in ("tgp", "cgp"):
        population = runs[method].population(2)
        index = max(range(len(population)), key=lambda i: population.origins[i] != "copy")
        nodes = population.genome(index, runs[method].population(1)).nodes
        traces = gl.plot(runs[method], "genome", individual=index).data[1:]
        ends = 2 * (method == "cgp")
        assert sum(len(trace.x) for trace in traces) == len(nodes) + ends
        marked = [
            tip
            for trace in traces
            if trace.name in ("changed", "inactive, changed")
            for tip in trace.hovertext
        ]
        assert len([tip for tip in marked if tip != "output"]) == sum(n.changed for n in nodes)


def test_several_runs_share_the_arenas_figures(runs):
    for panel in RACE_PANELS:
        names = {trace.name for trace in gl.plot(runs, panel).data}
        assert names >= {"GESR", "TGP", "LGP", "CGP", "LR"}


def test_mistakes_are_named(runs):
    other = gl.Run(DATA, "lr", random_state=1)
    with pytest.raises(ValueError, match="not started"):
        gl.plot(other)
    other.step()
    with pytest.raises(ValueError, match="same data"):
        gl.plot({"tgp": runs["tgp"], "lr": other})
    with pytest.raises(ValueError, match="'residuals', 'front'"):
        gl.plot(other, "pie")
    with pytest.raises(ValueError, match="generation must be from 0 to 0"):
        gl.plot(other, generation=1)
    with pytest.raises(ValueError, match="individual must be from 0 to 19"):
        gl.plot(runs["tgp"], "tree", individual=20)
    with pytest.raises(TypeError, match=r"lab\.run"):
        gl.plot(DATA)

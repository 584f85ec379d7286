import json
import math

import numpy as np
import plotly.graph_objects as go
import pytest

import gesr_lab as gl
from gesr_lab.figures import style
from gesr_lab.figures.fit import data_figure, fit_figure, residuals_figure
from gesr_lab.figures.front import front_figure
from gesr_lab.figures.progress import progress_figure, story, thinned
from gesr_lab.figures.semantic_space import SemanticSpace, cloud_figure, radius
from gesr_lab.figures.tree import tree_figure

X = np.linspace(0.5, 3, 40)


def played(data, generations=3, **settings):
    run = gl.Run(data, preset="paper", population_size=40, generations=generations, **settings)
    list(run)
    return run


def every_figure(run):
    space, last = SemanticSpace(run), run.generation
    choice = run.population(last).node_choice(0)
    return [
        cloud_figure(space.around_target(last)),
        cloud_figure(space.principal_plane(last), selected=1),
        *(progress_figure(run.events, generation=0, scale=s) for s in ("log", "linear", "size")),
        progress_figure(run.events[:1]),
        *(tree_figure(choice.formula, choice, fold=fold) for fold in (True, False)),
        tree_figure(run.best),
        data_figure(run),
        fit_figure(run, run.best),
        residuals_figure(run, run.best),
        front_figure(run.events[-1], selected=run.best),
    ]


def named(figure, name):
    return next(trace for trace in figure["data"] if trace["name"] == name)


@pytest.fixture(scope="module")
def run():
    # Under 256 training rows, so the semantics cover all of them.
    return played(gl.load_problem("friedman-1", rows=200), 8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("inputs", "target"),
    [
        pytest.param(X, np.full(40, 7.0), id="constant target"),
        pytest.param(X, np.zeros(40), id="zero target"),
        pytest.param(np.ones(40), X, id="constant column"),
        pytest.param(X[:3], X[:3] ** 3, id="three rows"),
        pytest.param(X[:1], X[:1], id="one row"),
        pytest.param(X, X, id="exact at once"),
        pytest.param(X, 6.6e-34 * np.sqrt(X), id="tiny"),
        pytest.param(X, 1e200 * np.sqrt(X), id="huge"),
        pytest.param(X * 33, np.exp(X * 33), id="overflowing"),
        pytest.param(np.c_[X, X[::-1] ** 2], np.tan(X), id="two inputs"),
    ],
)
def test_every_figure_is_valid_plotly_with_axes_of_some_length(inputs, target):
    for figure in every_figure(played(gl.Dataset(inputs, target))):
        layout = go.Figure(json.loads(json.dumps(figure, allow_nan=False))).layout
        assert layout.xaxis.range[0] != layout.xaxis.range[1]
        assert layout.yaxis.range[0] != layout.yaxis.range[1]
        assert any(y is not None for trace in figure["data"] for y in trace["y"])


def test_column_names_stay_text():
    data = gl.Dataset(X, np.sqrt(X), feature_names=["<b>$%{x}"], target_name="<a href=x>$y$")
    text = json.dumps(every_figure(played(data)))
    assert "&lt;b&gt;&#36;&#37;{x}" in text
    assert not any(markup in text for markup in ("<b>", "<a ", "$", "%{"))


def test_the_radius_is_the_logarithm_of_the_error():
    radii = radius(np.array([1e9, 1e3, 1, 1e-1, 1e-2, 1e-3, 1e-4, 0, np.inf]), 4)
    assert radii[0] == radii[1] == 1 and radii[-2] == 0 and np.isnan(radii[-1])
    np.testing.assert_allclose(np.diff(radii[2:7]), (0.1 - 0.8) / 4)


def test_dots_lie_at_their_true_distance_and_name_their_individual(run):
    cloud, population = SemanticSpace(run).around_target(8), run.population(8)
    expected = radius(population.errors, cloud.rings[-1])
    dots = [trace for trace in cloud_figure(cloud)["data"] if "customdata" in trace]
    assert sum(len(trace["x"]) for trace in dots) > 10
    for trace in dots:
        drawn = np.hypot(trace["x"], trace["y"])
        np.testing.assert_allclose(drawn, expected[trace["customdata"]], atol=2e-3)
        assert {population.origins[index] for index in trace["customdata"]} == {trace["name"]}
    np.testing.assert_array_equal(cloud.trail[-1], cloud.points[population.best_index])


def test_the_target_view_does_not_depend_on_what_was_seen_before(run):
    watched = SemanticSpace(run)
    for generation in range(9):
        watched.principal_plane(generation)
    fresh = SemanticSpace(run)
    assert cloud_figure(watched.around_target(5)) == cloud_figure(fresh.around_target(5))


def test_pca_states_the_variance_that_scikit_learn_finds(run):
    from sklearn.decomposition import PCA

    population = run.population(4)
    distances = np.linalg.norm(population.semantics() - population.target, axis=1)
    close = population.semantics()[distances <= np.quantile(distances, 0.8)]
    cloud = SemanticSpace(run).principal_plane(4)
    share = PCA(2, svd_solver="full").fit(close).explained_variance_ratio_.sum()
    assert cloud.explained == pytest.approx(share)
    assert (np.hypot(*cloud.points.T) <= np.sqrt(population.errors) + 1e-9).all()


def test_the_curve_shows_the_events_and_marks_a_change():
    run = played(gl.load_problem("friedman-1", rows=100))
    run.update(tournament_size=9)
    run.step()
    figure = progress_figure(run.events, scale="linear")
    assert named(figure, "best, training")["y"][-1] == round(run.events[-1].train_r2, 4)
    assert named(figure, "held-out")["y"][-1] == round(run.events[-1].test_r2, 4)
    mark = named(figure, "setting changed")
    assert mark["x"] == [4] and "tournament_size = 9" in mark["hovertext"][0]
    gain = [event for event in run.events if event.improved_by][-1]
    assert story(run.events).startswith(f"Generation {gain.generation}: {gain.improved_by}")


def test_long_runs_are_thinned_but_keep_their_ends():
    kept = thinned(list(range(20_000)))
    assert len(kept) <= 301 and (kept[0], kept[-1]) == (0, 19_999)


def test_residuals_are_actual_minus_predicted(run):
    drawn = named(residuals_figure(run, run.best), "held-out")["y"]
    np.testing.assert_allclose(drawn, run.test.y - run.best.predict(run.test.X))


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (0.0, "1"),
        (0.25, "0.7500"),
        (3e-5, "0.999970"),
        (4e-13, "1 − 4e-13"),
        (3.0, "−2.0000"),
        (2e5, "−2e+05"),
        (math.inf, "undefined"),
        (math.nan, "–"),
    ],
)
def test_a_near_miss_never_reads_as_a_perfect_fit(error, text):
    assert style.r2_text(error) == text

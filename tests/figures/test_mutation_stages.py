import json
from functools import cache

import numpy as np
import pytest

import gesr_lab as gl
from gesr_lab.figures.mutation.plane import plane_of
from gesr_lab.figures.mutation.story import stages_of
from gesr_lab.methods.replay.steps import Pair
from gesr_lab.runs.inspection import inspect
from gesr_lab.runs.lineage import Lineage, Place
from gesr_lab.runs.mutations import Mutation, next_mutation

PAPERS_STAGES = ["node", "target", "weights", "library", "geometry", "filters", "child"]
GEOMETRIC = {"generation": 2, "operator": "geometric mutation"}
NAME = "<u>$a$"


@cache
def run_of(method, preset=None):
    X = np.random.default_rng(0).uniform(1, 4, (40, 2))
    data = gl.Dataset(X * [1, 1e6], np.log(1 + X[:, 0] ** 2) / X[:, 1], feature_names=[NAME, "b"])
    settings = {} if method in ("cgp", "lr") else {"population_size": 24}
    settings |= {"fit_interval": 3} if preset else {}
    run = gl.Run(data, method, preset=preset, **settings)
    for _ in range(1 if method == "lr" else 4):
        run.step()
    return run


@pytest.mark.parametrize("recipe", [("gesr", "paper"), ("gesr",), ("tgp",), ("lgp",), ("cgp",)])
def test_every_stage_draws_and_keeps_names_as_text(recipe):
    run, kinds, texts = run_of(*recipe), set(), []
    for place in (Place(generation, index) for generation in (1, 2) for index in range(24)):
        if place.individual >= len(run.population(place.generation)):
            continue
        mutation = next_mutation(Lineage(run), place)
        if not isinstance(mutation, Mutation):
            continue
        if (kind := (mutation.replay.operator, mutation.replay.refusal)) in kinds:
            continue
        kinds.add(kind)
        for stage in stages_of(run, mutation):
            ends = [stage.scene(stage.slider.values[0])] if stage.slider else []
            for scene in (stage.opening(), *ends):
                assert scene.sentence.endswith(".")
                with np.errstate(all="ignore"):
                    figures = [picture.draw((430, 260)) for picture in scene.pictures]
                texts.append(json.dumps(figures, allow_nan=False))
    assert any("&lt;u&gt;" in text for text in texts)
    assert not any("<u>" in text for text in texts)


def test_the_plane_holds_the_engines_error_and_its_least_is_at_k():
    mutation = inspect(Lineage(run_of("gesr", "paper")), 2, None, "geometric mutation", False)
    pair = next(step for step in mutation.mutation.replay.steps if isinstance(step, Pair))
    plane = plane_of(pair)
    assert plane.error(pair.k) == pytest.approx(pair.loss)
    assert plane.foot[0] == pytest.approx(pair.k * plane.length)
    for k in (pair.k - 0.3, pair.k + 0.3):
        first, second = (each.scale * each.values for each in (pair.first, pair.second))
        direct = np.nansum(pair.weights * (pair.target - (1 - k) * first - k * second) ** 2)
        assert plane.error(k) == pytest.approx(direct) and direct > pair.loss


@pytest.mark.parametrize("stage", [*PAPERS_STAGES, "ancestry"])
def test_each_stage_is_a_plain_figure(stage):
    figure = gl.plot_mutation(run_of("gesr", "paper"), stage, **GEOMETRIC)
    assert figure.layout.meta["stages"] == PAPERS_STAGES
    assert figure.layout.title.text.startswith(stage.capitalize())
    assert figure.data and NAME not in figure.to_json()


def test_a_plain_figure_takes_the_sliders_value_and_says_that_units_are_rescaled():
    figure = gl.plot_mutation(run_of("gesr", "paper"), "geometry", at=0.25, **GEOMETRIC)
    marks = [t.x[0] for t in figure.data if t.xaxis == "x3" and t.marker.symbol == "diamond"]
    assert marks == [0.25] and "rescales" in figure.layout.title.subtitle.text


@pytest.mark.parametrize("method", ["tgp", "lgp", "cgp"])
def test_genomes_are_plain_figures_too(method):
    figure = gl.plot_mutation(run_of(method), "genes")
    assert figure.layout.meta["stages"] == ["parents", "genes", "child"] and figure.data


@pytest.mark.parametrize(
    ("stage", "keywords", "message"),
    [
        ("plane", GEOMETRIC, "stage must be one of 'node', 'target'"),
        ("node", {"generation": 9}, "generation must be from 0 to 3"),
        ("node", {"individual": -1}, "individual must be from 0 to"),
        ("node", {"operator": "crossover"}, "operator must be one of 'geometric mutation'"),
        ("node", {"operator": "constant fitting", "generation": 1}, "no constant fitting in gen"),
        ("node", {"individual": 1, **GEOMETRIC}, "finds its own example"),
        ("node", {"at": 1, **GEOMETRIC}, "has no slider"),
        ("library", {"at": 99, **GEOMETRIC}, "a whole number from 1 to"),
        ("geometry", {"at": "half", **GEOMETRIC}, "must be a number"),
    ],
)
def test_a_bad_choice_names_its_cause(stage, keywords, message):
    with pytest.raises(ValueError, match=message):
        gl.plot_mutation(run_of("gesr", "paper"), stage, **keywords)


def test_least_squares_has_no_mutation():
    with pytest.raises(ValueError, match="Least squares solves"):
        gl.plot_mutation(run_of("lr"))

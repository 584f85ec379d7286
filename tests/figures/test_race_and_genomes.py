import json
from xml.etree import ElementTree

import numpy as np
import plotly.graph_objects as go
import pytest

import gesr_lab as gl
from gesr_lab.expr.formula import Step
from gesr_lab.expr.operators import ADD, CONSTANT, MUL, VARIABLE
from gesr_lab.figures.genome import best_specimen, change_count, genome_figure, specimen_of
from gesr_lab.figures.genome_grid import grid_plan
from gesr_lab.figures.race import SharedSpace, curves_figure
from gesr_lab.figures.standings import Lane, correlations, same_functions

NAMES = ["<i>a</i>", 'b "&" $']
X = np.random.default_rng(0).uniform(1, 3, (60, 2))
DATA = gl.Dataset(X, np.exp(X[:, 0]) / X[:, 1] + np.sin(5 * X[:, 1]), feature_names=NAMES)
x = Step(VARIABLE, (), 0.0)


def run_of(method, generations=4, **settings):
    run = gl.Run(DATA, method, generations=generations, **settings)
    list(run)
    return run


def drawn(specimen, size=(900, 5000)):
    return ElementTree.fromstring(genome_figure(specimen, size=size)["layout"]["meta"]["markup"])


def having(root, name):
    return [each for each in root.iter() if name in each.get("class", "").split()]


def formula(*steps):
    return gl.Formula(steps, ["x"])


def test_correlations_keep_their_sign_and_a_constant_has_none():
    rising = np.array([1.0, 2, 3, 10])
    part = gl.Run(gl.Dataset(rising, [4, 3, 2, 1], feature_names=["x"]), "lr").train
    assert correlations(formula(x), part) == pytest.approx((np.corrcoef(rising, part.y)[0, 1], -1))
    assert np.isnan(correlations(formula(Step(CONSTANT, (), 2.0)), part)).all()


def test_the_same_function_is_not_just_the_same_values_on_the_rows():
    formulas = {
        "x + x": formula(x, x, Step(ADD, (0, 1))),
        "x²": formula(x, x, Step(MUL, (0, 1))),
        "2x": formula(x, Step(CONSTANT, (), 2.0), Step(MUL, (0, 1))),
        "nearly": formula(x, Step(CONSTANT, (), 2.0001), Step(MUL, (0, 1))),
    }
    rows = np.array([[0.0], [2.0]])
    assert same_functions(formulas, rows, 2 * rows[:, 0]) == [["x + x", "2x"]]


def test_curves_and_trails_end_at_each_methods_score_in_its_colour():
    lanes = [Lane(run, run.generation) for run in map(run_of, ["tgp", "cgp", "lr"])]
    space = SharedSpace(lanes)
    figures = [space.figure(lanes), *(curves_figure(lanes, u) for u in ("seconds", "evaluations"))]
    for figure in figures:
        go.Figure(json.loads(json.dumps(figure, allow_nan=False)))
        heads = {trace["name"]: trace for trace in figure["data"]}
        assert [heads[lane.label]["marker"]["color"] for lane in lanes] == [e.colour for e in lanes]
    assert 10 ** heads["CGP"]["x"][0] == pytest.approx(lanes[1].event.evaluations, rel=1e-3)
    distances = [np.hypot(*space.trail(lane, 4)[-1]) for lane in lanes]
    errors = np.array([lane.event.train_error for lane in lanes])
    assert distances == pytest.approx(0.8 + 0.7 * np.log10(errors) / 4)


@pytest.mark.parametrize("method", ["gesr", "tgp", "lgp", "cgp"])
def test_every_change_is_marked_and_names_stay_text(method):
    run = run_of(method)
    specimens = [specimen_of(run, 4, index) for index in range(min(40, len(run.population(4))))]
    assert any(change_count(each.genome) for each in specimens)
    for specimen in specimens:
        root = drawn(specimen)
        assert len(having(root, "is-changed")) == change_count(specimen.genome)
        assert not list(root.iter("i"))
    assert any(NAMES[0] in "".join(drawn(each).itertext()) for each in specimens)


def test_a_listing_has_every_line_and_greys_the_introns():
    specimen = specimen_of(run_of("lgp"), 4)
    lines = [(li.text, "is-intron" in li.get("class")) for li in drawn(specimen).iter("li")]
    assert lines == [(line.text, line.intron) for line in specimen.genome.instructions]


def test_coefficients_are_named_and_signed():
    text = "".join(drawn(specimen_of(run_of("lr"), 0)).itertext())
    assert f"{NAMES[1]}−" in text and "intercept" in text


@pytest.mark.parametrize("size", [(150, 200), (1100, 550)])
def test_the_largest_grid_has_a_place_for_every_node_and_a_wire_for_every_active_input(size):
    specimen = specimen_of(run_of("cgp", 1, grid_columns=300, grid_rows=4), 1)
    genome, (plan, zoom) = specimen.genome, grid_plan(specimen.genome, size)
    assert len(set(plan.at.values())) == 1200 + len(NAMES)
    assert all(0 < across * zoom < size[0] for across, _ in plan.at.values())
    (wires,) = having(drawn(specimen, size), "gesr-wires")
    assert len(wires) == 1 + sum(len(node.inputs) for node in genome.nodes if node.active)


def test_a_folded_tree_accounts_for_every_node():
    run = run_of("tgp", 0, initial_depth=6)
    specimen = specimen_of(run, 0, int(run.population(0).sizes.argmax()))
    root = drawn(specimen, (120, 100))
    folded = [int(each.find("text").text) for each in having(root, "is-folded")]
    assert folded
    assert len(having(root, "gesr-gene")) - len(folded) + sum(folded) == len(specimen.genome.nodes)


def test_the_best_genome_outlives_a_fresh_start():
    run = run_of("tgp", 40, patience=2, population_size=50)
    fresh = next(e for e in run.events if "fresh start" in e.marks and not e.improved_by)
    specimen = best_specimen(run, fresh.generation)
    assert specimen.generation < fresh.generation
    then = run.population(specimen.generation)
    assert then.formula(then.best_index) == fresh.best
    assert specimen.genome == specimen_of(run, specimen.generation).genome


def test_a_column_named_like_a_number_is_not_rounded():
    run = gl.Run(gl.Dataset(X[:, 0], 2 * X[:, 0], feature_names=["2024"]), "tgp")
    run.step()
    assert "2024" in [each.text for each in drawn(best_specimen(run, 0)).iter("text")]

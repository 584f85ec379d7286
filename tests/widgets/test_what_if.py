import numpy as np
import pytest

import gesr_lab as gl
from gesr_lab.figures.origins import operator_meaning
from gesr_lab.methods.registry import METHODS

SMALL = {"preset": "paper", "population_size": 30}
SPACE, CURVE, FIT = "Semantic space", "R² by generation", "Formula and data"


def named_traces(screen, title):
    return {trace["name"]: trace for trace in screen.figure(title)["data"]}


def fork_at(screen, until, generation):
    screen.send(CURVE, type="click", point=generation, meta=screen.meta(CURVE))
    until(lambda: screen.at(generation))
    before = screen.lab.run
    screen["Fork"].click()
    until(lambda: screen.lab.run is not before and screen.at(6))
    return screen.lab.run


def test_forks_share_the_panels_and_leave_the_original_as_it_was(open_lab, until):
    screen = open_lab("friedman-1", generations=6, **SMALL)
    lab, original = screen.lab, screen.lab.run
    screen["Play"].click()
    until(lambda: screen.at(6))
    history, settings = original.history, original.settings
    screen.open_drawer("What if", until)
    until(lambda: screen["change"].options)
    assert "Population" not in dict(screen["change"].options)

    twin = fork_at(screen, until, 2)
    assert np.array_equal(twin.population(6).errors, original.population(6).errors)
    assert named_traces(screen, CURVE)["Original"]["x"] == [2, 3, 4, 5, 6]
    drawn = named_traces(screen, SPACE)
    assert drawn["Original"]["x"][-1] == drawn["trail of the best"]["x"][-1]

    screen["change"].value = "tournament_size"
    until(lambda: any(getattr(part, "description", "") == "to" for part in screen.parts()))
    screen["to"].value = "20"
    greedy = fork_at(screen, until, 3)
    assert greedy.events[4].changes == {"tournament_size": 20}
    assert screen["Tournament size"].value == "20"
    table = next(part for part in screen.parts() if hasattr(part, "rows"))
    until(lambda: table.rows[-1]["cells"][2] == "6")
    assert [row["cells"][:2] for row in table.rows[1:]] == [
        ["Original after 2, unchanged", "the same up to 6"],
        ["Fork 1 after 3, Tournament size: 20", "differs from 4 on"],
    ]

    table._handle_custom_msg({"action": "remove", "name": "Fork 2"}, [])
    until(lambda: len(lab.branches) == 2 and screen["Tournament size"].value == "2")
    assert lab.branches == {"Original": original, "Fork 1": twin} and lab.run is original
    assert original.history.equals(history) and original.settings == settings
    screen["Method"].value = "tgp"
    until(lambda: "Crossover" in str(screen["change"].options) and not table.rows)
    assert list(lab.branches) == ["Original"] and screen["gesr-notice"].value == ""


def test_each_stroke_on_the_fit_plot_is_answered_by_a_new_search(open_lab, until):
    screen = open_lab("friedman-1", "lr")
    lab, first = screen.lab, screen.lab.run

    def draw(kind, *path):
        before = lab.run
        screen.send(FIT, type="gesture", kind=kind, path=path)
        until(lambda: lab.run is not before)
        return np.c_[lab.run.train.X, lab.run.train.y].tolist()

    screen.send(FIT, type="view", view="Draw")
    until(lambda: screen.meta(FIT).get("drawing"))
    screen.send(FIT, type="gesture", kind="sketch", path=[[9, 4]])
    until(lambda: screen.figure(FIT)["data"][0]["x"] == [9])
    assert lab.run is first
    assert len(draw("sketch", *([x, x - 5] for x in range(1, 9)))) == 9
    assert lab.run.best.predict([[20.0]]) == pytest.approx(15)
    draw("sketch", [7.5, 0], [1.5, 0])
    draw("move", [8.01, 3], [8, 1])
    assert draw("erase", [1, -4]) == [[1.5, 0], [7.5, 0], [8, 1], [9, 4]]
    screen.send(FIT, type="action")
    until(lambda: "click to place 3 points" in screen.meta(FIT)["note"])
    assert len(draw("sketch", [2, 1], [2, 2], [2, 6])) == 3
    assert lab.run.best.predict([[2.0]]) == pytest.approx(3)

    screen["Problem"].value = "nguyen-5"
    until(lambda: len(screen.figure(FIT)["data"][0]["x"]) == 30)
    assert len(lab.run.test) == 250


def test_the_operators_view_names_who_made_each_improvement(open_lab, until):
    data = gl.load_problem("friedman-1", rows=80)
    run = gl.Run(data, preset="paper", generations=20, population_size=30)
    made = {event.generation: event.improved_by for event in run if event.improved_by}
    made.pop(0, None)
    screen = open_lab(run)
    screen.send(CURVE, type="view", view="Operators")
    until(lambda: "Each mark" in screen.meta(CURVE).get("note", ""))
    drawn = {x: name for name, trace in named_traces(screen, CURVE).items() for x in trace["x"]}
    assert drawn == made and len(set(made.values())) > 1


@pytest.mark.parametrize("method", METHODS)
def test_every_operator_is_explained(method):
    assert all(map(operator_meaning, METHODS[method].origins))

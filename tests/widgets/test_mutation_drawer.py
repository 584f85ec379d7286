import threading

import pytest

import gesr_lab as gl
from gesr_lab.figures.mutation.scenes import formula_text
from gesr_lab.widgets.inspector import Guide

TITLE = "Inside one mutation"


def guide_of(screen):
    return next(part for part in screen.parts() if isinstance(part, Guide))


def threads():
    return {thread for thread in threading.enumerate() if thread.name.startswith("gesr-lab")}


def test_the_drawer_follows_what_is_picked_in_the_lab(open_lab, until):
    others = threads()
    screen = open_lab("nguyen-7", preset="paper", population_size=30, generations=3)
    screen.open_drawer(TITLE, until)
    guide = guide_of(screen)
    until(lambda: guide.scene)
    assert guide.subject["forward"] and "this is a preview" in guide.subject["note"]

    screen["Play"].click()
    run = screen.lab.run
    until(lambda: screen.at(3) and not guide.waiting and guide.subject["last"] == 3)
    until(lambda: guide.line[-1]["formula"] == formula_text(run.best, 160))

    screen.send("Semantic space", type="click", point=17, meta=screen.meta("Semantic space"))
    until(lambda: (guide.subject["generation"], guide.subject["individual"]) == (3, 17))
    assert guide.line[-1]["formula"] == formula_text(run.population(3).formula(17), 160)

    screen.send("Formula and data", type="view", view="Front")
    until(lambda: screen.meta("Formula and data").get("view") == "Front")
    screen.send("Formula and data", type="click", point=1, meta=screen.meta("Formula and data"))
    until(lambda: guide.line[-1]["formula"] == formula_text(run.events[3].front[1].formula, 160))

    guide._handle_custom_msg({"operator": "constant fitting"}, [])
    until(lambda: "no constant fitting in generations" in guide.problem)
    guide._handle_custom_msg({"best": True}, [])
    until(lambda: not guide.problem)
    screen.lab.close()
    assert threads() <= others


def test_least_squares_says_that_it_has_no_mutation(open_lab, until):
    screen = open_lab("nguyen-7", "lr")
    screen.open_drawer(TITLE, until)
    guide = guide_of(screen)
    until(lambda: guide.scene or guide.problem)
    assert "Least squares solves" in guide.subject["note"] and guide.problem == ""


def test_a_view_needs_a_started_run():
    with pytest.raises(TypeError, match="Expected a Run"):
        gl.MutationView("nguyen-7")
    with pytest.raises(ValueError, match="has not started"):
        gl.MutationView(gl.Run(gl.load_problem("nguyen-7")))

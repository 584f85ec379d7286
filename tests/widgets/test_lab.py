import threading

import ipywidgets
import numpy as np
import pandas as pd
import pytest

import gesr_lab as gl
from gesr_lab.methods.registry import METHODS
from gesr_lab.search.settings import describe

SMALL = {"preset": "paper", "population_size": 30}


def lab_threads():
    return [thread.name for thread in threading.enumerate() if thread.name.startswith("gesr-lab")]


def test_a_played_lab_is_the_same_run_as_a_loop(open_lab, until):
    screen = open_lab("friedman-1", generations=6, random_state=3, **SMALL)
    assert screen.lab.run.generation == 0 and "Ready" in screen["gesr-status"].value
    screen["Play"].click()
    until(lambda: screen.at(6) and "Finished" in screen["gesr-status"].value)
    plain = gl.Run(screen.lab.run.data, generations=6, random_state=3, **SMALL)
    assert [event.best for event in plain] == [event.best for event in screen.lab.run.events]


@pytest.mark.parametrize("method", METHODS)
def test_every_view_draws_for_every_method(open_lab, until, method):
    screen = open_lab(gl.load_problem("friedman-1", rows=60), method)
    screen["Step"].click()
    until(lambda: screen.at(1) or screen["gesr-notice"].value)
    for panel in screen.parts_of("gesr-board"):
        for view in panel.views[1:]:
            before = panel.figure
            screen.send(panel.title, type="view", view=view)
            until(lambda p=panel, old=before: p.figure != old or screen["gesr-notice"].value)
    assert screen["gesr-notice"].value == ""


def test_every_setting_has_a_control_and_opening_the_lab_changes_none(open_lab):
    screen = open_lab(size_discount=0.987654321, **SMALL)
    for setting in describe(screen.lab.run.settings):
        label = setting.label + " ↻" * setting.restart
        assert any(label in (part.description, part.value) for part in described(screen)), label
    assert screen["Size discount"].value == "0.987654321"
    assert screen.lab.run.step().changes == {}


def described(screen):
    return [p for p in screen.parts() if hasattr(p, "description") and hasattr(p, "value")]


def test_live_settings_act_at_once_and_restart_settings_at_reset(open_lab, until):
    screen = open_lab(**SMALL)
    first = screen.lab.run
    screen["Generations"].value = "50"
    screen["Population ↻"].value = "20"
    screen["Step"].click()
    until(lambda: screen.at(1))
    assert first.events[1].changes == {"generations": 50}
    assert "Press Reset to apply: Population." in screen["gesr-status"].value
    screen["Reset"].click()
    until(lambda: screen.lab.run is not first)
    assert screen.lab.run.settings == first.settings.changed(population_size=20)


def test_a_refused_change_is_explained_and_the_run_is_kept(open_lab, until):
    screen = open_lab(**SMALL)
    run = screen.lab.run
    screen["Seed"].value = -1
    until(lambda: "Could not start again" in screen["gesr-notice"].value)
    until(lambda: screen["Seed"].value == 0)
    assert screen.lab.run is run

    def refuse(**settings):
        raise ValueError("<b>no</b>")

    run.update = refuse
    screen["Tournament size"].value = "9"
    until(lambda: "was not changed: &lt;b&gt;no" in screen["gesr-notice"].value)
    until(lambda: screen["Tournament size"].value == str(run.settings.tournament_size))


def test_pickers_load_another_problem_and_return_to_the_users_data(open_lab, until):
    data = gl.Dataset(pd.DataFrame({"a<b>": [1, 2, 3], "cost $": [2, 5, 10]}), "cost $")
    screen = open_lab(data, **SMALL)
    assert "<b>" not in screen["gesr-maths"].value
    screen["Problem"].value = "nguyen-7"
    until(lambda: screen.lab.run.data.name == "nguyen-7")
    screen["Rows"].value, screen["Noise"].value = 50, 0.1
    noisy = gl.load_problem("nguyen-7", rows=50, noise=0.1)
    until(lambda: np.array_equal(screen.lab.run.data.y, noisy.y))
    screen["Problem"].value = ""
    until(lambda: screen.lab.run.data is data)


def test_a_click_picks_from_the_generation_that_was_on_screen(open_lab, until):
    screen = open_lab("friedman-1", generations=4, **SMALL)
    old_frame = screen.meta("Semantic space")
    screen["Play"].click()
    until(lambda: screen.at(4))
    screen.send("Semantic space", type="click", point=7, meta=old_frame)
    until(lambda: screen.at(0) and "Individual 7" in screen["gesr-scores"].value)
    drawn = screen.figure("Subtree probabilities")["data"][-1]["customdata"]
    assert len(drawn) == screen.lab.run.population(0).formula(7).size
    screen["Back to the best"].click()
    until(lambda: "Best so far" in screen["gesr-scores"].value)


def test_a_click_opens_a_branch_and_up_leaves_it(open_lab, until):
    screen, tree = open_lab("friedman-1", generations=6, **SMALL), "Subtree probabilities"
    screen["Play"].click()
    until(lambda: screen.at(6))
    population = screen.lab.run.population(6)
    steps = population.formula(population.best_index).steps
    branch = next(node for node in steps[-1].operands if steps[node].operands)

    def root():
        return screen.figure(tree)["data"][-1]["customdata"][0]

    screen.send(tree, type="click", point=branch, meta=screen.meta(tree))
    until(lambda: root() == branch)
    assert screen[tree].action == "↑ Up"
    screen.send(tree, type="action")
    until(lambda: root() == len(steps) - 1)


def test_a_stuck_simplification_leaves_the_raw_form_and_live_controls(open_lab, until, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(
        "gesr_lab.widgets.formula_card.simplified_latex", lambda *_: release.wait() and "SIMPLE"
    )
    screen = open_lab("friedman-1", **SMALL)
    screen["Step"].click()
    until(lambda: screen.at(1))
    assert "y = " in screen["gesr-maths"].value and "SIMPLE" not in screen["gesr-maths"].value
    release.set()
    until(lambda: "SIMPLE" in screen["gesr-maths"].value)
    screen["Raw form"].value = True
    until(lambda: "SIMPLE" not in screen["gesr-maths"].value)


def test_two_labs_are_independent_and_leave_no_thread_or_widget(open_lab, until):
    widgets_before = set(ipywidgets.widgets.widget._instances)
    busy, idle = open_lab("friedman-1", generations=10**6, **SMALL), open_lab(**SMALL)
    busy["Play"].click()
    until(lambda: busy.lab.run.generation > 3)
    assert idle.lab.run.generation == 0 and lab_threads()
    busy.lab.close()
    until(lambda: not lab_threads(), seconds=30)
    idle.lab.close()
    assert set(ipywidgets.widgets.widget._instances) == widgets_before
    assert busy.lab.run.best.size > 0


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"data": pd.DataFrame({"x": [1]})}, TypeError, "Use Dataset"),
        ({"data": "nguyen-55"}, ValueError, "no problem 'nguyen-55'"),
        ({"method": "magic"}, ValueError, "method must be"),
        ({"population": 5}, ValueError, "population_size"),
    ],
)
def test_bad_arguments_fail_at_once(arguments, error, words):
    with pytest.raises(error, match=words):
        gl.Lab(**arguments)


def test_a_lab_on_nikuradses_pipes_predicts_held_out_rows(open_lab, until, outside_data):
    screen = open_lab(gl.read_table(outside_data / "real" / "Nikuradse_1.csv", target="target"))
    run = screen.lab.run
    screen["Play"].click()
    until(lambda: run.done or run.generation >= 40)
    assert run.events[:41][-1].test_r2 > 0.98


def test_the_method_picker_keeps_only_the_settings_that_all_methods_have(until):
    lab = gl.Lab("nguyen-5", "tgp", population_size=30, generations=7)
    lab._pickers._controls["method"].value = "cgp"
    until(lambda: lab.run.method == "cgp")
    assert lab.run.settings.generations == 7
    until(lambda: "nodes active" in lab._board._tree.figure)

    lab._pickers._controls["method"].value = "lr"
    until(lambda: "needs no search" in lab._status.value)
    lab._player.play()
    assert not lab._player.snapshot()[1].playing and lab.run.generation == 0
    assert lab._notice.value == ""
    lab.close()


def test_after_a_fresh_start_the_lab_says_that_the_genome_is_not_the_runs_best(until):
    lab = gl.Lab("nguyen-5", "tgp", population_size=30, patience=2, generations=40)
    fresh = next(e for e in lab.run if "fresh start" in e.marks and not e.improved_by)
    assert "not the run's" not in lab._board._tree.figure
    lab._player.seek(fresh.generation)
    until(lambda: "not the run's" in lab._board._tree.figure)
    lab.close()


def test_a_saved_run_is_scrubbed_resumed_and_reset_as_it_was_made(open_lab, until, tmp_path):
    data = gl.load_problem("friedman-1", rows=60)
    options = {"sample_weight": np.arange(60), "test_size": 0.4, "guesses": ["a*x4 + b"]}
    whole = gl.Run(data, "tgp", random_state=5, generations=5, population_size=30, **options)
    bests = [event.best for event in whole]
    whole.fork(3).save(tmp_path / "three.gesr")
    run = gl.Run.load(tmp_path / "three.gesr")
    screen = open_lab(run)
    until(lambda: screen.at(3))
    assert screen.lab.run is run and run.generation == 3
    assert (screen["Method"].value, screen["Seed"].value) == ("tgp", 5)
    screen.send("R² by generation", type="click", point=1, meta=screen.meta("R² by generation"))
    until(lambda: screen.at(1))
    for label in ("Play", "Reset"):
        screen[label].click()
        if label == "Reset":
            until(lambda: screen.at(0))
            screen["Play"].click()
        until(lambda: screen.at(5))
        assert [event.best for event in screen.lab.run.events] == bests
    with pytest.raises(TypeError, match="brings its own"):
        gl.Lab(run, generations=9)

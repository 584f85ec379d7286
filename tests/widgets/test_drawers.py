import html

import ipywidgets
import numpy as np
import pytest

import gesr_lab as gl
from gesr_lab.figures import style
from gesr_lab.methods.gesr.origins import ORIGINS
from gesr_lab.widgets.table_drawer import Preview
from gesr_lab.widgets.upload import Upload

SMALL = {"preset": "paper", "population_size": 30}
FIT = "Formula and data"


def part(screen, kind):
    return next(each for each in screen.parts() if isinstance(each, kind))


def upload(screen, name, content):
    """In two pieces, as the browser sends a large file."""
    half = len(content) // 2
    for start, piece in [(0, content[:half]), (half, content[half:])]:
        header = {"id": name, "name": name, "size": len(content), "start": start}
        part(screen, Upload)._handle_custom_msg(header, [piece])


def test_an_ambiguous_table_is_refused_until_settled_and_its_columns_are_picked(open_lab, until):
    widgets_before = set(ipywidgets.widgets.widget._instances)
    given = gl.Dataset([1, 2, 3], [2, 4, 7])
    screen = open_lab(given, sample_weight=[1, 2, 3], **SMALL)
    screen.open_drawer("Your table", until)
    rows = [f"{1 + i % 3},{101 + 7 * i};{i * i % 7};{3 * i + 2};<b>{i}x" for i in range(20)]
    upload(screen, "doses.csv", "\n".join(["dose;batch;effect;who", *rows]).encode())
    until(lambda: "Could not read doses.csv" in screen.said())
    assert "decimal=" in screen.said() and screen.lab.run.data is given

    screen["decimal"].value = "comma"
    until(lambda: "20 usable rows (5 held out) and 2 inputs" in screen.said())
    assert "'who'" in html.unescape(screen["gesr-notes"].value)
    screen["No inputs"].click()
    until(lambda: "Tick at least one" in screen.said())
    assert screen["Use this table"].disabled
    screen["Target"].value, screen["Held out"].value = "batch", 0.5
    part(screen, Preview)._handle_custom_msg({"names": ["dose"], "use": True}, [])
    until(lambda: "(10 held out) and 1 input" in screen.said())
    screen["Use this table"].click()
    until(lambda: screen.lab.run.data.name == "doses")
    run = screen.lab.run
    assert (run.data.feature_names, run.data.target_name, len(run.test)) == (("dose",), "batch", 10)
    assert run.data.X[:2, 0].tolist() == [1.101, 2.108]

    screen["Problem"].value = ""
    until(lambda: screen.lab.run.data is given)
    assert screen.lab.run.train.weights.tolist() == [1, 2, 3]
    screen.lab.close()
    assert set(ipywidgets.widgets.widget._instances) == widgets_before


def test_a_formula_makes_a_problem_is_fitted_as_a_guess_and_seeds_a_run(open_lab, until):
    screen = open_lab(**SMALL)
    screen.open_drawer("Formula", until)
    text = next(
        each for each in screen.parts() if getattr(each, "placeholder", "").startswith("a*")
    )
    text.value = "a*x/(b + x) + import os"
    screen["Make a problem"].click()
    until(lambda: "Could not make a problem" in screen.said())
    text.value, screen["Ranges"].value = "a*x/(b + x)", "x = 0 to 10, a = 3, b = 0.5"
    screen["Make a problem"].click()
    until(lambda: screen.lab.run.data.feature_names == ("x",))
    x, first = screen.lab.run.data.X[:, 0], screen.lab.run
    assert screen.lab.run.data.y == pytest.approx(3 * x / (0.5 + x))

    for text.value, shown in [("-tan(c*x)**d", "c = "), ("a*x/(b + x)", "a = 3, b = 0.5")]:
        screen["Fit as a guess"].click()
        until(lambda shown=shown: shown in screen["gesr-guesses"].value)
    until(lambda: "Your guess" in screen["gesr-scores"].value)
    assert "your guess" not in first.population(0).origins
    screen["Restart from the guesses"].click()
    until(lambda: screen.lab.run is not first)
    assert "your guess" in screen.lab.run.population(0).origins
    assert screen.lab.run.events[0].train_error < 1e-12
    screen["Problem"].value = "kepler"
    until(lambda: screen.lab.run.data.name == "kepler")
    assert screen.lab.run.guesses.empty and screen["gesr-notice"].value == ""


def test_saving_asks_before_it_replaces_and_a_bad_file_costs_nothing(open_lab, until, tmp_path):
    screen, path = open_lab("friedman-1", generations=3, **SMALL), tmp_path / "mine.gesr"
    run = screen.lab.run
    path.write_text("not a run")
    screen.open_drawer("Save and open", until)
    screen["File"].value = str(tmp_path / "mine")
    screen["Open"].click()
    until(lambda: "Could not open mine.gesr" in screen.said())
    screen["Save"].click()
    screen["Keep it"].click()
    until(lambda: "Not saved" in screen.said())
    assert path.read_text() == "not a run" and screen.lab.run is run

    screen["Checkpoint"].value = True
    screen["Replace it"].click()
    until(lambda: run.checkpoint == path)
    assert gl.Run.load(path).generation == 0
    screen["Play"].click()
    until(lambda: "Finished" in screen["gesr-status"].value and screen.at(3))
    screen["Reset"].click()
    until(lambda: screen.at(0) and not screen["Checkpoint"].value)
    upload(screen, "mine.gesr", path.read_bytes())
    until(lambda: screen.at(3) and "Opened mine.gesr at generation 3" in screen.said())
    assert screen.lab.run.best == run.best


def test_inputs_shows_importance_and_a_click_the_response_with_the_datas_range(open_lab, until):
    X = np.random.default_rng(0).uniform(1, 2, (40, 3))
    screen = open_lab(gl.Dataset(X, X[:, 0] + 5 * X[:, 2]), "lr")
    screen.send(FIT, type="view", view="Inputs")
    until(lambda: screen.meta(FIT).get("view") == "Inputs")
    assert screen.figure(FIT)["data"][-1]["customdata"] == [2, 0, 1]
    screen.send(FIT, type="click", point=2, meta=screen.meta(FIT))
    until(lambda: "shapes" in screen.figure(FIT)["layout"])
    figure, seen = screen.figure(FIT), screen.lab.run.train.X[:, 2]
    band, line = figure["layout"]["shapes"][0], figure["data"][1]
    assert [band["x0"], band["x1"]] == [seen.min(), seen.max()]
    assert np.polyfit(line["x"], line["y"], 1)[0] == pytest.approx(5)
    screen.send(FIT, type="action")
    until(lambda: screen.meta(FIT).get("view") == "Inputs")


def test_each_of_gesrs_operators_has_a_colour_of_its_own():
    colours = [style.operator_colour(name) for name in ORIGINS]
    assert len(set(colours)) == len(colours)

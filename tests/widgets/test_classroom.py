import base64
import gzip
import io
import json
import re

import numpy as np
import pytest

import gesr_lab as gl
from gesr_lab.expr.markup import to_html
from gesr_lab.figures import reel
from gesr_lab.figures.style import r2_text
from gesr_lab.widgets import app, replay


def played(method, generations, **settings):
    run = gl.Run(gl.load_problem("friedman-1", rows=60), method, **settings)
    while run.generation < generations:
        run.step()
    return run


def recording(run):
    file = io.BytesIO()
    gl.save_replay(run, file)
    packed = re.search(rb'id="reel">([^<]*)<', file.getvalue())[1]
    return json.loads(gzip.decompress(base64.b64decode(packed))), len(file.getvalue())


@pytest.mark.parametrize("method", ["gesr", "tgp", "lgp", "cgp", "lr"])
def test_a_replay_holds_each_generation_of_each_method(method):
    run = played(method, 2, **({} if method in ("cgp", "lr") else {"population_size": 20}))
    frames = recording(run)[0]["frames"]
    assert [frame["scores"] for frame in frames] == [
        [r2_text(event.train_error), r2_text(event.test_error), event.best.size]
        for event in run.events
    ]
    offered = {view for panel in replay._panels(run) for view in panel["views"]}
    assert all(set(frame["views"]) == offered for frame in frames)


def test_a_replay_that_would_be_too_large_keeps_fewer_generations(monkeypatch):
    run = played("tgp", 11, population_size=60)
    whole, size = recording(run)
    limit = size - 15_000
    monkeypatch.setattr(replay, "_PAGE_BYTES", 60_000)
    monkeypatch.setattr(replay, "MOST_BYTES", limit)
    thinned, size = recording(run)
    kept = [frame["generation"] for frame in thinned["frames"]]
    assert size <= limit and len(kept) < len(whole["frames"]) == 12
    assert (kept[0], kept[-1]) == (0, 11)


def test_a_long_run_keeps_its_changes_of_settings():
    run = played("tgp", 6, population_size=20)
    run.update(tournament_size=3)
    while run.generation < 60:
        run.step()
    kept = reel.chosen_generations(run.events, 12)
    assert len(kept) == 12 and {0, 7, 60} < set(kept)


def test_a_replay_that_fails_leaves_the_old_file(tmp_path):
    path = tmp_path / "old.html"
    path.write_text("old")
    with pytest.raises(ValueError, match="has not started"):
        gl.save_replay(gl.Run(gl.load_problem("kepler")), path)
    with pytest.raises(TypeError, match=r"lab\.run"):
        gl.save_replay("run", path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_formula_as_html_keeps_names_as_text():
    data = gl.Dataset(np.eye(4)[:, :2] + 1, [1, 2, 3, 4], feature_names=["x1", "<b>a-b"])
    formula = gl.Run(data, "lr", test_size=0).add_guess("x1**2 - `<b>a-b`")
    assert to_html(formula) == "<i>x</i><sub>1</sub><sup>2</sup> − <bdi>&lt;b&gt;a&#45;b</bdi>"


def hidden(screen, label):
    return "gesr-hidden" in screen[label]._dom_classes


def test_a_teacher_chooses_the_controls(open_lab, until):
    controls = ["method", "share", "tournament_size"]
    screen = open_lab("kepler", "tgp", population_size=20, controls=controls)
    assert [hidden(screen, label) for label in ("Method", "Problem", "Speed")] == [0, 1, 1]
    assert [handle.description for handle in screen.parts_of("gesr-handles")] == ["Share"]
    (group,) = screen.parts_of("gesr-groups")
    assert [part.description for part in group.children] == ["Tournament size"]
    screen["Method"].value = "lr"
    until(lambda: hidden(screen, "gesr-settings"))


@pytest.mark.parametrize("make", ["Lab", "Arena"])
def test_wrong_controls_and_zooms_are_refused(make):
    with pytest.raises(ValueError, match="Did you mean 'population_size'"):
        getattr(gl, make)(controls=["population"])
    with pytest.raises(TypeError, match="must be a list"):
        getattr(gl, make)(controls="seed")
    with pytest.raises(ValueError, match="from 1 to 3"):
        getattr(gl, make)(zoom=float("nan"))


@pytest.mark.parametrize("is_visitor", [False, True])
def test_only_a_visitors_lab_has_no_box_for_a_path(is_visitor, open_lab, until, monkeypatch):
    if is_visitor:
        monkeypatch.setattr(gl, "Lab", app._VisitorsLab, raising=False)
    screen = open_lab("kepler", "lr")
    for handle in screen.parts_of("gesr-handles"):
        screen.open_drawer(handle.description, until)
    hints = [getattr(part, "placeholder", "") for part in screen.parts()]
    assert sum("machine" in hint for hint in hints) == (0 if is_visitor else 2)

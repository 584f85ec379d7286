import io
import json
import threading

import pandas as pd
import pytest

import gesr_lab as gl
from gesr_lab.studies import jobs

SMALL = {"seeds": 2, "rows": 40, "generations": 2, "population_size": 20}


@pytest.fixture
def study(tmp_path):
    return gl.Study(["nguyen-1", "friedman-1"], ["tgp", "lr"], folder=tmp_path, **SMALL)


@pytest.fixture
def open_panel():
    panels = []
    yield lambda study, **options: panels.append(gl.StudyPanel(study, **options)) or panels[-1]
    for panel in panels:
        panel.close()


@pytest.fixture
def permits(monkeypatch):
    """Each run waits for one, so a test decides how far a study gets."""
    permits, search = threading.Semaphore(0), jobs._search
    monkeypatch.setattr(jobs, "_search", lambda job: permits.acquire(timeout=180) and search(job))
    return permits


def dots(panel):
    traces = json.loads(panel._board._sizes.figure or '{"data": []}')["data"]
    return {key for trace in traces for key in trace.get("customdata", [])}


def click(panel, key):
    panel._board._sizes._receive(None, {"type": "click", "point": key, "meta": {}}, [])


def test_it_fills_in_as_runs_end_and_can_stop_and_go_on(study, open_panel, permits, until):
    panel = open_panel(study, n_jobs=1)
    panel._button.click()
    permits.release(3)
    until(lambda: len(dots(panel)) == 3 and panel._button.description == "Stop")
    assert "<b>3</b> of 8 runs" in panel._progress.value
    until(lambda: "so far" in panel._board._tests.figure)
    panel._button.click()
    until(lambda: "Stopping" in panel._status.value)
    permits.release()
    until(lambda: "Press Run" in panel._status.value)
    assert len(study.table) == 4
    permits.release(4)
    panel._button.click()
    until(lambda: panel._status.value == "Finished." and len(dots(panel)) == 8)
    assert dots(panel) == set(study.table["key"]) and panel._button.disabled
    assert panel._notice.value == ""


def test_it_watches_a_folder_that_something_else_fills(study, open_panel, until):
    steps = study._steps(1, None, False)
    next(steps)
    panel = open_panel(gl.Study.load(study.folder))
    until(lambda: "Watching" in panel._status.value)
    assert panel._button.disabled
    list(steps)
    until(lambda: len(dots(panel)) == 8)


def test_a_click_opens_that_run_in_a_lab(study, open_panel, until):
    table = study.run(n_jobs=1, progress=False)
    panel, row = open_panel(study), table.iloc[6]
    click(panel, row.key)
    until(lambda: panel.lab is not None)
    lab = panel.lab
    assert (lab.run.best, lab.run.random_state, lab.run.method) == (row.formula, 1, "tgp")
    assert lab in panel.children and "tgp on friedman-1, seed 1" in panel._run_label.value
    panel._run_heading.children[0].children[0].click()
    until(lambda: lab.comm is None)
    assert panel.lab is None and panel.children == (panel._overview,)

    study._store.run_path(row.key).unlink()
    click(panel, row.key)
    until(lambda: row.key in panel._notice.value)


def test_pictures_and_downloads_follow_the_pickers(study, open_panel, until):
    table = study.run(n_jobs=1, progress=False)
    panel, sent = open_panel(study), []
    panel._problem.value, panel._baseline.value = "friedman-1", "tgp"
    until(lambda: dots(panel) == set(table["key"][table["problem"] == "friedman-1"]))
    menu = panel._overview.children[0].children[-1]
    menu.send = lambda message, buffers: sent.append(buffers[0].decode())
    menu._handle_custom_msg({"file": "tests.csv"}, [])
    until(lambda: sent)
    tests = pd.read_csv(io.StringIO(sent[0]))[["problem", "a", "b", "pairs"]]
    assert tests.to_numpy().tolist() == [["friedman-1", "lr", "tgp", 2]]
    panel._problem.index = 0
    until(lambda: len(dots(panel)) == 8)


def test_failures_are_shown_as_text_and_can_be_retried(study, open_panel, monkeypatch, until):
    def search(job):
        raise ValueError("<b>bad</b>")

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "_search", search)
        study.run(n_jobs=1, progress=False)
    panel = open_panel(study, n_jobs=1)
    until(lambda: panel._board._tests.figure and "8 runs failed" in panel._status.value)
    assert "&lt;b&gt;bad" in panel._status.value and panel._button.description == "Retry"
    assert panel._notice.value == ""
    panel._button.click()
    until(lambda: len(dots(panel)) == 8 and panel._status.value == "Finished.")


def test_a_study_that_cannot_start_says_why(study, open_panel, until):
    panel = open_panel(study, cluster=7)
    panel._button.click()
    until(lambda: "cluster must be" in panel._status.value and not panel._button.disabled)
    with pytest.raises(TypeError, match=r"Study\.load"):
        gl.StudyPanel(str(study.folder))


def test_closing_stops_the_study_and_leaves_no_thread(study, open_panel, permits, until):
    panel = open_panel(study, n_jobs=1)
    panel._button.click()
    permits.release()
    until(lambda: len(dots(panel)) == 1)
    panel.close()
    permits.release(8)
    until(lambda: not any("gesr-lab study" in each.name for each in threading.enumerate()))
    assert len(study.table) == 2 and panel._button.comm is None

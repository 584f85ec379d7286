import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest

import gesr_lab as gl
from gesr_lab.methods.gesr import origins
from gesr_lab.runs import snapshots

SMALL = {"population_size": 40, "generations": 12}
PAPER = {"preset": "paper", "library_size": 300, "fit_interval": 5, **SMALL}
each_preset = pytest.mark.parametrize("settings", [PAPER, SMALL], ids=["paper", "default"])


@pytest.fixture(scope="module")
def data():
    return gl.load_problem("friedman-1", rows=400, noise=0.02)


def finished(data, **settings):
    run = gl.Run(data, **settings)
    list(run)
    return run


def trace(run):
    return run.history.drop(columns="seconds")


@each_preset
def test_a_seed_gives_one_run_however_it_is_driven(data, settings):
    played, stepped = finished(data, **settings), gl.Run(data, n_jobs=2, **settings)
    threads = threading.active_count()
    for _ in range(13):
        stepped.population(stepped.step().generation).node_choice(3)
    pd.testing.assert_frame_equal(trace(played), trace(stepped), check_exact=True)
    assert played.best == stepped.best != finished(data, random_state=1, **settings).best
    assert threading.active_count() == threads


def test_a_seed_gives_the_same_run_in_a_new_process(data):
    script = (
        "import gesr_lab as gl; data = gl.load_problem('friedman-1', rows=400, noise=0.02);"
        f"print(repr(list(gl.Run(data, **{SMALL}))[-1].train_error))"
    )
    output = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert float(output.stdout) == finished(data, **SMALL).events[-1].train_error


@each_preset
def test_scores_and_the_front_can_be_recomputed(data, settings):
    run = finished(data, **settings)
    front = run.front
    assert front["chosen"].sum() == 1 and front["size"].is_monotonic_increasing
    for row in front.itertuples():
        for part, shown in ((run.train, row.train_r2), (run.test, row.test_r2)):
            error = np.mean((row.formula.predict(part.X) - part.y) ** 2) / np.var(part.y)
            assert shown == pytest.approx(1 - error)
    population = run.population(5)
    for index in np.flatnonzero(population.errors < 10):
        assert run.train.error(population.formula(index)) == pytest.approx(population.errors[index])


@each_preset
def test_held_out_targets_never_reach_the_search(data, settings):
    run = finished(data, **settings)
    y = data.y.copy()
    y[run.test_rows] = 1e9 * np.arange(len(run.test_rows))
    assert (
        finished(gl.Dataset(data.X, y, feature_names=data.feature_names), **settings).best
        == run.best
    )


def test_the_paper_preset_finds_a_classic_law_and_never_loses_its_best():
    run = finished(gl.load_problem("nguyen-2"), preset="paper")
    assert run.events[-1].test_error < 1e-12
    assert np.all(np.diff([event.train_error for event in run.events]) <= 1e-20)
    assert "library update" in run.events[10].marks and "constant fitting" in run.events[20].marks


@pytest.mark.parametrize(
    "switch", ["semantic_gradient", "guided_nodes", "pair_combination", "constant_fitting"]
)
def test_each_ablation_changes_the_search(data, switch):
    assert finished(data, **PAPER, **{switch: False}).best != finished(data, **PAPER).best


def test_an_update_acts_from_the_next_generation(data):
    plain, steered = finished(data, **PAPER), gl.Run(data, **PAPER)
    for event in steered:
        if event.generation == 5:
            steered.update(geometric_rate=0.0)
    pd.testing.assert_frame_equal(trace(plain)[:6], trace(steered)[:6])
    assert [event.changes for event in steered.events[5:8]] == [{}, {"geometric_rate": 0.0}, {}]
    assert "geometric mutation" in plain.population(6).origins
    assert "geometric mutation" not in steered.population(6).origins
    with pytest.raises(ValueError, match="population_size cannot change during a run"):
        steered.update(population_size=10)


def test_the_node_shown_is_the_node_that_the_engine_mutates(data):
    run, checked = finished(data, **PAPER), 0
    for generation in (2, 6, 7):
        before, after = run.population(generation), run.population(generation + 1)
        for child in np.flatnonzero(after.state.origins[: len(after)] == origins.GEOMETRIC):
            choice = before.node_choice(after.state.parents[child])
            assert choice.used and choice.chosen in choice.candidates
            assert choice.probabilities.sum() == pytest.approx(1)
            start = choice.chosen
            while choice.formula.steps[start].operands:
                start = choice.formula.steps[start].operands[0]
            if len(after.formula(child).steps) > start + 3:
                assert after.formula(child).steps[:start] == choice.formula.steps[:start]
                checked += 1
    assert checked > 10


@each_preset
def test_dropped_generations_are_replayed_exactly(data, settings, monkeypatch):
    whole = finished(data, **settings)
    monkeypatch.setattr(snapshots, "BUDGET_BYTES", whole._past.snapshots.bytes // 2)
    thinned = finished(data, **settings)
    assert len(thinned._past.snapshots.states) < 9
    for generation in (7, 3, 11):
        np.testing.assert_array_equal(
            thinned.population(generation).errors, whole.population(generation).errors
        )


@pytest.mark.parametrize("unit", [1.0, 6.6e-34, 1e23])
def test_the_paper_preset_works_in_any_units(unit):
    x = np.linspace(1, 5, 80) * 1e-9
    run = finished(gl.Dataset(x, unit * x**2), preset="paper")
    assert run.best.predict([[2e-8]]) == pytest.approx(unit * 4e-16, rel=1e-8, abs=0)


def test_mistakes_are_named(data):
    with pytest.raises(TypeError, match="must be a Dataset"):
        gl.Run(data.X)
    for bad, message in [
        ({"method": "magic"}, "method must be one of 'gesr'"),
        ({"preset": "best"}, "preset must be 'default' or 'paper'"),
        ({"test_size": 1}, "test_size"),
        ({"random_state": -1}, "random_state"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"sample_weight": [1, 2]}, "sample_weight"),
    ]:
        with pytest.raises(ValueError, match=message):
            gl.Run(data, **bad)
    with pytest.raises(RuntimeError, match="has not started"):
        _ = gl.Run(data).best

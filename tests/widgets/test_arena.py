import threading

import ipywidgets
import numpy as np
import pytest
from scipy import stats

import gesr_lab as gl
from gesr_lab.widgets.race import Budget, Race

GPS = ["tgp", "lgp", "cgp"]


@pytest.fixture(scope="module")
def data():
    return gl.load_problem("friedman-1", rows=80, noise=0.05)


@pytest.fixture
def open_arena():
    opened = []

    def make(*arguments, **keywords):
        opened.append(gl.Arena(*arguments, **keywords))
        return opened[-1]

    yield make
    for arena in opened:
        arena.close()
        assert arena._notice.value == ""


def finish(arena, until):
    arena._player.set_speed(1e9)
    assert arena.runs
    arena._player.play()
    until(lambda: "Finished" in arena._status.value)


def race_of(data, budget, methods=GPS, **settings):
    return Race(
        {name: gl.Run(data, name, generations=None, **settings) for name in methods}, budget
    )


@pytest.mark.parametrize("budget", [Budget(5000, "evaluations"), Budget(0.05, "seconds")], ids=str)
def test_the_method_that_has_spent_least_moves_next_until_the_budget_is_gone(data, budget):
    race, moves = race_of(data, budget), []

    def spent(run):
        return getattr(run.events[-1], budget.unit)

    def watch(run, step):
        run.step = lambda: (moves.append(spent(run) == min(map(spent, race.runs.values()))), step())

    race.step()
    for run in race.runs.values():
        watch(run, run.step)
    while not race.done:
        race.step()
    assert moves and all(moves)
    for run in race.runs.values():
        costs = [0, *(getattr(event, budget.unit) for event in run.events)]
        assert costs[-2] < budget.amount <= costs[-1]


def test_a_method_that_only_copies_cannot_hold_up_the_race(data):
    rates = dict.fromkeys(["crossover_rate", "subtree_rate", "hoist_rate", "point_rate"], 0.0)
    idle = {"population_size": 10, "patience": None, "constant_fitting": False, **rates}
    race = race_of(data, Budget(1000, "evaluations"), ["tgp"], **idle)
    race.step()
    race.step()
    assert race.done and "nothing new" in race.rounds[-1].lanes[0].ending


def test_each_lane_is_the_run_it_would_be_alone_and_is_scored_on_one_split(data, open_arena, until):
    settings = {"tgp": {"population_size": 50}, "gesr": {"preset": "paper", "population_size": 50}}
    arena = open_arena(data, evaluations=600, settings=settings, random_state=4)
    finish(arena, until)
    table = arena.standings
    assert list(table.index) == list(arena.runs) == ["gesr", *GPS, "lr"]
    assert arena.runs["lr"].generation == 0
    for method, run in arena.runs.items():
        alone = gl.Run(data, method, random_state=4, generations=None, **settings.get(method, {}))
        for _ in run.events:
            alone.step()
        row, held = table.loc[method], arena.runs["lr"].test_rows
        assert row.formula == alone.best
        pair = alone.best.predict(data.X[held]), data.y[held]
        assert row.test_pearson == pytest.approx(stats.pearsonr(*pair).statistic)
        assert row.test_spearman == pytest.approx(stats.spearmanr(*pair).statistic)

    arena._player.seek(0)
    assert list(arena.standings.generation) == [0] * 5
    before = arena.runs
    arena._budget.value = Budget(1, "seconds")
    until(lambda: arena.runs["tgp"] is not before["tgp"])
    assert arena.runs["tgp"].settings.population_size == 50
    until(lambda: arena._board._curves.view == "Seconds")


@pytest.mark.parametrize("generation", [0, 2])
def test_one_method_fails_in_words_and_the_others_finish(
    data, open_arena, until, monkeypatch, generation
):
    step = gl.Run.step

    def failing(run):
        if run.method == "lgp" and len(run.events) == generation:
            raise MemoryError("no room for <b>this</b>")
        return step(run)

    monkeypatch.setattr(gl.Run, "step", failing)
    arena = open_arena(data, GPS, evaluations=3000)
    finish(arena, until)
    failure = f"Generation {generation} failed: no room for <b>this</b>."
    assert list(arena.standings.status) == ["Used its budget.", failure, "Used its budget."]
    head = arena._board._columns[1]._head
    until(lambda: "no room for &lt;b&gt;this" in head.value)


def test_an_exact_line_is_one_function_for_all(open_arena, until):
    x = np.linspace(1, 2, 20)
    arena = open_arena(gl.Dataset(x, 3 * x + 1), ["tgp", "lr"])
    until(lambda: "TGP and LR are numerically the same function" in arena._board._verdict.value)
    assert "Finished" in arena._status.value


def test_closing_in_play_leaves_no_thread_or_widget(data, until):
    widgets = set(ipywidgets.widget._instances)
    arena = gl.Arena(data, GPS, max_time=1e6)
    arena._player.play()
    until(lambda: arena.runs["tgp"].generation > 3)
    arena.close()
    assert [each.name for each in threading.enumerate() if "gesr-lab" in each.name] == []
    assert set(ipywidgets.widget._instances) <= widgets
    assert len(arena.standings) == 3


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"data": [1, 2]}, TypeError, "Dataset"),
        ({"methods": "tgp"}, TypeError, "must be a list"),
        ({"methods": []}, ValueError, "one method or more"),
        ({"methods": ["tgp", "tgp"]}, ValueError, "each once"),
        ({"methods": ["svm"]}, ValueError, "'svm'"),
        ({"evaluations": 10, "max_time": 1}, ValueError, "not both"),
        ({"max_time": float("nan")}, ValueError, "max_time must be a positive"),
        ({"settings": {"population_size": 5}}, TypeError, "a dict for each method"),
        ({"methods": ["lr"], "settings": {"tgp": {}}}, ValueError, "not among the methods"),
        ({"settings": {"cgp": {"population_size": 5}}}, ValueError, "'cgp'.*population_size"),
        ({"settings": {"tgp": {"test_size": 0.5}}}, ValueError, "test_size"),
    ],
)
def test_bad_arguments_fail_at_once(keywords, error, words):
    with pytest.raises(error, match=words):
        gl.Arena(**keywords)

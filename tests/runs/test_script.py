import io

import numpy as np
import pytest

import gesr_lab as gl
from gesr_lab.runs import script_data

X = np.linspace(0.1, 3, 24)
Y = np.exp(np.sin(3 * X)) + np.cos(X**3)


def advance(run, generations):
    for _ in range(generations):
        run.step()
    return run


def story(run):
    return (
        [(e._fingerprint, e._settings, e.best, e.train_error, e.evaluations) for e in run.events],
        run.settings,
        sorted((guess.text, str(guess.formula)) for guess in run._guesses),
        (run.data.X.tolist(), run.data.y.tolist(), run.data.feature_names, run.data.target_name),
        (run.test_rows.tolist(), run.train.weights.tolist(), run.test.weights.tolist()),
    )


def repeats(*runs):
    """Runs the script, checks each run that it makes against its original, and returns it."""
    code, names = gl.as_code(*runs), {}
    exec(code, names)
    for number, run in enumerate(runs):
        assert story(names[f"fork_{number}" if number else "run"]) == story(run)
    return code


@pytest.mark.parametrize("method", ["gesr", "tgp", "lgp", "cgp", "lr"])
def test_a_catalogue_problem_is_named_and_each_method_repeats(method):
    data = gl.load_problem("nguyen-5", rows=50, noise=0.05, dummies=1, random_state=7)
    small = {"population_size": 20} if method in ("gesr", "tgp", "lgp") else {}
    code = repeats(advance(gl.Run(data, method, random_state=7, **small), 3))
    assert 'load_problem("nguyen-5", noise=0.05, rows=50, dummies=1, random_state=7)' in code


def test_changes_guesses_and_forks_repeat():
    data = gl.Dataset(X, Y, feature_names=["x"])
    run = gl.Run(data, population_size=20, guesses=["a*sin(3*x) + b"], test_size=0.3)
    advance(run, 2).update(tournament_size=7)
    run.add_guess("a*x + b")
    advance(run, 2).update(tournament_size=3, generations=50)
    advance(run, 2).update(max_time=9)
    greedy = advance(run.fork(0, tournament_size=12), 3)
    greedy.update(tournament_size=2)
    advance(greedy, 3)
    unchanged, grandchild = advance(run.fork(1), 4), advance(greedy.fork(4, generations=9), 1)
    code = repeats(run, greedy, unchanged, grandchild)
    assert "fork_1 = run.fork(0, tournament_size=12)" in code
    assert "fork_3 = fork_1.fork(4, generations=9)" in code
    assert 'guesses=["a*sin(3*x) + b"]' in code
    repeats(grandchild)

    file = io.BytesIO()
    greedy.save(file)
    repeats(gl.Run.load(io.BytesIO(file.getvalue())))


def test_a_guess_that_is_typed_again_still_seeds():
    data = gl.Dataset(X, Y, feature_names=["x"])
    run = advance(gl.Run(data, "tgp", population_size=20, guesses="a*sin(3*x) + b"), 2)
    run.add_guess("a*x")
    run.add_guess("a*sin(3*x) + b")
    repeats(run)


@pytest.mark.parametrize(
    "settings",
    [
        {"generations": 5, "stop_when_exact": True},
        {"generations": 200, "max_time": float("inf")},
        {"preset": "paper", "operators": "add mul sin"},
    ],
)
def test_settings_that_imply_others_are_kept(settings):
    repeats(gl.Run(gl.load_problem("kepler"), "tgp", **settings))


def test_names_stay_text_and_weights_are_kept():
    names = ['a"\nraise SystemExit #', "b'\\", "größe\u202e"]
    table = np.c_[X, X**2, np.sqrt(X)]
    data = gl.Dataset(table, Y, feature_names=names, target_name="'''\"\"\"", name='")\n1/0')
    repeats(advance(gl.Run(data, "lr", sample_weight=X), 1))


def test_an_edited_problem_is_written_out():
    data = gl.load_problem("kepler")
    data.y = data.y + 1
    assert "load_problem" not in repeats(advance(gl.Run(data, "lr"), 1))


def test_a_large_table_comes_from_the_saved_run(monkeypatch, tmp_path):
    monkeypatch.setattr(script_data, "MOST_NUMBERS", 30)
    monkeypatch.chdir(tmp_path)
    run = advance(gl.Run(gl.Dataset(X, Y), "lr", sample_weight=X), 1)
    run.save("run.gesr")
    assert "First save the run" in repeats(run)


def test_unrelated_runs_are_refused():
    runs = [advance(gl.Run(gl.Dataset(X, Y), "lr"), 1) for _ in range(2)]
    with pytest.raises(ValueError, match="must be a fork"):
        gl.as_code(*runs)
    with pytest.raises(TypeError, match=r"lab\.run"):
        gl.as_code("run")

import pytest

import gesr_lab as gl
from gesr_lab.cli import app, app_server
from gesr_lab.cli.main import main


@pytest.fixture
def served(monkeypatch):
    """Gives what the server would be started with, and the run that it would open."""

    def start(*flags):
        seen = {}

        def serve(folder, page, **options):
            seen.update(page, **options, run=page["run_file"] and gl.Run.load(page["run_file"]))

        monkeypatch.setattr(app_server, "serve", serve)
        assert main(["app", *flags]) == 0
        return seen

    return start


def test_the_default_is_both_pages_on_loopback(served, capsys):
    seen = served()
    assert (seen["host"], seen["pages"], seen["controls"]) == ("127.0.0.1", ["lab", "arena"], None)
    assert capsys.readouterr().err == ""


def test_a_class_gets_a_warning_and_uploads_only_if_asked_for(served, capsys, monkeypatch):
    controls = served("--host", "0.0.0.0")["controls"]
    assert "table" not in controls and {"share", "settings"} < set(controls)
    assert "Other machines can reach this" in capsys.readouterr().err
    monkeypatch.setattr(app, "_compile_methods", lambda: None)
    assert served("--host", "0.0.0.0", "--controls", "all")["controls"] is None


def test_a_table_or_a_saved_run_opens(served, tmp_path):
    table = tmp_path / "pipe.csv"
    table.write_text("flow;drop\n" + "".join(f"{n},5;{n * n}\n" for n in range(12)))
    run = served(str(table), "--target", "flow", "--method", "lr", "--seed", "4")["run"]
    assert (run.data.target_name, run.data.y[0], run.random_state) == ("flow", 0.5, 4)
    run.step()
    run.save(tmp_path / "pipe.gesr")
    seen = served(str(tmp_path / "pipe.gesr"), "--only", "lab", "--controls", "none")
    assert (seen["run"].best, seen["pages"], seen["controls"]) == (run.best, ["lab"], [])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--controls problem,sead", "Did you mean 'seed'"),
        ("--controls files", "visitors must not reach"),
        ("--zoom 150", "from 1 to 3"),
        ("--visitors 0", "1 or more"),
        ("--method svm", "svm"),
        ("missing.csv", "no file 'missing.csv'"),
        ("kepler --target y", "--target does not apply"),
        ("old.gesr --seed 3", "--seed does not apply"),
    ],
)
def test_a_mistake_gets_one_line(flags, cause, capsys, monkeypatch):
    monkeypatch.delattr(app_server, "serve")
    assert main(["app", *flags.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_without_voila_it_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setattr(app, "find_spec", lambda name: None)
    assert main(["app"]) == 1
    assert "pip install 'voila" in capsys.readouterr().err

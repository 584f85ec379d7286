import csv
import io
import json
import signal
import subprocess
import sys

import numpy as np
import pytest
import sympy

import gesr_lab as gl
from gesr_lab.cli.main import main

ROWS = [(x, z, 2.5 * x - z + 1) for x in range(1, 6) for z in (0.5, 1.5, 4.0, 7.0)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = "\n".join(";".join(map(str, row)).replace(".", ",") for row in ROWS)
    (tmp_path / "table.csv").write_text(f"Trial 3\n=cmd;I;y\n{body}\n")
    return tmp_path


@pytest.fixture
def command(capsys):
    def run(line):
        return main(line.split()), *capsys.readouterr()

    return run


def test_fit_prints_the_front_and_the_chosen_formula(command):
    code, out, err = command("fit table.csv --target Y --method lr --guess a*I")
    lines = out.splitlines()
    assert code == 0 and "held-out R²" in lines[0] and lines[2].startswith("*")
    assert lines[3].startswith("guess") and lines[5].startswith("y = ") and "100%" in err
    assert lines[6] == "R² is 1.0000 on 15 training rows, and 1.0000 on 5 held-out rows."


@pytest.mark.parametrize("method", ["gesr", "tgp", "lgp", "cgp", "lr"])
def test_json_is_one_object_whose_formula_is_the_saved_model(command, method):
    flags = f"--method {method} --seed 3 --generations 2 --save run.gesr --json"
    code, out, _ = command(f"fit table.csv --target y {flags}")
    result, run = json.loads(out), gl.Run.load("run.gesr")
    symbols = [sympy.Symbol(name) for name in result["inputs"]]
    function = sympy.lambdify(symbols, sympy.sympify(result["formula"]))
    assert code == 0 and (run.method, run.random_state) == (method, 3)
    assert function(*run.data.X.T) == pytest.approx(run.best.predict(run.data.X))
    assert result["test_r2"] == run.events[-1].test_r2


def test_a_score_without_rows_is_null(command):
    out = command("fit table.csv --method lr --test-size 0 --json")[1]
    assert json.loads(out)["test_r2"] is None and "NaN" not in out


def test_predict_writes_a_row_for_each_row(command, folder):
    command("fit table.csv --target y --method lr --save run.gesr")
    (folder / "new.csv").write_text("site,I,=cmd\nnorth,1,10\nsouth,,2\neast,3,4\n")
    code, out, err = command("predict run.gesr new.csv")
    header, *rows = csv.reader(io.StringIO(out))
    assert code == 0 and header == ["'=cmd", "I", "predicted y"]
    assert [float(row[2] or "nan") for row in rows] == pytest.approx([25, np.nan, 8], nan_ok=True)
    assert "No prediction for line 3: an input is missing." in err
    mean = gl.Run.load("run.gesr").train.y.mean()
    out = command("predict run.gesr new.csv --size 1")[1]
    assert [float(each) for each in out.splitlines()[1:]] == pytest.approx([mean] * 3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv", "absent.csv"),
        ("fit table.csv --target w", "no column 'w'"),
        ("fit table.csv --method magic", "method must be one of"),
        ("fit table.csv --max-time -1", "--max-time must be"),
        ("fit table.csv --seed -1", "--seed must be"),
        ("fit table.csv --guess a*(", "Cannot use the guess"),
        ("fit table.csv --sheet one", "--sheet is for xlsx"),
        ("fit table.csv --save table.csv", "would be overwritten"),
        ("fit table.csv --save absent/run.gesr", "folder does not exist"),
        ("predict table.csv table.csv", "not a saved run"),
        ("predict run.gesr other.csv", "no column 'I'"),
        ("predict run.gesr table.csv --size 2", "no formula of size 2"),
    ],
)
def test_a_mistake_gets_one_line(command, folder, line, message):
    command("fit table.csv --method lr --save run.gesr")
    (folder / "other.csv").write_text("=cmd,b\n1,2\n3,4\n")
    code, out, err = command(line)
    assert (code, out) == (1, "") and message in err and err.count("\n") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_keeps_the_best_so_far(pytestconfig, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    script = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "sys.stderr.isatty = lambda: True; from gesr_lab.cli.main import main; sys.exit(main())"
    )
    flags = "fit table.csv --method tgp --generations 1000000 --save run.gesr --json"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-c", script, *flags.split()], **pipes) as process:
        next(line for line in process.stderr if "generation" in line)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    result = json.loads(out)
    assert process.returncode == 0 and "Traceback" not in err
    assert result["stop_reason"] == "Interrupted."
    assert result["formula"] == gl.Run.load("run.gesr").best.export("sympy")

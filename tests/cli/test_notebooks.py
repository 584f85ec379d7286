import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
import tomllib
import urllib.error
import urllib.request
import zipfile
from itertools import takewhile
from pathlib import Path

import pytest

from gesr_lab.cli import notebooks
from gesr_lab.cli.main import main

REPOSITORY = Path(__file__).resolve().parents[2]
LESSONS = sorted(REPOSITORY.glob("notebooks/*.ipynb"))


def sources(notebook, kinds=("code", "markdown")):
    return ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] in kinds]


@pytest.fixture
def shipped(tmp_path):
    folder = tmp_path / "shipped"
    (folder / ".ipynb_checkpoints").mkdir(parents=True)
    for name in ("gesr_walkthrough.ipynb", "other.ipynb", ".ipynb_checkpoints/old.ipynb"):
        (folder / name).write_text("shipped")
    return folder


def test_edits_survive_and_missing_notebooks_return(shipped, tmp_path, monkeypatch, capsys):
    served = []
    monkeypatch.setattr(notebooks, "bundled_folder", lambda name: shipped)
    monkeypatch.setattr(notebooks, "_serve", lambda folder, *_: served.append(folder))
    monkeypatch.chdir(tmp_path)
    assert main([]) == 0
    copies = tmp_path / "gesr-lab" / "notebooks"
    (copies / "gesr_walkthrough.ipynb").write_text("edited")
    (copies / "other.ipynb").unlink()

    monkeypatch.chdir(copies.parent)
    assert main([]) == 0
    assert served == [copies.parent, copies.parent]
    assert {path.name: path.read_text() for path in copies.iterdir()} == {
        "gesr_walkthrough.ipynb": "edited",
        "other.ipynb": "shipped",
    }
    assert capsys.readouterr().err.count("Kept your") == 1


def test_a_mistake_gets_one_line(shipped, capsys):
    assert main(["--folder", str(shipped / "other.ipynb")]) == 1
    with pytest.raises(SystemExit, match="2"):
        main(["--port", "99999"])
    first, second = capsys.readouterr().err.splitlines()
    assert "is a file" in first
    assert "1 to 65535" in second


def wait_until_listening(port):
    """Jupyter prints its address a moment before it accepts connections."""
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder outside the checkout that holds the unpacked wheel."""
    builders = pytest.importorskip("hatchling.builders.wheel", reason="needs the test extra")
    folder = tmp_path_factory.mktemp("wheel")
    builder = builders.WheelBuilder(str(REPOSITORY))
    (wheel,) = builder.build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_opens_the_walkthrough_and_every_lesson_behind_a_token(site, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    private = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "RUNTIME")}
    command = ["--folder", str(tmp_path / "my work"), "--port", str(port), "--no-browser"]
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    script = (
        "from gesr_lab.cli import main; "
        f"assert main.__file__.startswith({str(site)!r}); main.main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, *command],
        cwd=tmp_path,
        env=os.environ | private | {"PYTHONPATH": str(site)},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        watchdog = threading.Timer(90, server.kill)
        watchdog.start()
        try:
            printed = (re.search(r"(http://127.0.0.1:\d+)(\S+)\?(\S+)", x) for x in server.stderr)
            address, path, token = next(filter(None, printed)).groups()
            assert path == f"/lab/tree/{notebooks.WALKTHROUGH}"
            wait_until_listening(port=int(address.rpartition(":")[2]))
            for lesson in LESSONS:
                with fetch(f"{address}/api/contents/notebooks/{lesson.name}?{token}") as reply:
                    opened = json.load(reply)["content"]
                assert sources(opened) == sources(json.loads(lesson.read_bytes()))
            with pytest.raises(urllib.error.HTTPError, match="403"):
                fetch(f"{address}/api/contents/{notebooks.WALKTHROUGH}")
        finally:
            server.terminate()
            server.communicate()
            watchdog.cancel()


def test_the_wheel_carries_the_data_and_starts_every_lesson(site, tmp_path):
    for path in [*LESSONS, *REPOSITORY.glob("data/**/*.csv")]:
        assert (site / "gesr_lab" / path.relative_to(REPOSITORY)).read_bytes() == path.read_bytes()
    # A search would compile everything again for this copy, so each lesson stops before its first.
    searches = re.compile(r"gl\.(Run|Lab|Arena|Study)\(")
    cells = ["import gesr_lab as gl"]
    for lesson in LESSONS:
        code = sources(json.loads(lesson.read_bytes()), ["code"])
        cells += takewhile(lambda cell: not searches.search(cell), code)
    cells.append("print(len(gl.load_problem('kepler')), len(mc30), gl.__file__)")
    output = subprocess.check_output(
        [sys.executable, "-"],
        input="\n".join(cells),
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site), "PYTHONUTF8": "1"},
        encoding="utf-8",
    )
    assert output.splitlines()[-1].startswith(f"8 30 {site}")


def test_conda_gets_the_same_dependencies():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    listed = re.findall(r"^  - (\S+>=\S+)", (REPOSITORY / "environment.yml").read_text(), re.M)
    assert set(listed) == {"python" + project["requires-python"], *project["dependencies"]}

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
from pathlib import Path

import pytest

from gesr_lab.cli import notebooks
from gesr_lab.cli.main import main

REPOSITORY = Path(__file__).resolve().parents[2]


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


def test_jupyterlab_opens_at_the_walkthrough_behind_a_token(shipped, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    private = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "RUNTIME")}
    command = ["--folder", str(tmp_path / "my work"), "--port", str(port), "--no-browser"]
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    script = (
        "import pathlib; from gesr_lab.cli import main, notebooks; "
        f"notebooks.bundled_folder = lambda name: pathlib.Path({str(shipped)!r}); main.main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, *command],
        cwd=REPOSITORY,
        env=os.environ | private,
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
            contents = f"{address}/api/contents/{notebooks.WALKTHROUGH}"
            with fetch(f"{contents}?{token}&type=file") as reply:
                assert json.load(reply)["content"] == "shipped"
            with pytest.raises(urllib.error.HTTPError, match="403"):
                fetch(contents)
        finally:
            server.terminate()
            server.communicate()
            watchdog.cancel()


def test_the_wheel_carries_the_notebooks_and_data(tmp_path):
    builders = pytest.importorskip("hatchling.builders.wheel", reason="needs the test extra")
    builder = builders.WheelBuilder(str(REPOSITORY))
    (wheel,) = builder.build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    for path in [*REPOSITORY.glob("notebooks/*.ipynb"), *REPOSITORY.glob("data/**/*.csv")]:
        copy = tmp_path / "site" / "gesr_lab" / path.relative_to(REPOSITORY)
        assert copy.read_bytes() == path.read_bytes()
    script = "import gesr_lab as gl; print(len(gl.load_problem('kepler')), gl.__file__)"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "site")
    assert output.decode().startswith(f"8 {tmp_path}")


def test_conda_gets_the_same_dependencies():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    listed = re.findall(r"^  - (\S+>=\S+)", (REPOSITORY / "environment.yml").read_text(), re.M)
    assert set(listed) == {"python" + project["requires-python"], *project["dependencies"]}

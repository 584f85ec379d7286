import os
import re
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

REPOSITORY = Path(__file__).resolve().parents[1]
NOTEBOOKS = sorted((REPOSITORY / "notebooks").glob("*.ipynb"))
COURSE = [
    *("gesr_walkthrough", "semantic_space", "three_encodings", "overfitting", "your_own_data"),
    *("similarity_ensembles", "studies"),
]
# A kernel takes seconds to start, so test_lessons.py runs these in its own process.
IN_PROCESS = COURSE[1:6]
IN_A_KERNEL = [path for path in NOTEBOOKS if path.stem not in IN_PROCESS]

# What each notebook's prose claims, checked in its kernel after the last cell.
CLAIMS = {
    "gesr_walkthrough.ipynb": """
assert lab.run.generation == 0
best_pair = min(pairs, key=pairs.get)
assert [round(float(term.split("·")[0]), 0) for term in best_pair.split()] == [1, 1], best_pair
assert {term.split("·", 1)[1] for term in best_pair.split()} == {"x", "x·x"}, best_pair
assert run.events[-1].test_r2 > 0.999
assert errors["training"].groupby(level=0).median().idxmax() == "blind mutations only"
assert lab.run.settings.fit_interval == 20 and lab.run.settings.population_size == 500
assert lab.run.settings.geometric_rate == 0.5 and len(lab.run.train.y) == 750
assert [lab.run.step().best for _ in range(3)] == [event.best for event in run.events[1:4]]
""",
}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_notebook_stores_no_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.mark.parametrize("path", IN_A_KERNEL, ids=lambda path: path.name)
def test_notebook_runs_headless_and_shows_what_it_claims(path, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS.get(path.name, "")))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert any("application/vnd.jupyter.widget-view+json" in o.get("data", {}) for o in outputs)

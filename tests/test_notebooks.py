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
IN_PROCESS = COURSE[1:]
IN_A_KERNEL = [path for path in NOTEBOOKS if path.stem not in IN_PROCESS]

# What each notebook's prose claims, checked in its kernel after the last cell and the answers.
CLAIMS = {
    "gesr_walkthrough.ipynb": """
law = np.sin(data.X[:, 0]) / 2 + np.exp(-data.X[:, 0] ** 2 / 2) * np.sin(8 * data.X[:, 0])
def is_law(formula):
    return formula.size <= 20 and np.allclose(formula.predict(data.X), law, atol=1e-9)

assert lab.run.generation == 0 and lab.run.settings.population_size == 100
assert [lab.run.step().best for _ in range(3)] == [event.best for event in run.events[1:4]]
assert is_law(run.best), run.best
assert any(e.train_r2 > 0.99 and e.best.size > run.best.size for e in run.events)
assert sum(is_law(each.best) for each in reruns) >= 2
assert np.median([each.generation for each in [run, *reruns]]) >= 10, "too quick to watch"

# The chances worked out by hand are the engine's own.
three_rows = gl.Dataset(x, y, feature_names=["x"])
seeded = gl.Run(three_rows, preset="paper", guesses=["x*sin(x)"], population_size=10)
seeded.step()
assert np.allclose(seeded.population(0).node_choice(0).probabilities, chances)
assert len(candidates) == paper.settings.node_draws and chosen.index[0] in candidates.index
first_weight, first_name, second_weight, second_name = min(pairs, key=pairs.get).split()
assert {first_name, second_name} == {"x", "x·x"}
assert np.allclose([float(first_weight), float(second_weight)], 1, atol=0.15)
assert np.allclose(fit.x, 1) and paper.settings.fit_interval == 20

assert paper.events[-1].test_r2 > 0.95 and paper.best.size > 1.5 * run.best.size
assert added.tolist() == [1, 10, 33]
wave = np.sin(data.X[:, 0])
assert blind.events[-1].train_r2 < 0.8 < np.corrcoef(blind.best.predict(data.X), wave)[0, 1]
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
    prose = "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    answers = re.findall(r"<details>.*?```python\n(.*?)```", prose, re.S)
    notebook.cells += map(nbformat.v4.new_code_cell, [*answers, CLAIMS.get(path.name, "")])
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert any("application/vnd.jupyter.widget-view+json" in o.get("data", {}) for o in outputs)

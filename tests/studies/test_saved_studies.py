"""Folders from every released format must open whole, however the search has changed since."""

import json
import runpy
from pathlib import Path

import pytest

import gesr_lab as gl
from gesr_lab.studies.store import VERSION

SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_saved_study_shows_what_it_did(version):
    study = gl.Study.load(SAVED / f"format-{version}")
    found = runpy.run_path(str(SAVED / "make.py"))["observed"](study)
    recorded = json.loads((SAVED / f"format-{version}.json").read_text())
    assert (found["text"], found["planned"]) == (recorded["text"], recorded["planned"])
    for name, values in recorded["numbers"].items():
        assert found["numbers"][name] == pytest.approx(values, nan_ok=True), name
    assert study.summary()["failed"].tolist() == [0, 1]
    for row in study.table.dropna(subset="formula").itertuples():
        run = study.load_run(row.key)
        assert run.best == row.formula and run.events[-1].test_r2 == pytest.approx(row.test_r2)
    with pytest.raises(RuntimeError, match="define it again"):
        study.run()

"""Files from every released format must open whole, however the search has changed since."""

import json
import runpy
from pathlib import Path

import pytest

import gesr_lab as gl
from gesr_lab.methods.registry import METHODS
from gesr_lab.runs.contents import VERSION

SAVED = Path(__file__).parent / "saved"
observed = runpy.run_path(str(SAVED / "make.py"))["observed"]


def test_the_current_format_has_a_file_of_each_method():
    assert {path.stem for path in SAVED.glob(f"format-{VERSION}/*.gesr")} >= METHODS.keys()


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.gesr")), ids=lambda path: path.stem)
def test_a_saved_file_shows_what_it_did_and_goes_on(path):
    run, recorded = gl.Run.load(path), json.loads(path.with_suffix(".json").read_text())
    found = observed(run)
    assert found["exact"] == recorded["exact"]
    for name, values in recorded["numbers"].items():
        assert found["numbers"][name] == pytest.approx(values, rel=1e-7, nan_ok=True), name
    assert run.step().generation == 5 and run.fork(1).step().generation == 2

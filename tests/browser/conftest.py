import os
import runpy
from pathlib import Path

import pytest

harness = runpy.run_path(str(Path(__file__).with_name("jupyterlab.py")))


@pytest.fixture(scope="module")
def open_notebook(tmp_path_factory):
    """One server, browser and kernel for all browser tests."""
    if harness["find_chromium"]() is None:
        required = os.environ.get("GESR_LAB_REQUIRE_BROWSER") == "1"
        (pytest.fail if required else pytest.skip)("browser tests need chromium on PATH")
    with harness["notebook"](tmp_path_factory.mktemp("jupyterlab")) as notebook:
        yield notebook


@pytest.fixture
def book(open_notebook):
    open_notebook.errors.clear()
    yield open_notebook
    assert open_notebook.errors == []
    assert open_notebook.lab.locator(".gesr-notice p").all_inner_texts() == []

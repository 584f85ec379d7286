import os
import runpy
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)
harness = runpy.run_path(str(Path(__file__).with_name("jupyterlab.py")))


def require_chromium():
    if harness["find_chromium"]() is None:
        required = os.environ.get("GESR_LAB_REQUIRE_BROWSER") == "1"
        (pytest.fail if required else pytest.skip)("browser tests need chromium on PATH")


@pytest.fixture(scope="module")
def chromium():
    """A browser for pages that are not notebooks."""
    require_chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=harness["find_chromium"]())


@pytest.fixture(scope="module")
def open_notebook(tmp_path_factory):
    """One server, browser and kernel for all browser tests."""
    require_chromium()
    with harness["notebook"](tmp_path_factory.mktemp("jupyterlab")) as notebook:
        yield notebook


@pytest.fixture
def book(open_notebook):
    open_notebook.errors.clear()
    yield open_notebook
    assert open_notebook.errors == []
    assert open_notebook.lab.locator(".gesr-notice p").all_inner_texts() == []

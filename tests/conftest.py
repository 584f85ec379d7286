import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[1]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Compile once, or else every worker would do it at the same time."""
    import gesr_lab as gl
    from gesr_lab.methods.registry import METHODS

    for method in METHODS:
        gl.Run(gl.load_problem("nguyen-5", rows=20), method).step()


@pytest.fixture(scope="session")
def outside_data():
    """The folder of public benchmark tables, which the repository does not carry."""
    folder = Path(os.environ.get("GESR_LAB_BENCHMARK_DATA", REPOSITORY.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no benchmark tables at {folder}; set GESR_LAB_BENCHMARK_DATA to their folder")
    return folder

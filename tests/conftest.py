import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def outside_data():
    """The folder of public benchmark tables, which the repository does not carry."""
    folder = Path(os.environ.get("GESR_LAB_BENCHMARK_DATA", REPOSITORY.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no benchmark tables at {folder}; set GESR_LAB_BENCHMARK_DATA to their folder")
    return folder

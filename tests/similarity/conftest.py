import os

import pytest

from gesr_lab.similarity.embedding import _hub_folder, embedder
from gesr_lab.similarity.pairs import DEFAULT_MODEL


@pytest.fixture(autouse=True)
def no_download_of_the_papers_files(monkeypatch, tmp_path):
    monkeypatch.setenv("GESR_LAB_DATA", str(tmp_path))


@pytest.fixture(scope="session")
def model_folder():
    """The real default model, in Hugging Face's cache."""
    try:
        embedder(DEFAULT_MODEL)
    except (ImportError, OSError) as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(f"no embedding model: {error}")
    return _hub_folder(DEFAULT_MODEL)

import time

import pytest


@pytest.fixture
def until():
    """Waits for a background thread's effect. The limit allows for a first compile."""

    def wait(condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.005)

    return wait

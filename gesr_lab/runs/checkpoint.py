"""Saves a run every so often, so that a dead kernel costs little."""

import os
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from gesr_lab.runs.container import writable_path

INTERVAL_SECONDS = 30.0
# A run that is slow to save waits longer, and so spends at most this share of its time saving.
_SHARE_OF_TIME = 0.05


class Checkpoint:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = writable_path(path)
        self._due = time.monotonic() + INTERVAL_SECONDS

    def offer(self, save: Callable[[Path], None], *, final: bool) -> None:
        started = time.monotonic()
        if started < self._due and not final:
            return
        try:
            save(self.path)
        except (OSError, ValueError) as error:
            warnings.warn(f"The checkpoint failed, and the run goes on: {error}", stacklevel=3)
        ended = time.monotonic()
        self._due = ended + max(INTERVAL_SECONDS, (ended - started) / _SHARE_OF_TIME)

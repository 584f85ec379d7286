"""Slow jobs, such as reading a file, done one at a time and away from the controls."""

from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from gesr_lab.widgets.parts import Submit
from gesr_lab.widgets.worker import Worker

T = TypeVar("T")


def reason(error: Exception) -> str:
    """An error as a sentence for the user."""
    if isinstance(error, MemoryError):
        return "There is not enough memory."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    if isinstance(error, ValueError | TypeError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}"


class Chores:
    def __init__(self, submit: Submit) -> None:
        self._submit = submit
        self._waiting: deque[tuple[Any, Any, Any]] = deque()
        self._worker = Worker("chores", self._work)

    def do(
        self, job: Callable[[], T], done: Callable[[T], object], failed: Callable[[str], object]
    ) -> None:
        """`job` must not touch a widget. `done` and `failed` may."""
        self._waiting.append((job, done, failed))
        self._worker.wake()

    def close(self) -> None:
        self._waiting.clear()
        self._worker.stop()

    def _work(self) -> float | None:
        try:
            job, done, failed = self._waiting.popleft()
        except IndexError:
            return None
        try:
            result = job()
        except Exception as error:
            self._submit(failed, reason(error))
        else:
            self._submit(done, result)
        return 0.0

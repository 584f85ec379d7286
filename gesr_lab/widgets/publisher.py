"""The one thread that writes to widgets, at the pace that the browser can draw."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from gesr_lab.widgets.worker import Worker

_SHORTEST_FRAME = 0.1
# A hidden tab and a headless run never answer.
_LONGEST_WAIT = 1.5


class Publisher:
    """Runs queued commands, then shows the newest state. States in between are skipped.

    `show_controls` is cheap and is called at once. `show_frame` waits until `browser_ready`, and
    returns True if it wants to be called again.
    """

    def __init__(
        self,
        *,
        show_controls: Callable[[], None],
        show_frame: Callable[[], bool],
        browser_ready: Callable[[], bool],
        on_error: Callable[[Exception], None],
    ) -> None:
        self._show_controls, self._show_frame = show_controls, show_frame
        self._browser_ready, self._on_error = browser_ready, on_error
        self._commands: deque[Callable[[], object]] = deque()
        self._worker = Worker("publisher", self._work)
        self._stale = self._started = False
        self._last_frame = -_LONGEST_WAIT

    def start(self) -> None:
        """Until now the widgets were being set up, and their callbacks were dropped."""
        self._started = True
        self.refresh()

    def refresh(self) -> None:
        self._stale = True
        self._worker.wake()

    def acknowledge(self) -> None:
        if self._stale:
            self._worker.wake()

    def submit(self, command: Callable[..., object], *arguments: Any) -> None:
        """Queues a command. Callbacks that the publisher's own writes set off are dropped."""
        if self._started and not self._worker.is_current():
            self._commands.append(partial(command, *arguments))
            self._worker.wake()

    def close(self) -> None:
        self._worker.stop()

    def _work(self) -> float | None:
        while self._commands:
            self._guarded(self._commands.popleft())
            self._stale = True
        self._guarded(self._show_controls)
        if not self._stale:
            return None
        interval = _SHORTEST_FRAME if self._browser_ready() else _LONGEST_WAIT
        wait = self._last_frame + interval - time.monotonic()
        if wait > 0:
            return wait
        self._stale, self._last_frame = False, time.monotonic()
        if self._guarded(self._show_frame):
            self._stale = True
        return 0.0

    def _guarded(self, action: Callable[[], object]) -> object:
        try:
            return action()
        except Exception as error:
            self._on_error(error)
            return None

"""A background thread that exists only while it has something to do."""

import threading
from collections.abc import Callable

# Long enough that a burst of clicks shares one thread.
_LINGER = 1.0


class Worker:
    """Calls `work` after each `wake`. It returns the seconds until its next call, or None."""

    def __init__(self, name: str, work: Callable[[], float | None]) -> None:
        self._name, self._work = f"gesr-lab {name}", work
        self._signal = threading.Condition()
        self._thread: threading.Thread | None = None
        self._woken = self._stopped = False

    def wake(self) -> None:
        with self._signal:
            if self._stopped:
                return
            self._woken = True
            self._signal.notify()
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._loop, name=self._name, daemon=True)
                self._thread.start()

    def stop(self, timeout: float = 5.0) -> None:
        """Work in progress cannot be interrupted: past the timeout, the thread ends after it."""
        with self._signal:
            self._stopped = True
            self._signal.notify()
            thread = self._thread
        if thread is not None and not self.is_current():
            thread.join(timeout)

    def is_current(self) -> bool:
        return threading.current_thread() is self._thread

    def _loop(self) -> None:
        delay: float | None = 0.0
        while True:
            with self._signal:
                patience = _LINGER if delay is None else delay
                self._signal.wait_for(lambda: self._woken or self._stopped, patience)
                if self._stopped or (delay is None and not self._woken):
                    self._thread = None
                    return
                self._woken = False
            delay = self._work()

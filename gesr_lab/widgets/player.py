"""Plays a run on a thread of its own, like a video whose next frame may not exist yet."""

import threading
import time
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from gesr_lab.kernels.jit import watch_compilation
from gesr_lab.widgets.worker import Worker

# Recorded generations cost nothing, so without a limit a replay would be over at once.
_FASTEST_REPLAY = 30.0


class Playable(Protocol):
    """A run, or several that advance together."""

    @property
    def generation(self) -> int: ...
    @property
    def done(self) -> bool: ...
    def step(self) -> Any: ...
    def update(self, **settings: Any) -> Any: ...


P = TypeVar("P", bound=Playable)


class Playback(NamedTuple):
    """What a player is doing. `position` is the generation on show, -1 before the first."""

    position: int
    last: int
    playing: bool
    computing: bool
    compiled_kernels: int
    error: str | None


class Player(Generic[P]):
    """The controls return at once, on any thread. Only the player's thread changes the run.

    `on_change` is called from any thread, and must not touch a widget.
    """

    def __init__(self, run: P, on_change: Callable[[], None], *, speed: float) -> None:
        self.run = run
        self._on_change = on_change
        self._lock = threading.Condition()
        self._worker = Worker("player", self._work)
        self._speed = speed
        self._position = self._computed = run.generation
        self._steps_owed = int(run.generation < 0)
        self._updates: list[tuple[dict[str, Any], Callable[[Exception | None], None]]] = []
        self._playing = self._stepping = self._closed = False
        self._compiled_kernels = 0
        self._error: str | None = None
        self._last_advance = 0.0
        # Counts the user's jumps, so that a generation which ends after one does not undo it.
        self._jumps = 0

    def start(self) -> None:
        """Computes generation 0, if the run has none."""
        self._worker.wake()

    def started_run(self) -> P:
        """The run, once its generation 0 has been made or has failed."""
        with self._lock:
            self._lock.wait_for(lambda: self._position >= 0 or self._error or self._closed)
            return self.run

    def catch_up(self) -> None:
        """Goes to the newest generation if the user's own code has stepped the run."""
        with self._lock:
            if not self._stepping and self.run.generation > self._computed:
                self._position = self._computed = self.run.generation
        self._on_change()

    def snapshot(self) -> tuple[P, Playback]:
        with self._lock:
            return self.run, Playback(
                self._position,
                self.run.generation,
                self._playing,
                self._stepping or self._steps_owed > 0,
                self._compiled_kernels,
                self._error,
            )

    def play(self) -> None:
        """At the end of a finished run, this replays it from the start."""
        with self._lock:
            at_end = self.run.done and self._position == self.run.generation and not self._updates
            if at_end:
                self._position, self._last_advance = 0, time.monotonic()
            self._playing, self._error = not at_end or self.run.generation > 0, None
        self._changed()

    def pause(self) -> None:
        with self._lock:
            self._playing = False
            self._steps_owed = min(self._steps_owed, int(self._position < 0))
        self._changed()

    def step(self) -> None:
        with self._lock:
            self._playing, self._error = False, None
            self._steps_owed += 1
        self._changed()

    def seek(self, generation: int) -> None:
        with self._lock:
            if self.run.generation >= 0:
                self._position = max(0, min(generation, self.run.generation))
                self._playing, self._steps_owed = False, 0
                self._jumps += 1
        self._changed()

    def set_speed(self, generations_a_second: float) -> None:
        self._speed = generations_a_second
        self._worker.wake()

    def update(self, settings: dict[str, Any], on_done: Callable[[Exception | None], None]) -> None:
        """Acts between two generations. `on_done` gets the run's objection, if it has one."""
        with self._lock:
            self._updates.append((settings, on_done))
        self._worker.wake()

    def load(self, run: P) -> None:
        """Replaces the run and pauses at its newest generation, or else makes its first."""
        with self._lock:
            self.run = run
            self._position = self._computed = run.generation
            self._steps_owed, self._updates = int(run.generation < 0), []
            self._playing, self._error = False, None
            self._jumps += 1
            self._lock.notify_all()
        self._changed()

    def close(self) -> None:
        with self._lock:
            self._closed, self._playing = True, False
            self._lock.notify_all()
        self._worker.stop()

    def _changed(self) -> None:
        self._worker.wake()
        self._on_change()

    def _work(self) -> float | None:
        self._apply_updates()
        with self._lock:
            run, jumps = self.run, self._jumps
            recorded = self._position < run.generation
            if self._closed or not (self._steps_owed or self._playing):
                return None
            if not self._steps_owed:
                speed = min(self._speed, _FASTEST_REPLAY) if recorded else self._speed
                wait = self._last_advance + 1 / speed - time.monotonic()
                if wait > 0:
                    return wait
            self._steps_owed = max(0, self._steps_owed - 1)
            self._last_advance = time.monotonic()
            self._stepping = True

        error = None if recorded else self._compute(run)

        with self._lock:
            self._stepping, self._compiled_kernels = False, 0
            if error and run is self.run:
                self._error, self._playing, self._steps_owed = error, False, 0
            elif jumps == self._jumps:
                self._position = min(self._position + 1, run.generation)
                if run.done and self._position == run.generation:
                    self._playing = False
            self._computed = self.run.generation
            self._lock.notify_all()
        self._on_change()
        return 0.0

    def _compute(self, run: P) -> str | None:
        try:
            with watch_compilation(self._count_kernel):
                run.step()
        except Exception as error:
            return str(error) or type(error).__name__
        return None

    def _count_kernel(self, name: str) -> None:
        self._compiled_kernels += 1
        self._on_change()

    def _apply_updates(self) -> None:
        with self._lock:
            run, updates, self._updates = self.run, self._updates, []
        for settings, on_done in updates:
            try:
                run.update(**settings)
            except Exception as error:
                on_done(error)
            else:
                on_done(None)

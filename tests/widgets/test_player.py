import math
import runpy
import threading

import pytest

from gesr_lab.kernels.jit import kernel
from gesr_lab.widgets.player import Player
from gesr_lab.widgets.publisher import Publisher
from gesr_lab.widgets.transport import status_text


class Counter:
    """A run whose steps wait at a gate."""

    def __init__(self, generations=5):
        self.generation, self.generations, self.log = -1, generations, []
        self.gate, self.failure = threading.Event(), None
        self.gate.set()

    @property
    def done(self):
        return self.generation >= self.generations

    def step(self):
        self.log.append("step")
        self.gate.wait()
        if self.failure:
            raise self.failure
        self.generation += 1

    def update(self, **settings):
        self.log.append((self.generation, settings))


@pytest.fixture
def player():
    player = Player(Counter(), lambda: None, speed=math.inf)
    player.start()
    player.started_run()
    yield player
    player.close()


def state(player):
    return player.snapshot()[1]


def block_in_a_step(player, until):
    player.run.gate.clear()
    steps = len(player.run.log)
    player.play()
    until(lambda: len(player.run.log) > steps)


def test_play_stops_at_the_end_then_replays_without_computing(player, until):
    player.play()
    until(lambda: not state(player).playing)
    assert state(player).position == 5
    player.play()
    assert state(player).position < 5
    until(lambda: not state(player).playing)
    assert state(player).position == 5 and player.run.log == ["step"] * 6


def test_every_quick_click_on_step_counts_even_past_the_end(player, until):
    for _ in range(7):
        player.step()
    until(lambda: not state(player).computing)
    assert state(player).position == player.run.generation == 7


def test_pause_and_updates_do_not_wait_for_a_slow_generation(player, until):
    block_in_a_step(player, until)
    answers = []
    player.update({"rate": 1}, answers.append)
    player.pause()
    assert not state(player).playing and not answers
    player.run.gate.set()
    until(lambda: answers)
    assert player.run.log == ["step", "step", (1, {"rate": 1})] and state(player).position == 1


def test_a_generation_that_ends_after_a_scrub_does_not_move_the_timeline(player, until):
    block_in_a_step(player, until)
    player.seek(0)
    player.run.gate.set()
    until(lambda: not state(player).computing)
    assert state(player)[:3] == (0, 1, False)


def test_a_new_run_is_not_moved_by_the_old_ones_last_step(player, until):
    block_in_a_step(player, until)
    old = player.run
    player.load(Counter())
    old.gate.set()
    assert player.started_run() is not old
    assert state(player)[:3] == (0, 0, False)


def test_a_failure_is_told_and_play_carries_on_from_the_same_place(player, until):
    player.run.failure = MemoryError()
    player.play()
    until(lambda: state(player).error)
    assert status_text(state(player), None).startswith("Generation 1 failed: MemoryError.")
    player.run.failure = None
    player.play()
    until(lambda: not state(player).playing)
    assert state(player).position == 5 and state(player).error is None


def test_a_first_compile_is_announced(player, until, tmp_path):
    source = tmp_path / "never_compiled.py"
    source.write_text("@kernel()\ndef one() -> int:\n    return 1\n")
    fresh, seen = runpy.run_path(str(source), {"kernel": kernel})["one"], []
    player.run.step = lambda: (fresh(), seen.append(status_text(state(player), None)))
    player.step()
    until(lambda: seen)
    assert seen[0].startswith("Compiling the search")


def test_the_publisher_holds_frames_for_the_browser_but_not_the_controls(until, monkeypatch):
    monkeypatch.setattr("gesr_lab.widgets.publisher._LONGEST_WAIT", 1e4)
    ready, values, controls, frames = threading.Event(), [0], [], []
    publisher = Publisher(
        show_controls=lambda: controls.append(values[-1]),
        show_frame=lambda: (ready.clear(), frames.append(values[-1]))[0],
        browser_ready=ready.is_set,
        on_error=frames.append,
    )
    ready.set()
    publisher.start()
    until(lambda: frames)
    for value in (1, 2, 3):
        publisher.submit(values.append, value)
        until(lambda value=value: controls[-1] == value)
    assert frames == [0]
    ready.set()
    publisher.acknowledge()
    until(lambda: len(frames) == 2)
    publisher.close()
    assert frames == [0, 3]

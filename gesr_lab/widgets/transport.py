"""Play, Pause, Step, Reset, speed and the timeline, for any player."""

import math
from collections.abc import Callable
from typing import Any

import anywidget
import ipywidgets
import traitlets

from gesr_lab.widgets.parts import Submit, button, on_value, set_class, static_file, styled
from gesr_lab.widgets.player import Playback, Player

DEFAULT_SPEED = 5.0
_SPEEDS = [(f"{speed:g}/s", speed) for speed in (0.5, 1.0, 2.0, 5.0, 10.0, 20.0)]


class Timeline(anywidget.AnyWidget):
    _esm = static_file("timeline.js")

    place = traitlets.Dict({"position": -1, "last": -1, "words": ["", "–", ""]}).tag(sync=True)


class Transport:
    def __init__(
        self, player: Player[Any], submit: Submit, *, reset: Callable[[], None], step_name: str
    ) -> None:
        self._play = button("Play", "Run the search", submit, player.play)
        self._pause = button("Pause", f"Stop after this {step_name}", submit, player.pause)
        step = button("Step", f"Advance by one {step_name}", submit, player.step)
        again = button("Reset", "Start again from generation 0", submit, reset)
        speed = ipywidgets.SelectionSlider(
            options=[*_SPEEDS, ("max", math.inf)],
            value=DEFAULT_SPEED,
            description="Speed",
            tooltip=f"{step_name.capitalize()}s a second",
        )
        on_value(speed, submit, player.set_speed)
        self._timeline = Timeline()
        self._timeline.on_msg(lambda _, message, __: submit(player.seek, message["generation"]))
        buttons = styled(ipywidgets.HBox([self._play, self._pause, step, again]), "buttons")
        parts = [buttons, styled(speed, "speed"), self._timeline]
        self.widget = styled(ipywidgets.HBox(parts), "transport")
        self.parts = {"speed": speed}

    def show_buttons(self, playback: Playback) -> None:
        """The button that makes sense next is the coloured one."""
        set_class(self._play, "is-next", not playback.playing)
        set_class(self._pause, "is-next", playback.playing)

    def show_place(self, playback: Playback, before: str, number: str, after: str) -> None:
        """The words beside the timeline are those `before` and `after` a large `number`."""
        words = [before, "–" if playback.position < 0 else number, after]
        self._timeline.place = {
            "position": playback.position,
            "last": playback.last,
            "words": words,
        }


def status_text(playback: Playback, stop_reason: str | None) -> str:
    if playback.error:
        return (
            f"Generation {playback.last + 1} failed: {playback.error.rstrip('.')}. "
            "The run is kept as it was."
        )
    if playback.compiled_kernels:
        return (
            f"Compiling the search to machine code (routine {playback.compiled_kernels}). "
            "This takes up to a minute, and happens only the first time."
        )
    if playback.position < 0:
        return "Making generation 0…"
    if playback.playing:
        return "Replaying." if playback.position < playback.last - 1 else "Playing."
    if playback.computing:
        return "Completing this generation…"
    if playback.position < playback.last:
        return f"Paused, looking back. The search itself is at generation {playback.last}."
    if stop_reason:
        replay = "Play replays the run; " * (playback.last > 0)
        return f"Finished. {stop_reason} {replay}Step takes it further."
    if playback.position == 0:
        return "Ready. Press Play to watch the search, or Step for one generation."
    return "Paused. Drag the timeline to look back, or click a dot to inspect it."

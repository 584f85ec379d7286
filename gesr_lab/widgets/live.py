"""What the lab and the arena share: a player, its controls, and a life tied to the cell."""

import html
from collections.abc import Sequence
from functools import partial
from typing import Any, Generic

import ipywidgets

from gesr_lab.widgets.cell import follow_cell
from gesr_lab.widgets.parts import close_parts, set_class, styled
from gesr_lab.widgets.player import P, Playback, Player
from gesr_lab.widgets.publisher import Publisher
from gesr_lab.widgets.transport import DEFAULT_SPEED, Transport


class LiveView(ipywidgets.VBox, Generic[P]):
    """A subclass calls `_prepare`, builds its parts, and hands them to `_open`."""

    # ipywidgets calls close() on collection, also after a constructor that raised.
    _is_open = False
    _step_name = "generation"

    def close(self) -> None:
        """Stops the search and removes it from the page. Its results can still be read."""
        if self._is_open:
            self._is_open = False
            self._leave_cell()
            self._publisher.close()
            self._stop_work()
            super().close()
            close_parts(self)

    def _prepare(self, playable: P) -> None:
        self._publisher = Publisher(
            show_controls=self._show_controls,
            show_frame=self._show_frame,
            browser_ready=self._browser_ready,
            on_error=self._report,
        )
        self._player = Player(playable, self._publisher.refresh, speed=DEFAULT_SPEED)
        self._transport = Transport(
            self._player, self._publisher.submit, reset=self._reset, step_name=self._step_name
        )
        self._status = styled(ipywidgets.HTML(), "status")
        self._notice = styled(ipywidgets.HTML(), "notice")

    def _open(self, above: Any, below: list[Any], beside_status: Sequence[Any] = ()) -> None:
        status = styled(ipywidgets.HBox([self._status, *beside_status]), "status-row")
        super().__init__([above, self._transport.widget, status, self._notice, *below])
        styled(self, "lab")
        self._is_open = True
        after_cell = partial(self._publisher.submit, self._catch_up)
        self._leave_cell = follow_cell(close=self.close, after_any_cell=after_cell)
        self._publisher.start()
        self._player.start()

    def _reset(self) -> None:
        raise NotImplementedError

    def _show_controls(self) -> None:
        raise NotImplementedError

    def _show_frame(self) -> bool:
        raise NotImplementedError

    def _browser_ready(self) -> bool:
        raise NotImplementedError

    def _catch_up(self) -> None:
        self._player.catch_up()

    def _stop_work(self) -> None:
        self._player.close()

    def _show_status(self, playback: Playback, text: str) -> None:
        self._transport.show_buttons(playback)
        self._status.value = html.escape(text)
        set_class(self._status, "is-waiting", playback.compiled_kernels > 0)
        set_class(self._status, "is-error", playback.error is not None)

    def _report(self, error: Exception) -> None:
        self._tell(
            f"The lab could not show this ({type(error).__name__}: {error}). The run is kept."
        )

    def _tell(self, text: str) -> None:
        self._notice.value = text and f'<p role="alert">{html.escape(text)}</p>'

"""The live lab: one run, its controls and its panels."""

import html
import secrets
from functools import partial
from typing import Any

import ipywidgets

from gesr_lab.datasets.catalogue import find_problem
from gesr_lab.datasets.dataset import Dataset
from gesr_lab.methods.registry import method_named
from gesr_lab.runs.run import Run
from gesr_lab.search.settings import Setting
from gesr_lab.widgets.board import Board
from gesr_lab.widgets.cell import follow_cell
from gesr_lab.widgets.formula_card import FormulaCard
from gesr_lab.widgets.parts import close_parts, set_class, styled
from gesr_lab.widgets.pickers import Pickers, Recipe
from gesr_lab.widgets.player import Player
from gesr_lab.widgets.publisher import Publisher
from gesr_lab.widgets.settings_form import SettingsForm
from gesr_lab.widgets.transport import DEFAULT_SPEED, Transport, status_text

_FIRST_PROBLEM = "nguyen-5"


class Lab(ipywidgets.VBox):
    """Watch and steer a search. `data` is a Dataset or a name from `list_problems()`.

    Other keywords are those of `Run`. The lab closes when its cell is run again.
    """

    # ipywidgets calls close() on collection, also after a constructor that raised.
    _is_open = False

    def __init__(
        self,
        data: Dataset | str | None = None,
        method: str = "gesr",
        *,
        preset: str | None = None,
        random_state: int | None = 0,
        n_jobs: int = 1,
        test_size: float = 0.25,
        **settings: Any,
    ) -> None:
        if not isinstance(data, Dataset | str | None):
            raise TypeError(
                f"Lab takes a Dataset or a problem's name, not a {type(data).__name__}. "
                "Use Dataset(frame, 'target column') for a DataFrame, or read_table for a file."
            )
        self._own_data = data if isinstance(data, Dataset) else None
        problem = "" if isinstance(data, Dataset) else find_problem(data or _FIRST_PROBLEM).name
        seed = secrets.randbelow(10**6) if random_state is None else random_state
        self._recipe = Recipe(problem, seed, preset or "default")
        self._new_run = partial(Run, method=method, n_jobs=n_jobs, test_size=test_size)
        self._given_settings = settings
        # Changes that the run does not have yet, by name.
        self._pending: dict[str, tuple[Setting, Any]] = {}
        run = self._make_run(self._recipe, {})

        self._publisher = publisher = Publisher(
            show_controls=self._show_controls,
            show_frame=self._show_frame,
            browser_ready=lambda: self._board.ready,
            on_error=self._report,
        )
        submit = publisher.submit
        self._player = Player(run, publisher.refresh, speed=DEFAULT_SPEED)
        self._pickers = Pickers(
            self._recipe, self._own_data, list(method_named(method).presets), submit, self._restart
        )
        self._transport = Transport(self._player, submit, reset=lambda: self._restart(self._recipe))
        self._status = styled(ipywidgets.HTML(), "status")
        self._notice = styled(ipywidgets.HTML(), "notice")
        self._board = Board(method, submit, on_drawn=publisher.acknowledge, seek=self._player.seek)
        self._card = FormulaCard(submit, refresh=publisher.refresh, unpick=self._board.unpick)
        self._form = SettingsForm(submit, self._change_setting)
        self._show_choices()
        parts = [self._pickers.widget, self._transport.widget, self._status, self._notice]
        super().__init__([*parts, self._card.widget, self._board.widget, self._form.widget])
        styled(self, "lab")

        self._is_open = True
        after_cell = partial(submit, self._catch_up)
        self._leave_cell = follow_cell(close=self.close, after_any_cell=after_cell)
        publisher.start()
        self._player.start()

    @property
    def run(self) -> Run:
        """The run on show; Reset and the pickers replace it. Waits for its generation 0."""
        return self._player.started_run()

    def close(self) -> None:
        """Stops the search and removes the lab from the page. `run` can still be read."""
        if self._is_open:
            self._is_open = False
            self._leave_cell()
            self._publisher.close()
            self._player.close()
            self._card.close()
            super().close()
            close_parts(self)

    def __repr__(self) -> str:
        run = self._player.run
        return f"Lab({run.data.name!r}, method={run.method!r})"

    def _make_run(self, recipe: Recipe, changes: dict[str, Any]) -> Run:
        return self._new_run(
            recipe.load(self._own_data),
            preset=recipe.preset,
            random_state=recipe.seed,
            **{**self._given_settings, **changes},
        )

    def _restart(self, recipe: Recipe) -> None:
        """The settings on screen carry over, unless the user has asked for another preset."""
        kept = vars(self._player.run.settings) | self._pending_values()
        try:
            run = self._make_run(recipe, kept if recipe.preset == self._recipe.preset else {})
        except (ValueError, TypeError) as error:
            self._tell(f"Could not start again: {error}")
        else:
            self._recipe, self._pending = recipe, {}
            self._player.load(run)
            self._tell("")
        self._show_choices()

    def _change_setting(self, setting: Setting, value: Any) -> None:
        self._pending[setting.name] = setting, value
        self._tell("")
        if not setting.restart:
            done = partial(self._publisher.submit, self._finish_change, setting, value)
            self._player.update({setting.name: value}, done)
        elif value == getattr(self._player.run.settings, setting.name):
            del self._pending[setting.name]

    def _finish_change(self, setting: Setting, value: Any, error: Exception | None) -> None:
        if self._pending.get(setting.name) == (setting, value):
            del self._pending[setting.name]
        if error is not None:
            self._tell(f"{setting.label} was not changed: {error}")
            self._show_choices()

    def _pending_values(self) -> dict[str, Any]:
        return {name: value for name, (_, value) in self._pending.items()}

    def _catch_up(self) -> None:
        self._player.catch_up()
        self._show_choices()

    def _show_choices(self) -> None:
        run = self._player.run
        self._pickers.show(self._recipe, run.data)
        self._form.show(run.settings, self._pending_values())

    def _show_controls(self) -> None:
        run, playback = self._player.snapshot()
        self._transport.show_buttons(playback)
        status = status_text(playback, run.stop_reason)
        if labels := [setting.label for setting, _ in self._pending.values() if setting.restart]:
            status += f" Press Reset to apply: {', '.join(labels)}."
        self._status.value = html.escape(status)
        set_class(self._status, "is-waiting", playback.compiled_kernels > 0)
        set_class(self._status, "is-error", playback.error is not None)

    def _show_frame(self) -> bool:
        run, playback = self._player.snapshot()
        self._transport.show_place(playback, run.settings.generations)
        subject = self._board.show(run, playback.position)
        return subject is not None and self._card.show(
            subject, run.train.X, run.data.target_name, playing=playback.playing
        )

    def _report(self, error: Exception) -> None:
        self._tell(
            f"The lab could not show this ({type(error).__name__}: {error}). The run is kept."
        )

    def _tell(self, text: str) -> None:
        self._notice.value = text and f'<p role="alert">{html.escape(text)}</p>'

"""The live lab: one run, its controls and its panels."""

from dataclasses import fields, replace
from functools import partial
from typing import Any

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.methods.registry import method_named
from gesr_lab.runs.run import Run
from gesr_lab.search.settings import Setting, Settings
from gesr_lab.widgets.board import Board
from gesr_lab.widgets.formula_card import FormulaCard
from gesr_lab.widgets.live import LiveView
from gesr_lab.widgets.pickers import Pickers, Recipe
from gesr_lab.widgets.settings_form import SettingsForm
from gesr_lab.widgets.transport import status_text

_SHARED_SETTINGS = {field.name for field in fields(Settings)}


class Lab(LiveView[Run]):
    """Watch and steer a search. `data` is a Dataset or a name from `list_problems()`.

    Other keywords are those of `Run`. The lab closes when its cell is run again.
    """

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
        presets = list(method_named(method).presets)
        self._recipe = replace(Recipe.first("Lab", data, random_state, preset), method=method)
        self._own_data = data if isinstance(data, Dataset) else None
        self._new_run = partial(Run, n_jobs=n_jobs, test_size=test_size)
        self._given_method, self._given_settings = method, settings
        # Changes that the run does not have yet, by name.
        self._pending: dict[str, tuple[Setting, Any]] = {}
        self._prepare(self._make_run(self._recipe, {}))

        publisher, submit = self._publisher, self._publisher.submit
        self._pickers = Pickers(self._recipe, self._own_data, presets, submit, self._restart)
        self._board = Board(submit, on_drawn=publisher.acknowledge, seek=self._player.seek)
        self._board.describe(method)
        self._card = FormulaCard(submit, refresh=publisher.refresh, unpick=self._board.unpick)
        self._form = SettingsForm(submit, self._change_setting)
        self._show_choices()
        self._open(self._pickers.widget, [self._card.widget, self._board.widget, self._form.widget])

    @property
    def run(self) -> Run:
        """The run on show; Reset and the pickers replace it. Waits for its generation 0."""
        return self._player.started_run()

    def __repr__(self) -> str:
        run = self._player.run
        return f"Lab({run.data.name!r}, method={run.method!r})"

    def _make_run(self, recipe: Recipe, changes: dict[str, Any]) -> Run:
        given = self._given_settings
        if recipe.method != self._given_method:
            given = {
                name: given[name] for name in given.keys() & {*_SHARED_SETTINGS, "sample_weight"}
            }
        return self._new_run(
            recipe.load(self._own_data),
            recipe.method,
            preset=recipe.preset,
            random_state=recipe.seed,
            **{**given, **changes},
        )

    def _reset(self) -> None:
        self._restart(self._recipe)

    def _restart(self, recipe: Recipe) -> None:
        """The settings on screen carry over, except to another method or preset."""
        kept = vars(self._player.run.settings) | self._pending_values()
        is_alike = (recipe.method, recipe.preset) == (self._recipe.method, self._recipe.preset)
        try:
            run = self._make_run(recipe, kept if is_alike else {})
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
        super()._catch_up()
        self._show_choices()

    def _stop_work(self) -> None:
        super()._stop_work()
        self._card.close()

    def _browser_ready(self) -> bool:
        return self._board.ready

    def _show_choices(self) -> None:
        run = self._player.run
        self._pickers.show(self._recipe, run.data)
        self._form.show(run.settings, self._pending_values())

    def _show_controls(self) -> None:
        run, playback = self._player.snapshot()
        status = status_text(playback, run.stop_reason)
        if run.method == "lr" and status.startswith("Finished"):
            status = "Finished. Least squares needs no search: generation 0 is the answer."
        if labels := [setting.label for setting, _ in self._pending.values() if setting.restart]:
            status += f" Press Reset to apply: {', '.join(labels)}."
        self._show_status(playback, status)

    def _show_frame(self) -> bool:
        run, playback = self._player.snapshot()
        limit = run.settings.generations and max(run.settings.generations, playback.last)
        of_limit = f" of {limit}" if limit else ""
        self._transport.show_place(playback, "Generation ", str(playback.position), of_limit)
        subject = self._board.show(run, playback.position)
        return subject is not None and self._card.show(
            subject, run.train.X, run.data.target_name, playing=playback.playing
        )

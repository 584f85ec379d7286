"""The live lab: one run, its controls and its panels."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.methods.registry import method_named
from gesr_lab.runs.run import FilePath, Run
from gesr_lab.runs.tables import front_table, latex_table
from gesr_lab.search.settings import Setting
from gesr_lab.widgets.board import Board
from gesr_lab.widgets.branches import Branches
from gesr_lab.widgets.chores import Chores
from gesr_lab.widgets.drawers import Drawer, Drawers
from gesr_lab.widgets.file_drawer import FileDrawer
from gesr_lab.widgets.fork_drawer import ForkDrawer
from gesr_lab.widgets.formula_card import FormulaCard
from gesr_lab.widgets.formula_drawer import FormulaDrawer
from gesr_lab.widgets.live import LiveView
from gesr_lab.widgets.mutation_view import MutationDrawer
from gesr_lab.widgets.pickers import Pickers, Recipe
from gesr_lab.widgets.presentation import Presentation
from gesr_lab.widgets.settings_form import SettingsForm
from gesr_lab.widgets.setup import Setup
from gesr_lab.widgets.share_drawer import ShareDrawer
from gesr_lab.widgets.table_drawer import TableDrawer
from gesr_lab.widgets.transport import status_text


class Lab(LiveView[Run]):
    """Watch and steer a search. `data` is a Dataset, a name from `list_problems()`, or a Run.

    `controls` names the controls to show, and `zoom` enlarges everything for a projector. Other
    keywords are those of `Run`. The lab closes when its cell is run again.
    """

    # False in the app, whose visitors must not reach the server's files.
    _takes_paths = True

    def __init__(
        self,
        data: Dataset | Run | str | None = None,
        method: str = "gesr",
        *,
        preset: str | None = None,
        random_state: int | None = 0,
        n_jobs: int = 1,
        test_size: float = 0.25,
        sample_weight: Any = None,
        guesses: Iterable[str] | None = None,
        checkpoint: FilePath | None = None,
        controls: Iterable[str] | None = None,
        zoom: float = 1.0,
        **settings: Any,
    ) -> None:
        look = Presentation(controls, zoom)
        if isinstance(data, Run):
            extras = (preset, sample_weight, guesses, checkpoint, settings or None)
            is_plain = (method, random_state, n_jobs, test_size) == ("gesr", 0, 1, 0.25)
            if not is_plain or any(each is not None for each in extras):
                raise TypeError(
                    "A Run brings its own method, seed and settings, so Lab(run) takes none. "
                    "Change them with run.update(...) or run.fork(...)."
                )
            run, self._setup = data, Setup.of(data)
        else:
            recipe = replace(Recipe.first("Lab", data, random_state, preset), method=method)
            self._setup = Setup(
                recipe,
                data if isinstance(data, Dataset) else None,
                n_jobs,
                test_size,
                {recipe.problem: sample_weight},
                (guesses,) if isinstance(guesses, str) else () if guesses is None else (*guesses,),
                settings,
                method,
            )
            run = self._setup.new_run({})
            run.checkpoint = checkpoint
        # Changes that the run does not have yet, by name.
        self._pending: dict[str, tuple[Setting, Any]] = {}
        self._prepare(run)

        publisher, submit = self._publisher, self._publisher.submit
        recipe, presets = self._setup.recipe, list(method_named(run.method).presets)
        self._pickers = Pickers(recipe, self._setup.own_data, presets, submit, self._follow_pickers)
        self._branches = Branches(run)
        self._board = Board(
            submit,
            on_drawn=publisher.acknowledge,
            seek=self._player.seek,
            use_drawing=self._use_drawing if look.shows("draw") else None,
        )
        self._board.describe(run.method)
        self._card = FormulaCard(
            submit, refresh=publisher.refresh, unpick=self._board.unpick, front=self._front_as_latex
        )
        self._form = SettingsForm(submit, self._change_setting, look.shows_setting)
        self._chores = Chores(submit)
        self._drawers = Drawers(look.drawers(self._drawer_makers()), submit)
        self._show_choices()
        below = [self._drawers.widget, self._card.widget, self._board.widget, self._form.widget]
        self._open(self._pickers.widget, below, [self._drawers.handles])
        look.apply(self, self._pickers.parts | self._transport.parts | self._card.parts)

    @property
    def run(self) -> Run:
        """The run on show; Reset and the pickers replace it. Waits for its generation 0."""
        return self._player.started_run()

    @property
    def branches(self) -> dict[str, Run]:
        """The original run and the forks made of it under "What if", by name."""
        return {branch.name: branch.run for branch in self._branches.all}

    def __repr__(self) -> str:
        run = self._player.run
        return f"Lab({run.data.name!r}, method={run.method!r})"

    def _drawer_makers(self) -> dict[str, Callable[[], Drawer]]:
        submit, chores = self._publisher.submit, self._chores
        makers: dict[str, Callable[[], Drawer]] = {
            "Inside one mutation": lambda: MutationDrawer(
                self._board.picked, lambda: self._player.snapshot()[1].playing
            ),
            "What if": lambda: ForkDrawer(
                submit, chores, self._player, self._branches, self._switch_to
            ),
            "Your table": lambda: TableDrawer(
                submit, chores, self._setup.test_size, self._use_table, self._takes_paths
            ),
            "Formula": lambda: FormulaDrawer(
                submit,
                chores,
                started_run=self._player.started_run,
                use=lambda data: self._restart(self._setup.with_data(data)),
                restart=lambda guesses: self._restart(replace(self._setup, guesses=guesses)),
                pick=self._pick_guess,
            ),
            "Save and open": lambda: FileDrawer(
                submit, chores, lambda: self._player.run, self._use_run
            ),
            "Share": lambda: ShareDrawer(submit, chores, self._player.started_run),
        }
        if not self._takes_paths:
            del makers["Save and open"]
        return makers

    def _use_table(self, data: Dataset, test_size: float) -> None:
        self._restart(self._setup.with_data(data, test_size))
        self._drawers.open(None)

    def _use_drawing(self, data: Dataset) -> None:
        # No row is held out, or dragging it would have no effect.
        self._restart(self._setup.with_data(data, 0.0))
        if self._player.run.data is data:
            self._player.play()

    def _switch_to(self, branch: Run) -> None:
        """Stays at the same generation if looking back, so that the branches can be compared."""
        playback = self._player.snapshot()[1]
        self._pending = {name: each for name, each in self._pending.items() if each[0].restart}
        self._player.load(branch)
        if playback.position < playback.last:
            self._player.seek(playback.position)
        self._show_choices()

    def _front_as_latex(self) -> str:
        run, playback = self._player.snapshot()
        return latex_table(front_table(run.events[playback.position]))

    def _use_run(self, run: Run) -> None:
        self._load(run, self._setup.with_run(run))

    def _pick_guess(self, run: Run, index: int) -> None:
        current, playback = self._player.snapshot()
        if run is current:
            self._board.pick_guess(index, playback.position)

    def _reset(self) -> None:
        self._restart(self._setup)

    def _follow_pickers(self, recipe: Recipe) -> None:
        self._restart(self._setup.with_recipe(recipe))

    def _restart(self, setup: Setup) -> None:
        """The settings on screen carry over, except to another method or preset."""
        old, recipe = self._player.run, setup.recipe
        kept = vars(old.settings) | self._pending_values()
        is_alike = (recipe.method, recipe.preset) == (old.method, old.preset)
        try:
            run = setup.new_run(kept if is_alike else {})
        except (ValueError, TypeError) as error:
            self._tell(f"Could not start again: {error}")
            self._show_choices()
        else:
            self._load(run, setup)

    def _load(self, run: Run, setup: Setup) -> None:
        self._setup, self._pending = setup, {}
        self._branches.start_from(run)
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
        self._chores.close()
        self._drawers.close()

    def _browser_ready(self) -> bool:
        return self._board.ready

    def _show_choices(self) -> None:
        run = self._player.run
        self._pickers.show(self._setup.recipe, run.data, self._setup.added)
        self._form.show(run.settings, self._pending_values())

    def _show_controls(self) -> None:
        run, playback = self._player.snapshot()
        status = status_text(playback, run.stop_reason)
        if run.method == "lr" and status.startswith("Finished"):
            status = "Finished. Least squares needs no search: generation 0 is the answer."
        if self._branches.others(run) and (branch := self._branches.of(run)):
            status = f"{branch.name}. {status}"
        if labels := [setting.label for setting, _ in self._pending.values() if setting.restart]:
            status += f" Press Reset to apply: {', '.join(labels)}."
        self._show_status(playback, status)

    def _show_frame(self) -> bool:
        run, playback = self._player.snapshot()
        limit = run.settings.generations and max(run.settings.generations, playback.last)
        of_limit = f" of {limit}" if limit else ""
        self._transport.show_place(playback, "Generation ", str(playback.position), of_limit)
        subject = self._board.show(run, playback.position, self._branches.others(run))
        if drawer := self._drawers.current:
            drawer.show(run, playback.position)
        return subject is not None and self._card.show(
            subject, run.train.X, run.data.target_name, playing=playback.playing
        )

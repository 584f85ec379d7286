"""The arena: several methods race on one split, under one set of controls."""

from collections.abc import Iterable, Mapping
from typing import Any

import ipywidgets
import pandas as pd

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.figures.standings import Lane, standings_table
from gesr_lab.methods.registry import METHODS, method_named, settings_for
from gesr_lab.runs.run import Run
from gesr_lab.widgets.arena_board import ArenaBoard
from gesr_lab.widgets.live import LiveView
from gesr_lab.widgets.parts import on_value
from gesr_lab.widgets.pickers import Pickers, Recipe
from gesr_lab.widgets.player import Playback
from gesr_lab.widgets.presentation import Presentation
from gesr_lab.widgets.race import Budget, Race
from gesr_lab.widgets.transport import status_text

_BUDGETS = [
    *(Budget(amount, "evaluations") for amount in (10_000, 50_000, 200_000, 1_000_000)),
    *(Budget(amount, "seconds") for amount in (1, 5, 20, 60)),
]


class Arena(LiveView[Race]):
    """Race methods on one split. `data` is a Dataset or a name from `list_problems()`.

    Each method may spend `evaluations` (50,000 by default) or else `max_time` seconds. `settings`
    holds each method's own, as in `{"tgp": {"population_size": 2000}}`. `controls` and `zoom`
    are as in `Lab`.
    """

    _step_name = "round"

    def __init__(
        self,
        data: Dataset | str | None = None,
        methods: Iterable[str] = tuple(METHODS),
        *,
        evaluations: int | None = None,
        max_time: float | None = None,
        settings: Mapping[str, Mapping[str, Any]] | None = None,
        preset: str | None = None,
        random_state: int | None = 0,
        n_jobs: int = 1,
        test_size: float = 0.25,
        controls: Iterable[str] | None = None,
        zoom: float = 1.0,
    ) -> None:
        look = Presentation(controls, zoom)
        self._recipe = Recipe.first("Arena", data, random_state, preset)
        self._own_data = data if isinstance(data, Dataset) else None
        self._settings = _settings_by_method(methods, settings, preset)
        self._run_options: dict[str, Any] = {"n_jobs": n_jobs, "test_size": test_size}
        budget = Budget.of(evaluations, max_time)
        race = self._make_race(self._recipe, budget)

        self._prepare(race)
        submit = self._publisher.submit
        offered = [method_named(method).presets for method in self._settings]
        presets = [name for name in offered[0] if all(name in each for each in offered)]
        budgets = sorted({budget, *_BUDGETS}, key=lambda each: (each.unit, each.amount))
        self._budget = ipywidgets.Dropdown(
            options=[(str(each), each) for each in budgets],
            value=budget,
            description="Budget",
            tooltip="What each method may spend. Changing it restarts the race.",
        )
        on_value(self._budget, submit, lambda _: self._reset())
        self._pickers = Pickers(
            self._recipe, self._own_data, presets, submit, self._restart, [self._budget]
        )
        self._board = ArenaBoard(list(self._settings), self._publisher)
        self._show_choices()
        self._open(self._pickers.widget, [self._board.widget])
        look.apply(self, self._pickers.parts | self._transport.parts | {"budget": self._budget})

    @property
    def runs(self) -> dict[str, Run]:
        """Each method's Run; Reset and the pickers replace them. Waits for generation 0."""
        return dict(self._player.started_run().runs)

    @property
    def standings(self) -> pd.DataFrame:
        """A row for each method, at the place on the timeline that is on show."""
        self._player.started_run()
        race, playback = self._player.snapshot()
        if playback.position < 0:
            return standings_table([Lane(run, -1, "Not started.") for run in race.runs.values()])
        return standings_table(race.rounds[playback.position].lanes)

    def __repr__(self) -> str:
        runs = self._player.run.runs
        return f"Arena({next(iter(runs.values())).data.name!r}, methods={list(runs)!r})"

    def _make_race(self, recipe: Recipe, budget: Budget) -> Race:
        data = recipe.load(self._own_data)
        shared: dict[str, Any] = {
            "preset": recipe.preset,
            "generations": None,
            "random_state": recipe.seed,
        }
        runs = {
            method: Run(data, method, **(shared | self._run_options | own))
            for method, own in self._settings.items()
        }
        return Race(runs, budget)

    def _reset(self) -> None:
        self._restart(self._recipe)

    def _restart(self, recipe: Recipe) -> None:
        try:
            race = self._make_race(recipe, self._budget.value)
        except (ValueError, TypeError) as error:
            self._tell(f"Could not start again: {error}")
        else:
            old, self._recipe = self._player.run, recipe
            self._player.load(race)
            old.abandon()
            self._tell("")
        self._show_choices()

    def _show_choices(self) -> None:
        race = self._player.run
        self._pickers.show(self._recipe, next(iter(race.runs.values())).data)
        self._budget.value = race.budget

    def _stop_work(self) -> None:
        self._player.run.abandon()
        super()._stop_work()
        self._board.close()

    def _browser_ready(self) -> bool:
        return self._board.ready

    def _show_controls(self) -> None:
        race, playback = self._player.snapshot()
        self._show_status(playback, _status_text(race, playback))

    def _show_frame(self) -> bool:
        race, playback = self._player.snapshot()
        spent = race.rounds[playback.position].spent if playback.position >= 0 else 0
        self._transport.show_place(playback, "", race.budget.number(spent), f" of {race.budget}")
        return self._board.show(race, playback.position, playing=playback.playing)


def _settings_by_method(
    methods: Any, settings: Any, preset: str | None
) -> dict[str, dict[str, Any]]:
    if isinstance(methods, str) or not isinstance(methods, Iterable):
        raise TypeError(f"methods must be a list, such as ['gesr', 'tgp'], not {methods!r}.")
    names = list(methods)
    for name in names:
        method_named(name)
    if not names or len(set(names)) < len(names):
        raise ValueError(f"methods must name one method or more, each once, not {names!r}.")
    settings = {} if settings is None else settings
    example = "settings must hold a dict for each method, as in {'tgp': {'max_size': 30}}"
    if not isinstance(settings, Mapping):
        raise TypeError(f"{example}, not {settings!r}.")
    for name, own in settings.items():
        if not isinstance(own, Mapping):
            raise TypeError(f"{example}, but {name!r} has {own!r}.")
        if name not in names:
            raise ValueError(f"settings names {name!r}, which is not among the methods {names!r}.")
        # This also refuses a seed, split or weights of its own, which would make the race unfair.
        own = dict(own)
        try:
            settings_for(name, own.pop("preset", preset), own)
        except (TypeError, ValueError) as error:
            raise type(error)(f"In the settings of {name!r}: {error}") from None
    return {name: dict(settings.get(name, {})) for name in names}


def _status_text(race: Race, playback: Playback) -> str:
    if playback.error or playback.compiled_kernels or playback.position < 0 or playback.playing:
        return status_text(playback, None)
    if playback.computing:
        return "Completing this round…"
    if playback.position < playback.last:
        return "Paused, looking back. Play or Step follows the race from here."
    if race.done:
        return "Finished. Play replays the race."
    if playback.position == 0:
        return "Ready. Press Play to start the race. The method that has spent least moves next."
    return "Paused. Drag the timeline to look back."

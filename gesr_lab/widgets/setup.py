"""All that a lab needs to start its run again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.runs.run import Run
from gesr_lab.search.settings import Settings
from gesr_lab.widgets.pickers import OWN_DATA, Recipe

_SHARED_SETTINGS = {each.name for each in fields(Settings)}


@dataclass(frozen=True)
class Setup:
    recipe: Recipe
    own_data: Dataset | None
    n_jobs: int
    test_size: float
    # By the problem that they are for.
    weights: Mapping[str, Any] = field(default_factory=dict)
    guesses: tuple[str, ...] = ()
    # The keywords given to the lab, and the method that they were given for.
    given: Mapping[str, Any] = field(default_factory=dict)
    given_method: str = ""

    @classmethod
    def of(cls, run: Run) -> "Setup":
        recipe = Recipe(OWN_DATA, run.random_state, run.preset, method=run.method)
        seeded = run._guesses and (not run.events or "your guess" in run.population(0).origins)
        guesses = tuple(guess.text for guess in run._guesses) if seeded else ()
        weights = {OWN_DATA: run._experiment.weights}
        return cls(recipe, run.data, run.n_jobs, run.test_size, weights, guesses)

    def with_recipe(self, recipe: Recipe) -> "Setup":
        """Guesses name the columns of one problem, so they do not follow to another."""
        guesses = self.guesses if recipe.problem == self.recipe.problem else ()
        return replace(self, recipe=recipe, guesses=guesses)

    def with_data(self, data: Dataset, test_size: float) -> "Setup":
        recipe = replace(self.recipe, problem=OWN_DATA)
        return replace(
            self, recipe=recipe, own_data=data, test_size=test_size, weights={}, guesses=()
        )

    def new_run(self, changes: Mapping[str, Any]) -> Run:
        recipe, given = self.recipe, self.given
        if recipe.method != self.given_method:
            given = {name: given[name] for name in given.keys() & _SHARED_SETTINGS}
        return Run(
            recipe.load(self.own_data),
            recipe.method,
            preset=recipe.preset,
            random_state=recipe.seed,
            n_jobs=self.n_jobs,
            test_size=self.test_size,
            sample_weight=self.weights.get(recipe.problem),
            guesses=self.guesses,
            **{**given, **changes},
        )

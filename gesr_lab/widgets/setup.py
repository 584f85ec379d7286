"""All that a lab needs to start its run again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.runs.run import Run
from gesr_lab.search.settings import Settings
from gesr_lab.widgets.pickers import ADDED, OWN_DATA, Recipe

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
    # The problems that were brought in through the lab. Each stays in the menu.
    added: Mapping[str, Dataset] = field(default_factory=dict)
    # For those of them that have a held-out share of their own.
    test_sizes: Mapping[str, float | None] = field(default_factory=dict)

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

    def with_data(self, data: Dataset, test_size: float | None = None) -> "Setup":
        problem = ADDED + data.name
        return replace(
            self,
            recipe=replace(self.recipe, problem=problem),
            test_sizes={**self.test_sizes, problem: test_size},
            weights={**self.weights, problem: None},
            guesses=(),
            added={**self.added, problem: data},
        )

    def with_run(self, run: Run) -> "Setup":
        """The run's own choices, with the problems so far still on offer."""
        alone, both = Setup.of(run), self.with_data(run.data, run.test_size)
        problem = both.recipe.problem
        return replace(
            alone,
            recipe=replace(alone.recipe, problem=problem),
            own_data=self.own_data,
            weights={**self.weights, problem: alone.weights[OWN_DATA]},
            test_size=self.test_size,
            added=both.added,
            test_sizes=both.test_sizes,
        )

    def new_run(self, changes: Mapping[str, Any]) -> Run:
        recipe, given = self.recipe, self.given
        test_size = self.test_sizes.get(recipe.problem)
        if recipe.method != self.given_method:
            given = {name: given[name] for name in given.keys() & _SHARED_SETTINGS}
        return Run(
            recipe.load(self.added.get(recipe.problem, self.own_data)),
            recipe.method,
            preset=recipe.preset,
            random_state=recipe.seed,
            n_jobs=self.n_jobs,
            test_size=self.test_size if test_size is None else test_size,
            sample_weight=self.weights.get(recipe.problem),
            guesses=self.guesses,
            **{**given, **changes},
        )

"""What to run: the problem, its rows and noise, the seed, the method and the preset."""

import html
import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import ipywidgets

from gesr_lab.datasets.catalogue import find_problem, load_problem, problems
from gesr_lab.datasets.dataset import Dataset
from gesr_lab.figures.style import clipped
from gesr_lab.methods.registry import METHODS
from gesr_lab.widgets.parts import Submit, on_value, styled

OWN_DATA = ""
# Begins the name of a problem that was uploaded, typed, drawn or opened in the lab.
ADDED = "Yours: "
_FIRST_PROBLEM = "nguyen-5"
_ROWS = (20, 50, 100, 200, 500, 1000, 2000, 5000, 10000)
_NOISES = (0.0, 0.001, 0.01, 0.05, 0.1, 0.2, 0.5)
_DUMMIES = (0, 1, 2, 3, 5, 10)


@dataclass(frozen=True)
class Recipe:
    """The pickers' values. `problem` is empty for the user's own data, and `method` in an arena."""

    problem: str
    seed: int
    preset: str
    rows: int = 1000
    noise: float = 0.0
    dummies: int = 0
    method: str = ""

    @classmethod
    def first(cls, owner: str, data: Any, random_state: int | None, preset: str | None) -> "Recipe":
        """From the arguments of a lab or an arena."""
        if not isinstance(data, Dataset | str | None):
            raise TypeError(
                f"{owner} takes a Dataset or a problem's name, not a {type(data).__name__}. "
                "Use Dataset(frame, 'target column') for a DataFrame, or read_table for a file."
            )
        problem = "" if isinstance(data, Dataset) else find_problem(data or _FIRST_PROBLEM).name
        seed = secrets.randbelow(10**6) if random_state is None else random_state
        return cls(problem, seed, preset or "default")

    @property
    def from_catalogue(self) -> bool:
        return self.problem != OWN_DATA and not self.problem.startswith(ADDED)

    def load(self, own_data: Dataset | None) -> Dataset:
        if not self.from_catalogue and own_data is not None:
            return own_data
        measured = find_problem(self.problem).law is None
        return load_problem(
            self.problem,
            rows=None if measured else self.rows,
            noise=self.noise,
            dummies=self.dummies,
            random_state=self.seed,
        )


class Pickers:
    def __init__(
        self,
        recipe: Recipe,
        own_data: Dataset | None,
        presets: Sequence[str],
        submit: Submit,
        on_change: Callable[[Recipe], None],
        extra: Sequence[Any] = (),
    ) -> None:
        self._recipe, self._own_data, self._on_change = recipe, own_data, on_change
        menu = partial(_menu, recipe)
        self._controls = {
            "problem": menu(
                "problem", _problem_options(own_data, ()), "What to find a formula for"
            ),
            "rows": menu("rows", [(f"{n:,}", n) for n in _ROWS], "Rows drawn from the law"),
            "noise": menu(
                "noise",
                [(f"{100 * noise:g}%", noise) for noise in _NOISES],
                "Gaussian noise, as a share of the target's root mean square",
            ),
            "dummies": menu("dummies", _DUMMIES, "Extra inputs that have no effect on the target"),
            "seed": ipywidgets.IntText(
                recipe.seed, description="Seed", tooltip="The same seed gives the same run."
            ),
            "preset": menu("preset", presets, "A set of settings; 'paper' is as published"),
        }
        if recipe.method:
            methods = [(method.label, name) for name, method in METHODS.items()]
            self._controls = {"method": menu("method", methods, "How to search"), **self._controls}
        for name, control in self._controls.items():
            on_value(control, submit, partial(self._change, name))
        self._about = styled(ipywidgets.HTML(), "about")
        self.parts = self._controls | {"about": self._about}
        row = styled(ipywidgets.HBox([*self._controls.values(), *extra]), "pickers")
        self.widget = styled(ipywidgets.VBox([row, self._about]), "problem")

    def show(self, recipe: Recipe, data: Dataset, added: Iterable[str] = ()) -> None:
        self._recipe = recipe
        own = not recipe.from_catalogue
        self._controls["problem"].options = _problem_options(self._own_data, added)
        for name, control in self._controls.items():
            control.value = getattr(recipe, name)
        applies = {"rows": not own and data.law is not None, "noise": not own, "dummies": not own}
        for name, shown in applies.items():
            self._controls[name].layout.display = None if shown else "none"

        inputs = len(data.feature_names)
        facts = [f"{len(data.y):,} rows, {inputs} input{'s' * (inputs != 1)}.", *data.notes]
        if not own and (description := find_problem(recipe.problem).description):
            facts.insert(0, description.rstrip(".") + ".")
        about = html.escape(" ".join(facts))
        if data.law is not None:
            law = html.escape(f"{data.target_name} = {data.law}")
            about += f" Hidden from the search: <code>{law}</code>"
        self._about.value = about

    def _change(self, name: str, value: Any) -> None:
        self._on_change(replace(self._recipe, **{name: value}))


def _problem_options(own_data: Dataset | None, added: Iterable[str]) -> list[tuple[str, str]]:
    options = [(problem, problem) for problem in added]
    if own_data is not None:
        name = "" if own_data.name == "data" else f": {clipped(own_data.name, 24)}"
        options.insert(0, (f"Your data{name}", OWN_DATA))
    return options + [(name, name) for name in problems()]


def _menu(recipe: Recipe, name: str, options: Sequence[Any], tooltip: str) -> Any:
    return ipywidgets.Dropdown(
        options=options,
        value=getattr(recipe, name),
        description=name.capitalize(),
        tooltip=f"{tooltip}. Changing it restarts the run.",
    )

"""How each method, and the best single signal, is fitted to a few ratings."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.expr.formula import Formula, Step
from gesr_lab.expr.operators import ADD, CONSTANT, MUL, VARIABLE
from gesr_lab.methods.registry import method_named, settings_for
from gesr_lab.runs.run import Run
from gesr_lab.similarity.statistics import pearson

BEST_SIGNAL = "best signal"

Methods = str | Iterable[str] | Mapping[str, Mapping[str, Any]]

_OPERATORS = ("add", "sub", "mul", "div", "sin", "cos")
_PROGRAMS = {"operators": _OPERATORS, "max_size": 15, "size_cost": 2.0, "generations": 20}
# A few dozen noisy ratings support only a small formula, and a longer search fits their noise.
_CAUTIOUS: dict[str, dict[str, Any]] = {
    "gesr": {
        "operators": _OPERATORS,
        "max_size": 7,
        "generations": 10,
        "population_size": 100,
        # On two dozen ratings the shortest description is often a constant, which ranks nothing.
        "answer": "error",
        "relative_rows": False,
        "simple_numbers": False,
    },
    "tgp": _PROGRAMS | {"population_size": 300},
    "lgp": _PROGRAMS | {"population_size": 300},
    "cgp": _PROGRAMS,
}


def cautious_settings(method: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """A preset, if one is named, takes the place of the cautious settings."""
    method_named(method)
    return dict(given) if "preset" in given else _CAUTIOUS.get(method, {}) | dict(given)


def checked_methods(methods: Methods) -> dict[str, dict[str, Any]]:
    """Each method's own settings, with LR always among them. Mistakes show before any search."""
    names = [methods] if isinstance(methods, str) else list(methods)
    checked = {}
    for name in [*names, "lr"]:
        given = dict(methods.get(name, {})) if isinstance(methods, Mapping) else {}
        settings = {key: value for key, value in given.items() if key != "preset"}
        if settings.get("max_time") is not None or settings.get("generations", 0) is None:
            raise ValueError(
                f"Give {name!r} a number of generations and no max_time, so that the comparison "
                "can be repeated."
            )
        settings_for(name, given.get("preset"), settings)
        checked[name] = given
    return checked


def finished_run(
    data: Dataset, method: str, random_state: int | None, settings: Mapping[str, Any]
) -> Run:
    run = Run(data, method, random_state=random_state, test_size=0.0, **settings)
    while not run.done:
        run.step()
    return run


def with_fitted_line(formula: Formula, data: Dataset) -> Formula:
    """Give a formula the sign, scale and offset that fit `data`."""
    values, last = formula.predict(data.X), len(formula.steps) - 1
    slope = float(pearson(values, data.y) * data.y.std() / (values.std() or 1.0))
    intercept = float(data.y.mean() - slope * values.mean())
    line = [Step(CONSTANT, (), slope), Step(MUL, (last + 1, last))]
    line += [Step(CONSTANT, (), intercept), Step(ADD, (last + 2, last + 3))]
    return Formula([*formula.steps, *line], formula.feature_names)


def best_signal(data: Dataset) -> Formula:
    column = np.argmax(np.abs(pearson(data.X.T, data.y)))
    return with_fitted_line(Formula([Step(VARIABLE, (), float(column))], data.feature_names), data)


def on_scale(predictions: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """Keep predictions within the training ratings' range. An undefined one becomes their mean."""
    defined = np.where(np.isnan(predictions), ratings.mean(), predictions)
    return np.clip(defined, ratings.min(), ratings.max())

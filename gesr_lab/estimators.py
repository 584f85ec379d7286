"""scikit-learn estimators. Each takes its method's settings as parameters, and fits by a `Run`."""

import dataclasses
import inspect
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.datasets.wording import counted
from gesr_lab.expr.formula import Formula
from gesr_lab.methods.registry import method_named, settings_for
from gesr_lab.runs.merging import merged_rows
from gesr_lab.runs.progress import play
from gesr_lab.runs.run import Run
from gesr_lab.runs.split import checked_weights

_RUN_PARAMETERS = {
    "preset": "default",
    "guesses": None,
    "warm_start": False,
    "verbose": False,
    "n_jobs": 1,
    "random_state": None,
}


def _refuse_text(name: Any, column: pd.Series) -> None:
    """scikit-learn would refuse it too, but without naming the column."""
    unreadable = pd.to_numeric(column.astype(object), errors="coerce").isna() & column.notna()
    if unreadable.any():
        example = str(column[unreadable].iloc[0])[:40]
        raise ValueError(f"Column {name!r} must hold numbers, but has {example!r}.")


class _RunRegressor(RegressorMixin, BaseEstimator):
    _method: ClassVar[str]
    _run: Run | tuple[bytes, int]
    preset: str
    guesses: Sequence[str] | None
    warm_start: bool
    verbose: bool
    n_jobs: int | None
    random_state: Any

    def __init_subclass__(cls, method: str | None = None, **options: Any) -> None:
        """Write the constructor: scikit-learn reads the parameters from its signature."""
        super().__init_subclass__(**options)
        if method is None:
            return
        cls._method = method
        defaults = _RUN_PARAMETERS | dict.fromkeys(cls._setting_names())

        def construct(self: Any, **parameters: Any) -> None:
            for name in parameters.keys() - defaults.keys():
                raise TypeError(f"{cls.__name__} has no parameter {name!r}.")
            vars(self).update(defaults | parameters)

        Parameter = inspect.Parameter
        keywords = [Parameter(n, Parameter.KEYWORD_ONLY, default=v) for n, v in defaults.items()]
        signature = inspect.Signature(
            [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *keywords]
        )
        construct.__signature__ = signature  # type: ignore[attr-defined]
        cls.__init__ = construct  # type: ignore[method-assign]

    @classmethod
    def _setting_names(cls) -> list[str]:
        settings = method_named(cls._method).presets["default"]
        return [field.name for field in dataclasses.fields(settings)]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for a formula, on all of the rows. Ctrl-C stops, and keeps the best so far."""
        resumes = self.warm_start and hasattr(self, "formula_")
        X, y = self._validated(X, y=y, y_numeric=True, reset=not resumes)
        self._refuse_gaps(X)
        weights = checked_weights(sample_weight, len(y))
        rows = merged_rows(X, np.asarray(y, np.float64), weights)
        if not resumes:
            for stale in {"formula_", "pareto_front_", "_run"} & vars(self).keys():
                delattr(self, stale)
        run = self._resumed_run(*rows) if resumes else self._new_run(*rows)
        finished = play(run, show_progress=bool(self.verbose))
        self._run, self.formula_ = run, run.best
        self.pareto_front_ = run.front.drop(columns="test_r2")
        if not finished:
            message = f"Interrupted at generation {run.generation}; the best so far is kept."
            warnings.warn(message, stacklevel=2)
        return self

    def predict(self, X: Any, *, index: int | None = None) -> np.ndarray:
        """Predict with the chosen formula, or with row `index` of `pareto_front_`."""
        formula, X = self._formula(index), self._validated(X, reset=False)
        self._refuse_gaps(X)
        return formula.predict(X)

    def sympy(self, *, index: int | None = None) -> Any:
        """Return the formula at full precision, with symbols named exactly as the columns."""
        return self._formula(index).sympy()

    def latex(self, *, index: int | None = None, digits: int | None = None) -> str:
        return self._formula(index).latex(digits=digits)

    @property
    def run_(self) -> Run:
        check_is_fitted(self)
        if not isinstance(self._run, Run):
            run = Run.__new__(Run)
            run.__setstate__(self._run)
            self._run = run
        return self._run

    def __getstate__(self) -> dict[str, Any]:
        # The run stays packed until it is asked for: predicting needs no kernel to be compiled.
        state = dict(super().__getstate__())
        if isinstance(state.get("_run"), Run):
            state["_run"] = state["_run"].__getstate__()
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "formula_")

    def _formula(self, index: int | None) -> Formula:
        check_is_fitted(self)
        if index is None:
            return self.formula_
        formulas = self.pareto_front_["formula"]
        if not isinstance(index, int | np.integer) or not -len(formulas) <= index < len(formulas):
            last = len(formulas) - 1
            raise ValueError(f"index must be a row of pareto_front_, 0 to {last}, not {index!r}.")
        return formulas.iloc[index]

    def _validated(self, X: Any, **options: Any) -> Any:
        for name, column in X.items() if isinstance(X, pd.DataFrame) else ():
            if not pd.api.types.is_numeric_dtype(column):
                _refuse_text(name, column)
        return validate_data(self, X, dtype=np.float64, ensure_all_finite=False, **options)

    def _refuse_gaps(self, X: np.ndarray) -> None:
        gaps = ~np.isfinite(X)
        if gaps.any():
            column = int(gaps.any(axis=0).argmax())
            names, rows = getattr(self, "feature_names_in_", None), np.flatnonzero(gaps[:, column])
            name = f"'x{column + 1}' (X[:, {column}])" if names is None else repr(names[column])
            raise ValueError(
                f"Column {name} has NaN or infinity in {counted(len(rows), 'row')}, first at "
                f"position {rows[0]}. Drop those rows or fill them in."
            )

    def _given_settings(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in self._setting_names()}
        return {name: value for name, value in given.items() if value is not None}

    def _new_run(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Run:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        return Run(
            Dataset(X, y, feature_names=getattr(self, "feature_names_in_", None)),
            self._method,
            preset=self.preset,
            random_state=seed,
            n_jobs=1 if self.n_jobs is None else self.n_jobs,
            test_size=0.0,
            sample_weight=weights,
            guesses=self.guesses,
            **self._given_settings(),
        )

    def _resumed_run(self, *rows: np.ndarray) -> Run:
        train = self.run_.train
        if not all(map(np.array_equal, rows, (train.X, train.y, train.weights))):
            raise ValueError(
                "warm_start goes on with the same search, so it needs the same X, y and "
                "sample_weight. Set warm_start=False for other data."
            )
        run = self.run_.fork(
            **vars(settings_for(self._method, self.preset, self._given_settings()))
        )
        for text in [self.guesses] if isinstance(self.guesses, str) else self.guesses or ():
            run.add_guess(text)
        if run.done:
            advice = "generations and max_time count from the first fit"
            warnings.warn(
                f"warm_start has nothing to do: {advice}. {run.stop_reason}", stacklevel=3
            )
        return run


class GESRRegressor(_RunRegressor, method="gesr"):
    """Geometric evolution symbolic regression. A setting left at None takes the preset's value."""


class TreeGPRegressor(_RunRegressor, method="tgp"):
    """Tree genetic programming. A setting left at None takes the preset's value."""


class LinearGPRegressor(_RunRegressor, method="lgp"):
    """Linear genetic programming. A setting left at None takes the preset's value."""


class CartesianGPRegressor(_RunRegressor, method="cgp"):
    """Cartesian genetic programming. A setting left at None takes the preset's value."""

"""scikit-learn estimators. Each takes its method's settings as parameters, and fits by a `Run`."""

import dataclasses
import inspect
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from gesr_lab.datasets.dataset import Dataset
from gesr_lab.methods.registry import method_named
from gesr_lab.runs.run import Run

_RUN_PARAMETERS = {"preset": "default", "n_jobs": 1, "random_state": None}


class _RunRegressor(RegressorMixin, BaseEstimator):
    _method: ClassVar[str]
    preset: str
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
        """Search for a formula, on all of the rows."""
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        given = {name: getattr(self, name) for name in self._setting_names()}
        self.run_ = Run(
            Dataset(X, y, feature_names=getattr(self, "feature_names_in_", None)),
            self._method,
            preset=self.preset,
            random_state=seed,
            n_jobs=1 if self.n_jobs is None else self.n_jobs,
            test_size=0.0,
            sample_weight=sample_weight,
            **{name: value for name, value in given.items() if value is not None},
        )
        for _ in self.run_:
            pass
        self.formula_ = self.run_.best
        self.pareto_front_ = self.run_.front.drop(columns="test_r2")
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.formula_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    def sympy(self) -> Any:
        """Return the formula at full precision, with symbols named exactly as the columns."""
        check_is_fitted(self)
        return self.formula_.sympy()

    def latex(self) -> str:
        check_is_fitted(self)
        return self.formula_.latex()


class GESRRegressor(_RunRegressor, method="gesr"):
    """Geometric evolution symbolic regression. A setting left at None takes the preset's value."""


class TreeGPRegressor(_RunRegressor, method="tgp"):
    """Tree genetic programming. A setting left at None takes the preset's value."""


class LinearGPRegressor(_RunRegressor, method="lgp"):
    """Linear genetic programming. A setting left at None takes the preset's value."""


class CartesianGPRegressor(_RunRegressor, method="cgp"):
    """Cartesian genetic programming. A setting left at None takes the preset's value."""

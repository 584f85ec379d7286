"""A formula over similarity signals that scores new pairs of text."""

from typing import Any

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.runs.run import Run
from gesr_lab.similarity.learners import cautious_settings, finished_run, on_scale
from gesr_lab.similarity.pairs import RatedPairs


class Ensemble:
    """Fits `method` to all of `pairs` in the way that `compare` fits it to a fold.

    Any other keyword is one of the method's settings. `formula` is the result and `run` its search.
    """

    formula: Formula
    run: Run

    def __init__(
        self,
        pairs: RatedPairs,
        method: str = "tgp",
        *,
        random_state: int | None = 0,
        **settings: Any,
    ) -> None:
        if not isinstance(pairs, RatedPairs):
            raise TypeError(
                f"pairs must be RatedPairs, which knows how to compute the signals of new text, "
                f"not {type(pairs).__name__}."
            )
        self._pairs = pairs
        self.run = finished_run(pairs, method, random_state, cautious_settings(method, settings))
        self.formula = self.run.best

    def predict(self, pairs: Any) -> np.ndarray:
        """A rating for each pair of texts, within the range of the training ratings."""
        return on_scale(self.formula.predict(self._pairs.signals(pairs)), self._pairs.y)

    def __repr__(self) -> str:
        return f"Ensemble({self._pairs.name!r}, method={self.run.method!r}: {self.formula})"

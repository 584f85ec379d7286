"""What is kept of a finished run, and its form as JSON. docs/studies.md describes it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gesr_lab.expr.formula import Formula
from gesr_lab.expr.serialize import from_json, to_json
from gesr_lab.figures.standings import correlations
from gesr_lab.runs.run import Run

SCORES = (
    *("train_error", "test_error", "test_rmse", "test_pearson", "test_spearman"),
    *("test_rows", "size", "generation", "evaluations", "seconds"),
)
CURVE = ("generation", "evaluations", "seconds", "train_error", "test_error")
_MOST_POINTS = 200


@dataclass(frozen=True, eq=False)
class Record:
    """A run that failed has an `error`, and no formula, scores or curve."""

    error: str | None = None
    formula: Formula | None = None
    scores: Mapping[str, float] = field(default_factory=lambda: dict.fromkeys(SCORES, math.nan))
    curve: np.ndarray = field(default_factory=lambda: np.empty((0, len(CURVE))))
    tuned: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Run, tuned: Mapping[str, Any]) -> "Record":
        first, last = run.events[0], run.events[-1]
        with np.errstate(all="ignore"):
            gaps = np.abs(last.best.predict(run.test.X) - run.test.y)
        rmse = math.hypot(*gaps.tolist()) / math.sqrt(len(gaps))
        values = (
            *(last.train_error, last.test_error, rmse if math.isfinite(rmse) else math.inf),
            *correlations(last.best, run.test),
            *(len(run.test), last.best.size, last.generation, last.evaluations, last.seconds),
        )
        gains = [event for event in run.events[1:-1] if event.improved_by]
        events = [first, *gains[:: len(gains) // _MOST_POINTS + 1], last]
        curve = np.array([[getattr(event, name) for name in CURVE] for event in events], float)
        return cls(None, last.best, dict(zip(SCORES, values, strict=True)), curve, tuned)

    def to_document(self) -> dict[str, Any]:
        if self.formula is None:
            return {"error": self.error, "tuned": self.tuned}
        return {
            "error": None,
            "tuned": self.tuned,
            "inputs": self.formula.feature_names,
            "steps": to_json(self.formula),
            "scores": plain(self.scores),
            "curve": dict(zip(CURVE, plain(self.curve.T.tolist()), strict=True)),
        }

    @classmethod
    def from_document(cls, document: Any) -> "Record":
        """Raises LookupError, TypeError or ValueError if it is damaged."""
        tuned = dict(document["tuned"])
        if document["error"] is not None:
            return cls(str(document["error"]), tuned=tuned)
        formula = from_json(document["steps"], tuple(map(str, document["inputs"])))
        scores = {name: float(document["scores"][name]) for name in SCORES}
        curve = np.array([list(map(float, document["curve"][name])) for name in CURVE]).T
        if not len(curve) or not np.isfinite(curve[:, :3]).all():
            raise ValueError("its curve is not valid")
        return cls(None, formula, scores, curve, tuned)


def plain(value: Any) -> Any:
    """JSON has no infinity or NaN, so they become the text that `float` reads back."""
    if isinstance(value, Mapping):
        return {name: plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value

"""Several runs on one split that spend one budget side by side."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from gesr_lab.figures.standings import Lane, Unit
from gesr_lab.runs.run import Run

_DEFAULT_EVALUATIONS = 50_000
_ROUNDS = 100
# Pause waits for the round to end, so a large budget gets more rounds instead of longer ones.
_LONGEST_ROUND = {"evaluations": 2000.0, "seconds": 0.1}
# Copies cost no evaluations, so a method that only copies would never use up its budget.
_MOST_IDLE_GENERATIONS = 200


@dataclass(frozen=True)
class Budget:
    """What each method may spend."""

    amount: float
    unit: Unit

    @classmethod
    def of(cls, evaluations: Any, max_time: Any) -> "Budget":
        if evaluations is not None and max_time is not None:
            raise ValueError("Give the budget as evaluations or as max_time, not both.")
        name, amount = ("evaluations", evaluations) if max_time is None else ("max_time", max_time)
        amount = _DEFAULT_EVALUATIONS if amount is None else amount
        if (
            isinstance(amount, bool)
            or not isinstance(amount, Real)
            or not 0 < float(amount) < math.inf
        ):
            raise ValueError(f"{name} must be a positive number, not {amount!r}.")
        if max_time is None:
            return cls(math.ceil(float(amount)), "evaluations")
        return cls(float(amount), "seconds")

    def number(self, amount: float) -> str:
        if self.unit == "evaluations":
            return f"{amount:,.0f}"
        return f"{amount:,.{2 if self.amount >= 1 else 3}f}"

    def __str__(self) -> str:
        return f"{self.amount:,.10g} {self.unit[:-1] if self.amount == 1 else self.unit}"


class Round(NamedTuple):
    """Where all methods stood. Each had spent at least `spent`, unless it had ended."""

    spent: float
    lanes: tuple[Lane, ...]


class Race:
    """A step is one round. In it, whichever run has spent least makes its next generation."""

    def __init__(self, runs: Mapping[str, Run], budget: Budget) -> None:
        self.runs, self.budget = dict(runs), budget
        self.rounds: list[Round] = []
        self._failures: dict[str, str] = {}
        self._abandoned = False

    @property
    def generation(self) -> int:
        """The newest round, or -1 before the first."""
        return len(self.rounds) - 1

    @property
    def done(self) -> bool:
        return bool(self.rounds) and all(lane.ending for lane in self.rounds[-1].lanes)

    def step(self) -> None:
        """Plays a round, past the budget if need be. Does nothing once no method can go on."""
        if not self.rounds:
            for method in self.runs:
                self._advance(method)
            goal = 0.0
        elif self._able():
            least, amount = min(map(self._spent, self._able())), self.budget.amount
            stride = min(amount / _ROUNDS, _LONGEST_ROUND[self.budget.unit])
            goal = (math.floor(least / stride + 1e-9) + 1) * stride
            goal = min(goal, amount) if least < amount else goal
            while behind := [method for method in self._able() if self._spent(method) < goal]:
                self._advance(min(behind, key=self._spent))
        else:
            return
        self._record(goal)

    def update(self, **settings: Any) -> None:
        """Changes settings that all the methods have, from their next generation on."""
        for run in self.runs.values():
            run.update(**settings)

    def abandon(self) -> None:
        """Cuts the round in progress short, from any thread."""
        self._abandoned = True

    def _able(self) -> list[str]:
        return [] if self._abandoned else [name for name in self.runs if not self._own_end(name)]

    def _spent(self, method: str) -> float:
        events = self.runs[method].events
        return float(getattr(events[-1], self.budget.unit)) if events else 0.0

    def _advance(self, method: str) -> None:
        run = self.runs[method]
        try:
            if not self._abandoned:
                run.step()
        except Exception as error:
            cause = str(error).rstrip(".") or type(error).__name__
            self._failures[method] = f"Generation {run.generation + 1} failed: {cause}."

    def _own_end(self, method: str) -> str | None:
        """Why a method cannot go on, whatever the budget."""
        run = self.runs[method]
        if method in self._failures:
            return self._failures[method]
        if reason := run.stop_reason:
            return "Solved in one step." if method == "lr" else reason
        recent = run.events[-_MOST_IDLE_GENERATIONS - 1 :]
        if len(recent) > _MOST_IDLE_GENERATIONS and recent[0].evaluations == recent[-1].evaluations:
            return f"Tried nothing new in {_MOST_IDLE_GENERATIONS} generations."
        return None

    def _record(self, spent: float) -> None:
        lanes = []
        for method, run in self.runs.items():
            spent_all = "Used its budget." if self._spent(method) >= self.budget.amount else None
            ending = self._own_end(method) or spent_all
            lanes.append(Lane(run, run.generation, ending, method in self._failures))
        self.rounds.append(Round(spent, tuple(lanes)))

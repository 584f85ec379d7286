"""Restarts. Each epoch searches its own way, and ends when it stops making progress."""

from typing import NamedTuple

import numpy as np

from gesr_lab.methods.gesr.judging import COMPLEXITY, LOSS
from gesr_lab.methods.gesr.prices import node_prices
from gesr_lab.methods.gesr.settings import GESRSettings


class Plan(NamedTuple):
    """The judge's weighting, the share of the size limit, and the multiple of the row sample.

    An epoch that `resumes` starts from the archive as well as from random trees.
    """

    weighting: int
    room: float
    sampling: int
    resumes: bool = False


# Short formulas from scratch find laws; long ones from the archive fit what has none.
_RELATIVE_CYCLE = (
    Plan(1, 0.7, 1),
    Plan(2, 0.5, 1),
    Plan(1, 1.0, 1, True),
    Plan(0, 0.5, 1),
    Plan(2, 0.7, 1),
    Plan(0, 1.0, 4, True),
)
_PLAIN_CYCLE = (Plan(0, 1.0, 4), Plan(0, 1.0, 6, True), Plan(1, 0.5, 1), Plan(0, 0.6, 1))


class Epoch(NamedTuple):
    """`record` is the best log loss so far, with a charge for complexity.

    `plain` is whether even noise explained the best formula's errors when the epoch began.
    `exact` is the least complexity of the run's exact formulas, met `exact_age` generations ago.
    """

    number: int = 0
    idle: int = 0
    plain: bool = False
    record: float = np.inf
    exact_age: int = 0
    exact: float = np.inf

    @classmethod
    def of(cls, array: np.ndarray) -> "Epoch":
        number, idle, plain, record, exact_age, exact = array.tolist()
        return cls(int(number), int(idle), bool(plain), record, int(exact_age), exact)

    def following(self, plain: bool) -> "Epoch":
        return self._replace(number=self.number + 1, idle=0, plain=plain, record=np.inf)

    def plan(self, settings: GESRSettings) -> Plan:
        cycle = _PLAIN_CYCLE if self.plain else _RELATIVE_CYCLE
        plan = cycle[self.number % len(cycle)]
        plan = plan if settings.relative_rows else plan._replace(weighting=0)
        return plan if settings.restarts else plan._replace(room=1.0, sampling=1)

    def has_stalled(self, settings: GESRSettings) -> bool:
        return settings.restarts and min(self.idle, self.wait) >= settings.patience

    @property
    def wait(self) -> float:
        """Generations left for an exact formula to get shorter.

        A long one gets many, as it may be a series that passes for the law.
        """
        return np.floor(self.exact / 3 + self.exact**2.5 / 150) - self.exact_age

    def with_exact(self, complexity: float) -> "Epoch":
        if complexity < self.exact:
            return self._replace(exact=float(complexity), exact_age=0)
        return self._replace(exact_age=self.exact_age + 1)

    def after(self, scores: np.ndarray, floor: float) -> "Epoch":
        losses = np.clip(scores[:, LOSS], floor + 1e-300, 1e300)
        logs, charges = np.log(losses), np.empty(len(losses))
        node_prices(losses, charges)
        ratings = logs + charges * scores[:, COMPLEXITY]
        best = np.argmin(ratings)
        if ratings[best] < self.record - 0.9 * charges[best]:
            return self._replace(idle=0, record=float(ratings[best]))
        return self._replace(idle=self.idle + 1)

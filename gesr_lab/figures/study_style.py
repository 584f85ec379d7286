"""The colours and the R² scale that a study's figures share."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gesr_lab.figures import style
from gesr_lab.methods.registry import METHODS

_PALETTE = (
    *(style.BLUE, style.ORANGE, style.GREEN, style.PINK),
    *(style.VERMILION, style.SKY, style.OLIVE, style.GREY),
)
_DASHES = ("solid", "dot", "dash")
_SYMBOLS = ("circle", "square", "triangle-up")
# Below this 1 − R², a linear scale would press the good runs together.
_LOG_BELOW = 0.05


class Look(NamedTuple):
    colour: str
    dash: str = _DASHES[0]
    symbol: str = _SYMBOLS[0]


def looks(variants: Sequence[str]) -> dict[str, Look]:
    """Variants that are simply methods keep the colours that they have in the arena."""
    methods = [name.lower() for name in variants]
    if set(methods) <= set(METHODS) and len(set(methods)) == len(methods):
        return {name: Look(style.method_colour(name.lower())) for name in variants}
    found = {}
    for place, name in enumerate(variants):
        lap, colour = divmod(place, len(_PALETTE))
        found[name] = Look(_PALETTE[colour], _DASHES[lap % 3], _SYMBOLS[lap % 3])
    return found


class R2Scale:
    """An axis that suits some values of 1 − R². The worst of them rest on its floor."""

    def __init__(self, errors: Any) -> None:
        errors = np.asarray(errors, float)
        self._is_log = bool((errors < _LOG_BELOW).any())
        if self._is_log:
            self.axis = style.nines_axis(float(style.nines(errors).max()))
        else:
            top = math.ceil(5 * (1.05 - errors.min(initial=0.9))) / 5
            self.axis = style.axis("", [-0.13 * min(top, 1), 1.06 * min(top, 1)])
        self.axis["title"]["text"] = "held-out R²" + ", log scale" * self._is_log

    def heights(self, errors: Any) -> np.ndarray:
        values = style.nines(errors) if self._is_log else 1 - np.asarray(errors, float)
        return np.maximum(values, self.axis["range"][0] / 2)

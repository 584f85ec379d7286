"""What a stage is made of, and the words that all stages share. All text is plain, not markup."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gesr_lab.expr.display import raw_text
from gesr_lab.expr.formula import Formula
from gesr_lab.expr.prune import prune
from gesr_lab.expr.tree import Tree, to_formula
from gesr_lab.figures import style
from gesr_lab.figures.style import Figure
from gesr_lab.runs.mutations import Mutation
from gesr_lab.runs.run import Run

Size = tuple[float, float]


class Picture(NamedTuple):
    """`draw` may return markup for the lab. Then `still` gives traces instead, if there are any."""

    title: str
    draw: Callable[[Size], Figure]
    still: Callable[[], Figure] | None = None


class Scene(NamedTuple):
    """A stage at one value of its slider. `reading` is that value in words."""

    sentence: str
    facts: Sequence[tuple[str, str]]
    pictures: Sequence[Picture]
    reading: str = ""


class Slider(NamedTuple):
    """`start` is a place in `values`. A `continuous` stage can be drawn at any other value too."""

    label: str
    values: Sequence[float]
    start: int
    continuous: bool = False


class Stage(NamedTuple):
    name: str
    scene: Callable[[float], Scene]
    slider: Slider | None = None

    def opening(self) -> Scene:
        return self.scene(self.slider.values[self.slider.start] if self.slider else 0)


def still_stage(name: str, scene: Scene) -> Stage:
    return Stage(name, lambda _: scene)


def counter(label: str, first: int, count: int, start: int) -> Slider:
    """A slider over `count` whole numbers. A negative `start` counts from the end."""
    return Slider(label, range(first, first + count), start % count)


class Context(NamedTuple):
    """A mutation and its run. Trees and values are in search units."""

    run: Run
    mutation: Mutation

    @property
    def columns(self) -> np.ndarray:
        return self.mutation.replay.columns

    def formula(self, tree: Tree) -> Formula:
        return to_formula(tree, self.run.data.feature_names)

    def text(self, tree: Tree, node: int | None = None, length: int = 60) -> str:
        """A tree, or the branch under one of its nodes."""
        return formula_text(self.formula(tree if node is None else tree[: node + 1]), length)

    def term(self, tree: Tree, length: int = 60) -> str:
        """Like `text`, without the × 1 and + 0 that a term is built up from."""
        return self.text(prune(tree), None, length)

    def values(self, tree: Tree) -> np.ndarray:
        return self.formula(tree).predict(self.columns.T)


def formula_text(formula: Formula, length: int = 60) -> str:
    return style.clipped(raw_text(formula), length)


def number(value: float, digits: int = 3) -> str:
    if not math.isfinite(value):
        return "undefined"
    text = f"{value + 0.0:.{digits}g}".replace("e+0", "e").replace("e-0", "e-").replace("e+", "e")
    return text.replace("-", "−")


def apart(a: float, b: float) -> tuple[str, str]:
    """Two numbers, with enough digits to tell which is larger."""
    digits = next((d for d in range(3, 12) if number(a, d) != number(b, d)), 3)
    return number(a, digits), number(b, digits)


def percent(share: float) -> str:
    """Only what is all but exact reads as 100%."""
    if not math.isfinite(share):
        return "–"
    digits = next((d for d in (1, 2, 3, 4) if round(100 * share, d) != 100), 0)
    return f"{share:.{digits}%}".replace("-", "−")


def r2_change(before: float, after: float) -> str:
    return f"{style.r2_text(before)} → {style.r2_text(after)}"
